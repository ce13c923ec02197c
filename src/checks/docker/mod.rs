//! `docker.*`: the container runtime, whether it is running, installed or yet to come.

mod cgroup;
mod config;
mod daemon;
mod driver;
mod filesystem;
mod live;
#[cfg(test)]
mod recorded;
mod rivals;

use super::{Check, Need};
use crate::facts::runtime::storage;
use crate::plan::role;

pub const CHECKS: &[Check] = &[config::CHECK, filesystem::CHECK, driver::CHECK, daemon::CHECK, cgroup::CHECK];

/// The checks consult each other to name a cause once, so they share their probes.
const BASE: Check =
    Check { roles: role::KUBELETS, needs: &[Need::Fact(&storage::PROBE), Need::Fact(&live::PROBE)], ..Check::BASE };

/// Rocky Linux on ext4, with a current kernel and no runtime.
#[cfg(test)]
fn sample() -> crate::facts::Readings {
    crate::facts::Readings::without_runtimes()
        .with_file("/etc/os-release", "ID=rocky\nVERSION_ID=9.4\n")
        .with_file("/proc/sys/kernel/osrelease", "5.14.0-427.el9.x86_64\n")
        .with_file("/proc/filesystems", "\txfs\n")
        .with("storage-modules", 0, " overlay")
        .with_listing("/run/systemd/system", &[])
        .with_place("/var/lib/docker", "ext4 /dev/a rw", 60)
        .with_place("/var/lib/containerd", "ext4 /dev/a rw", 60)
        .with("superblock:/dev/a", 2, "")
        .with("driver-data:/var/lib/docker", 0, "")
        .with("podman-as-docker", 0, "")
        .with("rivals", 4, "")
        .with_tool("ctr", None)
        .with_tool("podman", None)
        .with_tool("cri-dockerd", None)
}
