//! Visits the nodes in parallel: probes, then the rehearsal, then logout.

pub mod descriptors;
pub mod dialogue;
pub mod frames;
mod gate;
mod shared;
pub mod visit;

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::access::{Connector, Login};
use crate::facts::Readings;
use crate::plan::{NodePlan, Plan, role};
use crate::probe::{Hints, Probe, Subject};
use crate::selection::Selection;

use descriptors::Budget;
pub use visit::NodeFacts;
use visit::Visit;

const THREAD_STACK: usize = 1 << 20;

pub struct Job<'a> {
    pub plan: &'a Plan,
    pub selection: &'a Selection,
    pub control: &'a Readings,
    pub hints: Hints,
    /// In the order of the plan's nodes.
    pub logins: &'a [Result<Login, String>],
    pub connector: &'a Connector,
    pub probes_for: &'a (dyn Fn(&Subject) -> Vec<&'static Probe> + Sync),
    pub budget: Budget,
    pub progress: &'a ProgressBar,
}

pub fn is_visited(node: &NodePlan) -> bool {
    node.in_scope && !node.is_outside()
}

/// Whether others dial this node throughout the rehearsal, so that it stays connected.
pub fn is_anchor(node: &NodePlan) -> bool {
    node.roles.iter().any(|role| role != role::WORKER)
}

/// `between` runs on the pool once every node is probed and before any anchor is logged out of.
pub fn collect<T: Send>(
    job: &Job,
    between: impl FnOnce(&mut [Visit]) -> T + Send,
) -> Result<(Vec<Option<NodeFacts>>, T)> {
    let indices: Vec<usize> = (0..job.plan.nodes.len()).filter(|&index| is_visited(&job.plan.nodes[index])).collect();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(job.budget.forks.min(indices.len()).max(1))
        .stack_size(THREAD_STACK)
        .build()
        .context("cannot start enough threads; lower --forks")?;
    let (groups, gate, held) = (shared::Groups::default(), gate::Gate::default(), AtomicUsize::new(0));
    job.progress.set_length(indices.len() as u64);
    let probe = |&index: &usize| {
        let mut visit = Visit::begin(job, index);
        visit.probe(&gate);
        groups.join(&mut visit);
        if !is_anchor(&job.plan.nodes[index]) && held.fetch_add(1, Ordering::Relaxed) >= job.budget.held {
            visit.log_out();
        }
        job.progress.inc(1);
        visit
    };
    let mut visits: Vec<Visit> = pool.install(|| indices.par_iter().with_max_len(1).map(probe).collect());
    let mut facts = vec![None; job.plan.nodes.len()];
    let outcome = pool.install(|| {
        let outcome = between(&mut visits);
        job.progress.set_message("finishing");
        let delegates = groups.settle(&mut visits);
        let ended = visits.into_par_iter().with_max_len(1).map(|visit| {
            let index = visit.index;
            (index, visit.end(delegates.get(&index).copied()))
        });
        for (index, node) in ended.collect::<Vec<_>>() {
            facts[index] = Some(node);
        }
        outcome
    });
    Ok((facts, outcome))
}
