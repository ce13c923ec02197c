//! What is wrong with the way through one HAProxy configuration.

use std::net::IpAddr;

use crate::checks::Fleet;
use crate::facts::haproxy;
use crate::model::{Code, Finding, Findings, Message, causes, msg};
use crate::plan::endpoint::HostPort;
use crate::rehearsal::balancers::{ControlPlane, Route};
use crate::util::shell::quote;

causes!(
    /// This and the next three are about a control plane, by its name, on whichever host they are seen.
    BackendMissing,
    BackendDisabled,
    BackendPortWrong,
    BackendUnidentified,
    BackendStray,
    FrontendAddressWrong,
    FrontendWithoutBackend,
    BalancerInHttpMode,
    BalancerEndsTls,
    BalancerSendsProxyHeader,
);

/// A restart on a faulty file would stop a balancer that works.
pub fn restart(path: &str) -> String {
    format!("haproxy -c -f {} && systemctl restart haproxy", quote(path))
}

pub fn start(path: &str) -> String {
    format!("{} && systemctl enable haproxy", restart(path))
}

/// A failure that `change` to the file puts right.
pub fn edit(cause: impl Into<Code>, path: &str, message: Message, change: Message) -> Finding {
    Finding::fail(cause, message, msg!("# In {path}: {change}\n{restart}", path, change, restart = restart(path)))
}

pub fn faults_of_the_way(route: &Route, target: &HostPort, holds_address: bool, path: &str) -> Findings {
    let (frontend, backend) = (&route.frontend, &route.backend);
    let binds = || frontend.binds.iter().filter(|bind| bind.ports.contains(&target.port));
    let misses_endpoint = |host: &str| match (host.parse::<IpAddr>(), target.ip()) {
        (Ok(bound), _) if bound.is_loopback() != target.is_loopback() => true,
        (Ok(bound), Some(wanted)) => holds_address && bound != wanted,
        _ => false,
    };
    let (mut faults, name) = (Findings::default(), &frontend.name);
    if binds().all(|bind| misses_endpoint(&bind.host)) {
        let bound = binds().next().map_or("", |bind| &bind.host);
        let message = msg!("the frontend {name} binds {bound}, not the endpoint {target}", name, bound, target);
        faults.add(edit(
            Cause::FrontendAddressWrong,
            path,
            message,
            msg!("change the frontend's bind line to \"bind *:{port}\"", port = target.port),
        ));
    }
    if let Some(proxy) = [frontend, backend].into_iter().find(|proxy| proxy.is_http) {
        let message = msg!("{proxy} is in mode http, which cannot carry the API server's TLS", proxy = proxy.name);
        let change = msg!("set \"mode tcp\" in the frontend {name} and its backend", name);
        faults.add(edit(Cause::BalancerInHttpMode, path, message, change));
    } else if binds().all(|bind| bind.ends_tls) || backend.servers.iter().any(|server| server.wraps_in_tls) {
        let message = msg!("HAProxy handles TLS itself, so the kubelets' certificates never reach the API server");
        let change = msg!("remove \"ssl\" from the bind and server lines; \"check-ssl\" is enough for health checks");
        faults.add(edit(Cause::BalancerEndsTls, path, message, change));
    }
    if backend.servers.iter().any(haproxy::Server::sends_proxy_header) {
        let message = msg!("HAProxy forwards with send-proxy, which the API server does not understand");
        let change = msg!("remove \"send-proxy\" from the server lines");
        faults.add(edit(Cause::BalancerSendsProxyHeader, path, message, change));
    }
    faults
}

/// What is wrong with a configuration's entry for one control plane.
pub fn fault_towards(fleet: &Fleet, route: &Route, plane: &ControlPlane, has_answered: bool) -> Option<Finding> {
    let (name, balancer, api_port) = (fleet.name(plane.index), fleet.name(route.balancer), plane.api_port?);
    if route.working_server(plane).is_some() {
        return None;
    }
    let line =
        format!("server {name} {} check", HostPort { host: fleet.address(plane.index).to_owned(), port: api_port });
    let backend = &route.backend.name;
    let remedy = msg!(
        "# On {balancer}, give the backend {backend} this line, then restart HAProxy once `haproxy -c` accepts the file:\n#   {line}",
        balancer,
        backend,
        line
    );
    // A server that names no known address may still be this node, by way of NAT or a name that we cannot see.
    let may_be_a_stranger = route.backend.is_dynamic
        || (route.strangers().next().is_some() && (has_answered || !plane.aliases_are_complete));
    let (cause, message) = match route.servers_for(plane.index).next() {
        Some(server) if server.disabled => {
            (Cause::BackendDisabled, msg!("{name} is disabled in HAProxy's backend {backend}", name, backend))
        }
        Some(server) => (
            Cause::BackendPortWrong,
            msg!(
                "HAProxy forwards to port {port} of {name}, but its API server will listen on {api_port}",
                port = route.port_of(server),
                name,
                api_port
            ),
        ),
        None if may_be_a_stranger && has_answered => return None,
        None if may_be_a_stranger => {
            let message = msg!("cannot tell whether one of HAProxy's servers is {name}", name);
            return Some(Finding::unverified(Cause::BackendUnidentified, message).about(name));
        }
        None if backend.is_empty() => {
            (Cause::BackendMissing, msg!("the control plane {name} is missing from HAProxy's backend", name))
        }
        None => (
            Cause::BackendMissing,
            msg!("the control plane {name} is missing from HAProxy's backend {backend}", name, backend),
        ),
    };
    let strangers =
        route.strangers().map(|server| msg!("server {server} is no control plane", server = name_and_host(server)));
    Some(Finding::fail(cause, message, remedy).about(name).evidence(strangers))
}

fn name_and_host(server: &haproxy::Server) -> String {
    format!("{} ({})", server.name, server.host)
}

pub fn without_backend(route: &Route, path: &str) -> Option<Finding> {
    let name = &route.frontend.name;
    let change = msg!("give the frontend {name} a \"default_backend\" that lists the control planes", name);
    (!route.frontend.serves && route.frontend.backends.is_empty())
        .then(|| edit(Cause::FrontendWithoutBackend, path, msg!("the frontend {name} names no backend", name), change))
}

/// Without a health check, a server gets its share of the connections whether it answers or not.
pub fn stray_servers(route: &Route, planes: &[ControlPlane], path: &str) -> Option<Finding> {
    let are_all_listed = planes.iter().all(|plane| route.working_server(plane).is_some());
    let strays =
        route.strangers().filter(|server| are_all_listed && !(server.checked || server.backup || server.disabled));
    let strays: Vec<String> = strays.map(name_and_host).collect();
    let message = msg!(
        "HAProxy also forwards to {strays}, which is no control plane and has no health check",
        strays = Message::some_of(&strays, 3)
    );
    let change = msg!("remove that server line, or add \"check\" to it");
    let found = edit(Cause::BackendStray, path, message, change).about(strays.join(", "));
    (!strays.is_empty()).then(|| found.fails_only_if(false))
}
