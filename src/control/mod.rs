//! Reads the control machine, and from there an existing cluster.

pub mod bundle;
pub mod cluster;
pub mod disk;
pub mod images;
mod local;
pub mod tools;

use cluster::Kubeconfig;

use crate::facts::Readings;
use crate::model::Selection;
use crate::plan::Plan;

/// What a check can need from the control machine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Tools,
    Disk,
    /// The files that list images. They are read before any login, by `images::gather`.
    ImageLists,
    /// What `--bundle` names. It is read after the nodes, by `bundle::gather`.
    Bundle,
    /// The existing cluster's version; the parts below need it too.
    Cluster,
    Nodes,
    ApiServices,
    StorageClasses,
    Helm,
}

/// Runs while the nodes are probed.
pub fn gather(
    parts: &[Part],
    plan: &Plan,
    selection: &Selection,
    kubeconfig: Option<&Kubeconfig>,
    readings: &mut Readings,
) {
    if parts.contains(&Part::Tools) {
        local::isolated(readings, |readings| tools::gather(plan, readings));
    }
    if parts.contains(&Part::Disk) && plan.profile.requirements.control_disk_gib > 0 {
        local::isolated(readings, |readings| disk::gather(selection, readings));
    }
    if let Some(kubeconfig) = kubeconfig.filter(|_| parts.contains(&Part::Cluster)) {
        local::isolated(readings, |readings| cluster::gather(kubeconfig, parts, readings));
    }
}
