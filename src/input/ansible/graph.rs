//! Hosts and groups, how they nest, and the variables that the inventory itself gives them.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};

use crate::input::value::{Hashes, Key, MAX_DEPTH, Map, Value};

pub const MAX_HOSTS: usize = 100_000;
pub const TOO_MANY_HOSTS: &str = "the inventory is over the limit of 100,000 hosts";

pub type HostId = usize;
pub type GroupId = usize;
pub const ALL: GroupId = 0;
const UNGROUPED: GroupId = 1;

#[derive(Clone)]
pub struct Host {
    pub vars: Arc<Map>,
    /// The file that first names it.
    pub source: Option<Arc<Path>>,
    pub groups: Vec<GroupId>,
}

#[derive(Clone, Default)]
pub struct Group {
    pub vars: Arc<Map>,
    pub hosts: IndexSet<HostId>,
    pub children: IndexSet<GroupId>,
    pub parents: Vec<GroupId>,
    depth: usize,
    priority: i64,
}

#[derive(Clone)]
pub struct Graph {
    pub hosts: IndexMap<Arc<str>, Host>,
    pub groups: IndexMap<Arc<str>, Group>,
    pub hashes: Hashes,
    /// `force_valid_group_names`
    pub renames_groups: bool,
    /// The file being read.
    pub source: Option<Arc<Path>>,
}

impl Default for Graph {
    fn default() -> Self {
        let all = Group { children: IndexSet::from([UNGROUPED]), priority: 1, ..Group::default() };
        let ungrouped = Group { parents: vec![ALL], depth: 1, priority: 1, ..Group::default() };
        let groups = IndexMap::from([("all".into(), all), ("ungrouped".into(), ungrouped)]);
        Self { hosts: IndexMap::new(), groups, hashes: Hashes::Replace, renames_groups: false, source: None }
    }
}

impl Graph {
    pub fn group_name(&self, group: GroupId) -> &str {
        self.groups.get_index(group).map_or("", |(name, _)| name)
    }

    pub fn host_name(&self, host: HostId) -> &str {
        self.hosts.get_index(host).map_or("", |(name, _)| name)
    }

    pub fn host_names(&self, hosts: impl IntoIterator<Item = HostId>) -> Vec<&str> {
        hosts.into_iter().map(|host| self.host_name(host)).collect()
    }

    /// The name under which a group is kept.
    pub fn safe_name(&self, name: &str) -> String {
        let is_valid = |at, c: char| (c.is_alphanumeric() || c == '_') && !(at == 0 && c.is_numeric());
        name.char_indices().map(|(at, c)| if !self.renames_groups || is_valid(at, c) { c } else { '_' }).collect()
    }

    pub fn add_group(&mut self, name: &str) -> Result<GroupId> {
        ensure!(!name.is_empty(), "a group has an empty name");
        let entry = self.groups.entry(self.safe_name(name).into());
        let group = entry.index();
        entry.or_insert_with(|| Group { priority: 1, ..Group::default() });
        Ok(group)
    }

    /// Puts a host in a group. The port counts only where the host is first seen.
    pub fn add_host(&mut self, name: &str, group: GroupId, port: Option<i64>) -> Result<HostId> {
        ensure!(!name.is_empty(), "a host has an empty name");
        let host = match self.hosts.get_index_of(name) {
            Some(host) => host,
            None => {
                ensure!(self.hosts.len() < MAX_HOSTS, TOO_MANY_HOSTS);
                let port = port.filter(|port| *port != 0).map(|port| ("ansible_port".into(), Value::Int(port)));
                let vars = Arc::new(port.into_iter().collect());
                self.hosts.insert_full(name.into(), Host { vars, source: self.source.clone(), groups: Vec::new() }).0
            }
        };
        self.join(host, group);
        Ok(host)
    }

    fn join(&mut self, host: HostId, group: GroupId) {
        if self.groups[group].hosts.insert(host) {
            self.hosts[host].groups.push(group);
        }
    }

    pub fn set_host_vars(&mut self, host: HostId, vars: &Arc<Map>) -> Result<()> {
        // Ansible sets variables by name, and looks among the groups first.
        if let Some(namesake) = self.groups.get_index_of(self.host_name(host)) {
            return vars.iter().try_for_each(|(key, value)| self.set_group_var(namesake, key, value));
        }
        self.hashes.overlay(&mut self.hosts[host].vars, vars);
        Ok(())
    }

    pub fn set_group_var(&mut self, group: GroupId, key: &Key, value: &Value) -> Result<()> {
        let group = &mut self.groups[group];
        if &*key.name == "ansible_group_priority" {
            let priority = match value {
                Value::Float(number) => Some(*number as i64),
                Value::Bool(flag) => Some(i64::from(*flag)),
                other => other.python_text().and_then(|text| text.trim().parse().ok()),
            };
            group.priority = priority.context("ansible_group_priority must be a whole number")?;
        } else {
            self.hashes.set(Arc::make_mut(&mut group.vars), key, value);
        }
        Ok(())
    }

    pub fn add_child(&mut self, parent: GroupId, child: GroupId) -> Result<()> {
        self.link(parent, child)?;
        let mut deepened = vec![(child, self.groups[parent].depth + 1)];
        while let Some((id, depth)) = deepened.pop() {
            ensure!(depth <= MAX_DEPTH, "groups are nested over the limit of {MAX_DEPTH} levels");
            let group = &mut self.groups[id];
            if group.depth < depth {
                group.depth = depth;
                deepened.extend(group.children.iter().map(|child| (*child, depth + 1)));
            }
        }
        Ok(())
    }

    /// Makes one group the child of another, and leaves the depths alone.
    pub fn link(&mut self, parent: GroupId, child: GroupId) -> Result<()> {
        if self.walk([parent], |group| &group.parents).contains(&child) {
            let (child, parent) = (self.group_name(child), self.group_name(parent));
            bail!("making \"{child}\" a child of \"{parent}\" creates a loop of groups");
        }
        if self.groups[parent].children.insert(child) {
            self.groups[child].parents.push(parent);
        }
        Ok(())
    }

    /// Once all is read: puts the top groups under `all`, and exactly the hosts without a group in `ungrouped`.
    pub fn reconcile(&mut self) -> Result<()> {
        for group in UNGROUPED..self.groups.len() {
            if self.groups[group].parents.is_empty() {
                self.add_child(ALL, group)?;
            }
        }
        let ungrouped_has_parent = self.groups[UNGROUPED].parents != [ALL];
        for host in 0..self.hosts.len() {
            let groups = &mut self.hosts[host].groups;
            if groups.iter().any(|group| *group > UNGROUPED) || (ungrouped_has_parent && groups.contains(&UNGROUPED)) {
                groups.retain(|group| *group != UNGROUPED);
            } else {
                self.join(host, UNGROUPED);
            }
        }
        let hosts = &self.hosts;
        self.groups[UNGROUPED].hosts.retain(|host| hosts[*host].groups.contains(&UNGROUPED));
        Ok(())
    }

    /// The groups that can be reached from some others, level by level.
    fn walk<'a, Next: IntoIterator<Item = &'a GroupId>>(
        &'a self,
        start: impl IntoIterator<Item = GroupId>,
        next: impl Fn(&'a Group) -> Next,
    ) -> IndexSet<GroupId> {
        let mut found: IndexSet<_> = start.into_iter().collect();
        let mut visited = 0;
        while let Some(&group) = found.get_index(visited) {
            found.extend(next(&self.groups[group]));
            visited += 1;
        }
        found
    }

    /// A group's own hosts, then its descendants'.
    pub fn members(&self, group: GroupId) -> IndexSet<HostId> {
        let family = self.walk([group], |group| &group.children);
        family.into_iter().flat_map(|group| &self.groups[group].hosts).copied().collect()
    }

    /// The groups that have a host, directly or through a descendant.
    pub fn populated(&self) -> IndexSet<GroupId> {
        let with_hosts = (0..self.groups.len()).filter(|group| !self.groups[*group].hosts.is_empty());
        self.walk(with_hosts, |group| &group.parents)
    }

    /// A host's groups and their ancestors, in rising order of precedence: `all` comes first.
    pub fn lineage(&self, host: HostId) -> Vec<GroupId> {
        let direct = self.hosts[host].groups.iter().copied().chain([ALL]);
        let mut groups = Vec::from_iter(self.walk(direct, |group| &group.parents));
        groups.sort_by_key(|id| (*id != ALL, self.groups[*id].depth, self.groups[*id].priority, self.group_name(*id)));
        groups
    }
}
