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
    for (inode, path) in readings.output("repo:lock-inodes")?.lines().filter_map(|line| line.split_once(' ')) {
        for line in readings.required_file("/proc/locks")?.lines() {
            if let [_, _, _, "WRITE", pid, file, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
                && file.rsplit(':').next() == Some(inode)
            {
                held.push(Lock::Held { path, pid: pid.parse().ok() });
            }
        }
    }
    Ok(held)
}
