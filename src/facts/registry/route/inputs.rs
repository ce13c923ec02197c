//! What a route is worked out from, and lenient readers for the values of its settings and TOML files.

use serde_json::Value;

use crate::facts::Readings;
use crate::facts::runtime::Runtime;
use crate::input::truthy;
use crate::model::Fact;
use crate::plan::{Setting, Settings};

pub struct Inputs<'a> {
    pub host: &'a str,
    pub runtime: &'a Runtime<'a>,
    pub settings: &'a Settings,
    pub readings: &'a Readings,
}

impl Inputs<'_> {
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
