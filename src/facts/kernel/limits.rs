//! The kernel's limits on what containers are made of, and the runtime's limit on open files.

use indexmap::IndexMap;

use super::sysctl::path_of;
use crate::facts::runtime::{self, Runtime};
use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, Missing, msg};

pub static PROBE: Probe = Probe { uses: &[&runtime::PROBE], ..Probe::new("limits", include_str!("limits.sh"), calls) };

pub const INSTANCES: &str = "fs.inotify.max_user_instances";
pub const WATCHES: &str = "fs.inotify.max_user_watches";
/// Pods do without user namespaces, which hardening guides turn off.
pub const NAMESPACES: [&str; 6] = [
    "user.max_mnt_namespaces",
    "user.max_pid_namespaces",
    "user.max_net_namespaces",
    "user.max_ipc_namespaces",
    "user.max_uts_namespaces",
    "user.max_cgroup_namespaces",
];
const HELD: &str = "inotify-instances";

fn calls(context: &ProbeContext) -> Vec<Call> {
    let keys = NAMESPACES.iter().chain(&[INSTANCES, WATCHES]);
    let mut calls =
        vec![Call::new("file").args(keys.map(|key| path_of(key))), Call::run_here(5, HELD, "list_inotify_instances")];
    let daemons = Runtime::installed(context.readings).into_iter().flatten().filter_map(|runtime| runtime.process);
    calls.extend(daemons.map(|daemon| Call::new("file").arg(limits_of(daemon.pid))));
    calls
}

fn limits_of(pid: u32) -> String {
    format!("/proc/{pid}/limits")
}

/// How many instances each of root's processes holds. `None` where `find` is not GNU's.
pub fn inotify_holders(readings: &Readings) -> Fact<Option<IndexMap<u32, i64>>> {
    if !readings.root {
        return Err(readings.denied(msg!("cannot count root's inotify instances")));
    }
    let Some(list) = readings.output(HELD)?.strip_prefix("start") else { return Ok(None) };
    let mut holders = IndexMap::new();
    for pid in list.lines().filter_map(|folder| folder.split('/').nth(2)?.parse().ok()) {
        *holders.entry(pid).or_default() += 1;
    }
    Ok(Some(holders))
}

/// The soft limit, which containers inherit. `None` when the process has ended.
pub fn open_files(readings: &Readings, pid: u32) -> Fact<Option<u64>> {
    let path = limits_of(pid);
    let Some(table) = readings.file(&path)? else { return Ok(None) };
    let soft = table.lines().find_map(|row| row.strip_prefix("Max open files")?.split_whitespace().next());
    soft.and_then(|soft| soft.parse().ok()).map(Some).ok_or_else(|| Missing::garbled(&path, table))
}
