//! Everything about reaching one node, resolved as Ansible would.

use std::path::PathBuf;
use std::time::Duration;

use super::escalation::Become;
use super::facts::Method;
use super::settings;
use super::settings::{Found, Settings};
use crate::inventory::{AnsibleConfig, Inventory, expand_home};
use crate::transport::{Destination, SshArgs};
use crate::util::shell::quote_all;

const DEFAULT_TIMEOUT_S: u16 = 10;
/// kubespray reaches every other host through the host of this name.
const BASTION: &str = "bastion";

#[derive(clap::Args, Clone, Default)]
pub struct AccessFlags {
    /// Log in as this user, where the inventory names none
    #[arg(short, long, value_name = "USER")]
    pub user: Option<String>,
    /// Log in with this key, where the inventory names none
    #[arg(long, alias = "key-file", value_name = "FILE")]
    pub private_key: Option<PathBuf>,
    /// Ask for the SSH password
    #[arg(short = 'k', long)]
    pub ask_pass: bool,
    /// Ask for the sudo or su password
    #[arg(short = 'K', long)]
    pub ask_become_pass: bool,
    /// Give up on a node that does not answer after this long [default: as in ansible.cfg, or 10]
    #[arg(short = 'T', long, value_name = "SECONDS", value_parser = clap::value_parser!(u16).range(1..))]
    pub timeout: Option<u16>,
    /// Add unknown host keys to known_hosts; a changed key still fails
    #[arg(long)]
    pub accept_new_host_keys: bool,
}

pub struct Login {
    pub(super) destination: Destination,
    pub(super) escalation: Become,
    port: Option<u16>,
    /// No other place is named for Ansible's temporary files.
    pub(super) works_in_home: bool,
    pub(super) asks_password: bool,
    pub(super) asks_become_password: bool,
}

impl Login {
    pub fn resolve(
        host: &str,
        inventory: &Inventory,
        config: &AnsibleConfig,
        flags: &AccessFlags,
    ) -> Result<Login, String> {
        let settings = Settings { vars: inventory.vars(host), config };
        let connection = settings.text(&settings::CONNECTION)?;
        let connection = connection.as_deref().map(plugin_name);
        let is_local = match connection {
            None | Some("ssh" | "smart" | "paramiko" | "paramiko_ssh" | "mitogen_ssh") => false,
            Some("local" | "mitogen_local") => true,
            Some(other) => return Err(format!("ansible_connection is {other:?}; gapcheck speaks ssh and local")),
        };
        let timeout = settings.number(&settings::TIMEOUT, flags.timeout)?.unwrap_or(DEFAULT_TIMEOUT_S);
        let mut destination = Destination {
            is_local,
            is_paramiko: matches!(connection, Some("paramiko" | "paramiko_ssh")),
            host: address(&settings, host)?,
            timeout: Duration::from_secs(timeout.into()),
            ..Destination::default()
        };
        let port = if is_local { None } else { settings.number(&settings::PORT, None)? };
        if !is_local {
            let has_bastion = host != BASTION && inventory.groups_of(BASTION).contains(&"all");
            let bastion = has_bastion.then(|| Settings { vars: inventory.vars(BASTION), config });
            add_ssh_settings(&mut destination, &settings, bastion.as_ref(), port, flags)?;
        }
        Ok(Self {
            destination,
            escalation: resolve_become(&settings, is_local)?,
            port,
            works_in_home: settings.text(&settings::REMOTE_TMP).is_ok_and(|folder| {
                folder.is_none_or(|folder| folder.ends_with("/.ansible/tmp") && folder.starts_with(['~', '$']))
            }),
            asks_password: !is_local && (flags.ask_pass || settings.switch(&settings::ASK_PASS)? == Some(true)),
            asks_become_password: flags.ask_become_pass || settings.switch(&settings::ASK_BECOME_PASS)? == Some(true),
        })
    }

    /// As the inventory gives it; an ssh configuration file may still map it to another.
    pub fn address(&self) -> &str {
        &self.destination.host
    }

    pub fn port(&self) -> Option<u16> {
        self.port
    }

    pub fn is_local(&self) -> bool {
        self.destination.is_local
    }

    /// Whether the SSH login has a password, from the inventory or from `-k`.
    pub fn uses_password(&self) -> bool {
        self.destination.password.is_some() || self.asks_password
    }
}

fn plugin_name(name: &str) -> &str {
    name.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.")
}

fn address(settings: &Settings, host: &str) -> Result<String, String> {
    let address = settings.text(&settings::ADDRESS)?.unwrap_or_else(|| host.to_owned());
    let address = address.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(&address);
    if address.starts_with('-') || address.contains(|c: char| c.is_control() || " '\"`$\\;&<>|(){}".contains(c)) {
        return Err(format!("{address:?} is not a host name or an address"));
    }
    Ok(address.to_owned())
}

/// In the order of Ansible's command line, since the first value of an option wins.
fn add_ssh_settings(
    destination: &mut Destination,
    settings: &Settings,
    bastion: Option<&Settings>,
    port: Option<u16>,
    flags: &AccessFlags,
) -> Result<(), String> {
    let add_text = |args: &mut SshArgs, found: Option<Found>| {
        found.map_or(Ok(()), |found| args.add_text(&found.text).map_err(|cause| format!("{}: {cause}", found.name)))
    };
    let args = &mut destination.args;
    add_text(args, settings.find(&settings::SSH_ARGS, None)?)?;
    if settings.switch(&settings::HOST_KEY_CHECKING)? == Some(false) {
        args.add_option("StrictHostKeyChecking", "no");
    }
    if let Some(port) = port {
        args.add_option("Port", &port.to_string());
    }
    let key_file = key_file(settings, flags)?;
    if let Some(key_file) = &key_file {
        args.add_word_option("IdentityFile", key_file);
    }
    let user = user(settings, flags)?;
    if let Some(user) = &user {
        args.add_word_option("User", user);
    }
    destination.password = settings.secret(&settings::PASSWORD)?;
    destination.jump_password = destination.password.clone();
    match bastion {
        Some(bastion) if settings.variable(&settings::SSH_COMMON_ARGS)?.is_none() => {
            let command = bastion_command(bastion, key_file, flags).map_err(|cause| format!("{BASTION}: {cause}"))?;
            args.add_option("ProxyCommand", &command);
            destination.jump_password = bastion.secret(&settings::PASSWORD)?;
        }
        _ => add_text(args, settings.find(&settings::SSH_COMMON_ARGS, None)?)?,
    }
    add_text(args, settings.find(&settings::SSH_EXTRA_ARGS, None)?)?;
    destination.program = settings.text(&settings::SSH_PROGRAM)?.filter(|program| program != "ssh");
    if let Some(key) = settings.secret(&settings::KEY)? {
        destination.inline_key = Some((key, settings.secret(&settings::KEY_PASSPHRASE)?));
    }
    Ok(())
}

fn user(settings: &Settings, flags: &AccessFlags) -> Result<Option<String>, String> {
    user_name(settings.find(&settings::USER, flags.user.clone())?)
}

fn user_name(found: Option<Found>) -> Result<Option<String>, String> {
    match found {
        Some(Found { name, text }) if text.starts_with('-') || text.contains(char::is_control) => {
            Err(format!("{name} is {text:?}, which is not a user name"))
        }
        found => Ok(found.map(|found| found.text).filter(|user| !user.is_empty())),
    }
}

fn key_file(settings: &Settings, flags: &AccessFlags) -> Result<Option<String>, String> {
    let in_config = || settings.config.get_path("defaults", "private_key_file", &["ANSIBLE_PRIVATE_KEY_FILE"]);
    let path = settings.text(&settings::KEY_FILE)?.map(PathBuf::from).or_else(|| flags.private_key.clone());
    // Ansible expands `~` itself, and goes by `$HOME`.
    let path = path.or_else(in_config).map(|path| expand_home(&path.to_string_lossy()));
    Ok(path.map(|path| path.to_string_lossy().into_owned()))
}

/// What kubespray's defaults amount to. They do not check the bastion's own host key.
fn bastion_command(bastion: &Settings, key_file: Option<String>, flags: &AccessFlags) -> Result<String, String> {
    let unchecked = "ssh -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null";
    let port = bastion.number(&settings::PORT, None)?.map(|port| ["-p".to_owned(), port.to_string()]);
    let user = user(bastion, flags)?.map(|user| ["-l".to_owned(), user]);
    let keys = [self::key_file(bastion, flags)?, key_file].map(|file| file.map(|file| ["-i".to_owned(), file]));
    let mut words: Vec<String> = [port, user].into_iter().chain(keys).flatten().flatten().collect();
    words.push(address(bastion, BASTION)?);
    Ok(format!("{unchecked} -W [%h]:%p {}", quote_all(&words).replace('%', "%%")))
}

fn resolve_become(settings: &Settings, is_local: bool) -> Result<Become, String> {
    let is_on = settings.switch(&settings::BECOME)?.unwrap_or(true);
    let (method, sources) = match settings.text(&settings::BECOME_METHOD)?.as_deref().map(plugin_name) {
        Some("su") => (Method::Su, &settings::SU),
        Some(other) if other != "sudo" && is_on => {
            return Err(format!("ansible_become_method is {other:?}; gapcheck knows sudo and su"));
        }
        _ => (Method::Sudo, &settings::SUDO),
    };
    let pipelining = settings.switch(&settings::PIPELINING)?.unwrap_or(false);
    Ok(Become {
        is_on,
        method,
        user: user_name(settings.find(&sources.user, None)?)?.unwrap_or_else(|| "root".into()),
        program: settings.words(&sources.program)?.filter(|words| !words.is_empty()),
        flags: settings.words(&sources.flags)?,
        password: settings.secret(&sources.password)?,
        shell: settings.text(&settings::SHELL)?.unwrap_or_else(|| "/bin/sh".into()),
        pipelining,
        // A local task inherits the terminal that Ansible runs in.
        ansible_has_tty: is_local || (!pipelining && settings.switch(&settings::USE_TTY)?.unwrap_or(true)),
    })
}
