//! Ansible's inventory formats -> hosts, groups and variables.

mod address;
mod config;
mod extra_vars;
mod files;
mod graph;
mod ini;
mod limit;
mod literal;
mod load;
mod login;
mod login_settings;
mod password_files;
mod print;
mod program;
mod script;
mod structured;
#[cfg(test)]
mod tests;
mod toml_format;
mod vars;
mod vars_dirs;
mod vault;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
pub use config::AnsibleConfig;
pub use extra_vars::{alone as extra_variables, pairs as extra_pairs};
use files::Reader;
use graph::{ALL, Graph};
pub use graph::{MAX_HOSTS, TOO_MANY_HOSTS};
pub use limit::select_among;
pub use load::Request;
pub use login_settings::{is_become_password, is_login_password};
use vars::Layers;
use vars_dirs::VarsDirs;

use super::jinja::Engine;
use super::value::{Hashes, Map, Value};
use super::{AccessFlags, Conventions, Host, HostVars, Hosts, Input, Patterns, SyntaxNote};

/// An installer's variables are set for whole groups, so a few hosts show them.
const HOSTS_TO_RECOGNISE_BY: usize = 20;

/// Hosts, groups and variables, as Ansible would see them.
pub struct Inventory {
    /// Shared, because a template's `hostvars` and `groups` must own what they look at.
    data: Arc<Data>,
    templates: Arc<Engine>,
    config: AnsibleConfig,
    unread: Vec<String>,
}

#[derive(Clone)]
struct Data {
    graph: Graph,
    reader: Reader,
    vars_dirs: VarsDirs,
    config_file: Option<PathBuf>,
    defaults: Arc<Map>,
    vars_files: Vec<Arc<Map>>,
    /// The variables of the installer's roles.
    role_vars: Arc<Map>,
    extra_vars: Arc<Map>,
}

impl Input for Inventory {
    fn signs(&self) -> HashSet<String> {
        let mut signs: HashSet<String> = self.data.graph.groups.keys().map(|name| name.to_string()).collect();
        for host in self.host_names().into_iter().take(HOSTS_TO_RECOGNISE_BY) {
            signs.extend(self.vars(host).names().into_iter().map(String::from));
        }
        signs
    }

    fn hosts(mut self: Box<Self>, installer: &Conventions, flags: &AccessFlags, patterns: Patterns) -> Result<Hosts> {
        anyhow::ensure!(!self.host_names().is_empty(), "the inventory has no host");
        let listed_groups: Vec<_> = self.host_names().into_iter().map(|name| self.groups_of(name)).collect();
        for (group, children) in installer.derived_groups {
            self.derive_group(group, &children.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        for file in installer.vars_files {
            self.add_vars_file(file)?;
        }
        self.set_defaults(&installer.defaults);
        if let Some(tree) = installer.tree {
            let data = self.edit();
            Hashes::Replace.overlay(&mut data.defaults, &tree.defaults);
            data.role_vars = tree.variables.clone();
            data.reader.origins.extend(&tree.origins);
        }
        let [scope, adding] = limit::of_flags(&self.data.graph, patterns)?;
        let passwords = password_files::Passwords::read(flags, &self.config)?;
        let host = |(name, listed_groups): (&str, _)| Host {
            name: name.to_owned(),
            origin: self.data.graph.hosts[name].source.clone(),
            in_scope: scope.as_ref().is_none_or(|scope| scope.contains(name)),
            has_joined: adding.as_ref().is_some_and(|adding| !adding.contains(name)),
            login: login::resolve(name, &self, installer.login, flags, &passwords),
            groups: self.groups_of(name),
            listed_groups,
            vars: self.vars(name),
        };
        Ok(Hosts {
            hosts: self.host_names().into_iter().zip(listed_groups).map(host).collect(),
            notes: self.notes().to_vec(),
        })
    }
}

impl Inventory {
    /// Every host, in the order of first mention.
    pub fn host_names(&self) -> Vec<&str> {
        // Ansible loses the hosts of `ungrouped` when that group is made the child of another.
        self.data.graph.hosts.iter().filter(|(_, host)| !host.groups.is_empty()).map(|(name, _)| &**name).collect()
    }

    /// The groups of a host and their ancestors, from `all` to the one whose variables win.
    fn groups_of(&self, host: &str) -> Vec<Arc<str>> {
        let graph = &self.data.graph;
        let groups = graph.hosts.get_index_of(host).map(|host| graph.lineage(host)).unwrap_or_default();
        groups.into_iter().filter_map(|group| Some(graph.groups.get_index(group)?.0.clone())).collect()
    }

    /// Builds a group out of others as a playbook's `group_by` does, and reads its `group_vars`.
    /// Does nothing when none of the children exists.
    fn derive_group(&mut self, name: &str, children: &[&str]) -> Result<()> {
        let children: Vec<_> = children.iter().filter_map(|name| self.data.graph.groups.get_index_of(*name)).collect();
        if children.is_empty() {
            return Ok(());
        }
        let data = self.edit();
        let group = data.graph.add_group(name)?;
        if group != ALL && data.graph.groups[group].parents.is_empty() {
            data.graph.add_child(ALL, group)?;
        }
        for child in children {
            // `group_by` leaves the children's depth, and so their precedence, as it is.
            data.graph.link(group, child)?;
        }
        data.vars_dirs.read_groups(&data.graph, &mut data.reader)
    }

    /// Reads a YAML file beside an inventory source as a play's `vars_files`, if there is one.
    fn add_vars_file(&mut self, file_name: &str) -> Result<()> {
        let found = self.data.vars_dirs.beside_sources().map(|dir| dir.join(file_name)).find(|path| path.is_file());
        let Some(path) = found else { return Ok(()) };
        let data = self.edit();
        let vars = data.reader.variables(&path)?;
        data.vars_files.push(vars);
        Ok(())
    }

    /// Sets the installer's role defaults, which everything else overrides.
    fn set_defaults(&mut self, defaults: &serde_json::Map<String, serde_json::Value>) {
        let defaults = defaults.iter().map(|(name, value)| (name.as_str().into(), Value::from(value)));
        self.edit().defaults = Arc::new(defaults.collect());
    }

    #[cfg(test)]
    fn limit(&self, pattern: &str) -> Result<Vec<&str>> {
        let [scope, _] = limit::of_flags(&self.data.graph, Patterns { limit: Some(pattern), adding: None })?;
        Ok(self.host_names().into_iter().filter(|name| scope.as_ref().is_some_and(|it| it.contains(*name))).collect())
    }

    /// As Ansible limits: the hosts, and a warning for each term that matches nothing.
    pub fn limit_leniently(&self, pattern: &str) -> Result<(Vec<&str>, Vec<String>)> {
        let selection = limit::select(&self.data.graph, pattern)?;
        Ok((self.data.graph.host_names(selection.hosts), selection.unmatched))
    }

    /// A host's variables. A name that is not in the inventory gets those of `all`.
    fn vars(&self, host: &str) -> HostVars {
        HostVars::new(&self.templates, Layers::new(&self.data, host))
    }

    pub fn notes(&self) -> &[SyntaxNote] {
        self.data.reader.notes.as_slice()
    }

    /// Why each source that Ansible would pass over with a warning could not be read.
    pub fn unread(&self) -> &[String] {
        &self.unread
    }

    fn edit(&mut self) -> &mut Data {
        self.templates = Arc::default();
        Arc::make_mut(&mut self.data)
    }
}
