//! Which nodes dial the API endpoint, and what they wait for.

use std::collections::HashSet;
use std::time::Duration;

use super::balancers::{self, ControlPlane, Route};
use super::listener::word;
use crate::collect::NodeConnection;
use crate::facts::Readings;
use crate::facts::system::sockets;
use crate::model::Protocol;
use crate::plan::endpoint::{Endpoint, HostPort, Provider};
use crate::plan::{NodePlan, Plan};

/// What is known of the API endpoints before any is dialled.
pub struct Endpoints {
    pub control_planes: Vec<ControlPlane>,
    routes: Vec<Route>,
    /// Endpoints that the installer will provide, and at which nothing listens yet.
    pub vacant: HashSet<HostPort>,
}

/// `name` goes into the TLS greeting in place of the target's host, since a balancer may route by it.
pub fn dial_job(target: &HostPort, name: Option<&str>, patience: Duration, wanted: &[usize]) -> String {
    let wanted: String = wanted.iter().map(|index| format!(" {index}")).collect();
    let (host, name) = (word(&target.host), word(name.unwrap_or(&target.host)));
    format!("endpoint {host} {} {name} {}{wanted}", target.port, patience.as_secs_f32())
}

impl Endpoints {
    pub fn read(plan: &Plan, connections: &[NodeConnection]) -> Self {
        let readings_of = |index| {
            connections
                .binary_search_by_key(&index, |connection| connection.index)
                .ok()
                .map(|at| connections[at].readings())
        };
        let control_planes = balancers::control_planes(plan, readings_of);
        let route = |connection: &NodeConnection| {
            Route::read(connection.index, &plan.nodes[connection.index], connection.readings(), &control_planes)
        };
        Self { routes: connections.iter().filter_map(route).collect(), control_planes, vacant: HashSet::new() }
    }

    /// The endpoint that this node's kubelet will dial, unless it is known that nothing is there yet.
    pub fn target(&self, node: &NodePlan, readings: &Readings) -> Option<(HostPort, Provider)> {
        let Ok(Endpoint::Balanced { target, provider }) = node.endpoint() else { return None };
        let is_vacant = match provider {
            Provider::User => false,
            _ if target.is_loopback() => {
                let address = target.ip().or(Some([127, 0, 0, 1].into()));
                !sockets::listening(readings)
                    .ok()?
                    .iter()
                    .any(|socket| socket.covers(Protocol::Tcp, address, target.port))
            }
            _ => self.vacant.contains(&target),
        };
        (node.runs_kubelet() && !node.has_joined && !is_vacant).then_some((target, provider))
    }

    /// The stand-ins that this node keeps dialling for. Only control planes do, since a few witnesses are enough,
    /// and not for one that the configuration gives no turn.
    pub fn awaited(&self, node: usize, target: &HostPort, stand_ins: &[usize]) -> Vec<usize> {
        let is_in_the_way =
            |route: &&Route| route.endpoint == *target && (!target.is_loopback() || route.balancer == node);
        let routes: Vec<&Route> = self.routes.iter().filter(is_in_the_way).collect();
        let is_direct = self.control_planes.iter().any(|plane| plane.serves(target, node));
        if is_direct || !self.control_planes.iter().any(|plane| plane.index == node) {
            return Vec::new();
        }
        let listening = self.control_planes.iter().filter(|plane| stand_ins.contains(&plane.index));
        listening
            .filter(|plane| routes.iter().all(|route| route.gives_a_turn_to(plane)))
            .map(|plane| plane.index)
            .collect()
    }

    pub fn checks_with_certificate(&self, node: usize) -> bool {
        self.routes.iter().flat_map(|route| route.servers_for(node)).any(|server| server.has_client_certificate)
    }

    /// Other ports on which a balancer checks this control plane's health.
    pub fn health_ports(&self, node: usize) -> Vec<u16> {
        let mut ports: Vec<u16> = self
            .routes
            .iter()
            .flat_map(|route| route.servers_for(node))
            .filter_map(|server| server.check_port)
            .chain(self.routes.iter().filter_map(|route| route.backend.health_check.connect.as_ref()?.port))
            .collect();
        ports.sort_unstable();
        ports.dedup();
        ports
    }
}
