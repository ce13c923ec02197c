//! The probe behind `facts::haproxy`.

use std::net::IpAddr;

use crate::facts::system::processes;
use crate::facts::{Call, Probe, ProbeContext, haproxy};
use crate::plan::endpoint::{Endpoint, Provider};
use crate::plan::{role, setting};

pub static PROBE: Probe =
    Probe { scope: crate::facts::Scope::WholeFleet, ..Probe::new("haproxy", include_str!("probe.sh"), calls) };

const MAX_LOOKUPS: usize = 16;

fn calls(context: &ProbeContext) -> Vec<Call> {
    let (node, readings) = (context.node, context.readings);
    let Ok(instances) = haproxy::instances(readings) else { return Vec::new() };
    let usual_path = node.settings.get(setting::HAPROXY_CONFIG).ok().flatten().unwrap_or_default();
    let mut calls = Vec::new();
    for &pid in &instances {
        calls.push(Call::new("command_line").arg(pid));
        if let Ok(arguments) = processes::command_line(readings, pid) {
            let paths = Some(haproxy::config_paths(&arguments)).filter(|paths| !paths.is_empty());
            calls.push(Call::new("probe_haproxy").arg(pid).args(paths.unwrap_or(vec![&usual_path])));
        }
    }
    let Ok(Endpoint::Balanced { target, provider }) = node.endpoint() else { return calls };
    if instances.is_empty() && provider == Provider::User && (node.has(role::BALANCER) || target.is_loopback()) {
        calls.push(Call::new("probe_haproxy").arg(haproxy::NOT_RUNNING).arg(&usual_path));
    }
    if let Ok(Some(config)) =
        haproxy::instance_for(readings, target.port).and_then(|pid| haproxy::config(readings, pid))
    {
        let backends =
            config.frontend_on(&target.host, target.port).into_iter().flat_map(|frontend| config.backends_of(frontend));
        let servers = backends.flat_map(|backend| &backend.servers);
        let names = servers.filter(|server| server.host.parse::<IpAddr>().is_err()).take(MAX_LOOKUPS);
        calls.extend(names.map(|server| Call::new("look_up_backend").arg(&server.host)));
    }
    calls
}
