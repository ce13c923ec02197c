//! Asks for each instance's arguments, then for its configuration, then for the addresses of its servers.

use std::net::IpAddr;

use super::confinement;
use super::instance;
use crate::facts::runtime::unit;
use crate::facts::{Call, Probe, ProbeContext, Scope};
use crate::plan::endpoint::{Endpoint, Provider};
use crate::plan::{role, setting};

pub static PROBE: Probe = Probe { scope: Scope::WholeFleet, ..Probe::new("haproxy", include_str!("probe.sh"), calls) };

const MAX_LOOKUPS: usize = 16;

fn calls(context: &ProbeContext) -> Vec<Call> {
    let (node, readings) = (context.node, context.readings);
    let Ok(instances) = instance::instances(readings) else { return Vec::new() };
    let usual_path = node.settings.get(setting::HAPROXY_CONFIG).ok().flatten().unwrap_or_default();
    let probe = |pid: u32, paths: Vec<String>| {
        let call = Call::new("probe_haproxy").arg(pid).arg(&usual_path);
        if paths.is_empty() { call.arg(&usual_path) } else { call.args(paths) }
    };
    let mut calls = Vec::new();
    for &pid in &instances {
        calls.push(Call::new("command_line").arg(pid));
        if let Ok(paths) = instance::config_paths(readings, pid) {
            calls.push(probe(pid, paths));
        }
    }
    let Ok(Endpoint::Balanced { target, provider }) = node.endpoint() else { return calls };
    if instances.is_empty() && provider == Provider::User && (node.has(role::BALANCER) || target.is_loopback()) {
        let of_unit = unit::calls(readings, instance::SERVICE);
        let is_read = of_unit.is_empty();
        calls.extend(of_unit);
        calls.push(Call::new("listing").arg(format!("{}/*.cfg", instance::CONF_D)));
        calls.extend(is_read.then(|| probe(instance::NOT_RUNNING, instance::paths_at_start(readings, &usual_path))));
    }
    if !calls.is_empty()
        && let Ok(pid) = instance::instance_for(readings, target.port)
    {
        calls.extend(confinement::calls(readings, pid));
    }
    if let Ok(Some(config)) =
        instance::instance_for(readings, target.port).and_then(|pid| instance::config(readings, pid))
    {
        let backends =
            config.frontend_on(&target.host, target.port).into_iter().flat_map(|frontend| config.backends_of(frontend));
        let servers = backends.flat_map(|backend| &backend.servers);
        let names = servers.filter(|server| server.host.parse::<IpAddr>().is_err()).take(MAX_LOOKUPS);
        calls.extend(names.map(|server| Call::new("look_up_backend").arg(&server.host)));
    }
    calls
}
