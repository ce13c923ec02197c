//! What the installer's tasks expect of a node's network: interfaces by name, and an answer to its own ping.

use super::system::network::{Network, cluster_address};
use super::{Call, Probe, ProbeContext, Reading, Readings, system};
use crate::model::{Fact, Missing};
use crate::plan::{Certainty, setting};

pub static PROBE: Probe = Probe { uses: &[&system::PROBE], ..Probe::new("reach", include_str!("probe.sh"), calls) };

const DEVICES: &str = "/proc/net/dev";
pub const IGNORES_PINGS: &str = "/proc/sys/net/ipv4/icmp_echo_ignore_all";
const PING: &str = "own-ping";

fn calls(context: &ProbeContext) -> Vec<Call> {
    let settings = &context.node.settings;
    let mut calls = Vec::new();
    if settings.get(setting::INTERFACES).is_ok_and(|names| names.is_some_and(|names| !names.is_empty())) {
        calls.push(Call::new("file").arg(DEVICES));
    }
    if matches!(settings.get(setting::PINGS_ITSELF), Ok(Some(Certainty::Yes | Certainty::Maybe))) {
        calls.extend([Call::new("file").arg(IGNORES_PINGS), Call::new("tool").arg("ping")]);
        if matches!(context.readings.tool("ping"), Ok(Some(_))) && Network::read(context.readings).is_ok() {
            calls.push(Call::run(5, PING, "ping_once").arg(cluster_address(context.node, Some(context.readings))));
        }
    }
    calls
}

pub fn interfaces(readings: &Readings) -> Fact<Vec<&str>> {
    let text = readings.required_file(DEVICES)?;
    let names: Vec<&str> = text.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    if names.is_empty() { Err(Missing::garbled(DEVICES, text)) } else { Ok(names) }
}

pub fn ignores_pings(readings: &Readings) -> Fact<bool> {
    Ok(readings.required_file(IGNORES_PINGS)?.trim() != "0")
}

pub fn has_ping(readings: &Readings) -> Fact<bool> {
    Ok(readings.tool("ping")?.is_some())
}

/// What ping said, if it got no answer. `None` too on a node that has no ping yet.
pub fn lost_ping(readings: &Readings) -> Fact<Option<&Reading>> {
    if !has_ping(readings)? {
        return Ok(None);
    }
    match readings.command(PING)? {
        reading if reading.code == 0 => Ok(None),
        reading if readings.root => Ok(Some(reading)),
        reading => Err(readings.denied(reading.last_line())),
    }
}
