//! `cluster.*`: an existing cluster that an installer will go onto.

mod api;
mod apiservices;
mod helm;
mod nodes;
mod storage;
#[cfg(test)]
mod tests;

use super::{Check, Fleet};
use crate::control::cluster;
use crate::control::cluster::objects::Listed;
use crate::model::{Fact, Finding, Findings, Message, ToMessage, msg};
use crate::util::version;

pub const CHECKS: &[Check] = &[api::CHECK, nodes::CHECK, apiservices::CHECK, helm::CHECK, storage::CHECK];

/// `judge` gets the API server's address.
fn unless_no_cluster<R: Into<Findings>>(fleet: &Fleet, judge: impl FnOnce(&str) -> R) -> Fact<Findings> {
    Ok(match cluster::server(&fleet.snapshot.control)? {
        Some(server) => judge(server).into(),
        None => Finding::not_applicable(msg!("no existing cluster is named (--kubeconfig)")).into(),
    })
}

fn judge_list<T: Listed, R: Into<Findings>>(fleet: &Fleet, judge: impl FnOnce(&[T]) -> R) -> Fact<Findings> {
    let found = unless_no_cluster(fleet, |_| cluster::list(&fleet.snapshot.control).map(|items| judge(&items)))?;
    // New nodes join whatever the cluster's storage or other nodes are like, and may be meant to replace those.
    Ok(found.map(|finding| finding.fails_only_if(fleet.snapshot.selection.adding.is_none())))
}

/// The supported range in words, if the version is outside it.
fn outside(version: &str, min: Option<&str>, max: Option<&str>) -> Option<Message> {
    (!version::is_within(version, min, max)).then(|| match (min, max) {
        (Some(min), Some(max)) if min == max => min.to_message(),
        (Some(min), Some(max)) => msg!("{min} to {max}", min, max),
        (Some(min), None) => msg!("{min} or later", min),
        (None, max) => msg!("up to {max}", max = max.unwrap_or_default()),
    })
}
