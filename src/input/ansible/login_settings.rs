//! Where Ansible looks for each connection setting.

use serde_json::Value;

use super::config::AnsibleConfig;
use crate::input::{HostVars, truthy};
use crate::util::secret::Secret;

/// Variables beat flags, which beat the environment, which beats `ansible.cfg`. Each list has its winner first.
pub struct Setting {
    variables: &'static [&'static str],
    environment: &'static [&'static str],
    /// `section.key`
    keys: &'static [&'static str],
}

const fn setting(
    variables: &'static [&'static str],
    environment: &'static [&'static str],
    keys: &'static [&'static str],
) -> Setting {
    Setting { variables, environment, keys }
}

pub const CONNECTION: Setting = setting(&["ansible_connection"], &["ANSIBLE_TRANSPORT"], &["defaults.transport"]);
pub const ADDRESS: Setting = setting(&["ansible_ssh_host", "ansible_host"], &[], &[]);
pub const PORT: Setting =
    setting(&["ansible_ssh_port", "ansible_port"], &["ANSIBLE_REMOTE_PORT"], &["defaults.remote_port"]);
pub const USER: Setting =
    setting(&["ansible_ssh_user", "ansible_user"], &["ANSIBLE_REMOTE_USER"], &["defaults.remote_user"]);
pub const PASSWORD: Setting = setting(&["ansible_ssh_password", "ansible_ssh_pass", "ansible_password"], &[], &[]);
pub const REMOTE_TMP: Setting =
    setting(&["ansible_remote_tmp"], &["ANSIBLE_REMOTE_TMP", "ANSIBLE_REMOTE_TEMP"], &["defaults.remote_tmp"]);
pub const ASK_PASS: Setting = setting(&[], &["ANSIBLE_ASK_PASS"], &["defaults.ask_pass"]);
pub const ASK_BECOME_PASS: Setting =
    setting(&[], &["ANSIBLE_BECOME_ASK_PASS"], &["privilege_escalation.become_ask_pass"]);
pub const KEY_FILE: Setting = setting(&["ansible_ssh_private_key_file", "ansible_private_key_file"], &[], &[]);
pub const KEY: Setting = setting(&["ansible_ssh_private_key", "ansible_private_key"], &["ANSIBLE_PRIVATE_KEY"], &[]);
pub const KEY_PASSPHRASE: Setting = setting(
    &["ansible_ssh_private_key_passphrase", "ansible_private_key_passphrase"],
    &["ANSIBLE_PRIVATE_KEY_PASSPHRASE"],
    &[],
);
pub const HOST_KEY_CHECKING: Setting = setting(
    &["ansible_ssh_host_key_checking", "ansible_host_key_checking"],
    &["ANSIBLE_SSH_HOST_KEY_CHECKING", "ANSIBLE_HOST_KEY_CHECKING"],
    &["ssh_connection.host_key_checking", "defaults.host_key_checking"],
);
pub const TIMEOUT: Setting = setting(
    &["ansible_ssh_timeout", "ansible_timeout"],
    &["ANSIBLE_SSH_TIMEOUT", "ANSIBLE_TIMEOUT"],
    &["ssh_connection.timeout", "defaults.timeout"],
);
pub const SSH_ARGS: Setting = setting(&["ansible_ssh_args"], &["ANSIBLE_SSH_ARGS"], &["ssh_connection.ssh_args"]);
pub const SSH_COMMON_ARGS: Setting =
    setting(&["ansible_ssh_common_args"], &["ANSIBLE_SSH_COMMON_ARGS"], &["ssh_connection.ssh_common_args"]);
pub const SSH_EXTRA_ARGS: Setting =
    setting(&["ansible_ssh_extra_args"], &["ANSIBLE_SSH_EXTRA_ARGS"], &["ssh_connection.ssh_extra_args"]);
pub const SSH_PROGRAM: Setting =
    setting(&["ansible_ssh_executable"], &["ANSIBLE_SSH_EXECUTABLE"], &["ssh_connection.ssh_executable"]);
pub const PIPELINING: Setting = setting(
    &["ansible_ssh_pipelining", "ansible_pipelining"],
    &["ANSIBLE_SSH_PIPELINING", "ANSIBLE_PIPELINING"],
    &["ssh_connection.pipelining", "connection.pipelining", "defaults.pipelining"],
);
pub const USE_TTY: Setting = setting(&["ansible_ssh_use_tty"], &["ANSIBLE_SSH_USETTY"], &["ssh_connection.usetty"]);
pub const SHELL: Setting = setting(&["ansible_shell_executable"], &["ANSIBLE_EXECUTABLE"], &["defaults.executable"]);
/// Only the variable counts: a play's `become: true` overrides `ansible.cfg`.
pub const BECOME: Setting = setting(&["ansible_become"], &[], &[]);
pub const BECOME_SAME_USER: Setting =
    setting(&[], &["ANSIBLE_BECOME_ALLOW_SAME_USER"], &["privilege_escalation.become_allow_same_user"]);
pub const BECOME_METHOD: Setting =
    setting(&["ansible_become_method"], &["ANSIBLE_BECOME_METHOD"], &["privilege_escalation.become_method"]);

pub struct BecomeSettings {
    pub user: Setting,
    pub program: Setting,
    pub flags: Setting,
    pub password: Setting,
}

macro_rules! become_settings {
    ($name:literal, $upper:literal) => {
        BecomeSettings {
            user: setting(
                &[concat!("ansible_", $name, "_user"), "ansible_become_user"],
                &[concat!("ANSIBLE_", $upper, "_USER"), "ANSIBLE_BECOME_USER"],
                &[concat!($name, "_become_plugin.user"), "privilege_escalation.become_user"],
            ),
            program: setting(
                &[concat!("ansible_", $name, "_exe"), "ansible_become_exe"],
                &[concat!("ANSIBLE_", $upper, "_EXE"), "ANSIBLE_BECOME_EXE"],
                &[concat!($name, "_become_plugin.executable"), "privilege_escalation.become_exe"],
            ),
            flags: setting(
                &[concat!("ansible_", $name, "_flags"), "ansible_become_flags"],
                &[concat!("ANSIBLE_", $upper, "_FLAGS"), "ANSIBLE_BECOME_FLAGS"],
                &[concat!($name, "_become_plugin.flags"), "privilege_escalation.become_flags"],
            ),
            password: setting(
                &[concat!("ansible_", $name, "_pass"), "ansible_become_pass", "ansible_become_password"],
                &[concat!("ANSIBLE_", $upper, "_PASS"), "ANSIBLE_BECOME_PASS"],
                &[concat!($name, "_become_plugin.password")],
            ),
        }
    };
}

pub const SUDO: BecomeSettings = become_settings!("sudo", "SUDO");
pub const SU: BecomeSettings = become_settings!("su", "SU");

pub fn is_login_password(variable: &str) -> bool {
    PASSWORD.variables.contains(&variable)
}

pub fn is_become_password(variable: &str) -> bool {
    [SUDO, SU].iter().any(|method| method.password.variables.contains(&variable))
}

/// A setting's value, with the name under which it was found. Errors give the name, and never a secret's value.
pub struct Found {
    pub name: &'static str,
    pub text: String,
}

pub struct Settings<'a> {
    pub vars: HostVars,
    pub config: &'a AnsibleConfig,
}

impl Settings<'_> {
    pub fn variable(&self, setting: &Setting) -> Result<Option<Found>, String> {
        for &name in setting.variables {
            let text = match self.vars.get(name).map_err(|error| error.to_string())? {
                None | Some(Value::Null) => continue,
                Some(Value::String(text)) => text,
                Some(Value::Number(number)) => number.to_string(),
                Some(Value::Bool(flag)) => if flag { "True" } else { "False" }.to_owned(),
                Some(_) => return Err(format!("{name} is a list or a mapping where text is needed; put it in quotes")),
            };
            return Ok(Some(Found { name, text }));
        }
        Ok(None)
    }

    pub fn find(&self, setting: &Setting, flag: Option<String>) -> Result<Option<Found>, String> {
        let in_file = |&name: &&'static str| {
            let (section, key) = name.split_once('.')?;
            Some(Found { name: key, text: self.config.get(section, key, &[])? })
        };
        let in_environment = |&name: &&'static str| Some(Found { name, text: std::env::var(name).ok()? });
        Ok((self.variable(setting)?)
            .or(flag.map(|text| Found { name: "the flag", text }))
            .or_else(|| setting.environment.iter().find_map(in_environment))
            .or_else(|| setting.keys.iter().find_map(in_file)))
    }

    /// Empty text counts as no value.
    pub fn text(&self, setting: &Setting) -> Result<Option<String>, String> {
        self.text_or_flag(setting, &None)
    }

    pub fn text_or_flag(&self, setting: &Setting, flag: &Option<String>) -> Result<Option<String>, String> {
        Ok(self.find(setting, flag.clone())?.map(|found| found.text).filter(|text| !text.is_empty()))
    }

    pub fn secret(&self, setting: &Setting) -> Result<Option<Secret>, String> {
        Ok(self.text(setting)?.map(Secret::new))
    }

    /// Like Ansible, takes anything that is not clearly true as false.
    pub fn switch(&self, setting: &Setting) -> Result<Option<bool>, String> {
        Ok(self.text(setting)?.map(|text| truthy(&Value::String(text)) == Some(true)))
    }

    pub fn number(&self, setting: &Setting, flag: Option<u16>) -> Result<Option<u16>, String> {
        let found = self.find(setting, flag.map(|number| number.to_string()))?;
        let parse = |Found { name, text }| {
            let number = text.trim().parse().ok().filter(|&number| number > 0);
            number.ok_or_else(|| format!("{name} is {text:?}, which is not a number from 1 to 65535"))
        };
        found.filter(|found| !found.text.is_empty()).map(parse).transpose()
    }

    pub fn words(&self, setting: &Setting) -> Result<Option<Vec<String>>, String> {
        let split = |Found { name, text }| shlex::split(&text).ok_or_else(|| format!("{name} has an unclosed quote"));
        self.find(setting, None)?.map(split).transpose()
    }
}
