//! A runtime's data root: where its layers lie, and which of Docker's storage drivers have left data in it.

use super::Kind;
use crate::facts::filesystem::{self, PathInfo};
use crate::facts::system::mounts;
use crate::facts::{Call, Readings};
use crate::model::Fact;

/// Docker looks for the data of these. That of vfs does not count.
const REMEMBERED: [&str; 7] = ["btrfs", "zfs", "overlay2", "fuse-overlayfs", "aufs", "overlay", "devicemapper"];

/// With the mount that holds its layers: a site may have given those a file system of their own.
pub fn read(readings: &Readings, kind: Kind, root: &str) -> Fact<PathInfo> {
    let root = PathInfo::read(readings, root)?;
    let layers = match kind {
        Kind::Docker => "overlay2",
        Kind::Containerd => "io.containerd.snapshotter.v1.overlayfs",
        Kind::Crio => "overlay",
    };
    let own = mounts::at(readings, &format!("{}/{layers}", root.folder))?;
    Ok(PathInfo { mount: own.unwrap_or(root.mount), ..root })
}

pub(super) fn earlier_drivers_call(root: &str) -> Call {
    Call::new("driver_data").arg(root).args(REMEMBERED)
}

/// In the order in which Docker 20.10 prefers them.
pub fn earlier_drivers<'a>(readings: &'a Readings, root: &str) -> Fact<Vec<&'a str>> {
    PathInfo::read(readings, root)?;
    Ok(filesystem::guarded(readings, &format!("driver-data:{root}"), root)?.lines().collect())
}
