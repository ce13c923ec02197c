//! containerd's snapshotters, which newer Docker uses too.

use super::{Cause, overlay_fault};
use crate::checks::docker::answer;
use crate::facts::Readings;
use crate::facts::filesystem::PathInfo;
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::runtime::{Kind, daemons, data_root, overlay, storage};
use crate::facts::system::mounts;
use crate::model::{Fact, Finding, Findings, Grade, Message, msg};
use crate::util::shell::quote;

pub fn judge(planned: PlannedRuntime) -> Fact<Findings> {
    let name = storage::snapshotter(planned)?;
    let root = data_root::read(planned.readings, Kind::Containerd, &planned.root(Kind::Containerd)?)?;
    let remedy = msg!(
        "# Set snapshotter = \"overlayfs\" in /etc/containerd/config.toml (and in the inventory), then:\n\
         systemctl restart containerd"
    );
    let mut found = Findings::from(judge_name(planned, Kind::Containerd, &name, &root, &remedy)?);
    if found[0].grade != Grade::Fail
        && !planned.installer_configures()?
        && let Some(plugins) =
            answer::given(Kind::Containerd, daemons::containerd_plugins(planned.readings), &mut found)
        && !plugins.has_snapshotter(&name)
    {
        let message = msg!("the running containerd could not load its {name} snapshotter", name);
        let remedy = format!("ctr plugins ls -d id=={}\nsystemctl restart containerd", quote(&name));
        found.add(Finding::fail(Cause::SnapshotterNotLoaded, message, remedy).about(name));
    }
    Ok(found)
}

pub fn judge_name(planned: PlannedRuntime, kind: Kind, name: &str, root: &PathInfo, remedy: &Message) -> Fact<Finding> {
    let (readings, runtime) = (planned.readings, kind.name());
    let choice = msg!("{runtime}'s snapshotter is {name}", runtime, name);
    let fail = |cause: Cause, message| Finding::fail(cause, message, remedy).about(name);
    let has_section = |path: &[&str]| -> Fact<bool> {
        planned.containerd()?.map_or(Ok(true), |config| Ok(config.get(path)?.is_some()))
    };
    Ok(match name {
        "overlayfs" => overlay_fault(readings, root, msg!("{runtime} cannot unpack images", runtime))?
            .unwrap_or_else(|| Finding::pass(choice)),
        "native" => fail(Cause::StorageDriverCopiesLayers, msg!("{choice}, which copies every layer in full", choice)),
        "aufs" if planned.release(Kind::Containerd)?.since(2, 0) => {
            fail(Cause::StorageDriverRemoved, msg!("{choice}, which containerd 2 has removed", choice))
        }
        "aufs" if !overlay::kernel_has(readings, "aufs")? => {
            fail(Cause::StorageDriverNotInKernel, msg!("{choice}, which this kernel lacks", choice))
        }
        "aufs" => {
            let message = msg!("{choice}, which containerd 2 removes", choice);
            Finding::risk(Cause::StorageDriverDeprecated, message, remedy).about(name)
        }
        "btrfs" | "zfs" if !has_volume(readings, root, name)? => {
            let (root, file_system) = (&root.path, &root.mount.file_system);
            let message = msg!("{choice}, but {root} is on {file_system}", choice, root, file_system);
            fail(Cause::StorageDriverOnOtherFilesystem, message)
        }
        "devmapper"
            if !has_section(&["plugins", "io.containerd.snapshotter.v1.devmapper"])?
                && !has_section(&["plugins", name])? =>
        {
            fail(Cause::ThinPoolMissing, msg!("{choice}, but no thin pool is configured for it", choice))
        }
        "btrfs" | "zfs" | "devmapper" | "erofs" | "blockfile" => Finding::pass(choice),
        _ if name != "overlay2" && has_section(&["proxy_plugins", name])? => {
            Finding::pass(msg!("{choice}, a plugin", choice))
        }
        _ => {
            let message = msg!("{choice}, which does not exist (the usual one is called overlayfs)", choice);
            fail(Cause::StorageDriverUnknown, message)
        }
    })
}

/// Such a volume is often mounted at the snapshotter's own folder, below the root.
fn has_volume(readings: &Readings, root: &PathInfo, file_system: &str) -> Fact<bool> {
    let own = format!("{}/io.containerd.snapshotter.v1.{file_system}", root.folder);
    Ok(mounts::holding(readings, &own)?.is_some_and(|mount| mount.file_system == file_system))
}
