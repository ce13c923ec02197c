//! Snapshot -> one result for each host and selected check. Levels, waivers and blocking are applied here, once.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

use crate::checks::{self, Check, Fleet, Judge, Node};
use crate::facts::{Fact, Missing};
use crate::plan::profile::Level;
use crate::presentable;
use crate::snapshot::Snapshot;
use crate::verdict::{Reason, Status, Verdict};

pub const CONTROL: &str = "(control)";
pub const CLUSTER: &str = "(cluster)";
const MAX_EVIDENCE_LINES: usize = 40;

/// The results of a run. Their text is free of secrets and of control characters, but for a remedy's line ends.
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
    pub findings: Vec<Finding>,
}

pub struct Finding {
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
        let failed = control.findings.iter().filter(|finding| finding.verdict.status == Status::Fail);
        let failed_for_all: Vec<&str> = failed.map(|finding| finding.check).collect();
        let mut hosts = vec![control];
        hosts.par_extend(in_scope.map(|index| judge_node(index, &fleet, &checks, &failed_for_all)));
        hosts.push(judge_fleet(CLUSTER, &fleet, &checks));
        hosts.retain(|host| !host.findings.is_empty());
        Self { snapshot, checks, hosts }
    }

    pub fn findings(&self) -> impl Iterator<Item = (&HostResults, &Finding)> {
        self.hosts.iter().flat_map(|host| host.findings.iter().map(move |finding| (host, finding)))
    }

    /// Whether this result stands in the way of exit code 0.
    pub fn blocks(&self, finding: &Finding) -> bool {
        match finding.verdict.status {
            Status::Fail | Status::Error => true,
            Status::Warn => self.snapshot.selection.strict,
            Status::Pass | Status::Skip => false,
        }
    }

    pub fn is_ready(&self) -> bool {
        !self.snapshot.interrupted && !self.findings().any(|(_, finding)| self.blocks(finding))
    }

    pub fn is_complete(&self) -> bool {
        !self
            .findings()
            .any(|(_, finding)| matches!(finding.verdict.reason, Some(Reason::Unverified | Reason::Blocked)))
    }
}

fn judge_fleet(name: &str, fleet: &Fleet, checks: &[Check]) -> HostResults {
    // These hosts have no variables of their own, so a waiver counts when every node has it.
    let is_waived = |id| !fleet.plan.nodes.is_empty() && fleet.plan.nodes.iter().all(|node| node.waives(id));
    let judged = checks.iter().filter_map(|check| match (check.judge, name) {
        (Judge::Control(judge), CONTROL) | (Judge::Cluster(judge), CLUSTER) => {
            Some((check.id, at_level(fleet, check, is_waived(check.id), || judge(fleet))))
        }
        _ => None,
    });
    HostResults { name: name.to_owned(), node: None, findings: settle(judged.collect(), &[]) }
}

fn judge_node(index: usize, fleet: &Fleet, checks: &[Check], failed_for_all: &[&'static str]) -> HostResults {
    let (plan, node) = (&fleet.plan.nodes[index], fleet.node(index));
    let on_nodes = checks.iter().filter(|check| !matches!(check.judge, Judge::Control(_) | Judge::Cluster(_)));
    let judged = on_nodes.map(|check| {
        let verdict = match &node {
            Some(node) if plan.is_among(check.roles) => {
                at_level(fleet, check, plan.waives(check.id), || ask(check, node))
            }
            Some(_) => Ok(Verdict::not_applicable(format!("only for the roles {}", check.roles.join(", ")))),
            None => Ok(Verdict::not_applicable("this host is no part of the cluster")),
        };
        (check.id, verdict)
    });
    HostResults {
        name: presentable::line(&plan.name),
        node: Some(index),
        findings: settle(judged.collect(), failed_for_all),
    }
}

fn ask(check: &Check, node: &Node) -> Fact<Verdict> {
    match (check.judge, node.access.login_problem()) {
        (Judge::Always(judge), _) | (Judge::Node(judge), None) => judge(node),
        (_, Some(problem)) => Err(Missing::blocked_by("ssh.connect", problem)),
        _ => checks::site::judge(check.id, node),
    }
}

fn at_level(fleet: &Fleet, check: &Check, waived: bool, judge: impl FnOnce() -> Fact<Verdict>) -> Fact<Verdict> {
    let level = fleet.plan.profile.level_of(check.id);
    if waived {
        return Ok(Verdict::new(Status::Skip, Some(Reason::Waived), "waived by gapcheck_skip"));
    } else if level == Level::Off {
        return Ok(Verdict::not_applicable(format!("the profile {} turns it off", fleet.plan.profile.name)));
    }
    // A fault of ours that one node's odd output sets off must not cost the other nodes their results.
    let judged = catch_unwind(AssertUnwindSafe(judge));
    let verdict = judged.map_err(|_| Missing::because("gapcheck itself failed in this check; please report it"))??;
    let (status, reason) = match (level, verdict.status, verdict.reason) {
        (Level::Fail, Status::Warn, Some(Reason::Risk | Reason::InstallerRepairs)) => (Status::Fail, None),
        (Level::Warn, Status::Fail, _) => (Status::Warn, Some(Reason::Risk)),
        (Level::InstallerRepairs, ..) => return Ok(verdict.repaired()),
        (_, status, reason) => (status, reason),
    };
    Ok(Verdict { status, reason, ..verdict })
}

/// A missing fact is `blocked` only when its blocker fails on the same host or on `(control)`; else it is an error.
fn settle(judged: Vec<(&'static str, Fact<Verdict>)>, failed_for_all: &[&'static str]) -> Vec<Finding> {
    let failed = |(id, verdict): &(&'static str, Fact<Verdict>)| {
        verdict.as_ref().ok().filter(|v| v.status == Status::Fail).map(|_| *id)
    };
    let failures: Vec<&str> = judged.iter().filter_map(failed).chain(failed_for_all.iter().copied()).collect();
    let finding = |(check, verdict): (&'static str, Fact<Verdict>)| {
        let blocked_by = verdict.as_ref().err().and_then(|missing| missing.blocker).filter(|id| failures.contains(id));
        let verdict = verdict.unwrap_or_else(|Missing { why, .. }| match blocked_by {
            Some(blocker) => Verdict::new(Status::Skip, Some(Reason::Blocked), format!("blocked by {blocker}: {why}")),
            None => Verdict::new(Status::Error, Some(Reason::Unverified), why),
        });
        Finding { check, verdict: cleaned(verdict), blocked_by }
    };
    judged.into_iter().map(finding).collect()
}

fn cleaned(mut verdict: Verdict) -> Verdict {
    if let Some(more) = verdict.evidence.len().checked_sub(MAX_EVIDENCE_LINES).filter(|more| *more > 0) {
        verdict.evidence.truncate(MAX_EVIDENCE_LINES);
        verdict.evidence.push(format!("and {more} more"));
    }
    Verdict {
        message: presentable::line(verdict.message),
        evidence: verdict.evidence.into_iter().map(presentable::line).collect(),
        remedy: verdict.remedy.map(presentable::commands),
        ..verdict
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocked_needs_a_failing_blocker() {
        let blocked = || ("b.b", Err(Missing::blocked_by("a.a", "no shell")));
        let status = |blocker: Verdict| settle(vec![("a.a", Ok(blocker)), blocked()], &[])[1].verdict.status;
        assert_eq!(status(Verdict::fail("dead", "revive")), Status::Skip);
        assert_eq!(status(Verdict::risk("ill", "cure")), Status::Error);
        assert_eq!(settle(vec![blocked()], &[])[0].verdict.status, Status::Error);
    }
}
