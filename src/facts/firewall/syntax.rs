//! Filter rules, as iptables-save and nft print them, read as far as they bear on one packet of a pod's.

use std::collections::HashMap;

use ipnet::IpNet;

/// The first packet of a pod's connection to the API service, after kube-proxy has changed its destination.
pub struct Packet<'a> {
    pub pods: IpNet,
    pub port: u16,
    /// The node's present interfaces. The packet comes in on none of them.
    pub interfaces: &'a [&'a str],
}

/// Whether a rule or a part of it matches; `None` when that cannot be told.
type Matches = Option<bool>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action<'a> {
    Accept,
    Drop,
    Jump(&'a str),
    Goto(&'a str),
    Return,
}

pub struct Rule<'a> {
    pub text: &'a str,
    pub is_certain: bool,
    pub action: Action<'a>,
}

#[derive(Default)]
pub struct Chain<'a> {
    /// `input` or `forward`, in either case.
    pub hook: &'a str,
    /// The line that gives it the policy to drop.
    pub drops_the_rest: Option<&'a str>,
    /// Those that may match, and decide something.
    pub rules: Vec<Rule<'a>>,
}

pub struct Table<'a> {
    pub is_of_iptables: bool,
    pub chains: HashMap<&'a str, Chain<'a>>,
}

pub fn tables<'a>(text: &'a str, packet: &Packet) -> Vec<Table<'a>> {
    let (mut tables, mut counts, mut chain) = (Vec::<Table>::new(), false, "");
    for line in text.lines().map(str::trim) {
        let words: Vec<&str> = line.split_whitespace().collect();
        if let Some(is_of_iptables) =
            line.starts_with('*').then_some(true).or(line.starts_with("table ").then_some(false))
        {
            // nft shows the tables of iptables a second time.
            let is_native = matches!(words[..], ["table", "inet", ..])
                || matches!(words[..], ["table", "ip", name, ..] if name != "filter");
            (counts, chain) = (line == "*filter" || is_native, "");
            tables.extend(counts.then(|| Table { is_of_iptables, chains: HashMap::new() }));
        }
        let Some(Table { chains, is_of_iptables }) = tables.last_mut().filter(|_| counts) else { continue };
        match (*is_of_iptables, &words[..]) {
            (true, [name, policy, ..]) if name.starts_with(':') => {
                let drops_the_rest = (*policy == "DROP").then_some(line);
                chains.insert(&name[1..], Chain { hook: &name[1..], drops_the_rest, rules: Vec::new() });
            }
            (true, ["-A", name, rest @ ..]) => {
                chains.entry(name).or_default().rules.extend(of_iptables(line, rest, packet))
            }
            (false, ["chain", name, ..]) => chain = name,
            (false, ["set" | "map" | "flowtable", ..] | ["}"]) => chain = "",
            (false, ["type", _, "hook", hook, ..]) => {
                let own = chains.entry(chain).or_default();
                (own.hook, own.drops_the_rest) = (hook, line.contains("policy drop").then_some(line));
            }
            (false, [_, ..]) if !chain.is_empty() => {
                chains.entry(chain).or_default().rules.extend(of_nft(line, packet))
            }
            _ => {}
        }
    }
    tables
}

fn rule<'a>(text: &'a str, parts: &[Matches], action: Action<'a>) -> Option<Rule<'a>> {
    (!parts.contains(&Some(false))).then(|| Rule { text, is_certain: !parts.contains(&None), action })
}

fn of_iptables<'a>(text: &'a str, words: &[&'a str], packet: &Packet) -> Option<Rule<'a>> {
    let end = words.iter().position(|word| matches!(*word, "-j" | "-g"))?;
    let action = match (words[end], *words.get(end + 1)?) {
        (_, "ACCEPT") => Action::Accept,
        (_, "DROP" | "REJECT") => Action::Drop,
        (_, "RETURN") => Action::Return,
        (_, "LOG" | "NFLOG") => return None,
        ("-g", chain) => Action::Goto(chain),
        (_, chain) => Action::Jump(chain),
    };
    let part = |(at, option): (usize, &&str)| {
        let values: Vec<&str> = words[at + 1].split(',').collect();
        let matches = match *option {
            "-m" => return None,
            "-p" => Some(values == ["tcp"]),
            "-s" => packet.comes_from(&values),
            "-i" => packet.comes_in_on(&values),
            "--dport" | "--dports" => packet.goes_to(&values),
            "--state" | "--ctstate" => Some(values.contains(&"NEW") || values.contains(&"DNAT")),
            "--dst-type" => Some(false).filter(|_| values.iter().all(|kind| kind.ends_with("CAST"))),
            "-d" => Some(false).filter(|_| packet.excludes_nodes(&values)),
            _ if option.starts_with('-') => None,
            _ => return None,
        };
        Some(matches.map(|matches| matches != (at > 0 && words[at - 1] == "!")))
    };
    rule(text, &Vec::from_iter(words[..end].iter().enumerate().filter_map(part)), action)
}

fn of_nft<'a>(text: &'a str, packet: &Packet) -> Option<Rule<'a>> {
    // A set in braces is one word.
    let words: Vec<&str> = regex::regex!(r#"\{[^}]*\}|"[^"]*"|\S+"#).find_iter(text).map(|it| it.as_str()).collect();
    let (mut rest, mut parts) = (&words[..], Vec::new());
    loop {
        let (selector, after) = match *rest {
            [] => return None,
            ["accept", ..] => return rule(text, &parts, Action::Accept),
            ["drop" | "reject", ..] => return rule(text, &parts, Action::Drop),
            ["return", ..] => return rule(text, &parts, Action::Return),
            ["jump", chain, ..] => return rule(text, &parts, Action::Jump(chain)),
            ["goto", chain, ..] => return rule(text, &parts, Action::Goto(chain)),
            // What it decides is not followed, so it may accept.
            ["vmap" | "queue" | "xt", ..] | [_, _, "vmap", ..] | [_, "vmap", ..] => return vmap(text, rest, parts),
            ["counter", "packets", _, "bytes", _, ref after @ ..]
            | ["log", "prefix", _, ref after @ ..]
            | ["counter" | "log", ref after @ ..] => {
                rest = after;
                continue;
            }
            ["iif" | "iifname", ref after @ ..] => (("", "iif"), after),
            [first @ ("tcp" | "udp" | "ip" | "ip6" | "icmp" | "icmpv6" | "ct" | "meta"), second, ref after @ ..] => {
                ((first, second), after)
            }
            [_, ref after @ ..] => {
                parts.push(None);
                rest = after;
                continue;
            }
        };
        let is_negated = after.first() == Some(&"!=");
        let (value, after) = after[usize::from(is_negated)..].split_first()?;
        let values: Vec<&str> = value.split(['{', '}', ',', ' ', '"']).filter(|it| !it.is_empty()).collect();
        let matches = match selector {
            ("udp" | "icmp" | "icmpv6" | "ip6", _) => return None,
            ("", "iif") => packet.comes_in_on(&values),
            ("tcp", "dport") => packet.goes_to(&values),
            ("ip", "saddr") => packet.comes_from(&values),
            ("ip", "daddr") => Some(false).filter(|_| packet.excludes_nodes(&values)),
            ("ip", "protocol") | ("meta", "l4proto") => Some(values.contains(&"tcp")),
            ("ct", "state") => Some(values.contains(&"new")),
            ("ct", "status") => values.contains(&"dnat").then_some(true),
            _ => None,
        };
        parts.push(matches.map(|matches| matches != is_negated));
        rest = after;
    }
}

/// The usual map of connection states leaves a new one alone.
fn vmap<'a>(text: &'a str, rest: &[&str], mut parts: Vec<Matches>) -> Option<Rule<'a>> {
    parts.push(
        matches!(rest, ["ct", "state", "vmap", map, ..] if map.starts_with('{') && !map.contains("new"))
            .then_some(false),
    );
    rule(text, &parts, Action::Accept)
}

/// True if one is true, and false if all are false.
fn any(parts: impl Iterator<Item = Matches>) -> Matches {
    let parts: Vec<Matches> = parts.collect();
    if parts.contains(&Some(true)) { Some(true) } else { Some(false).filter(|_| !parts.contains(&None)) }
}

fn network(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<std::net::IpAddr>().ok().map(IpNet::from))
}

impl Packet<'_> {
    fn comes_from(&self, networks: &[&str]) -> Matches {
        let holds = |net: IpNet| {
            if net.contains(&self.pods) { Some(true) } else { Some(false).filter(|_| !self.pods.contains(&net)) }
        };
        any(networks.iter().map(|text| holds(network(text)?)))
    }

    /// Whether none of them can hold a node's address.
    fn excludes_nodes(&self, networks: &[&str]) -> bool {
        networks
            .iter()
            .all(|text| network(text).is_some_and(|net| net.addr().is_loopback() || net.addr().is_multicast()))
    }

    fn comes_in_on(&self, names: &[&str]) -> Matches {
        Some(false).filter(|_| names.iter().all(|name| *name == "lo" || self.interfaces.contains(name)))
    }

    fn goes_to(&self, ranges: &[&str]) -> Matches {
        any(ranges.iter().map(|range| {
            let (first, last) = range.split_once([':', '-']).unwrap_or((range, range));
            Some((first.parse().ok()?..=last.parse().ok()?).contains(&self.port))
        }))
    }
}
