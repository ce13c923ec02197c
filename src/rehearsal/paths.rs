//! Which paths to try. The work is linear in the number of workers.

use std::collections::{BTreeSet, HashSet};

use crate::plan::{NodePlan, Port, role};

/// For each port, how many persistent nodes another node is paired with. The API port is dialled on all.
const SAMPLE: usize = 5;
/// A worker dials this many neighbours on either side.
const NEIGHBOURS: usize = 2;

/// A path to try.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    pub from: usize,
    pub to: usize,
    pub port: &'a Port,
}

pub struct Planner<'a> {
    pub nodes: &'a [NodePlan],
    /// Every persistent node of the inventory, since paths to one outside `--limit` are still tried passively.
    pub persistent: Vec<usize>,
    /// When only the balancer is being checked, the other ports are left alone.
    pub api_only: bool,
}

impl<'a> Planner<'a> {
    /// The ports of this node that others will dial.
    pub fn served(&self, node: usize) -> impl Iterator<Item = &'a Port> + use<'a> {
        let api_only = self.api_only;
        let ports = self.nodes[node].ports().unwrap_or_default().iter();
        ports.filter(move |port| !port.from.is_empty() && (port.is_api() || !api_only))
    }

    fn between(&self, from: usize, to: usize) -> impl Iterator<Item = Wanted<'a>> + use<'a> {
        let dialler = &self.nodes[from];
        let is_in_use = dialler.has_joined && self.nodes[to].has_joined;
        self.served(to).filter(move |port| !is_in_use && dialler.has_any(&port.from)).map(move |port| Wanted {
            from,
            to,
            port,
        })
    }

    /// All pairs of control planes and etcd members, which are few. Any other role may be on every worker, so its
    /// nodes get a sample. A cluster of one node dials itself.
    pub fn among_persistent(&self) -> Vec<Wanted<'a>> {
        let is_alone = self.nodes.iter().filter(|node| !node.roles.is_empty() && !node.is_outside()).count() == 1;
        let (few, others): (Vec<usize>, Vec<usize>) = (self.persistent.iter())
            .partition(|&&node| is_alone || self.nodes[node].has_any(&[role::CONTROL_PLANE, role::ETCD]));
        let pairs = few.iter().flat_map(|&from| few.iter().map(move |&to| (from, to)));
        let mut paths: Vec<Wanted> =
            pairs.filter(|(from, to)| from != to || is_alone).flat_map(|(from, to)| self.between(from, to)).collect();
        let mut seen = HashSet::new();
        let sampled = others.into_iter().flat_map(|node| self.with_persistent(node));
        paths.extend(sampled.filter(|path| seen.insert((path.from, path.to, &path.port.name))));
        paths
    }

    /// A sample of the paths between this node and the persistent ones. Each node starts at another, to spread the load.
    fn with_persistent(&self, node: usize) -> Vec<Wanted<'a>> {
        let (first, second) = self.persistent.split_at(node % self.persistent.len().max(1));
        let others = || second.iter().chain(first).copied().filter(|&other| other != node);
        let mut paths = sample(others().flat_map(|other| self.between(node, other)));
        let able = others().filter(|&other| self.nodes[other].in_scope);
        paths.extend(sample(able.flat_map(|other| self.between(other, node))));
        paths
    }

    /// The paths to, from and among one wave of workers.
    pub fn of_wave(&self, wave: &[usize]) -> Vec<Wanted<'a>> {
        let mut paths = Vec::new();
        for (position, &worker) in wave.iter().enumerate() {
            paths.extend(self.with_persistent(worker));
            let steps = (1..=NEIGHBOURS).flat_map(|step| [step, wave.len() * NEIGHBOURS - step]);
            let neighbours: BTreeSet<usize> = steps.map(|step| wave[(position + step) % wave.len()]).collect();
            paths.extend(
                neighbours.into_iter().filter(|&other| other != worker).flat_map(|other| self.between(worker, other)),
            );
        }
        paths
    }
}

fn sample<'a>(paths: impl Iterator<Item = Wanted<'a>>) -> Vec<Wanted<'a>> {
    let mut kept: Vec<Wanted> = Vec::new();
    for path in paths {
        if path.port.is_api() || kept.iter().filter(|other| other.port.name == path.port.name).count() < SAMPLE {
            kept.push(path);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::collect::is_persistent;
    use crate::plan::Plan;

    fn fleet(control_planes: usize, workers: usize) -> Vec<NodePlan> {
        let roles = |index| if index < control_planes { &["control-plane", "etcd"][..] } else { &["worker"] };
        let node = |index| NodePlan::sample(&format!("n{index}"), roles(index), json!({"calico_backend": "vxlan"}));
        (0..control_planes + workers).map(node).collect()
    }

    fn worker_paths(nodes: &[NodePlan], control_planes: usize) -> Vec<(usize, usize, u16)> {
        let planner = Planner { nodes, persistent: (0..control_planes).collect(), api_only: false };
        let workers: Vec<usize> = (control_planes..nodes.len()).collect();
        workers
            .chunks(100)
            .flat_map(|wave| planner.of_wave(wave))
            .map(|path| (path.from, path.to, path.port.number))
            .collect()
    }

    #[test]
    fn a_worker_dials_every_api_server_and_is_dialled_on_its_own_ports() {
        let paths = worker_paths(&fleet(7, 2), 7);
        let count = |test: &dyn Fn(usize, usize, u16) -> bool| {
            paths.iter().filter(|(from, to, port)| test(*from, *to, *port)).count()
        };
        assert_eq!(count(&|from, _, port| from == 7 && port == 6443), 7);
        assert_eq!(count(&|_, to, port| to == 7 && port == 10250), SAMPLE);
        assert_eq!(count(&|from, to, port| (from, to, port) == (7, 8, 4789)), 1);
        assert_eq!(count(&|_, _, port| port == 2379), 0);
    }

    #[test]
    fn ten_times_the_workers_make_ten_times_the_dials() {
        let dials = |workers| worker_paths(&fleet(3, workers), 3).len();
        assert_eq!((dials(500), dials(5000)), (8000, 80_000));
    }

    /// How many nodes are persistent, and how many paths are tried, when every worker has this role too.
    fn with_second_role(role: &str, workers: usize) -> (usize, usize) {
        let mut nodes = fleet(3, workers);
        nodes[3..].iter_mut().for_each(|node| node.roles.push(role.to_owned()));
        let plan = Plan::sample(nodes);
        let (persistent, workers): (Vec<usize>, Vec<usize>) =
            (0..plan.nodes.len()).partition(|&index| is_persistent(&plan, &plan.nodes[index]));
        let planner = Planner { nodes: &plan.nodes, persistent, api_only: false };
        (planner.persistent.len(), planner.among_persistent().len() + planner.of_wave(&workers).len())
    }

    #[test]
    fn a_role_without_paths_leaves_a_worker_a_worker() {
        for role in ["service", "registry", "gpu"] {
            assert_eq!(with_second_role(role, 200), (3, with_second_role("worker", 200).1), "{role}");
        }
    }

    #[test]
    fn dials_stay_linear_when_every_worker_is_persistent() {
        for workers in [30, 300] {
            let (persistent, dials) = with_second_role("balancer", workers);
            assert_eq!(persistent, 3 + workers);
            assert!((10 * workers..20 * workers).contains(&dials), "{dials} dials for {workers} workers");
        }
    }

    #[test]
    fn only_a_lone_node_dials_itself() {
        for (count, expected) in [(1, true), (2, false)] {
            let nodes = fleet(count, 0);
            let paths = Planner { nodes: &nodes, persistent: (0..count).collect(), api_only: false }.among_persistent();
            assert_eq!(paths.iter().any(|path| path.from == path.to), expected);
        }
    }
}
