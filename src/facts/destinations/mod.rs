//! The folders that the install will write to on one node.

use crate::facts::filesystem::{self, PathInfo};
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::runtime::storage;
use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::Fact;
use crate::plan::{NodePlan, Plan, role, setting};

pub static PROBE: Probe = Probe { uses: &[&storage::PROBE, &filesystem::ROOM], ..Probe::new("disk", "", calls) };

pub const NETWORK_PLUGINS: &str = "/opt/cni/bin";
const SYSTEM_FOLDERS: [&str; 4] = ["/etc/kubernetes", "/run", "/var/cache", "/var/log/pods"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Runtime,
    Kubelet,
    Etcd,
    Download,
    Programs,
    /// Where small files go that no install can do without: logs, sockets, certificates, the package manager's cache.
    System,
    /// A path that the profile names.
    Other,
}

impl Use {
    /// Whether the kubelet frees space there by deleting images and evicting pods.
    pub fn is_watched(self) -> bool {
        matches!(self, Self::Runtime | Self::Kubelet)
    }

    /// What it takes at the least, where the profile asks for nothing.
    pub fn least_bytes(self) -> u64 {
        match self {
            Self::Programs => 64 << 20,
            Self::System => 4 << 20,
            _ => 0,
        }
    }
}

pub struct Destination {
    pub purpose: Use,
    pub path: String,
    pub needed_gib: u64,
}

/// A folder whose setting is unusable costs none of the others.
pub fn all(plan: &Plan, node: &NodePlan, readings: &Readings) -> Vec<Fact<Destination>> {
    let needs = &plan.profile.requirements.disk_gib;
    let destination = |purpose, kind: &str, path: Fact<String>| {
        Ok(Destination { purpose, path: path?, needed_gib: needs.get(kind).copied().unwrap_or(0) })
    };
    let mut all = Vec::new();
    if node.runs_kubelet() {
        let roots = PlannedRuntime::new(plan, &node.settings, readings).roots();
        all.extend(roots.into_iter().map(|root| destination(Use::Runtime, "runtime", root.map(|(_, path)| path))));
        all.push(destination(Use::Kubelet, "kubelet", node.settings.required(setting::KUBELET_ROOT)));
        match node.settings.get(setting::PROGRAM_FOLDERS).map(|it| it.unwrap_or_else(|| vec![NETWORK_PLUGINS.into()])) {
            Ok(folders) => all.extend(folders.into_iter().map(|path| destination(Use::Programs, "", Ok(path)))),
            Err(missing) => all.push(Err(missing)),
        }
        let system = readings.since(1, || SYSTEM_FOLDERS).into_iter().flatten();
        all.extend(system.map(|path| destination(Use::System, "", Ok(path.into()))));
    }
    if node.has(role::ETCD) {
        all.push(destination(Use::Etcd, "etcd", node.settings.required(setting::ETCD_ROOT)));
    }
    all.push(destination(Use::Download, "download", node.settings.required(setting::DOWNLOAD_ROOT)));
    all.push(destination(Use::Programs, "", node.settings.required(setting::BIN_DIR)));
    all.extend(
        needs.keys().filter(|kind| kind.starts_with('/')).map(|path| destination(Use::Other, path, Ok(path.clone()))),
    );
    all
}

impl Destination {
    pub fn with_path_info(self, readings: &Readings) -> Fact<(Self, PathInfo)> {
        PathInfo::read(readings, &self.path).map(|info| (self, info))
    }
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let known =
        all(context.plan, context.node, context.readings).into_iter().flatten().map(|destination| destination.path);
    let likely = PlannedRuntime::of(context).likely_roots().into_iter().filter(|_| context.node.runs_kubelet());
    known.chain(likely).map(|path| PathInfo::call(context, &path)).collect()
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
