use super::route_faults::fault_towards;
use super::{Balancing, balanced, reachable};
use crate::checks::legacy::can_fail;
use crate::checks::{Check, Judge, Need, Node};
use crate::model::{Fact, Id, Missing, Status};
use crate::plan::endpoint::Provider;
use crate::plan::role;
use crate::rehearsal;
use crate::rehearsal::balancers::Route;
use crate::rehearsal::record::{Path, PathState};
use crate::util::humanize::some_of;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::LbBackends,
    title: "The balancer forwards to this control plane",
    doc: "\
## What it checks
Passes when this node's stand-in answered through the endpoint. Fails only on positive evidence: the node is absent
from a balancer's configuration or has the wrong port there, the balancer cannot reach it, or a steady rotation over
the other control planes leaves it out. When the balancer is not in the inventory and pins each client to one backend,
that cannot be known, and the result is a warning. Skipped beside a live cluster.

## Why it matters
The cluster installs and works, with fewer API servers than you think. If the missing one is the first control plane,
the install itself hangs.

## How to fix
Add the node to the balancer's backend with its API port, and reload the balancer. Put an HAProxy host in the
inventory's `haproxy` group to have its configuration read.",
    roles: &[role::CONTROL_PLANE],
    needs: &[Need::Rehearsal(rehearsal::Part::Endpoints), Need::Fact(&super::PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Verdict> {
    let (fleet, record) = (node.fleet, &node.fleet.snapshot.rehearsal);
    let Some((target, provider)) = balanced(node.plan)? else {
        return Ok(Verdict::not_applicable("no load balancer exists before the install"));
    };
    if let Some(sign) = &record.live_cluster {
        return Ok(Verdict::not_applicable(format!("no stand-in is opened beside a live cluster: {sign}")));
    }
    let balancing = Balancing::of(fleet);
    let plane = balancing.control_planes.iter().find(|plane| plane.index == node.index);
    let plane = plane.ok_or_else(|| Missing::because("the node is no control plane"))?;
    let has_answered = balancing.answered.contains(&node.index);
    if balancing
        .control_planes
        .iter()
        .any(|other| other.serves(&target, node.index) && balancing.route_on(other.index).is_none())
    {
        return Ok(Verdict::not_applicable(format!("{target} is a control plane, not a balancer")));
    }
    let routes = balancing.routes_to(&target, node.index);
    if provider != Provider::User && !has_answered {
        return Ok(Verdict::not_applicable("the installer configures the balancer"));
    }
    if let Some(verdict) = routes.iter().find_map(|route| fault_towards(fleet, route, plane, has_answered)) {
        return Ok(verdict);
    }
    let from_balancer = |path: &&Path| {
        path.to == node.index && Some(path.port) == plane.api_port && fleet.plan.nodes[path.from].has(role::BALANCER)
    };
    let direct: Vec<&Path> = record.paths.iter().filter(from_balancer).collect();
    if let Some(path) = direct.iter().find(|path| path.state() == PathState::Broken) {
        let message = format!("the balancer {} cannot reach this node on {}/tcp", fleet.name(path.from), path.port);
        return Ok(Verdict::fail(
            message,
            format!("# Allow {}/tcp from the balancer to this node; see port.reachable", path.port),
        ));
    }
    if has_answered {
        return Ok(Verdict::pass(format!("connections to {target} arrive here")));
    }
    node.took_part_in_rehearsal()?;
    if !record.api_stand_ins.contains(&node.index) {
        return match record.listeners_allowed {
            true => Err(Missing::blocked_by(Id::PortFree, "no stand-in could listen on the API port")),
            false => Ok(Verdict::unverified("--no-rehearsal leaves the balancer's backends unproved")),
        };
    }
    if balancing.answered.is_empty()
        && reachable::judge(node).is_ok_and(|verdict| verdict.status == Status::Fail)
        && can_fail(node, reachable::CHECK.id)
    {
        return Err(Missing::blocked_by(reachable::CHECK.id, format!("nothing answered through {target}")));
    }
    let has_no_turn = |route: &&Route| route.working_server(plane).is_some() && !route.gives_a_turn_to(plane);
    let is_slow = |route: &&Route| {
        route.working_server(plane).is_some_and(|server| server.seconds_to_rise() + 2 > record.timeout_seconds)
    };
    let witness = record.endpoint_dials.values().find(|dial| dial.rotation_settled);
    Ok(match witness {
        _ if balancing.answered.is_empty() => {
            Verdict::unverified(format!("nothing answered through {target}; see lb.reachable"))
        }
        _ if routes.iter().any(has_no_turn) && direct.iter().any(|path| path.state() == PathState::Works) => {
            Verdict::pass("the balancer lists this node and reaches it, but gives it no turn while the others are up")
        }
        Some(witness) if !routes.iter().any(has_no_turn) && !routes.iter().any(is_slow) => {
            let others = some_of(witness.answers.iter().map(|&other| fleet.name(other)), 5);
            let remedy = format!(
                "# Add {}:{} to the balancer's backends, and reload it\n# If it is there as a backup, or with slow health checks, put the balancer in the inventory's haproxy group",
                node.address(),
                node.plan.api_port()?
            );
            Verdict::fail(format!("{target} rotates over {others} and leaves this node out"), remedy)
        }
        _ => Verdict::unverified(format!(
            "no connection to {target} arrived here; the balancer may pin each client to one backend"
        )),
    })
}
