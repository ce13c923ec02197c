//! The proxy that the runtime's daemon uses. A login shell's variables do not reach it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Inputs;
use crate::facts::runtime::{Dockerd, Kind};
use crate::model::Fact;
use crate::plan::{NodePlan, Plan, Settings, role, setting};

#[derive(Serialize)]
pub struct Proxy {
    http: Option<String>,
    https: Option<String>,
    /// As `NO_PROXY` lists them.
    exempt: String,
    /// The installer's variables give it, not the node.
    #[serde(skip)]
    pub is_planned: bool,
}

impl Proxy {
    pub(super) fn read(inputs: &Inputs, environment: &BTreeMap<String, String>) -> Fact<Self> {
        let text = |variable: crate::plan::Setting<String>| inputs.settings.get(variable);
        let (http, https) = (text(setting::HTTP_PROXY)?, text(setting::HTTPS_PROXY)?);
        if http.is_some() || https.is_some() {
            let exempt = inputs
                .settings
                .get(setting::NO_PROXY)?
                .map_or_else(|| inputs.listed(setting::ADDITIONAL_NO_PROXY), Ok)?;
            return Ok(Self::new(http, https, exempt.join(","), true));
        }
        let dockerd = (inputs.runtime.kind == Kind::Docker).then(|| Dockerd::read(inputs.readings)).transpose()?;
        let setting = |name: &str| {
            let key = name.replace('_', "-");
            let of_docker = dockerd.as_ref().and_then(|dockerd| {
                dockerd.value(&key).ok()?.or_else(|| dockerd.keys().ok()?.get("proxies")?.get(&key)?.as_str())
            });
            let variables =
                [name.to_uppercase(), name.to_owned()].map(|name| environment.get(&name).map(String::as_str));
            [of_docker].into_iter().chain(variables).flatten().find(|value| !value.is_empty()).map(String::from)
        };
        Ok(Self::new(setting("http_proxy"), setting("https_proxy"), setting("no_proxy").unwrap_or_default(), false))
    }

    fn new(http: Option<String>, https: Option<String>, exempt: String, is_planned: bool) -> Self {
        let with_scheme = |proxy: String| {
            if proxy.contains("://") {
                return proxy;
            }
            // Only in a whole URL is a login recognised and masked.
            proxy.rsplit_once('@').into_iter().for_each(|(login, _)| crate::util::secret::remember(login));
            format!("http://{proxy}")
        };
        Self { http: http.map(with_scheme), https: https.map(with_scheme), exempt, is_planned }
    }

    /// kubespray exempts the cluster's own nodes, unless `no_proxy` replaces its list.
    pub fn exempt_if_in_cluster(&mut self, host: &str, settings: &Settings, plan: &Plan) {
        let is_host = |node: &NodePlan| {
            node.name == host
                || node.login.address == host
                || node.settings.values.get("address").is_some_and(|ip| ip == host)
        };
        let has_own_list = self.is_planned && !settings.values.contains_key("no_proxy");
        if has_own_list && plan.nodes.iter().any(|node| is_host(node) && node.has_any(role::MEMBERS)) {
            self.exempt = format!("{},{host}", self.exempt);
        }
    }
}
