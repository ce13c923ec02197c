//! `port.reachable`

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::checks::{Check, Fleet, Judge, Need, Node};
use crate::facts::firewall::{self, Firewall};
use crate::facts::haproxy;
use crate::facts::system::network::Network;
use crate::model::{Fact, Finding, Findings, Id, Message, Missing, Protocol, causes, msg, plural};
use crate::plan::{role, setting};
use crate::rehearsal::record::{Listener, Outcome, Path, PathState};
use crate::rehearsal::{self, blame};
use indexmap::IndexSet;

causes!(
    InboundPortBlocked,
    OutboundPortBlocked,
    /// What is sent to one node arrives at another.
    PathMisdirected,
    RehearsalTurnedOff,
    PathsOutsideLimit,
    PathsBesideLiveCluster,
    PathsUntried,
    StandInMissing,
);

pub const CHECK: Check = Check {
    id: Id::PortReachable,
    title: "The cluster's network paths work",
    doc: "\
## What it checks
Before an install nothing listens, so gapcheck runs a connection test between the nodes. Each opens short-lived test
listeners on the ports of its roles, and connects to what its roles will need: the API server, etcd, the kubelet and the
network plugin, over TCP and UDP. A path that is refused, rejected or dropped is charged to the end that has no working
path on that port in that direction; when that cannot be told, to both. With `--no-rehearsal`, which opens no test
listener, near a live cluster, or towards a host outside `--limit`, what cannot be proved is a warning, and only a path
that is rejected fails. With `--adding`, a broken path between a new node and a member is charged to the new node. The
node needs Python 2.7 or 3.

## Why it matters
A closed port shows an hour later as \"etcd cluster is unavailable\", a join that times out, or pods that cannot
reach each other.

## How to fix
Open the named ports in the firewall that the result names. When the node has none, the packets are lost on the way:
the HTML report has a table of openings to hand to the network team.",
    roles: role::ANY,
    needs: &[
        Need::Rehearsal(rehearsal::Part::Ports),
        Need::Fact(&firewall::OF_CLOSED_PATHS),
        Need::Fact(&haproxy::PROBE),
    ],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

/// The paths of the whole fleet, sorted once so that judging a node costs only its own.
struct Account {
    dialling_roles: BTreeSet<String>,
    /// Positions in the record's paths, by node.
    involved: HashMap<usize, Vec<usize>>,
    charged: HashMap<usize, Vec<usize>>,
}

fn account(fleet: &Fleet) -> Account {
    let paths = &fleet.snapshot.rehearsal.paths;
    let mut involved: HashMap<usize, Vec<usize>> = HashMap::new();
    for (position, path) in paths.iter().enumerate() {
        BTreeSet::from([path.from, path.to])
            .into_iter()
            .for_each(|end| involved.entry(end).or_default().push(position));
    }
    // A refusal from a closed port proves little, but enough to clear both ends of dropping packets.
    let works = |path: &Path| match (path.state(), &path.outcome, path.listener) {
        (PathState::Works, ..) | (_, Outcome::Refused, Listener::Closed) => Some(true),
        (PathState::Broken, ..) => Some(false),
        (PathState::Unknown, ..) => None,
    };
    let ports = fleet.plan.nodes.iter().flat_map(|node| node.ports().unwrap_or_default());
    let has_firewall: Vec<bool> = (0..fleet.plan.nodes.len()).map(|index| has_firewall(fleet, index)).collect();
    let mut charged =
        blame::charge(paths, works, |path, dials| (path.port, path.protocol, dials), |index| has_firewall[index]);
    // A host that gets no result of this check cannot take the blame.
    for (index, _) in fleet.plan.nodes.iter().enumerate().filter(|(_, node)| node.has_joined || !node.in_scope) {
        for position in charged.remove(&index).unwrap_or_default() {
            let Path { from, to, .. } = paths[position];
            let own = charged.entry(if from == index { to } else { from }).or_default();
            own.extend((!own.contains(&position)).then_some(position));
        }
    }
    Account { dialling_roles: ports.flat_map(|port| port.from.iter().cloned()).collect(), involved, charged }
}

fn firewall_of(node: &Node) -> Option<Firewall> {
    Firewall::read(node.readings).ok().flatten()
}

fn has_firewall(fleet: &Fleet, index: usize) -> bool {
    fleet.node(index).is_some_and(|node| firewall_of(&node).is_some())
}

fn judge(node: &Node) -> Fact<Findings> {
    let (fleet, record) = (node.fleet, &node.fleet.snapshot.rehearsal);
    let is_dialled = node.plan.ports()?.iter().any(|port| !port.from.is_empty());
    let account = fleet.once(|| account(fleet));
    if !is_dialled && !account.dialling_roles.iter().any(|role| node.plan.has(role)) {
        return Ok(Finding::not_applicable(msg!("the node's roles have no network paths")).into());
    }
    node.took_part_in_rehearsal()?;
    let paths_in = |by_node: &HashMap<usize, Vec<usize>>| -> Vec<&Path> {
        by_node.get(&node.index).into_iter().flatten().map(|&position| &record.paths[position]).collect()
    };
    let charged = paths_in(&account.charged);
    if !charged.is_empty() {
        return Ok(failures(node, &charged));
    }
    ensure_declared_address_was_tried(node)?;
    let own = paths_in(&account.involved);
    let working = own.iter().filter(|path| path.state() == PathState::Works).count();
    // What could not be tried because nothing listened at the other end is that end's result.
    let is_unproved = |path: &&&Path| {
        let far = &fleet.plan.nodes[path.to];
        path.state() == PathState::Unknown && (path.to == node.index || !far.in_scope || far.has_joined)
    };
    let unproved: Vec<&Path> = own.iter().filter(is_unproved).copied().collect();
    let outside = unproved.iter().any(|path| !fleet.plan.nodes[path.to].in_scope);
    let (cause, why) = match (&record.live_cluster, unproved.is_empty()) {
        _ if !record.listeners_allowed => (
            Cause::RehearsalTurnedOff,
            msg!("--no-rehearsal opens no test listener, so the paths are unproved; nothing was seen to block them"),
        ),
        (_, true) if working > 0 => {
            let seen =
                plural!(working, "{count} path to and from the node works", "{count} paths to and from the node work");
            return Ok(Finding::pass(seen).into());
        }
        (_, true) => (Cause::PathsUntried, msg!("no path to or from this node could be tested")),
        _ if outside => (Cause::PathsOutsideLimit, msg!("paths to hosts outside --limit cannot be tested")),
        (Some(sign), _) => {
            (Cause::PathsBesideLiveCluster, msg!("some ports were not tested beside a live cluster ({sign})", sign))
        }
        (None, _) => (
            Cause::StandInMissing,
            msg!("gapcheck could not open a test listener on some ports; see port.free and sudo.noprompt"),
        ),
    };
    Ok(Finding::unverified(cause, why).evidence(unproved.iter().map(|path| describe(fleet, path))).into())
}

/// The node was dialled at an address that it holds, so a pass says nothing about a declared one that it lacks.
fn ensure_declared_address_was_tried(node: &Node) -> Fact<()> {
    let Ok(Some(declared)) = node.settings.parsed(setting::ADDRESS) else { return Ok(()) };
    if node.settings.value(setting::ACCESS_ADDRESS)?.is_some()
        || Network::read(node.readings)?.addresses.contains(&declared)
    {
        return Ok(());
    }
    Err(Missing::new(msg!("the declared address {declared} is not on the node", declared)).explained_by(Id::NetAddress))
}

fn how(fleet: &Fleet, outcome: &Outcome) -> Message {
    match outcome {
        Outcome::Answered | Outcome::Connected | Outcome::LosesLargePackets(_) => msg!("works"),
        Outcome::AnsweredBy(other) => msg!("answered by {name}, which has the same address", name = fleet.name(*other)),
        Outcome::Intercepted => msg!("accepted by something else on the way"),
        Outcome::Refused => msg!("refused"),
        Outcome::Rejected(why) => msg!("rejected: {why}", why),
        Outcome::TimedOut => msg!("dropped: no answer"),
        Outcome::Unresolved => msg!("the name does not resolve"),
        Outcome::Untried => msg!("not tried"),
    }
}

fn describe(fleet: &Fleet, path: &Path) -> Message {
    let (from, to) = (fleet.name(path.from), fleet.name(path.to));
    let way = format!("{from} -> {to} ({}) {}/{}", fleet.address(path.to), path.port, path.protocol);
    Message::join([Message::verbatim(way), how(fleet, &path.outcome)], ": ")
}

/// One finding for each direction, since one rule or one missing opening usually closes several ports.
fn failures(node: &Node, charged: &[&Path]) -> Findings {
    let firewall = Firewall::read(node.readings);
    let (state, rules) = match &firewall {
        Ok(Some(firewall)) => (msg!("firewall on this node: {name}", name = firewall.name()), firewall.rules()),
        Ok(None) => (msg!("no firewall is active on this node"), &[][..]),
        Err(missing) => (msg!("this node's firewall is unknown: {why}", why = missing.message), &[][..]),
    };
    let in_direction = |outbound: bool| {
        let paths: Vec<&Path> = charged.iter().copied().filter(|path| (path.to != node.index) == outbound).collect();
        let found = blocked(node, &firewall, &paths, outbound)?.evidence([&state]).evidence(rules.iter().take(5));
        let found = found
            .evidence(reverse_path_filter(node).filter(|_| paths.iter().any(|it| it.outcome == Outcome::TimedOut)));
        Some(found.evidence(paths.iter().map(|path| describe(node.fleet, path))))
    };
    [false, true].into_iter().map(in_direction).collect()
}

/// On a node with several networks, it may be what drops the packets.
fn reverse_path_filter(node: &Node) -> Option<Message> {
    let network = Network::read(node.readings).ok()?;
    let interfaces: BTreeSet<&str> =
        network.real_addresses().filter_map(|it| Some(&*network.subnet_of(it)?.interface)).collect();
    let strict = firewall::strictly_filtered(node.readings, &Vec::from_iter(interfaces.iter().copied())).join(", ");
    let message =
        msg!("rp_filter is strict on {strict}, which drops a packet whose reply would take another network", strict);
    (interfaces.len() > 1 && !strict.is_empty()).then_some(message)
}

fn blocked(node: &Node, firewall: &Fact<Option<Firewall>>, paths: &[&Path], outbound: bool) -> Option<Finding> {
    let fleet = node.fleet;
    // A datagram that is rejected looks like one that is dropped, so only connections tell how.
    let telling = paths
        .iter()
        .filter(|path| path.protocol == Protocol::Tcp || paths.iter().all(|it| it.protocol == Protocol::Udp));
    let ways: IndexSet<Message> = telling.map(|path| how(fleet, &path.outcome)).collect();
    let how = Message::join(Some(ways).filter(|ways| !ways.is_empty())?.into_iter().take(2), "; ");
    let by_port: BTreeMap<(u16, Protocol), &Path> =
        paths.iter().map(|path| ((path.port, path.protocol), *path)).collect();
    let named = Message::some_of(by_port.values().map(|path| with_purpose(fleet, path)), 6);
    let ports: BTreeSet<(u16, Protocol)> = by_port.into_keys().collect();
    let others: BTreeSet<usize> = paths.iter().map(|path| if outbound { path.to } else { path.from }).collect();
    let may_filter = |&other: &usize| has_firewall(fleet, other) || !fleet.plan.nodes[other].in_scope;
    let is_theirs = outbound && matches!(firewall, Ok(None)) && others.iter().all(may_filter);
    let others = Message::some_of(others.into_iter().map(|other| fleet.name(other)), 3);
    let (cause, message) = match outbound {
        true => (Cause::OutboundPortBlocked, msg!("cannot reach {named} on {others} ({how})", named, others, how)),
        false => {
            (Cause::InboundPortBlocked, msg!("{named} cannot be reached from {others} ({how})", named, others, how))
        }
    };
    let (openings, fixes) =
        firewall::openings(node.readings, firewall.as_ref().ok().and_then(Option::as_ref), &ports, outbound);
    let found = if paths.iter().all(|path| matches!(path.outcome, Outcome::AnsweredBy(_))) {
        let variable = fleet.plan.variable_for(setting::ADDRESS);
        let remedy =
            msg!("# Give each node an address of its own, and name it with {variable}= in the inventory", variable);
        Finding::fail(Cause::PathMisdirected, message, remedy)
    } else if is_theirs {
        let remedy = msg!(
            "# This node has no firewall; open that of {others} first. If that is not enough:\n{openings}",
            others,
            openings
        );
        Finding::fail(cause, message, remedy)
    } else {
        Finding::fail(cause, message, openings).fixes(fixes)
    };
    let opens_by_itself = |path: &&Path| {
        let mut ends = [path.to, path.from].into_iter().filter_map(|end| fleet.node(end));
        ends.any(|end| firewall_of(&end).is_some_and(|firewall| firewall.is_stopped_by_installer(end.settings)))
    };
    let subject = Vec::from_iter(ports.iter().map(|(port, protocol)| format!("{port}/{protocol}"))).join(",");
    Some(found.about(subject).repaired_if(paths.iter().all(opens_by_itself)))
}

fn with_purpose(fleet: &Fleet, path: &Path) -> Message {
    let port = format!("{}/{}", path.port, path.protocol);
    match fleet.plan.nodes[path.to].port(path.port, path.protocol) {
        Some(known) => msg!("{port} ({purpose})", port, purpose = known.purpose),
        None => Message::verbatim(port),
    }
}
