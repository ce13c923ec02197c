//! What the installer does to a node's package manager before it asks for packages.

use crate::util::secret;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PackageSetup {
    /// `None` when the node's system is unknown or has another manager. No package is then listed.
    pub format: Option<PackageFormat>,
    pub repositories: Vec<AddedRepository>,
    /// Of yum's `.repo` files, before the first package is installed.
    pub edits: Vec<Edit>,
    /// Until these are made, the files that they replace still count.
    pub later_edits: Vec<Edit>,
    /// `None` when the installer leaves the `proxy` of yum's `[main]` as it is.
    pub proxy_line: Option<ProxyLine>,
    /// By scheme. apt gets each unless it has a proxy for that scheme already.
    pub apt_proxies: BTreeMap<String, String>,
    /// `None` when the manager runs in the node's own environment.
    pub environment: Option<ProxyEnvironment>,
    /// The inventory's variable for a proxy, for a remedy.
    pub proxy_variable: Option<String>,
    /// The packages that it takes off the node.
    pub removed: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PackageFormat {
    Rpm,
    Deb,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AddedRepository {
    pub id: String,
    /// yum's base URL, or apt's whole line. `None` for a default on the internet that only the installer's tree knows.
    pub address: Option<String>,
    /// The variable that gives the address, for a remedy.
    pub variable: Option<String>,
    /// The address of the signing key.
    pub key: Option<String>,
    pub key_variable: Option<String>,
    /// True when the key is among the installer's own files.
    pub brings_key: bool,
    /// True when one of the `later_edits` writes it.
    pub is_later: bool,
    /// True when an install enables it, whatever its file says.
    pub is_used: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Edit {
    Write {
        file: String,
        text: String,
    },
    /// `file` may hold `*`.
    Remove {
        file: String,
    },
    /// `text` takes the place of the section. It has the header too, and is empty for a removal.
    Section {
        file: String,
        id: String,
        text: String,
    },
    /// Without a value, the option is removed.
    Option {
        file: String,
        id: String,
        name: String,
        value: Option<String>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProxyLine {
    /// With none, the line is removed.
    pub url: Option<String>,
    /// True when some releases of the installer leave it alone, and there is no tree to tell.
    pub depends_on_release: bool,
    /// The variable that has the installer leave it alone, for a remedy.
    pub kept_by: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProxyEnvironment {
    pub http: Option<String>,
    pub https: Option<String>,
    /// As `NO_PROXY` lists them.
    pub exempt: Option<String>,
}

impl Edit {
    pub fn file(&self) -> &str {
        let (Self::Write { file, .. } | Self::Remove { file } | Self::Section { file, .. } | Self::Option { file, .. }) =
            self;
        file
    }
}

impl PackageSetup {
    /// The edits that are made by the first package task, or with `is_later` by the last.
    pub fn edits_by(&self, is_later: bool) -> impl Iterator<Item = &Edit> + Clone {
        self.edits.iter().chain(self.later_edits.iter().filter(move |_| is_later))
    }

    /// The same for the added repositories.
    pub fn repositories_by(&self, is_later: bool) -> impl Iterator<Item = &AddedRepository> {
        self.repositories.iter().filter(move |repository| is_later || !repository.is_later)
    }

    /// The texts that may hold a password, and apart from them the addresses of proxies, which may lack a scheme.
    pub fn files_and_proxies_mut(&mut self) -> (Vec<&mut String>, Vec<&mut String>) {
        let (mut texts, mut options) = (Vec::new(), Vec::new());
        for edit in self.edits.iter_mut().chain(&mut self.later_edits) {
            match edit {
                Edit::Write { text, .. } | Edit::Section { text, .. } => texts.push(text),
                Edit::Option { name, value, .. } if secret::kind_by_name(name).is_some() => {
                    value.iter_mut().for_each(|value| *value = secret::MASK.into());
                }
                Edit::Option { name, value, .. } => options.extend(value.as_mut().filter(|_| name == "proxy")),
                Edit::Remove { .. } => {}
            }
        }
        let of_environment = self.environment.iter_mut().flat_map(|it| [&mut it.http, &mut it.https]);
        let proxies = self.proxy_line.iter_mut().map(|line| &mut line.url).chain(of_environment).flatten();
        (texts, proxies.chain(options).chain(self.apt_proxies.values_mut()).collect())
    }
}
