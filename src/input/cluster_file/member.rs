//! One host, as each format's reader gives it.

use std::sync::Arc;

use super::login::Access;
use crate::input::value::{Map, Value};

pub struct Member {
    pub name: Arc<str>,
    /// In the installer's own words. The profile maps them to roles.
    pub groups: Vec<Arc<str>>,
    pub access: Access,
    pub vars: Arc<Map>,
}

pub fn map<const N: usize>(entries: [(&str, Value); N]) -> Arc<Map> {
    let set = entries.into_iter().filter(|(_, value)| *value != Value::Null);
    Arc::new(set.map(|(name, value)| (name.into(), value)).collect())
}

pub fn text(text: &str) -> Value {
    Value::Unsafe(text.into())
}

/// For files that know a host by its address: those that share one are told apart by their ports.
pub fn add_ports_to_shared_names(members: &mut [Member]) {
    let mut counts = std::collections::HashMap::new();
    members.iter().for_each(|member| *counts.entry(member.name.clone()).or_insert(0) += 1);
    for member in members.iter_mut().filter(|member| counts[&member.name] > 1 && *member.name == member.access.address)
    {
        member.name = format!("{}:{}", member.name, member.access.port.unwrap_or(22)).into();
    }
}

/// The first name that two hosts have.
pub fn repeated_name(members: &[Member]) -> Option<&str> {
    let mut seen = std::collections::HashSet::new();
    members.iter().map(|member| &*member.name).find(|name| !seen.insert(*name))
}
