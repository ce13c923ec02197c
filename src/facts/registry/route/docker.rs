//! Docker: `insecure-registries`, `certs.d`, and mirrors for Docker Hub alone.

use ipnet::IpNet;

use super::endpoint::{Endpoint, HTTP};
use super::inputs::Inputs;
use crate::facts::registry::name::DOCKER_HUB;
use crate::facts::runtime::{Dockerd, Flag};
use crate::model::Fact;
use crate::plan::{Setting, setting};
use crate::util::location::authority_of;
use crate::util::version;

pub const CERTS_D: &str = "/etc/docker/certs.d";
const ALWAYS_INSECURE: [&str; 2] = ["127.0.0.0/8", "::1/128"];
const FIRST_TO_NEED_ALTERNATIVE_NAMES: [u64; 3] = [20, 10, 8];

pub fn endpoints(inputs: &Inputs) -> Fact<Vec<Endpoint>> {
    let mut insecure = option(inputs, "insecure-registries", setting::DOCKER_INSECURE_REGISTRIES)?;
    insecure.extend(inputs.listed(setting::INSECURE_REGISTRIES.as_list())?);
    insecure.extend(ALWAYS_INSECURE.map(String::from));
    let (networks, names): (Vec<_>, Vec<_>) = insecure.into_iter().partition(|entry| entry.parse::<IpNet>().is_ok());
    let endpoint = |address: &str| {
        let host = authority_of(address);
        let secure = Endpoint::secure(host);
        if address.starts_with("http://") {
            Endpoint { schemes: HTTP, ..secure }
        } else if names.iter().any(|name| name.rsplit("://").next() == Some(host)) {
            secure.insecure()
        } else {
            Endpoint { insecure_networks: networks.clone(), ..secure }
                .with_certificates_in([format!("{CERTS_D}/{host}")])
        }
    };
    let is_hub = inputs.host == DOCKER_HUB;
    let mirrors =
        if is_hub { option(inputs, "registry-mirrors", setting::DOCKER_REGISTRY_MIRRORS)? } else { Vec::new() };
    Ok(mirrors.iter().map(String::as_str).chain([inputs.host]).map(endpoint).collect())
}

/// The values that the daemon has, and those that the installer will give it.
fn option(inputs: &Inputs, key: &str, setting: Setting<Vec<String>>) -> Fact<Vec<String>> {
    let mut values = inputs.listed(setting)?;
    let mut dockerd = Dockerd::read(inputs.readings)?;
    if inputs.is_rewritten && inputs.settings.is_on(setting::PASSES_DOCKER_FLAGS)? {
        dockerd.flags.clear();
    }
    values.extend(dockerd.values(key)?.into_iter().map(String::from));
    // Older samples build these options from facts that only a play has, so it may not render.
    let options = inputs.settings.get(setting::DOCKER_OPTIONS).ok().flatten().unwrap_or_default();
    let flags = Flag::parse_all(&shlex::split(&options).unwrap_or_default());
    values.extend(flags.into_iter().filter(|flag| flag.key == key).map(|flag| flag.value));
    Ok(values)
}

pub fn takes_common_name(inputs: &Inputs) -> bool {
    if inputs.runtime.is_installed() {
        return inputs.runtime.is_before(&FIRST_TO_NEED_ALTERNATIVE_NAMES);
    }
    // The variable names a series, and the installer takes its last release.
    let series = version::numbers(&inputs.settings.get(setting::DOCKER_VERSION).ok().flatten().unwrap_or_default());
    series.first().is_some_and(|major| *major < FIRST_TO_NEED_ALTERNATIVE_NAMES[0])
}
