//! Variables that the installer will use, and that still hold a sample's placeholder.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value as Json;
use wildmatch::WildMatch;

use super::profile::Profile;
use crate::input::value::Value;
use crate::input::{HostVars, truthy};
use crate::util::placeholder;

/// The default variable that holds the condition of an entry of `filled_in`.
fn condition_variable(position: usize) -> String {
    format!("_filled_in_{position}")
}

pub(super) fn conditions(profile: &Profile) -> impl Iterator<Item = (String, Json)> {
    let conditions = profile.requirements.filled_in.values().enumerate();
    conditions.map(|(position, condition)| (condition_variable(position), condition.clone()))
}

/// Searches one host after another. Hosts have much the same variables, so each name is matched once.
pub(super) struct Search {
    patterns: Vec<WildMatch>,
    matching: HashMap<String, Vec<usize>>,
}

impl Search {
    pub fn new(profile: &Profile) -> Self {
        let patterns = profile.requirements.filled_in.keys().map(|pattern| WildMatch::new(pattern)).collect();
        Self { patterns, matching: HashMap::new() }
    }

    /// Variable -> placeholder. It looks at the text as written, and so finds the variable that must be changed and
    /// not all that are made from it.
    pub fn unfilled(&mut self, vars: &HostVars) -> BTreeMap<String, String> {
        let mut found = BTreeMap::new();
        if self.patterns.is_empty() {
            return found;
        }
        for name in vars.names() {
            let entries = self.entries_for(name);
            let written = if entries.is_empty() { None } else { vars.written(name) };
            let Some(placeholder) = written.as_ref().and_then(within) else { continue };
            let is_off = |&entry: &usize| matches!(vars.get(&condition_variable(entry)), Ok(Some(on)) if truthy(&on) == Some(false));
            if !entries.iter().any(is_off) {
                found.insert(name.to_owned(), placeholder.to_owned());
            }
        }
        found
    }

    fn entries_for(&mut self, name: &str) -> &[usize] {
        if !self.matching.contains_key(name) {
            let entries = (0..self.patterns.len()).filter(|&entry| self.patterns[entry].matches(name));
            self.matching.insert(name.to_owned(), entries.collect());
        }
        &self.matching[name]
    }
}

fn within(value: &Value) -> Option<&str> {
    match value {
        Value::Text(text) | Value::Unsafe(text) => placeholder::in_text(text),
        Value::List(items) => items.iter().find_map(within),
        Value::Map(map) => map.values().find_map(within),
        _ => None,
    }
}
