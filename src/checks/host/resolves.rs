use std::collections::HashMap;
use std::net::IpAddr;

use super::{Names, is_localhost};
use crate::checks::{Check, Fleet, Judge, Need, Node};
use crate::facts::resolver::{HOSTS, Resolver};
use crate::facts::system::network::Network;
use crate::facts::system::os;
use crate::facts::{Call, Probe, ProbeContext, resolver};
use crate::model::{Fact, Fix, Id};
use crate::plan::{NodePlan, Plan, role, setting};
use crate::util::humanize::some_of;
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::HostResolves,
    title: "Node names resolve to the right addresses",
    doc: "\
## What it checks
On each node, its own name must resolve to one of its addresses, `/etc/hosts` must not give another node's name a
wrong address, and `localhost` must be the loopback. A wrong address fails, or warns when the installer writes the hosts
file. A name that does not resolve, or resolves to the loopback as Debian's `127.0.1.1` line makes it, warns. Under the
`tos` profile each node must also resolve the control planes' names, and all of these fail.

## Why it matters
A stale line sends etcd's or ZooKeeper's peers to another machine. A service that binds its own name listens on the
loopback only. An unresolved name makes sudo and kubeadm wait for a name server.

## How to fix
Give `/etc/hosts` one line for each node, with its real address, on every node.",
    needs: &[Need::Fact(&resolver::PROBE), Need::Fact(&PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

static PROBE: Probe = Probe { uses: &[&resolver::PROBE], ..Probe::new("own-name", "", calls) };

/// Each may cost a lookup on every node.
const MAX_PEERS: usize = 7;

fn peers(plan: &Plan) -> impl Iterator<Item = (usize, &NodePlan)> {
    plan.nodes.iter().enumerate().filter(|(_, node)| node.has(role::CONTROL_PLANE)).take(MAX_PEERS)
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let (Ok(names), Ok(resolver)) = (Names::read(context.node, context.readings), Resolver::read(context.readings))
    else {
        return Vec::new();
    };
    let mut wanted = vec![names.hostname_after_install(), "localhost"];
    if context.node.settings.is_on(setting::NEEDS_PEER_NAMES) == Ok(true) {
        wanted.extend(peers(context.plan).map(|(_, peer)| peer.name.as_str()));
    }
    wanted.into_iter().filter_map(|name| resolver.call_for(name)).collect()
}

/// Every address that stands for the node, also through NAT.
fn addresses_of(node: &Node) -> Fact<Vec<IpAddr>> {
    let named = [node.address(), &node.plan.login.address].into_iter().filter_map(|text| text.parse().ok());
    let is_remote = |address: &IpAddr| !address.is_loopback();
    Ok(Network::read(node.readings)?.real_addresses().chain(named.filter(is_remote)).collect())
}

/// Each name that is one member's alone, with that member and its addresses.
struct Owners(HashMap<String, Option<(usize, Vec<IpAddr>)>>);

fn owners(fleet: &Fleet) -> Owners {
    let mut owners = HashMap::new();
    for node in fleet.nodes().filter(|node| node.plan.has_any(role::MEMBERS)) {
        let (Ok(names), Ok(addresses)) = (Names::of(&node), addresses_of(&node)) else { continue };
        let name = names.hostname_after_install().to_lowercase();
        if !is_localhost(&name) {
            owners.entry(name).and_modify(|owner| *owner = None).or_insert(Some((node.index, addresses)));
        }
    }
    Owners(owners)
}

/// The file may lack its last line end.
fn add_line(address: &str, name: &str) -> String {
    match address.parse::<IpAddr>() {
        Ok(_) => format!(r"printf '\n%s\n' {} >>{HOSTS}", quote(&format!("{address} {name}"))),
        Err(_) => format!("# Give {name} a line in {HOSTS}, with the node's address."),
    }
}

/// The first line that has a name wins, so the name is taken off the others.
fn replace_line(address: &str, name: &str) -> String {
    if address.parse::<IpAddr>().is_err() {
        return add_line(address, name);
    }
    let edit = format!(r"/^\s*#/!s/\s{}(\s|$)/\1/gI", regex::escape(name).replace(r"\-", "-").replace('/', r"\/"));
    format!("cp {HOSTS} {HOSTS}.bak && sed -r {} {HOSTS}.bak >{HOSTS}\n{}", quote(&edit), add_line(address, name))
}

fn entry(address: &str, name: &str) -> Option<Fix> {
    address.parse::<IpAddr>().ok().map(|_| Fix::HostsEntry { address: address.into(), name: name.into() })
}

type Grade = fn(String, String) -> Verdict;

fn judge(node: &Node) -> Fact<Verdict> {
    let resolver = Resolver::read(node.readings)?;
    let (wrong, lacking): (Grade, Grade) = match node.settings.is_on(setting::WRITES_HOSTS_FILE)? {
        true => (Verdict::installer_repairs, Verdict::installer_repairs),
        false => (Verdict::fail, Verdict::risk),
    };
    let own = own_name(node, &resolver, wrong, lacking)?;
    let mut found = vec![own.clone()];
    found.extend(stale_lines(node, &resolver, wrong));
    if node.settings.is_on(setting::NEEDS_PEER_NAMES)? {
        found.extend(unknown_peers(node, &resolver, lacking));
    }
    match resolver.resolve("localhost")?.first() {
        Some(address) if address.is_loopback() => {}
        Some(address) => {
            let remedy = format!("# In {HOSTS}, keep localhost only on the lines of 127.0.0.1 and ::1.");
            found.push(Verdict::fail(format!("localhost resolves to {address}"), remedy));
        }
        None => found.push(lacking("localhost does not resolve".into(), add_line("127.0.0.1", "localhost"))),
    }
    Ok(Verdict::combine(found).unwrap_or(own))
}

fn own_name(node: &Node, resolver: &Resolver, wrong: Grade, lacking: Grade) -> Fact<Verdict> {
    let names = Names::of(node)?;
    let (name, address) = (names.hostname_after_install(), node.address());
    if is_localhost(name) {
        return Ok(Verdict::not_applicable(format!("the host name is {name}, not one of its own")));
    }
    let (own, resolved) = (addresses_of(node)?, resolver.resolve(name)?);
    if resolver.ignores_hosts_file && !resolved.iter().any(|address| own.contains(address)) {
        let remedy = format!("sed -i 's/^hosts:/& files/' /etc/nsswitch.conf\n{}", replace_line(address, name));
        let grade = if resolved.iter().all(IpAddr::is_loopback) { Verdict::risk } else { Verdict::fail };
        return Ok(grade(
            format!("the node's own name does not resolve to it: /etc/nsswitch.conf leaves out {HOSTS}"),
            remedy,
        ));
    }
    let replace = replace_line(address, name);
    let foreign = resolved.iter().find(|address| !address.is_loopback() && !own.contains(address));
    Ok(match (resolved.first(), foreign) {
        (None, _) => {
            let verdict = lacking("the node's own name does not resolve".into(), add_line(address, name));
            verdict.evidence([resolver.why_unresolved(name)]).fixes(entry(address, name))
        }
        (Some(first), _) if own.contains(first) => Verdict::pass(format!("{name} resolves to {first}")),
        (_, Some(foreign)) => {
            let grade = if resolved.iter().any(|address| own.contains(address)) { lacking } else { wrong };
            grade(format!("{name} resolves to {foreign}, which is not an address of this node"), replace)
        }
        (Some(first), None) => {
            lacking(format!("the node's own name resolves to the loopback address {first}"), replace)
        }
    })
}

fn stale_lines(node: &Node, resolver: &Resolver, grade: Grade) -> Option<Verdict> {
    let owners = node.fleet.once(|| owners(node.fleet));
    let mut stale: Vec<(&str, IpAddr, &str)> = resolver
        .hosts()
        .filter_map(|(name, listed)| {
            let (owner, addresses) = owners.0.get(name)?.as_ref().filter(|(owner, _)| *owner != node.index)?;
            let first = listed.first().filter(|_| !listed.iter().any(|address| addresses.contains(address)))?;
            Some((name, *first, node.fleet.address(*owner)))
        })
        .collect();
    stale.sort_unstable();
    let said = stale.iter().map(|(name, listed, real)| format!("{name} as {listed}, not {real}"));
    let right = stale.iter().take(20).map(|(name, _, real)| format!("\n#   {real} {name}")).collect::<String>();
    let remedy = format!("# Correct these lines of {HOSTS}:{right}");
    (!stale.is_empty()).then(|| grade(format!("{HOSTS} lists {}", some_of(said, 3)), remedy))
}

fn unknown_peers(node: &Node, resolver: &Resolver, grade: Grade) -> Vec<Verdict> {
    let judge = |peer: Node| {
        let name = os::hostname(peer.readings).ok().filter(|name| !is_localhost(name))?;
        Some(match resolver.resolve(name) {
            Ok(found) if !found.is_empty() => return None,
            Ok(_) => grade(format!("{name} does not resolve"), add_line(peer.address(), name))
                .fixes(entry(peer.address(), name)),
            Err(_) => Verdict::unverified(format!("{name} is not in {HOSTS}, and only inventory names are looked up")),
        })
    };
    let others = peers(node.fleet.plan).filter(|(index, _)| *index != node.index);
    others.filter_map(|(index, _)| judge(node.fleet.node(index)?)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};

    /// The verdict on `a` (10.0.0.1), beside the control plane `b` (10.0.0.2). Its name server is silent.
    fn with_hosts(lines: &str, settings: Value) -> Fact<Verdict> {
        let node = |name, address| {
            let readings = Readings::as_root()
                .with_network(address)
                .with_file("/proc/sys/kernel/hostname", name)
                .with_resolver(&format!("{lines}\n127.0.0.1 localhost\n"), "nameserver 10.0.0.53\n", "10.0.0.53 142\n");
            (NodePlan::sample(name, &["control-plane"], settings.clone()), readings)
        };
        judge_in(&CHECK, &snapshot(vec![node("a", "10.0.0.1"), node("b", "10.0.0.2")]), 0)
    }

    #[test]
    fn only_a_wrong_address_fails() {
        for (lines, status, words) in [
            ("10.0.0.1 A.example.com A # 10.9.9.9 a\n#10.9.9.9 b", Pass, "a resolves to 10.0.0.1"),
            ("127.0.1.1 a", Warn, "loopback address 127.0.1.1"),
            ("127.0.0.1 a\n10.0.0.1 a", Warn, "loopback address 127.0.0.1"),
            ("", Warn, "no name server answers"),
            ("10.9.9.9 a", Fail, "a resolves to 10.9.9.9"),
            ("10.9.9.9 a\n10.0.0.1 a", Warn, "a resolves to 10.9.9.9"),
            ("10.0.0.1 a\n10.9.9.9 b", Fail, "lists b as 10.9.9.9, not 10.0.0.2"),
            ("10.0.0.1 a localhost", Fail, "localhost resolves to 10.0.0.1"),
        ] {
            expect(with_hosts(lines, json!({})), status, words);
        }
        expect(with_hosts("10.9.9.9 a", json!({"writes_hosts_file": true})), Warn, "10.9.9.9");
    }

    #[test]
    fn peers_must_resolve_only_where_they_go_by_name() {
        let verdict = expect(with_hosts("10.0.0.1 a", json!({"needs_peer_names": true})), Warn, "b does not resolve");
        assert_eq!(verdict.remedy.unwrap(), r"printf '\n%s\n' '10.0.0.2 b' >>/etc/hosts");
        expect(with_hosts("10.0.0.1 a\n10.0.0.2 b", json!({"needs_peer_names": true})), Pass, "resolves");
    }
}
