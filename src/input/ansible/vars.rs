//! One host's variables, with all of Ansible's precedence applied.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;

use super::Data;
use super::graph::{ALL, HostId};
use crate::input::jinja::{Rank, Variables};
use crate::input::origins;
use crate::input::text::{Decoded, expand_home};
use crate::input::value::{Hashes, Map, Value};

/// The sets of variables that apply to a host, lowest first. Nothing is merged until it is asked for.
pub struct Layers {
    data: Arc<Data>,
    name: Arc<str>,
    host: Option<HostId>,
    /// The first is the installer's defaults, and the last two are its roles' variables and `-e`.
    maps: Vec<Arc<Map>>,
}

impl Layers {
    pub(super) fn new(data: &Arc<Data>, name: &str) -> Self {
        let host = data.graph.hosts.get_index_of(name);
        let own = data.vars_dirs.layers(&data.graph, host).into_iter().chain(&data.vars_files);
        let maps = [&data.defaults].into_iter().chain(own.filter(|map| !map.is_empty()));
        let maps = maps.chain([&data.role_vars, &data.extra_vars]).cloned().collect();
        Self { data: data.clone(), name: name.into(), host, maps }
    }

    fn get(&self, name: &str) -> Option<Value> {
        let mut found = self.maps.iter().filter_map(|map| map.get(name));
        match self.data.graph.hashes {
            Hashes::Replace => found.next_back().cloned(),
            Hashes::Merge => found.cloned().reduce(|lower, higher| Hashes::Merge.combine(&lower, &higher)),
        }
    }

    pub fn as_written(&self) -> BTreeMap<&str, Value> {
        self.names().into_iter().filter_map(|name| Some((name, self.get(name)?))).collect()
    }
}

impl Variables for Layers {
    fn written(&self, name: &str) -> Option<Value> {
        let data = &self.data;
        let host = &*self.name;
        let text = |text: &str| Some(Value::Unsafe(text.into()));
        let path = |path: &Path| text(&std::path::absolute(path).ok()?.to_string_lossy());
        let source = || data.graph.hosts[self.host?].source.as_deref();
        match name {
            "inventory_hostname" => text(host),
            "inventory_hostname_short" if host.parse::<std::net::IpAddr>().is_ok() => text(host),
            "inventory_hostname_short" => text(host.split('.').next()?),
            "inventory_file" => path(source()?),
            "inventory_dir" => path(source()?.parent()?),
            "playbook_dir" => path(data.vars_dirs.playbook_dir()),
            "ansible_config_file" => data.config_file.as_deref().map_or(Some(Value::Null), path),
            "group_names" => {
                let groups = data.graph.lineage(self.host?).into_iter().filter(|group| *group != ALL);
                let mut names: Vec<_> = groups.map(|group| data.graph.group_name(group)).collect();
                names.sort_unstable();
                Some(Value::List(names.into_iter().filter_map(text).collect()))
            }
            _ => self.get(name),
        }
    }

    fn names(&self) -> IndexSet<&str> {
        let users = self.maps[1..self.maps.len() - 2].iter().chain(self.maps.last());
        users.flat_map(|map| map.keys()).map(|key| &*key.name).collect()
    }

    fn rank(&self, name: &str) -> Rank {
        match self.maps.iter().rposition(|map| map.contains_key(name)) {
            None | Some(0) => Rank::Default,
            Some(position) if position == self.maps.len() - 1 => Rank::Extra,
            Some(position) if position == self.maps.len() - 2 => Rank::Role,
            Some(_) => Rank::Inventory,
        }
    }

    fn place(&self, name: &str) -> Option<String> {
        let (key, value) = self.maps.iter().rev().find_map(|map| map.get_key_value(name))?;
        self.data.reader.origins.place(name, value).or_else(|| {
            // What no file of variables gave is in the inventory itself.
            let mut sources = self.data.graph.hosts.values().filter_map(|host| host.source.as_deref());
            let source = sources.next().filter(|first| sources.all(|other| other == *first))?;
            (self.rank(name) == Rank::Inventory).then(|| origins::place(source, key.line))
        })
    }

    fn hosts(&self) -> Box<dyn ExactSizeIterator<Item = &Arc<str>> + '_> {
        Box::new(self.data.graph.hosts.keys())
    }

    fn of_host(&self, name: &str) -> Option<Arc<dyn Variables>> {
        let exists = self.data.graph.hosts.contains_key(name) || name == "localhost";
        exists.then(|| Arc::new(Self::new(&self.data, name)) as _)
    }

    fn groups(&self) -> Vec<&str> {
        self.data.graph.groups.keys().map(|name| &**name).collect()
    }

    fn members(&self, group: &str) -> Option<Vec<&str>> {
        let graph = &self.data.graph;
        Some(graph.host_names(graph.members(graph.groups.get_index_of(group)?)))
    }

    fn decrypt(&self, ciphertext: &Arc<str>) -> Result<String, String> {
        self.data.reader.vault.open_value(ciphertext)
    }

    fn file(&self, name: &str) -> Option<anyhow::Result<Decoded>> {
        let playbook_dir = self.data.vars_dirs.playbook_dir();
        let places = [playbook_dir.join("files"), playbook_dir.into()].map(|place| place.join(expand_home(name)));
        places.iter().find(|path| path.is_file()).map(|path| self.data.reader.text(path))
    }
}
