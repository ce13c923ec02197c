//! The swap that is on, and everything that turns it on at boot.

mod boot;

pub use boot::{Activation, activations, swapon_command};

use super::{Call, Probe, Readings};
use crate::model::{Fact, Missing};

const TABLE: &str = "/proc/swaps";

pub static PROBE: Probe = Probe::new("swap", "", |_| {
    vec![
        Call::new("file").arg(TABLE).args(boot::FILES).args(boot::ZRAM_CONFIGS),
        Call::new("files").args([boot::ZRAM_DROP_INS, boot::OWN_UNITS, boot::TARGET]),
        Call::new("listing").args(boot::UNIT_LINKS).arg(boot::ZRAM_GENERATOR),
    ]
});

pub struct Area<'a> {
    /// A partition, a file or a zram device.
    pub device: &'a str,
    pub bytes: u64,
}

/// `None` when the kernel has no swap support.
pub fn active(readings: &Readings) -> Fact<Option<Vec<Area<'_>>>> {
    let Some(table) = readings.file(TABLE)? else { return Ok(None) };
    if !table.starts_with("Filename") {
        return Err(Missing::garbled(TABLE, table));
    }
    let area = |row| {
        let mut columns = str::split_whitespace(row);
        let device = columns.next()?;
        let kib: u64 = columns.nth(1).and_then(|kib| kib.parse().ok()).unwrap_or(0);
        Some(Area { device, bytes: kib.saturating_mul(1024) })
    };
    Ok(Some(table.lines().skip(1).filter_map(area).collect()))
}

/// A node without swap, for tests.
#[cfg(test)]
pub mod samples {
    pub use super::boot::{OWN_UNITS, TARGET, UNIT_LINKS, ZRAM_CONFIGS, ZRAM_GENERATOR};
    use super::*;

    pub fn clean() -> Readings {
        let readings = boot::FILES.into_iter().chain(ZRAM_CONFIGS).fold(Readings::as_root(), Readings::without_file);
        let patterns = UNIT_LINKS.into_iter().chain([ZRAM_GENERATOR, OWN_UNITS, TARGET, boot::ZRAM_DROP_INS]);
        patterns.fold(readings, |readings, pattern| readings.with_listing(pattern, &[]))
    }
}
