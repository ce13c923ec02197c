//! The node's own iptables: its version, and the back ends that hold rules.

use crate::facts::packages::{self, installed::Installed};
use crate::facts::{Call, Probe, Readings};
use crate::model::Fact;

pub static PROBE: Probe = Probe {
    uses: &[&super::PROBE, &packages::LOCAL],
    ..Probe::new("iptables", "", |_| vec![Call::new("probe_iptables")])
};

pub fn is_installed(readings: &Readings) -> Fact<bool> {
    Ok(readings.tool("iptables")?.is_some())
}

/// The version of its package, if it writes to nf_tables.
pub fn nft_version(readings: &Readings) -> Fact<Option<&str>> {
    if readings.output("iptables-back-end")?.trim() != "nft" {
        return Ok(None);
    }
    let installed = Installed::read(readings)?;
    Ok(installed.version("iptables-nft").or(installed.version("iptables")))
}

pub fn has_rules_in_both_back_ends(readings: &Readings) -> Fact<bool> {
    let rules = readings.output("firewall-rules")?;
    Ok(["= rules nft", "= rules legacy"].iter().all(|mark| rules.lines().any(|line| line == *mark)))
}
