//! The passwords that `ansible.cfg`, the environment or a flag names a file for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{AnsibleConfig, program};
use crate::input::{AccessFlags, text};
use crate::util::secret::Secret;

/// They take the place of `-k` and `-K`, so a host's own variables beat them.
#[derive(Default)]
pub struct Passwords {
    pub login: Option<Secret>,
    pub escalation: Option<Secret>,
}

impl Passwords {
    pub fn read(flags: &AccessFlags, config: &AnsibleConfig) -> Result<Self> {
        let of = |flag: &Option<PathBuf>, is_asked: bool, key: &str| {
            let configured = || config.get_path("defaults", key, &[&format!("ANSIBLE_{}", key.to_uppercase())]);
            let path = flag.clone().or_else(configured).filter(|_| flags.logs_in && !is_asked);
            path.map(|path| password_in(&path).with_context(|| key.to_owned())).transpose()
        };
        Ok(Self {
            login: of(&flags.connection_password_file, flags.ask_pass, "connection_password_file")?,
            escalation: of(&flags.become_password_file, flags.ask_become_pass, "become_password_file")?,
        })
    }
}

fn password_in(path: &Path) -> Result<Secret> {
    let (bytes, is_plain_file) = match path {
        _ if path == "-" => (std::io::read_to_string(std::io::stdin())?.into_bytes(), false),
        _ if program::is_program(path) => (program::run(path, &[])?, false),
        _ => (text::read(path)?, true),
    };
    let all = String::from_utf8_lossy(&bytes);
    let password = if is_plain_file { all.trim_ascii() } else { all.trim_matches(['\r', '\n']) };
    ensure!(!password.is_empty(), "{} gives an empty password", path.display());
    Ok(Secret::new(password))
}
