//! How many CPUs and how much memory a node has.

pub mod cpu;

use super::{Call, Probe, Readings};
use crate::model::{Fact, Missing};

pub static PROBE: Probe = Probe::new("resources", "", |_| vec![Call::new("file").args([MEMINFO, ONLINE_CPUS, STATUS])]);

const MEMINFO: &str = "/proc/meminfo";
const ONLINE_CPUS: &str = "/sys/devices/system/cpu/online";
const STATUS: &str = "/proc/self/status";

fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next())
}

pub fn memory_mib(readings: &Readings) -> Fact<u64> {
    let text = readings.required_file(MEMINFO)?;
    let kib = field(text, "MemTotal:").and_then(|kib| kib.parse::<u64>().ok());
    kib.map(|kib| kib >> 10).ok_or_else(|| Missing::garbled(MEMINFO, text))
}

/// `0-3,8` as inclusive ranges.
fn cpu_ranges(list: &str) -> Option<Vec<(u32, u32)>> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some((first.parse().ok()?, last.parse().ok()?))
    };
    list.trim().split(',').map(range).collect()
}

/// As Go counts them: those that are online and that a process may run on.
pub fn cpus(readings: &Readings) -> Fact<u64> {
    let text = readings.required_file(ONLINE_CPUS)?;
    let online = cpu_ranges(text).ok_or_else(|| Missing::garbled(ONLINE_CPUS, text))?;
    let status = readings.required_file(STATUS)?;
    let allowed = field(status, "Cpus_allowed_list:").and_then(cpu_ranges);
    let allowed = allowed.ok_or_else(|| Missing::garbled(STATUS, status))?;
    let shared = |a: &(u32, u32), b: &(u32, u32)| (u64::from(a.1.min(b.1)) + 1).saturating_sub(a.0.max(b.0).into());
    Ok(online.iter().flat_map(|online| allowed.iter().map(move |allowed| shared(online, allowed))).sum())
}
