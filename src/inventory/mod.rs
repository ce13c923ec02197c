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
mod notes;
mod print;
mod program;
mod script;
mod structured;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod toml_format;
mod traps;
mod value;
mod vars;
mod vars_dirs;
mod vault;
mod yaml;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
pub use config::{AnsibleConfig, expand_home};
use files::Reader;
use graph::{ALL, Graph};
pub use load::Request;
pub use notes::SyntaxNote;
use regex::Regex;
use value::{Map, Value};
pub use vars::HostVars;
use vars_dirs::VarsDirs;

/// Hosts, groups and variables, as Ansible would see them.
pub struct Inventory {
    /// Shared, because a template's `hostvars` and `groups` must own what they look at.
    data: Arc<Data>,
    templates: Arc<template::Engine>,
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
    extra_vars: Arc<Map>,
}

impl Inventory {
    /// Every host, in the order of first mention.
    pub fn host_names(&self) -> Vec<&str> {
        // Ansible loses the hosts of `ungrouped` when that group is made the child of another.
        self.data.graph.hosts.iter().filter(|(_, host)| !host.groups.is_empty()).map(|(name, _)| &**name).collect()
    }

    pub fn group_names(&self) -> Vec<&str> {
        self.data.graph.groups.keys().map(|name| &**name).collect()
    }

    /// The hosts of a group and of its descendants; none for an unknown group.
    pub fn hosts_in(&self, group: &str) -> Vec<&str> {
        let graph = &self.data.graph;
        graph.groups.get_index_of(group).map(|group| graph.host_names(graph.members(group))).unwrap_or_default()
    }

    /// The groups of a host and their ancestors, from `all` to the one whose variables win.
    pub fn groups_of(&self, host: &str) -> Vec<&str> {
        let graph = &self.data.graph;
        let groups = graph.hosts.get_index_of(host).map(|host| graph.lineage(host)).unwrap_or_default();
        groups.into_iter().map(|group| graph.group_name(group)).collect()
    }

    /// Builds a group out of others as a playbook's `group_by` does, and reads its `group_vars`.
    /// Does nothing when none of the children exists.
    pub fn derive_group(&mut self, name: &str, children: &[&str]) -> Result<()> {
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

    /// Reads a YAML file beside an inventory source as a play's `vars_files`. False if there is none.
    pub fn add_vars_file(&mut self, file_name: &str) -> Result<bool> {
        let found = self.data.vars_dirs.beside_sources().map(|dir| dir.join(file_name)).find(|path| path.is_file());
        let Some(path) = found else { return Ok(false) };
        let data = self.edit();
        let vars = data.reader.variables(&path)?;
        data.vars_files.push(vars);
        Ok(true)
    }

    /// Sets the installer's role defaults, which everything else overrides.
    pub fn set_defaults(&mut self, defaults: serde_json::Map<String, serde_json::Value>) {
        let defaults = defaults.iter().map(|(name, value)| (name.as_str().into(), Value::from(value)));
        self.edit().defaults = Arc::new(defaults.collect());
    }

    /// The hosts that a `--limit` selects, in inventory order. A term that matches nothing is an error.
    pub fn limit(&self, pattern: &str) -> Result<Vec<&str>> {
        let (hosts, unmatched) = self.limit_leniently(pattern)?;
        if let Some(problem) = unmatched.into_iter().next() {
            anyhow::bail!(problem);
        }
        anyhow::ensure!(!hosts.is_empty(), "--limit \"{pattern}\" leaves no host");
        Ok(hosts)
    }

    /// As Ansible limits: the hosts, and a warning for each term that matches nothing.
    pub fn limit_leniently(&self, pattern: &str) -> Result<(Vec<&str>, Vec<String>)> {
        let selection = limit::select(&self.data.graph, pattern)?;
        Ok((self.data.graph.host_names(selection.hosts), selection.unmatched))
    }

    /// A host's variables. A name that is not in the inventory gets those of `all`.
    pub fn vars(&self, host: &str) -> HostVars<'_> {
        HostVars::new(self, host)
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

/// Compiles a regular expression that is part of the program.
fn compiled(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Ansible's booleans: `yes`, `on`, `1` and their kin. `None` for anything else.
pub fn truthy(value: &serde_json::Value) -> Option<bool> {
    match value {
        serde_json::Value::Bool(flag) => Some(*flag),
        serde_json::Value::Number(number) => number.as_f64().filter(|n| *n == 0.0 || *n == 1.0).map(|n| n == 1.0),
        serde_json::Value::String(text) => match text.trim().to_lowercase().as_str() {
            "y" | "yes" | "on" | "1" | "true" | "t" => Some(true),
            "n" | "no" | "off" | "0" | "false" | "f" => Some(false),
            _ => None,
        },
        _ => None,
    }
}
