//! Asks the API server of `--kubeconfig` for what the `cluster` checks judge.

mod client;
mod credential_plugin;
mod error;
mod kubeconfig;
pub mod objects;

use std::sync::Arc;
use std::time::Duration;

use client::Client;
pub use error::ApiError;
pub use kubeconfig::Kubeconfig;
use objects::Listed;
use serde::Serialize;

use super::{Part, local, tools};
use crate::facts::Readings;
use crate::model::{Fact, Id, Missing, msg};
use crate::util::interrupt;

/// The API server's address. Without this reading, no cluster was named.
const SERVER: &str = "cluster:server";
const VERSION: &str = "cluster:version";
const VERSION_LIMIT: Duration = Duration::from_secs(15);
const LIST_LIMIT: Duration = Duration::from_secs(60);

/// The API server's address, or `None` when no cluster was named.
pub fn server(readings: &Readings) -> Fact<Option<&str>> {
    readings.items.contains_key(SERVER).then(|| readings.output(SERVER)).transpose()
}

/// The cluster's version, or why the API server did not tell it.
pub fn first_answer(readings: &Readings) -> Fact<Result<String, ApiError>> {
    local::kept(readings, VERSION)
}

pub fn version(readings: &Readings) -> Fact<String> {
    let unanswered =
        |error: ApiError| Missing::new(error.describe(msg!("the API server"))).explained_by(Id::ClusterApi);
    first_answer(readings)?.map_err(unanswered)
}

pub fn list<T: Listed>(readings: &Readings) -> Fact<Vec<T>> {
    version(readings)?;
    local::kept::<Result<Vec<T>, ApiError>>(readings, T::KEY)?.map_err(|error| {
        let outcome = error.describe(msg!("the API server"));
        Missing::new(msg!("asked for {path}, {outcome}", path = T::PATH, outcome))
    })
}

pub(super) fn gather(kubeconfig: &Kubeconfig, parts: &[Part], readings: &mut Readings) {
    readings.insert(SERVER, 0, kubeconfig.server.as_str().trim_end_matches('/'));
    let client = Arc::new(Client::new(kubeconfig.clone()));
    if !fetch(VERSION, VERSION_LIMIT, &client, Client::version, readings) {
        return;
    }
    if parts.contains(&Part::Nodes) {
        fetch_list::<objects::Node>(&client, readings);
    }
    if parts.contains(&Part::ApiServices) {
        fetch_list::<objects::ApiService>(&client, readings);
    }
    if parts.contains(&Part::StorageClasses) {
        fetch_list::<objects::StorageClass>(&client, readings);
    }
    if parts.contains(&Part::Helm) {
        fetch_list::<objects::Tiller>(&client, readings);
        tools::gather_helm(readings);
    }
}

fn fetch_list<T: Listed>(client: &Arc<Client>, readings: &mut Readings) {
    local::isolated(readings, |readings| {
        fetch(T::KEY, LIST_LIMIT, client, Client::list::<T>, readings);
    });
}

/// Keeps the answer or the error under `key`, and tells whether it was an answer.
fn fetch<T: Serialize + Send + 'static>(
    key: &str,
    limit: Duration,
    client: &Arc<Client>,
    ask: fn(&Client) -> Result<T, ApiError>,
    readings: &mut Readings,
) -> bool {
    let client = Arc::clone(client);
    let outcome = local::within(limit, move || ask(&client));
    if interrupt::requested() {
        local::keep_unfinished(key, readings);
        return false;
    }
    let outcome = outcome.unwrap_or_else(|| Err(ApiError::Unreachable("timed out".into())));
    local::keep(key, &outcome, readings);
    outcome.is_ok()
}
