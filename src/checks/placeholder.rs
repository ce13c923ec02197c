//! A sample's placeholders in a node's settings.

use serde_json::Value;

use crate::checks::Node;
use crate::model::{Fact, Id, Missing, msg};
use crate::plan::Setting;
pub use crate::util::placeholder::in_text;

pub fn within(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => in_text(text),
        Value::Array(items) => items.iter().find_map(within),
        _ => None,
    }
}

/// Leaves a setting that holds one to `inventory.roles`, which names it once for all nodes.
pub fn ensure_none(node: &Node, setting: Setting<String>) -> Fact<()> {
    const CHECK: Id = Id::InventoryRoles;
    match node.settings.value(setting)?.and_then(within).filter(|_| node.can_fail(CHECK)) {
        Some(found) => {
            let message = msg!("the setting {name} still holds the placeholder {found}", name = setting.name(), found);
            Err(Missing::new(message).explained_by(CHECK))
        }
        None => Ok(()),
    }
}
