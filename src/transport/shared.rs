//! What the logins of one run share: files read once, unlocked keys, and the logins to jump hosts.

use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, PipeReader};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::askpass::Scratch;
use super::failure::{Failure, Stage};
use super::host_key::HostKeys;
use super::jump::{JumpHost, Master};
use super::keys::{Keyring, agent_keys};
use super::known_hosts::KnownHosts;
use super::openssh;
use super::options::{HostKeyChecking, SshOptions, expand_home};
use super::public_key::PublicKey;
use super::ssh_args::SshArgs;
use super::ssh_config::ConfigScan;
use crate::util::secret::Secret;
use crate::util::threads::lock;

const DUMP_WAIT: Duration = Duration::from_secs(20);

/// Makes each key's value once, while other keys' threads go on.
struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<Arc<V>>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, V> Memo<K, V> {
    fn get(&self, key: &K, make: impl FnOnce() -> V) -> Arc<V> {
        let cell = Arc::clone(lock(&self.0).entry(key.clone()).or_default());
        Arc::clone(cell.get_or_init(|| Arc::new(make())))
    }
}

/// The scratch folder comes last, so that it outlives the processes that have sockets in it.
#[derive(Default)]
pub struct Shared {
    accept_new_host_keys: bool,
    asked_password: Option<Secret>,
    pub keyring: Keyring,
    configs: Memo<Option<String>, Result<ConfigScan, Failure>>,
    vetted: Memo<SshArgs, Result<(), Failure>>,
    known_hosts: Memo<PathBuf, KnownHosts>,
    agents: Memo<PathBuf, Vec<PublicKey>>,
    masters: Memo<JumpHost, Result<Option<Master>, Failure>>,
    scratch: OnceLock<io::Result<Scratch>>,
}

impl Shared {
    pub fn new(accept_new_host_keys: bool, asked_password: Option<Secret>) -> Self {
        Self { accept_new_host_keys, asked_password, ..Self::default() }
    }

    pub fn password<'a>(&'a self, own: &'a Option<Secret>) -> Option<&'a Secret> {
        own.as_ref().or(self.asked_password.as_ref())
    }

    pub fn options(&self, program: &str, args: &SshArgs, host: &str) -> Result<SshOptions, Failure> {
        let config = self.configs.get(&args.config_file, || {
            // One bad line, for whatever host, makes OpenSSH refuse every login.
            if args.config_file.is_some() || expand_home("~/.ssh/config").exists() {
                let file_only = SshArgs { config_file: args.config_file.clone(), ..SshArgs::default() };
                vet(program, &file_only, host)?;
            }
            Ok(ConfigScan::read(args.config_file.as_deref()))
        });
        let config = config.as_ref().as_ref().map_err(Failure::clone)?;
        let common = args.of_all_hosts();
        if !common.options.is_empty() {
            // One bad value, even of an option that changes nothing here, stops ssh.
            self.vetted.get(&common, || vet(program, &common, host)).as_ref().clone()?;
        }
        if (!SshOptions::understands(args) || config.may_affect(host.rsplit('@').next().unwrap_or(host)))
            && let Some(dump) = openssh::dump_options(program, args, host, Instant::now() + DUMP_WAIT)?
        {
            return SshOptions::from_dump(&dump, host);
        }
        SshOptions::from_args(args, host)
    }

    pub fn host_keys(&self, options: &SshOptions) -> HostKeys {
        HostKeys::find(options, self.accept_new_host_keys, |file| self.known_hosts.get(file, || KnownHosts::read(file)))
    }

    pub fn agent(&self, options: &SshOptions) -> Option<(PathBuf, Arc<Vec<PublicKey>>)> {
        let socket = options.agent_socket()?;
        let keys = self.agents.get(&socket, || agent_keys(&socket));
        (!keys.is_empty()).then_some((socket, keys))
    }

    pub fn unlock_keys(&mut self, options: &SshOptions, has_password: bool, ask: &dyn Fn(&str) -> io::Result<String>) {
        let in_agent = self.agent(options).map(|(_, keys)| keys).unwrap_or_default();
        for path in self.keyring.locked_keys(options, &in_agent, has_password) {
            self.keyring.unlock(&path, self.scratch.get_or_init(Scratch::new).as_ref().ok(), ask);
        }
    }

    fn scratch(&self) -> Result<&Scratch, Failure> {
        let scratch = self.scratch.get_or_init(Scratch::new).as_ref();
        scratch.map_err(|error| Failure::cannot("make a temporary folder", error))
    }

    /// Lets an OpenSSH command have the passphrases and the password, for as long as the result lives.
    pub fn answer(&self, command: &mut Command, password: Option<&Secret>) -> Result<Option<PipeReader>, Failure> {
        let passphrases = self.keyring.passphrases.iter();
        let mut answers: Vec<_> = passphrases
            .map(|(path, secret)| (format!("key '{:.100}'", path.to_string_lossy()), secret.clone()))
            .collect();
        answers.extend(
            password.iter().flat_map(|&secret| ["assword:", "assword for"].map(|text| (text.into(), secret.clone()))),
        );
        if answers.is_empty() {
            return Ok(None);
        }
        self.scratch()?.answer(command, &answers).map(Some).map_err(|error| Failure::cannot("answer ssh", &error))
    }

    /// gapcheck's own options for an OpenSSH login with these settings.
    pub fn overrides(&self, options: &SshOptions, timeout: Duration) -> Vec<String> {
        let mut overrides = vec![format!("ConnectTimeout={}", timeout.as_secs()), "UpdateHostKeys=no".into()];
        if options.host_key_checking() == HostKeyChecking::Strict {
            let checking = if self.accept_new_host_keys { "accept-new" } else { "yes" };
            overrides.push(format!("StrictHostKeyChecking={checking}"));
        }
        overrides
    }

    pub fn jump_overrides(&self, jump: &JumpHost, timeout: Duration) -> Result<Vec<String>, Failure> {
        Ok(self.overrides(&self.options(&jump.program, &jump.args, &jump.host)?, timeout))
    }

    /// Logs in to the jump host on first use. There is no master of gapcheck's when the user has one running.
    pub fn master(
        &self,
        jump: &JumpHost,
        password: Option<&Secret>,
        timeout: Duration,
        patience: Duration,
    ) -> Arc<Result<Option<Master>, Failure>> {
        self.masters.get(jump, || {
            if jump.has_users_master(Instant::now() + timeout) {
                return Ok(None);
            }
            let socket = self.scratch()?.new_socket_path();
            let mut command = jump.master_command(&self.jump_overrides(jump, timeout)?, &socket);
            let _answers = self.answer(&mut command, password)?;
            Master::start(jump, command, socket, patience).map(Some)
        })
    }
}

/// Only a refusal holds for every host. A time-out may be this one's, whose name a `Match exec` looks up.
fn vet(program: &str, args: &SshArgs, host: &str) -> Result<(), Failure> {
    match openssh::dump_options(program, args, host, Instant::now() + DUMP_WAIT) {
        Err(refusal) if refusal.stage == Stage::Options => Err(refusal),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_hosts_ssh_that_gives_no_answer_costs_no_other_its_options() {
        let (shared, args) = (Shared::default(), SshArgs { config_file: Some("none".into()), ..SshArgs::default() });
        let no_program = tempfile::NamedTempFile::new().unwrap();
        drop(shared.options(no_program.path().to_str().unwrap(), &args, "n1"));
        assert!(shared.options("/nonexistent/ssh", &args, "n2").is_ok());
    }
}
