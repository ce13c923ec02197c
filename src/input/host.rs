//! A host, as every input gives it.

use std::path::Path;
use std::sync::Arc;

use super::jinja::HostVars;
use crate::access::Login;

pub struct Host {
    pub name: String,
    /// The file that first names it.
    pub origin: Option<Arc<Path>>,
    /// False when `--limit` leaves it out.
    pub in_scope: bool,
    /// True when `--adding` names others, so that it is a member of a running cluster.
    pub has_joined: bool,
    /// A login that cannot be used is an error on this host alone.
    pub login: Result<Login, String>,
    /// All that it is in, directly or not. The profile maps them to roles.
    pub groups: Vec<Arc<str>>,
    /// Without those that the installer builds from others.
    pub listed_groups: Vec<Arc<str>>,
    pub vars: HostVars,
}

impl Host {
    /// Its name and file, for an error.
    pub fn label(&self) -> String {
        self.origin.as_ref().map_or_else(|| self.name.clone(), |file| format!("{} of {}", self.name, file.display()))
    }
}
