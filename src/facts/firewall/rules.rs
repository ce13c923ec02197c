//! Which firewall is active, and which of its rules drop packets.

use indexmap::{IndexMap, IndexSet};

use crate::facts::Readings;
use crate::facts::system::os::assignment;
use crate::facts::system::processes;
use crate::model::Fact;
use crate::plan::{Settings, setting};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Firewall {
    Firewalld,
    Ufw,
    /// The rules that drop or reject, each after the name of the hooked chain that leads to it.
    Nftables(Vec<String>),
    Iptables(Vec<String>),
}

/// How the chains of runtimes and network plugins start, and those of fail2ban, which shuts out only whom it has
/// banned. The script leaves out those of kube-proxy, Calico and Cilium.
const FOREIGN_CHAINS: [&str; 8] = ["DOCKER", "CNI-", "NETAVARK", "WEAVE", "ANTREA", "OVN-", "f2b-", "fail2ban-"];

impl Firewall {
    pub fn read(readings: &Readings) -> Fact<Option<Self>> {
        if !processes::named(readings, &["firewalld"])?.is_empty() {
            return Ok(Some(Self::Firewalld));
        }
        if readings.file("/etc/ufw/ufw.conf")?.is_some_and(|text| assignment(text, "ENABLED") == Some("yes")) {
            return Ok(Some(Self::Ufw));
        }
        Ok(Self::from_rules(readings.output("firewall-rules")?))
    }

    fn from_rules(text: &str) -> Option<Self> {
        let (chains, mut nftables, mut iptables) = (chains(text), Vec::new(), Vec::new());
        for (&(table, first), _) in chains.iter().filter(|((table, name), lines)| guards_the_node(table, name, lines)) {
            for (chain, line) in rules_reached(&chains, table, first).into_iter().filter(|(_, line)| drops(line)) {
                if table.starts_with('*') {
                    iptables.push(line.to_owned());
                } else if chain == first {
                    nftables.push(format!("{table} {first}: {line}"));
                } else {
                    nftables.push(format!("{table} {first}: {chain}: {line}"));
                }
            }
        }
        // iptables-nft keeps its rules in nftables, in chains with these names.
        let is_from_iptables = |rule: &String| rule.contains(" filter INPUT: ") || rule.contains(" filter OUTPUT: ");
        match (nftables.iter().all(is_from_iptables), [iptables, nftables].concat()) {
            (_, rules) if rules.is_empty() => None,
            (true, rules) => Some(Self::Iptables(rules)),
            (false, rules) => Some(Self::Nftables(rules)),
        }
    }

    /// Installers that turn a firewall off know firewalld and ufw, not hand-made rules.
    pub fn is_stopped_by_installer(&self, settings: &Settings) -> bool {
        matches!(self, Self::Firewalld | Self::Ufw) && settings.is_on(setting::STOPS_FIREWALL) == Ok(true)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Firewalld => "firewalld",
            Self::Ufw => "ufw",
            Self::Nftables(_) => "nftables",
            Self::Iptables(_) => "iptables",
        }
    }

    pub fn rules(&self) -> &[String] {
        match self {
            Self::Nftables(rules) | Self::Iptables(rules) => rules,
            Self::Firewalld | Self::Ufw => &[],
        }
    }
}

/// The lines of each chain, by its table and name. A table of iptables-save starts with `*`.
type Chains<'a> = IndexMap<(&'a str, &'a str), Vec<&'a str>>;

fn chains(text: &str) -> Chains<'_> {
    let mut chains = Chains::new();
    // Older snapshots do not name the tables of iptables.
    let (mut of_nft, mut of_iptables) = (("", ""), "*");
    for line in text.lines().map(str::trim) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["table", ..] => of_nft = (table_name(line), ""),
            ["chain", name, ..] => of_nft.1 = name,
            _ if line.starts_with('*') => of_iptables = line,
            ["-A", name, ..] => chains.entry((of_iptables, name)).or_default().push(line),
            [name, ..] if name.starts_with(':') => chains.entry((of_iptables, &name[1..])).or_default().push(line),
            _ => chains.entry(of_nft).or_default().push(line),
        }
    }
    chains
}

/// The lines of a chain and of those to which it leads, each with its chain's name.
fn rules_reached<'a>(chains: &Chains<'a>, table: &'a str, first: &'a str) -> Vec<(&'a str, &'a str)> {
    let (mut reached, mut next, mut rules) = (IndexSet::from([first]), 0, Vec::new());
    while let Some(&chain) = reached.get_index(next) {
        next += 1;
        for &line in chains.get(&(table, chain)).into_iter().flatten() {
            let words: Vec<&str> = line.split([' ', ';']).collect();
            let jumps = words.windows(2).filter(|pair| matches!(pair[0], "-j" | "-g" | "jump" | "goto"));
            let targets = jumps.map(|pair| pair[1].trim_end_matches(','));
            reached.extend(targets.filter(|name| !FOREIGN_CHAINS.iter().any(|start| name.starts_with(start))));
            rules.push((chain, line));
        }
    }
    rules
}

fn drops(line: &str) -> bool {
    line.split([' ', ';']).any(|word| matches!(&*word.trim_matches('"').to_lowercase(), "drop" | "reject"))
}

fn guards_the_node(table: &str, chain: &str, lines: &[&str]) -> bool {
    if table.starts_with('*') {
        return matches!(chain, "INPUT" | "OUTPUT");
    }
    let hooks = ["hook input ", "hook output ", "hook prerouting ", "hook ingress "];
    // Docker guards its bridges' addresses in the raw table.
    lines.iter().any(|line| hooks.iter().any(|hook| line.contains(hook)))
        && !table.ends_with(" raw")
        && !table.contains("docker")
        && !table.contains("kube-proxy")
}

/// Rules that drop whatever the node forwards, pod traffic included. A DROP policy of iptables does not count: Docker
/// sets it, and the cluster adds its own exceptions there, which it cannot do in another table of nftables.
pub fn forwarding_bans(readings: &Readings) -> Fact<Vec<String>> {
    let (mut bans, mut table, mut forwards) = (Vec::new(), "", false);
    for line in readings.output("firewall-rules")?.lines().map(str::trim) {
        let words: Vec<&str> = line.split([' ', ';']).collect();
        forwards |= line.contains("hook forward ");
        let is_ban = match words[..] {
            ["table", ..] => {
                table = table_name(line);
                false
            }
            ["chain", ..] => {
                forwards = false;
                false
            }
            ["-A", "FORWARD", "-j", "DROP" | "REJECT", ..] => {
                bans.push(line.to_owned());
                false
            }
            ["drop" | "reject", ..] | ["counter", "packets", _, "bytes", _, "drop" | "reject", ..] => true,
            _ => {
                line.contains("policy drop")
                    && !matches!(table, "ip filter" | "ip6 filter")
                    && !table.contains("docker")
            }
        };
        bans.extend((forwards && is_ban).then(|| format!("{table}: {line}")));
    }
    Ok(bans)
}

/// The back ends that are in use on a node without a program to list their rules.
pub fn unlisted(readings: &Readings) -> Fact<Vec<&str>> {
    Ok(readings.output("firewall-rules")?.lines().filter_map(|line| line.strip_prefix("= unlisted ")).collect())
}

/// Those of these interfaces that drop a packet whose reply would leave by another. It only ever explains a failure.
pub fn strictly_filtered<'a>(readings: &Readings, interfaces: &[&'a str]) -> Vec<&'a str> {
    let modes = readings.output("rp-filter").unwrap_or_default();
    let mode = |name: &str| modes.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    interfaces.iter().copied().filter(|name| mode(name).max(mode("all")) == Some("1")).collect()
}

fn table_name(heading: &str) -> &str {
    heading.trim_start_matches("table ").trim_end_matches(" {")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_ban_on_all_forwarding_counts() {
        let bans = |text: &str| forwarding_bans(&Readings::as_root().with("firewall-rules", 0, text)).unwrap().len();
        let chain =
            |table, rest| bans(&format!("table {table} {{\nchain f {{\ntype filter hook forward priority 0; {rest}\n"));
        assert_eq!([chain("inet filter", "policy drop;"), chain("inet site", "policy accept;\ndrop")], [1, 1]);
        assert_eq!(
            [chain("ip filter", "policy drop;"), chain("inet site", "policy accept;\nct state invalid drop")],
            [0, 0]
        );
        assert_eq!(
            [bans("-A FORWARD -j REJECT --reject-with icmp-host-prohibited"), bans(":FORWARD DROP [0:0]")],
            [1, 0]
        );
    }

    #[test]
    fn legacy_rules_are_no_part_of_the_last_chain_of_nftables() {
        let nft = "table inet filter {\nchain output {\ntype filter hook output priority filter; policy accept;\n";
        let of_docker = ":FORWARD DROP [0:0]\n-A DOCKER-ISOLATION-STAGE-2 -o docker0 -j DROP\n";
        assert_eq!(Firewall::from_rules(&format!("{nft}{of_docker}")), None);
    }

    #[test]
    fn only_rules_that_guard_the_node_count() {
        let forwarding =
            "table ip filter {\n\tchain FORWARD {\n\t\ttype filter hook forward priority filter; policy drop;\n";
        assert_eq!(Firewall::from_rules(forwarding), None);
        assert_eq!(Firewall::from_rules(":FORWARD DROP [0:0]\n-A DOCKER-ISOLATION -j DROP\n"), None);
        let input = "table inet lab {\n\tchain input {\n\t\ttype filter hook input priority filter; policy accept;\n\t\ttcp dport 1 drop\n";
        assert_eq!(
            Firewall::from_rules(input),
            Some(Firewall::Nftables(vec!["inet lab input: tcp dport 1 drop".into()]))
        );
        assert_eq!(
            Firewall::from_rules("-A INPUT -j REJECT --reject-with icmp-host-prohibited\n").unwrap().name(),
            "iptables"
        );
    }

    #[test]
    fn a_drop_counts_in_a_chain_to_which_the_nodes_packets_are_sent() {
        let site = "-A site -g inner\n-A inner -j site\n-A inner -j DROP\n";
        let found = Firewall::from_rules(&format!("*filter\n-A INPUT -j site\n{site}"));
        assert_eq!(found, Some(Firewall::Iptables(vec!["-A inner -j DROP".into()])));
        for harmless in [
            format!("*filter\n-A FORWARD -j site\n{site}"),
            format!("*nat\n-A OUTPUT -j site\n*filter\n{site}"),
            "*filter\n-A INPUT -j f2b-sshd\n-A f2b-sshd -s 192.0.2.1/32 -j REJECT\n".to_owned(),
        ] {
            assert_eq!(Firewall::from_rules(&harmless), None, "{harmless}");
        }
        let nft = |hook: &str| {
            let first = format!("type filter hook {hook} priority 0;\niif vmap {{ 1 : jump site, 2 : accept }}");
            Firewall::from_rules(&format!("table inet lab {{\nchain site {{\ndrop\nchain first {{\n{first}\n"))
        };
        assert_eq!(nft("input"), Some(Firewall::Nftables(vec!["inet lab first: site: drop".into()])));
        assert_eq!(nft("forward"), None);
    }
}
