//! What `nfs.py` heard from the server.

use std::collections::HashMap;
use std::net::IpAddr;

use serde::Deserialize;

use crate::facts::dial::Fault;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// The address from which the node reached the server.
    pub client: Option<IpAddr>,
    pub lookup: Option<Lookup>,
    pub version_4_fault: Option<Fault>,
    /// Version 3 is only tried when the lookup found no writable folder.
    pub exports: Option<Vec<Export>>,
    pub version_3_fault: Option<Fault>,
    /// How far version 3 got.
    pub step: Option<Step>,
    /// Of the clients that the export list gives by name.
    #[serde(default)]
    pub addresses: HashMap<String, Vec<String>>,
}

/// The outcome of walking down the path with NFSv4.
#[derive(Debug, Deserialize)]
pub struct Lookup {
    pub status: u32,
    /// How many folders of the path were found.
    pub depth: usize,
    #[serde(default)]
    pub writable: bool,
    #[serde(default)]
    pub folder: bool,
}

/// From RFC 7530.
pub mod status {
    pub const OK: u32 = 0;
    pub const NOT_PERMITTED: u32 = 1;
    pub const NO_ENTRY: u32 = 2;
    pub const NO_ACCESS: u32 = 13;
    pub const NOT_A_FOLDER: u32 = 20;
    pub const WRONG_SECURITY: u32 = 10016;
    pub const SYMBOLIC_LINK: u32 = 10029;
}

#[derive(Debug, Deserialize)]
pub struct Export {
    pub path: String,
    /// With none, everyone.
    pub clients: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub struct Step {
    pub service: String,
    pub port: u16,
}
