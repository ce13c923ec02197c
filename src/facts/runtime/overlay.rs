//! Whether a file system and a kernel can carry overlayfs. `storage::PROBE` gathers it.

use crate::facts::system::mounts::Mount;
use crate::facts::system::os;
use crate::facts::{Call, Reading, Readings, filesystem};
use crate::model::{Fact, Missing, msg};
use crate::util::version;

const UNFIT: [&str; 11] =
    ["overlay", "aufs", "ecryptfs", "vfat", "exfat", "ntfs", "ntfs3", "squashfs", "iso9660", "gfs2", "ocfs2"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Fit,
    /// XFS with `ftype=0`, or ext without `filetype`.
    NoDType,
    /// overlayfs takes no such file system for its upper layer.
    WrongKind,
    Unknown,
}

/// Why a kernel cannot stack image layers.
pub enum KernelLack<'a> {
    TooOld { release: &'a str },
    NoModule,
}

pub(super) fn calls(readings: &Readings, mount: &Mount) -> Vec<Call> {
    let read_at = |offset| Call::new("superblock").arg(&mount.source).arg(offset);
    match mount.file_system.as_str() {
        "xfs" if superblock(readings, mount).is_ok_and(|bytes| xfs_ftype(&bytes).is_none()) => {
            vec![Call::run(5, &format!("xfs-info:{}", mount.point), "xfs_geometry").arg(&mount.point)]
        }
        "xfs" => vec![read_at(0)],
        "ext2" | "ext3" | "ext4" => vec![read_at(1024)],
        _ => Vec::new(),
    }
}

/// Empty when the device could not be read.
fn superblock(readings: &Readings, mount: &Mount) -> Fact<Vec<u8>> {
    let reading = readings.raw(&format!("superblock:{}", mount.source))?;
    let text = if reading.code == 0 { reading.text.as_str() } else { "" };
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

/// No mkfs leaves `filetype` out unless it is told to, so a device that is absent or closed does not count against ext.
fn ext_has_d_type(readings: &Readings, mount: &Mount) -> Fact<bool> {
    let (device, bytes) = (&mount.source, superblock(readings, mount)?);
    let reading = readings.command(&format!("superblock:{device}"))?;
    if bytes.is_empty() && matches!(reading.code, 0 | Reading::NO_PROGRAM) {
        return Err(Missing::garbled(msg!("the superblock of {device}", device), &reading.text));
    }
    Ok(ext_filetype(&bytes) != Some(false))
}

pub fn support(readings: &Readings, mount: &Mount) -> Fact<Support> {
    let has_d_type = match mount.file_system.as_str() {
        "xfs" => match xfs_ftype(&superblock(readings, mount)?) {
            Some(ftype) => ftype,
            None => {
                let info = &readings.command(&format!("xfs-info:{}", mount.point))?.text;
                let unread =
                    || readings.denied(msg!("cannot read the XFS features of {device}", device = mount.source));
                info.split_once("ftype=").map(|(_, rest)| rest.starts_with('1')).ok_or_else(unread)?
            }
        },
        "ext2" | "ext3" | "ext4" => ext_has_d_type(readings, mount)?,
        "btrfs" | "tmpfs" | "f2fs" => true,
        kind if UNFIT.contains(&kind) || filesystem::is_remote(mount) => return Ok(Support::WrongKind),
        _ => return Ok(Support::Unknown),
    };
    Ok(if has_d_type { Support::Fit } else { Support::NoDType })
}

/// Built in, loaded, or there to be loaded.
pub fn kernel_has(readings: &Readings, file_system: &str) -> Fact<bool> {
    let known = [readings.required_file("/proc/filesystems")?, readings.output("storage-modules")?];
    Ok(known.iter().flat_map(|text| text.split_whitespace()).any(|name| name == file_system))
}

pub fn kernel_lack(readings: &Readings) -> Fact<Option<KernelLack<'_>>> {
    let release = os::kernel_release(readings)?;
    let numbers = version::numbers(release);
    let has_backport = release.contains(".el7") && numbers.starts_with(&[3, 10, 0]) && numbers.get(3) >= Some(&514);
    Ok(if numbers < vec![4] && !has_backport {
        Some(KernelLack::TooOld { release })
    } else {
        (!kernel_has(readings, "overlay")?).then_some(KernelLack::NoModule)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::filesystem::PathInfo;

    fn support_of(kind: &str, recorded: &str) -> Fact<Support> {
        let readings = Readings::as_root().with_place("/d", &format!("{kind} /dev/a rw"), 9).with(
            "superblock:/dev/a",
            0,
            recorded,
        );
        support(&readings, &PathInfo::read(&readings, "/d")?.mount)
    }

    #[test]
    fn superblocks_of_real_file_systems() {
        for (kind, recorded, expected) in [
            ("xfs", include_str!("../../../tests/data/docker/superblock-xfs-v4-ftype0.txt"), Support::NoDType),
            ("xfs", include_str!("../../../tests/data/docker/superblock-xfs-v4-ftype1.txt"), Support::Fit),
            ("xfs", include_str!("../../../tests/data/docker/superblock-xfs-v5.txt"), Support::Fit),
            ("ext4", include_str!("../../../tests/data/docker/superblock-ext4-no-filetype.txt"), Support::NoDType),
            ("ext4", include_str!("../../../tests/data/docker/superblock-ext4.txt"), Support::Fit),
        ] {
            assert_eq!(support_of(kind, recorded), Ok(expected), "{kind} {recorded}");
        }
    }

    #[test]
    fn a_device_that_hangs_is_not_fit() {
        let readings =
            Readings::as_root().with_place("/d", "ext4 /dev/a rw", 9).with("superblock:/dev/a", Reading::TIMED_OUT, "");
        assert!(support(&readings, &PathInfo::read(&readings, "/d").unwrap().mount).is_err());
    }

    #[test]
    fn xfs_info_stands_in_for_an_unreadable_device_and_nothing_else_does() {
        let with_info = |text| {
            let readings = Readings::as_root().with_place("/d", "xfs /dev/a rw", 9).with("superblock:/dev/a", 2, "");
            support(&readings.clone().with("xfs-info:/d", 0, text), &PathInfo::read(&readings, "/d").unwrap().mount)
        };
        assert_eq!(with_info(include_str!("../../../tests/data/docker/xfs_info-ftype0.txt")), Ok(Support::NoDType));
        assert!(with_info("sh: xfs_info: not found").is_err());
    }
}
