//! Runs the judges for one host, and takes their findings through levels, waivers and blocking.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{CLUSTER, CONTROL, CheckResult, HostResults, Verdict, blocking, levels};
use crate::checks::{self, Check, Fleet, Judge, Node};
use crate::model::{Code, Finding, Findings, Grade, Id, Language, Message, Missing, msg};
use crate::plan::NodePlan;
use crate::plan::profile::Level;
use crate::util::sanitize;

pub struct Judging<'a> {
    pub fleet: &'a Fleet<'a>,
    pub checks: &'a [Check],
    pub language: Language,
}

impl Judging<'_> {
    pub fn on_fleet(&self, name: &str) -> HostResults {
        let Self { fleet, checks, .. } = self;
        let judged = checks.iter().filter_map(|check| match (check.judge, name) {
            // These hosts have no variables of their own, so a waiver counts when every node has it.
            (Judge::Control(judge) | Judge::ControlAndImporters(judge, _), CONTROL)
            | (Judge::Cluster(judge), CLUSTER) => {
                Some((check.id, graded(fleet, check, &fleet.plan.nodes, || judge.judge(fleet))))
            }
            (Judge::Fetcher(judge), CONTROL) => {
                let node = fleet.control_fetcher()?;
                Some((check.id, graded(fleet, check, &fleet.plan.nodes, || judge.judge(&node))))
            }
            _ => None,
        });
        HostResults { name: name.to_owned(), node: None, results: self.join(judged.collect(), &[]) }
    }

    /// `failed_for_all` are the checks that failed on `(control)`.
    pub fn on_node(&self, index: usize, failed_for_all: &[Id]) -> HostResults {
        let Self { fleet, checks, .. } = self;
        let (plan, node) = (&fleet.plan.nodes[index], fleet.node(index));
        let on_nodes = checks.iter().filter(|check| check.is_reported_on(plan));
        let judged = on_nodes.map(|check| {
            let findings = match &node {
                Some(_) if plan.has_joined && !checks::JUDGED_ON_MEMBERS.contains(&check.id) => {
                    Finding::not_applicable(msg!("a member of the running cluster is only read (--adding)")).into()
                }
                Some(node) if check.is_for(plan) => {
                    graded(fleet, check, std::slice::from_ref(plan), || ask(check, node))
                }
                Some(_) if plan.is_among(check.roles) => {
                    Finding::not_applicable(msg!("the node runs no kubelet")).into()
                }
                Some(_) => {
                    Finding::not_applicable(msg!("only for the roles {roles}", roles = check.roles.join(", "))).into()
                }
                None => Finding::not_applicable(msg!("this host is no part of the cluster")).into(),
            };
            (check.id, findings)
        });
        HostResults {
            name: sanitize::line(&plan.name),
            node: Some(index),
            results: self.join(judged.collect(), failed_for_all),
        }
    }

    fn join(&self, mut judged: Vec<(Id, Findings)>, failed_for_all: &[Id]) -> Vec<CheckResult> {
        blocking::apply(&mut judged, failed_for_all);
        let result = |(check, findings): (Id, Findings)| {
            let verdict = Verdict::join(findings, self.language);
            let blocker = verdict.findings.first().filter(|first| first.grade == Grade::Blocked);
            let blocked_by = blocker.and_then(|first| first.explained_by.first()).map(|id| id.as_str());
            CheckResult { check: check.as_str(), verdict, blocked_by }
        };
        judged.into_iter().map(result).collect()
    }
}

fn ask(check: &Check, node: &Node) -> Findings {
    match (check.judge, node.access.login_problem()) {
        (Judge::Always(judge), _)
        | (Judge::Node(judge) | Judge::Fetcher(judge) | Judge::ControlAndImporters(_, judge), None) => {
            judge.judge(node)
        }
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
    // It leaves no finding, which is joined to an error.
    let findings = catch_unwind(AssertUnwindSafe(judge)).unwrap_or_default();
    findings.map(|finding| {
        let is_declared = |code: Code| code == Code::FACT_MISSING || check.codes().any(|own| own == code.0);
        debug_assert!(finding.code.is_none_or(is_declared), "{} does not list {:?}", check.id, finding.code);
        levels::apply(finding, check.id, profile, is_waived)
    })
}
