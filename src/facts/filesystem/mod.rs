//! The file system behind a path that may not exist yet.

use std::path::Path;

use crate::facts::system::mounts::{self, Mount};
use crate::facts::{Call, Probe, ProbeContext, Reading, Readings};
use crate::model::{Fact, Id, Message, Missing, msg};

/// Asks nothing itself: it brings the functions that `PathInfo::call` and `entries_call` name.
pub static PROBE: Probe = Probe::new("paths", include_str!("probe.sh"), |_| Vec::new());

/// Has `PathInfo::call` read the `Room` too. That asks the file system itself, so it also finds a dead mount.
pub static ROOM: Probe = Probe { uses: &[&PROBE], ..Probe::new("room", "", |_| Vec::new()) };

const REMOTE: [&str; 9] = ["nfs", "cifs", "smb", "ceph", "9p", "vboxsf", "lustre", "fuse", "glusterfs"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Where a folder must be.
    File(String),
    /// To something that does not exist, so that `mkdir -p` fails.
    DanglingLink(String),
}

#[derive(Clone, Debug)]
pub struct PathInfo {
    pub path: String,
    /// The nearest folder that exists, without symbolic links.
    pub folder: String,
    pub obstacle: Option<Obstacle>,
    pub mount: Mount,
}

#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub size: u64,
    /// Without the part that is reserved for root, as the kubelet counts.
    pub available: u64,
    /// 0 on a file system that has no such limit.
    pub inodes: u64,
    pub free_inodes: u64,
}

impl Room {
    pub fn read(readings: &Readings, path: &str) -> Fact<Self> {
        let text = guarded(readings, &key_of(path), path)?;
        let words = text.lines().nth(2).into_iter().flat_map(|line| line.split(' '));
        let counts: Vec<u64> = words.map_while(|count| count.parse().ok()).collect();
        let [block, blocks, available, inodes, free_inodes] = counts[..] else { return Err(garbled(path, text)) };
        let [size, available] = [blocks, available].map(|count| count.saturating_mul(block));
        Ok(Self { size, available, inodes, free_inodes })
    }
}

impl PathInfo {
    pub fn call(context: &ProbeContext, path: &str) -> Call {
        Call::new("path_info").arg(path).args(context.runs(&ROOM).then_some("room"))
    }

    pub fn read(readings: &Readings, path: &str) -> Fact<Self> {
        if !path.starts_with('/') {
            return Err(Missing::new(msg!("the data folder \"{path}\" is not an absolute path", path)));
        }
        let text = guarded(readings, &key_of(path), path)?;
        let [folder, obstacle, _room] = text.lines().collect::<Vec<_>>()[..] else { return Err(garbled(path, text)) };
        Ok(Self {
            path: path.to_owned(),
            folder: folder.to_owned(),
            obstacle: obstacle.split_once(' ').map(|(kind, path)| match kind {
                "link" => Obstacle::DanglingLink(path.to_owned()),
                _ => Obstacle::File(path.to_owned()),
            }),
            mount: mounts::holding(readings, folder)?.ok_or_else(|| garbled(path, text))?,
        })
    }

    /// Also true of two bind mounts of one device.
    pub fn shares_device_with(&self, other: &Self) -> bool {
        let same_device = self.mount.source.starts_with("/dev/") && self.mount.source == other.mount.source;
        same_device || self.mount.point == other.mount.point
    }

    /// A line of evidence.
    pub fn describe(&self) -> Message {
        let Self { path, folder, mount: Mount { point, file_system, source, .. }, .. } = self;
        if Path::new(path).starts_with(folder) {
            msg!("{path} is on {source} ({file_system}), mounted at {point}", path, source, file_system, point)
        } else {
            msg!(
                "{path} leads to {folder}, which is on {source} ({file_system}), mounted at {point}",
                path,
                folder,
                source,
                file_system,
                point
            )
        }
    }
}

fn garbled(path: &str, text: &str) -> Missing {
    Missing::garbled(msg!("the file system of {path}", path), text)
}

fn key_of(path: &str) -> String {
    format!("place:{path}")
}

pub fn is_remote(mount: &Mount) -> bool {
    REMOTE.iter().any(|kind| mount.file_system.starts_with(kind))
}

/// The network mount to blame when looking at a path timed out.
pub fn dead_mount(readings: &Readings, path: &str) -> Option<Mount> {
    let reading = readings.raw(&key_of(path)).ok().filter(|reading| reading.timed_out())?;
    let folder = reading.text.lines().next().unwrap_or(path);
    mounts::holding(readings, folder).ok()?.filter(is_remote)
}

/// The output of a command that looked into `path`. A timeout is put down to `disk.mounts`.
pub fn guarded<'a>(readings: &'a Readings, key: &str, path: &str) -> Fact<&'a str> {
    match readings.raw(key)? {
        reading if reading.timed_out() => {
            Err(Missing::new(msg!("looking at {path} timed out", path)).explained_by(Id::DiskMounts))
        }
        reading if reading.code == Reading::UNREADABLE => Err(readings.denied(msg!("cannot look into {path}", path))),
        _ => readings.output(key),
    }
}

pub fn entries_call(folder: &str) -> Call {
    Call::new("entries").arg(folder)
}

/// The names in a folder; none when it does not exist.
pub fn entries<'a>(readings: &'a Readings, folder: &str) -> Fact<Vec<&'a str>> {
    Ok(guarded(readings, &format!("entries:{folder}"), folder)?.lines().collect())
}

#[cfg(test)]
impl Readings {
    /// Mounts a file system of 100 GiB at `path`, with this much of it free. `kind` is like `xfs /dev/sdb rw`.
    pub fn with_place(self, path: &str, kind: &str, free_gib: u64) -> Self {
        let table = self.file("/proc/self/mountinfo").ok().flatten().unwrap_or_default();
        let table = format!("{table}9 1 8:0 / {path} rw - {kind}\n");
        let counts = format!("{path}\n\n{} 100 {free_gib} 6000000 5000000\n", 1 << 30);
        self.with_file("/proc/self/mountinfo", &table).with(&key_of(path), 0, &counts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_shown_even_when_its_name_begins_like_its_target() {
        let mut info = PathInfo::read(&Readings::as_root().with_place("/data", "xfs /dev/sdb rw", 9), "/data").unwrap();
        info.path = "/data/etcd".into();
        assert!(info.describe().english().starts_with("/data/etcd is on"));
        info.path = "/data-link".into();
        assert!(info.describe().english().starts_with("/data-link leads to /data,"));
    }
}
