//! Judges checks on readings that a test supplies.

use serde_json::Value;

use super::{Check, Fleet, Judge};
use crate::access::AccessFacts;
use crate::collect::NodeFacts;
use crate::facts::{Fact, Readings};
use crate::plan::profile::Profile;
use crate::plan::{NodePlan, Plan};
use crate::snapshot::{FORMAT, Snapshot};
use crate::verdict::{Status, Verdict};

/// A snapshot under the default profile. Its fields are open to change.
pub fn snapshot(nodes: Vec<(NodePlan, Readings)>) -> Snapshot {
    let facts =
        |(index, readings)| Some(NodeFacts { access: AccessFacts::interrupted(), readings, delegate: Some(index) });
    let (plans, readings): (Vec<_>, Vec<_>) = nodes.into_iter().unzip();
    Snapshot {
        format: FORMAT,
        version: "0".into(),
        started_at: 0,
        seconds: 0.0,
        interrupted: false,
        selection: crate::selection::Selection {
            checks: super::ids().into_iter().map(String::from).collect(),
            ..Default::default()
        },
        plan: Plan { profile: Profile::sample(), nodes: plans, syntax_notes: Vec::new(), has_roles: true },
        nodes: readings.into_iter().enumerate().map(facts).collect(),
        control: Readings::as_root(),
        rehearsal: Default::default(),
    }
}

/// The check's own verdict on one node of a snapshot, before levels and waivers.
pub fn judge_in(check: &Check, snapshot: &Snapshot, index: usize) -> Fact<Verdict> {
    let fleet = Fleet::new(snapshot);
    match check.judge {
        Judge::Node(judge) | Judge::Always(judge) => judge(&fleet.node(index).unwrap()),
        Judge::Control(judge) | Judge::Cluster(judge) => judge(&fleet),
        Judge::Site => super::site::judge(check.id, &fleet.node(index).unwrap()),
    }
}

/// The verdict on a lone node that is control plane, etcd member and worker, with these settings.
pub fn judge(check: &Check, settings: Value, readings: Readings) -> Fact<Verdict> {
    let node = NodePlan::sample("node1", &["control-plane", "worker", "etcd"], settings);
    judge_in(check, &snapshot(vec![(node, readings)]), 0)
}

/// Asserts the status, and that the message or evidence holds these words.
#[track_caller]
pub fn expect(verdict: Fact<Verdict>, status: Status, words: &str) -> Verdict {
    let verdict = verdict.unwrap();
    assert_eq!(verdict.status, status, "{verdict:?}");
    assert!(
        verdict.evidence.iter().chain([&verdict.message]).any(|line| line.contains(words)),
        "{words:?} not in {verdict:?}"
    );
    verdict
}
