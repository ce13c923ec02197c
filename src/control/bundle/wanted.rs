//! Which files the plan makes worth listing and hashing.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::names;
use crate::plan::supply::Supply;

#[derive(Default)]
pub struct Wanted {
    /// A file's name -> the algorithms of its checksums.
    names: HashMap<String, BTreeSet<String>>,
    stems: HashSet<String>,
    /// For an installer that names its files by patterns.
    lists_all: bool,
    pub hashes_layers: bool,
}

impl Wanted {
    pub fn of(supplies: &[&Supply], hashes_files: bool, hashes_layers: bool) -> Self {
        let mut wanted = Self { hashes_layers, ..Self::default() };
        let mut seen = HashSet::new();
        let files = supplies.iter().flat_map(|supply| &supply.files);
        for file in files.filter(|file| seen.insert((&file.url, &file.checksum))) {
            let algorithm = file.checksum.as_ref().filter(|_| hashes_files).and_then(|sum| sum.split(':').next());
            for name in names::of_download(file) {
                wanted.stems.insert(names::stem(&name));
                wanted.names.entry(name).or_default().extend(algorithm.map(String::from));
            }
        }
        let needs = supplies.iter().flat_map(|supply| &supply.shipped.needs).filter(|_| hashes_files);
        for name in needs.flat_map(|need| need.checksums.keys()) {
            wanted.names.entry(name.clone()).or_default().insert("sha256".into());
        }
        wanted.lists_all = supplies.iter().any(|supply| !supply.shipped.needs.is_empty());
        wanted
    }

    /// Whether the installer downloads a file of this name.
    pub fn is_download(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    pub fn lists(&self, name: &str) -> bool {
        self.lists_all || self.stems.contains(&names::stem(name))
    }

    pub fn algorithms(&self, name: &str) -> impl Iterator<Item = &str> {
        self.names.get(name).into_iter().flatten().map(String::as_str)
    }
}
