//! How each known HAProxy configuration routes the API endpoint to the control planes.

use std::cmp::Reverse;

use super::isolation::isolated;
use crate::facts::haproxy::{Config, Proxy, Server};
use crate::facts::system::network::{Network, cluster_address};
use crate::facts::system::os;
use crate::facts::{Readings, haproxy};
use crate::plan::endpoint::{Endpoint, HostPort};
use crate::plan::{NodePlan, Plan, role, setting};

/// A control plane, with every name and address by which a configuration may know it.
pub struct ControlPlane {
    pub index: usize,
    pub api_port: Option<u16>,
    aliases: Vec<String>,
    /// False when it was not logged in to, so that it may have more.
    pub aliases_are_complete: bool,
}

pub fn control_planes<'a>(plan: &Plan, readings_of: impl Fn(usize) -> Option<&'a Readings>) -> Vec<ControlPlane> {
    let describe = |(index, node): (usize, &NodePlan)| {
        let seen = isolated(|| ControlPlane::new(index, node, readings_of(index)));
        seen.unwrap_or_else(|| ControlPlane::new(index, node, None))
    };
    plan.nodes.iter().enumerate().filter(|(_, node)| node.has(role::CONTROL_PLANE)).map(describe).collect()
}

impl ControlPlane {
    fn new(index: usize, node: &NodePlan, readings: Option<&Readings>) -> Self {
        let network = readings.and_then(|readings| Network::read(readings).ok());
        let mut aliases = vec![node.name.clone(), node.login.address.clone(), cluster_address(node, readings)];
        aliases.extend(node.settings.get(setting::ADDRESS).ok().flatten());
        aliases.extend(readings.and_then(|readings| os::hostname(readings).ok()).map(String::from));
        aliases.extend(network.iter().flat_map(Network::real_addresses).map(|address| address.to_string()));
        Self { index, api_port: node.api_port().ok(), aliases, aliases_are_complete: network.is_some() }
    }

    pub fn is_known_as(&self, host: &str) -> bool {
        self.aliases.iter().any(|alias| alias.eq_ignore_ascii_case(host))
    }

    /// Whether this endpoint, dialled from the node `from`, is simply this control plane's API port.
    pub fn serves(&self, endpoint: &HostPort, from: usize) -> bool {
        self.api_port == Some(endpoint.port)
            && (self.is_known_as(&endpoint.host) || (endpoint.is_loopback() && self.index == from))
    }
}

/// The way through one node's HAProxy.
pub struct Route {
    /// The node that runs it.
    pub balancer: usize,
    pub endpoint: HostPort,
    pub frontend: Proxy,
    pub backend: Proxy,
    /// For each of the backend's servers, the control plane that it names.
    targets: Vec<Option<usize>>,
}

pub fn endpoint_of(node: &NodePlan) -> Option<HostPort> {
    match node.endpoint() {
        Ok(Endpoint::Balanced { target, .. }) => Some(target),
        _ => None,
    }
}

impl Route {
    /// `None` when the node has no readable configuration with a frontend on the endpoint's port.
    pub fn read(balancer: usize, node: &NodePlan, readings: &Readings, planes: &[ControlPlane]) -> Option<Self> {
        isolated(|| Self::parse(balancer, node, readings, planes))?
    }

    fn parse(balancer: usize, node: &NodePlan, readings: &Readings, control_planes: &[ControlPlane]) -> Option<Self> {
        let endpoint = endpoint_of(node)?;
        let config: Config = haproxy::config(readings, haproxy::instance_for(readings, endpoint.port).ok()?).ok()??;
        let frontend = config.frontend_on(&endpoint.host, endpoint.port)?;
        let target_of = |server: &Server| {
            let addresses = haproxy::resolved(readings, &server.host);
            let hosts = if addresses.is_empty() { vec![server.host.as_str()] } else { addresses };
            let is_here = |host: &&str| HostPort { host: (*host).to_owned(), port: 0 }.is_loopback();
            let names = |plane: &&ControlPlane| {
                hosts.iter().any(|host| plane.is_known_as(host) || (is_here(host) && plane.index == balancer))
            };
            control_planes.iter().find(names).map(|plane| plane.index)
        };
        let mut backends: Vec<&Proxy> = config.backends_of(frontend).collect();
        backends.sort_by_key(|backend| Reverse(backend.servers.iter().filter_map(target_of).count()));
        let mut backend = backends.first().copied().cloned().unwrap_or_default();
        // A control plane that only a `use_backend` rule leads to is as good as a backup.
        let spares =
            backends.iter().skip(1).flat_map(|other| &other.servers).filter(|server| target_of(server).is_some());
        backend.servers.extend(spares.cloned().map(Server::into_backup));
        let targets = backend.servers.iter().map(target_of).collect();
        Some(Self { balancer, frontend: frontend.clone(), endpoint, backend, targets })
    }

    pub fn servers_for(&self, control_plane: usize) -> impl Iterator<Item = &Server> {
        let named = self.backend.servers.iter().zip(&self.targets);
        named.filter(move |(_, target)| **target == Some(control_plane)).map(|(server, _)| server)
    }

    pub fn port_of(&self, server: &Server) -> u16 {
        server.port.unwrap_or(self.endpoint.port)
    }

    /// The enabled server that leads to this control plane's API port.
    pub fn working_server(&self, plane: &ControlPlane) -> Option<&Server> {
        self.servers_for(plane.index).find(|server| !server.disabled && Some(self.port_of(server)) == plane.api_port)
    }

    /// The servers that are no control plane, as far as is known.
    pub fn strangers(&self) -> impl Iterator<Item = &Server> {
        self.backend.servers.iter().zip(&self.targets).filter(|(_, target)| target.is_none()).map(|(server, _)| server)
    }

    /// Whether a client that keeps dialling can expect to reach this control plane.
    pub fn gives_a_turn_to(&self, plane: &ControlPlane) -> bool {
        self.backend.rotates()
            && (self.backend.is_dynamic || self.working_server(plane).is_some_and(|server| !server.backup))
    }
}
