//! The commands that a user's own profile adds.

use super::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, msg};
use crate::plan::profile::SiteCheck;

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

/// The exit code and output of the command of the site check with this id.
pub fn outcome<'a>(readings: &'a Readings, id: &str) -> Fact<(i32, &'a str)> {
    if !readings.root {
        return Err(readings.denied(msg!("the command is not run")));
    }
    readings.command(id).map(|reading| (reading.code, reading.text.as_str()))
}
