//! Reading a node's firewall, and the commands that open it.

use std::collections::BTreeSet;

use crate::checks::Node;
use crate::facts::firewall::Firewall;
use crate::facts::{Call, Probe};
use crate::model::{Fix, Protocol};
use crate::plan::setting;

pub static PROBE: Probe = Probe::new("firewall", include_str!("probe.sh"), |_| vec![Call::new("probe_firewall")]);

/// Installers that turn a firewall off know firewalld and ufw, not hand-made rules.
pub fn is_stopped_by_installer(node: &Node) -> bool {
    node.settings.is_on(setting::STOPS_FIREWALL) == Ok(true)
        && matches!(Firewall::read(node.readings), Ok(Some(Firewall::Firewalld | Firewall::Ufw)))
}

/// The commands that let these ports in, or with `outbound` let them out.
pub fn openings(firewall: Option<&Firewall>, ports: &BTreeSet<(u16, Protocol)>, outbound: bool) -> (String, Vec<Fix>) {
    let each = |line: &dyn Fn(u16, Protocol) -> String| {
        ports.iter().map(|&(port, protocol)| line(port, protocol)).collect::<Vec<_>>()
    };
    let listed = each(&|port, protocol| format!("{port}/{protocol}")).join(", ");
    let (chain, way) = if outbound { ("OUTPUT", "from") } else { ("INPUT", "to") };
    let remedy = match firewall {
        Some(Firewall::Firewalld) if !outbound => {
            let options = each(&|port, protocol| format!("--add-port={port}/{protocol}")).join(" ");
            let fixes = ports.iter().map(|&(port, protocol)| Fix::OpenFirewalldPort { port, protocol }).collect();
            return (format!("firewall-cmd --permanent {options}\nfirewall-cmd --reload"), fixes);
        }
        Some(Firewall::Ufw) => {
            each(&|port, protocol| format!("ufw allow {}{port}/{protocol}", if outbound { "out " } else { "" }))
                .join("\n")
        }
        Some(Firewall::Iptables(_)) => {
            let rules = each(&|port, protocol| format!("iptables -I {chain} -p {protocol} --dport {port} -j ACCEPT"));
            format!("{}\n# Then save the rules, so that they survive a reboot", rules.join("\n"))
        }
        Some(_) => format!(
            "# Allow {listed} {way} this node; delete the rule that blocks it by its handle:\nnft --handle list ruleset"
        ),
        None => format!("# Ask the network team to allow {listed} {way} this node (firewall, security group or ACL)"),
    };
    (remedy, Vec::new())
}
