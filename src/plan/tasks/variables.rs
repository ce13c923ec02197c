//! The variables that one task sees on one host, as the template engine asks for them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use indexmap::IndexSet;

use super::subject::{GROUP_NAMES, Subject};
use super::view::{Doubt, History, View};
use crate::input::jinja::{Rank, Variables};
use crate::input::text::Decoded;
use crate::input::value::{Map, Value};
use crate::util::threads::lock;

/// Stands among the reads for the list of a host's variables, which no two hosts are taken to share.
pub const ALL_NAMES: &str = "(names)";

/// A variable, and how many assignments to it have been made.
pub type Version = (Arc<str>, usize);
/// `None` when none of the assignments took place.
pub type Resolved = Traced<Result<Option<Value>, Doubt>>;

/// A result, and the host's variables on which it rests.
#[derive(Clone)]
pub struct Traced<T> {
    pub value: T,
    pub reads: IndexSet<Arc<str>>,
}

/// One host at any place of a walk.
pub struct Known {
    pub subject: Subject,
    pub history: Arc<History>,
    pub resolved: Mutex<HashMap<Version, Resolved>>,
    /// The host and the name of each variable that was read through `hostvars`, where that is wanted.
    pub through_hostvars: Option<Mutex<IndexSet<(String, String)>>>,
}

/// What an evaluation came across.
#[derive(Default)]
pub struct Notes {
    pub reads: IndexSet<Arc<str>>,
    pub doubt: Option<Doubt>,
    /// It must be made again once this is worked out. Doing that in the midst of it would take too much stack.
    pub awaited: Option<Version>,
}

#[derive(Clone)]
pub struct TaskVariables {
    pub known: Arc<Known>,
    pub view: View,
    pub notes: Arc<Mutex<Notes>>,
}

/// A value that makes any template unknown, whatever `default` or `is defined` it meets.
pub fn unknown(name: &str) -> Value {
    Value::text(&format!("{{{{ _unknown('{}') }}}}", name.replace(|c: char| !c.is_alphanumeric(), "_")))
}

fn last(maps: &[Arc<Map>], name: &str) -> Option<Value> {
    maps.iter().rev().find_map(|map| map.get(name)).cloned()
}

impl TaskVariables {
    fn doubted(&self, name: &str, doubt: Doubt) -> Value {
        lock(&self.notes).doubt.get_or_insert(doubt);
        unknown(name)
    }

    fn assigned(&self, name: &str) -> Option<Value> {
        let assignments = lock(&self.known.history.assignments);
        let (name, all) = assignments.get_key_value(name)?;
        let version = (name.clone(), all.partition_point(|assignment| assignment.guard.id < self.view.time));
        drop(assignments);
        if version.1 == 0 {
            return None;
        }
        let Some(resolved) = lock(&self.known.resolved).get(&version).cloned() else {
            let value = unknown(&version.0);
            lock(&self.notes).awaited.get_or_insert(version);
            return Some(value);
        };
        lock(&self.notes).reads.extend(resolved.reads);
        resolved.value.unwrap_or_else(|doubt| Some(self.doubted(&version.0, doubt)))
    }

    fn with_joined(&self, groups: Value) -> Value {
        let joined = lock(&self.known.history.joined);
        let Value::List(listed) = &groups else { return groups };
        let joined = joined.iter().filter(|(time, _)| *time < self.view.time);
        let new = joined.map(|(_, name)| Value::Unsafe(name.clone())).filter(|name| !listed.contains(name));
        Value::List(listed.iter().cloned().chain(new).collect())
    }
}

impl Variables for TaskVariables {
    fn written(&self, name: &str) -> Option<Value> {
        lock(&self.notes).reads.insert(name.into());
        let layers = &self.view.layers;
        match self.known.subject.own(name) {
            Some(own) if name == GROUP_NAMES => Some(self.with_joined(own.value)),
            Some(own) if own.rank == Rank::Extra => Some(own.value),
            own => (last(&layers.parameters, name).or_else(|| self.assigned(name)))
                .or_else(|| last(&layers.vars, name))
                .or(own.map(|own| own.value))
                .or_else(|| last(&layers.defaults, name)),
        }
    }

    fn names(&self) -> IndexSet<&str> {
        lock(&self.notes).reads.insert(ALL_NAMES.into());
        self.known.subject.variables.names()
    }

    fn hosts(&self) -> Box<dyn ExactSizeIterator<Item = &Arc<str>> + '_> {
        self.known.subject.variables.hosts()
    }

    fn of_host(&self, name: &str) -> Option<Arc<dyn Variables>> {
        let variables = self.known.subject.variables.of_host(name)?;
        Some(Arc::new(OtherHost { task: self.clone(), name: name.to_owned(), variables }))
    }

    fn groups(&self) -> Vec<&str> {
        self.known.subject.groups.members.keys().map(|name| &**name).collect()
    }

    fn members(&self, group: &str) -> Option<Vec<&str>> {
        Some(self.known.subject.groups.members.get(group)?.iter().map(|name| &**name).collect())
    }

    fn decrypt(&self, ciphertext: &Arc<str>) -> Result<String, String> {
        self.known.subject.variables.decrypt(ciphertext)
    }

    fn file(&self, name: &str) -> Option<anyhow::Result<Decoded>> {
        self.known.subject.variables.file(name)
    }
}

/// A host in `hostvars`, which holds no role's defaults. Its facts, and what tasks set on it, are not known here.
struct OtherHost {
    task: TaskVariables,
    name: String,
    variables: Arc<dyn Variables>,
}

impl Variables for OtherHost {
    fn written(&self, name: &str) -> Option<Value> {
        if let Some(reads) = &self.task.known.through_hostvars {
            lock(reads).insert((self.name.clone(), name.to_owned()));
        }
        let is_own = matches!(self.variables.rank(name), Rank::Inventory | Rank::Extra)
            || name.starts_with("inventory_")
            || name == GROUP_NAMES;
        let is_fact = !is_own && name.starts_with("ansible_") && !name.ends_with("_host");
        if is_fact || lock(&self.task.known.history.assignments).contains_key(name) {
            return Some(self.task.doubted(name, Doubt::of_result(name)));
        }
        self.variables.written(name).filter(|_| is_own)
    }

    fn names(&self) -> IndexSet<&str> {
        self.variables.names()
    }

    fn decrypt(&self, ciphertext: &Arc<str>) -> Result<String, String> {
        self.variables.decrypt(ciphertext)
    }
}
