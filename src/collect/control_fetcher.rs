//! Where the installer fetches on the control machine, that machine is probed as a node would be.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::throttle::Throttle;
use super::{Job, NodeConnection, NodeFacts};
use crate::access::{EscalationSettings, Login};
use crate::facts::{Probe, Scope};
use crate::plan::supply::{Fetcher, Supply};
use crate::plan::{NodePlan, role, setting};
use crate::transport::Destination;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ControlFetcher {
    /// The first node for which it fetches.
    pub node: usize,
    /// That node's, with the settings that hold on the control machine.
    pub plan: NodePlan,
    pub facts: NodeFacts,
}

/// `None` when it fetches for no node.
pub fn probe(job: &Job, nodes: &[Option<NodeFacts>], probes: Vec<&'static Probe>) -> Option<ControlFetcher> {
    let supplies =
        nodes.iter().enumerate().filter_map(|(index, facts)| Some((index, facts.as_ref()?.supply.as_ref()?)));
    let served: Vec<_> = supplies.filter(|(_, supply)| supply.fetcher == Fetcher::Control).collect();
    let node = served.first()?.0;
    let login = Login {
        destination: Destination { is_local: true, timeout: Duration::from_secs(10), ..Destination::default() },
        escalation: EscalationSettings { shell: "/bin/sh".into(), ..EscalationSettings::default() },
        ..Login::default()
    };
    let first = &job.plan.nodes[node];
    let mut plan = first.clone();
    (plan.roles, plan.settings) = (vec![role::WORKER.to_owned()], first.settings.on_control_machine());
    let mut supply = Supply::for_all(served.into_iter().map(|(_, supply)| supply));
    // The user's list replaces the installer's, and the nodes try it.
    if first.settings.value(setting::IMAGES) != Ok(None) {
        (supply.images, supply.registries) = Default::default();
    }
    let mut connection = NodeConnection::open_with(job, node, &plan, Ok(&login), probes.clone());
    connection.supply = Some(supply);
    connection.probe(&Throttle::default());
    for probe in probes {
        if matches!(probe.scope, Scope::PerGroup { key, .. } if connection.consult(key).flatten().is_some()) {
            let lines = connection.new_lines(probe);
            connection.start(&lines);
        }
    }
    let facts = connection.close();
    Some(ControlFetcher { node, plan, facts })
}
