use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::no_proxy::exempts;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::runtime::Runtime;
use crate::facts::{Call, Probe, runtime};
use crate::model::{Fact, Id};
use crate::plan::endpoint::{Endpoint, HostPort};
use crate::plan::ranges::Ranges;
use crate::plan::{role, setting};
use crate::util::humanize::some_of;
use crate::util::location::authority_of;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::NetProxy,
    title: "No proxy captures the cluster's own traffic",
    doc: "\
## What it checks
Looks for `http_proxy` and `https_proxy`, in either case, in the login's environment, `/etc/environment`, the shells'
start-up files, systemd's `DefaultEnvironment` and the container runtimes' units. Warns when the `no_proxy` beside one
misses this node, a control plane, the API endpoint, the registry, or the pod or service range. `no_proxy` is read as Go
reads it: ranges count, and `10.0.*` does not. A `no_proxy` that replaces kubespray's own is held to the same rule.

## Why it matters
kubeadm copies the variables into the control plane's pods, and a runtime hands them to the network plugin. Requests to
the API server then go to a proxy that cannot reach it, and the installer only times out.

## How to fix
Remove the proxy, or add the addresses named to `no_proxy` and `NO_PROXY` in the same place.",
    needs: &[Need::Fact(&PROBE), Need::Fact(&runtime::PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

static PROBE: Probe =
    Probe::new("proxy", include_str!("../../../checks/probes/proxy.sh"), |_| vec![Call::new("probe_proxy")]);

const OWN_ENVIRONMENT: &str = "-";
/// In the place of a name.
const UNREADABLE: &str = "unreadable";
const MAX_CONTROL_PLANES: usize = 15;

/// The proxy variables that some programs get, each with where it is set.
#[derive(Clone, Default)]
struct Environment(BTreeMap<String, (String, String)>);

impl Environment {
    fn set(&mut self, origin: &str, name: &str, value: &str) {
        let mut value = value.trim_end_matches(';').trim_matches(['"', '\'']).to_owned();
        for (known, (earlier, _)) in &self.0 {
            value = value.replace(&format!("${{{known}}}"), earlier).replace(&format!("${known}"), earlier);
        }
        // Appending to a variable that is not set yet.
        let value = value.replace(&format!("${{{name}}}"), "").replace(&format!("${name}"), "");
        self.0.insert(name.to_owned(), (value.chars().take(1 << 16).collect(), origin.to_owned()));
    }

    /// Go prefers the name in capitals.
    fn get(&self, name: &str) -> Option<&(String, String)> {
        [name.to_uppercase().as_str(), name].iter().filter_map(|name| self.0.get(*name)).find(|set| !set.0.is_empty())
    }

    fn judge(&self, targets: &[(String, HostPort)]) -> Option<Verdict> {
        let (_, origin) = self.get("https_proxy").or(self.get("http_proxy"))?;
        let list = self.get("no_proxy").map_or("", |(list, _)| list);
        let missed: IndexSet<&str> =
            targets.iter().filter(|(_, target)| !exempts(list, target)).map(|(name, _)| name.as_str()).collect();
        Some(if missed.is_empty() {
            Verdict::pass(format!("{origin} sets a proxy, and no_proxy exempts the cluster"))
        } else if list.contains(['$', '`']) {
            Verdict::unverified(format!("{origin} sets a proxy, with a no_proxy that only the shell can work out"))
        } else {
            let additions = missed.iter().copied().collect::<Vec<_>>().join(",");
            let remedy =
                format!("# In {origin}, remove the proxy, or add this to no_proxy and NO_PROXY:\n#   {additions}");
            Verdict::risk(format!("{origin} sets a proxy, and no_proxy misses part of the cluster"), remedy)
                .evidence([format!("no_proxy is \"{list}\", and misses {}", some_of(missed, 8))])
        })
    }
}

/// What to add to `no_proxy`, and a connection that it stands for.
fn targets(node: &Node) -> Fact<Vec<(String, HostPort)>> {
    let (fleet, port) = (node.fleet, node.plan.api_port()?);
    struct ControlPlanes(Vec<usize>);
    let planes = fleet.once(|| {
        let indexes = (0..fleet.plan.nodes.len()).filter(|&index| fleet.plan.nodes[index].has(role::CONTROL_PLANE));
        ControlPlanes(indexes.take(MAX_CONTROL_PLANES).collect())
    });
    let addresses = planes.0.iter().chain([&node.index]).map(|&index| fleet.address(index).to_owned());
    let mut hosts: Vec<HostPort> = addresses.map(|host| HostPort { host, port }).collect();
    if let Endpoint::Balanced { target, .. } = node.plan.endpoint()? {
        hosts.extend(node.settings.get(setting::BALANCER_NAME)?.map(|host| HostPort { host, port: target.port }));
        hosts.push(target);
    }
    let registry = node.settings.get(setting::REGISTRY)?.unwrap_or_default();
    hosts.extend(HostPort::parse(authority_of(&registry), 443));
    let ranges = Ranges::read(node.settings)?.valid.into_iter().filter_map(|range| {
        Some((range.net.to_string(), HostPort { host: range.net.hosts().nth(1)?.to_string(), port: 443 }))
    });
    Ok(hosts.into_iter().map(|target| (target.host.clone(), target)).chain(ranges).collect())
}

fn environments(node: &Node) -> Fact<Vec<Environment>> {
    let [mut login, mut shell, mut services] = <[Environment; 3]>::default();
    for line in node.readings.output("proxy-variables")?.lines() {
        let [origin, name, value] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { continue };
        if name == UNREADABLE {
            return Err(node.readings.denied(format!("cannot read {origin}")));
        }
        let origin = if origin == OWN_ENVIRONMENT { "the login's environment" } else { origin };
        if origin.starts_with("/etc/systemd/") {
            services.set(origin, name, value);
            continue;
        }
        // Ansible's commands read no profile.
        if origin == "/etc/environment" || !origin.starts_with('/') {
            login.set(origin, name, value);
        }
        shell.set(origin, name, value);
    }
    let mut all = vec![login, shell, services.clone()];
    for runtime in Runtime::installed(node.readings)? {
        let mut own = services.clone();
        let origin = format!("the environment of {}.service", runtime.kind.service());
        let variables = runtime.environment()?.into_iter().filter(|(name, _)| name.to_lowercase().ends_with("_proxy"));
        variables.for_each(|(name, value)| own.set(&origin, &name, &value));
        all.push(own);
    }
    if let Some(list) = node.settings.get(setting::INSTALLER_NO_PROXY)? {
        let mut given = Environment::default();
        given.set("the inventory", "https_proxy", "set");
        given.set("the inventory", "no_proxy", &list.join(","));
        all.push(given);
    }
    Ok(all)
}

fn judge(node: &Node) -> Fact<Verdict> {
    let mut environments = environments(node)?;
    environments.retain(|environment| environment.judge(&[]).is_some());
    let targets = if environments.is_empty() { Vec::new() } else { targets(node)? };
    let mut said = IndexSet::new();
    let found = environments.iter().filter_map(|environment| environment.judge(&targets));
    let distinct = found.filter(|verdict| said.insert(verdict.message.clone()));
    Ok(Verdict::combine(distinct).unwrap_or_else(|| Verdict::pass("no proxy is set")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Pass, Warn};

    fn node(variables: &[&str]) -> Readings {
        let lines = variables.join("\n").replace(' ', "\t");
        Readings::without_runtimes().with_network("192.168.0.1").with("proxy-variables", 0, &lines)
    }

    #[test]
    fn no_proxy_must_cover_the_nodes_and_the_ranges() {
        let proxy = "/etc/environment https_proxy http://proxy:3128";
        for (variables, status, words) in [
            (&["/etc/environment https_proxy \"\""][..], Pass, "no proxy"),
            (&[proxy], Warn, "misses 192.168.0.1, 10.233.64.0/18, 10.233.0.0/18"),
            (&[proxy, "/etc/environment no_proxy \"192.168.0.1,10.233.0.0/16\""], Pass, "exempts"),
            (&[proxy, "/etc/environment no_proxy *", "/etc/environment NO_PROXY 192.168.0.1"], Warn, "misses 10.233"),
            (&[proxy, "/etc/profile no_proxy *"], Warn, "/etc/environment sets a proxy"),
            (
                &["/etc/profile http_proxy p", "/etc/profile no_proxy *", "/etc/profile NO_PROXY $no_proxy"],
                Pass,
                "exempts",
            ),
            (&["/etc/profile http_proxy p", "/etc/profile no_proxy $(seq"], Warn, "only the shell"),
        ] {
            expect(judge(&CHECK, json!({}), node(variables)), status, words);
        }
    }

    #[test]
    fn a_runtimes_unit_must_exempt_the_registry() {
        let unit =
            "Environment=\"HTTPS_PROXY=http://p\" NO_PROXY=10.0.0.0/8,192.168.0.0/16\nExecStart=/usr/bin/dockerd";
        let docker = || node(&[]).with_runtime_unit(runtime::Kind::Docker, unit);
        expect(judge(&CHECK, json!({"registry": "https://reg.example:5000"}), docker()), Warn, "misses reg.example");
        expect(judge(&CHECK, json!({}), docker()), Pass, "docker.service sets a proxy");
    }
}
