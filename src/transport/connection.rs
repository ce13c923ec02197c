//! The script that a login is to start, and the connection that comes of it.

use serde::{Deserialize, Serialize};

use super::channel::Channel;
use super::host_key::HostKeyTrust;
use super::services::Services;

/// Before the quoted script. The login shell parses this, and may be csh or fish.
pub const REMOTE_SHELL: &str = "exec /bin/sh -c";

pub struct Request<'a> {
    /// One line for `/bin/sh`, which soon prints a line that starts with the marker.
    pub script: &'a str,
    pub marker: &'a str,
    pub terminal: bool,
    pub use_openssh: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Program {
    Local,
    Libssh2,
    Openssh,
}

/// How a login went. Only libssh2 tells the details.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Connection {
    pub program: Program,
    pub server: Option<String>,
    pub credential: Option<String>,
    pub host_key: Option<HostKeyTrust>,
    #[serde(default, skip_serializing_if = "Services::are_fine")]
    pub services: Services,
}

impl From<Program> for Connection {
    fn from(program: Program) -> Self {
        Self { program, server: None, credential: None, host_key: None, services: Services::default() }
    }
}

pub struct Started {
    pub channel: Channel,
    pub connection: Connection,
    /// The rest of the marker's line.
    pub greeting: String,
}
