//! How a node's runtime will reach a registry, by its own configuration and by what the installer will add to it.

mod containerd;
mod crio;
mod docker;
mod proxy;

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
pub use containerd::CERTS_D as CONTAINERD_CERTS_D;
pub use docker::CERTS_D as DOCKER_CERTS_D;
use proxy::Proxy;
use serde::Serialize;
use serde_json::Value;

use super::name::{DOCKER_HUB, Registry};
use crate::facts::runtime::{Kind, Runtime};
use crate::facts::{Call, Readings};
use crate::model::Fact;
use crate::plan::{Settings, setting};
use crate::util::location::authority_of;

const HTTPS: &[&str] = &["https"];
const HTTP: &[&str] = &["http"];
const EITHER: &[&str] = &["https", "http"];

pub struct Route {
    /// As image names give it.
    pub host: String,
    pub runtime: Kind,
    pub is_installed: bool,
    /// The installer starts this registry, and makes the runtime accept it.
    pub is_deployed: bool,
    /// In the order in which the runtime tries them; never empty.
    pub endpoints: Vec<Endpoint>,
    pub proxy: Proxy,
    /// Files and folders of authorities that the runtime's environment names.
    pub store: Vec<String>,
    /// Runtimes built with Go before 1.15 accept a certificate that has no subjectAltName.
    pub common_name_counts: bool,
    /// What is odd about the configuration, for the evidence of a failure.
    pub notes: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Endpoint {
    pub authority: String,
    pub schemes: &'static [&'static str],
    pub path: String,
    /// The registry that this one stands in for.
    pub namespace: Option<String>,
    pub verifies: bool,
    /// An address in one of these makes the endpoint insecure.
    pub insecure_networks: Vec<String>,
    /// With `*.crt` for authorities, and `*.cert` and `*.key` for client certificates.
    pub folders: Vec<String>,
    pub authorities: Vec<String>,
    pub clients: Vec<[String; 2]>,
    pub headers: BTreeMap<String, String>,
    pub login: Option<Login>,
    #[serde(skip)]
    pub proviso: Option<Proviso>,
}

/// Why the runtime would not take this way as things stand. It is tried last, to tell what would work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proviso {
    /// The setting says `http://`, and nothing tells the runtime that is yet to be installed.
    DeclaredInsecure,
    /// It comes from containerd's `certs.d`, which `config.toml` does not name.
    ConfigPath { has_config: bool },
}

#[derive(Clone, Serialize)]
pub struct Login {
    origin: String,
    /// `user:password` in base64; empty for a kind of login that cannot be tried.
    basic: String,
}

impl Login {
    /// From `username` and `password`, or `auth`.
    fn of(entry: &Value, origin: &str) -> Option<Self> {
        let field = |name| match entry.get(name)? {
            Value::Number(number) => Some(number.to_string()),
            value => value.as_str().filter(|text| !text.is_empty()).map(String::from),
        };
        let pair = field("username").map(|user| format!("{user}:{}", field("password").unwrap_or_default()));
        let basic = pair.map(|pair| BASE64_STANDARD.encode(pair)).or_else(|| field("auth"));
        Some(Self { origin: origin.into(), basic: basic.or_else(|| field("identitytoken").map(|_| String::new()))? })
    }

    /// From a list of entries that each name their `registry`.
    fn in_variable(settings: &Settings, variable: crate::plan::Setting<Value>, authority: &str) -> Fact<Option<Self>> {
        let mut entries = items(settings.value(variable)?).iter();
        let entry = entries.find(|entry| entry["registry"].as_str().map(authority_of) == Some(authority));
        Ok(entry.and_then(|entry| Self::of(entry, variable.name())))
    }
}

impl Endpoint {
    fn secure(host: &str) -> Self {
        Self {
            authority: if host == DOCKER_HUB { "registry-1.docker.io" } else { host }.to_owned(),
            schemes: HTTPS,
            path: "/v2".into(),
            namespace: None,
            verifies: true,
            insecure_networks: Vec::new(),
            folders: Vec::new(),
            authorities: Vec::new(),
            clients: Vec::new(),
            headers: BTreeMap::new(),
            login: None,
            proviso: None,
        }
    }

    fn insecure(self) -> Self {
        Self { schemes: EITHER, verifies: false, ..self }
    }
}

/// What the endpoints are worked out from.
struct Inputs<'a> {
    host: &'a str,
    runtime: &'a Runtime<'a>,
    settings: &'a Settings,
    readings: &'a Readings,
}

impl Inputs<'_> {
    /// False when there is no version to go by.
    fn is_before(&self, release: &[u64]) -> bool {
        self.runtime.is_before(release)
    }

    fn listed(&self, variable: crate::plan::Setting<Vec<String>>) -> Fact<Vec<String>> {
        Ok(self.settings.get(variable)?.unwrap_or_default())
    }
}

impl Route {
    pub fn to(host: &str, settings: &Settings, readings: &Readings) -> Fact<Self> {
        let runtime = Runtime::read(readings, Kind::planned(settings)?)?;
        let inputs = Inputs { host, runtime: &runtime, settings, readings };
        let mut notes = Vec::new();
        let (endpoints, common_name_counts) = match runtime.kind {
            Kind::Docker => (docker::endpoints(&inputs)?, docker::takes_common_name(&inputs)),
            Kind::Containerd => (containerd::endpoints(&inputs, &mut notes)?, inputs.is_before(&[1, 4, 4])),
            Kind::Crio => (crio::endpoints(&inputs)?, false),
        };
        let running = if readings.root { runtime.running_environment()? } else { None };
        let environment = running.map_or_else(|| runtime.environment(), Ok)?;
        let places = ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().filter_map(|name| environment.get(name));
        Ok(Self {
            host: host.to_owned(),
            runtime: runtime.kind,
            is_installed: runtime.is_installed(),
            is_deployed: false,
            endpoints,
            proxy: Proxy::read(&inputs, &environment)?,
            store: places.flat_map(|list| list.split(':')).map(String::from).collect(),
            common_name_counts,
            notes,
        })
    }

    /// As `to`, with what the settings say about this registry in particular.
    pub fn to_registry(registry: &Registry, settings: &Settings, readings: &Readings) -> Fact<Self> {
        let mut route = Self::to(&registry.host, settings, readings)?;
        let own = route.endpoints.iter().find(|endpoint| endpoint.authority == registry.host);
        let lenient = own.cloned().unwrap_or_else(|| Endpoint::secure(&registry.host)).insecure();
        route.is_deployed = settings.is_on(setting::DEPLOYS_REGISTRY)?;
        if route.is_deployed {
            route.endpoints = vec![Endpoint { proviso: None, ..lenient }];
        } else if registry.says_http && !route.is_installed {
            route.endpoints.push(Endpoint { schemes: HTTP, proviso: Some(Proviso::DeclaredInsecure), ..lenient });
        }
        if let Some(pair) = &registry.login {
            let login = Login { origin: "the registry's address".into(), basic: BASE64_STANDARD.encode(pair) };
            for endpoint in route.endpoints.iter_mut().filter(|endpoint| endpoint.authority == registry.host) {
                endpoint.login = Some(login.clone());
            }
        }
        Ok(route)
    }

    /// Then `nginx` is pulled from it as `library/nginx`.
    pub fn mirrors_docker_hub(registry: &Registry, settings: &Settings, readings: &Readings) -> bool {
        let hub = Self::to(DOCKER_HUB, settings, readings);
        hub.is_ok_and(|hub| hub.endpoints.iter().any(|endpoint| endpoint.authority == registry.host))
    }
}

/// Reads what the runtime's own probe does not.
pub fn calls(settings: &Settings, readings: &Readings) -> Vec<Call> {
    match Kind::planned(settings) {
        Ok(Kind::Containerd) => {
            containerd::remember_secret_headers(settings, readings);
            containerd::calls(readings)
        }
        Ok(Kind::Crio) => vec![Call::new("files").args(crio::FILES)],
        _ => Vec::new(),
    }
}

/// A list's items, or a lone value as a list.
fn items(value: Option<&Value>) -> &[Value] {
    match value {
        Some(Value::Array(items)) => items,
        Some(Value::Null) | None => &[],
        Some(value) => std::slice::from_ref(value),
    }
}

fn texts(value: Option<&Value>) -> impl Iterator<Item = &str> {
    items(value).iter().filter_map(Value::as_str)
}

fn is_set(entry: &Value, key: &str) -> bool {
    entry.get(key).and_then(crate::input::truthy) == Some(true)
}
