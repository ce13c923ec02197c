//! What a profile says: the file format of `checks/profiles/*.yaml`, after `extends` has been applied.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::sync::Mutex;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::requirements::Requirements;
use super::{on_node, supply, tasks};
use crate::input::LoginDefaults;
use crate::input::tree::Layout;
use crate::model::selection::topic;
use crate::model::{Code, Id, Protocol};
use crate::util::threads::lock;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    pub format: u32,
    pub name: String,
    pub description: String,
    /// `profile_file` reads this and the next two from the text. They stand here so that their keys and types are known.
    #[serde(skip_serializing)]
    pub extends: Option<String>,
    /// Groups and variables that only this installer's inventories have.
    #[serde(skip_serializing)]
    pub recognised_by: Vec<String>,
    /// As `recognised_by`, for an input that the default profile would misread. `*` stands for any text.
    #[serde(skip_serializing)]
    pub selected_by: Vec<String>,
    /// Role -> the groups that have it.
    pub roles: IndexMap<String, Vec<String>>,
    /// Role -> the role whose hosts take it on when none of its groups has a host.
    pub role_fallbacks: IndexMap<String, String>,
    /// Role -> a Jinja expression that says whether a host has it, in the place of its groups.
    #[serde(skip_serializing)]
    pub role_conditions: IndexMap<String, String>,
    /// What is read on each node before its settings are worked out.
    #[serde(skip_serializing)]
    pub on_node: on_node::Rules,
    /// Groups that the installer builds from others.
    #[serde(skip_serializing)]
    pub derived_groups: IndexMap<String, Vec<String>>,
    /// Files beside the inventory that the installer reads variables from.
    #[serde(skip_serializing)]
    pub vars_files: Vec<String>,
    #[serde(skip_serializing)]
    pub login: LoginDefaults,
    #[serde(skip_serializing)]
    pub tree: Layout,
    #[serde(skip_serializing)]
    pub supply: supply::Rules,
    #[serde(skip_serializing)]
    pub bundle: supply::shipped::Rules,
    #[serde(skip_serializing)]
    pub tasks: tasks::Rules,
    /// The installer's own defaults for its variables.
    #[serde(skip_serializing)]
    pub defaults: Map<String, Value>,
    pub settings: IndexMap<String, SettingSource>,
    /// By a name of the profile's choosing; null removes an inherited port.
    #[serde(skip_serializing)]
    pub ports: IndexMap<String, Option<PortRule>>,
    pub requirements: Requirements,
    /// By topic, check id or cause code.
    pub levels: IndexMap<String, Level>,
    /// By name; the check's id is `site.NAME`.
    pub site_checks: IndexMap<String, SiteCheck>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SettingSource {
    /// The first of these variables that has a value wins.
    pub from: Vec<String>,
    /// What a remedy calls it, where that is not the first of `from`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub called: Option<String>,
    /// A value, or a Jinja template over the host's variables.
    #[serde(skip_serializing)]
    pub default: Value,
    /// The entries of `defaults` that `default` beats, since it comes from a later profile in the chain of `extends`.
    #[serde(skip)]
    pub overrides: BTreeSet<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PortRule {
    /// With none, only `moved_by` opens it.
    #[serde(default)]
    pub port: Option<PortNumber>,
    #[serde(default)]
    pub protocol: Protocol,
    pub purpose: String,
    /// The roles that listen.
    pub roles: Vec<String>,
    /// The roles that connect. With none, the port only has to be free.
    #[serde(default)]
    pub from: Vec<String>,
    /// Setting -> the value, or one of the values, that it must have.
    #[serde(default)]
    pub when: Map<String, Value>,
    /// A Jinja expression over the host's variables, which must hold too.
    #[serde(default, rename = "if")]
    pub condition: Option<String>,
    /// The installer's variable that replaces `port`: a number or `address:port`. With 0 or empty text nothing listens.
    #[serde(default)]
    pub moved_by: Option<String>,
    /// The one address that it binds, where a listener on another is not in its way.
    #[serde(default)]
    pub address: Option<IpAddr>,
    /// Programs that the installer restarts or replaces, and that may therefore hold the port already.
    #[serde(default)]
    pub held_by: Vec<String>,
    /// The cluster works without it.
    #[serde(default)]
    pub warn_only: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "a port number up to 65535, or the name of a setting")]
pub enum PortNumber {
    Fixed(u16),
    Setting(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// The check's own level, whatever the extended profile says.
    Default,
    /// A risk becomes a failure, and so does a fault that the installer repairs.
    Fail,
    /// A failure becomes a risk.
    Warn,
    /// A failure or risk becomes a warning that the installer repairs.
    InstallerRepairs,
    /// The check does not apply to this installer.
    Off,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SiteCheck {
    pub title: String,
    /// Run by `sh`, as root.
    pub command: String,
    /// With none, every node.
    #[serde(default)]
    pub roles: Vec<String>,
    /// 0 unless given, or unless a pattern is.
    #[serde(default)]
    pub expect_exit: Option<i32>,
    /// A regular expression that the output must match.
    #[serde(default)]
    pub expect_output: Option<Pattern>,
    #[serde(default)]
    pub timeout: Option<u32>,
    pub remedy: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(pub regex::Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        regex::RegexBuilder::new(&text).multi_line(true).build().map(Self)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.as_str().to_owned()
    }
}

impl Level {
    pub fn lets_fail(self) -> bool {
        matches!(self, Self::Default | Self::Fail)
    }
}

impl Profile {
    pub(super) fn port_rules(&self) -> impl Iterator<Item = (&String, &PortRule)> {
        self.ports.iter().filter_map(|(name, rule)| Some((name, rule.as_ref()?)))
    }

    /// Each port's `if`, as a default variable.
    pub(super) fn port_conditions(&self) -> impl Iterator<Item = (String, Value)> {
        self.port_rules().filter_map(|(name, rule)| {
            let template = format!("{{{{ true if ({}) else false }}}}", rule.condition.as_ref()?);
            Some((PortRule::condition_variable(name), template.into()))
        })
    }

    pub fn level_of(&self, check: Id) -> Level {
        let id = check.as_str();
        self.levels.get(id).or_else(|| self.levels.get(topic(id))).copied().unwrap_or(Level::Default)
    }

    /// The most specific level wins: the cause's, the check's, the topic's.
    pub fn level_of_cause(&self, check: Id, code: Code) -> Level {
        self.levels.get(code.0).copied().unwrap_or_else(|| self.level_of(check))
    }
}

impl SiteCheck {
    /// The id of the site check with this name.
    pub fn id(name: &str) -> Id {
        // An id is `Copy`, so each distinct name is kept for the rest of the run.
        static IDS: Mutex<BTreeMap<String, &str>> = Mutex::new(BTreeMap::new());
        Id::Site(lock(&IDS).entry(name.to_owned()).or_insert_with(|| format!("site.{name}").leak()))
    }
}

impl PortRule {
    /// The default variable that holds a port's `if`. It has no dot, which would make a path of it.
    pub(super) fn condition_variable(port: &str) -> String {
        format!("_if_of_port_{}", port.replace('.', ":"))
    }
}
