//! Jump hosts and proxy commands. All nodes behind one jump host share one login to it, since sshd's default
//! MaxStartups drops many of a hundred parallel ones.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use super::channel::last_lines;
use super::failure::{Failure, Stage};
use super::openssh;
use super::options::{SshOptions, expand_home};
use super::process::{Process, detached};
use super::ssh_args::SshArgs;

const SHELL_SYNTAX: &[char] = &['|', '&', ';', '<', '>', '(', ')', '$', '`', '\n'];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JumpHost {
    pub program: String,
    pub args: SshArgs,
    pub host: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Route {
    Direct,
    Jump(JumpHost),
    /// Any other ProxyCommand, with its tokens filled in.
    Command(String),
}

impl Route {
    pub fn find(options: &SshOptions, program: &str, args: &SshArgs) -> Result<Self, Failure> {
        if let Some(hops) = options.get("proxyjump") {
            return Ok(Self::Jump(JumpHost::from_hops(&options.expand_tokens(hops), program, args)));
        }
        let Some(command) = options.get("proxycommand") else { return Ok(Self::Direct) };
        if let Some(jump) = JumpHost::from_command(command, options) {
            return Ok(Self::Jump(jump));
        }
        let is_plain = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "._-:@%".contains(c));
        if !is_plain(&options.expand_tokens("%h%n%k")) || (command.contains("%r") && !is_plain(&options.user)) {
            return Err(Failure::because(Stage::NotTried, "the host or user name is not safe in a ProxyCommand"));
        }
        Ok(Self::Command(options.expand_tokens(command)))
    }

    /// Never the command itself, which may hold a password.
    pub fn describe(&self) -> Option<String> {
        match self {
            Self::Direct => None,
            Self::Jump(jump) => Some(jump.host.clone()),
            Self::Command(_) => Some("the ProxyCommand".into()),
        }
    }
}

pub fn shell_command(text: &str) -> Command {
    let mut shell = detached("/bin/sh");
    shell.args(["-c", &format!("exec {text}")]);
    shell
}

impl JumpHost {
    /// As in OpenSSH, of the node's own flags only `-F` reaches the jump host.
    fn from_hops(hops: &str, program: &str, node_args: &SshArgs) -> Self {
        let mut args = SshArgs { config_file: node_args.config_file.clone(), ..SshArgs::default() };
        let (earlier, last) = hops.trim_matches('"').rsplit_once(',').unwrap_or(("", hops.trim_matches('"')));
        if !earlier.is_empty() {
            args.add_option("proxyjump", earlier);
        }
        let mut host = last.trim().trim_start_matches("ssh://");
        if let Some((name, port)) = host.rsplit_once(':')
            && (name.ends_with(']') || !name.contains(':'))
        {
            args.add_option("port", port);
            host = name;
        }
        Self { program: program.to_owned(), args, host: host.replace(['[', ']'], "") }
    }

    /// Recognises `ssh ... -W %h:%p HOST`.
    fn from_command(command: &str, options: &SshOptions) -> Option<Self> {
        let words = shlex::split(command).filter(|_| !command.contains(SHELL_SYNTAX))?;
        let mut words = words.iter().map(|word| match (word.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest).to_string_lossy().into_owned(),
            _ => expand_home(&options.expand_tokens(word)).to_string_lossy().into_owned(),
        });
        let program = words.next().filter(|program| Path::new(program).ends_with("ssh"))?;
        let mut args = SshArgs::default();
        args.add_words(words.collect()).ok()?;
        let [host] = std::mem::take(&mut args.operands).try_into().ok()?;
        let goes_to_the_node = args.forward_to.take()?.replace(['[', ']'], "") == options.expand_tokens("%h:%p");
        goes_to_the_node.then_some(Self { program, args, host })
    }

    fn command(&self, overrides: &[String], flags: &[&str]) -> Command {
        let mut ssh = openssh::command(&self.program, overrides, &self.args);
        ssh.args(flags).args(["--", &self.host]);
        ssh
    }

    /// A login of its own that carries one node's connection.
    pub fn forward(&self, overrides: &[String], options: &SshOptions) -> Command {
        self.command(&[overrides, &["ControlMaster=no".into()]].concat(), &["-W", &options.expand_tokens("[%h]:%p")])
    }

    /// Whether the user is already logged in there with a shared connection, as is usual with one-time passwords.
    pub fn has_users_master(&self, deadline: Instant) -> bool {
        let check = Process::spawn(&mut self.command(&[], &["-O", "check"]));
        check.is_ok_and(|mut check| check.wait(deadline, || false).is_some_and(|exit| exit.success()))
    }

    pub fn master_command(&self, overrides: &[String], socket: &Path) -> Command {
        let sharing = ["ControlMaster=yes", "ControlPersist=no", "ClearAllForwardings=yes"].map(String::from);
        self.command(&[overrides, &sharing].concat(), &["-N", "-S", &socket.to_string_lossy()])
    }
}

/// The shared login to a jump host.
pub struct Master {
    socket: PathBuf,
    program: String,
    _process: Process,
}

impl Master {
    pub fn start(jump: &JumpHost, mut command: Command, socket: PathBuf, patience: Duration) -> Result<Self, Failure> {
        let started = Process::spawn_logged(&mut command).and_then(Process::tethered);
        let mut process = started.map_err(|error| openssh::not_started(&jump.program, &error))?;
        let exit = process.wait(Instant::now() + patience, || socket.exists());
        if exit.is_none() && socket.exists() {
            return Ok(Self { socket, program: jump.program.clone(), _process: process });
        }
        let lines = process.logged_lines();
        let evidence = match openssh::complaint(&lines) {
            Some(complaint) => complaint.evidence,
            None if exit.is_none() => vec![format!("the login there timed out after {} s", patience.as_secs())],
            None => last_lines(lines, 2),
        };
        Err(Failure::new(Stage::JumpHost, evidence))
    }

    /// The command that carries one node's connection. It cannot log in by itself if the master has gone.
    pub fn forward_words(&self, options: &SshOptions) -> Vec<String> {
        let (socket, target) = (self.socket.to_string_lossy(), options.expand_tokens("[%h]:%p"));
        let words =
            [&self.program, "-F", "/dev/null", "-o", "ProxyCommand=false", "-S", &socket, "-W", &target, "jump"];
        words.map(str::to_owned).into()
    }
}
