//! The proxy that the runtime's daemon uses. A login shell's variables do not reach it.

use std::collections::BTreeMap;

use super::inputs::Inputs;
use crate::facts::http::Proxy;
use crate::facts::runtime::{Dockerd, Kind};
use crate::model::Fact;
use crate::plan::setting;

/// The one that the installer will set.
pub fn planned(inputs: &Inputs) -> Fact<Option<Proxy>> {
    let (http, https) = (inputs.settings.get(setting::HTTP_PROXY)?, inputs.settings.get(setting::HTTPS_PROXY)?);
    if http.is_none() && https.is_none() {
        return Ok(None);
    }
    let exempt = inputs.settings.get(setting::NO_PROXY)?;
    let exempt = exempt.map_or_else(|| inputs.listed(setting::ADDITIONAL_NO_PROXY), Ok)?;
    Ok(Some(Proxy::new(http, https, exempt.join(","))))
}

pub fn on_node(inputs: &Inputs, environment: &BTreeMap<String, String>) -> Fact<Proxy> {
    let dockerd = (inputs.runtime.kind == Kind::Docker).then(|| Dockerd::read(inputs.readings)).transpose()?;
    let value = |name: &str| {
        let key = name.replace('_', "-");
        let of_docker = dockerd.as_ref().and_then(|dockerd| {
            dockerd.value(&key).ok()?.or_else(|| dockerd.keys().ok()?.get("proxies")?.get(&key)?.as_str())
        });
        let variables = [name.to_uppercase(), name.to_owned()].map(|name| environment.get(&name).map(String::as_str));
        [of_docker].into_iter().chain(variables).flatten().find(|value| !value.is_empty()).map(String::from)
    };
    Ok(Proxy::new(value("http_proxy"), value("https_proxy"), value("no_proxy").unwrap_or_default()))
}
