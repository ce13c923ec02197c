//! Everything about reaching one node and becoming root there. It holds secrets, and is never saved.

use super::facts::Method;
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
