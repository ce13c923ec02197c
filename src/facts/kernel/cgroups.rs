//! The version of cgroups that a node uses, and the controllers that it can use.

use crate::facts::system::mounts;
use crate::facts::{Call, Probe, Readings};
use crate::model::{Fact, Missing, msg};

pub static PROBE: Probe = Probe::new("cgroups", "", |_| {
    vec![Call::new("file").args([V1_TABLE, V2_LIST]), Call::new("listing").args([V2_GROUPS, V2_FREEZERS])]
});

const V1_TABLE: &str = "/proc/cgroups";
const V2_LIST: &str = "/sys/fs/cgroup/cgroup.controllers";
const V2_GROUPS: &str = "/sys/fs/cgroup/*/cgroup.procs";
const V2_FREEZERS: &str = "/sys/fs/cgroup/*/cgroup.freeze";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Version {
    /// Also a hybrid, whose controllers are all in version 1.
    V1,
    V2,
}

/// `None` when no cgroups are mounted.
pub fn version(readings: &Readings) -> Fact<Option<Version>> {
    if mounts::has_unified_cgroups(readings)? {
        return Ok(Some(Version::V2));
    }
    let mounts = mounts::all(readings)?;
    if mounts.is_empty() {
        return Err(Missing::new(msg!("the node's mount table is empty")));
    }
    Ok(mounts.iter().any(|mount| mount.file_system == "cgroup").then_some(Version::V1))
}

/// Under version 1, a controller must be both enabled and mounted.
pub fn controllers(readings: &Readings, version: Version) -> Fact<Vec<&str>> {
    if version == Version::V2 {
        return Ok(readings.required_file(V2_LIST)?.split_whitespace().collect());
    }
    let table = readings.required_file(V1_TABLE)?;
    if table.trim().is_empty() {
        return Err(Missing::garbled(V1_TABLE, table));
    }
    let mut hierarchies = mounts::all(readings)?;
    hierarchies.retain(|mount| mount.file_system == "cgroup");
    let enabled = table.lines().filter(|row| row.ends_with("\t1")).filter_map(|row| row.split('\t').next());
    Ok(enabled.filter(|name| hierarchies.iter().any(|mount| mount.has_option(name))).collect())
}

/// Version 2 lists no freezer, and its root has none, so only another group can show one. Vendors backport it.
pub fn lacks_v2_freezer(readings: &Readings) -> Fact<bool> {
    Ok(!readings.exists(V2_FREEZERS)? && readings.exists(V2_GROUPS)?)
}
