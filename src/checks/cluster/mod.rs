//! `cluster.*`: an existing cluster that an installer will go onto.

mod api;
mod apiservices;
mod client;
mod helm;
mod kubeconfig;
mod nodes;
mod objects;
mod storage;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::control::local;
use super::{Check, Fleet};
use crate::facts::{Fact, Missing, Readings};
use crate::selection::Selection;
use crate::verdict::Verdict;
use client::{Client, Trouble};
pub use kubeconfig::Kubeconfig;
use objects::Listed;

pub const CHECKS: &[Check] = &[api::CHECK, nodes::CHECK, apiservices::CHECK, helm::CHECK, storage::CHECK];

/// The API server's address. Without this reading, no cluster was named.
const SERVER: &str = "cluster:server";
const VERSION: &str = "cluster:version";
const GREETING_LIMIT: Duration = Duration::from_secs(15);
const LIST_LIMIT: Duration = Duration::from_secs(60);

/// Reads the cluster into `readings`. It runs beside the visits to the nodes.
pub fn gather(kubeconfig: &Kubeconfig, selection: &Selection, readings: &mut Readings) {
    if !CHECKS.iter().any(|check| selection.includes(check.id)) {
        return;
    }
    readings.insert(SERVER, 0, kubeconfig.server.as_str().trim_end_matches('/'));
    let client = Arc::new(Client::new(kubeconfig.clone()));
    if !fetch(VERSION, GREETING_LIMIT, &client, Client::greet, readings) {
        return;
    }
    if selection.includes(nodes::CHECK.id) {
        fetch_list::<objects::Node>(&client, readings);
    }
    if selection.includes(apiservices::CHECK.id) {
        fetch_list::<objects::ApiService>(&client, readings);
    }
    if selection.includes(storage::CHECK.id) {
        fetch_list::<objects::StorageClass>(&client, readings);
    }
    if selection.includes(helm::CHECK.id) {
        fetch_list::<objects::Tiller>(&client, readings);
        helm::gather(readings);
    }
}

fn fetch_list<T: Listed>(client: &Arc<Client>, readings: &mut Readings) {
    fetch(T::KEY, LIST_LIMIT, client, Client::list::<T>, readings);
}

/// Keeps the answer or the trouble under `key`, and tells whether it was an answer.
fn fetch<T: Serialize + Send + 'static>(
    key: &str,
    limit: Duration,
    client: &Arc<Client>,
    ask: fn(&Client) -> Result<T, Trouble>,
    readings: &mut Readings,
) -> bool {
    let client = Arc::clone(client);
    let outcome = local::within(limit, move || ask(&client));
    if crate::interrupt::requested() {
        local::keep_unfinished(key, readings);
        return false;
    }
    let outcome = outcome.unwrap_or_else(|| Err(Trouble::Unreachable("timed out".into())));
    local::keep(key, &outcome, readings);
    outcome.is_ok()
}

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
