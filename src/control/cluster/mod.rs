//! Asks the API server of `--kubeconfig` for what the `cluster` checks judge.

mod client;
mod kubeconfig;
pub mod objects;

use std::sync::Arc;
use std::time::Duration;

use client::Client;
pub use client::Trouble;
pub use kubeconfig::Kubeconfig;
use objects::Listed;
use serde::Serialize;

use super::{Part, local, tools};
use crate::facts::Readings;

/// The API server's address. Without this reading, no cluster was named.
pub const SERVER: &str = "cluster:server";
pub const VERSION: &str = "cluster:version";
const GREETING_LIMIT: Duration = Duration::from_secs(15);
const LIST_LIMIT: Duration = Duration::from_secs(60);

pub fn gather(kubeconfig: &Kubeconfig, parts: &[Part], readings: &mut Readings) {
    readings.insert(SERVER, 0, kubeconfig.server.as_str().trim_end_matches('/'));
    let client = Arc::new(Client::new(kubeconfig.clone()));
    if !fetch(VERSION, GREETING_LIMIT, &client, Client::greet, readings) {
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
    if crate::util::interrupt::requested() {
        local::keep_unfinished(key, readings);
        return false;
    }
    let outcome = outcome.unwrap_or_else(|| Err(Trouble::Unreachable("timed out".into())));
    local::keep(key, &outcome, readings);
    outcome.is_ok()
}
