//! Reads the control machine, and from there an existing cluster.

pub mod cluster;
pub mod disk;
pub mod images;
pub mod local;
pub mod tools;

use crate::facts::Readings;
use crate::plan::Plan;
use crate::selection::Selection;
use cluster::Kubeconfig;

/// Runs beside the visits to the nodes.
pub fn gather(plan: &Plan, selection: &Selection, kubeconfig: Option<&Kubeconfig>, readings: &mut Readings) {
    if selection.includes("control.tools") {
        tools::gather(plan, readings);
    }
    if selection.includes("control.disk") && plan.profile.requirements.control_disk_gib > 0 {
        disk::gather(selection, readings);
    }
    if let Some(kubeconfig) = kubeconfig.filter(|_| selection.includes("cluster")) {
        cluster::gather(kubeconfig, selection, readings);
    }
}
