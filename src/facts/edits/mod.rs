//! The files and folders that the installer changes on a node, and what would keep root from it.

use super::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, Missing, msg};
use crate::plan::requirements::Edit;
use crate::plan::{NodePlan, Plan, setting};

pub static PROBE: Probe = Probe::new("edits", include_str!("probe.sh"), calls);

const KEY: &str = "edits";
const ZONES: &str = "/usr/share/zoneinfo";

/// Each edit that is meant for this node, with its path.
pub fn planned<'a>(plan: &'a Plan, node: &NodePlan) -> Vec<Fact<(String, &'a Edit)>> {
    let edits = plan.profile.requirements.edits.iter().filter(|(_, edit)| node.is_among(&edit.roles));
    let with_path = |(name, edit): (&String, &'a Edit)| {
        let setting = Edit::setting(name);
        let varies = plan.profile.settings.contains_key(&setting);
        let path = if varies { node.settings.named(&setting) } else { Ok(Some(edit.path.clone())) };
        path.map(|path| Some((path?, edit))).transpose()
    };
    edits.filter_map(with_path).collect()
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let triple = |(path, edit): (String, &Edit)| {
        [path, edit.if_line.clone().unwrap_or_default(), edit.unless_line.clone().unwrap_or_default()]
    };
    let edits = planned(context.plan, context.node).into_iter().flatten();
    let arguments: Vec<String> = edits.flat_map(triple).collect();
    let mut calls =
        Vec::from_iter((!arguments.is_empty()).then(|| Call::run_here(5, KEY, "print_edits").args(arguments)));
    if let Ok(Some(zone)) = context.node.settings.get(setting::TIME_ZONE) {
        calls.push(Call::new("listing").args([zone_file("UTC"), zone_file(&zone)]));
    }
    calls
}

pub struct State<'a> {
    pub exists: bool,
    /// `None` too when the file needs no change.
    pub lock: Option<Lock<'a>>,
}

pub struct Lock<'a> {
    /// The file itself, the target of its link, or the folder that holds it.
    pub path: &'a str,
    /// As lsattr prints them; empty when it cannot tell.
    pub attributes: &'a str,
}

pub fn state<'a>(readings: &'a Readings, path: &str) -> Fact<State<'a>> {
    if !readings.root {
        return Err(readings.denied(msg!("cannot tell which files root may change")));
    }
    let text = readings.output(KEY)?;
    let row = text.lines().find_map(|line| line.strip_prefix(path)?.strip_prefix('\t'));
    let (presence, lock) = match row.unwrap_or_default().split('\t').collect::<Vec<_>>()[..] {
        [presence, "free" | "unneeded"] => (presence, None),
        [presence, "locked", path] => (presence, Some(Lock { path, attributes: "" })),
        [presence, "locked", path, attributes] => (presence, Some(Lock { path, attributes })),
        _ => return Err(Missing::garbled(KEY, text)),
    };
    Ok(State { exists: presence == "present", lock })
}

fn zone_file(zone: &str) -> String {
    format!("{ZONES}/{zone}")
}

/// False on a node that has no zones yet.
pub fn lacks_zone(readings: &Readings, zone: &str) -> Fact<bool> {
    Ok(readings.exists(&zone_file("UTC"))? && !readings.exists(&zone_file(zone))?)
}
