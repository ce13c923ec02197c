//! One cause, one failure: a finding that another check's failure explains is reported as blocked by it.

use std::collections::HashMap;

use crate::model::{Finding, Findings, Grade, Id, msg};

/// `judged` holds the findings of one host, and `failed_for_all` the checks that failed on `(control)`.
pub fn apply(judged: &mut [(Id, Findings)], failed_for_all: &[Id]) {
    let mut host = Host { failures: failed_for_all.iter().map(|&check| (check, Some(check))).collect(), judged };
    for position in 0..host.judged.len() {
        host.failure_behind(host.judged[position].0);
    }
}

struct Host<'a> {
    judged: &'a mut [(Id, Findings)],
    /// Check -> itself if it fails, or else the failed check that blocks it.
    failures: HashMap<Id, Option<Id>>,
}

impl Host<'_> {
    fn failure_behind(&mut self, check: Id) -> Option<Id> {
        if let Some(known) = self.failures.get(&check) {
            return *known;
        }
        // Until it is settled it explains nothing, so that checks which name each other are not all excused.
        self.failures.insert(check, None);
        let position = self.judged.iter().position(|(own, _)| *own == check)?;
        let mut behind = None;
        let findings = std::mem::take(&mut self.judged[position].1).map(|finding| {
            let mut candidates = finding.explained_by.iter().filter(|_| finding.grade < Grade::Blocked);
            let Some(blocker) = candidates.find_map(|&other| self.failure_behind(other)) else { return finding };
            behind = behind.or(Some(blocker).filter(|_| finding.grade <= Grade::Unknown));
            let message = msg!("blocked by {blocker}: {effect}", blocker, effect = finding.message);
            Finding { grade: Grade::Blocked, code: finding.code, ..Finding::pass(message).explained_by([blocker]) }
        });
        let failure = findings.iter().any(|finding| finding.grade == Grade::Fail).then_some(check).or(behind);
        self.judged[position].1 = findings;
        self.failures.insert(check, failure);
        failure
    }
}
