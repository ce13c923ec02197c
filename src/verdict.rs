//! The old way to return a verdict.
#![allow(deprecated)]

use crate::model::{Code, Finding, Findings, Fix, Grade, Message, Reason, Status};
pub use crate::results::Verdict;

impl From<Verdict> for Findings {
    fn from(verdict: Verdict) -> Self {
        let grade = match (verdict.status, verdict.reason) {
            (Status::Pass, _) => Grade::Pass,
            (Status::Fail, _) => Grade::Fail,
            (Status::Error, _) => Grade::Unknown,
            (Status::Skip, _) => Grade::NotApplicable,
            (_, Some(Reason::Risk)) => Grade::Risk,
            (_, Some(Reason::InstallerRepairs)) => Grade::Repaired,
            _ => Grade::Unverified,
        };
        let found = Finding::pass(Message::verbatim(&verdict.message)).evidence(verdict.evidence).fixes(verdict.fixes);
        let code = (grade < Grade::Pass).then_some(Code("legacy"));
        Finding { grade, code, remedy: verdict.remedy.map(Message::verbatim), ..found }.about(verdict.message).into()
    }
}

impl Verdict {
    #[deprecated = "return a Finding"]
    pub fn new(status: Status, reason: Option<Reason>, message: impl Into<String>) -> Self {
        Self {
            status,
            reason,
            message: message.into(),
            evidence: Vec::new(),
            remedy: None,
            fixes: Vec::new(),
            findings: Vec::new(),
        }
    }

    #[deprecated = "return a Finding"]
    pub fn pass(observed: impl Into<String>) -> Self {
        Self::new(Status::Pass, None, observed)
    }

    /// The install will break, or give an unfit cluster.
    #[deprecated = "return a Finding"]
    pub fn fail(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(Status::Fail, None, message).remedy(remedy)
    }

    #[deprecated = "return a Finding"]
    pub fn risk(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(Status::Warn, Some(Reason::Risk), message).remedy(remedy)
    }

    #[deprecated = "return a Finding"]
    pub fn installer_repairs(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(Status::Warn, Some(Reason::InstallerRepairs), message).remedy(remedy)
    }

    /// The user opted out, or it cannot be known before the install. A fact that should have been readable is `Missing`.
    #[deprecated = "return a Finding"]
    pub fn unverified(message: impl Into<String>) -> Self {
        Self::new(Status::Warn, Some(Reason::Unverified), message)
    }

    #[deprecated = "return a Finding"]
    pub fn not_applicable(message: impl Into<String>) -> Self {
        Self::new(Status::Skip, Some(Reason::NotApplicable), message)
    }

    #[deprecated = "return a Finding"]
    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    #[deprecated = "return a Finding"]
    pub fn evidence(mut self, lines: impl IntoIterator<Item: Into<String>>) -> Self {
        self.evidence.extend(lines.into_iter().map(Into::into));
        self
    }

    #[deprecated = "return a Finding"]
    pub fn fixes(mut self, fixes: impl IntoIterator<Item = Fix>) -> Self {
        self.fixes.extend(fixes);
        self
    }

    /// Lowers a failure or a risk, because the installer will put it right.
    #[deprecated = "return a Finding"]
    pub fn repaired(self) -> Self {
        match (self.status, self.reason) {
            (Status::Fail, _) | (_, Some(Reason::Risk)) => {
                Self { status: Status::Warn, reason: Some(Reason::InstallerRepairs), ..self }
            }
            _ => self,
        }
    }

    /// Several findings of one check as one verdict: the gravest give the message, the lesser ones become evidence.
    #[deprecated = "return a Finding"]
    pub fn combine(verdicts: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut verdicts: Vec<Self> = verdicts.into_iter().collect();
        verdicts.sort_by_key(|verdict| match (verdict.status, verdict.reason) {
            (Status::Fail, _) => 0,
            (Status::Error, _) => 1,
            (Status::Warn, Some(Reason::Risk)) => 2,
            (Status::Warn, _) => 3,
            (Status::Pass, _) => 4,
            (Status::Skip, _) => 5,
        });
        verdicts.into_iter().reduce(Self::absorb)
    }

    fn absorb(mut self, other: Self) -> Self {
        if other.status == self.status {
            self.message = format!("{}; {}", self.message, other.message);
        } else if other.status == Status::Warn || other.status == Status::Error {
            self.evidence.push(format!("also: {}", other.message));
        } else {
            return self;
        }
        self.remedy = match (self.remedy, other.remedy) {
            (Some(own), Some(other)) if !own.contains(&other) => Some(format!("{own}\n{other}")),
            (own, other) => own.or(other),
        };
        self.evidence(other.evidence).fixes(other.fixes)
    }
}
