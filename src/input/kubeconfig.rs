//! A kubeconfig's text as JSON, read as kubectl's YAML 1.1 reader does: the first document, merged keys, no nulls.

use anyhow::{Result, anyhow};
use regex::regex;
use serde_json::Value as Json;

use super::value::Value;
use super::yaml;

pub fn parse(text: &str) -> Result<Json> {
    if let Ok(json) = serde_json::from_str::<Json>(text) {
        return Ok(to_json(&Value::from(&json)));
    }
    let has_content = |start: &usize| regex!(r"(?m)^[^#\s%-]").is_match(&text[..*start]);
    let end = regex!(r"(?m)^---").find_iter(text).map(|marker| marker.start()).find(has_content);
    let document = yaml::parse(&text[..end.unwrap_or(text.len())]);
    Ok(to_json(&document.map_err(|fault| anyhow!("line {}: {}", fault.line, fault.cause))?.value))
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::Null | Value::Vault(_) => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::BigInt(text) | Value::Text(text) | Value::Unsafe(text) => (**text).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(map) => map
            .iter()
            .filter(|(_, it)| **it != Value::Null)
            .map(|(key, it)| (key.name.to_string(), to_json(it)))
            .collect(),
    }
}
