//! What a check concludes about one host.

use serde::{Deserialize, Serialize};

use crate::facts::sockets::Protocol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Pass,
    Warn,
    Fail,
    Error,
    Skip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    Risk,
    InstallerRepairs,
    Unverified,
    NotApplicable,
    Waived,
    Blocked,
}

/// A repair that is safe to automate. The fix playbook is made of these; every field is data, never a command.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fix {
    SwapOff,
    CommentOutFstabSwap,
    MaskUnit {
        unit: String,
    },
    DisableYumRepository {
        file: String,
        id: String,
    },
    /// Comments out this exact line of an apt source list.
    DisableAptSource {
        file: String,
        line: String,
    },
    HostsEntry {
        address: String,
        name: String,
    },
    LoadModule {
        name: String,
    },
    Sysctl {
        key: String,
        value: String,
    },
    OpenFirewalldPort {
        port: u16,
        protocol: Protocol,
    },
    InstallPackage {
        name: String,
    },
}

/// Reports group hosts whose message and remedy are equal, so what differs from host to host belongs in the evidence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub status: Status,
    pub reason: Option<Reason>,
    /// One line that names the cause, or for a pass what was seen.
    pub message: String,
    pub evidence: Vec<String>,
    /// Commands to paste as root on the node, one a line; advice goes on lines that start with `# `.
    pub remedy: Option<String>,
    pub fixes: Vec<Fix>,
}

impl Verdict {
    pub fn new(status: Status, reason: Option<Reason>, message: impl Into<String>) -> Self {
        Self { status, reason, message: message.into(), evidence: Vec::new(), remedy: None, fixes: Vec::new() }
    }

    pub fn pass(observed: impl Into<String>) -> Self {
        Self::new(Status::Pass, None, observed)
    }

    /// The install will break, or give an unfit cluster.
    pub fn fail(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(Status::Fail, None, message).remedy(remedy)
    }

    pub fn risk(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(Status::Warn, Some(Reason::Risk), message).remedy(remedy)
    }

    pub fn installer_repairs(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(Status::Warn, Some(Reason::InstallerRepairs), message).remedy(remedy)
    }

    /// The user opted out, or it cannot be known before the install. A fact that should have been readable is `Missing`.
    pub fn unverified(message: impl Into<String>) -> Self {
        Self::new(Status::Warn, Some(Reason::Unverified), message)
    }

    pub fn not_applicable(message: impl Into<String>) -> Self {
        Self::new(Status::Skip, Some(Reason::NotApplicable), message)
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub fn evidence(mut self, lines: impl IntoIterator<Item: Into<String>>) -> Self {
        self.evidence.extend(lines.into_iter().map(Into::into));
        self
    }

    pub fn fixes(mut self, fixes: impl IntoIterator<Item = Fix>) -> Self {
        self.fixes.extend(fixes);
        self
    }

    /// Lowers a failure or a risk, because the installer will put it right.
    pub fn repaired(self) -> Self {
        match (self.status, self.reason) {
            (Status::Fail, _) | (_, Some(Reason::Risk)) => {
                Self { status: Status::Warn, reason: Some(Reason::InstallerRepairs), ..self }
            }
            _ => self,
        }
    }

    /// Several findings of one check as one verdict: the gravest give the message, the lesser ones become evidence.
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
