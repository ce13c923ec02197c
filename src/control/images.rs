//! The files of image names that `gapcheck_images` points at.

use std::path::{Path, PathBuf};

use crate::facts::{Reading, Readings};
use crate::model::Selection;
use crate::plan::{Plan, Settings};
use crate::util::text::Decoded;

const LARGEST_FILE: u64 = 4 << 20;

/// Reads each file once, before any node is asked, so that all nodes and the snapshot get the same list.
pub fn gather(plan: &Plan, selection: &Selection, readings: &mut Readings) {
    let names = plan.nodes.iter().filter_map(|node| possible_file(&node.settings));
    for name in names.collect::<indexmap::IndexSet<_>>() {
        match load(name, &selection.inventories) {
            Some(Ok(text)) => readings.insert(key(name), 0, text),
            Some(Err(why)) => readings.insert(key(name), 1, why),
            None => {}
        }
    }
}

/// The file's name, and its text or why it cannot be read. `None` when the setting is not meant as a file.
pub fn file<'a>(settings: &'a Settings, control: &'a Readings) -> Option<(&'a str, Result<&'a str, &'a str>)> {
    let name = possible_file(settings)?;
    let Reading { code, text } = control.items.get(&key(name))?;
    Some((name, if *code == 0 { Ok(text) } else { Err(text) }))
}

fn possible_file(settings: &Settings) -> Option<&str> {
    settings.values.get("images").and_then(serde_json::Value::as_str).map(str::trim)
}

fn key(name: &str) -> String {
    format!("image-list:{name}")
}

/// A relative path starts from the current folder, or else from an inventory's.
fn load(name: &str, inventories: &[String]) -> Option<Result<String, String>> {
    let at_home = name.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let beside = inventories.iter().filter_map(|inventory| Path::new(inventory).ancestors().find(|path| path.is_dir()));
    let mut places = at_home.into_iter().chain([PathBuf::from(name)]).chain(beside.map(|folder| folder.join(name)));
    let Some(path) = places.find(|path| path.is_file()) else {
        let is_path =
            name.starts_with(['/', '.', '~']) || [".txt", ".list", ".lst"].iter().any(|end| name.ends_with(end));
        return is_path.then(|| Err("there is no such file on the control machine".into()));
    };
    if path.metadata().is_ok_and(|metadata| metadata.len() > LARGEST_FILE) {
        return Some(Err("it is over 4 MiB, and should hold one image name a line".into()));
    }
    let read = || anyhow::Ok(Decoded::new(&std::fs::read(path)?)?.text);
    Some(read().map_err(|error| error.to_string()))
}
