mod graph;
mod snapshotter;
#[cfg(test)]
mod tests;

use crate::checks::legacy::{conclude, unless_named_by};
use crate::checks::{Check, Judge, Node};
use crate::facts::filesystem::PathInfo;
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::runtime::storage::Fitness;
use crate::facts::runtime::{Kind, storage};
use crate::model::{Fact, Id};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::DockerDriver,
    title: "The storage driver is fit for a cluster",
    doc: "\
## What it checks
Judges the storage driver that Docker runs with, and the one that its next start will take: the one named in
`daemon.json`, the unit's flags or `docker_storage_options`; else the one that left data in the data root; else the one
that this version of Docker chooses on this kernel and file system. Fails on vfs, devicemapper on loop files or on a
pool over 90 % full, a driver or storage option that this version has dropped, and one that cannot work here.
containerd's snapshotter is judged likewise. Its \"failed to load\" lines about aufs, btrfs and zfs are harmless.

## Why it matters
When overlay2 cannot work, Docker starts on a poorer driver without complaint. vfs copies every layer in full and fills
the disk; loop files corrupt under load. A driver that was removed keeps the daemon from starting at all.

## How to fix
Use overlay2, or containerd's overlayfs. Images do not carry over to another driver, so load them again.",
    judge: Judge::Node(&judge),
    ..super::BASE
};

const NEWER_KERNEL: &str =
    "# Boot kernel 4.0 or later (3.10.0-514 or later on CentOS 7), with its modules installed.\nmodprobe overlay";

fn judge(node: &Node) -> Fact<Verdict> {
    let findings = PlannedRuntime::from(node).kinds()?.into_iter().map(|kind| match kind {
        Kind::Docker => graph::judge(node),
        Kind::Containerd => snapshotter::judge(node),
        Kind::Crio => Ok(Verdict::not_applicable("CRI-O's storage driver is not judged")),
    });
    conclude(findings.collect(), "")
}

/// The driver of a runtime that will store its images on this kind of file system without overlayfs.
pub fn without_overlayfs(intent: PlannedRuntime, kind: Kind, file_system: &str) -> Option<String> {
    let name = match kind {
        Kind::Docker if graph::has_thin_pool(intent) => return Some("devicemapper".into()),
        Kind::Docker => graph::configured(intent).ok()?.unwrap_or_else(|| "zfs".into()),
        Kind::Containerd => snapshotter::configured(intent).ok()?,
        Kind::Crio => return None,
    };
    (name == "devmapper" || (name == file_system && ["zfs", "btrfs"].contains(&file_system))).then_some(name)
}

/// Nothing when overlayfs will work in this place. `outcome` says what comes of it when it does not.
fn overlay_fault(node: &Node, place: &PathInfo, outcome: &str) -> Fact<Option<Verdict>> {
    if let Some(obstacle) = storage::overlay_obstacle(node.readings)? {
        return Ok(Some(Verdict::fail(format!("{obstacle}, so {outcome}"), NEWER_KERNEL)));
    }
    if matches!(storage::fitness(node.readings, &place.mount)?, Fitness::Fit | Fitness::Unknown) {
        return Ok(None);
    }
    let message = format!("overlayfs cannot use the file system of {}, so {outcome}", place.path);
    let verdict = Verdict::fail(message, format!("# Mount ext4, or XFS with ftype=1, at {}.", place.path));
    unless_named_by(node, Id::DockerFilesystem, verdict.evidence([place.describe()])).map(Some)
}
