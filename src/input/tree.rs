//! An installer's own folder of playbooks and roles. It is only ever read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::origins::Origins;
use super::value::{Hashes, Map, Value};
use super::{text, yaml};
use crate::util::threads::lock;

const EXTENSIONS: [&str; 3] = ["yml", "yaml", "json"];

/// Where to look in a tree: the `tree` section of a profile. Paths start at its top.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    /// A folder that has all of these is this installer's.
    pub signs: Vec<String>,
    /// A YAML file whose `version` is the installer's release.
    pub release: Option<String>,
    /// The playbook that installs a cluster.
    pub playbook: Option<String>,
    /// The roles whose defaults and variables every host sees, lowest first. `a/*` is every role in `a`.
    pub roles: Vec<String>,
}

impl Layout {
    /// The first sign that a folder lacks.
    pub fn lacking_in(&self, folder: &Path) -> Option<&str> {
        self.signs.iter().find(|sign| !folder.join(sign).exists()).map(String::as_str)
    }

    pub fn fits(&self, folder: &Path) -> bool {
        !self.signs.is_empty() && self.lacking_in(folder).is_none()
    }
}

#[derive(Default)]
pub struct Tree {
    root: PathBuf,
    release: Option<String>,
    pub(super) defaults: Arc<Map>,
    pub(super) variables: Arc<Map>,
    pub(super) origins: Origins,
    parsed: Mutex<HashMap<PathBuf, Value>>,
}

impl Tree {
    pub fn open(root: &Path, layout: &Layout) -> Result<Self> {
        let mut tree = Self { root: root.to_owned(), ..Self::default() };
        if let Some(file) = layout.release.as_ref().map(|file| root.join(file)).filter(|file| file.is_file()) {
            tree.release = tree.mapping(&file)?.get("version").and_then(Value::python_text);
        }
        for pattern in &layout.roles {
            let path = root.join("roles").join(pattern.trim_end_matches("/*"));
            let roles = if pattern.ends_with("/*") { entries(&path)? } else { vec![path] };
            for (role, kind) in roles.iter().flat_map(|role| [(role, "defaults"), (role, "vars")]) {
                for file in main_files(&role.join(kind))? {
                    let own = tree.mapping(&file)?;
                    tree.origins.add(&file, &own);
                    let all = if kind == "defaults" { &mut tree.defaults } else { &mut tree.variables };
                    Hashes::Replace.overlay(all, &own);
                }
            }
        }
        Ok(tree)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn release(&self) -> Option<&str> {
        self.release.as_deref()
    }

    /// A role's folder. Releases differ in whether they write `-` or `_`.
    pub fn role(&self, name: &str) -> Option<PathBuf> {
        let spellings = [name.to_owned(), name.replace('-', "_"), name.replace('_', "-")];
        spellings.iter().map(|name| self.root.join("roles").join(name)).find(|path| path.is_dir())
    }

    /// A file, parsed once. The path starts with `root()`.
    pub fn yaml(&self, path: &Path) -> Result<Value> {
        if let Some(value) = lock(&self.parsed).get(path) {
            return Ok(value.clone());
        }
        let document = text::decode(&text::read(path)?).and_then(|file| yaml::parse_file(&file));
        let value = document.map_err(|fault| fault.in_file(&path.display().to_string()))?.value;
        Ok(lock(&self.parsed).entry(path.to_owned()).or_insert(value).clone())
    }

    /// A template, or any other file of text.
    pub fn text(&self, path: &Path) -> Result<String> {
        Ok(text::read_decoded(path)?.text)
    }

    /// A file of variables.
    pub fn mapping(&self, path: &Path) -> Result<Arc<Map>> {
        match self.yaml(path)? {
            Value::Map(variables) => Ok(variables),
            empty if empty.is_falsy() => Ok(Arc::default()),
            other => bail!("{}, line 1: the file holds {}, not a mapping", path.display(), other.kind()),
        }
    }

    /// What a role's `defaults` or `vars` folder gives without being asked.
    pub fn role_variables(&self, role: &Path, kind: &str) -> Result<Arc<Map>> {
        let mut all = Arc::default();
        for file in main_files(&role.join(kind))? {
            Hashes::Replace.overlay(&mut all, &self.mapping(&file)?);
        }
        Ok(all)
    }
}

/// As Ansible chooses: the file `main`, or else every file of the folder `main`.
fn main_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let main = folder.join("main");
    let names = EXTENSIONS.iter().map(|extension| main.with_extension(extension)).chain([main.clone()]);
    if let Some(file) = names.into_iter().find(|path| path.is_file()) {
        return Ok(vec![file]);
    }
    let is_read = |path: &PathBuf| path.extension().is_none_or(|own| EXTENSIONS.iter().any(|known| own == *known));
    Ok(entries(&main)?.into_iter().filter(|path| path.is_file() && is_read(path)).collect())
}

/// By name, without hidden ones. Empty where there is no such folder.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<_> = entries.with_context(|| format!("cannot read {}", folder.display()))?;
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort();
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}
