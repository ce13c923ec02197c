//! CRI-O: `registries.conf` and `certs.d`.

use serde_json::Value;

use super::docker::CERTS_D as DOCKER_CERTS_D;
use super::endpoint::{Endpoint, Login};
use super::inputs::{Inputs, is_set, items, texts};
use crate::model::{Fact, Missing, msg};
use crate::plan::setting;
use crate::util::location::authority_of;

pub const FILES: [&str; 2] = ["/etc/containers/registries.conf", "/etc/containers/registries.conf.d/*.conf"];

pub fn endpoints(inputs: &Inputs) -> Fact<Vec<Endpoint>> {
    let mut insecure = inputs.listed(setting::CRIO_INSECURE_REGISTRIES)?;
    let mut entries = Vec::new();
    for pattern in FILES {
        for (path, text) in inputs.readings.files(pattern)? {
            let file: Value = toml::from_str(text).map_err(|_| Missing::new(msg!("{path} is not valid TOML", path)))?;
            insecure.extend(texts(file.pointer("/registries/insecure/registries")).map(String::from));
            entries.extend_from_slice(items(file.get("registry")));
        }
    }
    entries.extend_from_slice(items(inputs.settings.value(setting::CRIO_REGISTRIES)?));
    let is_for_host =
        |entry: &&Value| entry["prefix"].as_str().or(entry["location"].as_str()).map(authority_of) == Some(inputs.host);
    let entry = entries.iter().rfind(is_for_host).unwrap_or(&Value::Null);
    let endpoint = |place: &Value| {
        let location = place["location"].as_str().unwrap_or(inputs.host);
        let host = authority_of(location);
        // A location with a folder serves the registry's images from below that folder.
        let folder = if host == inputs.host { "" } else { location.strip_prefix(host).unwrap_or_default() };
        let folders = ["/etc/containers/certs.d", DOCKER_CERTS_D].map(|root| format!("{root}/{host}"));
        let endpoint = Endpoint {
            path: format!("/v2{}", folder.trim_end_matches('/')),
            login: Login::in_setting(inputs.settings, setting::CRIO_REGISTRY_AUTH, host)?,
            ..Endpoint::secure(host).with_certificates_in(folders)
        };
        let is_insecure = is_set(place, "insecure") || insecure.iter().any(|name| authority_of(name) == host);
        Ok(if is_insecure { endpoint.insecure() } else { endpoint })
    };
    items(entry.get("mirror").or(entry.get("mirrors"))).iter().chain([entry]).map(endpoint).collect()
}
