//! The ssh options in effect for one host.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use nix::unistd::{User, getuid};

use super::failure::{Failure, Stage};
use super::ssh_args::{SshArgs, split_option};

/// Options that change neither where a login goes nor who gets in.
const IMMATERIAL: &str = "addkeystoagent casignaturealgorithms checkhostip \
    ciphers compression connectionattempts controlmaster controlpath controlpersist forwardx11 forwardx11trusted \
    gssapiauthentication gssapidelegatecredentials gssapikexalgorithms gssapikeyexchange hashknownhosts \
    hostbasedacceptedalgorithms hostkeyalgorithms ipqos kexalgorithms loglevel macs protocol \
    pubkeyacceptedalgorithms pubkeyacceptedkeytypes requesttty requiredrsasize sendenv serveralivecountmax \
    serveraliveinterval tcpkeepalive updatehostkeys visualhostkey";
/// Options that gapcheck applies by itself.
const UNDERSTOOD: &str = "addressfamily batchmode certificatefile challengeresponseauthentication connecttimeout \
    forwardagent globalknownhostsfile hostkeyalias hostname identitiesonly identityagent identityfile \
    kbdinteractiveauthentication numberofpasswordprompts passwordauthentication port preferredauthentications \
    proxycommand proxyjump pubkeyauthentication stricthostkeychecking user userknownhostsfile";
/// Options that, once switched on, only OpenSSH can honour.
const OPENSSH_ONLY: &str = "bindaddress bindinterface canonicalizehostname hostbasedauthentication knownhostscommand \
    nohostauthenticationforlocalhost pkcs11provider proxyusefdpass revokedhostkeys verifyhostkeydns";
const DEFAULT_KEYS: [&str; 5] = ["id_rsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"];

static ACCOUNT: LazyLock<Option<User>> = LazyLock::new(|| User::from_uid(getuid()).ok().flatten());

pub(super) fn local_user() -> String {
    ACCOUNT.as_ref().map_or_else(|| std::env::var("USER").unwrap_or_default(), |account| account.name.clone())
}

/// `~` as OpenSSH reads it: the home folder of the account, whatever `$HOME` says.
pub fn expand_home(path: &str) -> PathBuf {
    let Some(rest) = path.strip_prefix('~') else { return path.into() };
    let (name, rest) = rest.split_once('/').unwrap_or((rest, ""));
    let home = match name {
        "" => ACCOUNT.as_ref().map(|account| account.dir.clone()).or_else(std::env::home_dir),
        name => User::from_name(name).ok().flatten().map(|account| account.dir),
    };
    home.map_or_else(|| path.into(), |home| home.join(rest))
}

fn is_listed(list: &str, keyword: &str) -> bool {
    list.split(' ').any(|listed| listed == keyword)
}

pub(super) fn is_immaterial(keyword: &str) -> bool {
    is_listed(IMMATERIAL, keyword)
}

/// Splits an option's value. Unlike in a shell, a backslash before an ordinary character stays, as in `CORP\user`.
pub(super) fn split_words(value: &str) -> Vec<String> {
    let kept_backslashes = value.replace('\\', "\\\\").replace("\\\\\"", "\\\"").replace("\\\\ ", "\\ ");
    shlex::split(&kept_backslashes).unwrap_or_else(|| vec![value.to_owned()])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostKeyChecking {
    Strict,
    AcceptNew,
    Off,
}

pub struct SshOptions {
    /// The name that `Host` lines are matched against.
    pub alias: String,
    pub host_name: String,
    pub port: u16,
    pub user: String,
    values: HashMap<String, Vec<String>>,
}

impl SshOptions {
    /// Whether [`Self::from_args`] can stand in for OpenSSH on these arguments.
    pub fn understands(args: &SshArgs) -> bool {
        let is_known = |(keyword, value): &(String, String)| {
            !value.is_empty() && (is_immaterial(keyword) || is_listed(UNDERSTOOD, keyword))
        };
        args.other_flags.is_empty() && args.options.iter().all(is_known)
    }

    pub fn from_args(args: &SshArgs, host: &str) -> Result<Self, Failure> {
        let mut values: HashMap<String, Vec<String>> = HashMap::new();
        if let Some((user, _)) = host.rsplit_once('@').filter(|_| !args.options.iter().any(|(key, _)| key == "user")) {
            values.insert("user".into(), vec![user.to_owned()]);
        }
        for (keyword, value) in &args.options {
            match keyword.as_str() {
                // The two compete: whichever comes first wins.
                "proxycommand" | "proxyjump" => {
                    if !values.contains_key("proxycommand") && !values.contains_key("proxyjump") {
                        values.insert(keyword.clone(), vec![value.clone()]);
                    }
                }
                "identityfile" | "certificatefile" => {
                    values.entry(keyword.clone()).or_default().extend(split_words(value));
                }
                _ => drop(values.entry(keyword.clone()).or_insert_with(|| split_words(value))),
            }
        }
        Self::new(host, values)
    }

    /// Reads the output of `ssh -G`.
    pub fn from_dump(dump: &str, host: &str) -> Result<Self, Failure> {
        let mut values: HashMap<String, Vec<String>> = HashMap::new();
        for (keyword, value) in dump.lines().map(split_option) {
            let list = values.entry(keyword.to_ascii_lowercase()).or_default();
            if keyword.ends_with("knownhostsfile") && !expand_home(value).exists() {
                list.extend(value.split(' ').map(str::to_owned));
            } else {
                list.push(value.to_owned());
            }
        }
        Self::new(host, values)
    }

    fn new(host: &str, values: HashMap<String, Vec<String>>) -> Result<Self, Failure> {
        let alias = host.rsplit('@').next().unwrap_or(host).to_owned();
        let first = |keyword: &str| values.get(keyword).and_then(|list| list.first());
        let host_name = first("hostname").map_or_else(|| alias.clone(), |name| name.replace("%h", &alias));
        let port = first("port").map_or(Ok(22), |port| {
            port.parse().map_err(|_| Failure::because(Stage::Options, format!("{port:?} is not a port")))
        })?;
        let user = first("user").cloned().unwrap_or_else(local_user);
        Ok(Self { alias, host_name, port, user, values })
    }

    pub fn get(&self, keyword: &str) -> Option<&str> {
        self.values.get(keyword)?.first().map(String::as_str).filter(|value| !value.eq_ignore_ascii_case("none"))
    }

    fn is_off(&self, keyword: &str) -> bool {
        let value = self.values.get(keyword).and_then(|list| list.first());
        value.is_some_and(|value| is_listed("no false off none", &value.to_ascii_lowercase()))
    }

    pub fn is_on(&self, keyword: &str) -> bool {
        self.get(keyword).is_some() && !self.is_off(keyword)
    }

    pub fn needs_openssh(&self) -> bool {
        OPENSSH_ONLY.split(' ').any(|keyword| self.is_on(keyword))
    }

    /// `method` is spelled as in the protocol, such as `keyboard-interactive`.
    pub fn allows(&self, method: &str) -> bool {
        let switch = match method {
            "publickey" => "pubkeyauthentication",
            "password" => "passwordauthentication",
            _ => "kbdinteractiveauthentication",
        };
        let is_old_name_off =
            switch == "kbdinteractiveauthentication" && self.is_off("challengeresponseauthentication");
        let may_prompt =
            !self.is_on("batchmode") && self.get("numberofpasswordprompts") != Some("0") && !is_old_name_off;
        let preferred = self.get("preferredauthentications");
        !self.is_off(switch)
            && (may_prompt || method == "publickey")
            && preferred.is_none_or(|list| list.split(',').any(|listed| listed == method))
    }

    pub fn host_key_checking(&self) -> HostKeyChecking {
        match self.get("stricthostkeychecking") {
            Some(value) if value.eq_ignore_ascii_case("accept-new") => HostKeyChecking::AcceptNew,
            _ if self.is_off("stricthostkeychecking") => HostKeyChecking::Off,
            _ => HostKeyChecking::Strict,
        }
    }

    pub fn user_known_hosts(&self) -> Vec<PathBuf> {
        self.paths("userknownhostsfile", &["~/.ssh/known_hosts", "~/.ssh/known_hosts2"])
    }

    pub fn known_hosts(&self) -> Vec<PathBuf> {
        let global = self.paths("globalknownhostsfile", &["/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2"]);
        [self.user_known_hosts(), global].concat()
    }

    /// The key files, and whether somebody chose them.
    pub fn identity_files(&self) -> (Vec<PathBuf>, bool) {
        let defaults: Vec<_> = DEFAULT_KEYS.iter().map(|name| expand_home(&format!("~/.ssh/{name}"))).collect();
        let named = self.paths("identityfile", &[]);
        // `ssh -G` lists the defaults as if they had been named.
        let are_defaults = named.len() > 3 && named.first() == defaults.first();
        if self.values.contains_key("identityfile") { (named, !are_defaults) } else { (defaults, false) }
    }

    pub fn certificate_files(&self) -> Vec<PathBuf> {
        self.paths("certificatefile", &[])
    }

    pub fn agent_socket(&self) -> Option<PathBuf> {
        let variable = match self.get("identityagent") {
            None if self.is_off("identityagent") => return None,
            None | Some("SSH_AUTH_SOCK") => "SSH_AUTH_SOCK",
            Some(path) => match path.strip_prefix('$') {
                Some(variable) => variable.trim_matches(['{', '}']),
                None => return Some(expand_home(&self.expand_tokens(path))),
            },
        };
        std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    fn paths(&self, keyword: &str, defaults: &[&str]) -> Vec<PathBuf> {
        let Some(paths) = self.values.get(keyword) else {
            return defaults.iter().map(|path| expand_home(path)).collect();
        };
        paths.iter().filter(|path| *path != "none").map(|path| expand_home(&self.expand_tokens(path))).collect()
    }

    pub fn expand_tokens(&self, text: &str) -> String {
        let mut expanded = String::new();
        let mut rest = text.chars();
        while let Some(c) = rest.next() {
            if c != '%' {
                expanded.push(c);
                continue;
            }
            expanded += &match rest.next() {
                Some('h') => self.host_name.clone(),
                Some('n') => self.alias.clone(),
                Some('k') => self.get("hostkeyalias").unwrap_or(&self.alias).to_owned(),
                Some('p') => self.port.to_string(),
                Some('r') => self.user.clone(),
                Some('u') => local_user(),
                Some('i') => getuid().to_string(),
                Some('d') => expand_home("~").to_string_lossy().trim_end_matches('/').to_owned(),
                Some('%') | None => "%".to_owned(),
                Some(other) => format!("%{other}"),
            };
        }
        expanded
    }
}
