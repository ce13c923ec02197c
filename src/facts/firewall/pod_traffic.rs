//! Whether the node's firewall is sure to drop a pod's connection to the API server. No rehearsal can try that, since
//! there are no pods yet, so the rules are followed instead. A rule that may match is followed both ways.

use super::syntax::{self, Action, Chain, Packet, Table};
use super::{Firewall, forwarding_bans};
use crate::facts::system::network::{Network, Route};
use crate::facts::{Call, Probe, Readings};
use crate::model::Fact;

pub static PROBE: Probe = Probe {
    uses: &[&super::PROBE],
    ..Probe::new("filter-rules", "", |context| {
        Vec::from_iter((may_drop(context.readings) == Ok(true)).then(|| Call::run(5, KEY, "list_filter_rules")))
    })
};

const KEY: &str = "filter-rules";
/// Bounds the work on chains that call each other without end.
const MOST_STEPS: usize = 100_000;
const DEEPEST: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    /// On a control plane, from its own pods.
    Input,
    /// On the way to another node.
    Forward,
}

pub struct Ban<'a> {
    /// The rule or policy that drops it at the last.
    pub rule: &'a str,
    /// A network plugin can put its own rules before these, and cannot in another table of nftables.
    pub is_of_iptables: bool,
}

fn may_drop(readings: &Readings) -> Fact<bool> {
    Ok(Firewall::read(readings)?.is_some() || !forwarding_bans(readings)?.is_empty())
}

pub fn bans(readings: &Readings, hook: Hook, pods: ipnet::IpNet, port: u16) -> Fact<Vec<Ban<'_>>> {
    if !may_drop(readings)? {
        return Ok(Vec::new());
    }
    let network = Network::read(readings)?;
    let is_outer = |route: &&Route| !pods.contains(&route.destination);
    let interfaces: Vec<&str> = network.routes.iter().filter(is_outer).map(|route| route.interface.as_str()).collect();
    Ok(bans_in(readings.output(KEY)?, hook, &Packet { pods, port, interfaces: &interfaces }))
}

fn bans_in<'a>(text: &'a str, hook: Hook, packet: &Packet) -> Vec<Ban<'a>> {
    let name = if hook == Hook::Input { "input" } else { "forward" };
    let mut bans = Vec::new();
    for table in syntax::tables(text, packet) {
        for chain in table.chains.values().filter(|chain| chain.hook.eq_ignore_ascii_case(name)) {
            let mut walk = Walk { table: &table, steps: 0, may_accept: false, dropped_by: None };
            // Every plugin adds its exceptions to the policy that Docker sets.
            let policy = chain.drops_the_rest.filter(|_| !(table.is_of_iptables && hook == Hook::Forward));
            let rule = if walk.may_return_from(chain, 0) { policy } else { walk.dropped_by };
            bans.extend(
                rule.filter(|_| !walk.may_accept).map(|rule| Ban { rule, is_of_iptables: table.is_of_iptables }),
            );
        }
    }
    bans
}

struct Walk<'t, 'a> {
    table: &'t Table<'a>,
    steps: usize,
    may_accept: bool,
    dropped_by: Option<&'a str>,
}

impl<'a> Walk<'_, 'a> {
    fn may_return_from(&mut self, chain: &Chain<'a>, depth: usize) -> bool {
        let mut may_return = false;
        for rule in &chain.rules {
            self.steps += 1;
            self.may_accept |= self.steps > MOST_STEPS || depth > DEEPEST;
            if self.may_accept {
                return true;
            }
            let mut goes_on = false;
            match rule.action {
                Action::Accept => self.may_accept = true,
                Action::Drop => self.dropped_by = Some(rule.text),
                Action::Return => may_return = true,
                Action::Jump(name) => goes_on = self.may_return_from_named(name, depth),
                Action::Goto(name) => may_return |= self.may_return_from_named(name, depth),
            }
            if rule.is_certain && !goes_on {
                return may_return;
            }
        }
        true
    }

    /// What is no chain is a target that this does not know, and may do anything.
    fn may_return_from_named(&mut self, name: &str, depth: usize) -> bool {
        match self.table.chains.get(name) {
            Some(chain) => self.may_return_from(chain, depth + 1),
            None => {
                self.may_accept |= self.table.is_of_iptables;
                true
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drops(text: &str, hook: Hook) -> bool {
        !bans_in(text, hook, &Packet { pods: "10.233.64.0/18".parse().unwrap(), port: 6443, interfaces: &["eth0"] })
            .is_empty()
    }

    #[test]
    fn iptables_drops_unless_a_rule_may_accept() {
        for (rules, dropped) in [
            ("-A INPUT -i lo -j ACCEPT\n-A INPUT -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT", true),
            ("-A INPUT -p tcp -m tcp --dport 22 -j ACCEPT\n-A INPUT -p icmp -j ACCEPT\n-A INPUT -j LOG", true),
            ("-A INPUT -s 10.0.2.0/24 -p tcp -m tcp --dport 6443 -j ACCEPT\n-A INPUT -i eth0 -j ACCEPT", true),
            ("-A INPUT -p tcp -m multiport --dports 22,6000:7000 -j ACCEPT", false),
            ("-A INPUT -s 10.0.0.0/8 -j ACCEPT", false),
            ("-A INPUT -s 10.233.65.0/24 -j ACCEPT", false),
            ("-A INPUT -i cni0 -j ACCEPT", false),
            ("-A INPUT ! -i eth0 -j ACCEPT", false),
            ("-A INPUT -m set --match-set friends src -j ACCEPT", false),
            ("-A INPUT -j NFQUEUE", false),
            ("-A INPUT -j site\n-A site -p udp -j ACCEPT", true),
            ("-A INPUT -j site\n-A site -p tcp -j ACCEPT", false),
            ("-A INPUT -j site\n-A INPUT -j ACCEPT\n-A site -j REJECT", true),
            ("-A INPUT -j site\n-A INPUT -j ACCEPT\n-A site -m limit --limit 1/s -j RETURN\n-A site -j DROP", false),
            ("-A INPUT -j site\n-A site -j site", false),
        ] {
            assert_eq!(
                drops(&format!("*filter\n:INPUT DROP [0:0]\n:site - [0:0]\n{rules}\n"), Hook::Input),
                dropped,
                "{rules}"
            );
        }
        assert!(!drops("*filter\n:FORWARD DROP [0:0]\n", Hook::Forward));
        assert!(drops(
            "*filter\n:FORWARD ACCEPT [0:0]\n-A FORWARD -j REJECT --reject-with icmp-host-prohibited",
            Hook::Forward
        ));
    }

    #[test]
    fn nftables_drops_unless_a_rule_may_accept() {
        for (rules, dropped) in [
            ("iif \"lo\" accept\nct state established,related counter packets 1 bytes 2 accept", true),
            ("tcp dport { 22, 80-90 } accept\nip6 saddr ::1 accept\nudp dport 6443 accept", true),
            ("ct state vmap { invalid : drop, established : accept }\nip saddr 10.0.2.0/24 accept", true),
            ("tcp dport { 22, 6443 } ct state new accept", false),
            ("ct status dnat accept", false),
            ("ip saddr @friends accept", false),
            ("iifname != \"eth0\" accept", false),
            ("iifname vmap { \"cni0\" : accept }", false),
            ("meta mark 0x1 accept", false),
        ] {
            let text = format!(
                "table inet site {{\nchain in {{\ntype filter hook input priority 0; policy drop;\n{rules}\n}}\n}}\n"
            );
            assert_eq!(drops(&text, Hook::Input), dropped, "{rules}");
            assert!(!drops(&text, Hook::Forward));
        }
    }

    #[test]
    fn the_script_cuts_a_comment_whole() {
        let stubs = r#"is_unloaded() { false; }; find_tool() { [ "$1" = nft ]; }; nft() { printf '%s\n' "$RULE"; }"#;
        let script = format!("{}\n{stubs}\nlist_filter_rules", super::super::PROBE.script);
        for (rule, kept) in [
            (r#"-A INPUT -m comment --comment "a \"SECRET\" \\" -j DROP"#, "-A INPUT  -j DROP\n"),
            ("-A INPUT -m comment --comment SECRET -j DROP", "-A INPUT  -j DROP\n"),
            (r#"drop comment "a SECRET\""#, "drop \n"),
        ] {
            let output = std::process::Command::new("sh").args(["-c", &script]).env("RULE", rule).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), kept);
        }
    }
}
