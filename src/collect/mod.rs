//! Visits the nodes in parallel: probes, then the rehearsal, then logout.

pub mod activity;
mod connection;
pub mod control_fetcher;
pub mod descriptors;
pub mod frames;
mod groups;
pub mod on_node;
pub mod protocol;
mod throttle;

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
pub use connection::{NodeConnection, NodeFacts};
use descriptors::Budget;
use groups::Groups;
use indicatif::ProgressBar;
use rayon::prelude::*;
use throttle::Throttle;

use crate::access::{Connector, Login};
use crate::facts::{Probe, ProbeCache, Readings};
use crate::model::Selection;
use crate::plan::{Installer, NodePlan, Plan, role};
use crate::util::threads;

pub struct Job<'a> {
    pub plan: &'a Plan,
    pub installer: &'a Installer,
    pub selection: &'a Selection,
    pub control: &'a Readings,
    pub cache: ProbeCache,
    /// In the order of the plan's nodes.
    pub logins: &'a [Result<Login, String>],
    pub connector: &'a Connector,
    pub probes_for: &'a (dyn Fn(&NodePlan) -> Vec<&'static Probe> + Sync),
    pub budget: Budget,
    pub progress: &'a ProgressBar,
    pub activity: &'a activity::Activity,
}

pub fn is_visited(node: &NodePlan) -> bool {
    node.in_scope && !node.is_outside()
}

/// Whether the rehearsal needs this node throughout, so that it stays connected: it is at an end of some path that a
/// plain worker is not.
pub fn is_persistent(plan: &Plan, node: &NodePlan) -> bool {
    let beyond_worker = |roles: &[String]| {
        node.has_any(roles) && !(node.has(role::WORKER) && roles.iter().any(|it| it == role::WORKER))
    };
    let mut dialled = plan.profile.ports.values().flatten().filter(|rule| !rule.from.is_empty());
    node.has_any(&[role::CONTROL_PLANE, role::ETCD, role::BALANCER])
        || dialled.any(|rule| beyond_worker(&rule.roles) || beyond_worker(&rule.from))
}

fn pool(size: usize) -> Result<rayon::ThreadPool> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(size.max(1)).stack_size(threads::STACK);
    builder.build().context("cannot start enough threads; lower --forks")
}

/// `between` runs on the pool once every node is probed and before any persistent node is logged out of.
pub fn collect<T: Send>(
    job: &Job,
    between: impl FnOnce(&mut [NodeConnection]) -> T + Send,
) -> Result<(Vec<Option<NodeFacts>>, T)> {
    let indices: Vec<usize> = (0..job.plan.nodes.len()).filter(|&index| is_visited(&job.plan.nodes[index])).collect();
    let pool = pool(job.budget.forks.min(indices.len()))?;
    let (groups, throttle, held) = (Groups::default(), Throttle::default(), AtomicUsize::new(0));
    job.progress.set_length(indices.len() as u64);
    let probe = |&index: &usize| {
        let mut node = NodeConnection::open(job, index);
        node.probe(&throttle);
        groups.join(&mut node);
        if !is_persistent(job.plan, &job.plan.nodes[index]) && held.fetch_add(1, Ordering::Relaxed) >= job.budget.held {
            node.log_out();
        }
        job.progress.inc(1);
        node
    };
    let mut nodes: Vec<NodeConnection> = pool.install(|| indices.par_iter().with_max_len(1).map(probe).collect());
    let mut facts = vec![None; job.plan.nodes.len()];
    let outcome = pool.install(|| {
        let outcome = between(&mut nodes);
        groups.settle(&mut nodes);
        let closed = nodes.into_par_iter().with_max_len(1).map(|node| (node.index, node.close()));
        for (index, node) in closed.collect::<Vec<_>>() {
            facts[index] = Some(node);
        }
        outcome
    });
    Ok((facts, outcome))
}
