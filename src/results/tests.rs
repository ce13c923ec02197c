use serde_json::{Value, json};

use super::*;
use crate::checks::testing::snapshot;
use crate::checks::{Judge, Node};
use crate::facts::Readings;
use crate::model::{Finding, Findings, Missing, Reason, causes, msg};
use crate::plan::NodePlan;
use crate::plan::profile::Level;

causes!(DiskFull, DiskSlow);

const A: Id = Id::DiskSpace;
const B: Id = Id::DiskMounts;
const C: Id = Id::DockerDaemon;

fn full() -> Finding {
    Finding::fail(Cause::DiskFull, msg!("full"), "free it")
}

fn slow() -> Finding {
    Finding::risk(Cause::DiskSlow, msg!("slow"), "replace it")
}

fn hung() -> Finding {
    Missing::new(msg!("hung")).into()
}

/// The results on one node of checks that find these things.
fn judged(found: Vec<(Id, Vec<Finding>)>, levels: &[(&str, Level)], settings: Value) -> Vec<CheckResult> {
    let mut snapshot = snapshot(vec![(NodePlan::sample("n1", &["worker"], settings), Readings::as_root())]);
    snapshot.plan.profile.levels.extend(levels.iter().map(|(term, level)| ((*term).to_owned(), *level)));
    let check = |(id, findings): (Id, Vec<Finding>)| {
        let judge = Box::leak(Box::new(move |_: &Node| Findings::from(findings.clone())));
        Check { id, causes: &[Cause::CODES], judge: Judge::Always(judge), ..Check::BASE }
    };
    let checks: Vec<Check> = found.into_iter().map(check).collect();
    Judging { fleet: &Fleet::new(&snapshot), checks: &checks, language: Language::En }.on_node(0, &[]).results
}

fn one(findings: Vec<Finding>, levels: &[(&str, Level)], settings: Value) -> Verdict {
    judged(vec![(A, findings)], levels, settings).remove(0).verdict
}

/// Each check's status and blocker.
fn blame(found: Vec<(Id, Vec<Finding>)>) -> Vec<(Status, Option<&'static str>)> {
    judged(found, &[], json!({})).iter().map(|result| (result.verdict.status, result.blocked_by)).collect()
}

#[test]
fn what_could_not_be_told_survives_every_level_and_every_waiver_of_a_cause() {
    for level in [Level::Warn, Level::InstallerRepairs] {
        let verdict = one(vec![full(), hung()], &[("disk.space", level)], json!({}));
        assert_eq!((verdict.status, &*verdict.message), (Status::Error, "hung"));
        assert_eq!(verdict.evidence, ["also: full"]);
    }
    assert_eq!(one(vec![full(), hung()], &[], json!({"skip": ["disk-full", "fact-missing"]})).status, Status::Error);
    assert_eq!(one(vec![hung(), full()], &[], json!({})).evidence, ["not judged: hung"]);
}

#[test]
fn a_level_or_waiver_of_one_cause_leaves_the_others() {
    let status = |levels: &[_], settings| one(vec![full(), slow()], levels, settings).status;
    assert_eq!(status(&[], json!({"skip": "disk-slow"})), Status::Fail);
    assert_eq!(status(&[], json!({"skip": "disk-full"})), Status::Warn);
    assert_eq!(status(&[("disk", Level::Warn), ("disk-slow", Level::Fail)], json!({})), Status::Fail);
    let waived = one(vec![full(), Finding::pass(msg!("roomy"))], &[("disk-full", Level::Off)], json!({}));
    assert_eq!((waived.status, waived.reason, waived.remedy), (Status::Skip, Some(Reason::Waived), None));
}

#[test]
fn a_judge_that_finds_nothing_is_an_error() {
    assert_eq!(one(vec![], &[], json!({})).status, Status::Error);
}

#[test]
fn blocked_needs_a_failing_blocker() {
    let effect = |finding: Finding| (A, vec![finding.explained_by([B])]);
    assert_eq!(blame(vec![effect(hung()), (B, vec![full()])])[0], (Status::Skip, Some("disk.mounts")));
    assert_eq!(blame(vec![effect(full()), (B, vec![full()])])[0], (Status::Skip, Some("disk.mounts")));
    assert_eq!(blame(vec![effect(hung()), (B, vec![slow()])])[0], (Status::Error, None));
    assert_eq!(blame(vec![effect(hung())])[0], (Status::Error, None));
    assert_eq!(blame(vec![effect(full())])[0], (Status::Fail, None));
}

#[test]
fn a_chain_of_effects_ends_at_one_failure_even_when_it_is_a_circle() {
    let effect = |own, of| (own, vec![full().explained_by([of])]);
    let expected = [(Status::Skip, Some("docker.daemon")), (Status::Skip, Some("docker.daemon")), (Status::Fail, None)];
    assert_eq!(blame(vec![effect(A, B), effect(B, C), (C, vec![full()])]), expected);
    assert_eq!(blame(vec![effect(A, B), effect(B, C), effect(C, A)]), expected);
}

#[test]
fn a_check_that_could_not_look_explains_a_missing_fact_but_no_failure() {
    let chain = |first: Finding| {
        blame(vec![(A, vec![first.explained_by([B])]), (B, vec![hung().explained_by([C])]), (C, vec![full()])])[0]
    };
    assert_eq!(chain(hung()), (Status::Skip, Some("docker.daemon")));
    assert_eq!(chain(full()), (Status::Fail, None));
}

#[test]
fn a_check_that_fails_on_the_control_machine_blocks_others_and_can_be_blocked_on_a_node() {
    let found = [(A, hung().explained_by([B])), (B, full()), (C, hung().explained_by([A]))];
    let mut found = found.map(|(check, finding)| (check, Findings::from(finding)));
    blocking::apply(&mut found, &[A]);
    let seen = found.map(|(_, findings)| (findings[0].grade, findings[0].explained_by.first().copied()));
    assert_eq!(seen, [(Grade::Blocked, Some(B)), (Grade::Fail, None), (Grade::Blocked, Some(A))]);
}
