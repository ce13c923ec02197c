//! The ports on which a node will listen.

use serde::{Deserialize, Serialize};

use super::Settings;
use super::profile::{PortNumber, PortRule, Profile};
use crate::model::{Fact, Protocol};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Port {
    /// The profile's name for it.
    pub name: String,
    pub number: u16,
    pub protocol: Protocol,
    pub purpose: String,
    /// The roles that will connect to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<String>,
}

impl Port {
    pub fn is_api(&self) -> bool {
        self.name == "api"
    }

    pub fn is_etcd(&self) -> bool {
        self.name.starts_with("etcd")
    }
}

pub(super) fn ports_of(roles: &[String], settings: &Settings, profile: &Profile) -> Fact<Vec<Port>> {
    let applies = |rule: &PortRule| {
        rule.when
            .iter()
            .try_fold(rule.roles.iter().any(|role| roles.contains(role)), |so_far, (setting, wanted)| -> Fact<bool> {
                Ok(so_far && settings.matches(setting, wanted)?)
            })
    };
    let mut ports = Vec::new();
    for (name, rule) in profile.ports.iter().filter_map(|(name, rule)| Some((name, rule.as_ref()?))) {
        if !applies(rule)? {
            continue;
        }
        let number = match &rule.port {
            PortNumber::Fixed(number) => Some(*number),
            PortNumber::Setting(setting) => settings.named(setting)?,
        };
        let PortRule { protocol, purpose, from, .. } = rule.clone();
        ports.extend(number.map(|number| Port { name: name.clone(), number, protocol, purpose, from }));
    }
    Ok(ports)
}
