//! What a profile's templates see of a cluster file.

use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::member::{Member, text};
use crate::input::jinja::Variables;
use crate::input::text::{self as files, Decoded};
use crate::input::value::Value;

pub struct Cluster {
    path: Arc<Path>,
    pub members: Vec<Member>,
    names: IndexSet<Arc<str>>,
    groups: IndexMap<Arc<str>, Vec<usize>>,
    defaults: IndexMap<String, Value>,
}

impl Cluster {
    pub fn new(path: Arc<Path>, members: Vec<Member>, defaults: &serde_json::Map<String, serde_json::Value>) -> Self {
        let mut groups: IndexMap<Arc<str>, Vec<usize>> = [("all".into(), (0..members.len()).collect())].into();
        for (index, member) in members.iter().enumerate() {
            let own = member.groups.iter().filter(|group| &***group != "all");
            own.for_each(|group| groups.entry(group.clone()).or_default().push(index));
        }
        let names = members.iter().map(|member| member.name.clone()).collect();
        let defaults = defaults.iter().map(|(name, value)| (name.clone(), value.into())).collect();
        Self { path, members, names, groups, defaults }
    }

    pub fn variables_of(self: &Arc<Self>, index: usize) -> impl Variables + use<> {
        OfHost { cluster: self.clone(), index }
    }
}

struct OfHost {
    cluster: Arc<Cluster>,
    index: usize,
}

impl Variables for OfHost {
    fn written(&self, name: &str) -> Option<Value> {
        let member = &self.cluster.members[self.index];
        match name {
            "inventory_hostname" => Some(text(&member.name)),
            "inventory_dir" => Some(text(&self.cluster.path.parent()?.to_string_lossy())),
            "group_names" => Some(Value::List(member.groups.iter().map(|group| text(group)).collect())),
            _ => member.vars.get(name).or(self.cluster.defaults.get(name)).cloned(),
        }
    }

    fn names(&self) -> IndexSet<&str> {
        self.cluster.members[self.index].vars.keys().map(|key| &*key.name).collect()
    }

    fn hosts(&self) -> Box<dyn ExactSizeIterator<Item = &Arc<str>> + '_> {
        Box::new(self.cluster.names.iter())
    }

    fn of_host(&self, name: &str) -> Option<Arc<dyn Variables>> {
        Some(Arc::new(self.cluster.variables_of(self.cluster.names.get_index_of(name)?)))
    }

    fn groups(&self) -> Vec<&str> {
        self.cluster.groups.keys().map(|name| &**name).collect()
    }

    fn members(&self, group: &str) -> Option<Vec<&str>> {
        Some(self.cluster.groups.get(group)?.iter().map(|&index| &*self.cluster.members[index].name).collect())
    }

    fn file(&self, name: &str) -> Option<anyhow::Result<Decoded>> {
        Path::new(name).is_file().then(|| files::read_decoded(Path::new(name)))
    }
}
