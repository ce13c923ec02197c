//! What the installer's own assertions have against a node or an inventory.

use serde::{Deserialize, Serialize};

/// An assertion of the installer's that is false, or that could not be evaluated.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Objection {
    /// The file and line, from the tree's top.
    pub place: String,
    /// The task's message, or else its name.
    pub message: String,
    pub condition: String,
    /// True for a `fail` task, which stops where its condition holds.
    pub is_reversed: bool,
    /// The variables in the condition, each with its value as JSON.
    pub values: Vec<(String, String)>,
    /// Why it could not be evaluated.
    pub doubt: Option<String>,
    /// A check or a cause that says the same.
    pub judged_by: Option<String>,
    /// For one that the inventory alone decides.
    pub hosts: Vec<String>,
}

impl Objection {
    /// One assertion, on whichever host.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.place, &self.condition, self.doubt.is_some()) == (&other.place, &other.condition, other.doubt.is_some())
    }
}
