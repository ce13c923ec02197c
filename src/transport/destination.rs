//! Where a login goes.

use std::sync::OnceLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::jump::Route;
use super::options::SshOptions;
use super::ssh_args::SshArgs;
use crate::util::secret::Secret;

/// A short timeout is meant for dead nodes. One that has answered gets at least this long to log in.
const LEAST_PATIENCE: Duration = Duration::from_secs(10);

/// A node, as the installer would name it on ssh's command line.
#[derive(Default)]
pub struct Destination {
    pub is_local: bool,
    pub host: String,
    pub args: SshArgs,
    /// In place of `ssh`.
    pub program: Option<String>,
    /// The installer logs in with a library such as paramiko, so what OpenSSH's client allows does not count.
    pub installer_has_own_client: bool,
    /// The installer asks the server for a terminal, and for its sftp subsystem, and has no other way.
    pub needs_terminal: bool,
    pub needs_sftp: bool,
    pub timeout: Duration,
    pub password: Option<Secret>,
    pub jump_password: Option<Secret>,
    pub inline_key: Option<(Secret, Option<Secret>)>,
    pub resolved: Resolved,
}

/// Refuses what ssh would take for a flag, or a proxy command's shell for more than a word.
pub fn ensure_host(address: &str) -> Result<(), String> {
    if address.starts_with('-') || address.contains(|c: char| c.is_control() || " '\"`$\\;&<>|(){}".contains(c)) {
        return Err(format!("{address:?} is not a host name or an address"));
    }
    Ok(())
}

/// Filled in on first use, since it may take a run of `ssh -G`.
#[derive(Default)]
pub struct Resolved(pub(super) OnceLock<Result<(SshOptions, Route), Failure>>);

impl Destination {
    pub(super) fn program(&self) -> &str {
        self.program.as_deref().unwrap_or("ssh")
    }

    /// As the input gives it; an ssh configuration file may still name one.
    pub fn user(&self) -> Option<&str> {
        self.args.options.iter().find(|(key, _)| key == "user").map(|(_, user)| user.trim_matches('"'))
    }

    pub fn patience(&self) -> Duration {
        self.timeout.max(LEAST_PATIENCE)
    }
}

/// Where a login goes once every ssh option is applied.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Target {
    pub is_local: bool,
    pub address: String,
    pub port: u16,
    pub user: String,
    /// The jump host.
    pub via: Option<String>,
    pub timeout_s: u64,
}
