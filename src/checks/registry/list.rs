//! The `images` setting: names, or a file of names on the control machine.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::name::Image;
use crate::facts::{Fact, Missing, Readings};
use crate::plan::profile::Level;
use crate::plan::{NodePlan, Plan, Settings};
use crate::selection::Selection;

const LARGEST_FILE: u64 = 4 << 20;

/// A file's text or why it cannot be read; `None` when the setting is not meant as a file.
type Source = Option<Result<Arc<str>, String>>;

pub fn images(settings: &Settings, read: impl FnOnce(&str) -> Source) -> Fact<Vec<Image>> {
    let Some((file, source)) = possible_file(settings).and_then(|name| Some((name, read(name)?))) else {
        let names = settings.list("images")?.unwrap_or_default();
        let parse = |name: &String| name.parse().map_err(|why| Missing::because(format!("gapcheck_images: {why}")));
        return names.iter().map(parse).collect();
    };
    let text = source.map_err(|why| Missing::because(format!("gapcheck_images: cannot read {file}: {why}")))?;
    let lines = text.trim_start_matches('\u{FEFF}').lines().zip(1..);
    let names = lines.map(|(line, number)| (line.split('#').next().unwrap_or_default().trim(), number));
    let parse =
        |(name, number): (&str, u32)| name.parse().map_err(|why| Missing::because(format!("{file}:{number}: {why}")));
    let images: Vec<Image> = names.filter(|(name, _)| !name.is_empty()).map(parse).collect::<Fact<_>>()?;
    if images.is_empty() {
        Err(Missing::because(format!("gapcheck_images: {file} lists no image")))
    } else {
        Ok(images)
    }
}

impl Plan {
    /// Refuses a list of images that a selected check will need and cannot use.
    pub fn ensure_image_lists(&self, selection: &Selection) -> Result<()> {
        let mut seen = HashSet::new();
        for node in self.nodes.iter().filter(|node| node.in_scope && needs_list(node, self, selection)) {
            if node.settings.values.get("images").is_some_and(|value| seen.insert(value)) {
                images(&node.settings, |name| read_file(name, selection))
                    .map_err(|missing| anyhow!("{} (for the host {})", missing.why, node.name))?;
            }
        }
        Ok(())
    }
}

fn needs_list(node: &NodePlan, plan: &Plan, selection: &Selection) -> bool {
    // Only one check judges the images; the others read the list to learn the registry.
    let lacks_registry = matches!(node.settings.text("registry"), Ok(None));
    super::CHECKS.iter().filter(|check| check.id == super::images::CHECK.id || lacks_registry).any(|check| {
        selection.includes(check.id) && node.is_among(check.roles) && plan.level_on(node, check.id) != Level::Off
    })
}

fn possible_file(settings: &Settings) -> Option<&str> {
    settings.values.get("images").and_then(Value::as_str).map(str::trim)
}

/// Reads each file once, so that all nodes and the snapshot get the same list.
pub fn read_file(name: &str, selection: &Selection) -> Source {
    static READ: LazyLock<Mutex<HashMap<String, Source>>> = LazyLock::new(Mutex::default);
    let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
    read.entry(name.to_owned()).or_insert_with(|| load(name, &selection.inventories)).clone()
}

/// A relative path starts from the current folder, or else from an inventory's.
fn load(name: &str, inventories: &[String]) -> Source {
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
    Some(std::fs::read_to_string(path).map(Arc::from).map_err(|error| error.to_string()))
}

fn key(name: &str) -> String {
    format!("image-list:{name}")
}

/// Puts the files among the control machine's readings, for the judges.
pub fn keep_image_files(plan: &Plan, selection: &Selection, readings: &mut Readings) {
    if !super::CHECKS.iter().any(|check| selection.includes(check.id)) {
        return;
    }
    for name in plan.nodes.iter().filter_map(|node| possible_file(&node.settings)) {
        match read_file(name, selection).filter(|_| !readings.items.contains_key(&key(name))) {
            Some(Ok(text)) => readings.insert(key(name), 0, &*text),
            Some(Err(why)) => readings.insert(key(name), 1, why),
            None => {}
        }
    }
}

pub fn kept_file(name: &str, control: &Readings) -> Source {
    let reading = control.items.get(&key(name))?;
    Some(if reading.code == 0 { Ok(reading.text.as_str().into()) } else { Err(reading.text.clone()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(setting: &str, folder: &Path) -> Fact<Vec<String>> {
        let settings = Settings { values: [("images".to_owned(), setting.into())].into(), ..Settings::default() };
        let inventories = [folder.join("hosts.ini").display().to_string()];
        Ok(images(&settings, |name| load(name, &inventories))?.into_iter().map(|image| image.name).collect())
    }

    #[test]
    fn a_file_beside_the_inventory_or_plain_names() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("good"), "\u{FEFF}##k8s\r\na:1\r\n\r\nb:2  # why\n").unwrap();
        std::fs::write(folder.path().join("bad"), "a:1\nB\n").unwrap();
        assert_eq!(names("good", folder.path()).unwrap(), ["a:1", "b:2"]);
        assert_eq!(names("calico/node", folder.path()).unwrap(), ["calico/node"]);
        assert!(names("bad", folder.path()).unwrap_err().why.starts_with("bad:2: "));
        assert!(names("images.list", folder.path()).unwrap_err().why.contains("no such file"));
    }
}
