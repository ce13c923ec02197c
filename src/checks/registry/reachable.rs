//! `registry.reachable`

use std::collections::HashSet;
use std::sync::Arc;

use super::{contact_with, diagnosis, not_configured, pulls, registry_of, remedy};
use crate::checks::{Check, Judge, Need, Node};
use crate::control::Part;
use crate::facts::registry::{Attempt, CONTACT, Contact, Endpoint, RefusalReason};
use crate::facts::runtime::{Kind, Runtime};
use crate::model::{Fact, Finding, Findings, Grade, Id, Message, causes, msg};
use crate::plan::setting;

causes!(
    /// The registry answers other nodes.
    RegistryPathBlocked,
    ContainerdIgnoresCertsFolder,
);

pub const CHECK: Check = Check {
    id: Id::RegistryReachable,
    title: "The container runtime can use the registry",
    doc: "\
## What it checks
Each node calls on the registries that the installer will pull from there, and on that of `gapcheck_registry`. With
`gapcheck_images`, or where the installer's images are not known, it calls only on `gapcheck_registry` or kubespray's
`registry_host`. It goes the way that its runtime will, and needs only Python for it. The runtime is the one that
`container_manager` or the profile names. What counts:

- Docker: `insecure-registries` by name or range, and `/etc/docker/certs.d`.
- containerd: `hosts.toml` and certificates below `config_path`, or the older `mirrors` and `configs` tables.
  containerd 2 ignores `configs.*.tls`, and from 2.1 usually misreads a `config_path` that lists several folders.
- CRI-O: `registries.conf` and `certs.d`.
- The system's authorities, the daemon's proxy, and the login in the runtime's configuration or in
  `/root/.docker/config.json`.
- What the installer will add: `docker_insecure_registries`, `containerd_registries_mirrors`,
  `containerd_registry_auth`, `http_proxy` and their kin.

kubespray replaces `config.toml` and Docker's flags, so those on the node do not count; a `hosts.toml` does, unless the
inventory lists its prefix. It pulls with nerdctl or ctr, which get neither the daemon's proxy nor
`containerd_registry_auth`. A repository variable that still leads to a public registry out of reach fails with
`--installer-dir`, and warns without.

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
    needs: &[Need::Fact(&CONTACT), Need::Control(Part::ImageLists)],
    causes: &[Cause::CODES, diagnosis::Cause::CODES, pulls::Cause::CODES],
    judge: Judge::Fetcher(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Findings> {
    let (registry, pulls) = (registry_of(node)?, pulls::of(node));
    let mut found = Findings::default();
    if let Some(registry) = registry.filter(|own| pulls.as_ref().is_none_or(|pulls| pulls.also_tries(own))) {
        let judge = |contact: Arc<Contact>| judge_contact(node, &contact, || diagnosis::explain(node, &contact));
        found.add(contact_with(node, &registry).and_then(judge));
    }
    let Some(pulls) = pulls else { return Ok(if found.is_empty() { not_configured(node).into() } else { found }) };
    for source in &pulls.sources {
        let judge = |contact| judge_contact(node, &contact, || pulls::explain(node, &pulls, source, &contact));
        found.add(pulls.contact(source).and_then(judge));
    }
    found.add(pulls::unused_registry(&pulls));
    if pulls.sources.is_empty() {
        found.add(pulls::idle(node, &pulls));
    }
    Ok(found)
}

/// `explain` gives the cause when no way works.
fn judge_contact(node: &Node, contact: &Contact, explain: impl FnOnce() -> Fact<Finding>) -> Fact<Finding> {
    let Some((endpoint, attempt)) = contact.working() else {
        return Ok(with_hint(blame_the_path(explain()?, contact, node), contact, node));
    };
    let (route, host) = (&contact.route, &contact.route.host);
    let runtime = route.puller();
    let finding = match endpoint.refusal {
        Some(RefusalReason::NotDeclaredInsecure) => Finding::risk(
            diagnosis::Cause::RegistrySpeaksHttp,
            msg!("the registry {host} speaks plain HTTP, so the installer must declare it insecure to {runtime}", host, runtime),
            remedy::declare_insecure(route, node.fleet.plan),
        )
        .about(host),
        Some(RefusalReason::NoConfigPath { has_config }) => Finding::fail(
            Cause::ContainerdIgnoresCertsFolder,
            msg!(
                "{host} works only with the settings in certs.d, which containerd ignores unless config_path names that folder alone",
                host
            ),
            remedy::read_certs_folder(),
        )
        .fails_only_if(has_config),
        None => {
            let how = describe_way(node, endpoint, attempt);
            Finding::pass(msg!("{runtime} can use {host} ({how})", runtime, host, how))
        }
    };
    Ok(finding.evidence(diagnosis::failures(node, contact)))
}

fn describe_way(node: &Node, endpoint: &Endpoint, attempt: &Attempt) -> Message {
    let mut how = vec![match (attempt.scheme.as_str(), attempt.verified) {
        ("http", _) => msg!("plain HTTP, declared insecure"),
        (_, true) => msg!("trusted certificate"),
        (_, false) => msg!("certificate not verified"),
    }];
    how.extend(endpoint.namespace.as_ref().map(|_| msg!("at the mirror {mirror}", mirror = endpoint.authority)));
    how.extend(attempt.proxy.as_ref().map(|proxy| msg!("through the proxy {proxy}", proxy)));
    if attempt.challenge.is_some() {
        let origin = attempt.login_origin(node.fleet.plan).filter(|_| attempt.login_is_readable);
        how.push(origin.map_or_else(|| msg!("without a login"), |origin| msg!("login from {origin}", origin)));
    }
    Message::join(how, ", ")
}

/// Each server that some node can use.
struct InUse(HashSet<String>);

/// A server that answers other nodes need not be started.
fn blame_the_path(finding: Finding, contact: &Contact, node: &Node) -> Finding {
    let server = &finding.subject;
    let is_cut_off = finding.code == Some(diagnosis::Cause::RegistryUnreachable.into())
        && contact.attempts().all(|(endpoint, _)| endpoint.authority == *server);
    let used_by = |peer: Node| {
        let own = registry_of(&peer).ok().flatten().map(|registry| contact_with(&peer, &registry));
        let pulls = pulls::of(&peer);
        let others = pulls.iter().flat_map(|pulls| pulls.sources.iter().map(|one| pulls.contact(one).map(Arc::new)));
        let contacts = own.into_iter().chain(others).flatten();
        contacts.filter_map(|contact| Some(contact.working()?.0.authority.clone())).collect::<Vec<_>>()
    };
    let in_use = || node.fleet.once(|| InUse(node.fleet.nodes().flat_map(used_by).collect()));
    if !is_cut_off || !in_use().0.contains(server) {
        return finding;
    }
    let remedy = msg!(
        "# Other nodes reach {server}. Compare this node's firewall, routes and /etc/hosts with theirs,\n\
         # and check that the server's firewall lets this node in.",
        server
    );
    Finding { code: Some(Cause::RegistryPathBlocked.into()), ..finding }.remedy(remedy)
}

/// containerd is the default, and comes with Docker too.
fn with_hint(finding: Finding, contact: &Contact, node: &Node) -> Finding {
    let docker_runs = Runtime::read(node.readings, Kind::Docker).is_ok_and(|docker| docker.process.is_some());
    let applies = docker_runs && contact.route.runtime != Kind::Docker && finding.grade == Grade::Fail;
    let variable = node.fleet.plan.variable_for(setting::RUNTIME);
    let hint = msg!("Docker runs here; if Kubernetes will use it, set {variable}=docker", variable);
    finding.evidence(applies.then_some(hint))
}
