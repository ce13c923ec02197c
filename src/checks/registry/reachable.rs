use std::collections::HashSet;

use super::route::Proviso;
use super::survey::Visit;
use super::{Contact, diagnosis};
use crate::checks::{Check, Judge, Node};
use crate::facts::dial::FaultKind;
use crate::facts::runtime::{Kind, Runtime};
use crate::model::{Fact, Id, Status};
use crate::plan::setting;
use crate::util::location::authority_of;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::RegistryReachable,
    title: "The container runtime can use the registry",
    doc: "\
## What it checks
Each node calls on the registry of `gapcheck_registry` (or kubespray's `registry_host`) the way that its runtime will,
and needs only Python for it. The runtime is the one that `container_manager` or the profile names. What counts:

- Docker: `insecure-registries` by name or range, and `/etc/docker/certs.d`.
- containerd: `hosts.toml` and certificates below `config_path`, or the older `mirrors` and `configs` tables.
  containerd 2 ignores `configs.*.tls`, and from 2.1 usually misreads a `config_path` that lists several folders.
- CRI-O: `registries.conf` and `certs.d`.
- The system's authorities, the daemon's proxy, and the login in the runtime's configuration or in
  `/root/.docker/config.json`.
- What the installer will add: `docker_insecure_registries`, `containerd_registries_mirrors`,
  `containerd_registry_auth`, `http_proxy` and their kin.

It fails when nothing answers, when the registry speaks plain HTTP without being declared insecure, when a login is
needed or wrong, and when the certificate is untrusted, for another name, without a subjectAltName, or out of date by
the node's clock. Writing `http://` does not make a runtime accept plain HTTP; where none is installed yet, it turns
that failure into a warning. A login that a credential helper holds stays unverified. A registry that the installer
starts itself is skipped while it does not answer.

## Why it matters
Every image comes from this registry. `curl` may reach it while the runtime stops with \"certificate signed by unknown
authority\" or \"server gave HTTP response to HTTPS client\", which the installer shows only as a timeout.

## How to fix
The finding gives the file or variable for the node's runtime. Prefer trusting the registry's authority to declaring
it insecure.",
    judge: Judge::Node(&judge),
    ..super::BASE
};

fn judge(node: &Node) -> Fact<Verdict> {
    let Some(registry) = super::registry_of(node)? else { return Ok(super::not_configured()) };
    let contact = Contact::with_registry(node, &registry)?;
    let Some((endpoint, visit)) = contact.working() else {
        return match contact.not_started() {
            Some(verdict) => Ok(verdict),
            None => {
                let verdict = blame_the_path(diagnosis::explain(&contact, node.readings)?, &contact, node);
                Ok(with_hint(verdict, &contact, node))
            }
        };
    };
    let (route, host) = (&contact.route, &registry.host);
    let runtime = route.runtime.name();
    let verdict = match endpoint.proviso {
        Some(Proviso::DeclaredInsecure) => Verdict::risk(
            format!("the registry {host} speaks plain HTTP, so the installer must declare it insecure to {runtime}"),
            diagnosis::declare_insecure(route),
        ),
        Some(Proviso::ConfigPath { has_config }) => (if has_config { Verdict::fail } else { Verdict::risk })(
            format!(
                "{host} works only with the settings in certs.d, which containerd ignores unless config_path names that folder alone"
            ),
            format!("{}\nsystemctl restart containerd", diagnosis::NAME_CONFIG_PATH),
        ),
        None => {
            let mut how = vec![match (visit.scheme.as_str(), visit.verified) {
                ("http", _) => "plain HTTP, declared insecure".to_owned(),
                (_, true) => "trusted certificate".to_owned(),
                (_, false) => "certificate not verified".to_owned(),
            }];
            how.extend(endpoint.namespace.as_ref().map(|_| format!("at the mirror {}", endpoint.authority)));
            how.extend(visit.proxy.as_ref().map(|proxy| format!("through the proxy {proxy}")));
            how.extend(visit.challenge.as_ref().map(
                |_| match visit.login.as_ref().filter(|_| visit.login_is_readable) {
                    Some(origin) => format!("login from {origin}"),
                    None => "without a login".to_owned(),
                },
            ));
            Verdict::pass(format!("{runtime} can use {host} ({})", how.join(", ")))
        }
    };
    Ok(verdict.evidence(diagnosis::failures(&contact, node.readings)))
}

/// Each server that some node can use.
struct InUse(HashSet<String>);

/// A server that answers other nodes need not be started.
fn blame_the_path(verdict: Verdict, contact: &Contact, node: &Node) -> Verdict {
    let is_cut_off = |visit: &Visit| {
        let is_silent =
            visit.fault.as_ref().is_some_and(|fault| fault.is_silence() && fault.kind != FaultKind::Unresolved);
        is_silent && visit.proxy.is_none()
    };
    let is_direct = |server: &str, visit: &Visit| visit.url.as_deref().is_none_or(|url| authority_of(url) == server);
    let Some((first, _)) = contact.attempts().next() else { return verdict };
    let server = &first.authority;
    if !contact.attempts().all(|(to, visit)| to.authority == *server && is_direct(server, visit) && is_cut_off(visit)) {
        return verdict;
    }
    let used_by = |peer: Node| {
        let contact = Contact::with_registry(&peer, &super::registry_of(&peer).ok()??).ok()?;
        contact.working().map(|(endpoint, _)| endpoint.authority.clone())
    };
    let in_use = node.fleet.once(|| InUse(node.fleet.nodes().filter_map(used_by).collect()));
    if !in_use.0.contains(server) {
        return verdict;
    }
    verdict.remedy(format!(
        "# Other nodes reach {server}. Compare this node's firewall, routes and /etc/hosts with theirs,\n\
         # and check that the server's firewall lets this node in."
    ))
}

/// containerd is the default, and comes with Docker too.
fn with_hint(verdict: Verdict, contact: &Contact, node: &Node) -> Verdict {
    let docker_runs = Runtime::read(node.readings, Kind::Docker).is_ok_and(|docker| docker.process.is_some());
    let applies = docker_runs && contact.route.runtime != Kind::Docker && verdict.status == Status::Fail;
    let variable = node.fleet.plan.variable_for(setting::RUNTIME);
    verdict.evidence(applies.then(|| format!("Docker runs here; if Kubernetes will use it, set {variable}=docker")))
}
