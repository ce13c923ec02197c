//! The commands that open ports in a firewall.

use std::collections::BTreeSet;

use super::rules::Firewall;
use crate::facts::Readings;
use crate::facts::system::os::{Distribution, Family};
use crate::model::{Fix, Message, Protocol, msg};
use crate::util::shell::quote;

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
        (Some(Firewall::Nftables(rules)), _) => {
            let all: BTreeSet<&str> = rules.iter().filter_map(|rule| Some(rule.split_once(": ")?.0)).collect();
            let fitting = || all.iter().filter(|chain| chain.to_lowercase().contains("out") == outbound);
            let chains = all.iter().filter(|chain| fitting().next().is_none() || fitting().any(|it| it == *chain));
            let commands = chains.map(|chain| {
                let chain = Vec::from_iter(chain.split(' ').map(quote)).join(" ");
                each("\n", &|port, protocol| {
                    let rule = format!("{protocol} dport {port} accept");
                    format!("nft list chain {chain} | grep -q '{rule}' || nft insert rule {chain} {rule}")
                })
            });
            msg!(
                "{commands}\n# To last past a reboot, the same rules go first in that chain in /etc/nftables.conf \
                 (on Red Hat's systems, /etc/sysconfig/nftables.conf).",
                commands = Message::join(commands, "\n")
            )
        }
        (Some(Firewall::Firewalld), true) => {
            msg!(
                "# Allow {listed} from this node; this lists the policies and rules that can block it:\nfirewall-cmd --list-all-policies; firewall-cmd --direct --get-all-rules",
                listed
            )
        }
        (None, false) => {
            msg!("# Ask the network team to allow {listed} to this node (firewall, security group or ACL)", listed)
        }
        (None, true) => {
            msg!("# Ask the network team to allow {listed} from this node (firewall, security group or ACL)", listed)
        }
    };
    (remedy, Vec::new())
}
