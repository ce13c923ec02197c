//! How each installer's own SSH client logs in and becomes root.

use std::net::IpAddr;
use std::time::Duration;

use nix::ifaddrs::getifaddrs;

use crate::access::{EscalationSettings, Login, Method};
use crate::input::AccessFlags;
use crate::input::text::expand_home;
use crate::transport::{Destination, SshArgs, ensure_host};
use crate::util::secret::Secret;
use crate::util::shell::quote_all;

const DEFAULT_TIMEOUT_S: u16 = 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Client {
    #[default]
    KubeKey,
    Sealos,
    /// k0sctl's `ssh`, a library that reads `~/.ssh/config`.
    K0sctl,
    /// k0sctl's `openSSH`.
    OpenSsh,
}

/// What the file says about reaching one host.
#[derive(Clone, Default)]
pub struct Access {
    pub client: Client,
    pub is_local: bool,
    pub address: String,
    pub port: Option<u16>,
    pub user: Option<String>,
    pub password: Option<Secret>,
    pub key_files: Vec<String>,
    /// Tried where neither the file nor a flag names a key.
    pub usual_keys: Vec<String>,
    pub inline_key: Option<(Secret, Option<Secret>)>,
    pub timeout_s: Option<u16>,
    pub config_file: Option<String>,
    pub options: Vec<(String, String)>,
    pub bastion: Option<Box<Access>>,
    /// Why gapcheck cannot log in as the installer will.
    pub obstacle: Option<String>,
}

impl Access {
    pub fn login(&self, flags: &AccessFlags) -> Result<Login, String> {
        self.obstacle.clone().map_or(Ok(()), Err)?;
        ensure_host(&self.address)?;
        let is_k0sctl = matches!(self.client, Client::K0sctl | Client::OpenSsh);
        let user = self.user.clone().or_else(|| flags.user.clone());
        let user = user.or_else(|| (self.client != Client::OpenSsh).then(|| "root".to_owned()));
        if let Some(user) = user.as_ref().filter(|user| user.starts_with('-') || user.contains(char::is_control)) {
            return Err(format!("{user:?} is not a user name"));
        }
        let copies_through_sudo = self.client == Client::Sealos && !self.is_local && user.as_deref() != Some("root");
        let destination = Destination {
            is_local: self.is_local,
            host: self.address.clone(),
            args: self.arguments(user.as_deref(), flags)?,
            installer_has_own_client: self.client != Client::OpenSsh,
            needs_terminal: !is_k0sctl,
            needs_sftp: !is_k0sctl && !copies_through_sudo,
            timeout: Duration::from_secs(flags.timeout.or(self.timeout_s).unwrap_or(DEFAULT_TIMEOUT_S).into()),
            password: self.password.clone(),
            inline_key: self.inline_key.clone(),
            ..Destination::default()
        };
        let sudo_flags: &[&str] = if is_k0sctl { &["-n"] } else { &["-E", "-S", "-n"] };
        let escalation = EscalationSettings {
            is_on: true,
            method: Method::Sudo,
            user: "root".into(),
            program: vec!["sudo".into()],
            flags: sudo_flags.iter().map(|flag| flag.to_string()).collect(),
            password: self.password.clone(),
            shell: if is_k0sctl { "/bin/sh" } else { "/bin/bash" }.into(),
            pipelining: false,
            installer_has_tty: !is_k0sctl && !copies_through_sudo,
            even_as_root: self.client == Client::KubeKey && !self.is_local,
            installer_waits: None,
            knows_only_default_prompt: !is_k0sctl,
            copies_through_sudo,
        };
        // Only these installers take a password, and theirs serves sudo too.
        let asks = !is_k0sctl && self.password.is_none() && (flags.ask_pass || flags.ask_become_pass);
        let (asks_password, asks_become_password) = (asks && flags.ask_pass && !self.is_local, asks);
        Ok(Login { destination, escalation, port: self.port, asks_password, asks_become_password, ..Login::default() })
    }

    /// The first value of an option wins.
    fn arguments(&self, user: Option<&str>, flags: &AccessFlags) -> Result<SshArgs, String> {
        let mut args = SshArgs::default();
        // With 22, k0sctl takes the port from ~/.ssh/config.
        if let Some(port) = self.port.filter(|port| *port != 22 || self.client != Client::K0sctl) {
            args.add_option("Port", &port.to_string());
        }
        user.into_iter().for_each(|user| args.add_word_option("User", user));
        let of_flag = Vec::from_iter(flags.private_key.iter().map(|path| path.to_string_lossy().into_owned()));
        let keys = [&self.key_files, &of_flag, &self.usual_keys].into_iter().find(|keys| !keys.is_empty());
        keys.into_iter().flatten().for_each(|path| args.add_word_option("IdentityFile", path));
        self.options.iter().for_each(|(keyword, value)| args.add_option(keyword, value));
        if let Some(bastion) = &self.bastion {
            args.add_option("ProxyCommand", &bastion.proxy_command()?);
        }
        match self.client {
            Client::KubeKey | Client::Sealos => {
                args.add_text("-F none -o StrictHostKeyChecking=no -o IdentityAgent=none -o IdentitiesOnly=yes")?;
                args.add_text("-o UserKnownHostsFile=/dev/null -o GlobalKnownHostsFile=/dev/null")?;
                args.add_option("KbdInteractiveAuthentication", "no");
                if keys.is_none() && self.inline_key.is_none() {
                    args.add_option("PubkeyAuthentication", "no");
                }
            }
            Client::K0sctl => args.add_text(&remembering_nothing())?,
            Client::OpenSsh => {
                let file = self.config_file.iter().flat_map(|file| ["-F".to_owned(), file.clone()]);
                args.add_text(&quote_all(&Vec::from_iter(file)))?;
                args.add_option("StrictHostKeyChecking", "no");
            }
        }
        Ok(args)
    }

    fn proxy_command(&self) -> Result<String, String> {
        ensure_host(&self.address).map_err(|cause| format!("the bastion: {cause}"))?;
        let port = self.port.map(|port| ["-p".to_owned(), port.to_string()]);
        let user = ["-l".to_owned(), self.user.clone().unwrap_or_else(|| "root".into())];
        let keys = self.key_files.iter().map(|file| ["-i".to_owned(), file.clone()]);
        let words: Vec<String> =
            port.into_iter().chain([user]).chain(keys).flatten().chain([self.address.clone()]).collect();
        let rest = format!("{} {}", remembering_nothing(), quote_all(&words));
        Ok(format!("ssh -W [%h]:%p {}", rest.replace('%', "%%")))
    }
}

/// k0sctl accepts an unknown host key, and refuses a changed one. New keys go to the first file.
fn remembering_nothing() -> String {
    let file = std::env::var("SSH_KNOWN_HOSTS").unwrap_or_else(|_| in_home("~/.ssh/known_hosts"));
    let files = format!("UserKnownHostsFile=/dev/null \"{}\"", if file.is_empty() { "/dev/null" } else { &file });
    quote_all(&["-o".to_owned(), "StrictHostKeyChecking=accept-new".into(), "-o".into(), files])
}

/// Go goes by `$HOME`, where OpenSSH would not.
pub fn in_home(path: &str) -> String {
    expand_home(path).to_string_lossy().into_owned()
}

/// Whether this machine has the address.
pub fn is_own_address(text: &str) -> bool {
    let Ok(address) = text.parse::<IpAddr>() else { return false };
    let mut own = getifaddrs().into_iter().flatten().filter_map(|interface| interface.address);
    own.any(|own| {
        own.as_sockaddr_in().is_some_and(|it| address == it.ip())
            || own.as_sockaddr_in6().is_some_and(|it| address == it.ip())
    })
}
