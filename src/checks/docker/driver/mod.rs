//! `docker.driver`: the storage driver or snapshotter, now and at the next start.

mod graph;
mod running;
mod snapshotter;
#[cfg(test)]
mod tests;

use super::answer;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::Readings;
use crate::facts::filesystem::PathInfo;
use crate::facts::runtime::overlay::{self, KernelLack, Support};
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::runtime::{Kind, daemons, storage};
use crate::model::{Fact, Finding, Findings, Grade, Id, Message, causes, msg};
use crate::plan::role;

causes!(
    DataOfDeprecatedDriver,
    DataOfSeveralDrivers,
    DataRootLacksDType,
    DataRootUnfitForOverlay,
    DevicemapperOnLoopFiles,
    ImagesOfRemovedDriver,
    KernelTooOldForOverlay,
    /// As `kernel.modules` names it.
    ModuleMissing,
    OverlayRefusedOnOldKernel,
    SnapshotterNotLoaded,
    StorageDriverCopiesLayers,
    StorageDriverDeprecated,
    StorageDriverInferior,
    StorageDriverNotInKernel,
    StorageDriverOnOtherFilesystem,
    StorageDriverRemoved,
    StorageDriverUnknown,
    StorageOptionRefused,
    StorageOptionUnknown,
    ThinPoolFull,
    ThinPoolMissing,
);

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
    roles: role::KUBELETS,
    needs: &[Need::Fact(&storage::PROBE), Need::Fact(&daemons::PROBE)],
    causes: &[Cause::CODES, answer::Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Findings> {
    let planned = super::planned(node);
    let findings = planned.kinds()?.into_iter().map(|kind| match kind {
        Kind::Docker => judge_docker(planned),
        Kind::Containerd => snapshotter::judge(planned).into(),
        Kind::Crio => Finding::not_applicable(msg!("CRI-O's storage driver is not judged")).into(),
    });
    Ok(findings.collect())
}

/// What a running daemon says comes first. Its next start then counts only if that will, or may, go wrong.
fn judge_docker(planned: PlannedRuntime) -> Findings {
    let (mut found, next) = (Findings::default(), Findings::from(graph::judge(planned)));
    match answer::given(Kind::Docker, daemons::docker_info(planned.readings), &mut found).as_ref().map(running::judge) {
        Some(now) if now.grade == Grade::Fail => found.add(now),
        Some(now) => found = next.into_iter().filter(|next| next.grade <= Grade::Unknown).chain([now]).collect(),
        None => found.add(next),
    }
    found
}

fn use_overlay2() -> Message {
    msg!(
        "# Name overlay2 as the storage driver, or none, and drop the old driver's storage options.\n\
         # Images must be loaded again afterwards.\nsystemctl restart docker"
    )
}

/// Nothing when overlayfs will work in this data root. `outcome` is a sentence on what comes of it when it does not.
fn overlay_fault(readings: &Readings, root: &PathInfo, outcome: Message) -> Fact<Option<Finding>> {
    if let Some(lack) = overlay::kernel_lack(readings)? {
        let remedy = msg!(
            "# Boot kernel 4.0 or later (3.10.0-514 or later on CentOS 7), with its modules installed.\nmodprobe overlay"
        );
        let (cause, message) = match lack {
            KernelLack::TooOld { release } => (
                Cause::KernelTooOldForOverlay,
                msg!("kernel {release} is too old for overlayfs with several layers, so {outcome}", release, outcome),
            ),
            KernelLack::NoModule => {
                (Cause::ModuleMissing, msg!("the kernel has no overlay module, so {outcome}", outcome))
            }
        };
        return Ok(Some(Finding::fail(cause, message, remedy).about("overlay")));
    }
    // The same causes as `docker.filesystem` gives.
    let cause = match overlay::support(readings, &root.mount)? {
        Support::Fit | Support::Unknown => return Ok(None),
        Support::NoDType => Cause::DataRootLacksDType,
        Support::WrongKind => Cause::DataRootUnfitForOverlay,
    };
    let path = &root.path;
    let message = msg!("overlayfs cannot use the file system of {path}, so {outcome}", path, outcome);
    let failure = Finding::fail(cause, message, msg!("# Mount ext4, or XFS with ftype=1, at {path}.", path));
    Ok(Some(failure.about(path).evidence([root.describe()]).explained_by([Id::DockerFilesystem])))
}
