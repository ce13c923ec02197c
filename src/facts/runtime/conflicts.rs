//! podman and its kin, and Docker's snap, which stand in the way of Docker's packages.

use super::Kind;
use super::planned::PlannedRuntime;
use crate::facts::system::os::{Distribution, Family};
use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, Id, Missing, msg};
use crate::plan::{Settings, setting};

pub static PROBE: Probe =
    Probe { uses: &[&super::PROBE], ..Probe::new("runtime-conflicts", include_str!("conflicts.sh"), calls) };

/// As saved facts have it.
const KEY: &str = "rivals";
const SNAP: &str = "/snap/bin/docker";
const PACKAGES: [&str; 4] = ["podman-docker", "podman", "buildah", "runc"];

fn calls(context: &ProbeContext) -> Vec<Call> {
    let can_conflict = can_conflict(PlannedRuntime::of(context)) == Ok(true);
    let query = can_conflict.then(|| Call::run(5, KEY, "conflicting_packages").args(PACKAGES));
    let refused = context.node.settings.get(setting::REFUSED_RUNTIMES).ok().flatten();
    let refused = refused.map(|names| Call::new("tool").args(names));
    [Call::new("probe_podman"), Call::new("listing").arg(SNAP)].into_iter().chain(query).chain(refused).collect()
}

/// The paths of the programs beside which the installer stops.
pub fn refused_programs(settings: &Settings, readings: &Readings) -> Fact<Vec<String>> {
    let names = settings.get(setting::REFUSED_RUNTIMES)?.unwrap_or_default();
    names.iter().filter_map(|name| readings.tool(name).map(|path| path.map(String::from)).transpose()).collect()
}

/// apt replaces a conflicting package by itself, and an installed runtime has got past them.
fn can_conflict(planned: PlannedRuntime) -> Fact<bool> {
    let kind = Kind::planned(planned.settings)?;
    let may_conflict = match kind {
        Kind::Docker => true,
        Kind::Containerd => planned.readings.tool("podman")?.is_some(),
        Kind::Crio => false,
    };
    Ok(may_conflict
        && !planned.runtime(kind)?.is_installed()
        && Distribution::read(planned.readings)?.family() == Family::Rpm)
}

/// The path of a `docker` that only starts podman.
pub fn podman_as_docker(readings: &Readings) -> Fact<Option<&str>> {
    Ok(Some(readings.output("podman-as-docker")?).filter(|path| !path.is_empty()))
}

pub fn has_docker_snap(readings: &Readings) -> Fact<bool> {
    readings.exists(SNAP)
}

/// The installed packages that may conflict with those of the planned runtime.
pub fn packages(planned: PlannedRuntime) -> Fact<Vec<&'static str>> {
    if !can_conflict(planned)? {
        return Ok(Vec::new());
    }
    // rpm has a line for each package, installed or not, and its exit code only counts the latter.
    let answer = &planned.readings.command(KEY)?.text;
    if !answer.contains("installed") {
        return Err(Missing::garbled(msg!("rpm's answer"), answer).explained_by(Id::RepoLock));
    }
    // A database that cannot be opened is named by repo.lock; the program itself still gives podman away.
    let has_podman = planned.readings.tool("podman")?.is_some();
    let is_installed = |name: &&str| {
        answer.lines().any(|line| line.strip_prefix("installed ") == Some(name)) || (*name == "podman" && has_podman)
    };
    Ok(PACKAGES.into_iter().filter(is_installed).collect())
}
