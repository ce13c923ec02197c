//! The images that the user lists, which a bundle needs beside the installer's own.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use crate::control;
use crate::facts::Readings;
use crate::facts::registry::list;
use crate::model::Selection;
use crate::plan::supply::Image;
use crate::plan::{NodePlan, Plan, setting};

/// For each of the plan's nodes. Those with the same setting share a list, which is parsed once.
pub fn images(plan: &Plan, selection: &Selection) -> Result<Vec<Arc<[Image]>>> {
    let mut files = Readings::default();
    control::images::gather(plan, selection, &mut files);
    let mut parsed: HashMap<&Value, Arc<[Image]>> = HashMap::new();
    let mut lists: Vec<Arc<[Image]>> = Vec::new();
    for node in &plan.nodes {
        lists.push(match node.settings.value(setting::IMAGES) {
            Ok(Some(value)) if node.in_scope && node.runs_kubelet() => match parsed.entry(value) {
                Entry::Occupied(known) => Arc::clone(known.get()),
                Entry::Vacant(slot) => Arc::clone(slot.insert(parse(plan, node, &files)?)),
            },
            _ => Arc::default(),
        });
    }
    Ok(lists)
}

fn parse(plan: &Plan, node: &NodePlan, files: &Readings) -> Result<Arc<[Image]>> {
    let listed = list::usable_images(plan, node, files)?;
    Ok(listed.into_iter().map(|image| Image { reference: image.name, ..Image::default() }).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::snapshot;

    #[test]
    fn nodes_with_the_same_setting_share_a_list() {
        let node = |(role, image): (&str, &str)| {
            (NodePlan::sample("n", &[role], json!({"images": [image]})), Readings::as_root())
        };
        let nodes = [("worker", "a:1"), ("worker", "b:2"), ("worker", "a:1"), ("etcd", "a:1")];
        let lists = images(&snapshot(nodes.map(node).into()).plan, &Selection::default()).unwrap();
        assert!(Arc::ptr_eq(&lists[0], &lists[2]) && lists[3].is_empty());
        assert_eq!([lists[0][0].reference.as_str(), lists[1][0].reference.as_str()], ["a:1", "b:2"]);
    }
}
