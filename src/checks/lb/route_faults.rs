//! What is wrong with the way through one HAProxy configuration.

use std::net::IpAddr;

use crate::checks::Fleet;
use crate::facts::haproxy;
use crate::plan::endpoint::HostPort;
use crate::rehearsal::balancers::{ControlPlane, Route};
use crate::util::humanize::some_of;
use crate::verdict::Verdict;

pub const RESTART: &str = "systemctl restart haproxy";

pub fn edit(path: &str, message: String, change: &str) -> Verdict {
    Verdict::fail(message, format!("# In {path}: {change}\n{RESTART}"))
}

pub fn faults_of_the_way(route: &Route, target: &HostPort, holds_address: bool, path: &str) -> Vec<Verdict> {
    let (frontend, backend) = (&route.frontend, &route.backend);
    let binds = || frontend.binds.iter().filter(|bind| bind.ports.contains(&target.port));
    let misses_endpoint = |host: &str| match (host.parse::<IpAddr>(), target.ip()) {
        (Ok(bound), _) if bound.is_loopback() != target.is_loopback() => true,
        (Ok(bound), Some(wanted)) => holds_address && bound != wanted,
        _ => false,
    };
    let mut faults = Vec::new();
    if binds().all(|bind| misses_endpoint(&bind.host)) {
        let bound = binds().next().map_or("", |bind| &bind.host);
        faults.push(edit(
            path,
            format!("the frontend {} binds {bound}, not the endpoint {target}", frontend.name),
            &format!("bind *:{}", target.port),
        ));
    }
    if let Some(proxy) = [frontend, backend].into_iter().find(|proxy| proxy.is_http) {
        let message = format!("{} is in mode http, which cannot carry the API server's TLS", proxy.name);
        faults.push(edit(
            path,
            message,
            &format!("set \"mode tcp\" in the frontend {} and its backend", frontend.name),
        ));
    } else if binds().all(|bind| bind.ends_tls) || backend.servers.iter().any(|server| server.wraps_in_tls) {
        let message = "HAProxy handles TLS itself, so the kubelets' certificates never reach the API server".to_owned();
        faults.push(edit(
            path,
            message,
            "remove \"ssl\" from the bind and server lines; \"check-ssl\" is enough for health checks",
        ));
    }
    if backend.servers.iter().any(|server| server.sends_proxy_header) {
        faults.push(edit(
            path,
            "the API server does not understand send-proxy".into(),
            "remove \"send-proxy\" from the server lines",
        ));
    }
    let checks_in_plain = |server: &haproxy::Server| {
        server.checked && !server.checks_with_tls && !server.wraps_in_tls && server.check_port.is_none()
    };
    if backend.checks_by_http && backend.servers.iter().any(checks_in_plain) {
        let remedy = format!("# In {path}: add \"check-ssl verify none\" to the server lines\n{RESTART}");
        faults.push(Verdict::risk(
            "httpchk speaks plain HTTP to the API port, which a real API server answers with 400",
            remedy,
        ));
    }
    faults
}

/// What is wrong with a configuration's entry for one control plane.
pub fn fault_towards(fleet: &Fleet, route: &Route, plane: &ControlPlane, has_answered: bool) -> Option<Verdict> {
    let (name, balancer, api_port) = (fleet.name(plane.index), fleet.name(route.balancer), plane.api_port?);
    if route.working_server(plane).is_some() {
        return None;
    }
    let line =
        format!("server {name} {} check", HostPort { host: fleet.address(plane.index).to_owned(), port: api_port });
    let remedy = format!(
        "# On {balancer}, give the backend {} this line, then restart HAProxy:\n#   {line}",
        route.backend.name
    );
    // A server that names no known address may still be this node, by way of NAT or a name that we cannot see.
    let may_be_a_stranger = route.backend.is_dynamic
        || (route.strangers().next().is_some() && (has_answered || !plane.aliases_are_complete));
    let message = match route.servers_for(plane.index).next() {
        Some(server) if server.disabled => format!("{name} is disabled in HAProxy's backend {}", route.backend.name),
        Some(server) => format!(
            "HAProxy forwards to port {} of {name}, but its API server will listen on {api_port}",
            route.port_of(server)
        ),
        None if may_be_a_stranger && has_answered => return None,
        None if may_be_a_stranger => {
            return Some(Verdict::unverified(format!("cannot tell whether one of HAProxy's servers is {name}")));
        }
        None => format!("the control plane {name} is missing from HAProxy's backend {}", route.backend.name),
    };
    let strangers =
        route.strangers().map(|server| format!("server {} ({}) is no control plane", server.name, server.host));
    Some(Verdict::fail(message.trim_end(), remedy).evidence(strangers))
}

pub fn without_backend(route: &Route, path: &str) -> Option<Verdict> {
    let name = &route.frontend.name;
    let change = format!("give the frontend {name} a \"default_backend\" that lists the control planes");
    (!route.frontend.serves && route.frontend.backends.is_empty())
        .then(|| edit(path, format!("the frontend {name} names no backend"), &change))
}

/// Without a health check, a server gets its share of the connections whether it answers or not.
pub fn stray_servers(route: &Route, planes: &[ControlPlane], path: &str) -> Option<Verdict> {
    let are_all_listed = planes.iter().all(|plane| route.working_server(plane).is_some());
    let strays =
        route.strangers().filter(|server| are_all_listed && !(server.checked || server.backup || server.disabled));
    let strays = Some(some_of(strays.map(|server| format!("{} ({})", server.name, server.host)), 3))
        .filter(|list| !list.is_empty())?;
    Some(Verdict::risk(
        format!("HAProxy also forwards to {strays}, which is no control plane and has no health check"),
        format!("# In {path}: remove that server line, or add \"check\" to it\n{RESTART}"),
    ))
}
