//! Drives the rehearsal. Each step is one pass over the pool, so that no task ever waits for another.

mod dials;
mod probe_endpoints;
mod stand_ins;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::endpoints::Endpoints;
use super::isolation::isolated;
use super::listener::RunParameters;
use super::participant::Participant;
use super::paths::Planner;
use super::record::{PathState, Record};
use super::{Options, Part, certificate};
use crate::collect::{Job, NodeConnection, is_persistent};
use crate::facts::system::network::cluster_address;
use crate::facts::system::sockets;
use crate::model::Protocol;
use crate::plan::endpoint::{HostPort, Provider};
use crate::plan::{NodePlan, role};
use crate::util::patience;
use crate::util::random::random_hex;
use crate::util::threads;

/// Enough for a connection, a greeting and a large packet to time out in turn.
const STEP: Duration = Duration::from_secs(14);
/// Small waves have too few neighbours; large ones need too many threads on a control plane.
const WAVE: std::ops::RangeInclusive<usize> = 16..=128;

type Socket = (usize, Protocol, u16);

/// Hands out the jobs, and keeps the record of what came of them.
struct Coordinator<'a> {
    job: &'a Job<'a>,
    options: Options<'a>,
    token: &'a str,
    planner: Planner<'a>,
    addresses: Vec<String>,
    endpoints: Endpoints,
    dials_endpoints: bool,
    /// The listener's word for whether full-size packets are tried.
    size: &'static str,
    stand_ins: HashSet<Socket>,
    /// The other sockets of the nodes that are up, by node.
    real: HashMap<usize, Vec<sockets::Socket>>,
    /// By receiver: the positions in the record of datagrams that it has yet to confirm.
    unconfirmed: HashMap<usize, Vec<usize>>,
    record: Record,
}

/// `connections` are in the order of the plan, and have all been probed.
pub fn run(job: &Job, connections: &mut [NodeConnection], options: Options) -> Record {
    let needs = |part| options.parts.contains(&part);
    let (all_ports, dials_endpoints) = (needs(Part::Ports), needs(Part::Endpoints));
    let record = Record {
        listeners_allowed: options.listeners_allowed,
        timeout_seconds: options.timeout.as_secs(),
        ..Record::default()
    };
    if options.parts.is_empty() {
        return record;
    }
    let nodes = &job.plan.nodes;
    let parameters = RunParameters { token: random_hex::<8>(), silence: options.timeout + patience::scaled(8 * STEP) };
    let mut addresses: Vec<String> = nodes.iter().map(|node| cluster_address(node, None)).collect();
    for connection in connections.iter() {
        if let Some(address) = isolated(|| cluster_address(&nodes[connection.index], Some(connection.readings()))) {
            addresses[connection.index] = address;
        }
    }
    let endpoints = Endpoints::read(job.plan, connections);
    let mut participants: Vec<Participant> =
        connections.iter_mut().map(|connection| Participant::new(connection, &parameters)).collect();
    let live_cluster = participants.iter().find_map(|participant| {
        Some(format!("{} on {}", participant.membership.as_ref()?, nodes[participant.index()].name))
    });
    let live_cluster = live_cluster.or_else(|| job.plan.is_adding().then(|| "--adding is given".to_owned()));
    let stays = |index: usize| is_persistent(job.plan, &nodes[index]);
    // Any other host is at neither end of a path.
    participants.retain(|participant| stays(participant.index()) || nodes[participant.index()].has(role::WORKER));
    let persistent = (0..nodes.len()).filter(|&index| stays(index)).collect();
    let mut coordinator = Coordinator {
        job,
        options,
        token: &parameters.token,
        planner: Planner { nodes, persistent, api_only: !all_ports },
        addresses,
        endpoints,
        dials_endpoints,
        size: if needs(Part::LargePackets) { "large" } else { "small" },
        stand_ins: HashSet::new(),
        real: HashMap::new(),
        unconfirmed: HashMap::new(),
        record: Record { live_cluster, ..record },
    };
    let (persistent, workers) = participants.into_iter().partition(|participant| stays(participant.index()));
    coordinator.run_waves(persistent, workers, all_ports || dials_endpoints);
    let record = coordinator.record;
    let doubtful = record.paths.iter().filter(|path| path.state() != PathState::Works);
    let ends: HashSet<usize> = doubtful.flat_map(|path| [path.from, path.to]).collect();
    let to_ask = Vec::from_iter(connections.iter_mut().filter(|node| ends.contains(&node.index)));
    threads::map(job.budget.forks, to_ask.into_iter(), NodeConnection::probe_after_rehearsal);
    record
}

/// Runs one step on every participant, and gives what each returns beside its index.
fn each<T: Send + Default>(
    participants: &mut [&mut Participant],
    step: impl Fn(&mut Participant) -> T + Sync,
) -> Vec<(usize, T)> {
    let forks = participants.first().map_or(1, |first| first.connection.job.budget.forks);
    threads::map(forks, participants.iter_mut(), |participant| (participant.index(), participant.step(&step)))
}

impl<'a> Coordinator<'a> {
    /// The persistent nodes listen throughout; the workers join them a wave at a time.
    fn run_waves<'p, 'c>(
        &mut self,
        mut persistent: Vec<Participant<'p, 'c>>,
        mut workers: Vec<Participant<'p, 'c>>,
        dials: bool,
    ) {
        let budget = self.job.budget;
        let wave_size = budget.forks.clamp(*WAVE.start(), *WAVE.end()).min(budget.forks + budget.held);
        // Those that are still connected go first, and make room for the others.
        workers.sort_by_key(|worker| !worker.connection.is_open());
        let needs_tls = persistent
            .iter_mut()
            .chain(&mut workers)
            .any(|participant| participant.step(|it| self.target(it).is_some()));
        self.probe_endpoints(&mut persistent.iter_mut().collect::<Vec<_>>());
        let certificate = needs_tls.then(|| certificate::generate(self.token).ok()).flatten();
        let certificate = certificate
            .map(|[certificate, key]| format!("certificate {} {}", hex::encode(certificate), hex::encode(key)));
        let mut waves = workers.chunks_mut(wave_size).peekable();
        let mut deadline = None;
        while dials && (deadline.is_none() || waves.peek().is_some()) {
            let wave = waves.next().unwrap_or_default();
            let is_first = deadline.is_none();
            let mut wanted = self.planner.of_wave(&wave.iter().map(Participant::index).collect::<Vec<_>>());
            wanted.extend(is_first.then(|| self.planner.among_persistent()).into_iter().flatten());
            let mut batch: Vec<&mut Participant> = wave.iter_mut().collect();
            let workers = batch.len();
            batch.extend(&mut persistent);
            let newcomers = if is_first { batch.len() } else { workers };
            self.listen(&mut batch[..newcomers], certificate.as_deref());
            let deadline = *deadline.get_or_insert_with(|| Instant::now() + self.options.timeout);
            self.dial(&mut batch, &wanted, deadline);
            if waves.peek().is_none() {
                self.stop_listeners(&mut batch);
            } else {
                self.stop_listeners(&mut batch[..workers]);
                each(&mut batch[..workers], |worker| worker.connection.log_out());
            }
        }
        self.stop_listeners(&mut persistent.iter_mut().collect::<Vec<_>>());
    }

    fn node(&self, participant: &Participant) -> &'a NodePlan {
        &self.job.plan.nodes[participant.index()]
    }

    fn target(&self, participant: &Participant) -> Option<(HostPort, Provider)> {
        self.endpoints.target(self.node(participant), participant.connection.readings())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::access::Connector;
    use crate::collect::descriptors::Budget;
    use crate::facts::Readings;
    use crate::plan::Plan;
    use crate::rehearsal::balancers::control_planes;

    fn plan() -> Plan {
        let nodes = ["odd", "plain"].map(|name| NodePlan::sample(name, &["control-plane"], json!({}))).into();
        Plan::sample(nodes)
    }

    #[test]
    fn a_panic_in_one_nodes_step_costs_that_node_alone() {
        let job = Job {
            plan: &plan(),
            activity: &Default::default(),
            installer: &Default::default(),
            selection: &Default::default(),
            control: &Readings::default(),
            cache: Default::default(),
            logins: &[Err("no login".into()), Err("no login".into())],
            connector: &Connector::new(&[], false).unwrap(),
            probes_for: &|_| Vec::new(),
            budget: Budget { forks: 1, held: 0 },
            progress: &indicatif::ProgressBar::hidden(),
        };
        let parameters = RunParameters { token: String::new(), silence: STEP };
        let mut connections = [0, 1].map(|index| NodeConnection::open(&job, index));
        let [mut odd, mut plain] = connections.each_mut().map(|connection| Participant::new(connection, &parameters));
        (odd.absent, plain.absent) = (None, None);
        let reports =
            each(&mut [&mut odd, &mut plain], |it| if it.index() == 0 { panic!("odd reply") } else { Some(7) });
        assert_eq!(reports, [(0, None), (1, Some(7))]);
        assert!(odd.absent.unwrap().contains("gapcheck itself failed") && plain.absent.is_none());
    }

    #[test]
    fn a_panic_over_a_control_planes_readings_costs_only_its_aliases() {
        let readings = Readings::as_root().with_network("10.0.0.2");
        let planes = control_planes(&plan(), |index| if index == 0 { panic!("odd reading") } else { Some(&readings) });
        assert_eq!(Vec::from_iter(planes.iter().map(|plane| plane.aliases_are_complete)), [false, true]);
    }
}
