//! The user's description of a cluster -> typed hosts.
//!
//! Each kind of description has a folder that implements `Input`. The other modules are for all of them.

pub mod ansible;
mod cluster_file;
mod flags;
mod host;
pub mod jinja;
pub mod kubeconfig;
mod lints;
mod notes;
mod origins;
pub mod text;
pub mod tree;
pub mod value;
mod yaml;

use std::collections::HashSet;

use anyhow::Result;
pub use cluster_file::ClusterFile;
pub use flags::AccessFlags;
pub use host::Host;
use indexmap::IndexMap;
pub use jinja::{HostVars, RenderError};
pub use notes::SyntaxNote;
use regex::Regex;
use serde::Deserialize;

/// A description that has been read, and not yet seen as one installer sees it.
pub trait Input {
    /// The names of its groups and variables, by which its installer can be recognised.
    fn signs(&self) -> HashSet<String>;

    /// What it is, where that is more than an Ansible inventory.
    fn description(&self) -> Option<&'static str> {
        None
    }

    fn hosts(self: Box<Self>, installer: &Conventions, flags: &AccessFlags, patterns: Patterns) -> Result<Hosts>;
}

/// The flags that choose hosts, each in Ansible's language of patterns.
#[derive(Clone, Copy, Default)]
pub struct Patterns<'a> {
    pub limit: Option<&'a str>,
    pub adding: Option<&'a str>,
}

pub struct Hosts {
    /// In the input's order.
    pub hosts: Vec<Host>,
    pub notes: Vec<SyntaxNote>,
}

/// What an installer adds to its input. The profile says so.
pub struct Conventions<'a> {
    /// Groups that it builds from others.
    pub derived_groups: &'a IndexMap<String, Vec<String>>,
    /// Files beside the input that it reads variables from.
    pub vars_files: &'a [String],
    /// Variables that all others override.
    pub defaults: serde_json::Map<String, serde_json::Value>,
    pub login: &'a LoginDefaults,
    /// Its roles' defaults beat `defaults`, and their own variables beat the input's.
    pub tree: Option<&'a tree::Tree>,
}

/// How an installer logs in, where the user says nothing: the `login` section of a profile.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LoginDefaults {
    /// The name of the host, if the input has it, through which all others are reached.
    pub jump_host: Option<String>,
    /// Tasks are sent through standard input, and so run without a terminal.
    pub pipelining: bool,
}

/// Compiles a regular expression that is part of the program.
fn compiled(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Ansible's booleans: `yes`, `on`, `1` and their kin. `None` for anything else.
pub fn truthy(value: &serde_json::Value) -> Option<bool> {
    match value {
        serde_json::Value::Bool(flag) => Some(*flag),
        serde_json::Value::Number(number) => number.as_f64().filter(|n| *n == 0.0 || *n == 1.0).map(|n| n == 1.0),
        serde_json::Value::String(text) => match text.trim().to_lowercase().as_str() {
            "y" | "yes" | "on" | "1" | "true" | "t" => Some(true),
            "n" | "no" | "off" | "0" | "false" | "f" => Some(false),
            _ => None,
        },
        _ => None,
    }
}
