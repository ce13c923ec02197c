use std::collections::HashMap;
use std::net::IpAddr;

use crate::checks::preflight::uses_kubeadm;
use crate::checks::remedies::{BACKUP, append_once, sed_literal};
use crate::checks::{Check, Fleet, Judge, Need, Node};
use crate::facts::identity::names::{self, Names, is_localhost};
use crate::facts::resolver::{HOSTS, Resolver};
use crate::facts::system::network::Network;
use crate::facts::system::os;
use crate::model::{Fact, Finding, Findings, Fix, Id, Message, ToMessage, causes, msg};
use crate::plan::{role, setting};
use crate::util::shell::quote;

causes!(
    OwnNameUnresolved,
    OwnNameWrongAddress,
    OwnNameOnLoopback,
    HostsFileIgnored,
    HostsFileStale,
    PeerNameUnresolved,
    PeerNameNotLookedUp,
    LocalhostUnresolved,
    LocalhostWrongAddress,
    LocalhostOnlyIpv6,
    DialledNameUnresolved,
    DialledNamesNotWorkedOut,
);

pub const CHECK: Check = Check {
    id: Id::HostResolves,
    title: "Node names resolve to the right addresses",
    doc: "\
## What it checks
On each node, its own name must resolve to one of its addresses, `/etc/hosts` must not give another node's name a
wrong address, and `localhost` must be the loopback. A wrong address fails, or warns when the installer writes the hosts
file. A name that does not resolve, or resolves to the loopback as Debian's `127.0.1.1` line makes it, warns. Under the
`tos` profile each node must also resolve the control planes' names, and all of these fail. It also warns of a name that
the inventory has the node dial, such as a time server's or a webhook's, and that does not resolve. A `localhost` that is
only `::1` warns, and fails with a kubeadm before 1.30.2, which asks the kubelet by that name. One that leads
elsewhere fails, but warns with a later kubeadm when neither Calico nor a balancer on the loopback will use it.

## Why it matters
A stale line sends etcd's or ZooKeeper's peers to another machine. A service that binds its own name listens on the
loopback only. An unresolved name makes sudo and kubeadm wait for a name server.

## How to fix
Give `/etc/hosts` one line for each node, with its real address, on every node.",
    needs: &[Need::Fact(&names::LOOKUP_PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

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
        let (Ok(names), Ok(addresses)) = (Names::read(node.plan, node.readings), addresses_of(&node)) else { continue };
        let name = names.hostname_after_install().to_lowercase();
        if !is_localhost(&name) {
            owners.entry(name).and_modify(|owner| *owner = None).or_insert(Some((node.index, addresses)));
        }
    }
    Owners(owners)
}

fn add_line(address: &str, name: &str) -> Message {
    match address.parse::<IpAddr>() {
        Ok(_) => append_once(&quote(&format!("{address} {name}")), HOSTS).to_message(),
        Err(_) => msg!("# Give {name} a line in /etc/hosts, with the node's address.", name),
    }
}

/// The first line that has a name wins, so the name is taken off the others.
fn replace_line(address: &str, name: &str) -> Message {
    if address.parse::<IpAddr>().is_err() {
        return add_line(address, name);
    }
    let edit = format!(r"/^\s*#|^{0} {1}$/!s/\s{1}(\s|$)/\1/gI", sed_literal(address), sed_literal(name));
    let remove = format!("old={HOSTS}{BACKUP}; cp {HOSTS} $old && sed -r {} $old >{HOSTS}", quote(&edit));
    Message::join([remove.to_message(), add_line(address, name)], "\n")
}

fn entry(address: &str, name: &str) -> Option<Fix> {
    address.parse::<IpAddr>().ok().map(|_| Fix::HostsEntry { address: address.into(), name: name.into() })
}

fn judge(node: &Node) -> Fact<Findings> {
    let resolver = Resolver::read(node.readings)?;
    let is_rewritten = node.settings.is_on(setting::WRITES_HOSTS_FILE)?;
    let mut found = Findings::from(own_name(node, &resolver, is_rewritten));
    found.add(stale_lines(node, &resolver).map(|finding| finding.repaired_if(is_rewritten)));
    found.add(unknown_peers(node, &resolver).map(|peers| peers.map(|finding| finding.repaired_if(is_rewritten))));
    found.add(localhost(node, &resolver, is_rewritten));
    found.add(dialled_names(node, &resolver));
    Ok(found)
}

/// Risks only: the name may be meant for the cluster's own DNS, and what waits for it seldom stops the install.
fn dialled_names(node: &Node, resolver: &Resolver) -> Findings {
    let judge = |name: &String| {
        let message = msg!("the node will dial {name}, which does not resolve", name);
        let remedy =
            msg!("# Add {name} to the site's DNS or to /etc/hosts, or name a server of the site instead.", name);
        let risk = Finding::risk(Cause::DialledNameUnresolved, message, remedy).about(name);
        Fact::Ok(resolver.resolve(name)?.is_empty().then(|| risk.evidence([resolver.why_unresolved(name)])))
    };
    match names::dialled(node.plan) {
        Ok(names) => names.iter().map(judge).collect(),
        Err(missing) => Finding::unverified(Cause::DialledNamesNotWorkedOut, missing.message).into(),
    }
}

fn own_name(node: &Node, resolver: &Resolver, is_rewritten: bool) -> Fact<Finding> {
    let names = Names::read(node.plan, node.readings)?;
    let (name, address) = (names.hostname_after_install(), node.address());
    if is_localhost(name) {
        return Ok(Finding::not_applicable(msg!("the host name is {name}, not one of its own", name)));
    }
    let (own, resolved) = (addresses_of(node)?, resolver.resolve(name)?);
    let (replace, lacks_own) = (replace_line(address, name), !resolved.iter().any(|address| own.contains(address)));
    if resolver.ignores_hosts_file && lacks_own {
        let message = msg!("the node's own name does not resolve to it: /etc/nsswitch.conf leaves out /etc/hosts");
        let remedy = Message::join(
            [
                r"sed -i --follow-symlinks '/^hosts:\s*files/!s/^hosts:/& files/' /etc/nsswitch.conf".to_message(),
                replace,
            ],
            "\n",
        );
        let leads_elsewhere = !resolved.iter().all(IpAddr::is_loopback);
        return Ok(Finding::fail(Cause::HostsFileIgnored, message, remedy).fails_only_if(leads_elsewhere));
    }
    let foreign = resolved.iter().find(|address| !address.is_loopback() && !own.contains(address));
    let finding = match (resolved.first(), foreign) {
        (None, _) => Finding::risk(
            Cause::OwnNameUnresolved,
            msg!("the node's own name does not resolve"),
            add_line(address, name),
        )
        .evidence([resolver.why_unresolved(name)])
        .fixes(entry(address, name)),
        (Some(first), _) if own.contains(first) => Finding::pass(msg!("{name} resolves to {first}", name, first)),
        (_, Some(foreign)) => {
            let message = msg!("{name} resolves to {foreign}, which is not an address of this node", name, foreign);
            Finding::fail(Cause::OwnNameWrongAddress, message, replace).fails_only_if(lacks_own)
        }
        (Some(first), None) => {
            let message = msg!("the node's own name resolves to the loopback address {first}", first);
            Finding::risk(Cause::OwnNameOnLoopback, message, replace)
        }
    };
    Ok(finding.repaired_if(is_rewritten))
}

/// One finding for the whole file, since an old copy of it can be wrong about every node.
fn stale_lines(node: &Node, resolver: &Resolver) -> Option<Finding> {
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
    let (first_name, ..) = stale.first()?;
    let said = stale.iter().map(|(name, listed, real)| msg!("{name} as {listed}, not {real}", name, listed, real));
    let message = msg!("/etc/hosts lists {entries}", entries = Message::some_of(said, 3));
    let right = stale.iter().take(20).map(|(name, _, real)| format!("#   {real} {name}"));
    let remedy = msg!("# Correct these lines of /etc/hosts:\n{lines}", lines = Message::join(right, "\n"));
    Some(Finding::fail(Cause::HostsFileStale, message, remedy).about(first_name))
}

fn unknown_peers(node: &Node, resolver: &Resolver) -> Fact<Findings> {
    if !node.settings.is_on(setting::NEEDS_PEER_NAMES)? {
        return Ok(Findings::default());
    }
    let judge = |peer: Node| {
        let name = os::hostname(peer.readings).ok().filter(|name| !is_localhost(name))?;
        let finding = match resolver.resolve(name) {
            Ok(found) if !found.is_empty() => return None,
            Ok(_) => Finding::risk(
                Cause::PeerNameUnresolved,
                msg!("{name} does not resolve", name),
                add_line(peer.address(), name),
            )
            .fixes(entry(peer.address(), name)),
            Err(_) => Finding::unverified(
                Cause::PeerNameNotLookedUp,
                msg!("{name} is not in /etc/hosts, and only inventory names are looked up", name),
            ),
        };
        Some(finding.about(name))
    };
    let others = names::peers(node.fleet.plan).filter(|(index, _)| *index != node.index);
    Ok(others.filter_map(|(index, _)| judge(node.fleet.node(index)?)).collect())
}

fn localhost(node: &Node, resolver: &Resolver, is_rewritten: bool) -> Fact<Option<Finding>> {
    let (addresses, add) = (resolver.resolve("localhost")?, add_line("127.0.0.1", "localhost"));
    Ok(match addresses.first() {
        Some(address) if !address.is_loopback() => {
            let remedy = msg!("# In /etc/hosts, keep localhost only on the lines of 127.0.0.1 and ::1.");
            let failure =
                Finding::fail(Cause::LocalhostWrongAddress, msg!("localhost resolves to {address}", address), remedy);
            Some(failure.fails_only_if(may_dial_localhost(node)?))
        }
        Some(_) if addresses.iter().any(IpAddr::is_ipv4) || !node.plan.runs_kubelet() => None,
        Some(_) => {
            let message = msg!("localhost resolves only to ::1, and the kubelet's health port is on 127.0.0.1");
            let dials_it = uses_kubeadm(node.settings)? && kubeadm_dials_localhost(node);
            Some(
                Finding::fail(Cause::LocalhostOnlyIpv6, message, add).fails_only_if(dials_it).repaired_if(is_rewritten),
            )
        }
        None => {
            let message = msg!("localhost does not resolve");
            Some(Finding::risk(Cause::LocalhostUnresolved, message, add).repaired_if(is_rewritten))
        }
    })
}

/// Calico's health checks do, and the clients of a balancer on the loopback.
fn may_dial_localhost(node: &Node) -> Fact<bool> {
    let is_calico = matches!(node.settings.get(setting::NETWORK_PLUGIN)?.as_deref(), Some("calico" | "canal"));
    let has_late_kubeadm =
        uses_kubeadm(node.settings)? && node.settings.kubernetes_version().is_some() && !kubeadm_dials_localhost(node);
    Ok(is_calico || !has_late_kubeadm || node.plan.local_balancer_port()?.is_some())
}

/// Later releases ask the kubelet by its address.
fn kubeadm_dials_localhost(node: &Node) -> bool {
    matches!(node.settings.kubernetes_version(), Some((..30, _) | (30, Some(..2))))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{self, expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::NodePlan;
    use crate::results::Verdict;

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
    fn the_nodes_own_name_and_addresses_must_be_known() {
        let whole = Readings::as_root()
            .with_network("10.0.0.1")
            .with_file("/proc/sys/kernel/hostname", "a")
            .with_resolver("10.0.0.1 a\n127.0.0.1 localhost\n", "", "");
        let verdict = |readings| testing::judge(&CHECK, json!({}), readings);
        expect(verdict(whole.clone()), Pass, "a resolves");
        for path in ["/proc/sys/kernel/hostname", "/proc/net/route", "/proc/net/fib_trie"] {
            for code in [0, 254] {
                assert!(verdict(whole.clone().with(&format!("file:{path}"), code, "")).is_err(), "{path} {code}");
            }
        }
    }

    #[test]
    fn peers_must_resolve_only_where_they_go_by_name() {
        let verdict = expect(with_hosts("10.0.0.1 a", json!({"needs_peer_names": true})), Warn, "b does not resolve");
        assert_eq!(verdict.remedy.unwrap(), append_once("'10.0.0.2 b'", "/etc/hosts"));
        expect(with_hosts("10.0.0.1 a\n10.0.0.2 b", json!({"needs_peer_names": true})), Pass, "resolves");
    }

    #[test]
    fn what_the_node_will_dial_should_resolve() {
        let dials =
            || json!({"dialled_names": ["ntp.site iburst", "https://sso.site:8443/realm", "10.0.0.9", "[::1]:1"]});
        expect(with_hosts("10.0.0.1 a\n10.0.0.7 ntp.site", dials()), Warn, "will dial sso.site, which");
        expect(with_hosts("10.0.0.1 a\n10.0.0.7 ntp.site sso.site", dials()), Pass, "resolves");
    }

    #[test]
    fn the_kubelet_needs_a_localhost_of_ipv4() {
        let verdict = |hosts: &str, version| {
            let node = Readings::as_root().with_network("10.0.0.1").with_file("/proc/sys/kernel/hostname", "a");
            let node = node.with_resolver(&format!("10.0.0.1 a\n{hosts}"), "", "");
            testing::judge(&CHECK, json!({"kubernetes_version": version}), node)
        };
        expect(verdict("::1 localhost\n", "1.30.1"), Fail, "only to ::1");
        expect(verdict("::1 localhost\n", "1.30.2"), Warn, "only to ::1");
        expect(verdict("::1 localhost\n127.0.0.1 localhost\n", "1.30.1"), Pass, "resolves");
    }

    #[test]
    fn a_wrong_localhost_fails_where_something_dials_it() {
        let verdict = |version, plugin| {
            with_hosts("10.0.0.1 a localhost", json!({"kubernetes_version": version, "network_plugin": plugin}))
        };
        expect(verdict("1.34.0", "flannel"), Warn, "localhost resolves to 10.0.0.1");
        expect(verdict("1.34.0", "calico"), Fail, "localhost resolves to 10.0.0.1");
        expect(verdict("1.29.0", "flannel"), Fail, "localhost resolves to 10.0.0.1");
    }
}
