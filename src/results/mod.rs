//! Snapshot -> one result for each host and selected check. This is the only code that joins findings.

mod blocking;
mod judging;
mod levels;
#[cfg(test)]
mod tests;
mod verdict;

use judging::Judging;
use rayon::prelude::*;
pub use verdict::Verdict;

use crate::checks::{self, Check, Fleet};
use crate::model::ToMessage;
use crate::model::{Grade, Id, Language, Status};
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
    /// The language of all their text.
    pub language: Language,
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
    pub fn judge(snapshot: &'a Snapshot, language: Language) -> Self {
        let mut checks = checks::catalogue(&snapshot.plan.profile);
        checks.retain(|check| snapshot.selection.includes(check.id));
        let fleet = Fleet::new(snapshot);
        let judging = Judging { fleet: &fleet, checks: &checks, language };
        let in_scope = (0..snapshot.nodes.len()).into_par_iter().filter(|&index| snapshot.plan.nodes[index].in_scope);
        let control = judging.on_fleet(CONTROL);
        let has_failed =
            |id: &Id| control.results.iter().any(|it| it.check == id.as_str() && it.verdict.status == Status::Fail);
        let failed_for_all: Vec<Id> = checks.iter().map(|check| check.id).filter(has_failed).collect();
        let mut hosts = vec![control];
        hosts.par_extend(in_scope.map(|index| judging.on_node(index, &failed_for_all)));
        hosts.push(judging.on_fleet(CLUSTER));
        hosts.retain(|host| !host.results.is_empty());
        Self { snapshot, checks, hosts, language }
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

    pub fn judged_nothing(&self) -> bool {
        self.all().all(|(_, result)| result.verdict.status == Status::Skip)
    }

    /// Safe to print.
    pub fn say(&self, message: impl ToMessage) -> String {
        sanitize::line(message.to_message().render(self.language))
    }

    pub fn is_complete(&self) -> bool {
        let mut findings = self.all().flat_map(|(_, result)| &result.verdict.findings);
        !self.judged_nothing()
            && !findings.any(|finding| matches!(finding.grade, Grade::Unknown | Grade::Unverified | Grade::Blocked))
    }
}
