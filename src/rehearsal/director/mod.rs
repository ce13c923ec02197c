//! Drives the rehearsal. Each step is one pass over the pool, so that no task ever waits for another.

mod dials;
mod scout;
mod stand_ins;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::endpoints::Endpoints;
use super::paths::Planner;
use super::player::{Player, Stage};
use super::record::Record;
use super::{Options, Part, certificate};
use crate::collect::{Job, NodeConnection, is_persistent};
use crate::facts::system::network::cluster_address;
use crate::facts::system::{processes, sockets};
use crate::model::Protocol;
use crate::plan::NodePlan;
use crate::plan::endpoint::{HostPort, Provider};
use crate::util::random::random_hex;

/// Enough for a connection, a greeting and a large packet to time out in turn.
const STEP: Duration = Duration::from_secs(14);
/// Small waves have too few neighbours; large ones need too many threads on a control plane.
const WAVE: std::ops::RangeInclusive<usize> = 16..=128;

type Socket = (usize, Protocol, u16);

struct Director<'a> {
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

pub fn hold(job: &Job, visits: &mut [NodeConnection], options: Options) -> Record {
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
    job.progress.set_message("rehearsing");
    let nodes = &job.plan.nodes;
    let stage = Stage { token: random_hex::<8>(), patience: options.timeout + 8 * STEP };
    let mut addresses: Vec<String> = nodes.iter().map(|node| cluster_address(node, None)).collect();
    visits
        .iter()
        .for_each(|visit| addresses[visit.index] = cluster_address(&nodes[visit.index], Some(visit.readings())));
    let anchors =
        (0..nodes.len()).filter(|&index| is_persistent(&nodes[index]) && !nodes[index].is_outside()).collect();
    let mut director = Director {
        job,
        options,
        token: &stage.token,
        planner: Planner { nodes, anchors, api_only: !all_ports },
        addresses,
        endpoints: Endpoints::survey(job.plan, visits),
        dials_endpoints,
        size: if needs(Part::LargePackets) { "large" } else { "small" },
        stand_ins: HashSet::new(),
        real: HashMap::new(),
        unconfirmed: HashMap::new(),
        record: Record { live_cluster: visits.iter().find_map(membership), ..record },
    };
    let players =
        visits.iter_mut().filter(|visit| !nodes[visit.index].roles.is_empty()).map(|visit| Player::new(visit, &stage));
    let (anchors, workers) = players.partition(|player| is_persistent(&nodes[player.index()]));
    director.direct(anchors, workers, all_ports || dials_endpoints);
    director.record
}

fn membership(visit: &NodeConnection) -> Option<String> {
    let sign = processes::membership(visit.readings()).ok()??;
    Some(format!("{sign} on {}", visit.job.plan.nodes[visit.index].name))
}

/// Runs one step on every player, and gives what each returns beside its index.
fn each<T: Send>(players: &mut [&mut Player], step: impl Fn(&mut Player) -> T + Sync) -> Vec<(usize, T)> {
    players.par_iter_mut().with_max_len(1).map(|player| (player.index(), step(player))).collect()
}

impl<'a> Director<'a> {
    fn direct<'p, 'v>(&mut self, mut anchors: Vec<Player<'p, 'v>>, mut workers: Vec<Player<'p, 'v>>, dials: bool) {
        let budget = self.job.budget;
        let wave_size = budget.forks.clamp(*WAVE.start(), *WAVE.end()).min(budget.forks + budget.held);
        // Those that are still connected go first, and make room for the others.
        workers.sort_by_key(|worker| !worker.visit.is_open());
        let needs_tls = anchors.iter().chain(&workers).any(|player| self.target(player).is_some());
        self.scout(&mut anchors.iter_mut().collect::<Vec<_>>());
        let certificate = needs_tls.then(|| certificate::generate(self.token).ok()).flatten();
        let certificate = certificate
            .map(|[certificate, key]| format!("certificate {} {}", hex::encode(certificate), hex::encode(key)));
        let mut waves = workers.chunks_mut(wave_size).filter(|_| dials).peekable();
        let mut deadline = None;
        while dials && (deadline.is_none() || waves.peek().is_some()) {
            let wave = waves.next().unwrap_or_default();
            let is_first = deadline.is_none();
            let mut wanted = self.planner.of_wave(&wave.iter().map(Player::index).collect::<Vec<_>>());
            wanted.extend(is_first.then(|| self.planner.among_anchors()).into_iter().flatten());
            let mut cast: Vec<&mut Player> = wave.iter_mut().collect();
            let workers = cast.len();
            cast.extend(&mut anchors);
            let newcomers = if is_first { cast.len() } else { workers };
            self.listen(&mut cast[..newcomers], certificate.as_deref());
            let deadline = *deadline.get_or_insert_with(|| Instant::now() + self.options.timeout);
            self.dial(&mut cast, &wanted, deadline);
            if waves.peek().is_none() {
                self.dismiss(&mut cast);
            } else {
                self.dismiss(&mut cast[..workers]);
                each(&mut cast[..workers], |worker| worker.visit.log_out());
            }
        }
        self.dismiss(&mut anchors.iter_mut().collect::<Vec<_>>());
    }

    fn node(&self, player: &Player) -> &'a NodePlan {
        &self.job.plan.nodes[player.index()]
    }

    fn target(&self, player: &Player) -> Option<(HostPort, Provider)> {
        self.endpoints.target(self.node(player), player.visit.readings())
    }
}
