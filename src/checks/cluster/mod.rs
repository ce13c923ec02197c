//! `cluster.*`: an existing cluster that an installer will go onto.

mod api;
mod apiservices;
mod helm;
mod nodes;
mod storage;
#[cfg(test)]
mod tests;

use serde::de::DeserializeOwned;

use super::{Check, Fleet};
use crate::control::cluster::objects::Listed;
use crate::control::cluster::{SERVER, Trouble, VERSION};
use crate::control::local;
use crate::model::{Fact, Missing};
use crate::verdict::Verdict;

pub const CHECKS: &[Check] = &[api::CHECK, nodes::CHECK, apiservices::CHECK, helm::CHECK, storage::CHECK];

fn fetched<T: DeserializeOwned>(fleet: &Fleet, key: &str) -> Fact<Result<T, Trouble>> {
    local::kept(&fleet.snapshot.control, key)
}

fn unless_no_cluster(fleet: &Fleet, judge: impl FnOnce(&str) -> Fact<Verdict>) -> Fact<Verdict> {
    match fleet.snapshot.control.items.get(SERVER) {
        Some(server) => judge(&server.text),
        None => Ok(Verdict::not_applicable("no existing cluster is named (--kubeconfig)")),
    }
}

fn server_version(fleet: &Fleet) -> Fact<String> {
    fetched(fleet, VERSION)?.map_err(|trouble| Missing::blocked_by(api::CHECK.id, format!("the API server {trouble}")))
}

fn judge_list<T: Listed>(fleet: &Fleet, judge: impl FnOnce(&[T]) -> Fact<Verdict>) -> Fact<Verdict> {
    unless_no_cluster(fleet, |_| {
        server_version(fleet)?;
        let items: Result<Vec<T>, Trouble> = fetched(fleet, T::KEY)?;
        judge(&items.map_err(|trouble| Missing::because(format!("asked for {}, the API server {trouble}", T::PATH)))?)
    })
}
