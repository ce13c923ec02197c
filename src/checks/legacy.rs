//! One verdict from several findings, some of which may be missing.
#![allow(deprecated)]

use crate::checks::Node;
use crate::model::{Fact, Id, Missing, Status};
use crate::verdict::Verdict;

/// A failure stands whatever else could not be read. Short of one, a missing fact leaves the whole unknown.
#[deprecated = "return Findings"]
pub fn conclude(findings: Vec<Fact<Verdict>>, otherwise: impl Into<String>) -> Fact<Verdict> {
    let (mut verdicts, mut missing) = (Vec::<Verdict>::new(), Vec::new());
    for finding in findings {
        match finding {
            Ok(verdict) if verdicts.contains(&verdict) => {}
            Ok(verdict) => verdicts.push(verdict),
            Err(why) => missing.push(why),
        }
    }
    let verdict = Verdict::combine(verdicts).unwrap_or_else(|| Verdict::pass(otherwise));
    match missing.into_iter().min_by_key(|missing| missing.blocker.is_some()) {
        Some(missing) if verdict.status == Status::Fail => {
            Ok(verdict.evidence([format!("not judged: {}", missing.why)]))
        }
        Some(missing) => Err(missing),
        None => Ok(verdict),
    }
}

/// Leaves a failure to the check that names its cause, if that check can fail in this report.
#[deprecated = "use Finding::explained_by"]
pub fn unless_named_by(node: &Node, check: Id, verdict: Verdict) -> Fact<Verdict> {
    if can_fail(node, check) { Err(Missing::blocked_by(check, verdict.message)) } else { Ok(verdict) }
}

#[deprecated = "use Finding::explained_by, or Node::can_fail"]
pub fn can_fail(node: &Node, check: Id) -> bool {
    node.fleet.snapshot.selection.includes(check) && node.fleet.plan.level_on(node.plan, check).lets_fail()
}
