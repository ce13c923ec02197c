//! What a route is worked out from, and lenient readers for the values of its settings and TOML files.

use std::collections::BTreeMap;

use serde_json::Value;

use super::client::{Client, Program};
use crate::facts::Readings;
use crate::facts::runtime::Runtime;
use crate::input::truthy;
use crate::model::Fact;
use crate::plan::{Setting, Settings, setting};

pub struct Inputs<'a> {
    pub host: &'a str,
    pub runtime: &'a Runtime<'a>,
    pub client: Option<&'a Client>,
    /// The installer replaces the runtime and its main configuration.
    pub is_rewritten: bool,
    pub settings: &'a Settings,
    pub readings: &'a Readings,
}

impl Inputs<'_> {
    /// The client, if it contacts the registry itself and so knows nothing of the daemon's settings.
    pub fn direct_client(&self) -> Option<&Client> {
        self.client.filter(|client| client.program != Program::Daemon)
    }

    /// False for a runtime that the installer will replace.
    pub fn runtime_is_before(&self, release: &[u64]) -> bool {
        !self.is_rewritten && self.runtime.is_before(release)
    }

    /// The variables of the program that contacts the registry, as far as the node sets them.
    pub fn environment(&self) -> Fact<BTreeMap<String, String>> {
        if self.direct_client().is_some() || self.settings.is_on(setting::EMBEDS_RUNTIME)? {
            return Ok(BTreeMap::new());
        }
        let running = if self.readings.root { self.runtime.running_environment()? } else { None };
        running.map_or_else(|| self.runtime.environment(), Ok)
    }

    pub fn listed(&self, setting: Setting<Vec<String>>) -> Fact<Vec<String>> {
        Ok(self.settings.get(setting)?.unwrap_or_default())
    }
}

/// A list's items, or a lone value as a list.
pub fn items(value: Option<&Value>) -> &[Value] {
    match value {
        Some(Value::Array(items)) => items,
        Some(Value::Null) | None => &[],
        Some(value) => std::slice::from_ref(value),
    }
}

pub fn texts(value: Option<&Value>) -> impl Iterator<Item = &str> {
    items(value).iter().filter_map(Value::as_str)
}

pub fn is_set(entry: &Value, key: &str) -> bool {
    entry.get(key).and_then(truthy) == Some(true)
}
