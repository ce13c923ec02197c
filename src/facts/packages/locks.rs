//! The locks of yum, dnf, rpm, apt and dpkg.

use super::manager::Manager;
use crate::facts::Readings;
use crate::facts::system::processes;
use crate::model::Fact;

const DNF_PID_FILES: [&str; 3] =
    ["/var/lib/dnf/rpmdb_lock.pid", "/var/cache/dnf/metadata_lock.pid", "/var/cache/dnf/download_lock.pid"];

pub enum Lock<'a> {
    /// The kernel does not name the holder of every kind of lock.
    Held { path: &'a str, pid: Option<u32> },
    /// A file of dnf 4 that holds no process id.
    Malformed { path: &'a str },
}

/// The locks that stand in the manager's way, and the reason for each one that could not be looked at.
pub fn read(readings: &Readings, manager: Manager) -> Vec<Fact<Lock<'_>>> {
    let pid_files: &[&str] = match manager {
        Manager::Yum => &["/var/run/yum.pid"],
        Manager::Dnf => &DNF_PID_FILES,
        Manager::Dnf5 | Manager::Apt => &[],
    };
    let mut locks = match in_kernel(readings) {
        Ok(held) => held.into_iter().map(Ok).collect(),
        Err(missing) => vec![Err(missing)],
    };
    locks.extend(pid_files.iter().filter_map(|path| in_pid_file(readings, manager, path).transpose()));
    locks
}

/// Whether dpkg's journal holds changes that it has not merged into its database.
pub fn has_dpkg_journal(readings: &Readings) -> Fact<bool> {
    readings.exists("/var/lib/dpkg/updates/[0-9]*")
}

/// The manager removes a file whose process has ended, and yum 3 a malformed one too.
fn in_pid_file<'a>(readings: &Readings, manager: Manager, path: &'a str) -> Fact<Option<Lock<'a>>> {
    Ok(match readings.file(path)?.map(str::trim).filter(|text| !text.is_empty()).map(str::parse) {
        Some(Ok(pid)) if processes::all(readings)?.iter().any(|process| process.pid == pid) => {
            Some(Lock::Held { path, pid: Some(pid) })
        }
        Some(Err(_)) if manager == Manager::Dnf => Some(Lock::Malformed { path }),
        _ => None,
    })
}

fn in_kernel(readings: &Readings) -> Fact<Vec<Lock<'_>>> {
    let mut held = Vec::new();
    for (identity, path) in readings.output("repo:lock-inodes")?.lines().filter_map(|line| line.split_once(' ')) {
        for line in readings.required_file("/proc/locks")?.lines() {
            if let [_, _, _, "WRITE", pid, file, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
                && is_same_file(identity, file)
            {
                held.push(Lock::Held { path, pid: pid.parse().ok() });
            }
        }
    }
    Ok(held)
}

/// Compares stat's `INODE:DEVICE` with the kernel's `MAJOR:MINOR:INODE`. Older snapshots lack the device. On btrfs and
/// overlayfs, whose major number is 0, the two name different ones.
fn is_same_file(identity: &str, locked: &str) -> bool {
    let (inode, device) = identity.split_once(':').unwrap_or((identity, ""));
    let device: u64 = device.parse().unwrap_or(0);
    let (major, minor) = ((device >> 8) & 0xfff, (device & 0xff) | ((device >> 12) & 0xfff00));
    locked.ends_with(&format!(":{inode}")) && (major == 0 || locked.starts_with(&format!("{major:02x}:{minor:02x}:")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_inode_on_another_disk_is_another_file() {
        for (identity, locked, is_same) in [
            ("131:64768", "fd:00:131", true),
            ("131:1114924", "103:12c:131", true),
            ("131:64768", "00:19:131", false),
            ("131:64768", "fd:00:1131", false),
            ("131:45", "00:1f:131", true),
            ("131", "fd:00:131", true),
        ] {
            assert_eq!(is_same_file(identity, locked), is_same, "{identity} {locked}");
        }
    }
}
