//! `registry.*`: the image registries, as the program that pulls on each node will see them.

mod diagnosis;
mod images;
mod lacking;
mod pulls;
mod reachable;
mod remedy;
mod sandbox;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;

use super::{Check, Node, placeholder};
use crate::facts::Readings;
use crate::facts::registry::{Contact, Registry, list};
use crate::model::{Fact, Finding, Selection, msg};
use crate::plan::{NodePlan, Plan, setting};

pub const CHECKS: &[Check] = &[reachable::CHECK, images::CHECK, sandbox::CHECK];

fn registry_of(node: &Node) -> Fact<Option<Registry>> {
    if !node.plan.runs_kubelet() {
        return Ok(None);
    }
    placeholder::ensure_none(node, setting::REGISTRY)?;
    list::registry(node.fleet.plan, node.settings, &node.fleet.snapshot.control)
}

fn contact_with(node: &Node, registry: &Registry) -> Fact<Arc<Contact>> {
    node.once(|| Contact::with_registry(registry, node.settings, node.readings))
}

fn not_configured(node: &Node) -> Finding {
    if !node.plan.runs_kubelet() {
        return Finding::not_applicable(msg!("no image is known for this node"));
    }
    let variable = node.fleet.plan.variable_for(setting::REGISTRY);
    Finding::not_applicable(msg!("no registry is set ({variable})", variable))
}

/// Refuses a list of images that a selected check will need and cannot use.
pub fn ensure_image_lists(plan: &Plan, selection: &Selection, control: &Readings) -> Result<()> {
    let mut seen = HashSet::new();
    for node in plan.nodes.iter().filter(|node| node.in_scope && needs_list(node, plan, selection)) {
        if matches!(node.settings.value(setting::IMAGES), Ok(Some(value)) if seen.insert(value)) {
            list::usable_images(plan, node, control)?;
        }
    }
    Ok(())
}

fn needs_list(node: &NodePlan, plan: &Plan, selection: &Selection) -> bool {
    // Only one check judges the images; the others read the list to learn the registry.
    let lacks_registry = matches!(node.settings.get(setting::REGISTRY), Ok(None));
    let mut readers = CHECKS.iter().filter(|check| check.id == images::CHECK.id || lacks_registry);
    readers.any(|check| selection.includes(check.id) && node.runs_kubelet() && plan.is_on(node, check.id))
}
