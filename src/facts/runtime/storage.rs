//! Whether a file system and a kernel can carry overlayfs, and which drivers have left data there.

use super::Kind;
use super::planned::PlannedRuntime;
use crate::facts::filesystem::PathInfo;
use crate::facts::system::mounts::Mount;
use crate::facts::system::{mounts, os};
use crate::facts::{Call, Probe, ProbeContext, Readings, filesystem};
use crate::model::Fact;
use crate::util::version;

pub static PROBE: Probe = Probe {
    uses: &[&super::PROBE, &filesystem::PROBE],
    ..Probe::new("docker-storage", include_str!("storage.sh"), calls)
};

/// Docker looks for the data of these. That of vfs does not count.
const REMEMBERED: [&str; 7] = ["btrfs", "zfs", "overlay2", "fuse-overlayfs", "aufs", "overlay", "devicemapper"];
const UNFIT: [&str; 11] =
    ["overlay", "aufs", "ecryptfs", "vfat", "exfat", "ntfs", "ntfs3", "squashfs", "iso9660", "gfs2", "ocfs2"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fitness {
    Fit,
    /// XFS with `ftype=0`, or ext without `filetype`.
    NoDType,
    /// overlayfs takes no such file system for its upper layer.
    WrongKind,
    Unknown,
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let (intent, readings) = (PlannedRuntime::of(context), context.readings);
    let mut calls = vec![Call::new("probe_docker_storage")];
    calls.extend(intent.likely_root().map(|root| PathInfo::call(&root)));
    for (kind, root) in intent.roots().into_iter().flatten() {
        calls.push(PathInfo::call(&root));
        let Ok(PathInfo { mount, .. }) = store(readings, kind, &root) else { continue };
        if kind == Kind::Docker {
            calls.push(Call::new("driver_data").arg(&root).args(REMEMBERED));
        }
        match mount.file_system.as_str() {
            "xfs" => calls.push(Call::new("superblock").arg(&mount.source).arg(0)),
            "ext2" | "ext3" | "ext4" => calls.push(Call::new("superblock").arg(&mount.source).arg(1024)),
            _ => {}
        }
        if mount.file_system == "xfs" && superblock(readings, &mount).is_ok_and(|bytes| xfs_ftype(&bytes).is_none()) {
            calls.push(Call::run(5, &format!("xfs-info:{}", mount.point), "xfs_geometry").arg(&mount.point));
        }
    }
    calls
}

/// The data root, with the mount that holds its layers: a site may have given those a file system of their own.
pub fn store(readings: &Readings, kind: Kind, root: &str) -> Fact<PathInfo> {
    let place = PathInfo::read(readings, root)?;
    let layers = match kind {
        Kind::Docker => "overlay2",
        Kind::Containerd => "io.containerd.snapshotter.v1.overlayfs",
        Kind::Crio => "overlay",
    };
    let own = mounts::at(readings, &format!("{}/{layers}", place.folder))?;
    Ok(PathInfo { mount: own.unwrap_or(place.mount), ..place })
}

/// Empty when the device could not be read.
fn superblock(readings: &Readings, mount: &Mount) -> Fact<Vec<u8>> {
    let text = &readings.raw(&format!("superblock:{}", mount.source))?.text;
    Ok(text.split_whitespace().map_while(|byte| byte.parse().ok()).collect())
}

/// Version 5 keeps the bit in `sb_features_incompat`, version 4 in `sb_features2`. Both are big-endian.
fn xfs_ftype(superblock: &[u8]) -> Option<bool> {
    if !superblock.starts_with(b"XFSB") || superblock.len() < 220 {
        return None;
    }
    Some(if superblock[101] & 0x0f == 5 { superblock[219] & 0x01 != 0 } else { superblock[202] & 0x02 != 0 })
}

/// The bit is in `s_feature_incompat`, which is little-endian.
fn ext_filetype(superblock: &[u8]) -> Option<bool> {
    (superblock.get(0x38..0x3a)? == [0x53, 0xef]).then_some(superblock.get(0x60)? & 0x02 != 0)
}

pub fn fitness(readings: &Readings, mount: &Mount) -> Fact<Fitness> {
    let has_d_type = match mount.file_system.as_str() {
        "xfs" => match xfs_ftype(&superblock(readings, mount)?) {
            Some(ftype) => ftype,
            None => {
                let info = &readings.raw(&format!("xfs-info:{}", mount.point))?.text;
                let unread = || readings.denied(format!("cannot read the XFS features of {}", mount.source));
                info.split_once("ftype=").map(|(_, rest)| rest.starts_with('1')).ok_or_else(unread)?
            }
        },
        // No mkfs leaves `filetype` out unless it is told to, so only a superblock that says so counts against ext.
        "ext2" | "ext3" | "ext4" => ext_filetype(&superblock(readings, mount)?) != Some(false),
        "btrfs" | "tmpfs" | "f2fs" => true,
        kind if UNFIT.contains(&kind) || filesystem::is_remote(mount) => return Ok(Fitness::WrongKind),
        _ => return Ok(Fitness::Unknown),
    };
    Ok(if has_d_type { Fitness::Fit } else { Fitness::NoDType })
}

/// In the order in which Docker 20.10 prefers them.
pub fn earlier_drivers<'a>(readings: &'a Readings, root: &str) -> Fact<Vec<&'a str>> {
    PathInfo::read(readings, root)?;
    Ok(filesystem::guarded(readings, &format!("driver-data:{root}"), root)?.lines().collect())
}

/// Built in, loaded, or there to be loaded.
pub fn kernel_has(readings: &Readings, file_system: &str) -> Fact<bool> {
    let known = [readings.required_file("/proc/filesystems")?, readings.output("storage-modules")?];
    Ok(known.iter().flat_map(|text| text.split_whitespace()).any(|name| name == file_system))
}

/// Why this kernel cannot stack image layers, if it cannot.
pub fn overlay_obstacle(readings: &Readings) -> Fact<Option<String>> {
    let release = os::kernel_release(readings)?;
    let numbers = version::numbers(release);
    let has_backport = release.contains(".el7") && numbers.starts_with(&[3, 10, 0]) && numbers.get(3) >= Some(&514);
    Ok(if numbers < vec![4] && !has_backport {
        Some(format!("kernel {release} is too old for overlayfs with several layers"))
    } else if !kernel_has(readings, "overlay")? {
        Some("the kernel has no overlay module".to_owned())
    } else {
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitness_of(kind: &str, recorded: &str) -> Fact<Fitness> {
        let readings = Readings::as_root().with_place("/d", &format!("{kind} /dev/a rw"), 9).with(
            "superblock:/dev/a",
            0,
            recorded,
        );
        fitness(&readings, &PathInfo::read(&readings, "/d")?.mount)
    }

    #[test]
    fn superblocks_of_real_file_systems() {
        for (kind, recorded, expected) in [
            ("xfs", include_str!("../../../tests/data/docker/superblock-xfs-v4-ftype0.txt"), Fitness::NoDType),
            ("xfs", include_str!("../../../tests/data/docker/superblock-xfs-v4-ftype1.txt"), Fitness::Fit),
            ("xfs", include_str!("../../../tests/data/docker/superblock-xfs-v5.txt"), Fitness::Fit),
            ("ext4", include_str!("../../../tests/data/docker/superblock-ext4-no-filetype.txt"), Fitness::NoDType),
            ("ext4", include_str!("../../../tests/data/docker/superblock-ext4.txt"), Fitness::Fit),
        ] {
            assert_eq!(fitness_of(kind, recorded), Ok(expected), "{kind} {recorded}");
        }
    }

    #[test]
    fn xfs_info_stands_in_for_an_unreadable_device_and_nothing_else_does() {
        let with_info = |text| {
            let readings = Readings::as_root().with_place("/d", "xfs /dev/a rw", 9).with("superblock:/dev/a", 2, "");
            fitness(&readings.clone().with("xfs-info:/d", 0, text), &PathInfo::read(&readings, "/d").unwrap().mount)
        };
        assert_eq!(with_info(include_str!("../../../tests/data/docker/xfs_info-ftype0.txt")), Ok(Fitness::NoDType));
        assert!(with_info("sh: xfs_info: not found").is_err());
    }
}
