//! One cause, one failure: a finding that another check's failure explains is reported as blocked by it.

use std::collections::HashMap;

use crate::model::{Finding, Findings, Grade, Id, msg};

/// `judged` holds the findings of one host, and `failed_for_all` the checks that failed on `(control)`.
pub fn apply(judged: &mut [(Id, Findings)], failed_for_all: &[Id]) {
    let mut host = Host { judged, failed_for_all, failures: HashMap::new() };
    for position in 0..host.judged.len() {
        host.failure_behind(host.judged[position].0);
    }
}

/// What a check found at worst before it was blocked, and the check whose failure stands for that: itself, or another.
type Failure = (Grade, Id);

struct Host<'a> {
    judged: &'a mut [(Id, Findings)],
    failed_for_all: &'a [Id],
    failures: HashMap<Id, Option<Failure>>,
}

impl Host<'_> {
    fn failure_behind(&mut self, check: Id) -> Option<Failure> {
        if let Some(known) = self.failures.get(&check) {
            return *known;
        }
        // Until it is settled it explains nothing, so that checks which name each other are not all excused.
        self.failures.insert(check, None);
        let position = self.judged.iter().position(|(own, _)| *own == check)?;
        let mut behind = Vec::new();
        let findings = std::mem::take(&mut self.judged[position].1).map(|finding| {
            let Some(blocker) = self.blocker(&finding) else { return finding };
            behind.extend((finding.grade <= Grade::Unknown).then_some((finding.grade, blocker)));
            let message = msg!("blocked by {blocker}: {effect}", blocker, effect = finding.message);
            Finding { grade: Grade::Blocked, code: finding.code, ..Finding::pass(message).explained_by([blocker]) }
        });
        let own = findings.iter().any(|finding| finding.grade == Grade::Fail).then_some((Grade::Fail, check));
        let failure = own.or(behind.into_iter().min_by_key(|(grade, _)| *grade));
        self.judged[position].1 = findings;
        self.failures.insert(check, failure);
        failure
    }

    /// A fault that was seen is not explained by a check that merely could not look.
    fn blocker(&mut self, finding: &Finding) -> Option<Id> {
        let candidates = finding.explained_by.iter().filter(|_| finding.grade < Grade::Blocked);
        let mut failures = candidates.filter_map(|&other| match self.failed_for_all.contains(&other) {
            true => Some((Grade::Fail, other)),
            false => self.failure_behind(other),
        });
        failures.find(|(grade, _)| *grade == Grade::Fail || finding.grade == Grade::Unknown).map(|(_, check)| check)
    }
}
