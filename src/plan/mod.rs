//! Inventory + profile -> each node's roles and what is expected of it.

pub mod endpoint;
mod node;
mod ports;
pub mod profile;
pub mod profile_file;
pub mod ranges;
pub mod requirements;
pub mod role;
#[cfg(test)]
mod samples;
mod settings;

use std::collections::{HashMap, HashSet};

use anyhow::Result;
pub use node::{LoginSummary, NodePlan};
pub use ports::Port;
use ports::ports_of;
use profile::{Level, Profile};
use serde::{Deserialize, Serialize};
pub use settings::{Setting, Settings, setting};

use crate::access::{AccessFlags, Login};
use crate::inventory::{AnsibleConfig, Inventory, SyntaxNote};
use crate::model::Id;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub profile: Profile,
    /// Every host of the inventory, in its order.
    pub nodes: Vec<NodePlan>,
    pub syntax_notes: Vec<SyntaxNote>,
    /// False when no group gives any host a role, and all are checked as workers.
    pub has_roles: bool,
}

/// What a plan is made from.
pub struct Inputs<'a> {
    pub inventory: Inventory,
    pub config: &'a AnsibleConfig,
    pub flags: &'a AccessFlags,
    pub limit: Option<&'a str>,
}

impl Plan {
    /// Also gives each node's login, which holds secrets and so is no part of the plan.
    pub fn make(profile: Profile, inputs: Inputs) -> Result<(Self, Vec<Result<Login, String>>)> {
        let Inputs { mut inventory, config, flags, limit } = inputs;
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
                login: LoginSummary::of(name, &login),
                settings: Settings::resolve(&vars, &profile),
                ports: Ok(Vec::new()),
            };
            node.ports = ports_of(&node, &profile).map_err(|missing| missing.message.english());
            nodes.push(node);
            logins.push(login);
        }
        Ok((Self { profile, nodes, syntax_notes: inventory.notes().to_vec(), has_roles }, logins))
    }

    pub fn with_role<'a>(&'a self, role: &'a str) -> impl Iterator<Item = &'a NodePlan> {
        self.nodes.iter().filter(move |node| node.has(role))
    }

    /// Whether a check is neither waived on this node nor turned off by the profile.
    pub fn is_on(&self, node: &NodePlan, check: Id) -> bool {
        self.level_on(node, check) != Level::Off
    }

    /// The profile's level for a check, or `Off` where the node waives it.
    pub fn level_on(&self, node: &NodePlan, check: Id) -> Level {
        if node.waives(check.as_str()) { Level::Off } else { self.profile.level_of(check) }
    }

    /// The inventory variable to name in a remedy about this setting.
    pub fn variable_for<T>(&self, setting: Setting<T>) -> &str {
        let source = self.profile.settings.get(setting.name());
        source.and_then(|source| source.from.first()).map_or(setting.name(), String::as_str)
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
