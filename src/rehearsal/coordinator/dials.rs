//! Has each node try its paths and the API endpoint.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::{Coordinator, STEP, each};
use crate::model::Protocol;
use crate::plan::role;
use crate::rehearsal::endpoints::dial_job;
use crate::rehearsal::listener::word;
use crate::rehearsal::participant::Participant;
use crate::rehearsal::paths::Wanted;
use crate::rehearsal::record::{Listener, Outcome, Path, PathState, RoundTrip};
use crate::rehearsal::replies;

impl Coordinator<'_> {
    fn listener_of(&self, path: &Wanted) -> Listener {
        let (protocol, port, address) = (path.port.protocol, path.port.number, self.addresses[path.to].parse().ok());
        match self.real.get(&path.to) {
            _ if self.stand_ins.contains(&(path.to, protocol, port)) => Listener::StandIn,
            Some(sockets) if sockets.iter().any(|socket| socket.covers(protocol, address, port)) => Listener::Real,
            Some(_) => Listener::Closed,
            // The cluster runs, so its API server must answer even where gapcheck did not log in.
            None if self.job.plan.nodes[path.to].has_joined && path.port.is_api() => Listener::Real,
            None => Listener::None,
        }
    }

    /// `None` for a path that a dial could say nothing about.
    fn dial_job_for(&self, path: &Path) -> Option<String> {
        let to = format!("{} {}", word(&self.addresses[path.to]), path.port);
        match (path.protocol, path.listener) {
            (Protocol::Tcp, Listener::StandIn) => Some(format!("greet {to} {}", self.size)),
            (Protocol::Udp, Listener::StandIn) => Some(format!("send {to} {}", self.size)),
            // A node that is in scope and takes no part is charged with its own paths; waiting for it would be in vain.
            (Protocol::Tcp, Listener::None) if self.job.plan.nodes[path.to].in_scope => None,
            (Protocol::Tcp, _) => Some(format!("connect {to}")),
            (Protocol::Udp, _) => None,
        }
    }

    pub(super) fn dial(&mut self, participants: &mut [&mut Participant], wanted: &[Wanted], deadline: Instant) {
        let mut by_dialler: HashMap<usize, Vec<Path>> = HashMap::new();
        for wanted in wanted {
            let Wanted { from, to, port } = *wanted;
            let path = Path {
                from,
                to,
                port: port.number,
                protocol: port.protocol,
                listener: self.listener_of(wanted),
                outcome: Outcome::Untried,
            };
            by_dialler.entry(from).or_default().push(path);
        }
        let count = self.addresses.len();
        let first_new = self.record.paths.len();
        let reports = each(participants, |participant| {
            let index = participant.index();
            let target = self
                .target(participant)
                .filter(|_| self.dials_endpoints && !self.record.endpoint_dials.contains_key(&index));
            let mut paths = by_dialler.get(&index).cloned().unwrap_or_default();
            if self.planner.api_only && !self.node(participant).has(role::BALANCER) && target.is_none() {
                paths.clear();
            }
            paths.sort_by_key(|path| path.protocol);
            let patience = match self.record.api_stand_ins[..] {
                [] => Duration::ZERO,
                _ => deadline.saturating_duration_since(Instant::now()).max(Duration::from_secs(1)),
            };
            let awaited = |target| self.endpoints.awaited(index, target, &self.record.api_stand_ins);
            let name = self.node(participant).balancer_name().ok().flatten();
            let mut jobs: Vec<String> = target
                .iter()
                .map(|(target, _)| dial_job(target, name.as_deref(), patience, &awaited(target)))
                .collect();
            let tried: Vec<(&mut Path, String)> =
                paths.iter_mut().filter_map(|path| self.dial_job_for(path).map(|job| (path, job))).collect();
            jobs.extend(tried.iter().map(|(_, job)| job.clone()));
            let mut results =
                participant.ask(&jobs, STEP + target.as_ref().map_or(Duration::ZERO, |_| patience)).into_iter();
            let endpoint =
                target.and_then(|_| results.next()).map(|result| replies::endpoint_dial(result.as_deref(), count));
            for ((path, _), result) in tried.into_iter().zip(results) {
                path.outcome = replies::outcome(result.as_deref(), path.to, count);
            }
            (endpoint, if participant.absent.is_none() { paths } else { Vec::new() })
        });
        for (index, (endpoint, paths)) in reports {
            self.record.endpoint_dials.extend(endpoint.map(|dial| (index, dial)));
            for path in paths {
                if path.protocol == Protocol::Udp && matches!(path.outcome, Outcome::LosesLargePackets(_)) {
                    self.unconfirmed.entry(path.to).or_default().push(self.record.paths.len());
                }
                self.record.paths.push(path);
            }
        }
        self.time_etcd_peers(participants, first_new);
    }

    /// Only paths that have worked are timed, so this waits for nothing.
    fn time_etcd_peers(&mut self, participants: &mut [&mut Participant], first_new: usize) {
        let is_timed = |path: &&Path| {
            let port = self.job.plan.nodes[path.to].port(path.port, path.protocol);
            path.from != path.to && path.state() == PathState::Works && port.is_some_and(|port| port.is_etcd_peer())
        };
        let paths: Vec<&Path> = self.record.paths[first_new..].iter().filter(is_timed).collect();
        let is_dialler = |participant: &&mut Participant| paths.iter().any(|path| path.from == participant.index());
        let mut diallers = Vec::from_iter(participants.iter_mut().map(|it| &mut **it).filter(is_dialler));
        let timed = each(&mut diallers, |participant| {
            let own: Vec<_> = paths.iter().filter(|path| path.from == participant.index()).collect();
            let jobs = own.iter().map(|path| format!("time {} {}", word(&self.addresses[path.to]), path.port));
            let replies = participant.ask(&Vec::from_iter(jobs), STEP);
            let trip = |(path, reply): (&&&Path, Option<String>)| {
                Some(RoundTrip {
                    from: path.from,
                    to: path.to,
                    milliseconds: reply?.strip_prefix("took ")?.parse().ok()?,
                })
            };
            own.iter().zip(replies).filter_map(trip).collect::<Vec<_>>()
        });
        self.record.round_trips.extend(timed.into_iter().flat_map(|(_, trips)| trips));
    }
}
