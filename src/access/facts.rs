//! What was learnt on the way to a node's shell. Saved in snapshots: it holds no secret, and only ever grows.

use serde::{Deserialize, Serialize};

use crate::transport::{Connection, Failure, Stage, Target};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AccessFacts {
    pub target: Target,
    pub login: Result<Session, Failure>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub connection: Connection,
    /// From the first packet to the shell's first word.
    pub login_ms: u64,
    /// The installer's temporary folder is in the user's home, and cannot be made or written.
    #[serde(default)]
    pub home_is_closed: bool,
    pub escalation: Escalation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    #[default]
    Sudo,
    Su,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sudo => "sudo",
            Self::Su => "su",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    AlreadyRoot,
    Granted,
    GrantedWithPassword,
    /// The input turns it off, so nothing was tried.
    SwitchedOff,
    /// The user to become is not root.
    NotRoot,
    NeedsPassword,
    WrongPassword,
    ExpiredAccount,
    NotListed,
    OnlySomeCommands,
    /// It refuses `-E`.
    KeepsNoEnvironment,
    Missing,
    /// It wants a terminal, and none could be had.
    NeedsTty,
    NoAnswer,
    /// The evidence says why.
    #[default]
    Failed,
}

/// How becoming root went.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Escalation {
    pub method: Method,
    pub user: String,
    pub outcome: Outcome,
    /// How long sudo or su took to answer, or was waited for.
    pub took_ms: u64,
    /// sudo's `requiretty`. The outcome is then that of a second try, on a terminal.
    pub requires_tty: bool,
    pub pipelining: bool,
    /// Whether the installer's own tasks would have a terminal.
    #[serde(rename = "ansible_has_tty")]
    pub installer_has_tty: bool,
    /// sudo-rs puts words of its own around the prompt that it is given.
    pub wraps_prompt: bool,
    pub evidence: Vec<String>,
    /// Looked at when the answer was slow, or never came.
    pub name_lookup: Option<NameLookup>,
    /// The setting that changes sudo's prompt, for an installer that knows only the default one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub odd_prompt: Option<String>,
    /// What sshd_config names for sftp, if the installer will run that through sudo and it is no program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sftp_non_program: Option<String>,
}

/// What a node goes through to resolve its own name, as sudo does on every call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct NameLookup {
    pub host_name: String,
    pub is_in_hosts_file: bool,
    pub name_servers: Vec<String>,
    /// The `hosts`, `passwd`, `group` and `sudoers` lines of nsswitch.conf.
    pub sources: Vec<String>,
}

impl Escalation {
    /// Slower than this, it is worth a warning: the installer pays it on every task.
    pub const SLOW_MS: u64 = 1500;

    pub fn gave_root(&self) -> bool {
        matches!(self.outcome, Outcome::AlreadyRoot | Outcome::Granted | Outcome::GrantedWithPassword)
    }
}

impl AccessFacts {
    /// The login could not even be tried.
    pub fn unusable(reason: String) -> Self {
        Self { target: Target::default(), login: Err(Failure::because(Stage::NotTried, reason)) }
    }

    pub fn interrupted() -> Self {
        Self { target: Target::default(), login: Err(Stage::Interrupted.into()) }
    }

    /// Whether the shell runs as root.
    pub fn is_root(&self) -> bool {
        self.login.as_ref().is_ok_and(|session| session.escalation.gave_root())
    }

    /// `address:port`
    pub fn endpoint(&self) -> String {
        let Target { address, port, .. } = &self.target;
        if address.contains(':') { format!("[{address}]:{port}") } else { format!("{address}:{port}") }
    }
}
