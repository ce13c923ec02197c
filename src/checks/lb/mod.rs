//! `lb.*`: the way from a kubelet to the API servers.

mod backends;
mod config;
mod endpoint;
mod reachable;
mod route_faults;
mod vip;

use std::collections::HashSet;
use std::sync::Arc;

use super::{Check, Fleet, Node};
use crate::facts::haproxy::PROBE;
use crate::facts::system::sockets;
use crate::model::{Fact, Id, Missing, Protocol};
use crate::plan::NodePlan;
use crate::plan::endpoint::{Endpoint, HostPort, Provider};
use crate::rehearsal::balancers;
use crate::rehearsal::balancers::{ControlPlane, Route};
use crate::rehearsal::record::{EndpointDial, EndpointOutcome};

pub const CHECKS: &[Check] = &[endpoint::CHECK, reachable::CHECK, backends::CHECK, config::CHECK, vip::CHECK];

/// The control planes, and the way to them through every HAProxy that was seen.
struct Balancing {
    control_planes: Vec<ControlPlane>,
    /// In the order of their balancers.
    routes: Vec<Route>,
    /// The control planes whose stand-ins answered through an endpoint.
    answered: HashSet<usize>,
    /// Whether any node got as far as a connection to its endpoint.
    some_connect: bool,
}

impl Balancing {
    fn of(fleet: &Fleet) -> Arc<Self> {
        fleet.once(|| {
            let control_planes =
                balancers::control_planes(fleet.plan, |index| Some(&fleet.snapshot.nodes[index].as_ref()?.readings));
            let routes = fleet
                .nodes()
                .filter_map(|node| Route::read(node.index, node.plan, node.readings, &control_planes))
                .collect();
            let answered =
                fleet.snapshot.rehearsal.endpoint_dials.values().flat_map(|dial| dial.answers.clone()).collect();
            let connects = |dial: &EndpointDial| {
                !dial.answers.is_empty()
                    || !matches!(dial.other, Some(EndpointOutcome::NoConnection(_) | EndpointOutcome::Untried(_)))
            };
            let some_connect = fleet.snapshot.rehearsal.endpoint_dials.values().any(connects);
            Self { control_planes, routes, answered, some_connect }
        })
    }

    fn route_on(&self, node: usize) -> Option<&Route> {
        self.routes.binary_search_by_key(&node, |route| route.balancer).ok().map(|position| &self.routes[position])
    }

    /// The configurations that this node's connections to the endpoint may pass through.
    fn routes_to<'a>(&'a self, target: &'a HostPort, node: usize) -> Vec<&'a Route> {
        match target.is_loopback() {
            true => self.route_on(node).into_iter().collect(),
            false => self.routes.iter().filter(|route| route.endpoint == *target).collect(),
        }
    }
}

/// The node's endpoint, or `None` when it goes straight to a control plane.
fn balanced(node: &NodePlan) -> Fact<Option<(HostPort, Provider)>> {
    match node.endpoint()? {
        Endpoint::Direct => Ok(None),
        Endpoint::Balanced { target, provider } => Ok(Some((target, provider))),
        Endpoint::Malformed { text, .. } => {
            Err(Missing::blocked_by(Id::LbEndpoint, format!("the API endpoint \"{text}\" is malformed")))
        }
    }
}

/// Whether anything on the node listens on the endpoint's port.
fn is_listening(node: &Node, target: &HostPort) -> Fact<bool> {
    Ok(sockets::listening(node.readings)?
        .iter()
        .any(|socket| (socket.protocol, socket.port) == (Protocol::Tcp, target.port)))
}
