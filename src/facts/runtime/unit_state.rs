//! Whether a runtime that is not running was stopped or has failed, as systemd tells it.

use super::{Kind, Runtime};
use crate::facts::system::os;
use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, Missing, msg};

pub static PROBE: Probe =
    Probe { uses: &[&super::PROBE], ..Probe::new("runtime-unit-state", include_str!("unit_state.sh"), calls) };

pub enum Failure<'a> {
    Restarting,
    /// With systemd's word for how, such as `exit-code`.
    Failed(&'a str),
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let readings = context.readings;
    let mut calls = Vec::new();
    for runtime in Runtime::installed(readings).unwrap_or_default() {
        let service = runtime.kind.service();
        if runtime.process.is_none() && os::runs_systemd(readings) == Ok(true) {
            calls.push(Call::run(5, &format!("unit-state:{service}"), "unit_state").arg(service));
            if failure(readings, runtime.kind).is_ok_and(|failure| failure.is_some()) {
                calls.push(Call::run(5, &format!("unit-log:{service}"), "unit_log").arg(service));
            }
        }
    }
    calls
}

pub fn failure(readings: &Readings, kind: Kind) -> Fact<Option<Failure<'_>>> {
    if !os::runs_systemd(readings)? {
        return Ok(None);
    }
    let text = readings.output(&format!("unit-state:{}", kind.service()))?;
    let property = |name| os::assignment(text, name).unwrap_or_default();
    Ok(match (property("ActiveState"), property("SubState"), property("ExecMainStatus")) {
        ("", ..) => return Err(Missing::garbled(msg!("systemctl's answer"), text)),
        (_, "auto-restart", _) => Some(Failure::Restarting),
        // Some versions exit with 128 + SIGTERM when they are stopped.
        ("failed", _, status) if status != "143" => Some(Failure::Failed(property("Result"))),
        _ => None,
    })
}

pub fn last_complaint(readings: &Readings, kind: Kind) -> Option<&str> {
    complaint_in(readings.output(&format!("unit-log:{}", kind.service())).ok()?)
}

/// dockerd gives the values of an option that is set twice, and those of a log driver hold its token.
pub fn excerpt_of_log(log: &str) -> String {
    complaint_in(log).and_then(|line| line.split("(from flag:").next()).unwrap_or_default().to_owned()
}

/// The last one. The lines about snapshotters that cannot be loaded are harmless.
fn complaint_in(log: &str) -> Option<&str> {
    let is_noise = |line: &str| {
        ["level=info", "level=warn", "io.containerd.snapshotter", ".service", "Failed to start "]
            .iter()
            .any(|noise| line.contains(noise))
    };
    let complains =
        |line: &str| ["error", "fail", "unable", "invalid"].iter().any(|word| line.to_lowercase().contains(word));
    log.lines().rfind(|line| complains(line) && !is_noise(line))
}
