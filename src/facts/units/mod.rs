//! Whether the systemd units that the installer starts are masked.

use super::{Call, Probe, Readings};
use crate::model::Fact;
use crate::plan::setting;

pub static PROBE: Probe = Probe::new("units", include_str!("probe.sh"), |context| {
    let units = context.node.settings.get(setting::STARTED_UNITS).ok().flatten();
    Vec::from_iter(units.map(|units| Call::run(5, KEY, "print_masked").args(units)))
});

const KEY: &str = "masked-units";

pub fn masked(readings: &Readings) -> Fact<Vec<&str>> {
    Ok(readings.output(KEY)?.lines().collect())
}
