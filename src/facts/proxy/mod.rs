//! The proxy variables that a login, a shell and a service get.

mod no_proxy;
mod startup;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use no_proxy::{exempts, lists};
use startup::Assignment;

use super::{Call, Probe, Readings};
use crate::model::{Fact, msg};

pub static PROBE: Probe = Probe::new("proxy", include_str!("probe.sh"), |_| vec![Call::new("probe_proxy")]);

const LINES: &str = "proxy-lines";
/// What older snapshots have instead: `FILE<tab>NAME<tab>VALUE` for each assignment that takes effect.
const VARIABLES: &str = "proxy-variables";
const OWN_ENVIRONMENT: &str = "-";
const ENVIRONMENT_FILE: &str = "/etc/environment";
/// Bounds a value that is made of itself many times.
const LONGEST_VALUE: usize = 1 << 16;

/// Where a variable is set.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Login,
    File(String),
    /// A service, by its name without `.service`.
    Unit(&'static str),
    Inventory,
}

impl Origin {
    pub fn is_of_every_login(&self) -> bool {
        matches!(self, Self::Login) || matches!(self, Self::File(path) if path == ENVIRONMENT_FILE)
    }
}

/// The proxy variables that some programs get. The value of a proxy itself is not kept, only whether there is one.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<String, (String, Origin)>);

impl Environment {
    /// `value` is as written, so it may be quoted and refer to other variables.
    pub fn set(&mut self, origin: &Origin, name: &str, value: &str) {
        let mut value = value.trim_end_matches(';').trim_matches(['"', '\'']).to_owned();
        for (known, (earlier, _)) in &self.0 {
            value = value.replace(&format!("${{{known}}}"), earlier).replace(&format!("${known}"), earlier);
        }
        // Appending to a variable that is not set yet.
        let value = value.replace(&format!("${{{name}}}"), "").replace(&format!("${name}"), "");
        self.0.insert(name.to_owned(), (value.chars().take(LONGEST_VALUE).collect(), origin.clone()));
    }

    /// Go prefers the name in capitals.
    fn get(&self, name: &str) -> Option<&(String, Origin)> {
        [name.to_uppercase().as_str(), name].iter().filter_map(|name| self.0.get(*name)).find(|set| !set.0.is_empty())
    }

    /// `None` when no proxy is set.
    pub fn proxy_origin(&self) -> Option<&Origin> {
        self.get("https_proxy").or(self.get("http_proxy")).map(|(_, origin)| origin)
    }

    pub fn has_https_proxy(&self) -> bool {
        self.get("https_proxy").is_some()
    }

    pub fn no_proxy(&self) -> &str {
        self.get("no_proxy").map_or("", |(list, _)| list)
    }
}

#[derive(Default)]
pub struct Environments {
    /// Of the probe itself. With root, that is what sudo lets through to the installer's commands.
    pub own: Environment,
    /// Of a command that reads no profile, as Ansible's do not.
    pub login: Environment,
    pub shell: Environment,
    /// What systemd gives every service.
    pub services: Environment,
}

impl Environments {
    pub fn read(readings: &Readings) -> Fact<Self> {
        let mut all = Self::default();
        for Assignment { file, name, value } in assignments(readings)? {
            let origin = if file == OWN_ENVIRONMENT { Origin::Login } else { Origin::File(file.to_owned()) };
            if file.starts_with("/etc/systemd/") {
                all.services.set(&origin, name, value);
                continue;
            }
            if file == OWN_ENVIRONMENT {
                all.own.set(&origin, name, value);
            }
            if origin.is_of_every_login() {
                all.login.set(&origin, name, value);
            }
            all.shell.set(&origin, name, value);
        }
        Ok(all)
    }
}

fn assignments(readings: &Readings) -> Fact<Vec<Assignment<'_>>> {
    let is_old = readings.items.contains_key(VARIABLES);
    let (key, unreadable) = if is_old { (VARIABLES, "unreadable\t") } else { (LINES, "?") };
    let text = readings.output(key)?;
    let rows = text.lines().filter_map(|line| line.split_once('\t'));
    if let Some((path, _)) = rows.clone().find(|(_, rest)| *rest == unreadable) {
        return Err(readings.denied(msg!("cannot read {path}", path)));
    }
    let assignment = |(file, rest)| str::split_once(rest, '\t').map(|(name, value)| Assignment { file, name, value });
    Ok(if is_old { rows.filter_map(assignment).collect() } else { startup::assignments(text) })
}
