//! Starts a shell, makes it root's, and answers sudo or su.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;

use super::facts::{Method, Outcome};
use super::login::{EscalationSettings, Login};
use super::script::{Part, Script};
use crate::transport::{Channel, ChannelError, Heard, Transcript};
use crate::util::secret::Secret;

/// Older versions of su discard input just after they have printed the prompt.
const SU_SETTLES: Duration = Duration::from_millis(50);

/// The first row that any line matches gives the outcome. The words are those of sudo, sudo-rs, su and sh.
const REFUSALS: [(&str, Outcome); 20] = [
    ("to preserve the environment", Outcome::KeepsNoEnvironment),
    ("must have a tty", Outcome::NeedsTty),
    ("is expired", Outcome::ExpiredAccount),
    ("has expired", Outcome::ExpiredAccount),
    ("change your password", Outcome::ExpiredAccount),
    ("not in the sudoers", Outcome::NotListed),
    ("not allowed to run sudo", Outcome::NotListed),
    ("may not run sudo", Outcome::NotListed),
    ("not allowed to execute", Outcome::OnlySomeCommands),
    ("i'm afraid i can't do that", Outcome::NotListed),
    ("try again", Outcome::WrongPassword),
    ("incorrect password", Outcome::WrongPassword),
    ("incorrect authentication", Outcome::WrongPassword),
    ("authentication fail", Outcome::WrongPassword),
    ("password is required", Outcome::NeedsPassword),
    ("authentication is required", Outcome::NeedsPassword),
    ("terminal is required", Outcome::NeedsPassword),
    ("no tty present", Outcome::NeedsPassword),
    // The shell started, on a `secure_path` that lacks the usual folders.
    (" id: ", Outcome::Failed),
    ("not found", Outcome::Missing),
];

static QUOTED_SCRIPT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r" -c .*'").expect("the pattern is valid"));

/// What the login shell's script says first.
pub struct Greeting {
    pub is_root: bool,
    /// Also sudo's, since the script replaces itself with it.
    pub pid: Option<u32>,
    /// The user cannot write `Login::folder_in_home`.
    pub home_is_closed: bool,
}

impl Greeting {
    pub fn parse(text: &str) -> Self {
        let mut words = text.split(' ');
        Self {
            pid: words.next().and_then(|pid| pid.parse().ok()),
            is_root: words.next() == Some("0"),
            home_is_closed: words.next() == Some("closed"),
        }
    }
}

fn greet(login: &Login, marker: &str) -> Script {
    let folder = Script::word(login.folder_in_home.unwrap_or_default());
    Part::Greet.with(&[("FOLDER", &folder), ("MARKER", &Script::word(marker))])
}

pub fn unprivileged_script(login: &Login, marker: &str) -> Script {
    Script::sequence([greet(login, marker), Part::Serve.into()])
}

/// One try to become root.
pub struct EscalationAttempt<'a> {
    pub login: &'a Login,
    pub password: Option<&'a Secret>,
    pub marker: &'a str,
    pub terminal: bool,
}

pub struct Reply {
    pub outcome: Outcome,
    pub evidence: Vec<String>,
    pub wraps_prompt: bool,
}

impl EscalationAttempt<'_> {
    /// Greets, runs sudo or su unless it is root already, and tells its user id from within.
    pub fn script(&self) -> Script {
        let raw = self.terminal.then(|| Script::from(Part::RawTerminal));
        let serve = Script::from(if self.terminal { Part::ServeOnTerminal } else { Part::Serve });
        let confirm = Part::Confirm.with(&[("MARKER", &Script::word(self.marker))]);
        let as_root = Script::sequence(raw.clone().into_iter().chain([confirm, serve.clone()]));
        let exempt = Script::word(if self.login.escalation.even_as_root { "nobody" } else { "0" });
        let blanks = [("EXEMPT", &exempt), ("SERVE", &serve), ("SUDO_OR_SU", &self.command(&as_root))];
        let escalate = Part::Escalate.with(&blanks);
        Script::sequence(raw.into_iter().chain([greet(self.login, self.marker), escalate]))
    }

    fn prompt(&self) -> String {
        format!("password-{}:", self.marker)
    }

    fn command(&self, as_root: &Script) -> Script {
        let EscalationSettings { method, user, program, flags, shell, .. } = &self.login.escalation;
        let shell = Part::RootShell.with(&[("SHELL", &Script::word(shell)), ("SCRIPT", &as_root.quoted())]);
        let user = Script::word(user);
        if *method == Method::Su {
            let su = Script::words(program.iter().chain(flags));
            return Part::Su.with(&[("SU", &su), ("USER", &user), ("ROOT_SHELL", &shell.quoted())]);
        }
        // A cached timestamp would be gone by the middle of the install.
        let afresh = matches!(program.as_slice(), [only] if only.ends_with("sudo")).then(|| "-k".to_owned());
        let flags = flags.iter().cloned().filter_map(|flag| match self.password {
            Some(_) => without_non_interactive(flag),
            None => Some(flag),
        });
        let (sudo, prompt) =
            (Script::words(program.iter().cloned().chain(afresh).chain(flags)), Script::word(&self.prompt()));
        Part::Sudo.with(&[("SUDO", &sudo), ("PROMPT", &prompt), ("USER", &user), ("ROOT_SHELL", &shell)])
    }

    fn is_prompt(&self, line: &str) -> bool {
        let asks_for_one = ["password", "密码", "口令"].iter().any(|word| line.to_lowercase().contains(word));
        match self.login.escalation.method {
            Method::Sudo => line.contains(&self.prompt()),
            Method::Su => asks_for_one && line.trim_end().ends_with([':', '：']),
        }
    }

    /// Sends the password only to a prompt, and only once. After any outcome but root, drop the channel.
    pub fn run(&self, channel: &mut Channel, silence: Duration) -> Result<Reply, ChannelError> {
        let mut transcript = Transcript::default();
        let mut unsent = self.password;
        let wraps_prompt = Cell::new(false);
        let is_prompt = |line: &str| {
            wraps_prompt.set(wraps_prompt.get() || line.contains(&format!("[sudo: {}", self.prompt())));
            self.is_prompt(line)
        };
        let outcome = loop {
            // As in Ansible, the wait begins anew after the prompt.
            let deadline = Instant::now() + silence;
            let has_sent = unsent.is_none() && self.password.is_some();
            match channel.expect(self.marker, is_prompt, &mut transcript, deadline) {
                Ok(Heard::Marker(id)) if id.is_empty() => break Outcome::Failed,
                Ok(Heard::Marker(id)) if id != "0" => break Outcome::NotRoot,
                Ok(Heard::Marker(_)) if has_sent => break Outcome::GrantedWithPassword,
                Ok(Heard::Marker(_)) => break Outcome::Granted,
                Ok(Heard::Prompt) if has_sent => break Outcome::WrongPassword,
                Ok(Heard::Prompt) => {
                    let Some(password) = unsent.take() else { break Outcome::NeedsPassword };
                    if self.login.escalation.method == Method::Su {
                        std::thread::sleep(SU_SETTLES);
                    }
                    // A failure to send shows as the next thing heard.
                    let _ = channel.send(format!("{}\n", password.expose()).as_bytes(), deadline);
                }
                Err(ChannelError::TimedOut) => break Outcome::NoAnswer,
                Err(ChannelError::Closed(_) | ChannelError::TooMuchOutput) => break Outcome::Failed,
                Err(ChannelError::Interrupted) => return Err(ChannelError::Interrupted),
            }
        };
        let lines = transcript.into_lines();
        let outcome = match (outcome, refusal(&lines)) {
            (Outcome::Failed, Some(named)) => named,
            (Outcome::WrongPassword | Outcome::NoAnswer, Some(Outcome::ExpiredAccount)) => Outcome::ExpiredAccount,
            _ => outcome,
        };
        let lines = lines.iter().skip(lines.len().saturating_sub(3));
        let tidy = |line: &String| QUOTED_SCRIPT.replace(&line.replace(&self.prompt(), ""), "'").into_owned();
        let evidence = lines.map(tidy).filter(|line| !line.is_empty()).collect();
        Ok(Reply { outcome, evidence, wraps_prompt: wraps_prompt.get() })
    }
}

fn refusal(lines: &[String]) -> Option<Outcome> {
    let said = lines.join("\n").to_lowercase();
    REFUSALS.iter().find(|(words, _)| said.contains(words)).map(|&(_, outcome)| outcome)
}

/// With a password `-n` is taken out, also from a bundle such as `-HSn`.
fn without_non_interactive(flag: String) -> Option<String> {
    match flag.as_str() {
        "-n" | "--non-interactive" => None,
        bundle if bundle.starts_with('-') && !bundle.starts_with("--") => Some(bundle.replacen('n', "", 1)),
        _ => Some(flag),
    }
}
