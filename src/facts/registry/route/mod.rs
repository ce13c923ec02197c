//! How a node's runtime will reach a registry, by its own configuration and by what the installer will add to it.

mod client;
mod containerd;
mod crio;
mod docker;
mod endpoint;
mod hosts_file;
mod inputs;
mod proxy;
#[cfg(test)]
mod tests;

pub use client::{Client, Program};
pub use containerd::CERTS_D as CONTAINERD_CERTS_D;
pub use docker::CERTS_D as DOCKER_CERTS_D;
use endpoint::HTTP;
pub use endpoint::{Endpoint, Login, RefusalReason};
use inputs::Inputs;
use regex::Regex;

use super::name::{DOCKER_HUB, Image, Registry};
use crate::facts::http::Proxy;
use crate::facts::runtime::{Kind, Runtime};
use crate::facts::{Call, Readings};
use crate::model::{Fact, Message};
use crate::plan::{NodePlan, Plan, Settings, role, setting};
use crate::util::location::without_port;

const KUBELET_LOGINS: &str = "/var/lib/kubelet/config.json";
pub const ROOT_LOGINS: &str = "/root/.docker/config.json";

pub struct Route {
    /// As image names give it.
    pub host: String,
    pub runtime: Kind,
    pub is_installed: bool,
    /// What the installer pulls with, where the profile says.
    pub client: Option<Client>,
    /// The installer replaces the runtime's main configuration.
    pub is_rewritten: bool,
    /// Mirrors, certificates and logins come from the `registry_tables` setting.
    pub has_tables: bool,
    /// The inventory gives containerd a login for this registry, which does not reach the installer's pull.
    pub has_unused_login: bool,
    /// The installer starts this registry, and makes the runtime accept it.
    pub is_deployed: bool,
    /// In the order in which the runtime tries them; never empty.
    pub endpoints: Vec<Endpoint>,
    pub proxy: Proxy,
    /// The installer's variables give the proxy, not the node.
    pub proxy_is_planned: bool,
    /// Files and folders of authorities that the runtime's environment names.
    pub store: Vec<String>,
    /// Runtimes built with Go before 1.15 accept a certificate that has no subjectAltName.
    pub common_name_counts: bool,
    /// What is odd about the configuration, for the evidence of a failure.
    pub notes: Vec<Message>,
}

impl Route {
    pub fn to(host: &str, settings: &Settings, readings: &Readings) -> Fact<Self> {
        let runtime = Runtime::read(readings, Kind::planned(settings)?)?;
        let client = Client::planned(settings, runtime.kind)?;
        let is_rewritten = client.is_some() && settings.is_on(setting::REWRITES_RUNTIME_CONFIG)?;
        let inputs = Inputs { host, runtime: &runtime, client: client.as_ref(), is_rewritten, settings, readings };
        let mut notes = Vec::new();
        let (mut endpoints, common_name_counts) = match runtime.kind {
            Kind::Docker => (docker::endpoints(&inputs)?, docker::takes_common_name(&inputs)),
            Kind::Containerd => (containerd::endpoints(&inputs, &mut notes)?, inputs.runtime_is_before(&[1, 4, 4])),
            Kind::Crio => (crio::endpoints(&inputs)?, false),
        };
        let tables = settings.value(setting::REGISTRY_TABLES)?;
        for endpoint in &mut endpoints {
            let login = tables.and_then(|tables| tables["configs"][&endpoint.authority].get("auth"));
            endpoint.login =
                login.and_then(|it| Login::of(it, setting::REGISTRY_TABLES.name())).or(endpoint.login.take());
        }
        let environment = inputs.environment()?;
        let places = ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().filter_map(|name| environment.get(name));
        let planned_proxy = proxy::planned(&inputs)?;
        Ok(Self {
            host: host.to_owned(),
            runtime: runtime.kind,
            is_installed: runtime.is_installed(),
            is_rewritten,
            has_tables: tables.is_some(),
            has_unused_login: containerd::has_unused_login(&inputs, &endpoints)?,
            is_deployed: false,
            endpoints,
            proxy_is_planned: planned_proxy.is_some(),
            proxy: planned_proxy.map_or_else(|| proxy::on_node(&inputs, &environment), Ok)?,
            store: places.flat_map(|list| list.split(':')).map(String::from).collect(),
            common_name_counts,
            notes,
            client,
        })
    }

    /// The program that contacts the registry, as the subject of a sentence.
    pub fn puller(&self) -> &'static str {
        match self.program() {
            Program::Nerdctl => "nerdctl",
            Program::Ctr => "ctr",
            Program::Daemon => self.runtime.name(),
        }
    }

    /// False when the ways that containerd ignores are so only because it has no configuration yet.
    pub fn has_config(&self) -> bool {
        self.endpoints.iter().all(|way| way.refusal != Some(RefusalReason::NoConfigPath { has_config: false }))
    }

    /// Whether the runtime's present configuration counts for the pull.
    pub fn reads_config(&self) -> bool {
        !self.is_rewritten && self.program() == Program::Daemon
    }

    pub fn program(&self) -> Program {
        self.client.as_ref().map_or(Program::Daemon, |client| client.program)
    }

    /// Where `docker login` and its like leave what this pull will use.
    pub(super) fn login_files(&self) -> &'static [&'static str] {
        match (&self.client, self.runtime, self.program()) {
            (None, ..) => &[KUBELET_LOGINS, ROOT_LOGINS],
            (_, Kind::Containerd, Program::Ctr | Program::Daemon) => &[],
            _ => &[ROOT_LOGINS],
        }
    }

    /// As `to`, with what the settings say about this registry in particular.
    pub fn to_registry(registry: &Registry, settings: &Settings, readings: &Readings) -> Fact<Self> {
        let mut route = Self::to(&registry.host, settings, readings)?;
        let own = route.endpoints.iter().find(|endpoint| endpoint.authority == registry.host);
        let lenient = own.cloned().unwrap_or_else(|| Endpoint::secure(&registry.host)).insecure();
        route.is_deployed = settings.is_on(setting::DEPLOYS_REGISTRY)?;
        if route.is_deployed {
            route.endpoints = vec![Endpoint { refusal: None, ..lenient }];
        } else if registry.says_http && !route.is_installed {
            route.endpoints.push(Endpoint {
                schemes: HTTP,
                refusal: Some(RefusalReason::NotDeclaredInsecure),
                ..lenient
            });
        }
        for endpoint in route.endpoints.iter_mut().filter(|endpoint| endpoint.authority == registry.host) {
            endpoint.login = registry.login.as_ref().map(Login::in_address).or(endpoint.login.take());
        }
        Ok(route)
    }

    /// The installer exempts the cluster's own nodes from its proxy, unless the user has replaced its list.
    pub fn exempt_if_in_cluster(&mut self, settings: &Settings, plan: &Plan) {
        let host = without_port(&self.host);
        let is_host = |node: &NodePlan| {
            let address = node.settings.value(setting::ADDRESS);
            node.name == host || node.login.address == host || matches!(address, Ok(Some(own)) if own == host)
        };
        let uses_installers_list = self.proxy_is_planned && settings.value(setting::NO_PROXY) == Ok(None);
        if uses_installers_list && plan.nodes.iter().any(|node| is_host(node) && node.has_any(role::MEMBERS)) {
            self.proxy.exempt = format!("{},{host}", self.proxy.exempt);
        }
    }

    /// Then `nginx` is pulled from it as `library/nginx`.
    pub fn mirrors_docker_hub(registry: &Registry, settings: &Settings, readings: &Readings) -> bool {
        let hub = Self::to(DOCKER_HUB, settings, readings);
        hub.is_ok_and(|hub| hub.endpoints.iter().any(|endpoint| endpoint.authority == registry.host))
    }
}

/// The image as a mirror of the `registry_tables` setting is asked for it, where that rewrites its path.
pub fn rewritten(image: Image, settings: &Settings) -> Image {
    let rewrite = || {
        let mirrors = &settings.value(setting::REGISTRY_TABLES).ok()??["mirrors"];
        let (rules, path) =
            (mirrors.get(image.host()).or(mirrors.get("*"))?["rewrite"].as_object()?, image.repository());
        let path = rules.iter().find_map(|(pattern, replacement)| {
            let pattern = Regex::new(pattern).ok().filter(|pattern| pattern.is_match(&path))?;
            Some(pattern.replace_all(&path, replacement.as_str()?).into_owned())
        })?;
        Some(Image { path, named_host: Some(image.host().to_owned()), ..image.clone() })
    };
    rewrite().unwrap_or(image)
}

/// Reads what the runtime's own probe does not.
pub fn calls(settings: &Settings, readings: &Readings) -> Vec<Call> {
    match Kind::planned(settings) {
        Ok(Kind::Containerd) => containerd::calls(readings),
        Ok(Kind::Crio) => vec![Call::new("files").args(crio::FILES)],
        _ => Vec::new(),
    }
}
