//! The `requirements` section of a profile: what its installer needs of the machines.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Requirements {
    pub packages: Packages,
    /// Paths or patterns that show an earlier attempt.
    pub leftovers: Vec<String>,
    /// Free space in GiB, by kind of data: `runtime`, `kubelet`, `etcd`, `download`, or an absolute path.
    pub disk_gib: BTreeMap<String, u64>,
    /// Programs that the installer runs on the control machine.
    pub control_tools: Vec<String>,
    pub control_disk_gib: u64,
    pub cluster: Cluster,
    /// By role. kubeadm's own minimums come on top.
    pub cpus: BTreeMap<String, u64>,
    pub memory_mib: BTreeMap<String, u64>,
    pub min_kernel: Option<String>,
    pub min_python: Option<String>,
    /// Below this, only the installer's older releases work.
    pub advised_python: Option<String>,
    /// `ID` of os-release, in lower case -> its oldest supported `VERSION_ID`.
    pub distributions: BTreeMap<String, String>,
    /// Whether the installer stops on any other distribution or version.
    pub refuses_other_distributions: bool,
    /// As `uname -m` prints them. With none, any.
    pub architectures: Vec<String>,
    /// What the installer demands of the inventory's variables, by a name of the profile's choosing.
    pub asserts: IndexMap<String, Assert>,
    /// A variable that turns something on -> the variables that do nothing while it is off.
    #[serde(skip_serializing)]
    pub switches: IndexMap<String, Vec<String>>,
    /// A pattern of variables that must hold no placeholder -> whether the installer uses them, or a template of that.
    #[serde(skip_serializing)]
    pub filled_in: IndexMap<String, serde_json::Value>,
    /// The files and folders that the installer changes on a node, by a name of the profile's choosing.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub edits: IndexMap<String, Edit>,
    /// What must be on a node, or answer it, for the cluster's configuration, by a name of the profile's choosing.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub needs: IndexMap<String, NodeNeed>,
    /// The oldest ansible-core that the installer accepts, where no tree says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_ansible: Option<String>,
    /// What that Ansible's Python must be able to import.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ansible_modules: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodeNeed {
    pub kind: NeedKind,
    /// A Jinja expression for a list, which is empty where nothing is needed.
    pub items: String,
    /// With none, every member of the cluster.
    #[serde(default)]
    pub roles: Vec<String>,
    /// Who needs it, and why: the end of a sentence.
    pub because: String,
    /// `ITEM` stands for the item.
    pub remedy: String,
    /// A Jinja expression: the installer provides it.
    #[serde(default)]
    pub repaired_if: Option<String>,
    #[serde(default)]
    pub warn_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NeedKind {
    /// A user and a group of this name.
    Account,
    /// `key=number`
    Sysctl,
    Path,
    /// `host:port`, which must accept a connection unless it is a control plane's.
    Listener,
}

impl NodeNeed {
    /// The settings that hold a node's items, and whether the installer provides them.
    pub fn settings(name: &str) -> [String; 2] {
        [format!("need:{name}"), format!("repairs:{name}")]
    }

    pub(super) fn templates(&self) -> [String; 2] {
        let is_repaired = self.repaired_if.as_deref().unwrap_or("false");
        [format!("{{{{ {} }}}}", self.items), format!("{{{{ true if ({is_repaired}) else false }}}}")]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assert {
    /// A Jinja expression over a node's variables.
    pub that: String,
    /// A Jinja template.
    pub message: String,
    pub remedy: String,
    #[serde(default)]
    pub warn_only: bool,
    /// As `warn_only`, where this Jinja expression holds.
    #[serde(default, skip_serializing)]
    pub warn_if: Option<String>,
    #[serde(default)]
    pub kind: AssertKind,
}

/// How the installer itself meets the fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AssertKind {
    /// The profile does not say. It always counts, and is a risk where the inventory turns assertions off.
    #[default]
    Site,
    /// With an assertion that the inventory can turn off.
    Skippable,
    /// With an assertion that always runs.
    Fixed,
    /// With none: a later task breaks, or the cluster is not what was meant.
    Unasserted,
}

impl AssertKind {
    /// Whether the installer's playbook has it too, and as its release means it.
    pub fn is_installers(self) -> bool {
        matches!(self, Self::Skippable | Self::Fixed)
    }
}

impl Assert {
    /// Starts the message where `warn_if` holds.
    pub const WARNS: &str = "warning: ";

    /// The setting that holds the message on each node where the assert is false.
    pub fn setting(name: &str) -> String {
        format!("assert:{name}")
    }

    pub(super) fn template(&self) -> String {
        let Self { that, message, .. } = self;
        let mark = self.warn_if.as_ref().map(|warns| format!("{{% if {warns} %}}{}{{% endif %}}", Self::WARNS));
        format!("{{% if not ({that}) %}}{}{message}{{% endif %}}", mark.unwrap_or_default())
    }

    /// That none of these options is set while their switch is off.
    pub(super) fn of_switch(switch: &str, options: &[String]) -> Self {
        let is_set = |option: &String| {
            format!("({option} | default('') | string | lower not in ['', 'false', 'no', 'none', '0', '[]', '{{}}'])")
        };
        let set = options.iter().map(|option| format!("'{option}' if {} else ''", is_set(option)));
        let set = format!("[{}] | select | list", set.collect::<Vec<_>>().join(", "));
        let ignored = format!("{{{{ {set} | join(', ') }}}}");
        Self {
            that: format!("{switch} | default(false) | bool or not ({set})"),
            message: format!("{switch} is off, so the installer ignores {ignored}"),
            remedy: format!("# Set {switch} to true, or remove what depends on it."),
            warn_only: true,
            warn_if: None,
            kind: AssertKind::Unasserted,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// A file or folder, or a Jinja template of one.
    pub path: String,
    /// A Jinja expression over a node's variables.
    #[serde(default, rename = "if", skip_serializing)]
    pub condition: Option<String>,
    /// With none, every member of the cluster.
    #[serde(default)]
    pub roles: Vec<String>,
    /// An extended regular expression. The file is changed only if a line matches it ...
    #[serde(default)]
    pub if_line: Option<String>,
    /// ... or only if none does.
    #[serde(default)]
    pub unless_line: Option<String>,
    /// Beside one of these programs the installer takes another way.
    #[serde(default)]
    pub unless_running: Vec<String>,
    /// Only on systems with rpm packages.
    #[serde(default)]
    pub rpm_only: bool,
    /// The installer does not create it.
    #[serde(default)]
    pub must_exist: bool,
    /// Only some releases change it.
    #[serde(default)]
    pub warn_only: bool,
}

impl Edit {
    /// The setting that holds the path on each node, where it depends on the node's variables.
    pub fn setting(name: &str) -> String {
        format!("edit:{name}")
    }

    /// `None` when the path is the same everywhere.
    pub fn template(&self) -> Option<String> {
        match &self.condition {
            Some(condition) => Some(format!("{{% if {condition} %}}{}{{% endif %}}", self.path)),
            None => self.path.contains('{').then(|| self.path.clone()),
        }
    }
}

/// Must be installed or installable, unless the `packages` setting replaces them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Packages {
    pub rpm: Vec<String>,
    pub deb: Vec<String>,
}

/// For an installer that goes onto an existing cluster. Version bounds are inclusive, and as precise as written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cluster {
    pub min_version: Option<String>,
    pub max_version: Option<String>,
    pub min_helm: Option<String>,
    pub max_helm: Option<String>,
    pub broken_helm: Vec<String>,
    /// The StorageClass that the installer names. Without one, it uses the default class.
    pub storage_class: Option<String>,
}
