//! What a task sees at its place in a playbook, apart from its host. All of it holds for like hosts too.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::input::RenderError;
use crate::input::jinja::known_later;
use crate::input::value::{Map, Value};

/// Variables by Ansible's ranks; in each, the last wins.
#[derive(Clone, Default)]
pub struct Layers {
    /// Below the inventory.
    pub defaults: Vec<Arc<Map>>,
    /// Above the inventory: of the play, roles, blocks and the task.
    pub vars: Vec<Arc<Map>>,
    /// Above facts: of roles and includes, and a loop's item.
    pub parameters: Vec<Arc<Map>>,
}

#[derive(Clone)]
pub struct View {
    pub layers: Arc<Layers>,
    /// It sees the assignments before this time.
    pub time: usize,
}

impl View {
    pub fn with(&self, rank: fn(&mut Layers) -> &mut Vec<Arc<Map>>, map: &Arc<Map>) -> Self {
        let mut view = self.clone();
        if !map.is_empty() {
            rank(Arc::make_mut(&mut view.layers)).push(map.clone());
        }
        view
    }
}

/// The conditions of a task, or of something around it. They are evaluated only if something depends on them.
pub struct Guard {
    pub id: usize,
    pub outer: Option<Arc<Guard>>,
    pub view: View,
    pub conditions: Arc<[Value]>,
    /// Makes it unknown unless a condition is false.
    pub doubt: Option<Doubt>,
}

impl Guard {
    /// Those around it, from the outermost, and then itself.
    pub fn chain(self: &Arc<Self>) -> Vec<&Arc<Self>> {
        let mut chain: Vec<_> = std::iter::successors(Some(self), |guard| guard.outer.as_ref()).collect();
        chain.reverse();
        chain
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Truth {
    True,
    False,
    Unknown(Doubt),
}

impl Truth {
    pub fn and(self, other: impl FnOnce() -> Self) -> Self {
        match self {
            Self::False => Self::False,
            Self::True => other(),
            Self::Unknown(doubt) => match other() {
                Self::False => Self::False,
                Self::Unknown(other) if other.ground > doubt.ground => Self::Unknown(other),
                _ => Self::Unknown(doubt),
            },
        }
    }
}

/// Why something is not known.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub ground: Ground,
    pub error: RenderError,
}

/// Of two, the later counts: whatever else is learnt, a task that rests on a result stays in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ground {
    /// A template that is undefined or invalid, or needs what gapcheck lacks.
    Template,
    /// A fact of the node that is not at hand.
    Fact,
    /// What an earlier task finds.
    Result,
}

impl Doubt {
    pub fn new(ground: Ground, variable: &str, cause: String) -> Self {
        Self { ground, error: RenderError::unknown(variable, cause) }
    }

    pub fn of_result(name: &str) -> Self {
        Self::new(Ground::Result, name, known_later(name))
    }
}

/// A task's setting of a variable for later tasks. It is worked out only if one of them reads it.
pub struct Assignment {
    /// Its `id` is the time of the assignment.
    pub guard: Arc<Guard>,
    pub value: Assigned,
}

pub enum Assigned {
    /// By `set_fact`: rendered as that task saw it.
    Fact(Value),
    /// By `include_vars`: rendered by each reader.
    Variable(Value),
    Unknown(Doubt),
}

/// What the tasks of a walk have changed so far.
#[derive(Default)]
pub struct History {
    pub assignments: Mutex<HashMap<Arc<str>, Vec<Arc<Assignment>>>>,
    /// The groups that `group_by` has added the host to, each with its time.
    pub joined: Mutex<Vec<(usize, Arc<str>)>>,
}
