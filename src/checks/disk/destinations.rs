//! The folders that the install will write to on one node.

use crate::checks::shared::backing;
use crate::checks::shared::intent::Intent;
use crate::checks::shared::place::{self, Place};
use crate::checks::shared::runtime;
use crate::facts::{Fact, Readings};
use crate::plan::{NodePlan, Plan, role};
use crate::probe::{Call, Probe, Subject};

pub static PROBES: &[&Probe] = &[&runtime::PROBE, &place::PROBE, &backing::PROBE, &Probe::new("disk", "", calls)];

const NETWORK_PLUGINS: &str = "/opt/cni/bin";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Runtime,
    Kubelet,
    Etcd,
    Download,
    Programs,
    /// A path that the profile names.
    Other,
}

impl Use {
    /// Whether the kubelet frees space there by deleting images and evicting pods.
    pub fn is_watched(self) -> bool {
        matches!(self, Self::Runtime | Self::Kubelet)
    }

    /// Containers run from the runtime's folder, and what init containers unpack runs from the kubelet's.
    pub fn runs_programs(self) -> bool {
        self.is_watched() || self == Self::Programs
    }
}

pub struct Destination {
    pub purpose: Use,
    pub path: String,
    pub needed_gib: u64,
}

pub fn all(plan: &Plan, node: &NodePlan, readings: &Readings) -> Vec<Fact<Destination>> {
    let needs = &plan.profile.requirements.disk_gib;
    let destination = |purpose, kind: &str, path: Fact<String>| {
        Ok(Destination { purpose, path: path?, needed_gib: needs.get(kind).copied().unwrap_or(0) })
    };
    let mut all = Vec::new();
    if node.has_any(role::KUBELETS) {
        let roots = Intent::new(plan, &node.settings, readings).roots();
        all.extend(roots.into_iter().map(|root| destination(Use::Runtime, "runtime", root.map(|(_, path)| path))));
        all.push(destination(Use::Kubelet, "kubelet", node.settings.required("kubelet_root")));
        all.push(destination(Use::Programs, "", Ok(NETWORK_PLUGINS.into())));
    }
    if node.has(role::ETCD) {
        all.push(destination(Use::Etcd, "etcd", node.settings.required("etcd_root")));
    }
    all.push(destination(Use::Download, "download", node.settings.required("download_root")));
    all.push(destination(Use::Programs, "", node.settings.required("bin_dir")));
    all.extend(
        needs.keys().filter(|kind| kind.starts_with('/')).map(|path| destination(Use::Other, path, Ok(path.clone()))),
    );
    all
}

fn calls(subject: &Subject) -> Vec<Call> {
    let known =
        all(subject.plan, subject.node, subject.readings).into_iter().flatten().map(|destination| destination.path);
    let likely = Intent::of(subject).likely_root().filter(|_| subject.node.has_any(role::KUBELETS));
    known.chain(likely).map(|path| Place::call(&path)).collect()
}

/// A node with each destination on a roomy file system of its own.
#[cfg(test)]
pub fn sample() -> Readings {
    let paths = [
        "/var/lib/containerd",
        "/var/lib/kubelet",
        "/var/lib/etcd",
        "/tmp/releases",
        "/usr/local/bin",
        NETWORK_PLUGINS,
    ];
    paths.iter().fold(Readings::without_runtimes(), |readings, path| readings.with_place(path, "xfs none rw", 60))
}
