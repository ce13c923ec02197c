mod login;
mod properties;
mod variables;

use std::path::PathBuf;

use tempfile::TempDir;

use super::{AnsibleConfig, Inventory, Request};

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/data/inventory", name].iter().collect()
}

fn load_path(path: PathBuf, extra_vars: &[String]) -> anyhow::Result<Inventory> {
    Inventory::load(&Request { sources: &[path], extra_vars, ..Request::default() }, &AnsibleConfig::default())
}

/// Writes the files, and loads the first.
fn load(files: &[(&str, &str)], extra_vars: &[String]) -> (Inventory, TempDir) {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    (load_path(folder.path().join(files[0].0), extra_vars).unwrap(), folder)
}
