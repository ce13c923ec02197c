//! What the checks of this topic share: the control planes, and the ways to them.

use std::collections::HashSet;
use std::sync::Arc;

use crate::checks::{Fleet, Node};
use crate::facts::system::sockets;
use crate::model::{Fact, Id, Missing, Protocol, msg};
use crate::plan::NodePlan;
use crate::plan::endpoint::{Endpoint, HostPort, Provider};
use crate::rehearsal::balancers::{self, ControlPlane, Route};
use crate::rehearsal::record::{EndpointDial, EndpointOutcome};

/// The control planes, and the way to them through every HAProxy that was seen.
pub struct Balancing {
    pub control_planes: Vec<ControlPlane>,
    /// In the order of their balancers.
    pub routes: Vec<Route>,
    /// The control planes whose stand-ins answered through an endpoint.
    pub answered: HashSet<usize>,
    /// Whether any node got as far as a connection to its endpoint.
    pub some_connect: bool,
}

impl Balancing {
    pub fn of(fleet: &Fleet) -> Arc<Self> {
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

    pub fn route_on(&self, node: usize) -> Option<&Route> {
        self.routes.binary_search_by_key(&node, |route| route.balancer).ok().map(|position| &self.routes[position])
    }

    /// The configurations that this node's connections to the endpoint may pass through.
    pub fn routes_to<'a>(&'a self, target: &'a HostPort, node: usize) -> Vec<&'a Route> {
        match target.is_loopback() {
            true => self.route_on(node).into_iter().collect(),
            false => self.routes.iter().filter(|route| route.endpoint == *target).collect(),
        }
    }
}

/// The node's endpoint, or `None` when it goes straight to a control plane.
pub fn balanced(node: &NodePlan) -> Fact<Option<(HostPort, Provider)>> {
    match node.endpoint()? {
        Endpoint::Direct => Ok(None),
        Endpoint::Balanced { target, provider } => Ok(Some((target, provider))),
        Endpoint::Malformed { text, .. } => {
            Err(Missing::new(msg!("the API endpoint \"{text}\" is malformed", text)).explained_by(Id::LbEndpoint))
        }
    }
}

/// Whether anything on the node listens on the endpoint's port.
pub fn is_listening(node: &Node, target: &HostPort) -> Fact<bool> {
    Ok(sockets::listening(node.readings)?
        .iter()
        .any(|socket| (socket.protocol, socket.port) == (Protocol::Tcp, target.port)))
}
