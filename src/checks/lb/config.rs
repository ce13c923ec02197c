use super::route_faults::{RESTART, edit, fault_towards, faults_of_the_way, stray_servers, without_backend};
use super::{Balancing, balanced, is_listening};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::network::Network;
use crate::facts::system::processes;
use crate::facts::{Reading, haproxy};
use crate::model::{Fact, Id};
use crate::plan::endpoint::{HostPort, Provider};
use crate::plan::{role, setting};
use crate::rehearsal::balancers::{ControlPlane, endpoint_of};
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::LbConfig,
    title: "HAProxy runs, and is configured for this cluster",
    doc: "\
## What it checks
Where HAProxy runs, or is expected because the host is in a balancer group, reads the files that its process was given
with `-f`, in a container too. Fails when HAProxy is not running, `haproxy -c` refuses the files, no frontend listens
on the endpoint's port, the way is not plain `mode tcp`, or a control plane is missing or has the wrong port. Warns
about a health check that a real API server would fail, and about a server without one that is no control plane.

## Why it matters
Every backend is down before an install, so none of these faults shows until the kubelets fail to connect.

## How to fix
Correct the named line, validate with `haproxy -c -f FILE`, and restart HAProxy.",
    roles: role::MEMBERS_AND_BALANCERS,
    needs: &[Need::Fact(&super::PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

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
    let path = path.or(node.settings.get(setting::HAPROXY_CONFIG)?).unwrap_or_default();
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
            match without_backend(route, &path) {
                Some(verdict) => found.chain([verdict]).collect(),
                None => found
                    .chain(balancing.control_planes.iter().filter_map(towards))
                    .chain(stray_servers(route, &balancing.control_planes, &path))
                    .collect(),
            }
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
