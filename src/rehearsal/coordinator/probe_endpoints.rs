//! What is already there, before any stand-in listens.

use std::collections::HashSet;
use std::time::Duration;

use super::{Coordinator, STEP, each};
use crate::plan::endpoint::{HostPort, Provider};
use crate::plan::role;
use crate::rehearsal::endpoints::dial_job;
use crate::rehearsal::listener::word;
use crate::rehearsal::participant::Participant;
use crate::rehearsal::record::EndpointOutcome;
use crate::rehearsal::{Part, replies};

impl Coordinator<'_> {
    /// Before anything listens: does an API server answer, and is the virtual address taken?
    pub(super) fn probe_endpoints(&mut self, persistent: &mut [&mut Participant]) {
        let (nodes, count) = (&self.job.plan.nodes, self.addresses.len());
        let unseen = self.endpoints.control_planes.iter().filter(|plane| !nodes[plane.index].in_scope);
        let unseen: Vec<HostPort> = unseen
            .filter_map(|plane| Some(HostPort { host: self.addresses[plane.index].clone(), port: plane.api_port? }))
            .collect();
        let reports = each(persistent, |participant| {
            let node = self.node(participant);
            let virtual_address =
                node.virtual_address().ok().flatten().filter(|_| self.options.parts.contains(&Part::VirtualAddress));
            let mut targets: Vec<(HostPort, Provider)> = self.target(participant).into_iter().collect();
            targets.extend(
                unseen.iter().filter(|_| node.has(role::CONTROL_PLANE)).map(|target| (target.clone(), Provider::User)),
            );
            let name = node.balancer_name().ok().flatten();
            let mut jobs: Vec<String> =
                targets.iter().map(|(target, _)| dial_job(target, name.as_deref(), Duration::ZERO, &[])).collect();
            jobs.extend(
                virtual_address.map(|address| format!("claimed {} {}", word(&address), node.api_port().unwrap_or(1))),
            );
            let results = participant.ask(&jobs, STEP);
            let claimed = results
                .get(targets.len())
                .map(|result| replies::outcome(result.as_deref(), participant.index(), count));
            let outcomes = results.iter().map(|result| replies::endpoint_dial(result.as_deref(), count).other);
            (claimed, Vec::from_iter(targets.into_iter().zip(outcomes)))
        });
        let mut occupied = HashSet::new();
        for (index, (claimed, outcomes)) in reports {
            self.record.virtual_address_dials.extend(claimed.map(|outcome| (index, outcome)));
            for ((target, provider), outcome) in outcomes {
                match outcome {
                    Some(EndpointOutcome::NoConnection(_)) if provider != Provider::User => {
                        self.endpoints.vacant.insert(target);
                    }
                    Some(EndpointOutcome::ApiServer) => {
                        self.record.live_cluster.get_or_insert(format!("an API server answers at {target}"));
                        occupied.insert(target);
                    }
                    _ => _ = occupied.insert(target),
                }
            }
        }
        self.endpoints.vacant.retain(|target| !occupied.contains(target));
    }
}
