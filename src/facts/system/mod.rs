//! What every run reads on every node: its system, clock, mounts, network, sockets and processes.

pub mod ansible;
pub mod clock;
pub mod mounts;
pub mod network;
pub mod os;
pub mod processes;
pub mod sockets;

use network::Network;

use super::{Call, Probe, ProbeContext};
use crate::model::Id;
use crate::plan::setting;

pub static PROBE: Probe = Probe::new("system", concat!(include_str!("probe.sh"), include_str!("containers.sh")), calls);

fn calls(context: &ProbeContext) -> Vec<Call> {
    // The clock comes first, since the time that its answer takes is the doubt about it.
    let mut calls = Vec::from_iter(context.selection.includes(Id::TimeSkew).then(|| Call::new("probe_clock")));
    calls.extend([Call::new("probe_containers"), Call::new("probe_system")]);
    if context.readings.raw("python").is_ok() && context.readings.raw("processes").is_err() {
        calls.push(Call::run(5, "processes", "list_processes"));
    }
    // An address without a subnet is a /32, or is on an interface that is down.
    if let (Ok(Some(declared)), Ok(network)) =
        (context.node.settings.parsed(setting::ADDRESS), Network::read(context.readings))
        && network.addresses.contains(&declared)
        && network.subnet_of(declared).is_none()
    {
        calls.push(Call::run(5, network::ADDRESSES_UP, "addresses_up"));
    }
    calls
}
