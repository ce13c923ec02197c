//! Whether to trust the key that a server presents.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::failure::{Failure, Stage};
use super::known_hosts;
use super::known_hosts::{Entry, KnownHosts, Role, entry_name};
use super::options::{HostKeyChecking, SshOptions};
use super::public_key::PublicKey;
use crate::util::shell::quote_portably;

/// Key types, and the algorithms that use them. No certificates: libssh2 prefers them and cannot verify them.
const ALGORITHMS: [(&str, &str); 5] = [
    ("ssh-ed25519", "ssh-ed25519"),
    ("ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256"),
    ("ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384"),
    ("ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521"),
    ("ssh-rsa", "rsa-sha2-512,rsa-sha2-256,ssh-rsa"),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HostKeyTrust {
    Known,
    Added,
    /// Unknown, and accepted all the same.
    Unchecked,
    /// Changed or revoked, and accepted because checking is off. Such a host gets no password.
    Suspect(Failure),
}

/// What the known_hosts files say about one host.
pub struct HostKeys {
    name: String,
    entries: Vec<(PathBuf, Entry)>,
    /// OpenSSH also accepts a key filed without the port, when there is none with it.
    without_port: Vec<Entry>,
    files: Vec<PathBuf>,
    add_to: Option<PathBuf>,
    checking: HostKeyChecking,
}

impl HostKeys {
    pub fn find(options: &SshOptions, accept_new: bool, read: impl Fn(&PathBuf) -> Arc<KnownHosts>) -> Self {
        let (host, port) = options.get("hostkeyalias").map_or((&*options.host_name, options.port), |alias| (alias, 22));
        let (name, files) = (entry_name(host, port), options.known_hosts());
        let lookup = |name: &str| -> Vec<(PathBuf, Entry)> {
            let in_file = |file: &PathBuf| std::iter::repeat(file.clone()).zip(read(file).lookup(name));
            files.iter().flat_map(in_file).collect()
        };
        let entries = lookup(&name);
        let has_own = port == 22 || entries.iter().any(|(_, entry)| entry.role == Role::HostKey);
        let without_port = if has_own { Vec::new() } else { lookup(&entry_name(host, 22)) };
        let checking = match options.host_key_checking() {
            HostKeyChecking::Strict if accept_new => HostKeyChecking::AcceptNew,
            checking => checking,
        };
        let without_port = without_port.into_iter().map(|(_, entry)| entry).collect();
        Self { name, entries, without_port, files, add_to: options.user_known_hosts().into_iter().next(), checking }
    }

    fn all(&self, role: Role) -> impl Iterator<Item = &PublicKey> {
        let entries = self.entries.iter().map(|(_, entry)| entry).chain(&self.without_port);
        entries.filter(move |entry| entry.role == role).map(|entry| &entry.key)
    }

    pub fn has_authority(&self) -> bool {
        self.all(Role::Authority).next().is_some()
    }

    /// The types on file come first, so that a server with several keys shows one that can be compared.
    pub fn algorithms(&self) -> String {
        let mut algorithms = ALGORITHMS;
        algorithms.sort_by_key(|(kind, _)| !self.all(Role::HostKey).any(|key| key.kind() == *kind));
        algorithms.map(|(_, names)| names).join(",")
    }

    pub fn judge(&self, key: &PublicKey) -> Result<HostKeyTrust, Failure> {
        let presented = format!("the server presents {}", key.fingerprint());
        let on_file = self.entries.iter().find(|(_, entry)| entry.role == Role::HostKey);
        let objection = if self.all(Role::Revoked).any(|revoked| revoked == key) {
            Failure::because(Stage::RevokedHostKey, presented)
        } else if self.all(Role::HostKey).any(|known| known == key) {
            return Ok(HostKeyTrust::Known);
        } else if let Some((file, entry)) = on_file {
            let expected = format!("{}:{} has {}", file.display(), entry.line, entry.key.fingerprint());
            let fix =
                format!("ssh-keygen -R {} -f {}", quote_portably(&self.name), quote_portably(&file.to_string_lossy()));
            Failure { fix: Some(fix), ..Failure::new(Stage::ChangedHostKey, [presented, expected]) }
        } else {
            return self.judge_unknown(key, presented);
        };
        if self.checking == HostKeyChecking::Off { Ok(HostKeyTrust::Suspect(objection)) } else { Err(objection) }
    }

    fn judge_unknown(&self, key: &PublicKey, presented: String) -> Result<HostKeyTrust, Failure> {
        match (self.checking, &self.add_to) {
            (HostKeyChecking::Strict, _) => {
                let file = self.files.first().map_or("known_hosts".into(), |file| file.to_string_lossy());
                let lacking = format!("{file} has no SSH host key for {}", self.name);
                Err(Failure::new(Stage::UnknownHostKey, [presented, lacking]))
            }
            (HostKeyChecking::AcceptNew, Some(file)) if known_hosts::append(file, &self.name, key).is_ok() => {
                Ok(HostKeyTrust::Added)
            }
            _ => Ok(HostKeyTrust::Unchecked),
        }
    }
}
