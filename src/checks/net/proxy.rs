use indexmap::IndexSet;

use crate::checks::preflight::uses_kubeadm;
use crate::checks::remedies::then_restart;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::proxy::{self, Environment, Environments, Origin};
use crate::facts::runtime::{self, Runtime};
use crate::model::{Fact, Finding, Findings, Id, Message, ToMessage, causes, msg};
use crate::plan::endpoint::{Endpoint, HostPort};
use crate::plan::ranges::Ranges;
use crate::plan::{role, setting};
use crate::util::location::authority_of;

causes!(ProxyCapturesCluster, NoProxyComputed);

pub const CHECK: Check = Check {
    id: Id::NetProxy,
    title: "No proxy captures the cluster's own traffic",
    doc: "\
## What it checks
Looks for `http_proxy` and `https_proxy`, in either case, in the login's environment, `/etc/environment`, the shells'
start-up files, systemd's `DefaultEnvironment` and the container runtimes' units. Warns when the `no_proxy` beside one
misses this node, a control plane, the API endpoint, the registry, or the pod or service range. `no_proxy` is read as Go
reads it: ranges count, and `10.0.*` does not. A `no_proxy` that replaces kubespray's own is held to the same rule.

Fails when sudo lets an `https_proxy` through to kubeadm, and its `no_proxy` misses the API server. kubespray clears
the variables for its tasks.

## Why it matters
kubeadm copies the variables into the control plane's pods, and a runtime hands them to the network plugin. Requests to
the API server then go to a proxy that cannot reach it, and the installer only times out.

## How to fix
Remove the proxy, or add the addresses named to `no_proxy` and `NO_PROXY` in the same place.",
    needs: &[Need::Fact(&proxy::PROBE), Need::Fact(&runtime::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

const MAX_CONTROL_PLANES: usize = 15;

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

fn of_runtime(runtime: &Runtime, mut services: Environment) -> Fact<Environment> {
    let origin = Origin::Unit(runtime.kind.service());
    let variables = runtime.environment()?.into_iter().filter(|(name, _)| name.to_lowercase().ends_with("_proxy"));
    variables.for_each(|(name, value)| services.set(&origin, &name, &value));
    Ok(services)
}

fn of_installer(node: &Node) -> Fact<Environment> {
    let mut given = Environment::default();
    if let Some(list) = node.settings.get(setting::INSTALLER_NO_PROXY)? {
        given.set(&Origin::Inventory, "https_proxy", "set");
        given.set(&Origin::Inventory, "no_proxy", &list.join(","));
    }
    Ok(given)
}

fn environments(node: &Node) -> Fact<Vec<Fact<Environment>>> {
    let Environments { login, shell, services, .. } = Environments::read(node.readings)?;
    let mut all = vec![Ok(login), Ok(shell), Ok(services.clone())];
    match Runtime::installed(node.readings) {
        Ok(runtimes) => all.extend(runtimes.iter().map(|runtime| of_runtime(runtime, services.clone()))),
        Err(missing) => all.push(Err(missing)),
    }
    Ok(all)
}

fn judge(node: &Node) -> Findings {
    let on_node = environments(node).unwrap_or_else(|missing| vec![Err(missing)]);
    let all = on_node.into_iter().chain([of_installer(node)]);
    let found: Findings = all.map(|environment| judge_environment(node, &environment?)).collect();
    // A login and a shell read some of the same files.
    let mut said = IndexSet::new();
    let distinct: Findings = found.into_iter().filter(|finding| said.insert(finding.message.clone())).collect();
    distinct.or_pass(msg!("no proxy is set"))
}

fn judge_environment(node: &Node, environment: &Environment) -> Fact<Option<Finding>> {
    let Some(origin) = environment.proxy_origin() else { return Ok(None) };
    let is_of_login = origin.is_of_every_login();
    let unit = if let Origin::Unit(service) = origin { Some(*service) } else { None };
    let (subject, origin) = match origin {
        Origin::Login => ("login", msg!("the login's environment")),
        Origin::File(path) => (path.as_str(), path.to_message()),
        Origin::Unit(service) => (*service, msg!("the environment of {service}.service", service)),
        Origin::Inventory => ("inventory", msg!("the inventory")),
    };
    let list = environment.no_proxy();
    let missed = targets(node)?.into_iter().filter(|(_, target)| !proxy::exempts(list, target));
    let missed: IndexSet<String> = missed.map(|(name, _)| name).collect();
    Ok(Some(if missed.is_empty() {
        Finding::pass(msg!("{origin} sets a proxy, and no_proxy exempts the cluster", origin))
    } else if list.contains(['$', '`']) {
        let message = msg!("{origin} sets a proxy, with a no_proxy that only the shell can work out", origin);
        Finding::unverified(Cause::NoProxyComputed, message).about(subject)
    } else {
        let message = msg!("{origin} sets a proxy, and no_proxy misses part of the cluster", origin);
        let remedy = msg!(
            "# In {origin}, remove the proxy, or add this to no_proxy and NO_PROXY:\n#   {additions}",
            origin,
            additions = Message::join(&missed, ",")
        );
        let remedy = match unit {
            Some(service) => then_restart(remedy, service),
            None => remedy,
        };
        let evidence = msg!("no_proxy is \"{list}\", and misses {missed}", list, missed = Message::some_of(missed, 8));
        let finding = match is_of_login && captures_kubeadm(node)? {
            true => Finding::fail(Cause::ProxyCapturesCluster, message, remedy)
                .evidence([msg!("sudo lets it through, so kubeadm would send its requests for the API server there")]),
            false => Finding::risk(Cause::ProxyCapturesCluster, message, remedy),
        };
        finding.about(subject).evidence([evidence])
    }))
}

fn captures_kubeadm(node: &Node) -> Fact<bool> {
    let (settings, own) = (node.settings, Environments::read(node.readings)?.own);
    let runs_kubeadm = node.plan.runs_kubelet() && uses_kubeadm(settings)?;
    if !node.readings.root || !own.has_https_proxy() || !runs_kubeadm || settings.is_on(setting::CLEARS_PROXY)? {
        return Ok(false);
    }
    let api = match node.plan.endpoint()? {
        Endpoint::Balanced { target, .. } => {
            HostPort { host: settings.get(setting::BALANCER_NAME)?.unwrap_or(target.host), port: target.port }
        }
        _ => {
            let first = node.fleet.plan.nodes.iter().position(|it| it.has(role::CONTROL_PLANE)).unwrap_or(node.index);
            HostPort { host: node.fleet.address(first).to_owned(), port: node.plan.api_port()? }
        }
    };
    Ok(!proxy::exempts(own.no_proxy(), &api))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::Fleet;
    use crate::checks::testing::{expect, judge, snapshot};
    use crate::facts::Readings;
    use crate::model::Grade;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::NodePlan;

    /// As an older snapshot has them.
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
    fn unread_files_do_not_hide_the_inventorys_proxy() {
        let hung = node(&[]).with("proxy-variables", 254, "");
        let snapshot = snapshot(vec![(NodePlan::sample("n", &["worker"], json!({"installer_no_proxy": "a"})), hung)]);
        let found = super::judge(&Fleet::new(&snapshot).node(0).unwrap());
        assert_eq!(found.iter().map(|finding| finding.grade).collect::<Vec<_>>(), [Grade::Unknown, Grade::Risk]);
    }

    #[test]
    fn a_runtimes_unit_must_exempt_the_registry() {
        let unit =
            "Environment=\"HTTPS_PROXY=http://p\" NO_PROXY=10.0.0.0/8,192.168.0.0/16\nExecStart=/usr/bin/dockerd";
        let docker = || node(&[]).with_runtime_unit(runtime::Kind::Docker, unit);
        expect(judge(&CHECK, json!({"registry": "https://reg.example:5000"}), docker()), Warn, "misses reg.example");
        expect(judge(&CHECK, json!({}), docker()), Pass, "docker.service sets a proxy");
    }

    #[test]
    fn a_proxy_that_reaches_kubeadm_must_exempt_the_api_server() {
        let verdict = |settings, variables: &[&str]| judge(&CHECK, settings, node(variables));
        expect(verdict(json!({}), &["- https_proxy set"]), Fail, "sudo lets it through");
        expect(verdict(json!({}), &["- https_proxy set", "- no_proxy 192.168.0.1"]), Warn, "misses 10.233");
        expect(verdict(json!({}), &["- http_proxy set"]), Warn, "misses");
        expect(verdict(json!({"clears_proxy": true}), &["- https_proxy set"]), Warn, "misses");
    }
}
