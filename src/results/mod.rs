//! Snapshot -> one result for each host and selected check. This is the only code that joins findings.

mod blocking;
mod levels;
mod verdict;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;
pub use verdict::Verdict;

use crate::checks::{self, Check, Fleet, Judge, Node};
use crate::model::{Code, Finding, Findings, Grade, Id, Message, Missing, Status, Translations, msg};
use crate::plan::NodePlan;
use crate::plan::profile::Level;
use crate::snapshot::Snapshot;
use crate::util::sanitize;

pub const CONTROL: &str = "(control)";
pub const CLUSTER: &str = "(cluster)";

/// The results of a run.
pub struct Results<'a> {
    pub snapshot: &'a Snapshot,
    /// The selected checks, in the catalogue's order.
    pub checks: Vec<Check>,
    /// `(control)`, the nodes in the inventory's order, then `(cluster)`; only those that have results.
    pub hosts: Vec<HostResults>,
}

pub struct HostResults {
    pub name: String,
    /// The index into the plan, for a node.
    pub node: Option<usize>,
    pub results: Vec<CheckResult>,
}

pub struct CheckResult {
    pub check: &'static str,
    pub verdict: Verdict,
    /// For a blocked result: the check that failed on the same host, or on `(control)`.
    pub blocked_by: Option<&'static str>,
}

impl<'a> Results<'a> {
    pub fn judge(snapshot: &'a Snapshot) -> Self {
        let mut checks = checks::catalogue(&snapshot.plan.profile);
        checks.retain(|check| snapshot.selection.includes(check.id));
        let fleet = Fleet::new(snapshot);
        let in_scope = (0..snapshot.nodes.len()).into_par_iter().filter(|&index| snapshot.plan.nodes[index].in_scope);
        let control = judge_fleet(CONTROL, &fleet, &checks);
        let has_failed = |id: &Id| control.results.iter().any(|it| it.check == id.as_str() && it.has_failed());
        let failed_for_all: Vec<Id> = checks.iter().map(|check| check.id).filter(has_failed).collect();
        let mut hosts = vec![control];
        hosts.par_extend(in_scope.map(|index| judge_node(index, &fleet, &checks, &failed_for_all)));
        hosts.push(judge_fleet(CLUSTER, &fleet, &checks));
        hosts.retain(|host| !host.results.is_empty());
        Self { snapshot, checks, hosts }
    }

    pub fn all(&self) -> impl Iterator<Item = (&HostResults, &CheckResult)> {
        self.hosts.iter().flat_map(|host| host.results.iter().map(move |result| (host, result)))
    }

    /// Whether this result stands in the way of exit code 0.
    pub fn blocks(&self, result: &CheckResult) -> bool {
        match result.verdict.status {
            Status::Fail | Status::Error => true,
            Status::Warn => self.snapshot.selection.strict,
            Status::Pass | Status::Skip => false,
        }
    }

    pub fn is_ready(&self) -> bool {
        !self.snapshot.interrupted && !self.all().any(|(_, result)| self.blocks(result))
    }

    pub fn is_complete(&self) -> bool {
        let mut findings = self.all().flat_map(|(_, result)| &result.verdict.findings);
        !findings.any(|finding| matches!(finding.grade, Grade::Unknown | Grade::Unverified | Grade::Blocked))
    }
}

impl CheckResult {
    fn has_failed(&self) -> bool {
        self.verdict.status == Status::Fail
    }
}

fn judge_fleet(name: &str, fleet: &Fleet, checks: &[Check]) -> HostResults {
    let judged = checks.iter().filter_map(|check| match (check.judge, name) {
        // These hosts have no variables of their own, so a waiver counts when every node has it.
        (Judge::Control(judge), CONTROL) | (Judge::Cluster(judge), CLUSTER) => {
            Some((check.id, graded(fleet, check, &fleet.plan.nodes, || judge.judge(fleet))))
        }
        _ => None,
    });
    HostResults { name: name.to_owned(), node: None, results: join(judged.collect(), &[]) }
}

fn judge_node(index: usize, fleet: &Fleet, checks: &[Check], failed_for_all: &[Id]) -> HostResults {
    let (plan, node) = (&fleet.plan.nodes[index], fleet.node(index));
    let on_nodes = checks.iter().filter(|check| !matches!(check.judge, Judge::Control(_) | Judge::Cluster(_)));
    let judged = on_nodes.map(|check| {
        let findings = match &node {
            Some(node) if plan.is_among(check.roles) => {
                graded(fleet, check, std::slice::from_ref(plan), || ask(check, node))
            }
            Some(_) => {
                Finding::not_applicable(msg!("only for the roles {roles}", roles = check.roles.join(", "))).into()
            }
            None => Finding::not_applicable(msg!("this host is no part of the cluster")).into(),
        };
        (check.id, findings)
    });
    HostResults { name: sanitize::line(&plan.name), node: Some(index), results: join(judged.collect(), failed_for_all) }
}

fn ask(check: &Check, node: &Node) -> Findings {
    match (check.judge, node.access.login_problem()) {
        (Judge::Always(judge), _) | (Judge::Node(judge), None) => judge.judge(node),
        (_, Some(problem)) => {
            Finding::from(Missing::new(Message::verbatim(problem)).explained_by(Id::SshConnect)).into()
        }
        _ => checks::site::judge(check.id, node).into(),
    }
}

/// A check's findings at the levels that the profile and the waivers of these nodes give them.
fn graded(fleet: &Fleet, check: &Check, nodes: &[NodePlan], judge: impl FnOnce() -> Findings) -> Findings {
    let profile = &fleet.plan.profile;
    let is_waived = |term: &str| !nodes.is_empty() && nodes.iter().all(|node| node.waives(term));
    if is_waived(check.id.as_str()) {
        return Finding { grade: Grade::Waived, ..Finding::pass(msg!("waived by gapcheck_skip")) }.into();
    } else if profile.level_of(check.id) == Level::Off {
        return Finding::not_applicable(msg!("the profile {name} turns it off", name = profile.name)).into();
    }
    // A fault of ours that one node's odd output sets off must not cost the other nodes their results.
    let findings = catch_unwind(AssertUnwindSafe(judge)).unwrap_or_default();
    findings.map(|finding| {
        let is_declared =
            |code: Code| code == Code::FACT_MISSING || code.0 == "legacy" || check.codes().any(|own| own == code.0);
        debug_assert!(finding.code.is_none_or(is_declared), "{} does not list {:?}", check.id, finding.code);
        levels::apply(finding, check.id, profile, is_waived)
    })
}

fn join(mut judged: Vec<(Id, Findings)>, failed_for_all: &[Id]) -> Vec<CheckResult> {
    blocking::apply(&mut judged, failed_for_all);
    let result = |(check, findings): (Id, Findings)| {
        let verdict = Verdict::join(findings, &Translations::default());
        let blocker = verdict.findings.first().filter(|first| first.grade == Grade::Blocked);
        let blocked_by = blocker.and_then(|first| first.explained_by.first()).map(|id| id.as_str());
        CheckResult { check: check.as_str(), verdict, blocked_by }
    };
    judged.into_iter().map(result).collect()
}
