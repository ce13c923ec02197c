//! What a judge returns: separate findings, each about one cause. Only `results` joins them.

use super::{Fact, Fix, Id, Message, Missing, ToMessage};

/// Declares the enum `Cause` of a check, or of code that several checks share. `SwapInFstab` has the code
/// `swap-in-fstab`. Users waive by codes and read them in reports, so a released variant is never renamed.
macro_rules! causes {
    ($($(#[$doc:meta])* $cause:ident),+ $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
        #[strum(serialize_all = "kebab-case")]
        #[allow(clippy::enum_variant_names)]
        pub enum Cause {
            $($(#[$doc])* $cause),+
        }

        impl Cause {
            pub const CODES: &[&str] = <Self as strum::VariantNames>::VARIANTS;
        }

        impl From<Cause> for $crate::model::Code {
            fn from(cause: Cause) -> Self {
                Self(cause.into())
            }
        }
    };
}

pub(crate) use causes;

/// The stable name of a cause; see `causes!`. One fault that two checks see has the same code in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Code(pub &'static str);

impl Code {
    /// Of every finding that is made from a `Missing`.
    pub const FACT_MISSING: Self = Self("fact-missing");
}

/// Gravest first: the first grade among a check's findings decides its status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Grade {
    /// The install will break, or give an unfit cluster.
    Fail,
    /// It should have been possible to tell, and was not. No level or waiver of a cause lowers it.
    Unknown,
    Risk,
    /// A fault that the installer will put right.
    Repaired,
    /// The user opted out or gave too little, or it cannot be known before the install.
    Unverified,
    /// Another check's failure explains it. Only `results` gives this grade and the next.
    Blocked,
    Waived,
    Pass,
    NotApplicable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub grade: Grade,
    /// `None` for a pass, and for what does not apply.
    pub code: Option<Code>,
    /// Tells apart faults with one code, such as two dead repositories. Reports group hosts by code and subject, so
    /// it is never the host's own name or address.
    pub subject: String,
    /// One line that names the cause, or for a pass what was seen.
    pub message: Message,
    pub evidence: Vec<Message>,
    /// Commands to paste as root on the node, one a line; advice goes on lines that start with `# `.
    pub remedy: Option<Message>,
    pub fixes: Vec<Fix>,
    /// If one of these checks fails on the same host or on `(control)`, this is its effect, and is reported as blocked.
    pub explained_by: Vec<Id>,
}

impl Finding {
    fn new(grade: Grade, code: Option<Code>, message: Message) -> Self {
        let (subject, evidence, fixes, explained_by) = Default::default();
        Self { grade, code, subject, message, evidence, remedy: None, fixes, explained_by }
    }

    pub fn pass(observed: Message) -> Self {
        Self::new(Grade::Pass, None, observed)
    }

    pub fn not_applicable(message: Message) -> Self {
        Self::new(Grade::NotApplicable, None, message)
    }

    pub fn fail(cause: impl Into<Code>, message: Message, remedy: impl ToMessage) -> Self {
        Self::new(Grade::Fail, Some(cause.into()), message).remedy(remedy)
    }

    pub fn risk(cause: impl Into<Code>, message: Message, remedy: impl ToMessage) -> Self {
        Self::new(Grade::Risk, Some(cause.into()), message).remedy(remedy)
    }

    /// A fact that should have been readable is `Missing` instead.
    pub fn unverified(cause: impl Into<Code>, message: Message) -> Self {
        Self::new(Grade::Unverified, Some(cause.into()), message)
    }

    /// As a `Missing`, where the cause is known or there is a remedy.
    pub fn unknown(cause: impl Into<Code>, message: Message) -> Self {
        Self::new(Grade::Unknown, Some(cause.into()), message)
    }

    pub fn about(self, subject: impl ToString) -> Self {
        Self { subject: subject.to_string(), ..self }
    }

    pub fn remedy(self, remedy: impl ToMessage) -> Self {
        Self { remedy: Some(remedy.to_message()), ..self }
    }

    pub fn evidence(mut self, lines: impl IntoIterator<Item: ToMessage>) -> Self {
        self.evidence.extend(lines.into_iter().map(|line| line.to_message()));
        self
    }

    pub fn fixes(mut self, fixes: impl IntoIterator<Item = Fix>) -> Self {
        self.fixes.extend(fixes);
        self
    }

    pub fn explained_by(mut self, checks: impl IntoIterator<Item = Id>) -> Self {
        self.explained_by.extend(checks);
        self
    }

    /// A failure becomes a risk unless `condition` holds.
    pub fn fails_only_if(self, condition: bool) -> Self {
        if self.grade == Grade::Fail && !condition { Self { grade: Grade::Risk, ..self } } else { self }
    }

    /// Lowers a failure or a risk when the installer will put it right.
    pub fn repaired_if(self, condition: bool) -> Self {
        let is_fault = matches!(self.grade, Grade::Fail | Grade::Risk);
        if is_fault && condition { Self { grade: Grade::Repaired, ..self } } else { self }
    }
}

impl From<Missing> for Finding {
    fn from(missing: Missing) -> Self {
        Self::new(Grade::Unknown, Some(Code::FACT_MISSING), missing.message).explained_by(missing.blocker)
    }
}

/// All that one check found on one host. It is made from findings in any nesting of `Fact`, `Option` and `Vec`, where a
/// missing fact becomes a finding too and so costs none of the others.
#[derive(Clone, Debug, Default)]
pub struct Findings(Vec<Finding>);

impl Findings {
    pub fn add(&mut self, more: impl Into<Self>) {
        self.0.extend(more.into().0);
    }

    /// Says what was seen, if nothing else was found.
    pub fn or_pass(self, observed: Message) -> Self {
        if self.0.is_empty() { Finding::pass(observed).into() } else { self }
    }

    /// Changes each finding, as to add evidence that holds for all.
    pub fn map(self, change: impl FnMut(Finding) -> Finding) -> Self {
        Self(self.0.into_iter().map(change).collect())
    }
}

impl std::ops::Deref for Findings {
    type Target = [Finding];

    fn deref(&self) -> &[Finding] {
        &self.0
    }
}

impl IntoIterator for Findings {
    type Item = Finding;
    type IntoIter = std::vec::IntoIter<Finding>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<T: Into<Self>> FromIterator<T> for Findings {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        Self(parts.into_iter().flat_map(Into::into).collect())
    }
}

impl From<Finding> for Findings {
    fn from(finding: Finding) -> Self {
        Self(vec![finding])
    }
}

impl<T: Into<Self>> From<Fact<T>> for Findings {
    fn from(fact: Fact<T>) -> Self {
        fact.map_or_else(|missing| Finding::from(missing).into(), Into::into)
    }
}

impl<T: Into<Self>> From<Option<T>> for Findings {
    fn from(found: Option<T>) -> Self {
        found.into_iter().collect()
    }
}

impl<T: Into<Self>> From<Vec<T>> for Findings {
    fn from(found: Vec<T>) -> Self {
        found.into_iter().collect()
    }
}
