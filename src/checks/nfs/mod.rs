//! `nfs.*`: the export that pods will mount.

mod client;
mod export;
#[cfg(test)]
mod tests;

use super::{Check, Node};
use crate::model::{Finding, msg};
use crate::plan::setting;

pub const CHECKS: &[Check] = &[client::CHECK, export::CHECK];

fn not_configured(node: &Node) -> Finding {
    let variable = node.fleet.plan.variable_for(setting::NFS);
    Finding::not_applicable(msg!("no NFS export is set ({variable})", variable))
}
