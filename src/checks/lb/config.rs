//! `lb.config`

use std::collections::BTreeSet;

use super::balancing::{Balancing, balanced, is_listening};
use super::health_check;
use super::route_faults::{
    self, edit, fault_towards, faults_of_the_way, restart, start, stray_servers, without_backend,
};
use super::sockets;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::haproxy::Config;
use crate::facts::haproxy::{self, Validation};
use crate::facts::system::network::Network;
use crate::facts::system::os::install_command;
use crate::model::Code;
use crate::model::{Fact, Finding, Findings, Grade, Id, Message, causes, msg};
use crate::plan::endpoint::{HostPort, Provider};
use crate::plan::{role, setting};
use crate::rehearsal::balancers::{ControlPlane, Route, endpoint_of};
use crate::util::shell::quote;

causes!(
    HaproxyNotRunning,
    HaproxyConfigAbsent,
    HaproxyConfigInvalid,
    HaproxyConfigNotLoaded,
    HaproxyConfigConditional,
    HaproxyConfigUnread,
    HaproxyConfigUnvalidated,
    FrontendMissing,
);

pub const CHECK: Check = Check {
    id: Id::LbConfig,
    title: "HAProxy runs, and is configured for this cluster",
    doc: "\
## What it checks
Where HAProxy runs, or is expected because the host is in a balancer group, reads the files that its process was given
with `-f`, in a container too. Fails when HAProxy is not running, `haproxy -c` refuses the files, no frontend listens on
the endpoint's port (the result names the ports that are bound instead), the way is not plain `mode tcp`, or a control
plane is missing or has the wrong port. It also fails on a health check that the API server, as this inventory
configures it, would refuse; on a `bind` to an address that the node does not hold, while `ip_nonlocal_bind` is off; and
on a port that SELinux keeps from HAProxy. Warns about a server that is no control plane and has no health check. A
stopped HAProxy's files are those of its unit.

It never passes unless `haproxy -c` has accepted the files. They are read and validated with the rights of HAProxy's
process, and a container's program is not run; what that leaves open is a warning.

## Why it matters
Every backend is down before an install, so none of these faults shows until the kubelets fail to connect.

## How to fix
Correct the named line, validate with `haproxy -c -f FILE`, and restart HAProxy.",
    roles: role::MEMBERS_AND_BALANCERS,
    needs: &[Need::Fact(&haproxy::PROBE)],
    causes: &[Cause::CODES, route_faults::Cause::CODES, health_check::Cause::CODES, sockets::Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Findings> {
    let skip = |why| Ok(Finding::not_applicable(why).into());
    let readings = node.readings;
    let is_running = !haproxy::instances(readings)?.is_empty();
    let is_balancer = node.plan.has(role::BALANCER);
    let on_loopback = endpoint_of(node.plan).is_some_and(|target| target.is_loopback()) && node.plan.runs_kubelet();
    if !is_running && !is_balancer && !on_loopback {
        return skip(msg!("HAProxy neither runs nor is expected here"));
    }
    let Some((target, provider)) = balanced(node.plan)? else {
        return skip(msg!("the inventory names no API endpoint for a balancer to serve"));
    };
    let balancing = Balancing::of(node.fleet);
    let route = balancing.route_on(node.index);
    let is_listening = is_listening(node, &target)?;
    let is_own_api_port =
        balancing.control_planes.iter().any(|plane| plane.index == node.index && plane.serves(&target, node.index));
    let is_expected = provider == Provider::User
        && match target.is_loopback() {
            // Nothing says that a loopback proxy is HAProxy, unless some node has one.
            true => on_loopback && !is_own_api_port && (is_running || !balancing.routes.is_empty()),
            false => is_balancer || (!is_own_api_port && holds_address(node, &target)?),
        };
    if !is_expected && (route.is_none() || !is_running) {
        haproxy::ensure_config_was_read(readings, target.port)?;
        return skip(msg!("no HAProxy on this node has to serve the API endpoint before the install"));
    }
    if is_listening && !is_running {
        return skip(msg!("another program serves the endpoint"));
    }
    let pid = haproxy::instance_for(readings, target.port)?;
    let usual = node.settings.get(setting::HAPROXY_CONFIG)?.unwrap_or_default();
    let paths =
        if is_running { haproxy::config_paths(readings, pid)? } else { haproxy::paths_at_start(readings, &usual) };
    let path = paths.into_iter().next().unwrap_or(usual);
    let instance = Instance { node, target: &target, route, pid, path: &path, is_running, is_listening };
    let mut found = Findings::from(instance.faults());
    let keeps_it_down = |code| {
        [sockets::Cause::BindAddressNotLocal, sockets::Cause::SelinuxDeniesHaproxy].map(Code::from).contains(&code)
    };
    if !is_running && !found.iter().filter_map(|finding| finding.code).any(keeps_it_down) {
        found = Findings::from_iter([not_running(node, &target, &path).into(), found]);
    }
    // What the installer is about to rewrite does not stand in its way.
    let is_rewritten = provider == Provider::Installer && !target.is_loopback();
    let found = found.or_pass(msg!("HAProxy forwards port {port} to every control plane", port = target.port));
    Ok(found.map(|finding| finding.repaired_if(is_rewritten).evidence([msg!("configuration: {path}", path)])))
}

fn holds_address(node: &Node, target: &HostPort) -> Fact<bool> {
    let Some(address) = target.ip() else { return Ok(false) };
    Ok(Network::read(node.readings)?.real_addresses().any(|own| own == address))
}

fn not_running(node: &Node, target: &HostPort, path: &str) -> Finding {
    let remedy = match haproxy::is_installed(node.readings) {
        Ok(false) => format!("{}\n{}", install_command(node.readings, ["haproxy"; 3]), start(path)),
        _ => start(path),
    };
    let message = msg!("HAProxy is not running, so nothing listens on {target}", target);
    Finding::fail(Cause::HaproxyNotRunning, message, remedy)
}

/// The HAProxy that should serve the endpoint, running or not.
struct Instance<'a> {
    node: &'a Node<'a>,
    target: &'a HostPort,
    route: Option<&'a Route>,
    pid: u32,
    path: &'a str,
    is_running: bool,
    is_listening: bool,
}

impl Instance<'_> {
    fn faults(&self) -> Fact<Findings> {
        let Self { node, path, .. } = *self;
        if haproxy::is_withheld(node.readings, self.pid) {
            let message = msg!("{path} was not read: HAProxy's process names it, but has no right to read it", path);
            let remedy = msg!(
                "# If the file is HAProxy's, let its user read it, or name it in your profile's setting {variable}",
                variable = node.fleet.plan.variable_for(setting::HAPROXY_CONFIG)
            );
            return Ok(Finding::unverified(Cause::HaproxyConfigUnread, message).remedy(remedy).into());
        }
        let config = haproxy::config(node.readings, self.pid)?;
        let is_conditional = config.as_ref().is_some_and(|config| config.is_conditional);
        let may_be_anothers = self.is_listening && !node.plan.has(role::BALANCER);
        let lacks_frontend = config.as_ref().is_some_and(|config| !config.proxies.is_empty()) && self.route.is_none();
        if may_be_anothers && lacks_frontend && !is_conditional {
            return Ok(Finding::not_applicable(msg!("another program serves the endpoint")).into());
        }
        let mut found = Findings::from(config.is_some().then(|| self.validate(is_conditional)));
        // What an invalid file seems to say may be the effect of its mistake.
        if found.iter().any(|finding| finding.grade == Grade::Fail) {
            return Ok(found);
        }
        let mut written = self.faults_as_written(config.as_ref());
        written.add(config.as_ref().and_then(|config| node.readings.since(1, || self.socket_faults(config))));
        if is_conditional && self.is_listening && !written.is_empty() {
            let lines = written.into_iter().map(|fault| msg!("as written: {fault}", fault = fault.message));
            found.add(self.conditional().evidence(lines));
        } else {
            found.add(written);
        }
        Ok(found)
    }

    fn socket_faults(&self, config: &Config) -> Findings {
        let Self { node, pid, path, .. } = *self;
        let mut found = Findings::from(sockets::foreign_bind(node, config, path, self.is_running));
        let forwards = self.is_running && !Balancing::of(node.fleet).answered.is_empty();
        found.add(self.route.map(|route| sockets::selinux_denial(node, route, path, pid, self.is_listening, forwards)));
        found
    }

    fn conditional(&self) -> Finding {
        let message = msg!(
            "{path} depends on variables or .if blocks, so only lb.reachable can tell whether it works",
            path = self.path
        );
        Finding::unverified(Cause::HaproxyConfigConditional, message)
    }

    /// `None` only when `haproxy -c` accepted the files, or there is no HAProxy to ask.
    fn validate(&self, is_conditional: bool) -> Fact<Option<Finding>> {
        let (path, readings) = (self.path, self.node.readings);
        if !self.is_running && !haproxy::is_installed(readings)? {
            return Ok(None);
        }
        let command = format!("haproxy -c -f {}", quote(path));
        let message = match haproxy::validation(readings, self.pid)? {
            Validation::Valid => return Ok(None),
            Validation::Invalid { .. } if is_conditional => {
                msg!("haproxy -c refuses {path}, but lacks the service's environment, which the file draws on", path)
            }
            Validation::Invalid { alerts } => {
                let remedy = msg!("# Correct the file until this accepts it:\n{command}", command = restart(path));
                let found = Finding::fail(Cause::HaproxyConfigInvalid, msg!("{path} is invalid", path), remedy);
                return Ok(Some(found.evidence(alerts)));
            }
            Validation::Foreign => {
                msg!("{path} was not validated: HAProxy runs in a container, whose program gapcheck does not run", path)
            }
            Validation::NeedsMoreRights => {
                msg!("{path} was not validated: that needs more rights than HAProxy's process has", path)
            }
            Validation::Declined => msg!("{path} was not validated: haproxy -c was not run", path),
        };
        let remedy =
            msg!("# Run this where HAProxy runs, with the user and environment that start it:\n{command}", command);
        Ok(Some(Finding::unverified(Cause::HaproxyConfigUnvalidated, message).remedy(remedy)))
    }

    fn faults_as_written(&self, config: Option<&Config>) -> Findings {
        let Self { node, target, path, .. } = *self;
        let port = target.port;
        let route = match self.route {
            Some(route) => route,
            None if !self.is_running && target.is_loopback() => return Findings::default(),
            None if let Some(config) = config => {
                let bound: BTreeSet<u16> =
                    config.proxies.iter().flat_map(|it| &it.binds).map(|it| *it.ports.start()).collect();
                let message = match bound.is_empty() {
                    true => msg!("{path} has no frontend on port {port}", path, port),
                    false => msg!(
                        "{path} has no frontend on port {port}; it binds {bound}",
                        path,
                        port,
                        bound = Message::some_of(bound, 6)
                    ),
                };
                let change = msg!("add a frontend with \"bind *:{port}\" and \"mode tcp\"", port);
                return edit(Cause::FrontendMissing, path, message, change).into();
            }
            None => {
                let change = msg!("configure a TCP frontend for the API servers");
                return edit(Cause::HaproxyConfigAbsent, path, msg!("{path} does not exist", path), change).into();
            }
        };
        let mut found = Findings::default();
        if self.is_running && !self.is_listening {
            let message = msg!("HAProxy runs but does not listen on port {port}: it has not loaded {path}", port, path);
            found.add(Finding::fail(Cause::HaproxyConfigNotLoaded, message, restart(path)));
        }
        let holds_address = holds_address(node, target);
        found.add(faults_of_the_way(route, target, holds_address == Ok(true), path));
        found.add(holds_address.err().map(Finding::from));
        if let Some(fault) = without_backend(route, path) {
            found.add(fault);
            return found;
        }
        let balancing = Balancing::of(node.fleet);
        let towards =
            |plane: &ControlPlane| fault_towards(node.fleet, route, plane, balancing.answered.contains(&plane.index));
        found.add(Findings::from_iter(balancing.control_planes.iter().map(towards)));
        found.add(health_check::faults(node.fleet, route, path));
        found.add(stray_servers(route, &balancing.control_planes, path));
        found
    }
}
