//! The Kubernetes version that runs on a control plane of the cluster that new nodes will join.

use regex::regex;

use super::system::{self, processes};
use super::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, Missing, msg};
use crate::plan::role;

pub static PROBE: Probe = Probe { uses: &[&system::PROBE], ..Probe::new("version", include_str!("probe.sh"), calls) };

const KEY: &str = "kubernetes-version";
/// The first that runs is asked. The others hold an API server within them.
const PROGRAMS: [&str; 4] = ["kube-apiserver", "k3s-server", "k3s", "kubelet"];

fn program(readings: &Readings) -> Fact<Option<processes::Process<'_>>> {
    let running = processes::named(readings, &PROGRAMS)?;
    Ok(PROGRAMS.iter().find_map(|name| running.iter().find(|process| process.name == *name)).copied())
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let is_asked = context.node.has_joined && context.node.has(role::CONTROL_PLANE);
    let program = program(context.readings).ok().flatten().filter(|_| is_asked);
    Vec::from_iter(program.map(|process| match process.name.starts_with("k3s") {
        true => Call::run(10, KEY, "print_k3s_version"),
        false => Call::run(10, KEY, "print_version_of").arg(process.pid),
    }))
}

/// Such as `1.31.4`. `None` when no such program runs.
pub fn running(readings: &Readings) -> Fact<Option<&str>> {
    if program(readings)?.is_none() {
        return Ok(None);
    }
    let text = readings.output(KEY)?;
    let version = regex!(r"\bv(1\.[0-9]+\.[0-9]+)").captures(text).and_then(|found| found.get(1));
    Ok(Some(version.ok_or_else(|| Missing::garbled(msg!("the version of Kubernetes"), text))?.as_str()))
}
