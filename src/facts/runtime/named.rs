//! The programs, files and accounts that dockerd's settings name.

use super::Dockerd;
use super::planned::PlannedRuntime;
use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::Fact;

pub static PROBE: Probe =
    Probe { uses: &[&super::PROBE], ..Probe::new("dockerd-names", include_str!("named.sh"), calls) };

const FILE_OPTIONS: [&str; 4] = ["tlscacert", "tlscert", "tlskey", "seccomp-profile"];

fn calls(context: &ProbeContext) -> Vec<Call> {
    let Ok(dockerd) = PlannedRuntime::of(context).dockerd() else { return Vec::new() };
    let value = |option| dockerd.value(option).ok().flatten();
    let mut calls: Vec<Call> =
        FILE_OPTIONS.into_iter().filter_map(value).map(|path| Call::new("listing").arg(path)).collect();
    calls.extend(default_runtime(&dockerd).map(|(_, path)| Call::run(5, "dockerd-runtime", "find_program").arg(path)));
    calls.extend(value("userns-remap").map(|names| Call::run(5, "dockerd-remap", "print_remap_fault").arg(names)));
    calls
}

/// Its name, and the program of its entry.
pub fn default_runtime<'a>(dockerd: &'a Dockerd) -> Option<(&'a str, &'a str)> {
    let name = dockerd.value("default-runtime").ok()??;
    let in_file = dockerd.keys().ok()?.get("runtimes").and_then(|all| all[name]["path"].as_str());
    Some((name, in_file.or(dockerd.option("runtimes", name).ok()?)?))
}

pub fn has_default_runtime(readings: &Readings) -> Fact<bool> {
    Ok(readings.command("dockerd-runtime")?.code == 0)
}

/// `passwd`, `group`, `subuid` or `subgid`: the first table that lacks the account.
pub fn table_without_remap_account(readings: &Readings) -> Fact<Option<&str>> {
    Ok(Some(readings.output("dockerd-remap")?.trim()).filter(|table| !table.is_empty()))
}

/// The path that one of `FILE_OPTIONS` names, if it is not there.
pub fn absent_file<'a>(readings: &Readings, dockerd: &'a Dockerd, option: &str) -> Fact<Option<&'a str>> {
    let Some(path) = dockerd.value(option)?.filter(|path| path.contains('/')) else { return Ok(None) };
    Ok((!readings.exists(path)?).then_some(path))
}
