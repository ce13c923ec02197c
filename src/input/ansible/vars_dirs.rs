//! `group_vars/` and `host_vars/`, and the order in which variables override each other.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::files;
use super::files::Reader;
use super::graph::{ALL, Graph, GroupId, HostId};
use crate::input::notes::Remark;
use crate::input::value::{Hashes, Map};

/// Ansible's `precedence` setting, lowest first.
const DEFAULT_PRECEDENCE: [&str; 6] = [
    "all_inventory",
    "groups_inventory",
    "all_plugins_inventory",
    "all_plugins_play",
    "groups_plugins_inventory",
    "groups_plugins_play",
];

#[derive(Clone)]
struct Directory {
    path: PathBuf,
    groups: HashMap<GroupId, Arc<Map>>,
    hosts: HashMap<HostId, Arc<Map>>,
}

#[derive(Clone)]
pub struct VarsDirs {
    /// Each directory once, however many sources are in it.
    directories: Vec<Directory>,
    of_sources: Vec<usize>,
    of_playbook: usize,
    precedence: Vec<String>,
}

impl VarsDirs {
    pub fn new(beside_sources: &[PathBuf], playbook_dir: &Path, precedence: Option<Vec<String>>) -> Self {
        let mut directories: Vec<Directory> = Vec::new();
        let mut index_of = |path: &Path| {
            let real = path.canonicalize().ok();
            directories.iter().position(|known| known.path.canonicalize().ok() == real).unwrap_or_else(|| {
                directories.push(Directory { path: path.into(), groups: HashMap::new(), hosts: HashMap::new() });
                directories.len() - 1
            })
        };
        let of_sources = beside_sources.iter().map(|path| index_of(path)).collect();
        let of_playbook = index_of(playbook_dir);
        let precedence = precedence.unwrap_or_else(|| DEFAULT_PRECEDENCE.map(String::from).into());
        Self { directories, of_sources, of_playbook, precedence }
    }

    pub fn beside_sources(&self) -> impl Iterator<Item = &Path> {
        self.of_sources.iter().map(|index| self.directories[*index].path.as_path())
    }

    pub fn playbook_dir(&self) -> &Path {
        &self.directories[self.of_playbook].path
    }

    /// Reads what has not been read yet. Like Ansible, it never opens the files of a group without hosts.
    pub fn read_groups(&mut self, graph: &Graph, reader: &mut Reader) -> Result<()> {
        let groups = graph.populated();
        for directory in &mut self.directories {
            let names = groups.iter().map(|group| (*group, graph.group_name(*group)));
            read_missing(&directory.path.join("group_vars"), names, &mut directory.groups, reader, graph.hashes)?;
        }
        Ok(())
    }

    pub fn read_hosts(&mut self, graph: &Graph, reader: &mut Reader) -> Result<()> {
        for directory in &mut self.directories {
            let names = graph.hosts.keys().map(|name| &**name).enumerate();
            read_missing(&directory.path.join("host_vars"), names, &mut directory.hosts, reader, graph.hashes)?;
        }
        Ok(())
    }

    /// The sets of variables that the inventory and its directories give a host, lowest first.
    pub fn layers<'a>(&'a self, graph: &'a Graph, host: Option<HostId>) -> Vec<&'a Arc<Map>> {
        let lineage = host.map_or_else(|| vec![ALL], |host| graph.lineage(host));
        let (all, others) = lineage.split_at(1);
        let of_playbook = [self.of_playbook];
        let mut layers = Vec::new();
        for level in &self.precedence {
            let (groups, origin) = match level.split_once('_') {
                Some(("all", origin)) => (all, origin),
                Some(("groups", origin)) => (others, origin),
                _ => continue,
            };
            let directories = match origin {
                "inventory" => {
                    layers.extend(groups.iter().map(|group| &graph.groups[*group].vars));
                    continue;
                }
                "plugins_inventory" => &self.of_sources[..],
                "plugins_play" => &of_playbook,
                _ => continue,
            };
            for index in directories {
                layers.extend(groups.iter().filter_map(|group| self.directories[*index].groups.get(group)));
            }
        }
        if let Some(host) = host {
            layers.push(&graph.hosts[host].vars);
            let directories = self.of_sources.iter().chain(&of_playbook);
            layers.extend(directories.filter_map(|index| self.directories[*index].hosts.get(&host)));
        }
        layers
    }
}

fn read_missing<'a>(
    directory: &Path,
    names: impl Iterator<Item = (usize, &'a str)>,
    known: &mut HashMap<usize, Arc<Map>>,
    reader: &mut Reader,
    hashes: Hashes,
) -> Result<()> {
    if !directory.is_dir() {
        return Ok(());
    }
    for (id, name) in names {
        if known.contains_key(&id) || name.starts_with('/') {
            continue;
        }
        for file in files_of(directory, name, reader)? {
            hashes.overlay(known.entry(id).or_default(), &reader.variables(&file)?);
        }
    }
    Ok(())
}

fn files_of(directory: &Path, name: &str, reader: &mut Reader) -> Result<Vec<PathBuf>> {
    let extensions = [""].into_iter().chain(reader.yaml_extensions.iter().map(String::as_str));
    let mut found =
        extensions.map(|extension| directory.join(format!("{name}{extension}"))).filter(|path| path.exists());
    let Some(first) = found.next() else { return Ok(Vec::new()) };
    for hidden in found.collect::<Vec<_>>() {
        let cause = format!("Ansible never reads this file, because {} comes first", first.display());
        reader.notes.add(&hidden.display().to_string(), vec![(1, Remark::suspicious(cause, "join the two"))]);
    }
    if !first.is_dir() {
        return Ok(vec![first]);
    }
    files::walk(&first, &|name, path| {
        let fits = if path.is_dir() { path.extension().is_none() } else { path.exists() && reader.may_be_yaml(path) };
        fits && !name.starts_with('.') && !name.ends_with('~')
    })
}
