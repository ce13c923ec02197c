//! The commands that a user's own profile adds.

use super::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, Id, msg};
use crate::plan::profile::{Profile, SiteCheck};
use crate::util::secret;

const DEFAULT_SECONDS: u32 = 5;

pub static PROBE: Probe = Probe::new("site", include_str!("probe.sh"), calls);

fn calls(context: &ProbeContext) -> Vec<Call> {
    let checks = context.plan.profile.site_checks.iter().map(|(name, site)| (SiteCheck::id(name), site));
    checks
        .filter(|(id, site)| context.readings.root && context.wants(*id) && context.node.is_among(&site.roles))
        .map(|(id, site)| {
            Call::run(site.timeout.unwrap_or(DEFAULT_SECONDS), id.as_str(), "site_command").arg(&site.command)
        })
        .collect()
}

pub struct Outcome<'a> {
    pub code: i32,
    pub output: &'a str,
    /// Whether the output matched `expect_output`, if there is one.
    pub matches: bool,
}

fn match_key(id: Id) -> String {
    format!("matches:{id}")
}

/// Holds each output against its pattern while it is whole, then masks what a telling name marks as a secret.
pub fn cut_outputs(profile: &Profile, readings: &mut Readings) {
    for (id, site) in profile.site_checks.iter().map(|(name, site)| (SiteCheck::id(name), site)) {
        if let Ok(outcome) = outcome(readings, id, site) {
            readings.insert(match_key(id), i32::from(!outcome.matches), "");
        }
        if let Some(reading) = readings.items.get_mut(id.as_str()) {
            reading.text = secret::mask_assignments(&reading.text);
        }
    }
}

pub fn outcome<'a>(readings: &'a Readings, id: Id, site: &SiteCheck) -> Fact<Outcome<'a>> {
    if !readings.root {
        return Err(readings.denied(msg!("the command is not run")));
    }
    let reading = readings.command(id.as_str())?;
    let matches = match readings.raw(&match_key(id)) {
        Ok(noted) => noted.code == 0,
        Err(_) => site.expect_output.as_ref().is_none_or(|pattern| pattern.0.is_match(&reading.text)),
    };
    Ok(Outcome { code: reading.code, output: &reading.text, matches })
}
