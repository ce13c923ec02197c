//! `docker.*`: the container runtime, whether it is running, installed or yet to come.

mod answer;
mod cgroup;
mod config;
mod daemon;
mod driver;
mod filesystem;
#[cfg(test)]
mod recorded;
#[cfg(test)]
mod tests;

use super::{Check, Node};
use crate::facts::runtime::planned::PlannedRuntime;
use crate::model::{Fact, Finding, Findings, Message, msg};
use crate::plan::setting;

pub const CHECKS: &[Check] = &[config::CHECK, filesystem::CHECK, driver::CHECK, daemon::CHECK, cgroup::CHECK];

fn planned<'a>(node: &Node<'a>) -> PlannedRuntime<'a> {
    PlannedRuntime::new(node.fleet.plan, node.settings, node.readings)
}

/// The whole result of a check that is about the node's own daemon, where the installer will not use that.
fn embedded(node: &Node) -> Fact<Option<Findings>> {
    let message = msg!("the installer brings a containerd of its own");
    Ok(node.settings.is_on(setting::EMBEDS_RUNTIME)?.then(|| Finding::not_applicable(message).into()))
}

/// Adds to the remedy for a failure of containerd, on a node that may be meant to use Docker.
fn or_use_docker(planned: PlannedRuntime, failure: Finding) -> Finding {
    let remedy = Message::join(failure.remedy.iter().chain(&planned.docker_advice()), "\n");
    failure.remedy(remedy)
}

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
        .with("rivals", 4, "package podman is not installed\n")
        .with_tool("ctr", None)
        .with_tool("podman", None)
        .with_tool("cri-dockerd", None)
}
