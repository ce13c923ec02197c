//! Works something out once for all hosts that agree in the variables on which it rests.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use indexmap::{IndexMap, IndexSet};

use super::HostVars;
use super::variables::{Rank, Variables, as_in_base};
use crate::input::value::Value;
use crate::util::threads::lock;

/// With more kinds of host than this, the work is each host's own, and the search would only add to it.
const MAX_KINDS: usize = 64;

pub struct Shared<T>(RwLock<Vec<(Reads, Arc<T>)>>);

#[derive(Default)]
struct Reads {
    values: IndexMap<String, Option<Value>>,
    ranks: IndexMap<String, Rank>,
    names: Option<Vec<String>>,
}

impl Reads {
    fn hold_for(&self, host: &dyn Variables) -> bool {
        self.values.iter().all(|(name, value)| super::is_same(host.written(name).as_ref(), value.as_ref()))
            && self.ranks.iter().all(|(name, rank)| host.rank(name) == *rank)
            && self.names.as_ref().is_none_or(|names| host.names().iter().eq(names))
    }
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T> Shared<T> {
    /// `work` must depend on nothing of the host but the variables that it is given, and must not use this `Shared`.
    pub fn get(&self, vars: &HostVars, work: impl FnOnce(&HostVars) -> T) -> Arc<T> {
        let find = |kinds: &[(Reads, Arc<T>)]| {
            kinds.iter().find(|(reads, _)| reads.hold_for(&*vars.variables)).map(|(_, result)| result.clone())
        };
        let kinds = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let (found, searched) = (find(&kinds), kinds.len());
        drop(kinds);
        if let Some(result) = found {
            return result;
        } else if searched >= MAX_KINDS {
            return Arc::new(work(vars));
        }
        // Held during the work, since the hosts that arrive meanwhile are mostly of the same kind.
        let mut kinds = self.0.write().unwrap_or_else(PoisonError::into_inner);
        find(&kinds[searched..]).unwrap_or_else(|| {
            let recorder = Arc::new(Recorder { base: vars.variables.clone(), reads: Mutex::default() });
            let result = Arc::new(work(&HostVars { engine: vars.engine.clone(), variables: recorder.clone() }));
            kinds.push((std::mem::take(&mut lock(&recorder.reads)), result.clone()));
            result
        })
    }
}

struct Recorder {
    base: Arc<dyn Variables>,
    reads: Mutex<Reads>,
}

impl Variables for Recorder {
    fn written(&self, name: &str) -> Option<Value> {
        let values = &mut lock(&self.reads).values;
        if let Some(value) = values.get(name) {
            return value.clone();
        }
        values.entry(name.to_owned()).or_insert(self.base.written(name)).clone()
    }

    fn names(&self) -> IndexSet<&str> {
        let names = self.base.names();
        lock(&self.reads).names = Some(names.iter().map(|name| (*name).to_owned()).collect());
        names
    }

    fn rank(&self, name: &str) -> Rank {
        *lock(&self.reads).ranks.entry(name.to_owned()).or_insert_with(|| self.base.rank(name))
    }

    fn place(&self, name: &str) -> Option<String> {
        self.base.place(name)
    }

    as_in_base!();
}
