//! `swap.*`: the kubelet refuses to run with swap on.

mod active;
mod persistent;

use super::{Check, Node};
use crate::model::{Fact, Finding, msg};
use crate::plan::setting;

pub const CHECKS: &[Check] = &[active::CHECK, persistent::CHECK];

fn allowed(node: &Node) -> Fact<Option<Finding>> {
    let variable = node.fleet.plan.variable_for(setting::SWAP_FORBIDDEN);
    let is_allowed = node.settings.get(setting::SWAP_FORBIDDEN)? == Some(false);
    Ok(is_allowed.then(|| Finding::not_applicable(msg!("{variable} is false, so the kubelet accepts swap", variable))))
}
