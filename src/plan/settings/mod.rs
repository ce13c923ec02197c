//! A node's settings: what the profile makes of the installer's variables.

pub mod setting;
mod typed;

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
pub use typed::{Certainty, Setting};
use typed::{FromValue, scalar};

use super::profile::Profile;
use crate::input::{Host, HostVars};
use crate::model::{Fact, Message, Missing, ToMessage, msg};
use crate::util::suggest::did_you_mean;
use crate::util::version;

const OWN_PREFIX: &str = "gapcheck_";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub values: BTreeMap<String, Value>,
    /// Setting -> why its variable could not be rendered.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unusable: BTreeMap<String, String>,
}

/// The profile's defaults, with each setting's default among them so that it can be a template too.
pub(super) fn defaults(profile: &Profile) -> Map<String, Value> {
    let of_settings = profile.settings.iter().map(|(name, source)| (default_variable(name), source.default.clone()));
    let conditions = profile.port_conditions().chain(super::unfilled::conditions(profile));
    profile.defaults.clone().into_iter().chain(of_settings).chain(conditions).collect()
}

/// It has no dot, which would make a path of it.
fn default_variable(setting: &str) -> String {
    format!("_default_of_{}", setting.replace('.', ":"))
}

pub(super) fn refuse_unknown_variables(host: &Host, profile: &Profile) -> Result<()> {
    let known = || profile.settings.values().flat_map(|source| &source.from).map(String::as_str);
    let mut own = host.vars.names().into_iter().filter(|name| name.starts_with(OWN_PREFIX));
    if let Some(name) = own.find(|name| !known().any(|known| known == *name)) {
        let nearest = did_you_mean(name, known().filter(|known| known.starts_with(OWN_PREFIX)));
        bail!("unknown variable \"{name}\" on host {}{nearest}", host.label());
    }
    Ok(())
}

impl Settings {
    pub(super) fn resolve(vars: &HostVars, profile: &Profile) -> Self {
        let mut settings = Self::default();
        for (name, source) in &profile.settings {
            let default = default_variable(name);
            let counts = |path: &&String| {
                let variable = path.split('.').next().unwrap_or(path);
                !source.overrides.contains(variable) || vars.names().contains(variable)
            };
            settings.take_first(name, vars, source.from.iter().filter(counts).chain([&default]).map(String::as_str));
        }
        settings
    }

    /// These settings as they hold on the control machine, whose runtime the installer does not set up.
    pub fn on_control_machine(&self) -> Self {
        use setting::*;
        let kept = [
            HTTP_PROXY.name(),
            HTTPS_PROXY.name(),
            NO_PROXY.name(),
            ADDITIONAL_NO_PROXY.name(),
            FILE_SERVER.name(),
            VERIFIES_DOWNLOADS.name(),
            DOWNLOAD_AUTHORITY.name(),
            SKIP.name(),
        ];
        let moved = [(CONTROL_RUNTIME.name(), RUNTIME.name()), (CONTROL_PULL_COMMAND.name(), PULL_COMMAND.name())];
        let mut own = Self::default();
        for (from, to) in kept.map(|name| (name, name)).into_iter().chain(moved) {
            own.values.extend(self.values.get(from).map(|value| (to.to_owned(), value.clone())));
            own.unusable.extend(self.unusable.get(from).map(|why| (to.to_owned(), why.clone())));
        }
        own
    }

    fn take_first<'a>(&mut self, name: &str, vars: &HostVars, variables: impl IntoIterator<Item = &'a str>) {
        let is_set = |value: &Value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty());
        match variables
            .into_iter()
            .find_map(|variable| vars.get(variable).map(|value| value.filter(is_set)).transpose())
        {
            Some(Ok(value)) => drop(self.values.insert(name.to_owned(), value)),
            Some(Err(error)) => drop(self.unusable.insert(name.to_owned(), error.to_string())),
            None => {}
        }
    }

    /// The value of a setting that a profile names, whatever its type. `None` when it is unset, null or empty text.
    pub fn named<T: FromValue>(&self, name: &str) -> Fact<Option<T>> {
        self.raw(name)?.map(|value| T::from_value(value).map_err(|why| unfit(name, value, &why))).transpose()
    }

    fn raw(&self, name: &str) -> Fact<Option<&Value>> {
        match self.unusable.get(name) {
            Some(why) => Err(Missing::new(Message::verbatim(why))),
            None => Ok(self.values.get(name)),
        }
    }

    /// `None` when the setting is unset, null or empty text.
    pub fn get<T: FromValue>(&self, setting: Setting<T>) -> Fact<Option<T>> {
        self.named(setting.name())
    }

    /// As `get`, but as the inventory gives it.
    pub fn value<T>(&self, setting: Setting<T>) -> Fact<Option<&Value>> {
        self.raw(setting.name())
    }

    /// For a setting to which the default profile gives a default.
    pub fn required<T: FromValue>(&self, setting: Setting<T>) -> Fact<T> {
        self.get(setting)?.ok_or_else(|| Missing::new(msg!("the setting {name} has no value", name = setting.name())))
    }

    pub fn is_on(&self, setting: Setting<bool>) -> Fact<bool> {
        Ok(self.get(setting)? == Some(true))
    }

    /// For text that some check must be able to quote even when it is malformed.
    pub fn parsed<T: FromStr<Err: ToMessage>>(&self, setting: Setting<String>) -> Fact<Option<T>> {
        let parse = |text: String| text.parse().map_err(|why| unfit(setting.name(), &text.into(), &why));
        self.get(setting)?.map(parse).transpose()
    }

    /// A version that the inventory gives in full. It only sharpens a finding, so any other value counts as not given.
    pub fn version(&self, setting: Setting<String>) -> Option<String> {
        self.get(setting).ok()?.filter(|text| version::numbers(text).len() >= 3)
    }

    /// The minor and patch number of the Kubernetes 1 that will be installed, if the inventory says.
    pub fn kubernetes_version(&self) -> Option<(u64, Option<u64>)> {
        // The version only sharpens a finding, so one that cannot be rendered counts as not given.
        match version::numbers(&self.get(setting::KUBERNETES_VERSION).ok()??)[..] {
            [1, minor, patch, ..] => Some((minor, Some(patch))),
            // YAML reads an unquoted 1.30 as 1.3.
            [1, minor @ 1..=4] => Some((minor * 10, None)),
            [1, minor] => Some((minor, None)),
            _ => None,
        }
    }

    /// Whether the kubelet is a service of its own, with its files where kubeadm has them.
    pub fn has_plain_kubelet(&self) -> Fact<bool> {
        Ok(self.get(setting::MAIN_DAEMON)?.is_none_or(|daemon| daemon == "kubelet"))
    }

    /// Whether a setting has this value, or one of these values.
    pub(super) fn matches(&self, name: &str, wanted: &Value) -> Fact<bool> {
        Ok(match wanted {
            Value::Bool(wanted) => self.named(name)?.unwrap_or(false) == *wanted,
            Value::Array(choices) => {
                self.named(name)?.is_some_and(|text: String| choices.iter().any(|c| scalar(c).as_ref() == Some(&text)))
            }
            _ => self.named(name)? == scalar(wanted),
        })
    }
}

fn unfit(name: &str, value: &Value, why: &impl ToMessage) -> Missing {
    Missing::new(msg!("the inventory gives {value} for {name}: {why}", value, name, why = why.to_message()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read<T: FromValue>(value: Value) -> Fact<Option<T>> {
        Settings { values: [("x".to_owned(), value)].into(), ..Settings::default() }.named("x")
    }

    #[test]
    fn lists_survive_what_ini_does_to_them() {
        for value in [json!(["a", "b"]), json!("a,b"), json!("[a, b]"), json!("['a','b']")] {
            assert_eq!(read(value), Ok(Some(vec!["a".to_owned(), "b".to_owned()])));
        }
    }

    #[test]
    fn a_value_of_the_wrong_kind_is_missing_not_a_default() {
        assert_eq!(read::<u16>(json!("6443")), Ok(Some(6443)));
        assert!(read::<u16>(json!("https")).is_err());
        assert!(read::<bool>(json!("maybe")).is_err());
    }
}
