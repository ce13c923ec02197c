//! One address at which a runtime tries a registry. `registry.py` reads the serialised fields.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::client::Client;
use super::inputs::items;
use crate::facts::http::{Credentials, Trust};
use crate::facts::registry::name::DOCKER_HUB;
use crate::model::{Fact, Message, msg};
use crate::plan::{Plan, Setting, Settings, setting};
use crate::util::location::authority_of;

const HTTPS: &[&str] = &["https"];
pub const HTTP: &[&str] = &["http"];
pub const EITHER: &[&str] = &["https", "http"];

#[derive(Clone, Serialize)]
pub struct Endpoint {
    pub authority: String,
    pub schemes: &'static [&'static str],
    pub path: String,
    /// The registry that this one stands in for.
    pub namespace: Option<String>,
    pub trust: Trust,
    /// An address in one of these makes the endpoint insecure.
    pub insecure_networks: Vec<String>,
    pub headers: BTreeMap<String, String>,
    pub login: Option<Login>,
    #[serde(skip)]
    pub refusal: Option<RefusalReason>,
}

/// Why the runtime would not take this way as things stand. It is tried last, to tell what would work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalReason {
    /// The setting says `http://`, and nothing tells the runtime that is yet to be installed.
    NotDeclaredInsecure,
    /// It comes from containerd's `certs.d`, which `config.toml` does not name.
    NoConfigPath { has_config: bool },
}

impl Endpoint {
    /// Adds what the client's flags say to a way to `host`.
    pub(super) fn apply_flags(&mut self, client: &Client, host: &str) {
        if client.is_insecure && self.authority == host {
            self.schemes = EITHER;
            self.trust.verifies = false;
        }
        self.login = client.login.as_ref().map(Login::in_command);
    }

    pub(super) fn secure(host: &str) -> Self {
        Self {
            authority: if host == DOCKER_HUB { "registry-1.docker.io" } else { host }.to_owned(),
            schemes: HTTPS,
            path: "/v2".into(),
            namespace: None,
            trust: Trust::default(),
            insecure_networks: Vec::new(),
            headers: BTreeMap::new(),
            login: None,
            refusal: None,
        }
    }

    pub(super) fn insecure(self) -> Self {
        Self { schemes: EITHER, trust: Trust { verifies: false, ..self.trust }, ..self }
    }

    pub(super) fn with_certificates_in(self, folders: impl Into<Vec<String>>) -> Self {
        Self { trust: Trust { folders: folders.into(), ..self.trust }, ..self }
    }
}

#[derive(Clone, Serialize)]
pub struct Login {
    /// A file, a setting's name, or `IN_ADDRESS`. The node repeats it in its reply, so saved facts hold it.
    origin: String,
    /// `user:password` in base64; empty for a kind of login that cannot be tried.
    basic: String,
}

const IN_ADDRESS: &str = "the registry's address";

impl Login {
    /// From `username` and `password`, or `auth`.
    pub(super) fn of(entry: &Value, origin: &str) -> Option<Self> {
        let field = |name| match entry.get(name)? {
            Value::Number(number) => Some(number.to_string()),
            value => value.as_str().filter(|text| !text.is_empty()).map(String::from),
        };
        let pair = field("username").map(|user| Credentials::new(&user, &field("password").unwrap_or_default()));
        let basic = pair.map(|pair| pair.basic()).or_else(|| field("auth"));
        Some(Self { origin: origin.into(), basic: basic.or_else(|| field("identitytoken").map(|_| String::new()))? })
    }

    /// From a list of entries that each name their `registry`.
    pub(super) fn in_setting(settings: &Settings, setting: Setting<Value>, authority: &str) -> Fact<Option<Self>> {
        let mut entries = items(settings.value(setting)?).iter();
        let entry = entries.find(|entry| entry["registry"].as_str().map(authority_of) == Some(authority));
        Ok(entry.and_then(|entry| Self::of(entry, setting.name())))
    }

    pub(super) fn in_address(credentials: &Credentials) -> Self {
        Self { origin: IN_ADDRESS.into(), basic: credentials.basic() }
    }

    pub(super) fn in_command(credentials: &Credentials) -> Self {
        Self { origin: setting::PULL_COMMAND.name().into(), basic: credentials.basic() }
    }

    pub fn describe_origin(origin: &str, plan: &Plan) -> Message {
        let settings = [setting::CONTAINERD_REGISTRY_AUTH, setting::CRIO_REGISTRY_AUTH, setting::REGISTRY_TABLES];
        match settings.into_iter().find(|setting| setting.name() == origin) {
            Some(setting) => Message::verbatim(plan.variable_for(setting)),
            None if origin == IN_ADDRESS => msg!("the registry's address"),
            None if origin == setting::PULL_COMMAND.name() => msg!("the pull command"),
            None => Message::verbatim(origin),
        }
    }
}
