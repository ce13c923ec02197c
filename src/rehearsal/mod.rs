//! Stands in for the cluster for a few seconds, to learn which network paths work.

pub mod balancers;
pub mod blame;
mod certificate;
mod coordinator;
mod endpoints;
mod isolation;
mod listener;
mod participant;
mod paths;
pub mod record;
mod replies;

use std::time::Duration;

pub use coordinator::run;
pub use listener::PROBE;

/// What a check can need of the rehearsal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// Dials from node to node, on every planned port.
    Ports,
    /// A full-size packet on each of those paths.
    LargePackets,
    /// Dials to the API endpoint, through any balancer.
    Endpoints,
    /// Whether the virtual address is taken.
    VirtualAddress,
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub parts: &'a [Part],
    pub listeners_allowed: bool,
    /// How long a balancer is given to find the stand-ins.
    pub timeout: Duration,
}
