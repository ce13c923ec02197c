use std::net::IpAddr;

use super::{Balancing, balanced, is_listening};
use crate::checks::{Check, Fleet, Judge, Node};
use crate::facts::Reading;
use crate::facts::network::Network;
use crate::facts::{Fact, haproxy, processes};
use crate::plan::endpoint::{HostPort, Provider};
use crate::plan::role;
use crate::probe::quote;
use crate::rehearsal::balancers::{ControlPlane, Route, endpoint_of};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: "lb.config",
    title: "HAProxy runs, and is configured for this cluster",
    doc: "\
## What it checks
Where HAProxy runs, or is expected because the host is in a balancer group, reads the files that its process was given
with `-f`, in a container too. Fails when HAProxy is not running, `haproxy -c` refuses the files, no frontend listens
on the endpoint's port, the way is not plain `mode tcp`, or a control plane is missing or has the wrong port. Warns
about a health check that a real API server would fail.

## Why it matters
Every backend is down before an install, so none of these faults shows until the kubelets fail to connect.

## How to fix
Correct the named line, validate with `haproxy -c -f FILE`, and restart HAProxy.",
    roles: role::MEMBERS_AND_BALANCERS,
    probes: &[&super::PROBE],
    judge: Judge::Node(judge),
    ..Check::BASE
};

const RESTART: &str = "systemctl restart haproxy";

fn judge(node: &Node) -> Fact<Verdict> {
    let readings = node.readings;
    let is_running = !haproxy::instances(readings)?.is_empty();
    let is_balancer = node.plan.has(role::BALANCER);
    let on_loopback =
        || endpoint_of(node.plan).is_some_and(|target| target.is_loopback()) && node.plan.has_any(role::KUBELETS);
    if !is_running && !is_balancer && !on_loopback() {
        return Ok(Verdict::not_applicable("HAProxy neither runs nor is expected here"));
    }
    let Some((target, provider)) = balanced(node.plan)? else {
        return Ok(Verdict::not_applicable("the inventory names no API endpoint for a balancer to serve"));
    };
    let balancing = Balancing::of(node.fleet);
    let route = balancing.route_on(node.index);
    let is_listening = is_listening(node, &target)?;
    let is_own_api_port =
        balancing.control_planes.iter().any(|plane| plane.index == node.index && plane.serves(&target, node.index));
    let is_expected = provider == Provider::User
        && match target.is_loopback() {
            // Nothing says that a loopback proxy is HAProxy, unless some node has one.
            true => on_loopback() && !is_own_api_port && (is_running || !balancing.routes.is_empty()),
            false => is_balancer || (holds_address(node, &target) && !is_own_api_port),
        };
    if !is_expected && (route.is_none() || !is_running) {
        return Ok(Verdict::not_applicable("no HAProxy on this node has to serve the API endpoint before the install"));
    }
    let pid = haproxy::instance_for(readings, target.port)?;
    let config = haproxy::config(readings, pid)?;
    let is_conditional = config.as_ref().is_some_and(|config| config.is_conditional);
    if is_listening && (!is_running || (route.is_none() && !is_conditional && config.is_some() && !is_balancer)) {
        return Ok(Verdict::not_applicable("another program serves the endpoint"));
    }
    let arguments = if is_running { processes::command_line(readings, pid)? } else { Vec::new() };
    let path = haproxy::config_paths(&arguments).first().map(|path| (*path).to_owned());
    let path = path.or(node.settings.text("haproxy_config")?).unwrap_or_default();
    let mut faults = Vec::new();
    if !is_running {
        let install = if readings.tool("haproxy")?.is_some() { "" } else { "# Install HAProxy first\n" };
        let message = format!("HAProxy is not running, so nothing listens on {target}");
        faults.push(Verdict::fail(message, format!("{install}systemctl enable --now haproxy")));
    }
    // The service's environment, which a configuration may draw on, is not ours.
    let invalidity = (config.is_some() && !is_conditional).then(|| invalidity(node, pid, &path)).transpose()?.flatten();
    let found = match (route, invalidity) {
        (_, Some(verdict)) => vec![verdict],
        (None, None) if !is_running && target.is_loopback() => Vec::new(),
        (None, None) if config.is_some() => {
            let change = format!("add a frontend with \"bind *:{}\" and \"mode tcp\"", target.port);
            vec![edit(&path, format!("{path} has no frontend on port {}", target.port), &change)]
        }
        (None, None) => {
            vec![edit(&path, format!("{path} does not exist"), "configure a TCP frontend for the API servers")]
        }
        (Some(route), None) => {
            let not_loaded =
                format!("HAProxy runs but does not listen on port {}: it has not loaded {path}", target.port);
            let towards = |plane: &ControlPlane| {
                fault_towards(node.fleet, route, plane, balancing.answered.contains(&plane.index))
            };
            let found = (is_running && !is_listening).then(|| Verdict::fail(not_loaded, RESTART)).into_iter();
            let found = found.chain(faults_of_the_way(route, &target, holds_address(node, &target), &path));
            found.chain(balancing.control_planes.iter().filter_map(towards)).collect()
        }
    };
    if is_conditional && is_listening && !found.is_empty() {
        let message =
            format!("{path} depends on variables or .if blocks, so only lb.reachable can tell whether it works");
        return Ok(Verdict::unverified(message)
            .evidence(found.into_iter().map(|fault| format!("as written: {}", fault.message))));
    }
    let pass = || Verdict::pass(format!("HAProxy forwards port {} to every control plane", target.port));
    let verdict = Verdict::combine(faults.into_iter().chain(found))
        .unwrap_or_else(pass)
        .evidence([format!("configuration: {path}")]);
    // What the installer is about to rewrite does not stand in its way.
    Ok(match (provider, verdict.remedy.clone()) {
        (Provider::Installer, Some(remedy)) if !target.is_loopback() => {
            Verdict::installer_repairs(verdict.message, remedy)
        }
        _ => verdict,
    })
}

fn holds_address(node: &Node, target: &HostPort) -> bool {
    Network::read(node.readings).is_ok_and(|network| network.real_addresses().any(|own| Some(own) == target.ip()))
}

fn edit(path: &str, message: String, change: &str) -> Verdict {
    Verdict::fail(message, format!("# In {path}: {change}\n{RESTART}"))
}

fn invalidity(node: &Node, pid: u32, path: &str) -> Fact<Option<Verdict>> {
    let validation = haproxy::validation(node.readings, pid)?;
    if validation.timed_out() || [0, Reading::ABSENT, Reading::NO_PROGRAM].contains(&validation.code) {
        return Ok(None);
    }
    if !node.readings.root {
        return Err(node.readings.denied(format!("cannot validate {path}")));
    }
    let alerts = validation
        .text
        .lines()
        .filter(|line| line.contains("ALERT"))
        .map(|line| line.split_once(" : ").map_or(line, |(_, text)| text));
    let remedy = format!("# Correct the file until this accepts it:\nhaproxy -c -f {}", quote(path));
    Ok(Some(Verdict::fail(format!("{path} is invalid"), remedy).evidence(alerts)))
}

fn faults_of_the_way(route: &Route, target: &HostPort, holds_address: bool, path: &str) -> Vec<Verdict> {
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
pub(super) fn fault_towards(fleet: &Fleet, route: &Route, plane: &ControlPlane, has_answered: bool) -> Option<Verdict> {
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
