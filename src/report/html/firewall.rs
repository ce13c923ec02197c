//! The openings to ask a network team for: those found blocked, and all that the cluster needs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};
use minijinja::{Value, context};

use super::list;
use crate::checks::Fleet;
use crate::model::{Id, Protocol, Status};
use crate::plan::endpoint::Endpoint;
use crate::plan::{NodePlan, Port, role};
use crate::rehearsal::record::{Outcome, Path, PathState};
use crate::report::names;
use crate::results::Results;
use crate::util::sanitize;

/// Each role's hosts.
type Roles<'a> = IndexMap<&'a str, BTreeSet<usize>>;

pub fn of(results: &Results) -> Value {
    let fleet = Fleet::new(results.snapshot);
    let mut roles = Roles::new();
    for (index, node) in fleet.plan.nodes.iter().enumerate().filter(|(_, node)| !node.is_outside()) {
        for role in &node.roles {
            roles.entry(role).or_default().insert(index);
        }
    }
    let mut needed = needed(&fleet, &roles);
    needed.extend(endpoints(results));
    let roles = roles.into_iter().map(|(role, nodes)| context! { name => text(role), members => party(&fleet, nodes) });
    context! { blocked => blocked(&fleet), needed => list(needed), roles => list(roles) }
}

fn text(text: &str) -> String {
    sanitize::line(text)
}

pub fn purpose(node: &NodePlan, number: u16, protocol: Protocol) -> String {
    node.port(number, protocol).map(|port| text(&port.purpose)).unwrap_or_default()
}

/// A request must name every host, so nothing is left out of these lists.
fn party(fleet: &Fleet, nodes: impl IntoIterator<Item = usize>) -> Value {
    let (hosts, addresses): (Vec<_>, Vec<_>) =
        nodes.into_iter().map(|index| (text(fleet.name(index)), text(fleet.address(index)))).unzip();
    context! { hosts => names::list(&hosts, usize::MAX), addresses => names::list(&addresses, usize::MAX) }
}

/// How the path was stopped, if a firewall can have done it.
fn obstacle(path: &Path) -> Option<&'static str> {
    match path.outcome {
        _ if path.state() != PathState::Broken => None,
        Outcome::TimedOut => Some("dropped"),
        Outcome::Refused => Some("refused"),
        Outcome::Rejected(_) => Some("rejected"),
        Outcome::Intercepted => Some("intercepted"),
        _ => None,
    }
}

/// Listeners that the same hosts cannot reach share a row.
fn blocked(fleet: &Fleet) -> Value {
    let mut sources: BTreeMap<_, BTreeSet<usize>> = BTreeMap::new();
    for path in &fleet.snapshot.rehearsal.paths {
        if let Some(seen) = obstacle(path) {
            sources.entry((path.port, path.protocol, seen, path.to)).or_default().insert(path.from);
        }
    }
    let mut rows: IndexMap<_, Vec<usize>> = IndexMap::new();
    for ((port, protocol, seen, to), from) in sources {
        rows.entry((port, protocol, seen, from)).or_default().push(to);
    }
    list(rows.into_iter().map(|((port, protocol, seen, from), to)| {
        context! {
            port, seen,
            protocol => protocol.to_string(),
            purpose => purpose(&fleet.plan.nodes[to[0]], port, protocol),
            from => party(fleet, from),
            to => party(fleet, to),
        }
    }))
}

fn needed(fleet: &Fleet, roles: &Roles) -> Vec<Value> {
    let mut ports: IndexMap<_, (&Port, BTreeSet<usize>)> = IndexMap::new();
    for (index, node) in fleet.plan.nodes.iter().enumerate() {
        for port in node.ports().unwrap_or_default() {
            ports.entry((&port.name, port.number)).or_insert((port, BTreeSet::new())).1.insert(index);
        }
    }
    let row = |(port, listeners): (&Port, BTreeSet<usize>)| {
        let from: Vec<&str> = port.from.iter().map(String::as_str).filter(|role| roles.contains_key(role)).collect();
        let is_here = |path: &&Path| (path.port, path.protocol) == (port.number, port.protocol);
        // A lone etcd member has no peer.
        let crosses_hosts = from.iter().flat_map(|role| &roles[role]).any(|from| listeners.iter().any(|to| to != from));
        crosses_hosts.then(|| {
            context! {
                from => text(&from.join(", ")),
                to => by_role(fleet, roles, port, &listeners),
                port => port.number,
                protocol => port.protocol.to_string(),
                purpose => text(&port.purpose),
                state => state(fleet.snapshot.rehearsal.paths.iter().filter(is_here).map(Path::state)),
            }
        })
    };
    ports.into_values().filter_map(row).collect()
}

/// The roles all of whose hosts listen on the port, then any other listener's address.
fn by_role(fleet: &Fleet, roles: &Roles, port: &Port, listeners: &BTreeSet<usize>) -> String {
    let mut whole: Vec<_> = roles.iter().filter(|(_, hosts)| hosts.is_subset(listeners)).collect();
    whole.sort_by_key(|(name, hosts)| (Reverse(hosts.len()), (**name == role::ETCD) != port.is_etcd()));
    let (mut words, mut rest) = (Vec::new(), listeners.clone());
    for (name, hosts) in whole {
        if !rest.is_disjoint(hosts) {
            rest = &rest - hosts;
            words.push(text(name));
        }
    }
    words.sort();
    words.extend(rest.into_iter().map(|index| text(fleet.address(index))));
    names::list(&words, usize::MAX)
}

fn state(paths: impl Iterator<Item = PathState>) -> &'static str {
    let paths: Vec<PathState> = paths.collect();
    if paths.contains(&PathState::Broken) {
        "broken"
    } else if paths.is_empty() || paths.contains(&PathState::Unknown) {
        "unverified"
    } else {
        "open"
    }
}

fn endpoints(results: &Results) -> Vec<Value> {
    let mut endpoints: IndexMap<_, (IndexSet<&str>, Vec<PathState>)> = IndexMap::new();
    let verdicts = results.all().filter(|(_, result)| result.check == Id::LbReachable.as_str());
    let statuses: BTreeMap<_, _> = verdicts.map(|(host, result)| (host.node, result.verdict.status)).collect();
    let nodes = results.snapshot.plan.nodes.iter().enumerate();
    for (index, node) in nodes.filter(|(_, node)| node.runs_kubelet()) {
        let Ok(Endpoint::Balanced { target, .. }) = node.endpoint() else { continue };
        let (roles, states) = endpoints.entry(target).or_default();
        roles.extend(role::KUBELETS.iter().filter(|role| node.has(role)));
        states.push(match statuses.get(&Some(index)) {
            Some(Status::Pass) => PathState::Works,
            Some(Status::Fail) => PathState::Broken,
            _ => PathState::Unknown,
        });
    }
    let remote = endpoints.into_iter().filter(|(target, _)| !target.is_loopback());
    let row = remote.map(|(target, (roles, states))| {
        context! {
            from => Vec::from_iter(roles).join(", "),
            to => text(&target.host),
            port => target.port,
            protocol => "tcp",
            purpose => "API endpoint",
            state => state(states.into_iter()),
        }
    });
    row.collect()
}
