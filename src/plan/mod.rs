//! Hosts + profile -> each node's roles and what is expected of it.

mod ansible_facts;
mod api_server;
pub mod endpoint;
mod installer;
mod node;
pub mod on_node;
mod packages;
mod ports;
pub mod profile;
pub mod profile_file;
pub mod ranges;
pub mod requirements;
pub mod role;
#[cfg(test)]
mod samples;
mod settings;
pub mod supply;
pub mod tasks;
#[cfg(test)]
mod tests;
mod unfilled;

pub use ansible_facts::AnsibleFacts;
use anyhow::Result;
pub use api_server::ApiServer;
pub use installer::Installer;
pub use node::{LoginSummary, NodePlan, SSH_PORT};
pub use ports::Port;
use profile::{Level, Profile};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub use settings::{Certainty, Setting, Settings, setting};

use crate::input::tree::Tree;
use crate::input::{Conventions, Host, Hosts, SyntaxNote};
use crate::model::Id;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub profile: Profile,
    /// Every host of the input, in its order.
    pub nodes: Vec<NodePlan>,
    pub syntax_notes: Vec<SyntaxNote>,
    /// False when no group gives any host a role, and all are checked as workers.
    pub has_roles: bool,
    #[serde(default)]
    pub tree: Option<TreeSummary>,
    /// The installer has no folder that can be read, so nobody is asked for one.
    #[serde(default)]
    pub takes_no_tree: bool,
}

/// The installer's tree that was read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TreeSummary {
    pub path: String,
    pub release: Option<String>,
    /// Empty where the profile names no playbook.
    #[serde(default)]
    pub review: tasks::Review,
}

impl Plan {
    pub fn make(profile: Profile, Hosts { hosts, notes }: &Hosts) -> Result<Self> {
        let roles = assign_roles(hosts, &profile);
        let has_roles = roles.iter().flatten().any(|role| role != role::OUTSIDE);
        hosts.iter().try_for_each(|host| settings::refuse_unknown_variables(host, &profile))?;
        let plan_node = |placeholders: &mut unfilled::Search, (host, roles): (&Host, Vec<String>)| {
            let mut node = NodePlan {
                in_scope: host.in_scope,
                has_joined: host.has_joined,
                own_files: Vec::new(),
                roles: if roles.is_empty() && !has_roles { vec![role::WORKER.to_owned()] } else { roles },
                login: LoginSummary::of(&host.name, &host.login),
                settings: Settings::default(),
                ports: Ok(Vec::new()),
                unfilled: placeholders.unfilled(&host.vars),
                name: host.name.clone(),
            };
            node.resolve(&host.vars, &profile);
            node
        };
        let nodes = hosts.par_iter().zip(roles).map_init(|| unfilled::Search::new(&profile), plan_node).collect();
        // Under the default profile, the folder would choose the installer.
        let takes_no_tree = profile.tree.signs.is_empty() && profile.name != profile_file::DEFAULT;
        Ok(Self { profile, nodes, syntax_notes: notes.clone(), has_roles, tree: None, takes_no_tree })
    }

    /// What the installer's playbook makes of the inventory, if a tree was read.
    pub fn review(&self) -> Option<&tasks::Review> {
        self.tree.as_ref().map(|tree| &tree.review)
    }

    /// As its tree says, or else its profile.
    pub fn ansible_needs(&self) -> Option<tasks::AnsibleNeeds> {
        let place = format!("the profile {}", self.profile.name);
        let modules = self.profile.requirements.ansible_modules.clone();
        let of_profile = |from: &String| tasks::AnsibleNeeds { from: from.clone(), below: None, place, modules };
        let of_tree = self.review().and_then(|review| review.ansible.clone());
        of_tree.or_else(|| self.profile.requirements.min_ansible.as_ref().map(of_profile))
    }

    /// Whether `--adding` names new nodes for a running cluster.
    pub fn is_adding(&self) -> bool {
        self.nodes.iter().any(|node| node.has_joined)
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
        source.and_then(|source| source.called.as_ref().or(source.from.first())).map_or(setting.name(), String::as_str)
    }
}

impl Profile {
    /// What an input needs to know of this installer to give its hosts.
    pub fn conventions<'a>(&'a self, tree: Option<&'a Tree>, has_bundle: bool) -> Conventions<'a> {
        let (Self { derived_groups, vars_files, login, .. }, mut defaults) = (self, settings::defaults(self));
        defaults.extend(self.on_node.defaults());
        defaults.insert("_has_bundle".into(), has_bundle.into());
        Conventions { derived_groups, vars_files, defaults, login, tree }
    }
}

/// The roles of each host.
fn assign_roles(hosts: &[Host], profile: &Profile) -> Vec<Vec<String>> {
    let holds = |host: &Host, role: &str| {
        let is_jump_host = role == role::OUTSIDE && profile.login.jump_host.as_ref() == Some(&host.name);
        let mut groups = profile.roles.get(role).into_iter().flatten();
        let by_condition = profile.role_conditions.get(role).and_then(|condition| host.vars.holds(condition).ok());
        by_condition
            .unwrap_or_else(|| is_jump_host || groups.any(|group| host.groups.iter().any(|own| **own == **group)))
    };
    let mut roles = vec![Vec::new(); hosts.len()];
    for role in profile.roles.keys() {
        let fallback = profile.role_fallbacks.get(role).filter(|_| !hosts.iter().any(|host| holds(host, role)));
        for (_, own) in hosts.iter().zip(&mut roles).filter(|(host, _)| holds(host, fallback.unwrap_or(role))) {
            own.push(role.clone());
        }
    }
    roles
}
