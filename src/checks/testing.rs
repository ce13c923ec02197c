//! Judges checks on readings that a test supplies.

use serde_json::Value;

use super::{Check, Fleet, Judge};
use crate::access::AccessFacts;
use crate::collect::NodeFacts;
use crate::facts::Readings;
use crate::model::{Code, Fact, Language, Missing, Selection, Status};
use crate::plan::{NodePlan, Plan};
use crate::results::Verdict;
use crate::snapshot::{FORMAT, Snapshot};

/// A snapshot under the default profile. Its fields are open to change.
pub fn snapshot(nodes: Vec<(NodePlan, Readings)>) -> Snapshot {
    let facts = |readings| {
        Some(NodeFacts {
            access: AccessFacts::interrupted(),
            readings,
            supply: None,
            representatives: [].into(),
            delegate: None,
        })
    };
    let (plans, readings): (Vec<_>, Vec<_>) = nodes.into_iter().unzip();
    Snapshot {
        format: FORMAT,
        version: "0".into(),
        started_at: 0,
        seconds: 0.0,
        interrupted: false,
        selection: Selection { checks: super::ids().into_iter().map(String::from).collect(), ..Default::default() },
        plan: Plan::sample(plans),
        nodes: readings.into_iter().map(facts).collect(),
        control: Readings::as_root(),
        control_fetcher: None,
        rehearsal: Default::default(),
    }
}

/// The check's findings on one node of a snapshot, joined before levels, waivers and blocking. An `Err` when nothing
/// fails and a fact is missing.
pub fn judge_in(check: &Check, snapshot: &Snapshot, index: usize) -> Fact<Verdict> {
    let fleet = Fleet::new(snapshot);
    let findings = match check.judge {
        Judge::Node(judge) | Judge::Always(judge) | Judge::Fetcher(judge) => judge.judge(&fleet.node(index).unwrap()),
        Judge::Control(judge) | Judge::Cluster(judge) | Judge::ControlAndImporters(judge, _) => judge.judge(&fleet),
        Judge::Site => super::site::judge(check.id, &fleet.node(index).unwrap()).into(),
    };
    assert!(!findings.is_empty(), "{} found nothing, not even a pass", check.id);
    for code in findings.iter().filter_map(|finding| finding.code).filter(|code| *code != Code::FACT_MISSING) {
        assert!(check.codes().any(|own| own == code.0), "{} does not list {code:?}", check.id);
    }
    let verdict = Verdict::join(findings, Language::En);
    match &verdict.findings[0] {
        first if first.code == Some(Code::FACT_MISSING) => {
            Err(Missing { blocker: first.explained_by.first().copied(), ..Missing::new(first.message.clone()) })
        }
        _ => Ok(verdict),
    }
}

/// The cause codes of its findings, the gravest first.
pub fn codes(verdict: Fact<Verdict>) -> Vec<&'static str> {
    verdict.unwrap().findings.iter().filter_map(|finding| Some(finding.code?.0)).collect()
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
