//! The known symptoms, from `checks/symptoms.yaml` and `checks/symptoms/`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use super::pattern::Pattern;

const FILES: [&str; 10] = [
    include_str!("../../checks/symptoms.yaml"),
    include_str!("../../checks/symptoms/access.yaml"),
    include_str!("../../checks/symptoms/packages.yaml"),
    include_str!("../../checks/symptoms/runtime.yaml"),
    include_str!("../../checks/symptoms/network.yaml"),
    include_str!("../../checks/symptoms/node.yaml"),
    include_str!("../../checks/symptoms/cluster.yaml"),
    include_str!("../../checks/symptoms/installers.yaml"),
    include_str!("../../checks/symptoms/supply.yaml"),
    include_str!("../../checks/symptoms/commands.yaml"),
];

pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut whole = Catalogue::default();
    for file in FILES {
        let part: Catalogue = serde_yaml::from_str(file).expect("the embedded symptoms are valid");
        whole.symptoms.extend(part.symptoms);
        whole.recoveries.extend(part.recoveries);
        whole.installers.extend(part.installers);
        whole.needs.extend(part.needs);
    }
    whole
});

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    #[serde(default)]
    pub symptoms: Vec<Symptom>,
    /// Messages, by name, which show that an earlier trouble has passed.
    #[serde(default)]
    pub recoveries: BTreeMap<String, Patterns>,
    /// Of several that a log shows, the first counts.
    #[serde(default)]
    pub installers: Vec<Installer>,
    #[serde(default)]
    pub needs: Vec<Need>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Installer {
    pub profile: String,
    /// Its own cluster files, which choose the profile themselves.
    #[serde(default)]
    pub files: Vec<String>,
    pub signs: Patterns,
}

/// An argument without which some checks have nothing to judge.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Need {
    pub argument: String,
    /// Ids or topics.
    pub checks: Vec<String>,
    /// Only for a symptom's first check.
    #[serde(default)]
    pub leading: bool,
    /// Under every profile if empty.
    #[serde(default)]
    pub profiles: Vec<String>,
}

/// When a pattern counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Lasting,
    Transient,
    /// Only in a message that ended the program or the task.
    Fatal,
    /// In the name of an Ansible task that then fails.
    Task,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    #[default]
    Specific,
    /// Names the step that failed, but not why.
    General,
    /// Healthy installs print it too, so it is shown only beside a failure.
    Warning,
    Vague,
    Harmless,
    /// A failure as such, to point at when no cause is known.
    Unexplained,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Symptom {
    pub title: String,
    pub why: String,
    #[serde(default)]
    pub level: Level,
    #[serde(default)]
    pub checks: Vec<String>,
    /// For a log that does not show its installer.
    pub profile: Option<String>,
    /// What else the confirming command needs.
    pub argument: Option<String>,
    #[serde(default, rename = "match")]
    lasting: Patterns,
    /// These do not count when one of the recoveries in `cleared_by` follows.
    #[serde(default)]
    transient: Patterns,
    #[serde(default)]
    fatal: Patterns,
    #[serde(default)]
    task: Patterns,
    #[serde(default)]
    pub cleared_by: Vec<String>,
    #[serde(default)]
    unless: Patterns,
    #[serde(default)]
    numbers_differ: bool,
}

impl Symptom {
    pub fn patterns(&self) -> impl Iterator<Item = (&Pattern, Kind)> {
        [
            (&self.lasting, Kind::Lasting),
            (&self.transient, Kind::Transient),
            (&self.fatal, Kind::Fatal),
            (&self.task, Kind::Task),
        ]
        .into_iter()
        .flat_map(|(patterns, kind)| patterns.0.iter().map(move |pattern| (pattern, kind)))
    }

    /// Whether one of its patterns holds for the folded statement around its anchor, which is slow to find.
    pub fn shows<'a>(&self, pattern: &Pattern, statement: impl Fn() -> &'a [u8]) -> bool {
        let found = match self.numbers_differ {
            true => pattern.differs_in(statement()),
            false => pattern.is_plain() || pattern.occurs_in(statement()),
        };
        found && !self.unless.0.iter().any(|exception| exception.occurs_in(statement()))
    }
}

#[derive(Default)]
pub struct Patterns(pub Vec<Pattern>);

impl<'de> Deserialize<'de> for Patterns {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Pattern::list(&String::deserialize(deserializer)?)))
    }
}
