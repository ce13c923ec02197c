//! What a walk is after, and what it gives.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value as Json;

use crate::input::RenderError;
use crate::input::value::Map;

/// Which tasks a walk is after. No condition is evaluated unless one of them depends on it.
pub struct Interest {
    /// Unique; walks are kept under it.
    pub name: &'static str,
    /// Gets the module's name without its collection, and the arguments as they were written.
    pub wants: fn(module: &str, arguments: &Map) -> bool,
}

/// What one host would run, in order.
#[derive(Debug, Default)]
pub struct Walk {
    pub steps: Vec<Step>,
    /// Parts that could not be followed and may hold tasks of interest.
    pub gaps: Vec<Gap>,
}

/// One run of a task: a task with a loop gives one for each item. An `assert` that holds gives none.
#[derive(Debug, PartialEq)]
pub struct Step {
    /// Without its collection: `package`, `apt_repository`.
    pub module: Arc<str>,
    /// As it was written.
    pub name: Arc<str>,
    /// `roles/etcd/tasks/main.yml:12`
    pub place: Arc<str>,
    pub certainty: Certainty,
    /// Each rendered on its own, with `args:` and `key=value` text merged in, and `omit` left out.
    /// For `template`, `content` holds the rendered file, as it does for `copy`.
    pub arguments: IndexMap<String, Result<Json, RenderError>>,
    /// The arguments before rendering.
    pub written: Arc<Map>,
    /// It fails without stopping the install: `ignore_errors`, `failed_when: false`, or a block with `rescue`.
    pub may_fail: bool,
    /// It has a `delegate_to`, so it may run on another machine.
    pub is_delegated: bool,
    /// For `assert` and `fail`.
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Certainty {
    Sure,
    /// With the reason why it cannot be told, such as `"ostree" is known only while Ansible runs`.
    /// `on_result` is true when it rests on the result of an earlier task, which no reader of the tree can know.
    Possible {
        why: Arc<str>,
        on_result: bool,
    },
}

/// Why an `assert` or `fail` stops the install, or may.
#[derive(Debug, PartialEq)]
pub struct Refusal {
    /// The condition of an `assert` that does not hold, or those under which a `fail` runs.
    pub condition: String,
    /// The variables that the conditions name, where it surely stops.
    pub values: Vec<(String, Json)>,
    /// The variables from which its message is made, where it surely stops.
    pub quoted: Vec<(Arc<str>, Json)>,
    /// It is `Possible` for want of a node's facts.
    pub lacks_fact: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub place: Arc<str>,
    pub cause: String,
    /// It rests on the result of an earlier task, which no reader of the tree can know.
    pub on_result: bool,
    /// It rests on a fact of the node that is not at hand.
    pub lacks_fact: bool,
}
