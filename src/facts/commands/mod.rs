//! The programs and the environment that the installer's own tasks count on, as sudo leaves them.

use super::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, Missing, msg};
use crate::plan::{Setting, setting};

pub static PROBE: Probe = Probe::new("commands", include_str!("probe.sh"), calls);

fn calls(context: &ProbeContext) -> Vec<Call> {
    let list = |setting: Setting<Vec<String>>| context.node.settings.get(setting).ok().flatten().unwrap_or_default();
    let (bare, needed) = (list(setting::BARE_COMMANDS), list(setting::NEEDED_PROGRAMS));
    let mut calls = Vec::new();
    if !bare.is_empty() || !needed.is_empty() {
        calls.extend([Call::new("probe_commands").args(&bare), Call::new("tool").args(&bare).args(&needed)]);
    }
    let exported = |name: &String| Call::run(5, &format!("exported:{name}"), "is_exported").arg(name);
    calls.extend(list(setting::NEEDED_ENVIRONMENT).iter().map(exported));
    calls
}

/// The login user's environment says nothing of root's.
fn of_root<'a>(readings: &'a Readings, key: &str) -> Fact<&'a str> {
    if readings.root { readings.output(key) } else { Err(readings.denied(msg!("cannot see root's environment"))) }
}

pub fn given_path(readings: &Readings) -> Fact<&str> {
    of_root(readings, "given-path")
}

/// Where a program is, if it is installed and its bare name would not find it.
pub fn off_path<'a>(readings: &'a Readings, name: &str) -> Fact<Option<&'a str>> {
    let is_found = !of_root(readings, &format!("on-given-path:{name}"))?.is_empty();
    if is_found { Ok(None) } else { readings.tool(name) }
}

pub fn is_installed(readings: &Readings, name: &str) -> Fact<bool> {
    Ok(readings.tool(name)?.is_some())
}

pub fn is_exported(readings: &Readings, name: &str) -> Fact<bool> {
    match of_root(readings, &format!("exported:{name}"))?.trim() {
        "yes" => Ok(true),
        "no" => Ok(false),
        other => Err(Missing::garbled(name, other)),
    }
}
