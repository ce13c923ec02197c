//! The catalogue. Each topic holds its probes' calls, its typed facts and its pure checks.

mod check;
mod cluster;
mod control;
mod disk;
mod docker;
mod fleet;
mod host;
mod install;
mod inventory;
mod kernel;
mod lb;
mod net;
mod nfs;
mod node;
mod os;
mod port;
#[cfg(test)]
mod properties;
mod registry;
mod repo;
mod shared;
pub mod site;
mod ssh;
mod sudo;
mod swap;
#[cfg(test)]
pub mod testing;
mod time;
mod view;

use anyhow::{Result, anyhow};

use crate::plan::profile::Profile;
use crate::probe::{Probe, SYSTEM, Subject};
use crate::selection;
pub use check::{Check, Judge};
pub use registry::ensure_image_lists;
pub use view::{Fleet, Node};

/// In the order of the reports: a cause comes before what it blocks.
static TOPICS: [&[Check]; 21] = [
    inventory::CHECKS,
    ssh::CHECKS,
    sudo::CHECKS,
    swap::CHECKS,
    port::CHECKS,
    lb::CHECKS,
    docker::CHECKS,
    repo::CHECKS,
    registry::CHECKS,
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

pub fn built_in() -> impl Iterator<Item = &'static Check> {
    TOPICS.iter().copied().flatten()
}

pub fn ids() -> Vec<&'static str> {
    built_in().map(|check| check.id).collect()
}

/// The built-in checks, then the profile's own.
pub fn catalogue(profile: &Profile) -> Vec<Check> {
    built_in().copied().chain(site::checks(profile)).collect()
}

/// Refuses an id or topic that names no check. `origin` says where it was written.
pub fn ensure_known(term: &str, catalogue: &[Check], origin: &str) -> Result<()> {
    selection::ensure_known(term, catalogue.iter().map(|check| check.id)).map_err(|why| anyhow!("{origin}: {why}"))
}

/// The probes that these checks need on one node, each once.
pub fn probes_for(checks: &[Check], subject: &Subject) -> Vec<&'static Probe> {
    distinct(checks.iter().flat_map(|check| {
        let runs = subject.node.is_among(check.roles) && subject.wants(check.id);
        check.probes.iter().filter(move |probe| runs || probe.runs_everywhere)
    }))
}

/// The probes that these checks need on any node, each once.
pub fn all_probes(checks: &[Check]) -> Vec<&'static Probe> {
    distinct(checks.iter().flat_map(|check| check.probes))
}

fn distinct(wanted: impl Iterator<Item = &'static &'static Probe>) -> Vec<&'static Probe> {
    let mut probes = vec![&SYSTEM];
    for &probe in wanted {
        if !probes.iter().any(|known| known.name == probe.name) {
            probes.push(probe);
        }
    }
    probes
}
