//! Whether the systemd units that the installer starts are masked, and whether systemd itself is too old.

use super::packages::installed::ensure_rpm_is_absent;
use super::system::os::{Distribution, Family};
use super::{Call, Probe, Readings};
use crate::model::{Fact, msg};
use crate::plan::setting;
use crate::util::version;

pub static PROBE: Probe = Probe::new("units", include_str!("probe.sh"), |context| {
    let units = context.node.settings.get(setting::STARTED_UNITS).ok().flatten();
    let masked = units.map(|units| Call::run_here(5, MASKED, "print_masked").args(units));
    let release = (is_el7(context.readings) == Ok(true)).then(|| Call::run(5, RELEASE, "print_systemd_release"));
    masked.into_iter().chain(release).collect()
});

const MASKED: &str = "masked-units";
const RELEASE: &str = "systemd-release";

pub fn masked(readings: &Readings) -> Fact<Vec<&str>> {
    Ok(readings.output(MASKED)?.lines().collect())
}

fn is_el7(readings: &Readings) -> Fact<bool> {
    let system = Distribution::read(readings)?;
    Ok(system.family() == Family::Rpm && version::numbers(&system.version).first() == Some(&7))
}

/// The release of a systemd that cannot count a unit's tasks. That came with 227, which every other supported system
/// has, and with 219-37 to RHEL 7.
pub fn release_without_task_accounting(readings: &Readings) -> Fact<Option<&str>> {
    if !is_el7(readings)? {
        return Ok(None);
    }
    let answer = readings.command(RELEASE)?;
    let last = answer.last_line();
    match version::numbers(last)[..] {
        [number, release, ..] => Ok(((number, release) < (219, 37)).then_some(last)),
        _ => ensure_rpm_is_absent(readings, msg!("the release of systemd"), answer).map(|()| None),
    }
}
