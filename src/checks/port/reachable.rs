use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::checks::{Check, Fleet, Judge, Need, Node};
use crate::facts::firewall;
use crate::facts::firewall::Firewall;
use crate::facts::system::network::Network;
use crate::model::{Fact, Id, Missing, Protocol};
use crate::plan::{role, setting};
use crate::rehearsal;
use crate::rehearsal::blame;
use crate::rehearsal::record::{Listener, Outcome, Path, PathState};
use crate::util::humanize::{counted, some_of};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::PortReachable,
    title: "The cluster's network paths work",
    doc: "\
## What it checks
Before an install nothing listens, so each node opens stand-in listeners on the ports of its roles for a moment, and
dials what its roles will dial: the API server, etcd, the kubelet and the network plugin, over TCP and UDP. A path
that is refused, rejected or dropped is charged to the end that has no working path on that port in that direction;
when that cannot be told, to both. With `--no-rehearsal`, near a live cluster, or towards a host outside `--limit`,
what cannot be proved is a warning. The node needs Python 2.7 or 3.

## Why it matters
A closed port shows an hour later as \"etcd cluster is unavailable\", a join that times out, or pods that cannot
reach each other.

## How to fix
Open the named ports in the firewall that the result names. When the node has none, the packets are lost on the way:
the HTML report has a table of openings to hand to the network team.",
    roles: role::ANY,
    needs: &[
        Need::Rehearsal(rehearsal::Part::Ports),
        Need::Fact(&firewall::PROBE),
        Need::Fact(&crate::facts::haproxy::PROBE),
    ],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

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
    Account {
        dialling_roles: ports.flat_map(|port| port.from.iter().cloned()).collect(),
        involved,
        charged: blame::charge(
            paths,
            works,
            |path, dials| (path.port, path.protocol, dials),
            |index| has_firewall[index],
        ),
    }
}

fn has_firewall(fleet: &Fleet, index: usize) -> bool {
    fleet.node(index).is_some_and(|node| matches!(Firewall::read(node.readings), Ok(Some(_))))
}

fn judge(node: &Node) -> Fact<Verdict> {
    let (fleet, record) = (node.fleet, &node.fleet.snapshot.rehearsal);
    let is_dialled = node.plan.ports()?.iter().any(|port| !port.from.is_empty());
    let account = fleet.once(|| account(fleet));
    if !is_dialled && !account.dialling_roles.iter().any(|role| node.plan.has(role)) {
        return Ok(Verdict::not_applicable("the node's roles have no network paths"));
    }
    node.took_part_in_rehearsal()?;
    let paths_in = |by_node: &HashMap<usize, Vec<usize>>| -> Vec<&Path> {
        by_node.get(&node.index).into_iter().flatten().map(|&position| &record.paths[position]).collect()
    };
    let charged = paths_in(&account.charged);
    if !charged.is_empty() {
        return Ok(failure(node, &charged));
    }
    ensure_declared_address_was_tried(node)?;
    let own = paths_in(&account.involved);
    let working = own.iter().filter(|path| path.state() == PathState::Works).count();
    // What could not be tried because nothing listened at the other end is that end's result.
    let is_unproved = |path: &&&Path| {
        path.state() == PathState::Unknown && (path.to == node.index || !fleet.plan.nodes[path.to].in_scope)
    };
    let unproved: Vec<&Path> = own.iter().filter(is_unproved).copied().collect();
    let outside = unproved.iter().any(|path| !fleet.plan.nodes[path.to].in_scope);
    let why = match (&record.live_cluster, unproved.is_empty()) {
        _ if !record.listeners_allowed => {
            "--no-rehearsal leaves the paths unproved; nothing was seen to block them".to_owned()
        }
        (_, true) if working > 0 => {
            return Ok(Verdict::pass(format!("{} to and from the node work", counted(working, "path"))));
        }
        (_, true) => "no path to or from this node could be rehearsed".to_owned(),
        _ if outside => "paths to hosts outside --limit cannot be rehearsed".to_owned(),
        (Some(sign), _) => format!("some ports were not rehearsed beside a live cluster ({sign})"),
        (None, _) => "the stand-in could not serve some ports; see port.free and sudo.noprompt".to_owned(),
    };
    Ok(Verdict::unverified(why).evidence(unproved.iter().map(|path| describe(fleet, path))))
}

/// The node was dialled at an address that it holds, so a pass says nothing about a declared one that it lacks.
fn ensure_declared_address_was_tried(node: &Node) -> Fact<()> {
    let Ok(Some(declared)) = node.settings.parsed(setting::ADDRESS) else { return Ok(()) };
    if node.settings.value(setting::ACCESS_ADDRESS)?.is_some()
        || Network::read(node.readings)?.addresses.contains(&declared)
    {
        return Ok(());
    }
    Err(Missing::blocked_by(Id::NetAddress, format!("the declared address {declared} is not on the node")))
}

fn how(fleet: &Fleet, outcome: &Outcome) -> String {
    match outcome {
        Outcome::Answered | Outcome::Connected | Outcome::LosesLargePackets(_) => "works".into(),
        Outcome::AnsweredBy(other) => format!("answered by {}, which has the same address", fleet.name(*other)),
        Outcome::Intercepted => "accepted by something else on the way".into(),
        Outcome::Refused => "refused".into(),
        Outcome::Rejected(why) => format!("rejected: {why}"),
        Outcome::TimedOut => "dropped: no answer".into(),
        Outcome::Unresolved => "the name does not resolve".into(),
        Outcome::Untried => "not tried".into(),
    }
}

fn describe(fleet: &Fleet, path: &Path) -> String {
    let (from, to) = (fleet.name(path.from), fleet.name(path.to));
    format!(
        "{from} -> {to} ({}) {}/{}: {}",
        fleet.address(path.to),
        path.port,
        path.protocol,
        how(fleet, &path.outcome)
    )
}

fn failure(node: &Node, charged: &[&Path]) -> Verdict {
    let fleet = node.fleet;
    let firewall = Firewall::read(node.readings);
    let seen = firewall.as_ref().ok().and_then(Option::as_ref);
    let (inbound, outbound): (Vec<&Path>, Vec<&Path>) = charged.iter().partition(|path| path.to == node.index);
    let direction = |paths: Vec<&Path>, outbound: bool| {
        let ports: BTreeSet<(u16, Protocol)> = paths.iter().map(|path| (path.port, path.protocol)).collect();
        let named: BTreeMap<_, _> =
            paths.iter().map(|path| ((path.port, path.protocol), purpose(fleet, path))).collect();
        let named =
            some_of(named.into_iter().map(|((port, protocol), purpose)| format!("{port}/{protocol}{purpose}")), 6);
        let others: BTreeSet<usize> = paths.iter().map(|path| if outbound { path.to } else { path.from }).collect();
        let is_theirs =
            outbound && matches!(firewall, Ok(None)) && others.iter().all(|&other| has_firewall(fleet, other));
        let others = some_of(others.into_iter().map(|other| fleet.name(other)), 3);
        let cause = how(fleet, &paths.first()?.outcome);
        let message = match outbound {
            true => format!("cannot reach {named} on {others} ({cause})"),
            false => format!("{named} cannot be reached from {others} ({cause})"),
        };
        let (remedy, fixes) = match paths.iter().all(|path| matches!(path.outcome, Outcome::AnsweredBy(_))) {
            true => {
                ("# Give each node an address of its own, and name it with ip= in the inventory".to_owned(), Vec::new())
            }
            false if is_theirs => (
                format!(
                    "# This node has no firewall; open that of {others} first. If that is not enough:\n{}",
                    firewall::openings(None, &ports, outbound).0
                ),
                Vec::new(),
            ),
            false => firewall::openings(seen, &ports, outbound),
        };
        let opens_by_itself = |path: &&Path| {
            [path.to, path.from]
                .into_iter()
                .filter_map(|end| fleet.node(end))
                .any(|end| firewall::is_stopped_by_installer(&end))
        };
        let verdict = if paths.iter().all(opens_by_itself) { Verdict::installer_repairs } else { Verdict::fail };
        Some(verdict(message, remedy).fixes(fixes))
    };
    let sighting = match (&firewall, seen) {
        (_, Some(firewall)) => format!("firewall on this node: {}", firewall.name()),
        (Ok(_), None) => "no firewall is active on this node".to_owned(),
        (Err(missing), None) => format!("this node's firewall is unknown: {}", missing.why),
    };
    let verdicts = direction(inbound, false).into_iter().chain(direction(outbound, true));
    let verdict =
        Verdict::combine(verdicts).unwrap_or_else(|| unreachable!("a charged path goes one way or the other"));
    let rules = seen.into_iter().flat_map(Firewall::rules).take(5).cloned();
    verdict.evidence([sighting]).evidence(rules).evidence(charged.iter().map(|path| describe(fleet, path)))
}

fn purpose(fleet: &Fleet, path: &Path) -> String {
    let port = fleet.plan.nodes[path.to].port(path.port, path.protocol);
    port.map(|port| format!(" ({})", port.purpose)).unwrap_or_default()
}
