//! The images that the user lists, which a bundle needs beside the installer's own.

use anyhow::Result;

use crate::control;
use crate::facts::Readings;
use crate::facts::registry::list;
use crate::model::Selection;
use crate::plan::supply::Image;
use crate::plan::{NodePlan, Plan, setting};

/// For each of the plan's nodes.
pub fn images(plan: &Plan, selection: &Selection) -> Result<Vec<Vec<Image>>> {
    let mut files = Readings::default();
    control::images::gather(plan, selection, &mut files);
    let of_node = |node: &NodePlan| {
        if !node.in_scope || !node.runs_kubelet() || !matches!(node.settings.value(setting::IMAGES), Ok(Some(_))) {
            return Ok(Vec::new());
        }
        let listed = list::usable_images(plan, node, &files)?;
        Ok(listed.into_iter().map(|image| Image { reference: image.name, ..Image::default() }).collect())
    };
    plan.nodes.iter().map(of_node).collect()
}
