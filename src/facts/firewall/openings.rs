//! The commands that open ports in a firewall.

use std::collections::BTreeSet;

use super::rules::Firewall;
use crate::facts::Readings;
use crate::facts::system::os::{Distribution, Family};
use crate::model::{Fix, Message, Protocol, msg};

/// Puts each rule first unless it is there, and saves them where the system's own service loads them at boot.
pub fn iptables_rules(readings: &Readings, rules: impl IntoIterator<Item = String>) -> Message {
    let insert = |rule: String| format!("iptables -C {rule} 2>/dev/null || iptables -I {rule}");
    let rules = Message::join(rules.into_iter().map(insert), "\n");
    let (package, program) = match Distribution::read(readings).map(|system| system.family()) {
        Ok(Family::Deb) => ("iptables-persistent", "netfilter-persistent"),
        Ok(Family::Rpm) => ("iptables-services", "/usr/libexec/iptables/iptables.init"),
        _ => return msg!("{rules}\n# Then save the rules, so that they survive a reboot", rules),
    };
    msg!(
        "{rules}\n! command -v {program} || {program} save\n\
         # Without {package} nothing is saved: add the rules to whatever loads the others at boot.",
        rules,
        program,
        package
    )
}

/// The commands that let these ports in, or with `outbound` let them out.
pub fn openings(
    readings: &Readings,
    firewall: Option<&Firewall>,
    ports: &BTreeSet<(u16, Protocol)>,
    outbound: bool,
) -> (Message, Vec<Fix>) {
    let each = |separator, line: &dyn Fn(u16, Protocol) -> String| {
        Message::join(ports.iter().map(|&(port, protocol)| line(port, protocol)), separator)
    };
    let listed = each(", ", &|port, protocol| format!("{port}/{protocol}"));
    let remedy = match (firewall, outbound) {
        (Some(Firewall::Firewalld), false) => {
            let options =
                String::from_iter(ports.iter().map(|(port, protocol)| format!(" --add-port={port}/{protocol}")));
            let fixes = ports.iter().map(|&(port, protocol)| Fix::OpenFirewalldPort { port, protocol }).collect();
            return (Message::verbatim(format!("firewall-cmd --permanent{options}\nfirewall-cmd --reload")), fixes);
        }
        (Some(Firewall::Ufw), _) => {
            each("\n", &|port, protocol| format!("ufw allow {}{port}/{protocol}", if outbound { "out " } else { "" }))
        }
        (Some(Firewall::Iptables(_)), _) => {
            let chain = if outbound { "OUTPUT" } else { "INPUT" };
            let rules = ports.iter().map(|(port, protocol)| format!("{chain} -p {protocol} --dport {port} -j ACCEPT"));
            iptables_rules(readings, rules)
        }
        (Some(_), false) => msg!(
            "# Allow {listed} to this node; delete the rule that blocks it by its handle:\nnft --handle list ruleset",
            listed
        ),
        (Some(_), true) => msg!(
            "# Allow {listed} from this node; delete the rule that blocks it by its handle:\nnft --handle list ruleset",
            listed
        ),
        (None, false) => {
            msg!("# Ask the network team to allow {listed} to this node (firewall, security group or ACL)", listed)
        }
        (None, true) => {
            msg!("# Ask the network team to allow {listed} from this node (firewall, security group or ACL)", listed)
        }
    };
    (remedy, Vec::new())
}
