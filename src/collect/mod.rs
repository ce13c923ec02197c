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

pub use connection::{NodeConnection, NodeFacts};
use descriptors::Budget;
use groups::Groups;
use indicatif::ProgressBar;
use throttle::Throttle;

use crate::access::{Connector, Login};
use crate::facts::{Probe, ProbeCache, Readings, Scope};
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

/// `between` runs once every node is probed and before any persistent node is logged out of.
pub fn collect<T>(job: &Job, between: impl FnOnce(&mut [NodeConnection]) -> T) -> (Vec<Option<NodeFacts>>, T) {
    let indices: Vec<usize> = (0..job.plan.nodes.len()).filter(|&index| is_visited(&job.plan.nodes[index])).collect();
    let forks = job.budget.forks;
    let (groups, throttle, held) = (Groups::default(), Throttle::default(), AtomicUsize::new(0));
    job.progress.set_length(indices.len() as u64);
    let probe = |&index: &usize| {
        let mut node = NodeConnection::open(job, index);
        node.probe(&throttle);
        // Its own come first: a group's downloads would disturb the timing of its disk.
        let lines = [node.new_lines_of(|scope| matches!(scope, Scope::BesideRehearsal)), groups.join(&mut node)];
        node.start(&lines.concat());
        if !is_persistent(job.plan, &job.plan.nodes[index]) && held.fetch_add(1, Ordering::Relaxed) >= job.budget.held {
            node.log_out();
        }
        job.progress.inc(1);
        node
    };
    let mut nodes = threads::map(forks, indices.iter(), probe);
    let outcome = between(&mut nodes);
    groups.settle(&mut nodes, forks);
    let mut facts = vec![None; job.plan.nodes.len()];
    let open = nodes.iter().filter(|node| node.is_open()).count();
    for (index, node) in threads::map(forks.min(open), nodes.into_iter(), |node| (node.index, node.close())) {
        facts[index] = Some(node);
    }
    (facts, outcome)
}
