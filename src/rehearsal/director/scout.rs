//! What is already there, before any stand-in listens.

use std::collections::HashSet;
use std::time::Duration;

use super::{Director, STEP, each};
use crate::plan::endpoint::{HostPort, Provider};
use crate::plan::role;
use crate::rehearsal::endpoints::dial_job;
use crate::rehearsal::player::{Player, word};
use crate::rehearsal::record::EndpointOutcome;
use crate::rehearsal::replies;

impl Director<'_> {
    /// Before anything listens: does an API server answer, and is the virtual address taken?
    pub(super) fn scout(&mut self, anchors: &mut [&mut Player]) {
        let (nodes, count) = (&self.job.plan.nodes, self.addresses.len());
        let unseen = self.endpoints.control_planes.iter().filter(|plane| !nodes[plane.index].in_scope);
        let unseen: Vec<HostPort> = unseen
            .filter_map(|plane| Some(HostPort { host: self.addresses[plane.index].clone(), port: plane.api_port? }))
            .collect();
        let reports = each(anchors, |player| {
            let node = self.node(player);
            let virtual_address = node
                .virtual_address()
                .ok()
                .flatten()
                .filter(|_| self.options.parts.contains(&crate::rehearsal::Part::VirtualAddress));
            let mut targets: Vec<(HostPort, Provider)> = self.target(player).into_iter().collect();
            targets.extend(
                unseen.iter().filter(|_| node.has(role::CONTROL_PLANE)).map(|target| (target.clone(), Provider::User)),
            );
            let mut jobs: Vec<String> =
                targets.iter().map(|(target, _)| dial_job(target, Duration::ZERO, &[])).collect();
            jobs.extend(
                virtual_address.map(|address| format!("claimed {} {}", word(&address), node.api_port().unwrap_or(1))),
            );
            (player.ask(&jobs, STEP), targets)
        });
        let mut occupied = HashSet::new();
        for (index, (results, targets)) in reports {
            if let Some(claimed) = results.get(targets.len()) {
                self.record.virtual_address_dials.insert(index, replies::outcome(claimed.as_deref(), index, count));
            }
            for ((target, provider), result) in targets.into_iter().zip(results) {
                match replies::endpoint_dial(result.as_deref(), count).other {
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
