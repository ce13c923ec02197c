//! Inventory + profile -> each node's roles and what is expected of it.

pub mod endpoint;
pub mod profile;
pub mod profile_file;
pub mod requirements;
mod settings;

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::access::{AccessFlags, Login};
use crate::facts::sockets::Protocol;
use crate::facts::{Fact, Missing};
use crate::inventory::{AnsibleConfig, Inventory, SyntaxNote};
use crate::selection::names;
use profile::{Level, PortNumber, PortRule, Profile};
pub use settings::Settings;

/// The roles that checks know. A profile may add others, to give them ports.
pub mod role {
    pub const CONTROL_PLANE: &str = "control-plane";
    pub const WORKER: &str = "worker";
    pub const ETCD: &str = "etcd";
    pub const BALANCER: &str = "balancer";
    pub const REGISTRY: &str = "registry";
    /// In the inventory but no part of the cluster: a jump host, or a node being removed. It is not logged in to.
    pub const OUTSIDE: &str = "outside";

    /// Every host that is logged in to, even one with no role.
    pub const ANY: &[&str] = &[];
    /// The nodes that run a kubelet and a container runtime.
    pub const KUBELETS: &[&str] = &[CONTROL_PLANE, WORKER];
    /// The nodes that the installer changes.
    pub const MEMBERS: &[&str] = &[CONTROL_PLANE, WORKER, ETCD];
    pub const MEMBERS_AND_BALANCERS: &[&str] = &[CONTROL_PLANE, WORKER, ETCD, BALANCER];
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub profile: Profile,
    /// Every host of the inventory, in its order.
    pub nodes: Vec<NodePlan>,
    pub syntax_notes: Vec<SyntaxNote>,
    /// False when no group gives any host a role, and all are checked as workers.
    pub has_roles: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodePlan {
    /// The inventory name.
    pub name: String,
    /// False when `--limit` leaves it out.
    pub in_scope: bool,
    pub roles: Vec<String>,
    pub login: LoginSummary,
    pub settings: Settings,
    ports: Result<Vec<Port>, String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LoginSummary {
    pub address: String,
    pub port: Option<u16>,
    pub local: bool,
    pub uses_password: bool,
}

/// A port on which the node will listen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Port {
    /// The profile's name for it.
    pub name: String,
    pub number: u16,
    pub protocol: Protocol,
    pub purpose: String,
    /// The roles that will connect to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<String>,
}

impl Port {
    pub fn is_api(&self) -> bool {
        self.name == "api"
    }

    pub fn is_etcd(&self) -> bool {
        self.name.starts_with("etcd")
    }
}

impl NodePlan {
    pub fn has(&self, role: &str) -> bool {
        self.roles.iter().any(|own| own == role)
    }

    pub fn has_any<S: AsRef<str>>(&self, roles: &[S]) -> bool {
        roles.iter().any(|role| self.has(role.as_ref()))
    }

    /// Whether something meant for these roles, or with none for every node, is meant for this one.
    pub fn is_among<S: AsRef<str>>(&self, roles: &[S]) -> bool {
        !self.is_outside() && (roles.is_empty() || self.has_any(roles))
    }

    pub fn is_outside(&self) -> bool {
        self.roles == [role::OUTSIDE]
    }

    /// Whether the node's `gapcheck_skip` names this check. One that cannot be read waives nothing.
    pub fn waives(&self, check: &str) -> bool {
        matches!(self.settings.list("skip"), Ok(Some(terms)) if terms.iter().any(|term| names(term, check)))
    }

    pub fn port(&self, number: u16, protocol: Protocol) -> Option<&Port> {
        self.ports().ok()?.iter().find(|port| (port.number, port.protocol) == (number, protocol))
    }

    pub fn ports(&self) -> Fact<&[Port]> {
        self.ports.as_deref().map_err(|why| Missing::because(why.clone()))
    }
}

/// What a plan is made from.
pub struct Inputs<'a> {
    pub inventory: Inventory,
    pub config: &'a AnsibleConfig,
    pub flags: &'a AccessFlags,
    pub limit: Option<&'a str>,
    /// The installer's variables that the selected checks read.
    pub variables: &'a [&'a str],
}

impl Plan {
    /// Also gives each node's login, which holds secrets and so is no part of the plan.
    pub fn make(profile: Profile, inputs: Inputs) -> Result<(Self, Vec<Result<Login, String>>)> {
        let Inputs { mut inventory, config, flags, limit, variables } = inputs;
        see_as_the_installer_does(&mut inventory, &profile)?;
        let scope: Option<HashSet<&str>> =
            limit.map(|limit| inventory.limit(limit)).transpose()?.map(HashSet::from_iter);
        let mut roles = assign_roles(&inventory, &profile);
        let has_roles = roles.values().flatten().any(|role| role != role::OUTSIDE);
        let (mut nodes, mut logins) = (Vec::new(), Vec::new());
        for name in inventory.host_names() {
            let vars = inventory.vars(name);
            settings::refuse_unknown_variables(name, &vars, &profile)?;
            let login = Login::resolve(name, &inventory, config, flags);
            let mut node = NodePlan {
                name: name.to_owned(),
                in_scope: scope.as_ref().is_none_or(|scope| scope.contains(name)),
                roles: roles
                    .remove(name)
                    .unwrap_or_else(|| if has_roles { vec![] } else { vec![role::WORKER.to_owned()] }),
                login: summarise(name, &login),
                settings: Settings::resolve(&vars, &profile, variables),
                ports: Ok(Vec::new()),
            };
            node.ports = ports_of(&node, &profile).map_err(|missing| missing.why);
            nodes.push(node);
            logins.push(login);
        }
        Ok((Self { profile, nodes, syntax_notes: inventory.notes().to_vec(), has_roles }, logins))
    }

    pub fn with_role<'a>(&'a self, role: &'a str) -> impl Iterator<Item = &'a NodePlan> {
        self.nodes.iter().filter(move |node| node.has(role))
    }

    /// The profile's level for a check, or `Off` where the node waives it.
    pub fn level_on(&self, node: &NodePlan, check: &str) -> Level {
        if node.waives(check) { Level::Off } else { self.profile.level_of(check) }
    }

    /// The inventory variable to name in a remedy about this setting.
    pub fn variable_for<'a>(&'a self, setting: &'a str) -> &'a str {
        self.profile.settings.get(setting).and_then(|source| source.from.first()).map_or(setting, String::as_str)
    }
}

fn see_as_the_installer_does(inventory: &mut Inventory, profile: &Profile) -> Result<()> {
    for (group, children) in &profile.derived_groups {
        inventory.derive_group(group, &children.iter().map(String::as_str).collect::<Vec<_>>())?;
    }
    for file in &profile.vars_files {
        inventory.add_vars_file(file)?;
    }
    inventory.set_defaults(settings::defaults(profile));
    Ok(())
}

fn assign_roles<'a>(inventory: &'a Inventory, profile: &Profile) -> HashMap<&'a str, Vec<String>> {
    let holders = |role: &str| -> HashSet<&'a str> {
        profile.roles.get(role).into_iter().flatten().flat_map(|group| inventory.hosts_in(group)).collect()
    };
    let mut roles: HashMap<&str, Vec<String>> = HashMap::new();
    for role in profile.roles.keys() {
        let mut hosts = holders(role);
        if let Some(fallback) = profile.role_fallbacks.get(role).filter(|_| hosts.is_empty()) {
            hosts = holders(fallback);
        }
        // kubespray's jump host is a host named "bastion", in a group of that name or not.
        if role == role::OUTSIDE && inventory.host_names().contains(&"bastion") {
            hosts.insert("bastion");
        }
        for host in hosts {
            roles.entry(host).or_default().push(role.clone());
        }
    }
    roles
}

fn summarise(name: &str, login: &Result<Login, String>) -> LoginSummary {
    match login {
        Ok(login) => LoginSummary {
            address: login.address().to_owned(),
            port: login.port(),
            local: login.is_local(),
            uses_password: login.uses_password(),
        },
        Err(_) => LoginSummary { address: name.to_owned(), ..LoginSummary::default() },
    }
}

fn ports_of(node: &NodePlan, profile: &Profile) -> Fact<Vec<Port>> {
    let applies = |rule: &PortRule| {
        rule.when.iter().try_fold(node.has_any(&rule.roles), |so_far, (setting, wanted)| -> Fact<bool> {
            Ok(so_far && node.settings.matches(setting, wanted)?)
        })
    };
    let mut ports = Vec::new();
    for (name, rule) in profile.ports.iter().filter_map(|(name, rule)| Some((name, rule.as_ref()?))) {
        if !applies(rule)? {
            continue;
        }
        let number = match &rule.port {
            PortNumber::Fixed(number) => Some(*number),
            PortNumber::Setting(setting) => node.settings.parsed(setting)?,
        };
        let PortRule { protocol, purpose, from, .. } = rule.clone();
        ports.extend(number.map(|number| Port { name: name.clone(), number, protocol, purpose, from }));
    }
    Ok(ports)
}

#[cfg(test)]
mod samples {
    use serde_json::Value;

    use super::*;

    impl Profile {
        pub fn sample() -> Self {
            profile_file::load(profile_file::DEFAULT, &crate::checks::ids()).unwrap()
        }
    }

    impl NodePlan {
        /// A node under the default profile, with these settings on top of the profile's plain defaults.
        pub fn sample(name: &str, roles: &[&str], settings: Value) -> Self {
            static PROFILE: std::sync::LazyLock<Profile> = std::sync::LazyLock::new(Profile::sample);
            let mut node = Self {
                name: name.to_owned(),
                in_scope: true,
                roles: roles.iter().map(|role| (*role).to_owned()).collect(),
                login: LoginSummary { address: name.to_owned(), ..LoginSummary::default() },
                settings: Settings::default(),
                ports: Ok(Vec::new()),
            };
            for (name, source) in &PROFILE.settings {
                let default =
                    source.from.iter().find_map(|variable| PROFILE.defaults.get(variable)).unwrap_or(&source.default);
                if !default.is_null() && !default.to_string().contains("{{") {
                    node.settings.values.insert(name.clone(), default.clone());
                }
            }
            node.settings.values.extend(settings.as_object().unwrap().clone());
            node.ports = ports_of(&node, &PROFILE).map_err(|missing| missing.why);
            node
        }
    }
}
