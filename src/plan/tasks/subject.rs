//! The host for which a playbook is followed, and the groups that it sees.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use crate::input::jinja::{Engine, Rank, Variables};
use crate::input::value::{Map, Value};

pub const GROUP_NAMES: &str = "group_names";

/// Every group and its members, in Ansible's order.
#[derive(Default)]
pub struct Groups {
    pub members: IndexMap<Arc<str>, Vec<Arc<str>>>,
    /// How the names of further groups start, whose members depend on what tasks find.
    pub uncertain: IndexSet<String>,
    /// An engine keeps the groups that it has seen, so these have their own.
    pub engine: Arc<Engine>,
}

impl Groups {
    pub fn has_host(&self, name: &str) -> bool {
        self.members.get("all").is_some_and(|hosts| hosts.iter().any(|host| &**host == name))
    }

    /// The first host of a play, on which `run_once` tasks run.
    pub fn first_of(&self, pattern: &str) -> Option<&str> {
        let names = pattern.split([':', ',']).map(|term| term.split('[').next().unwrap_or(term).trim());
        names.filter_map(|name| self.members.get(name)?.first()).next().map(|host| &**host)
    }
}

/// All in which one host differs from another.
#[derive(Clone)]
pub struct Subject {
    pub variables: Arc<dyn Variables>,
    pub facts: Arc<Map>,
    pub group_names: Value,
    pub groups: Arc<Groups>,
}

/// A variable that is the host's own, not the playbook's.
#[derive(Clone)]
pub struct Own {
    pub rank: Rank,
    pub value: Value,
}

impl Subject {
    /// The defaults that a profile assumes are left out, since the playbook tells which ones a task really sees.
    pub fn own(&self, name: &str) -> Option<Own> {
        let own = |rank, value| Some(Own { rank, value });
        if name == GROUP_NAMES {
            return own(Rank::Extra, self.group_names.clone());
        } else if let Some(fact) = self.facts.get(name) {
            return own(Rank::Inventory, fact.clone());
        }
        match self.variables.rank(name) {
            rank @ (Rank::Inventory | Rank::Extra) => own(rank, self.variables.written(name)?),
            _ if name.starts_with("inventory_") => own(Rank::Extra, self.variables.written(name)?),
            _ => None,
        }
    }

    pub fn has(&self, name: &str, expected: Option<&Own>) -> bool {
        match (self.own(name), expected) {
            (Some(own), Some(expected)) => own.rank == expected.rank && own.value.is_same(&expected.value),
            (own, expected) => own.is_none() && expected.is_none(),
        }
    }
}
