//! `supply.packages` of a profile: what the installer does with the package manager. Each `when` is an expression, and
//! most texts are templates. With a tree, only `environment` and the names of variables are used.

use indexmap::IndexMap;
use serde::Deserialize;

use super::package_setup::ProxyEnvironment;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PackageRules {
    /// Beyond `requirements.packages`, by a name of the profile's choosing.
    pub installs: IndexMap<String, Install>,
    /// By the package's name.
    pub pins: IndexMap<String, Pin>,
    /// By a name of the profile's choosing, in the installer's order.
    pub repositories: IndexMap<String, RepositoryRule>,
    pub proxy: ProxyRule,
    pub environment: Option<ProxyEnvironment>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Install {
    pub when: Option<String>,
    pub rpm: Vec<String>,
    pub deb: Vec<String>,
    /// The id of the added repository that has them.
    pub repository: Option<String>,
    /// What the installer takes off the node before.
    pub removes: Vec<String>,
}

/// The version in each manager's form. While `variable` is unset or the text is empty, any version will do.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pin {
    pub variable: String,
    pub rpm: String,
    pub deb: String,
}

/// For apt when it has a `source`, and otherwise for yum.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RepositoryRule {
    pub when: Option<String>,
    pub id: String,
    /// It gives the address. While it is unset, the installer uses one on the internet.
    pub variable: String,
    /// apt's line.
    pub source: Option<String>,
    /// The name of yum's file, without `.repo`.
    pub file: String,
    /// Beside `baseurl` and the key. An empty one is left out.
    pub options: IndexMap<String, String>,
    /// The address of the signing key. Without one, signatures are not checked.
    pub key: String,
    pub key_variable: Option<String>,
    /// True when the node's own repository files are moved away.
    pub replaces_all: bool,
    /// True when it is added after the first packages are installed.
    pub is_later: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProxyRule {
    /// The variables of the proxies for HTTP and HTTPS.
    pub http: Option<String>,
    pub https: Option<String>,
    /// When the installer makes yum's `proxy` line equal to the first.
    pub sets_yum: Option<String>,
    /// When only some of its releases do.
    pub depends_on_release: Option<String>,
    /// When it gives both to an apt that has none.
    pub sets_apt: Option<String>,
    /// The variable that turns this off.
    pub kept_by: Option<String>,
}
