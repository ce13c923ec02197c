//! containerd's snapshotters, which newer Docker uses too.

use super::overlay_fault;
use crate::checks::Node;
use crate::checks::docker::live;
use crate::checks::docker::live::Answer;
use crate::facts::filesystem::PathInfo;
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::runtime::{Kind, storage};
use crate::facts::system::mounts;
use crate::model::{Fact, Status};
use crate::plan::setting;
use crate::verdict::Verdict;

pub fn configured(intent: PlannedRuntime) -> Fact<String> {
    let of_file = match intent.containerd()? {
        Some(config) => config.cri_text(&["containerd", "snapshotter"])?.map(String::from),
        None => None,
    };
    Ok(intent.settings.get(setting::CONTAINERD_SNAPSHOTTER)?.or(of_file).unwrap_or_else(|| "overlayfs".into()))
}

pub fn judge(node: &Node) -> Fact<Verdict> {
    let intent = PlannedRuntime::from(node);
    let name = configured(intent)?;
    let remedy = "# Set snapshotter = \"overlayfs\" in /etc/containerd/config.toml (and in the inventory), then:\n\
                  systemctl restart containerd";
    let verdict = judge_name(
        node,
        Kind::Containerd,
        &name,
        &storage::store(node.readings, Kind::Containerd, &intent.root(Kind::Containerd)?)?,
        remedy,
    )?;
    // Without root the daemon cannot be asked, and the configuration has to do.
    if let Ok(Answer::Given(plugins)) = live::containerd_plugins(node.readings)
        && verdict.status != Status::Fail
        && !intent.installer_configures()?
        && plugins.snapshotter(&name) != Some("ok")
    {
        let remedy = format!("ctr plugins ls -d id=={name}\nsystemctl restart containerd");
        return Ok(Verdict::fail(format!("the running containerd could not load its {name} snapshotter"), remedy));
    }
    Ok(verdict)
}

pub fn judge_name(node: &Node, kind: Kind, name: &str, place: &PathInfo, remedy: &str) -> Fact<Verdict> {
    let intent = PlannedRuntime::from(node);
    let subject = format!("{}'s snapshotter is {name}", kind.name());
    let fail = |why: &str| Ok(Verdict::fail(format!("{subject}, {why}"), remedy));
    let has_section = |path: &[&str]| -> Fact<bool> {
        intent.containerd()?.map_or(Ok(true), |config| Ok(config.get(path)?.is_some()))
    };
    match name {
        "overlayfs" => {
            let fault = overlay_fault(node, place, &format!("{} cannot unpack images", kind.name()))?;
            Ok(fault.unwrap_or_else(|| Verdict::pass(subject)))
        }
        "native" => fail("which copies every layer in full"),
        "aufs" if intent.release(Kind::Containerd)?.since(2, 0) => fail("which containerd 2 has removed"),
        "aufs" if !storage::kernel_has(node.readings, "aufs")? => fail("which this kernel lacks"),
        "aufs" => Ok(Verdict::risk(format!("{subject}, which containerd 2 removes"), remedy)),
        "btrfs" | "zfs" if !has_volume(node, place, name)? => {
            fail(&format!("but {} is on {}", place.path, place.mount.file_system))
        }
        "devmapper"
            if !has_section(&["plugins", "io.containerd.snapshotter.v1.devmapper"])?
                && !has_section(&["plugins", name])? =>
        {
            fail("but no thin pool is configured for it")
        }
        "btrfs" | "zfs" | "devmapper" | "erofs" | "blockfile" => Ok(Verdict::pass(subject)),
        _ if name != "overlay2" && has_section(&["proxy_plugins", name])? => {
            Ok(Verdict::pass(format!("{subject}, a plugin")))
        }
        _ => fail("which does not exist (the usual one is called overlayfs)"),
    }
}

/// Such a volume is often mounted at the snapshotter's own folder, below the root.
fn has_volume(node: &Node, place: &PathInfo, file_system: &str) -> Fact<bool> {
    let own = format!("{}/io.containerd.snapshotter.v1.{file_system}", place.folder);
    Ok(mounts::holding(node.readings, &own)?.is_some_and(|mount| mount.file_system == file_system))
}
