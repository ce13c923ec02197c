//! The free space on the control machine.

use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::sys::statvfs::statvfs;
use serde::{Deserialize, Serialize};
use sysinfo::Disks;

use super::local;
use crate::facts::Readings;
use crate::model::{Fact, Selection};

const SPACE: &str = "free-space";
const DISKS: &str = "disks";
const LIMIT: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
pub struct Space {
    pub folder: String,
    pub free: u64,
}

/// Of the folder that holds the first inventory.
pub fn at_installer(readings: &Readings) -> Fact<Space> {
    local::kept(readings, SPACE)
}

pub fn of_all_disks(readings: &Readings) -> Fact<Vec<Space>> {
    local::kept(readings, DISKS)
}

pub(super) fn gather(selection: &Selection, readings: &mut Readings) {
    let inventory = selection.inventories.first().map(PathBuf::from);
    match local::within(LIMIT, move || measure(inventory.as_deref())) {
        Some(Ok(space)) => local::keep(SPACE, &space, readings),
        Some(Err(error)) => readings.insert(SPACE, 1, error.to_string()),
        None => local::keep_unfinished(SPACE, readings),
    }
    let describe = |disk: &sysinfo::Disk| Space {
        folder: disk.mount_point().display().to_string(),
        free: if disk.is_read_only() { 0 } else { disk.available_space() },
    };
    let all = move || Disks::new_with_refreshed_list().iter().flatten().map(describe).collect::<Vec<_>>();
    local::keep(DISKS, &local::within(LIMIT, all).unwrap_or_default(), readings);
}

/// sysinfo leaves out tmpfs and network mounts, so the folder itself is asked.
fn measure(inventory: Option<&Path>) -> std::io::Result<Space> {
    let start = inventory.and_then(|path| path.canonicalize().ok()).map_or_else(std::env::current_dir, Ok)?;
    let folder = start.ancestors().find(|path| path.is_dir()).unwrap_or(&start);
    let stats = statvfs(folder)?;
    let free = stats.blocks_available().saturating_mul(stats.fragment_size());
    Ok(Space { folder: folder.display().to_string(), free })
}
