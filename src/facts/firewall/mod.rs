//! The node's own firewall, as far as it can drop packets to or from the node.

pub mod iptables;
mod openings;
pub mod pod_traffic;
mod rules;
mod syntax;

pub use openings::{iptables_rules, openings};
pub use rules::{Firewall, forwarding_bans, strictly_filtered, unlisted};

use super::{Call, Probe, Scope};

pub static PROBE: Probe = Probe::new("firewall", include_str!("probe.sh"), |_| vec![Call::new("probe_firewall")]);

/// For a check that needs the rules only to explain a closed path.
pub static OF_CLOSED_PATHS: Probe = Probe { name: "firewall-of-closed-paths", scope: Scope::AfterRehearsal, ..PROBE };
