//! The ports on which a node will listen.

use std::net::IpAddr;
use std::num::ParseIntError;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Settings;
use super::profile::{PortNumber, PortRule, Profile};
use crate::input::HostVars;
use crate::model::{Fact, Message, Missing, Protocol, msg};
use crate::util::location::authority_of;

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
    /// The one address that it binds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<IpAddr>,
    /// Programs that may hold it already.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held_by: Vec<String>,
    /// The cluster works without it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub warn_only: bool,
}

impl Port {
    pub fn is_api(&self) -> bool {
        self.name == "api"
    }

    pub fn is_etcd(&self) -> bool {
        self.name.starts_with("etcd")
    }

    pub fn is_etcd_peer(&self) -> bool {
        self.name == "etcd-peer"
    }
}

pub(super) fn variable(vars: &HostVars, name: &str) -> Fact<Option<Value>> {
    vars.get(name).map_err(|error| Missing::new(Message::verbatim(error.to_string())))
}

/// Gives one of the host's variables.
type Variables<'a> = &'a dyn Fn(&str) -> Fact<Option<Value>>;

pub(super) fn ports_of(
    roles: &[String],
    settings: &Settings,
    profile: &Profile,
    variables: Variables,
) -> Fact<Vec<Port>> {
    let mut ports = Vec::new();
    for (name, rule) in profile.port_rules() {
        if !rule.roles.iter().any(|role| roles.contains(role)) || !applies(name, rule, settings, variables)? {
            continue;
        }
        let Some(number) = number(rule, settings, variables)? else { continue };
        let PortRule { protocol, purpose, from, address, held_by, warn_only, .. } = rule.clone();
        ports.push(Port { name: name.clone(), number, protocol, purpose, from, address, held_by, warn_only });
    }
    Ok(ports)
}

fn applies(name: &str, rule: &PortRule, settings: &Settings, variables: Variables) -> Fact<bool> {
    let mut applies = true;
    for (setting, wanted) in &rule.when {
        applies = applies && settings.matches(setting, wanted)?;
    }
    Ok(applies && (rule.condition.is_none() || variables(&PortRule::condition_variable(name))? == Some(true.into())))
}

fn number(rule: &PortRule, settings: &Settings, variables: Variables) -> Fact<Option<u16>> {
    if let Some(variable) = &rule.moved_by
        && let Some(value) = variables(variable)?.filter(|value| !value.is_null())
    {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        return moved_to(&text).map_err(|_| {
            Missing::new(msg!("the inventory gives {value} for {variable}, which is no port", value, variable))
        });
    }
    match &rule.port {
        Some(PortNumber::Fixed(number)) => Ok(Some(*number)),
        Some(PortNumber::Setting(setting)) => settings.named(setting),
        None => Ok(None),
    }
}

/// Of several addresses or URLs, the first counts.
fn moved_to(text: &str) -> Result<Option<u16>, ParseIntError> {
    let authority = authority_of(text.split(',').next().unwrap_or(text).trim());
    match authority.rsplit(':').next().unwrap_or(authority) {
        "" | "0" => Ok(None),
        number => number.parse().map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::moved_to;

    #[test]
    fn a_variable_gives_a_number_an_address_or_nothing() {
        for text in ["2381", " 2381 ", "0.0.0.0:2381", "[::]:2381", "http://10.0.0.1:2381/,http://127.0.0.1:9"] {
            assert_eq!(moved_to(text), Ok(Some(2381)), "{text}");
        }
        assert_eq!((moved_to(""), moved_to("0")), (Ok(None), Ok(None)));
        assert!(moved_to("70000").is_err() && moved_to("https").is_err());
    }
}
