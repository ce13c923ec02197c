//! What the engine needs to know of an input.

use std::sync::Arc;

use indexmap::IndexSet;

use crate::input::text::Decoded;
use crate::input::value::{Map, Value};

/// Ansible's precedence, lowest first, as far as it matters here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// A role's defaults, or the profile's.
    Default,
    Inventory,
    /// Facts, and the variables of a play, a role or a task.
    Role,
    /// `-e`, and what nothing can replace.
    Extra,
}

/// One host's variables before rendering. An input that has no `hostvars`, `groups`, vault or files for its templates
/// implements only the first two methods.
pub trait Variables: Send + Sync {
    /// A variable as it was written, as the installer supplies it, or from `Conventions::defaults`.
    fn written(&self, name: &str) -> Option<Value>;

    /// The variables that the user has set.
    fn names(&self) -> IndexSet<&str>;

    /// The rank of the value that `written` gives.
    fn rank(&self, name: &str) -> Rank {
        if self.names().contains(name) { Rank::Inventory } else { Rank::Default }
    }

    /// The file and line of the value that `written` gives, for a message.
    fn place(&self, _name: &str) -> Option<String> {
        None
    }

    /// The keys of `hostvars`.
    fn hosts(&self) -> Box<dyn ExactSizeIterator<Item = &Arc<str>> + '_> {
        Box::new(std::iter::empty())
    }

    fn of_host(&self, _name: &str) -> Option<Arc<dyn Variables>> {
        None
    }

    /// The keys of `groups`.
    fn groups(&self) -> Vec<&str> {
        Vec::new()
    }

    fn members(&self, _group: &str) -> Option<Vec<&str>> {
        None
    }

    fn decrypt(&self, _ciphertext: &Arc<str>) -> Result<String, String> {
        Err("only an Ansible inventory can hold a !vault value".into())
    }

    /// For `lookup('file')`; `None` when there is no such file.
    fn file(&self, _name: &str) -> Option<anyhow::Result<Decoded>> {
        None
    }
}

/// The methods that a wrapper of `self.base` leaves as they are.
macro_rules! as_in_base {
    () => {
        fn hosts(&self) -> Box<dyn ExactSizeIterator<Item = &Arc<str>> + '_> {
            self.base.hosts()
        }

        fn of_host(&self, name: &str) -> Option<Arc<dyn Variables>> {
            self.base.of_host(name)
        }

        fn groups(&self) -> Vec<&str> {
            self.base.groups()
        }

        fn members(&self, group: &str) -> Option<Vec<&str>> {
            self.base.members(group)
        }

        fn decrypt(&self, ciphertext: &Arc<str>) -> Result<String, String> {
            self.base.decrypt(ciphertext)
        }

        fn file(&self, name: &str) -> Option<anyhow::Result<$crate::input::text::Decoded>> {
            self.base.file(name)
        }
    };
}

pub(super) use as_in_base;

/// Further variables, which beat those of `base` that have the same rank or a lower one.
pub struct Overlay {
    pub base: Arc<dyn Variables>,
    pub rank: Rank,
    pub map: Arc<Map>,
}

impl Overlay {
    fn own(&self, name: &str) -> Option<&Value> {
        self.map.get(name).filter(|_| self.rank == Rank::Extra || self.rank >= self.base.rank(name))
    }
}

impl Variables for Overlay {
    fn written(&self, name: &str) -> Option<Value> {
        self.own(name).cloned().or_else(|| self.base.written(name))
    }

    fn names(&self) -> IndexSet<&str> {
        self.base.names()
    }

    fn rank(&self, name: &str) -> Rank {
        self.own(name).map_or_else(|| self.base.rank(name), |_| self.rank)
    }

    fn place(&self, name: &str) -> Option<String> {
        self.own(name).is_none().then(|| self.base.place(name)).flatten()
    }

    as_in_base!();
}
