//! The scripts that start a shell and make it root's, and the dialogue with sudo or su.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;

use super::facts::{Method, Outcome};
use crate::transport::{Channel, ChannelError, Heard, Transcript};
use crate::util::secret::Secret;
use crate::util::shell::{quote, quote_all};

/// Makes a terminal carry bytes unchanged.
const RAW_TERMINAL: &str = "stty raw -echo -iexten";
/// bash knows the number without a fork.
const USER_ID: &str = "${EUID:-$(id -u)}";
/// Whether the nearest folder that exists on the way to Ansible's own can be written.
const TRY_HOME: &str = r#"h=open; d=$HOME/.ansible/tmp; while [ -n "$d" ] && [ ! -e "$d" ] && [ "$d" != "${d%/*}" ]; do d=${d%/*}; done; [ -z "$HOME" ] || { [ -d "$d/" ] && [ -w "$d/" ]; } || h=closed"#;
/// Older versions of su discard input just after they have printed the prompt.
const SU_SETTLES: Duration = Duration::from_millis(50);

/// The first row that any line matches gives the outcome. The words are those of sudo, sudo-rs, su and sh.
const REFUSALS: [(&str, Outcome); 19] = [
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

/// Ansible's `become` settings for one node.
pub struct Become {
    pub is_on: bool,
    pub method: Method,
    pub user: String,
    pub program: Option<Vec<String>>,
    pub flags: Option<Vec<String>>,
    pub password: Option<Secret>,
    pub shell: String,
    pub pipelining: bool,
    pub ansible_has_tty: bool,
}

/// What the login shell's script says first.
pub struct Greeting {
    pub is_root: bool,
    /// Also sudo's, since the script replaces itself with it.
    pub pid: Option<u32>,
    /// The user cannot have `~/.ansible/tmp`.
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

fn greet(marker: &str) -> String {
    format!("u={USER_ID}; {TRY_HOME}; echo; echo {marker} $$ $u $h")
}

/// On a terminal, `cat` keeps the shell from turning interactive, and ends its input when the line drops.
fn serve(terminal: bool) -> &'static str {
    if terminal { "exec 2>/dev/null; cat | /bin/sh; exit" } else { "exec /bin/sh 2>/dev/null" }
}

pub fn unprivileged_script(marker: &str) -> String {
    format!("{}; {}", greet(marker), serve(false))
}

pub struct Dialogue<'a> {
    pub settings: &'a Become,
    pub password: Option<&'a Secret>,
    pub marker: &'a str,
    pub terminal: bool,
}

pub struct Reply {
    pub outcome: Outcome,
    pub evidence: Vec<String>,
    pub wraps_prompt: bool,
}

impl Dialogue<'_> {
    /// Greets, runs sudo or su unless it is root already, and tells its user id from within.
    pub fn script(&self) -> String {
        let raw = if self.terminal { format!("{RAW_TERMINAL}; ") } else { String::new() };
        let (greet, serve) = (greet(self.marker), serve(self.terminal));
        // No dollar sign, which `sudo -i` would let root's login shell expand. Running `id` also exposes `noexec`.
        let command = quote_all(&self.command(format!("{raw}echo; echo \"{} `id -u`\"; {serve}", self.marker)));
        format!("{raw}{greet}; if [ \"$u\" = 0 ]; then {serve}; fi; export LC_ALL=C; exec 2>&1; exec {command}")
    }

    fn prompt(&self) -> String {
        format!("password-{}:", self.marker)
    }

    /// The command line of Ansible's become plugin, around another script.
    fn command(&self, script: String) -> Vec<String> {
        let Become { method, user, program, flags, shell, .. } = self.settings;
        let mut words = program.clone().unwrap_or_else(|| vec![method.name().into()]);
        if *method == Method::Su {
            words.extend(flags.iter().flatten().cloned());
            words.extend([user.clone(), "-c".into(), format!("{} -c {}", quote(shell), quote(&script))]);
            return words;
        }
        if matches!(words.as_slice(), [only] if only.ends_with("sudo")) {
            // A cached timestamp would be gone by the middle of the install.
            words.push("-k".into());
        }
        let flags = flags.clone().unwrap_or_else(|| ["-H", "-S", "-n"].map(String::from).into());
        words.extend(flags.into_iter().filter_map(|flag| match self.password {
            Some(_) => without_non_interactive(flag),
            None => Some(flag),
        }));
        words.extend(["-p".into(), self.prompt(), "-u".into(), user.clone(), shell.clone(), "-c".into(), script]);
        words
    }

    fn is_prompt(&self, line: &str) -> bool {
        let asks_for_one = ["password", "密码", "口令"].iter().any(|word| line.to_lowercase().contains(word));
        match self.settings.method {
            Method::Sudo => line.contains(&self.prompt()),
            Method::Su => asks_for_one && line.trim_end().ends_with([':', '：']),
        }
    }

    /// Sends the password only to a prompt, and only once. After any outcome but root, drop the channel.
    pub fn hold(&self, channel: &mut Channel, deadline: Instant) -> Result<Reply, ChannelError> {
        let mut transcript = Transcript::default();
        let mut unsent = self.password;
        let wraps_prompt = Cell::new(false);
        let is_prompt = |line: &str| {
            wraps_prompt.set(wraps_prompt.get() || line.contains(&format!("[sudo: {}", self.prompt())));
            self.is_prompt(line)
        };
        let outcome = loop {
            let has_sent = unsent.is_none() && self.password.is_some();
            match channel.expect(self.marker, is_prompt, &mut transcript, deadline) {
                Ok(Heard::Marker(id)) if id.is_empty() => break Outcome::Failed,
                Ok(Heard::Marker(id)) if id != "0" => break Outcome::NotRoot,
                Ok(Heard::Marker(_)) if has_sent => break Outcome::GrantedWithPassword,
                Ok(Heard::Marker(_)) => break Outcome::Granted,
                Ok(Heard::Prompt) if has_sent => break Outcome::WrongPassword,
                Ok(Heard::Prompt) => {
                    let Some(password) = unsent.take() else { break Outcome::NeedsPassword };
                    if self.settings.method == Method::Su {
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

/// With a password, Ansible takes `-n` out, also from a bundle such as `-HSn`.
fn without_non_interactive(flag: String) -> Option<String> {
    match flag.as_str() {
        "-n" | "--non-interactive" => None,
        bundle if bundle.starts_with('-') && !bundle.starts_with("--") => Some(bundle.replacen('n', "", 1)),
        _ => Some(flag),
    }
}
