//! What a sample inventory leaves for the user to fill in.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::findings::can_fail;
use crate::checks::Node;
use crate::facts::{Fact, Missing};

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"should_be_replaced|(change|replace)[-_]?me|your[-_](ip|host|server|domain|registry)\w*";
    let samples = r"myprivateregist?ry\.com|(\d+\.){0,3}x{1,3}(\.x{1,3}){3}|(\d+\.){2}(\d+|x{1,3})\.x{2,3}";
    Regex::new(&format!(r"(?i-u)\b({words}|{samples}|__[a-z0-9_]+__)\b|<[a-z][\w .-]*>")).expect("the pattern is valid")
});

pub fn within(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => in_text(text),
        Value::Array(items) => items.iter().find_map(within),
        _ => None,
    }
}

pub fn in_text(text: &str) -> Option<&str> {
    PLACEHOLDER.find(text).map(|found| found.as_str())
}

/// Leaves a setting that holds one to `inventory.roles`, which names it once for all nodes.
pub fn ensure_none(node: &Node, setting: &str) -> Fact<()> {
    const CHECK: &str = "inventory.roles";
    match node.settings.value(setting)?.and_then(within).filter(|_| can_fail(node, CHECK)) {
        Some(found) => Err(Missing::blocked_by(CHECK, format!("the setting {setting} holds a sample's {found}"))),
        None => Ok(()),
    }
}
