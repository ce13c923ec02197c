//! Results that a test dictates.

use serde_json::json;

use crate::access::{Escalation, Outcome, Program, Session};
use crate::checks;
use crate::checks::Check;
use crate::facts::Readings;
use crate::model::{Code, Finding, Findings, Grade, Id, Language, Message};
use crate::plan::NodePlan;
use crate::results::{CheckResult, HostResults, Results, Verdict};
use crate::snapshot::Snapshot;
use crate::util::sanitize;

pub struct Sample(pub Snapshot);

impl Sample {
    /// `n1` at 10.0.0.1 is the control plane; `n2` and on are workers. All gave a root shell.
    pub fn of(count: usize) -> Self {
        let node = |number: usize| {
            let roles: &[&str] = if number == 1 { &["control-plane", "etcd"] } else { &["worker"] };
            let mut node = NodePlan::sample(&format!("n{number}"), roles, json!({}));
            node.login.address = format!("10.0.0.{number}");
            (node, Readings::as_root())
        };
        let mut snapshot = checks::testing::snapshot((1..=count).map(node).collect());
        let escalation = Escalation { outcome: Outcome::AlreadyRoot, ..Escalation::default() };
        let session = Session { connection: Program::Local.into(), login_ms: 0, home_is_closed: false, escalation };
        snapshot.nodes.iter_mut().flatten().for_each(|node| node.access.login = Ok(session.clone()));
        Self(snapshot)
    }

    pub fn results(&self, findings: Vec<(usize, CheckResult)>) -> Results<'_> {
        let host = |(index, node): (usize, &NodePlan)| HostResults {
            name: sanitize::line(&node.name),
            node: Some(index),
            results: Vec::new(),
        };
        let mut hosts: Vec<HostResults> = self.0.plan.nodes.iter().enumerate().map(host).collect();
        let mut checks: Vec<Check> = Vec::new();
        for (index, result) in findings {
            if checks.iter().all(|check| check.id.as_str() != result.check) {
                checks.push(Check { id: Id::Site(result.check), ..Check::BASE });
            }
            hosts[index].results.push(result);
        }
        hosts.retain(|host| host.node.is_some_and(|index| self.0.plan.nodes[index].in_scope));
        Results { snapshot: &self.0, checks, hosts, language: Language::En }
    }
}

pub fn found(check: &'static str, findings: impl Into<Findings>) -> CheckResult {
    CheckResult { check, verdict: Verdict::join(findings.into(), Language::En), blocked_by: None }
}

pub fn blocked(check: &'static str, by: &'static str) -> CheckResult {
    CheckResult { blocked_by: Some(by), ..found(check, Finding { grade: Grade::Blocked, ..pass("blocked") }) }
}

pub fn fail(code: &'static str, message: &str, remedy: &str) -> Finding {
    Finding::fail(Code(code), Message::verbatim(message), remedy)
}

pub fn pass(message: &str) -> Finding {
    Finding::pass(Message::verbatim(message))
}
