//! Everything about reaching one node, resolved as Ansible would.

use std::path::PathBuf;
use std::time::Duration;

use super::Inventory;
use super::login_settings::{self as settings, Found, Settings};
use super::password_files::Passwords;
use crate::access::{EscalationSettings, Login, Method};
use crate::input::text::expand_home;
use crate::input::{AccessFlags, LoginDefaults};
use crate::transport::{Destination, SshArgs, ensure_host};
use crate::util::shell::quote_all;

const DEFAULT_TIMEOUT_S: u16 = 10;
/// Below the user's home.
const DEFAULT_REMOTE_TMP: &str = ".ansible/tmp";
const DEFAULT_SUDO_FLAGS: [&str; 3] = ["-H", "-S", "-n"];

/// The inventory's host through which the installer reaches the others.
struct JumpHost<'a> {
    name: &'a str,
    settings: Settings<'a>,
}

pub fn resolve(
    host: &str,
    inventory: &Inventory,
    defaults: &LoginDefaults,
    flags: &AccessFlags,
    passwords: &Passwords,
) -> Result<Login, String> {
    let settings_of = |host| Settings { vars: inventory.vars(host), config: &inventory.config };
    let settings = settings_of(host);
    let connection = settings.text_or_flag(&settings::CONNECTION, &flags.connection)?;
    let connection = connection.as_deref().map(plugin_name);
    let is_local = match connection {
        None | Some("ssh" | "smart" | "paramiko" | "paramiko_ssh" | "mitogen_ssh") => false,
        Some("local" | "mitogen_local") => true,
        Some(other) => return Err(format!("ansible_connection is {other:?}; gapcheck speaks ssh and local")),
    };
    let timeout = settings.number(&settings::TIMEOUT, flags.timeout)?.unwrap_or(DEFAULT_TIMEOUT_S);
    let mut destination = Destination {
        is_local,
        installer_has_own_client: matches!(connection, Some("paramiko" | "paramiko_ssh")),
        host: address(&settings, host)?,
        timeout: Duration::from_secs(timeout.into()),
        password: passwords.login.clone().filter(|_| !is_local),
        ..Destination::default()
    };
    let port = if is_local { None } else { settings.number(&settings::PORT, None)? };
    if !is_local {
        let jump_host = defaults
            .jump_host
            .as_deref()
            .filter(|name| *name != host && inventory.data.graph.hosts.contains_key(*name));
        let jump_host = jump_host.map(|name| JumpHost { name, settings: settings_of(name) });
        add_ssh_settings(&mut destination, &settings, jump_host.as_ref(), port, flags)?;
    }
    let works_in_home = settings.text(&settings::REMOTE_TMP).is_ok_and(|folder| {
        folder
            .is_none_or(|folder| folder.ends_with(&format!("/{DEFAULT_REMOTE_TMP}")) && folder.starts_with(['~', '$']))
    });
    let escalation = escalation(&settings, defaults, flags, is_local)?;
    Ok(Login {
        destination,
        escalation: EscalationSettings { password: escalation.password.or(passwords.escalation.clone()), ..escalation },
        port,
        folder_in_home: works_in_home.then_some(DEFAULT_REMOTE_TMP),
        asks_password: !is_local && (flags.ask_pass || settings.switch(&settings::ASK_PASS)? == Some(true)),
        asks_become_password: flags.ask_become_pass || settings.switch(&settings::ASK_BECOME_PASS)? == Some(true),
        ..Login::default()
    })
}

fn plugin_name(name: &str) -> &str {
    name.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.")
}

fn address(settings: &Settings, host: &str) -> Result<String, String> {
    let address = settings.text(&settings::ADDRESS)?.unwrap_or_else(|| host.to_owned());
    let address = address.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(&address);
    ensure_host(address)?;
    Ok(address.to_owned())
}

/// In the order of Ansible's command line, since the first value of an option wins.
fn add_ssh_settings(
    destination: &mut Destination,
    settings: &Settings,
    jump_host: Option<&JumpHost>,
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
    destination.password = settings.secret(&settings::PASSWORD)?.or(destination.password.take());
    if destination.password.is_none() && !flags.ask_pass && settings.switch(&settings::ASK_PASS)? != Some(true) {
        args.add_option("PreferredAuthentications", "gssapi-with-mic,gssapi-keyex,hostbased,publickey");
    }
    if let Some(user) = user(settings, flags)? {
        args.add_word_option("User", &user);
    }
    destination.jump_password = destination.password.clone();
    match jump_host {
        Some(jump_host) if settings.variable(&settings::SSH_COMMON_ARGS)?.is_none() => {
            let command =
                proxy_command(jump_host, key_file, flags).map_err(|cause| format!("{}: {cause}", jump_host.name))?;
            args.add_option("ProxyCommand", &command);
            destination.jump_password = jump_host.settings.secret(&settings::PASSWORD)?;
        }
        _ => add_text(args, settings.find(&settings::SSH_COMMON_ARGS, flags.ssh_common_args.clone())?)?,
    }
    add_text(args, settings.find(&settings::SSH_EXTRA_ARGS, flags.ssh_extra_args.clone())?)?;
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

/// What kubespray's defaults amount to. They do not check the jump host's own host key.
fn proxy_command(
    JumpHost { name, settings }: &JumpHost,
    key_file: Option<String>,
    flags: &AccessFlags,
) -> Result<String, String> {
    let unchecked = "ssh -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null";
    let port = settings.number(&settings::PORT, None)?.map(|port| ["-p".to_owned(), port.to_string()]);
    let user = user(settings, flags)?.map(|user| ["-l".to_owned(), user]);
    let keys = [self::key_file(settings, flags)?, key_file].map(|file| file.map(|file| ["-i".to_owned(), file]));
    let mut words: Vec<String> = [port, user].into_iter().chain(keys).flatten().flatten().collect();
    words.push(address(settings, name)?);
    Ok(format!("{unchecked} -W [%h]:%p {}", quote_all(&words).replace('%', "%%")))
}

fn escalation(
    settings: &Settings,
    defaults: &LoginDefaults,
    flags: &AccessFlags,
    is_local: bool,
) -> Result<EscalationSettings, String> {
    let is_on = settings.switch(&settings::BECOME)?.unwrap_or(true);
    let (method, sources) =
        match settings.text_or_flag(&settings::BECOME_METHOD, &flags.become_method)?.as_deref().map(plugin_name) {
            Some("su") => (Method::Su, &settings::SU),
            Some(other) if other != "sudo" && is_on => {
                return Err(format!("ansible_become_method is {other:?}; gapcheck knows sudo and su"));
            }
            _ => (Method::Sudo, &settings::SUDO),
        };
    let pipelining = settings.switch(&settings::PIPELINING)?.unwrap_or(defaults.pipelining);
    let default_flags =
        || if method == Method::Sudo { DEFAULT_SUDO_FLAGS.map(String::from).into() } else { Vec::new() };
    let becomes = user_name(settings.find(&sources.user, flags.become_user.clone())?)?.unwrap_or_else(|| "root".into());
    // Ansible goes by the name that it was given, and does not know who ssh logs in as.
    let is_named_so = is_local || user(settings, flags)?.is_some_and(|user| user == becomes);
    let timeout = settings.number(&settings::TIMEOUT, None)?.filter(|_| flags.timeout.is_none() && !is_local);
    Ok(EscalationSettings {
        is_on,
        method,
        user: becomes,
        even_as_root: !is_named_so || settings.switch(&settings::BECOME_SAME_USER)? == Some(true),
        installer_waits: timeout.map(|seconds| Duration::from_secs(seconds.into()) + EscalationSettings::GRACE),
        program: settings
            .words(&sources.program)?
            .filter(|words| !words.is_empty())
            .unwrap_or_else(|| vec![method.name().into()]),
        flags: settings.words(&sources.flags)?.unwrap_or_else(default_flags),
        password: settings.secret(&sources.password)?,
        shell: settings.text(&settings::SHELL)?.unwrap_or_else(|| "/bin/sh".into()),
        pipelining,
        // A local task inherits the terminal that Ansible runs in.
        installer_has_tty: is_local || (!pipelining && settings.switch(&settings::USE_TTY)?.unwrap_or(true)),
        ..EscalationSettings::default()
    })
}
