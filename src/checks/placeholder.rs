//! What a sample inventory leaves for the user to fill in.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::checks::Node;
use crate::model::{Fact, Id, Missing, msg};
use crate::plan::Setting;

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
pub fn ensure_none(node: &Node, setting: Setting<String>) -> Fact<()> {
    const CHECK: Id = Id::InventoryRoles;
    match node.settings.value(setting)?.and_then(within).filter(|_| node.can_fail(CHECK)) {
        Some(found) => {
            let message = msg!("the setting {name} holds a sample's {found}", name = setting.name(), found);
            Err(Missing::new(message).explained_by(CHECK))
        }
        None => Ok(()),
    }
}
