//! The node's own firewall, as far as it can drop packets to or from the node.

mod openings;
mod rules;

pub use openings::openings;
pub use rules::{Firewall, forwarding_bans};

use super::{Call, Probe};

pub static PROBE: Probe = Probe::new("firewall", include_str!("probe.sh"), |_| vec![Call::new("probe_firewall")]);
