//! Everything about reaching one node and becoming root there. It holds secrets, and is never saved.

use std::sync::OnceLock;
use std::time::Duration;

use super::facts::{AccessFacts, Method, Session};
use crate::transport::Destination;
use crate::util::secret::Secret;

#[derive(Default)]
pub struct Login {
    pub destination: Destination,
    pub escalation: EscalationSettings,
    /// As the input gives it; `destination` has it among its options.
    pub port: Option<u16>,
    /// Where the installer keeps its temporary files, if that is below the user's home.
    pub folder_in_home: Option<&'static str>,
    pub asks_password: bool,
    pub asks_become_password: bool,
    /// A login that has failed is not tried again, since the account may lock.
    pub failure: OnceLock<AccessFacts>,
    /// Nor is a sudo that has refused.
    pub refusal: OnceLock<Session>,
}

/// How the installer becomes root.
#[derive(Default)]
pub struct EscalationSettings {
    pub is_on: bool,
    pub method: Method,
    pub user: String,
    /// May be several words, such as `sudo su -`.
    pub program: Vec<String>,
    pub flags: Vec<String>,
    pub password: Option<Secret>,
    pub shell: String,
    pub pipelining: bool,
    pub installer_has_tty: bool,
    /// The installer runs sudo even when it has logged in as root.
    pub even_as_root: bool,
    /// How long it waits for sudo, where its own configuration says.
    pub installer_waits: Option<Duration>,
    /// It gives sudo no prompt of its own, and waits for the English one.
    pub knows_only_default_prompt: bool,
    /// It copies files by running sshd's sftp program through sudo.
    pub copies_through_sudo: bool,
}

impl EscalationSettings {
    /// Ansible waits for sudo this much longer than its timeout.
    pub const GRACE: Duration = Duration::from_secs(2);
}

impl Login {
    /// As the input gives it; an ssh configuration file may still map it to another.
    pub fn address(&self) -> &str {
        &self.destination.host
    }

    pub fn is_local(&self) -> bool {
        self.destination.is_local
    }

    /// Whether the SSH login has a password, from the input or from `-k`.
    pub fn uses_password(&self) -> bool {
        self.destination.password.is_some() || self.asks_password
    }
}
