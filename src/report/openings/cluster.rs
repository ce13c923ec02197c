//! The openings to and between the inventory's hosts.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};

use super::{Opening, Outbound, Party, Site, State};
use crate::access::Stage;
use crate::model::{Id, Message, Protocol, msg};
use crate::plan::endpoint::Endpoint;
use crate::plan::{NodePlan, Port, role, setting};
use crate::rehearsal::record::{Outcome, Path, PathState};

pub fn openings(site: &Site) -> Vec<Opening> {
    [ssh(site), ports(site), closed_paths(site), endpoints(site), node_ports(site), without_ports(site)].concat()
}

fn opening(from: Party, to: Party, protocol: impl ToString, port: impl ToString, purpose: Message) -> Opening {
    Opening { from, to, protocol: protocol.to_string(), port: port.to_string(), purpose, state: State::Unverified }
}

/// The login address, which need not be the one that the cluster uses.
fn ssh(site: &Site) -> Vec<Opening> {
    let mut groups: IndexMap<_, BTreeSet<usize>> = IndexMap::new();
    for (index, node) in site.nodes().filter(|(_, node)| !node.login.local) {
        let access = site.results.and_then(|results| Some(&results.snapshot.nodes[index].as_ref()?.access));
        let state = match access.map(|access| access.login.as_ref().map_err(|failure| failure.stage)) {
            Some(Ok(_)) => State::Open,
            Some(Err(Stage::TimedOut | Stage::Refused | Stage::Unreachable)) => State::Closed,
            _ => State::Unverified,
        };
        let tried = access.map(|access| &access.target).filter(|target| target.port != 0);
        let port = tried.map_or(node.login.ssh_port(), |target| target.port);
        groups.entry((port, tried.and_then(|target| target.via.as_ref()), state)).or_default().insert(index);
    }
    let row = |((port, via, state), nodes): ((u16, Option<&String>, State), BTreeSet<usize>)| {
        let logins = || nodes.iter().map(|&index| &site.plan.nodes[index].login.address);
        let is_same = logins().zip(&nodes).all(|(login, &index)| *login == site.address(index));
        let to = if is_same { Party::Nodes(nodes.clone()) } else { Party::Other(Message::join(logins(), " ")) };
        let from = via.map_or_else(|| msg!("the control machine"), Message::verbatim);
        Opening { state, ..opening(Party::Other(from), to, Protocol::Tcp, port, msg!("SSH, for the installer")) }
    };
    groups.into_iter().map(row).collect()
}

fn paths<'a>(site: &Site<'a>) -> &'a [Path] {
    site.results.map_or(&[], |results| &results.snapshot.rehearsal.paths)
}

fn is_closed(path: &Path) -> bool {
    path.state() == PathState::Broken
        && matches!(path.outcome, Outcome::TimedOut | Outcome::Refused | Outcome::Rejected(_) | Outcome::Intercepted)
}

/// Where some paths of a port are closed, `closed_paths` has those, and the whole is unverified.
fn ports(site: &Site) -> Vec<Opening> {
    let mut listeners: IndexMap<_, (&Port, BTreeSet<usize>)> = IndexMap::new();
    for (index, node) in site.nodes() {
        for port in node.ports().unwrap_or_default() {
            listeners.entry((&port.name, port.number)).or_insert((port, BTreeSet::new())).1.insert(index);
        }
    }
    let row = |(port, to): (&Port, BTreeSet<usize>)| {
        let from = site.with_role(&port.from);
        // A lone etcd member has no peer.
        from.iter().any(|from| to.iter().any(|to| to != from)).then_some(())?;
        let mut tried =
            paths(site).iter().filter(|path| (path.port, path.protocol) == (port.number, port.protocol)).peekable();
        let is_open = tried.peek().is_some() && tried.all(|path| path.state() == PathState::Works);
        let row =
            opening(Party::Nodes(from), Party::Nodes(to), port.protocol, port.number, Message::verbatim(&port.purpose));
        Some(if is_open { Opening { state: State::Open, ..row } } else { row })
    };
    listeners.into_values().filter_map(row).collect()
}

/// Listeners that the same hosts cannot reach share a row.
fn closed_paths(site: &Site) -> Vec<Opening> {
    let mut sources: BTreeMap<_, BTreeSet<usize>> = BTreeMap::new();
    for path in paths(site).iter().filter(|path| is_closed(path)) {
        sources.entry((path.port, path.protocol, path.to)).or_default().insert(path.from);
    }
    let mut rows: IndexMap<_, BTreeSet<usize>> = IndexMap::new();
    for ((port, protocol, to), from) in sources {
        let purpose = site.plan.nodes[to].port(port, protocol).map_or("", |port| &port.purpose);
        rows.entry((port, protocol, purpose, from)).or_default().insert(to);
    }
    let row = |((port, protocol, purpose, from), to): ((u16, Protocol, &str, _), _)| Opening {
        state: State::Closed,
        ..opening(Party::Nodes(from), Party::Nodes(to), protocol, port, Message::verbatim(purpose))
    };
    rows.into_iter().map(row).collect()
}

/// To the balancer, and on from one that is not in the inventory.
fn endpoints(site: &Site) -> Vec<Opening> {
    let (mut outbound, mut balancers) = (Outbound::default(), IndexSet::new());
    for (index, node) in site.nodes().filter(|(_, node)| node.runs_kubelet()) {
        let Ok(Endpoint::Balanced { target, .. }) = node.endpoint() else { continue };
        if !target.is_loopback() {
            let state = site.state(index, Id::LbReachable, (&target.host, target.port), &["endpoint-blocked"]);
            outbound.add(index, Message::verbatim(&target.host), ("tcp", target.port), msg!("API endpoint"), state);
            let is_foreign =
                node.virtual_address().ok().flatten().is_none() && site.with_role(&[role::BALANCER]).is_empty();
            balancers.extend(node.api_port().ok().filter(|_| is_foreign).map(|port| (target.host.clone(), port)));
            for port in node
                .settings
                .get(setting::BALANCED_PORTS)
                .ok()
                .flatten()
                .iter()
                .flatten()
                .filter_map(|it| it.parse::<u16>().ok())
            {
                let purpose = msg!("a further port that the balancer passes on to the control planes");
                outbound.add(index, Message::verbatim(&target.host), ("tcp", port), purpose, State::Unverified);
                balancers.extend(is_foreign.then(|| (target.host.clone(), port)));
            }
        }
    }
    let planes = site.with_role(&[role::CONTROL_PLANE]);
    let onward = balancers
        .into_iter()
        .filter(|(host, _)| !planes.iter().any(|&plane| site.address(plane) == *host))
        .map(|(host, port)| {
            let purpose = msg!("from the balancer to the control planes");
            opening(Party::Other(Message::verbatim(host)), Party::Nodes(planes.clone()), Protocol::Tcp, port, purpose)
        });
    outbound.finish().chain(onward).collect()
}

fn node_ports(site: &Site) -> Vec<Opening> {
    let kubelets: BTreeSet<usize> =
        site.nodes().filter(|(_, node)| node.runs_kubelet()).map(|(index, _)| index).collect();
    let Some(&first) = kubelets.first() else { return Vec::new() };
    let range =
        site.plan.nodes[first].settings.get(setting::NODE_PORTS).ok().flatten().unwrap_or_else(|| "30000-32767".into());
    let row = |protocol| {
        let from = Party::Other(msg!("the users of the cluster's services"));
        opening(from, Party::Nodes(kubelets.clone()), protocol, &range, msg!("NodePort services"))
    };
    [Protocol::Tcp, Protocol::Udp].map(row).into()
}

fn without_ports(site: &Site) -> Vec<Opening> {
    let among = |nodes: BTreeSet<usize>, protocol: &str, purpose| {
        (nodes.len() > 1).then(|| opening(Party::Nodes(nodes.clone()), Party::Nodes(nodes), protocol, "", purpose))
    };
    let with = |switch| site.nodes().filter(move |(_, node)| node.settings.is_on(switch) == Ok(true));
    let tunnels =
        with(setting::TUNNELS_BY_IPIP).filter(|(_, node)| routes_by_bgp(node)).map(|(index, _)| index).collect();
    let encrypts = |&(_, node): &(usize, &NodePlan)| {
        node.runs_kubelet() && node.settings.get(setting::POD_ENCRYPTION) == Ok(Some("ipsec".into()))
    };
    let mut sharing = site.with_role(&[role::BALANCER]);
    sharing.extend(
        with(setting::USES_KEEPALIVED).filter(|(_, node)| node.has(role::CONTROL_PLANE)).map(|(index, _)| index),
    );
    let rows = [
        among(tunnels, "ipip", msg!("IP-in-IP (IP protocol 4), for the pods' traffic")),
        among(
            site.nodes().filter(encrypts).map(|(index, _)| index).collect(),
            "esp",
            msg!("ESP (IP protocol 50), for the pods' traffic"),
        ),
        among(sharing, "vrrp", msg!("VRRP (IP protocol 112, also to 224.0.0.18), for keepalived's shared address")),
    ];
    rows.into_iter().flatten().collect()
}

fn routes_by_bgp(node: &NodePlan) -> bool {
    let is = |setting, value: &str| node.settings.get(setting) == Ok(Some(value.to_owned()));
    let calico_does = is(setting::NETWORK_PLUGIN, "calico") && is(setting::CALICO_BACKEND, "bird");
    node.runs_kubelet() && (calico_does || is(setting::NETWORK_PLUGIN, "kube-router"))
}
