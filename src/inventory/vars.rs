//! One host's variables, with all precedence applied.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;

use super::graph::HostId;
use super::value::{Hashes, Map, Value};
use super::{Data, Inventory, template};

/// Never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot work out {variable}: {cause}")]
pub struct RenderError {
    pub variable: String,
    pub cause: String,
}

/// The sets of variables that apply to a host, lowest first. Nothing is merged until it is asked for.
#[derive(Debug)]
pub struct Layers {
    pub name: Arc<str>,
    pub host: Option<HostId>,
    /// The first is the installer's defaults.
    maps: Vec<Arc<Map>>,
    hashes: Hashes,
}

impl Layers {
    pub fn new(data: &Data, name: &str) -> Self {
        let host = data.graph.hosts.get_index_of(name);
        let above_defaults = data.vars_dirs.layers(&data.graph, host).into_iter();
        let above_defaults = above_defaults.chain(&data.vars_files).chain([&data.extra_vars]);
        let maps = [&data.defaults].into_iter().chain(above_defaults.filter(|map| !map.is_empty())).cloned().collect();
        Self { name: name.into(), host, maps, hashes: data.graph.hashes }
    }

    pub fn get(&self, name: &str) -> Option<Value> {
        let mut found = self.maps.iter().filter_map(|map| map.get(name));
        match self.hashes {
            Hashes::Replace => found.next_back().cloned(),
            Hashes::Merge => found.cloned().reduce(|lower, higher| self.hashes.combine(&lower, &higher)),
        }
    }

    pub fn names(&self) -> IndexSet<&str> {
        self.maps.iter().skip(1).flat_map(|map| map.keys()).map(|key| &*key.name).collect()
    }
}

pub struct HostVars<'a> {
    inventory: &'a Inventory,
    layers: Arc<Layers>,
}

impl<'a> HostVars<'a> {
    pub(super) fn new(inventory: &'a Inventory, host: &str) -> Self {
        Self { inventory, layers: Arc::new(Layers::new(&inventory.data, host)) }
    }

    /// A variable, decrypted and rendered; `None` when it is not set. Of a dotted path, only that part is rendered.
    pub fn get(&self, name: &str) -> Result<Option<serde_json::Value>, RenderError> {
        template::evaluate(self.inventory, &self.layers, name).map_err(|cause| RenderError {
            variable: name.into(),
            cause: crate::util::secret::redact(&cause).into_owned(),
        })
    }

    /// The variables that are set for this host, without the installer's defaults.
    pub fn names(&self) -> Vec<&str> {
        self.layers.names().into_iter().collect()
    }

    pub(super) fn as_written(&self) -> BTreeMap<&str, Value> {
        self.layers.names().into_iter().filter_map(|name| Some((name, self.layers.get(name)?))).collect()
    }
}
