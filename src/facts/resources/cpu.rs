//! The instructions that an x86-64 processor offers.

use crate::facts::{Call, Probe, Readings};
use crate::model::{Fact, Missing};

pub static PROBE: Probe = Probe::new("cpu", include_str!("cpu.sh"), |_| vec![Call::new("probe_cpu_flags")]);

/// In the kernel's names; `pni` is SSE3.
const X86_64_V2: [&str; 7] = ["cx16", "lahf_lm", "popcnt", "pni", "ssse3", "sse4_1", "sse4_2"];

pub fn lacking_for_v2(readings: &Readings) -> Fact<Vec<&'static str>> {
    let line = readings.output("cpu-flags")?;
    let has = |flag: &str| line.split_whitespace().any(|own| own == flag);
    // Every x86-64 processor has it.
    if !has("sse2") {
        return Err(Missing::garbled("/proc/cpuinfo", line));
    }
    Ok(X86_64_V2.into_iter().filter(|flag| !has(flag)).collect())
}
