//! What the run is doing on each node: for the note on who is being waited for, and for `-v`.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::util::threads::lock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Login,
    Reply,
}

/// One command, or the login, that has ended on a node.
pub struct Step {
    /// The key of its reading.
    pub name: String,
    pub code: i32,
    /// `None` for a file, since those are read together.
    pub took: Option<Duration>,
}

/// Is given a node's index into the plan.
pub type Tracer = Box<dyn Fn(usize, &Step) + Sync>;

#[derive(Default)]
pub struct Activity {
    waits: Mutex<BTreeMap<usize, (Instant, Wait)>>,
    pub tracer: Option<Tracer>,
}

impl Activity {
    pub fn wait<T>(&self, node: usize, kind: Wait, work: impl FnOnce() -> T) -> T {
        lock(&self.waits).insert(node, (Instant::now(), kind));
        let outcome = work();
        lock(&self.waits).remove(&node);
        outcome
    }

    /// The nodes that have been waited for this long.
    pub fn overdue(&self, kind: Wait, after: Duration) -> Vec<usize> {
        let waits = lock(&self.waits);
        waits
            .iter()
            .filter(|(_, (since, own))| *own == kind && since.elapsed() >= after)
            .map(|(node, _)| *node)
            .collect()
    }

    pub fn trace(&self, node: usize, step: &Step) {
        self.tracer.iter().for_each(|tracer| tracer(node, step));
    }
}
