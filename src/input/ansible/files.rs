//! Opens the files of an inventory: size limit, vault, encoding, and the notes that reading them gives.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::vault;
use super::vault::Vault;
use crate::input::notes::{Fault, Notes};
use crate::input::origins::Origins;
use crate::input::text::Decoded;
use crate::input::value::{MAX_DEPTH, Map, Value};
use crate::input::yaml::Document;
use crate::input::{text, yaml};

#[derive(Clone, Default)]
pub struct Reader {
    pub vault: Arc<Vault>,
    pub notes: Notes,
    pub origins: Origins,
    /// `yaml_valid_extensions`, each with its dot.
    pub yaml_extensions: Vec<String>,
    /// `duplicate_dict_key = error`
    pub refuses_duplicates: bool,
}

impl Reader {
    pub fn text(&self, path: &Path) -> Result<Decoded> {
        let name = path.display().to_string();
        let mut bytes = text::read(path)?;
        let is_secret = vault::is_encrypted(&bytes);
        if is_secret {
            bytes = self.vault.decrypt(&bytes).with_context(|| name.clone())?;
        }
        let mut file = text::decode(&bytes).map_err(|fault| fault.in_file(&name))?;
        ensure!(
            !vault::is_encrypted(file.text.as_bytes()),
            "{name}, line 1: Ansible knows a vault file only when it is saved as UTF-8 without BOM"
        );
        file.is_secret = is_secret;
        Ok(file)
    }

    pub fn document(&self, file: &Decoded) -> Result<Document, Fault> {
        let mut document = yaml::parse_file(file)?;
        match document.first_duplicate.take() {
            Some(duplicate) if self.refuses_duplicates => Err(duplicate),
            _ => Ok(document),
        }
    }

    /// A YAML or JSON file of variables.
    pub fn variables(&mut self, path: &Path) -> Result<Arc<Map>> {
        let name = path.display().to_string();
        let document = self.document(&self.text(path)?).map_err(|fault| fault.in_file(&name))?;
        self.notes.add(&name, document.remarks);
        match document.value {
            Value::Map(vars) => {
                self.origins.add(path, &vars);
                Ok(vars)
            }
            empty if empty.is_falsy() => Ok(Arc::default()),
            other => {
                let cause = format!("the file holds {}, not a mapping; write \"name: value\"", other.kind());
                Err(Fault::new(1, cause).in_file(&name))
            }
        }
    }

    /// No extension counts as YAML too.
    pub fn may_be_yaml(&self, path: &Path) -> bool {
        let known =
            |extension: &str| self.yaml_extensions.iter().any(|known| known.strip_prefix('.') == Some(extension));
        path.extension().is_none_or(|extension| known(&extension.to_string_lossy()))
    }
}

/// The files under a directory, in byte order of their names. `wanted` is asked about directories too.
pub fn walk(directory: &Path, wanted: &dyn Fn(&str, &Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    walk_into(directory, wanted, &mut Vec::new(), &mut files)?;
    Ok(files)
}

fn walk_into(
    directory: &Path,
    wanted: &dyn Fn(&str, &Path) -> bool,
    ancestors: &mut Vec<PathBuf>,
    files: &mut Vec<PathBuf>,
) -> Result<()> {
    let unreadable = || format!("cannot read {}", directory.display());
    let real = directory.canonicalize().with_context(unreadable)?;
    ensure!(!ancestors.contains(&real), "{} is a link to a directory that holds it", directory.display());
    ensure!(ancestors.len() < MAX_DEPTH, "{} is nested over the limit of {MAX_DEPTH} levels", directory.display());
    ancestors.push(real);
    let entries = directory.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<_> = entries.with_context(unreadable)?;
    names.sort();
    for name in names {
        let path = directory.join(&name);
        if !wanted(&name.to_string_lossy(), &path) {
            continue;
        }
        if path.is_dir() {
            walk_into(&path, wanted, ancestors, files)?;
        } else if path.is_file() || !path.exists() {
            // A broken link is reported when it is read. A pipe or a device would block.
            files.push(path);
        }
    }
    ancestors.pop();
    Ok(())
}
