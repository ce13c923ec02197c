//! Reads the files of image names that the `images` setting points at.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::facts::Readings;
use crate::facts::registry::list::{File, LARGEST_FILE_MIB, possible_file};
use crate::model::Selection;
use crate::plan::Plan;
use crate::util::text::Decoded;

/// Reads each file once, before any node is asked, so that all nodes and the snapshot get the same list.
pub fn gather(plan: &Plan, selection: &Selection, readings: &mut Readings) {
    for name in plan.nodes.iter().filter_map(|node| possible_file(&node.settings)).collect::<IndexSet<_>>() {
        if let Some(file) = load(name, &selection.inventories) {
            file.record(name, readings);
        }
    }
}

/// A relative path starts from the current folder, or else from an inventory's. `None` for what is no file's name.
fn load(name: &str, inventories: &[String]) -> Option<File> {
    let at_home = name.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let beside = inventories.iter().filter_map(|inventory| Path::new(inventory).ancestors().find(|path| path.is_dir()));
    let mut places = at_home.into_iter().chain([PathBuf::from(name)]).chain(beside.map(|folder| folder.join(name)));
    let Some(path) = places.find(|path| path.is_file()) else {
        let is_path =
            name.starts_with(['/', '.', '~']) || [".txt", ".list", ".lst"].iter().any(|end| name.ends_with(end));
        return is_path.then_some(File::Absent);
    };
    if path.metadata().is_ok_and(|metadata| metadata.len() > LARGEST_FILE_MIB << 20) {
        return Some(File::TooLarge);
    }
    let read = || anyhow::Ok(Decoded::new(&std::fs::read(path)?)?.text);
    Some(read().map_or_else(|error| File::Unreadable(error.to_string()), File::Text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::registry::list::images;
    use crate::plan::NodePlan;

    fn names(setting: &str, folder: &Path) -> Result<Vec<String>, String> {
        let node = NodePlan::sample("n1", &["worker"], serde_json::json!({"images": setting}));
        let mut run = crate::checks::testing::snapshot(vec![(node, Readings::as_root())]);
        run.selection.inventories = vec![folder.join("hosts.ini").display().to_string()];
        gather(&run.plan, &run.selection, &mut run.control);
        let images = images(&run.plan, &run.plan.nodes[0].settings, &run.control);
        Ok(images.map_err(|missing| missing.message.english())?.into_iter().map(|image| image.name).collect())
    }

    #[test]
    fn a_file_beside_the_inventory_or_plain_names() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("good"), "\u{FEFF}##k8s\r\na:1\r\n\r\nb:2  # why\n").unwrap();
        std::fs::write(folder.path().join("bad"), "a:1\nB\n").unwrap();
        assert_eq!(names("good", folder.path()).unwrap(), ["a:1", "b:2"]);
        std::fs::write(folder.path().join("utf-16"), b"\xff\xfea\0:\x001\0\r\0\n\0").unwrap();
        assert_eq!(names("utf-16", folder.path()).unwrap(), ["a:1"]);
        assert_eq!(names("calico/node", folder.path()).unwrap(), ["calico/node"]);
        assert!(names("bad", folder.path()).unwrap_err().starts_with("bad:2: "));
        assert!(names("images.list", folder.path()).unwrap_err().contains("no such file"));
    }
}
