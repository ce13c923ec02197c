//! The `on_node` section of a profile: what lies or runs on a node already, and changes what the installer makes of it.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::input::value;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// A name -> templates of the paths or patterns of YAML files. One that comes out empty is not read.
    pub files: IndexMap<String, Vec<String>>,
    /// Names of processes.
    pub running: Vec<String>,
}

impl Rules {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.running.is_empty()
    }

    /// The setting that holds the paths of these files on each node.
    pub fn setting(name: &str) -> String {
        format!("files:{name}")
    }

    /// The variables, as they are for a node that was not read.
    pub(super) fn defaults(&self) -> [(String, Value); 2] {
        ["on_node", "on_first_server"].map(|name| (name.to_owned(), self.variable(&Found::default())))
    }

    /// `first` is of the first control plane, whose settings hold for the cluster.
    pub(super) fn variables(&self, own: &Found, first: &Found) -> Arc<value::Map> {
        let named = [("on_node", own), ("on_first_server", first)].into_iter();
        Arc::new(named.map(|(name, found)| (name.into(), value::Value::literal(&self.variable(found)))).collect())
    }

    fn variable(&self, found: &Found) -> Value {
        let files =
            self.files.keys().map(|name| (name.clone(), found.files.get(name).cloned().unwrap_or_default().into()));
        Value::Object(files.chain([("running".to_owned(), found.running.clone().into())]).collect())
    }
}

/// What one node holds. The files may have tokens in them, so only the summary is saved.
#[derive(Default)]
pub struct Found {
    /// By the rules' names: the keys of all its files together.
    pub files: IndexMap<String, Map<String, Value>>,
    pub running: Vec<String>,
    pub summary: Vec<NodeFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeFile {
    pub path: String,
    pub state: FileState,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileState {
    Read,
    Unreadable,
    Malformed { line: usize, cause: String },
}
