//! Which file gave a variable.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::value::{Map, Value};

/// Files of variables, in the order in which they were read.
#[derive(Clone, Default)]
pub struct Origins(Vec<(PathBuf, Arc<Map>)>);

impl Origins {
    pub fn add(&mut self, file: &Path, variables: &Arc<Map>) {
        self.0.push((file.to_owned(), variables.clone()));
    }

    pub fn extend(&mut self, more: &Self) {
        self.0.extend(more.0.iter().cloned());
    }

    /// The file and line that give a variable this value.
    pub fn place(&self, name: &str, value: &Value) -> Option<String> {
        self.0.iter().rev().find_map(|(file, variables)| {
            let (key, _) = variables.get_key_value(name).filter(|(_, own)| own.is_same(value))?;
            Some(place(file, key.line))
        })
    }
}

/// `file:line`, or the file alone where its format tells no line.
pub fn place(file: &Path, line: u32) -> String {
    if line == 0 { file.display().to_string() } else { format!("{}:{line}", file.display()) }
}
