//! The catalogue. Each topic is a folder of checks, which judge the typed facts of a snapshot.

pub mod bundle;
mod check;
mod cluster;
mod control;
mod disk;
mod docker;
pub mod download;
mod fleet;
mod host;
mod install;
mod inventory;
mod kernel;
mod lb;
mod net;
mod nfs;
mod node;
pub mod objections;
mod os;
mod placeholder;
mod port;
mod preflight;
#[cfg(test)]
mod properties;
mod registry;
mod remedies;
mod repo;
pub mod site;
mod ssh;
mod sudo;
mod swap;
#[cfg(test)]
pub mod testing;
mod time;
mod view;

use anyhow::{Result, anyhow};
pub use check::{Check, Judge, Need};
pub use inventory::broken_asserts;
pub use registry::ensure_image_lists;
pub use repo::package_gap;
pub use view::{Fleet, Node};

use crate::facts::{Probe, Scope, system};
use crate::model::{Id, selection};
use crate::plan::profile::Profile;
use crate::plan::{NodePlan, Plan};

/// In the order of the reports: a cause comes before what it blocks.
static TOPICS: [&[Check]; 23] = [
    inventory::CHECKS,
    ssh::CHECKS,
    sudo::CHECKS,
    swap::CHECKS,
    port::CHECKS,
    lb::CHECKS,
    docker::CHECKS,
    repo::CHECKS,
    download::CHECKS,
    registry::CHECKS,
    bundle::CHECKS,
    nfs::CHECKS,
    time::CHECKS,
    host::CHECKS,
    net::CHECKS,
    disk::CHECKS,
    node::CHECKS,
    kernel::CHECKS,
    os::CHECKS,
    install::CHECKS,
    fleet::CHECKS,
    cluster::CHECKS,
    control::CHECKS,
];

/// With `--adding`, the members are judged only by these. Without a login, nothing can be held against them.
pub const JUDGED_ON_MEMBERS: [Id; 2] = [Id::SshConnect, Id::SudoNoprompt];
/// The checks for whose sake they are read.
const HELD_AGAINST_MEMBERS: [Id; 5] =
    [Id::PortReachable, Id::TimeSkew, Id::HostUnique, Id::FleetDrift, Id::FleetVersion];

pub fn built_in() -> impl Iterator<Item = &'static Check> {
    TOPICS.iter().copied().flatten()
}

/// The ids of the built-in checks.
pub fn ids() -> Vec<&'static str> {
    built_in().map(|check| check.id.as_str()).collect()
}

/// What a profile's `levels` can name, besides topics and its own checks.
pub fn ids_and_codes() -> Vec<&'static str> {
    ids().into_iter().chain(built_in().flat_map(Check::codes)).collect()
}

/// The built-in checks, then the profile's own.
pub fn catalogue(profile: &Profile) -> Vec<Check> {
    built_in().copied().chain(site::checks(profile)).collect()
}

/// Refuses an id or topic that names no check. `origin` says where it was written.
pub fn ensure_known(term: &str, catalogue: &[Check], origin: &str) -> Result<()> {
    let ids = catalogue.iter().map(|check| check.id.as_str());
    selection::ensure_known(term, ids).map_err(|why| anyhow!(why).context(origin.to_owned()))
}

/// As `ensure_known`, where a cause code may stand too.
pub fn ensure_waivable(term: &str, catalogue: &[Check], origin: &str) -> Result<()> {
    let terms = catalogue.iter().flat_map(|check| check.codes().chain([check.id.as_str()]));
    selection::ensure_known(term, terms).map_err(|why| anyhow!(why).context(origin.to_owned()))
}

/// The probes that these checks need on one node, each once.
pub fn probes_for(checks: &[Check], plan: &Plan, node: &NodePlan) -> Vec<&'static Probe> {
    let needed = checks.iter().flat_map(|check| {
        let is_read = !node.has_joined || HELD_AGAINST_MEMBERS.contains(&check.id);
        let runs = is_read && check.is_for(node) && plan.is_on(node, check.id);
        check.probes().into_iter().filter(move |probe| runs || matches!(probe.scope, Scope::WholeFleet))
    });
    Probe::with_used([&system::PROBE].into_iter().chain(needed))
}

/// The probes that these checks need on any node, each once.
pub fn all_probes(checks: &[Check]) -> Vec<&'static Probe> {
    Probe::with_used([&system::PROBE].into_iter().chain(checks.iter().flat_map(Check::probes)))
}

pub fn rehearsal_parts(checks: &[Check]) -> Vec<crate::rehearsal::Part> {
    needs(checks).filter_map(|need| if let Need::Rehearsal(part) = need { Some(*part) } else { None }).collect()
}

pub fn control_parts(checks: &[Check]) -> Vec<crate::control::Part> {
    needs(checks).filter_map(|need| if let Need::Control(part) = need { Some(*part) } else { None }).collect()
}

fn needs(checks: &[Check]) -> impl Iterator<Item = &Need> {
    checks.iter().flat_map(|check| check.needs)
}
