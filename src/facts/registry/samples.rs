//! Readings of the registry's probes, for tests.

use serde_json::Value;

use super::contact::{LIST, OWN};
use super::route::{CONTAINERD_CERTS_D, DOCKER_CERTS_D};
use crate::facts::Readings;

pub const REPLY_KEYS: [&str; 2] = [OWN, LIST];

/// An arm64 node with no runtime and no settings for registries.
pub fn node() -> Readings {
    let empty = |readings: Readings, root| {
        readings.with_listing(&format!("{root}/*"), &[]).with_listing(&format!("{root}/*/hosts.toml"), &[])
    };
    [CONTAINERD_CERTS_D, DOCKER_CERTS_D]
        .into_iter()
        .fold(Readings::without_runtimes(), empty)
        .with("arch", 0, "aarch64")
}

impl Readings {
    pub fn with_registry_reply(self, reply: &Value) -> Self {
        self.with(OWN, 0, &reply.to_string())
    }

    pub fn with_image_list_reply(self, reply: &Value) -> Self {
        self.with(LIST, 0, &reply.to_string())
    }
}
