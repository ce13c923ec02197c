//! Which checks a run covers.

use serde::{Deserialize, Serialize};

use super::Id;
use crate::util::suggest::did_you_mean;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    /// The inventory sources, as the user named them.
    pub inventories: Vec<String>,
    pub limit: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adding: Option<String>,
    /// What the input was taken for, where that chose the profile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recognised: Option<String>,
    pub only: Vec<String>,
    pub skip: Vec<String>,
    /// The ids that `only` and `skip` leave. A replay judges these, not the checks of a later release.
    pub checks: Vec<String>,
    pub strict: bool,
    /// `--bundle`, as the user named them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bundles: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub checksums_off: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hashes_layers: bool,
}

/// Whether an id or topic names this check.
pub fn names(term: &str, check: &str) -> bool {
    check.strip_prefix(term).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Selection {
    pub fn includes(&self, check: Id) -> bool {
        self.checks.iter().any(|id| id == check.as_str())
    }
}

/// `swap` of `swap.active`.
pub fn topic(id: &str) -> &str {
    id.split('.').next().unwrap_or(id)
}

/// The complaint about an id or topic that names none of these checks.
pub fn ensure_known<'a>(term: &str, ids: impl Iterator<Item = &'a str> + Clone) -> Result<(), String> {
    if ids.clone().any(|id| names(term, id)) {
        return Ok(());
    }
    let nearest = did_you_mean(term, ids.flat_map(|id| [id, topic(id)]));
    Err(format!("no check or topic \"{term}\"{nearest} (`gapcheck checks` lists them)"))
}
