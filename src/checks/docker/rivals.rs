//! podman and its kin, which stand in the way of Docker's packages.

use crate::facts::Call;
use crate::facts::runtime::Kind;
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::system::os::{Distribution, Family};
use crate::model::Fact;
use crate::verdict::Verdict;

const PACKAGES: [&str; 4] = ["podman-docker", "podman", "buildah", "runc"];

/// apt replaces a conflicting package by itself, and an installed runtime has got past them.
fn matter(intent: PlannedRuntime) -> Fact<bool> {
    let planned = Kind::planned(intent.settings)?;
    let may_conflict = match planned {
        Kind::Docker => true,
        Kind::Containerd => intent.readings.tool("podman")?.is_some(),
        Kind::Crio => false,
    };
    let uses_rpm = || Distribution::read(intent.readings).is_ok_and(|system| system.family() == Family::Rpm);
    Ok(may_conflict && !intent.runtime(planned)?.is_installed() && uses_rpm())
}

pub fn call(intent: PlannedRuntime) -> Option<Call> {
    matter(intent).ok()?.then(|| Call::new("rivals").args(PACKAGES))
}

pub fn conflict(intent: PlannedRuntime) -> Fact<Option<Verdict>> {
    let wants_docker = Kind::planned(intent.settings)? == Kind::Docker;
    let shim = intent.readings.output("podman-as-docker")?;
    if wants_docker && !shim.is_empty() {
        let remedy = Distribution::read(intent.readings)?.family().command("remove", "podman-docker");
        return Ok(Some(Verdict::fail(format!("{shim} is not Docker: it starts podman"), remedy)));
    }
    if !matter(intent)? {
        return Ok(None);
    }
    // A database that cannot be opened is named by repo.lock; the program itself still gives podman away.
    let answer = &intent.readings.command("rivals")?.text;
    let has_podman = intent.readings.tool("podman")?.is_some();
    let is_installed = |name: &&str| {
        answer.lines().any(|line| line.strip_prefix("installed ") == Some(name)) || (*name == "podman" && has_podman)
    };
    let installed: Vec<&str> = PACKAGES.into_iter().filter(is_installed).collect();
    let remedy = format!("yum remove -y {}", installed.join(" "));
    let names = installed.join(", ");
    // containerd.io replaces runc, which dnf refuses while another package needs it.
    let holds_runc = installed.contains(&"runc") && installed.len() > 1;
    Ok(if wants_docker && (holds_runc || installed.contains(&"podman-docker")) {
        Some(Verdict::fail(format!("installed packages conflict with docker-ce and containerd.io: {names}"), remedy))
    } else if holds_runc || (wants_docker && !installed.is_empty()) {
        Some(Verdict::risk(format!("installed packages can conflict with containerd.io: {names}"), remedy))
    } else {
        None
    })
}
