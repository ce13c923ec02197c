//! `lb.backends`

use std::collections::HashSet;

use super::balancing::{Balancing, balanced};
use super::route_faults::Cause::BackendMissing;
use super::route_faults::{self, fault_towards};
use crate::checks::{Check, Fleet, Judge, Need, Node};
use crate::facts::haproxy;
use crate::model::{Fact, Finding, Findings, Grade, Id, Message, Missing, causes, msg};
use crate::plan::endpoint::{HostPort, Provider};
use crate::plan::role;
use crate::rehearsal;
use crate::rehearsal::balancers::{ControlPlane, Route, endpoint_of};
use crate::rehearsal::record::{Path, PathState};

causes!(InboundPortBlocked, RehearsalTurnedOff, NoBackendAnswered, BackendUnproved);

pub const CHECK: Check = Check {
    id: Id::LbBackends,
    title: "The balancer forwards to this control plane",
    doc: "\
## What it checks
No API server runs before the install, so gapcheck opens a short-lived test listener on this node's API port. Passes
when a connection to the endpoint reaches that listener. Fails only on positive evidence: the node is absent from a
balancer's configuration or has the wrong port there, the balancer cannot reach it, or a steady rotation over the other
control planes leaves it out. When the balancer is not in the inventory and pins each client to one backend, that cannot
be known, and the result is a warning. It also warns when the configuration of a balancer in the inventory was not read,
unless that is the only balancer and a connection arrives. Skipped beside a live cluster.

## Why it matters
The cluster installs and works, with fewer API servers than you think. If the missing one is the first control plane,
the install itself hangs.

## How to fix
Add the node to the balancer's backend with its API port, and reload the balancer. Put an HAProxy host in the
inventory's `haproxy` group to have its configuration read.",
    roles: &[role::CONTROL_PLANE],
    needs: &[Need::Rehearsal(rehearsal::Part::Endpoints), Need::Fact(&haproxy::PROBE)],
    causes: &[Cause::CODES, route_faults::Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Findings> {
    let skip = |why| Ok(Finding::not_applicable(why).into());
    let fleet = node.fleet;
    let Some((target, provider)) = balanced(node.plan)? else {
        return skip(msg!("no load balancer exists before the install"));
    };
    if let Some(sign) = &fleet.snapshot.rehearsal.live_cluster {
        return skip(msg!("gapcheck opens no test listener on the API port of a live cluster: {sign}", sign));
    }
    let balancing = Balancing::of(fleet);
    let plane = balancing.control_planes.iter().find(|plane| plane.index == node.index);
    let plane = plane.ok_or_else(|| Missing::new(msg!("the node is no control plane")))?;
    let has_answered = balancing.answered.contains(&node.index);
    let is_endpoint =
        |other: &ControlPlane| other.serves(&target, node.index) && balancing.route_on(other.index).is_none();
    if balancing.control_planes.iter().any(is_endpoint) {
        return skip(msg!("{target} is a control plane, not a balancer", target));
    }
    if provider != Provider::User && !has_answered {
        return skip(msg!("the installer configures the balancer"));
    }
    let routes = balancing.routes_to(&target, node.index);
    let faults: Findings = routes.iter().map(|route| fault_towards(fleet, route, plane, has_answered)).collect();
    if !faults.is_empty() {
        return Ok(faults);
    }
    let found = as_rehearsed(node, plane, &target, &routes)?;
    let unread = unread_balancers(fleet, &target);
    let rests_on_unread = match found.grade {
        // A connection that arrives speaks for a lone balancer. Of several, it went through only one.
        Grade::Pass => routes.len() + unread.len() > 1,
        // A rotation passes over a backup too, which only the configuration shows.
        _ => found.code == Some(BackendMissing.into()),
    };
    if rests_on_unread && !unread.is_empty() {
        let message = msg!(
            "HAProxy's configuration on {balancers} was not read, and may leave this node out; see lb.config",
            balancers = Message::some_of(unread, 3)
        );
        return Ok(Finding::unverified(Cause::BackendUnproved, message).into());
    }
    Ok(found.into())
}

/// Each node's loopback is another proxy, so no other node shares that.
fn shares_endpoint(fleet: &Fleet, other: usize, target: &HostPort) -> bool {
    !target.is_loopback() && endpoint_of(&fleet.plan.nodes[other]).as_ref() == Some(target)
}

/// The names of this endpoint's balancers whose configuration is not known.
fn unread_balancers<'a>(fleet: &'a Fleet, target: &HostPort) -> Vec<&'a str> {
    let is_unread = |other: Node| {
        haproxy::is_withheld_for_port(other.readings, target.port)
            || haproxy::ensure_config_was_read(other.readings, target.port).is_err()
    };
    let serves = |&index: &usize| fleet.plan.nodes[index].has(role::BALANCER) && shares_endpoint(fleet, index, target);
    let balancers = (0..fleet.plan.nodes.len()).filter(serves);
    balancers.filter(|&index| fleet.node(index).is_none_or(is_unread)).map(|index| fleet.name(index)).collect()
}

/// What the dials show, where no configuration is at fault.
fn as_rehearsed(node: &Node, plane: &ControlPlane, target: &HostPort, routes: &[&Route]) -> Fact<Finding> {
    let (fleet, record) = (node.fleet, &node.fleet.snapshot.rehearsal);
    let dials = record.endpoint_dials.iter();
    let through_target = dials.filter(|(from, _)| endpoint_of(&fleet.plan.nodes[**from]).as_ref() == Some(target));
    let answered: HashSet<usize> = through_target.flat_map(|(_, dial)| dial.answers.iter().copied()).collect();
    let from_balancer = |path: &&Path| {
        path.to == node.index && Some(path.port) == plane.api_port && fleet.plan.nodes[path.from].has(role::BALANCER)
    };
    let direct: Vec<&Path> = record.paths.iter().filter(from_balancer).collect();
    if let Some(path) = direct.iter().find(|path| path.state() == PathState::Broken) {
        let (balancer, port) = (fleet.name(path.from), format!("{}/tcp", path.port));
        let message = msg!("the balancer {balancer} cannot reach this node on {port}", balancer, port);
        let remedy = msg!("# Allow {port} from the balancer to this node; see port.reachable", port);
        return Ok(Finding::fail(Cause::InboundPortBlocked, message, remedy).about(port));
    }
    if answered.contains(&node.index) {
        return Ok(Finding::pass(msg!("connections to {target} arrive here", target)));
    }
    node.took_part_in_rehearsal()?;
    if !record.listeners_allowed {
        let message = msg!("--no-rehearsal opens no test listener, so the balancer's backends are unproved");
        return Ok(Finding::unverified(Cause::RehearsalTurnedOff, message));
    } else if !record.api_stand_ins.contains(&node.index) {
        return Err(
            Missing::new(msg!("gapcheck could not open its test listener on the API port")).explained_by(Id::PortFree)
        );
    } else if answered.is_empty() {
        let message = msg!("nothing answered through {target}; see lb.reachable", target);
        return Ok(Finding::unverified(Cause::NoBackendAnswered, message).explained_by([Id::LbReachable]));
    }
    let has_no_turn = routes.iter().any(|route| route.working_server(plane).is_some() && !route.gives_a_turn_to(plane));
    let mut servers = routes.iter().filter_map(|route| route.working_server(plane));
    let is_slow = servers.any(|server| server.seconds_to_rise() + 2 > record.timeout_seconds);
    let has_same_way = |other: usize| other == node.index || shares_endpoint(fleet, other, target);
    let settled = record.endpoint_dials.iter().find(|(other, dial)| dial.rotation_settled && has_same_way(**other));
    Ok(match settled {
        _ if has_no_turn && direct.iter().any(|path| path.state() == PathState::Works) => Finding::pass(msg!(
            "the balancer lists this node and reaches it, but gives it no turn while the others are up"
        )),
        Some((_, witness)) if !has_no_turn && !is_slow => {
            let others = Message::some_of(witness.answers.iter().map(|&other| fleet.name(other)), 5);
            let message = msg!("{target} rotates over {others} and leaves this node out", target, others);
            let remedy = msg!(
                "# Add {server} to the balancer's backends, and reload it\n\
                 # If it is there as a backup, or with slow health checks, put the balancer in the inventory's haproxy group",
                server = HostPort { host: node.address().to_owned(), port: node.plan.api_port()? }
            );
            Finding::fail(BackendMissing, message, remedy).about(&node.plan.name)
        }
        _ => Finding::unverified(
            Cause::BackendUnproved,
            msg!("no connection to {target} arrived here; the balancer may pin each client to one backend", target),
        ),
    })
}
