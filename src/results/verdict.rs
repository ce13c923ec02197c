//! The findings of one check on one host, joined into its one result.

use std::borrow::Cow;

use crate::model::{Finding, Findings, Fix, Grade, Language, Missing, Reason, Status, msg};
use crate::util::sanitize;

const MAX_EVIDENCE_LINES: usize = 40;

/// Its text is free of secrets and of control characters, but for a remedy's line ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub status: Status,
    pub reason: Option<Reason>,
    pub message: String,
    pub evidence: Vec<String>,
    pub remedy: Option<String>,
    pub fixes: Vec<Fix>,
    /// What it was joined from, the gravest first.
    pub findings: Vec<Finding>,
}

impl Verdict {
    /// One of its findings as a verdict of its own.
    pub fn of_one(&self, finding: &Finding, language: Language) -> Cow<'_, Self> {
        match self.findings.len() {
            1 => Cow::Borrowed(self),
            _ => Cow::Owned(Self::join(finding.clone().into(), language)),
        }
    }

    /// The gravest findings give the status and the message. The lesser ones become evidence, but for passes.
    /// No finding at all, which is what a judge that panics leaves, gives an error.
    pub fn join(found: Findings, language: Language) -> Self {
        let mut findings: Vec<Finding> = Vec::with_capacity(found.len());
        for finding in found {
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
        if findings.is_empty() {
            findings.push(Missing::new(msg!("gapcheck itself failed in this check; please report it")).into());
        }
        findings.sort_by_key(|finding| finding.grade);
        let gravest = findings[0].grade;
        let (status, reason) = status_of(gravest);
        let (mut messages, mut evidence, mut remedies) = (Vec::new(), Vec::new(), Vec::<String>::new());
        for finding in findings.iter().filter(|finding| finding.grade == gravest || finding.grade < Grade::Pass) {
            let message = &finding.message;
            match finding.grade {
                // One reason is enough for a check that could not run.
                Grade::Blocked if gravest == Grade::Blocked && !messages.is_empty() => {}
                grade if status_of(grade).0 == status => messages.push(message.render(language)),
                Grade::Unknown | Grade::Blocked => {
                    evidence.push(msg!("not judged: {message}", message).render(language));
                }
                _ => evidence.push(msg!("also: {message}", message).render(language)),
            }
            for line in finding.evidence.iter().map(|line| line.render(language)) {
                if findings.len() == 1 || evidence.len() > MAX_EVIDENCE_LINES || !evidence.contains(&line) {
                    evidence.push(line);
                }
            }
            let remedy = finding.remedy.as_ref().map(|remedy| remedy.render(language));
            remedies.extend(remedy.filter(|remedy| !remedies.iter().any(|earlier| earlier.contains(remedy))));
        }
        messages.dedup();
        if let Some(more) = evidence.len().checked_sub(MAX_EVIDENCE_LINES).filter(|more| *more > 0) {
            evidence.truncate(MAX_EVIDENCE_LINES);
            evidence.push(msg!("and {more} more", more).render(language));
        }
        Self {
            status,
            reason,
            message: sanitize::line(messages.join(language.exactly("; "))),
            evidence: evidence.into_iter().map(sanitize::line).collect(),
            remedy: (!remedies.is_empty()).then(|| sanitize::commands(remedies.join("\n"))),
            fixes: findings.iter().flat_map(|finding| finding.fixes.clone()).collect(),
            findings,
        }
    }
}

fn status_of(grade: Grade) -> (Status, Option<Reason>) {
    match grade {
        Grade::Fail => (Status::Fail, None),
        Grade::Unknown => (Status::Error, Some(Reason::Unverified)),
        Grade::Risk => (Status::Warn, Some(Reason::Risk)),
        Grade::Repaired => (Status::Warn, Some(Reason::InstallerRepairs)),
        Grade::Unverified => (Status::Warn, Some(Reason::Unverified)),
        Grade::Blocked => (Status::Skip, Some(Reason::Blocked)),
        Grade::Waived => (Status::Skip, Some(Reason::Waived)),
        Grade::Pass => (Status::Pass, None),
        Grade::NotApplicable => (Status::Skip, Some(Reason::NotApplicable)),
    }
}
