//! Opens shells: one login and one sudo on a healthy node, and a second login where sudo gives no root.

use std::io;
use std::time::Instant;

use anyhow::Context;

use super::Shell;
use super::diagnosis::diagnose;
use super::escalation::{EscalationAttempt, Greeting, Reply, unprivileged_script};
use super::facts::{AccessFacts, Escalation, Method, Outcome, Session};
use super::login::{EscalationSettings, Login};
use super::script::{Part, Script};
use crate::transport::{Client, Connection, Failure, Program, Request, Stage};
use crate::util::interrupt;
use crate::util::random::random_hex;
use crate::util::secret::Secret;

/// Shared by every login of a run. The logins to jump hosts end when it is dropped.
pub struct Connector {
    client: Client,
    become_password: Option<Secret>,
}

impl Connector {
    /// Asks for passwords and passphrases, once each. Contacts no node.
    pub fn new(logins: &[&Login], accept_new_host_keys: bool) -> anyhow::Result<Connector> {
        let has_terminal = std::fs::File::open("/dev/tty").is_ok();
        let ask_secret = |wanted: bool, prompt: &str| -> anyhow::Result<Option<Secret>> {
            let answer = wanted.then(|| if has_terminal { ask(prompt) } else { read_line() }).transpose();
            let answer = answer.context("-k and -K need a terminal, or the password on standard input")?;
            Ok(answer.filter(|text| !text.is_empty()).map(Secret::new))
        };
        let password = ask_secret(logins.iter().any(|login| login.asks_password), "SSH password: ")?;
        let asks_become_password = logins.iter().any(|login| login.asks_become_password);
        let prompt = if password.is_some() { "BECOME password [the SSH password]: " } else { "BECOME password: " };
        let become_password = ask_secret(asks_become_password, prompt)?;
        let become_password = become_password.or(password.clone().filter(|_| asks_become_password));

        let mut client = Client::new(accept_new_host_keys, password);
        if has_terminal {
            client.unlock_keys(&logins.iter().map(|login| &login.destination).collect::<Vec<_>>(), &ask);
        }
        Ok(Self { client, become_password })
    }

    pub fn open(&self, login: &Login) -> (AccessFacts, Option<Shell>) {
        if let Some(failure) = login.failure.get() {
            return (failure.clone(), None);
        }
        let target = self.client.target(&login.destination);
        match (LoginSequence { connector: self, login, marker: format!("gapcheck{}", random_hex::<8>()) }).open() {
            Ok((session, shell)) => (AccessFacts { target, login: Ok(session) }, shell),
            Err(failure) => (login.failure.get_or_init(|| AccessFacts { target, login: Err(failure) }).clone(), None),
        }
    }
}

fn ask(prompt: &str) -> io::Result<String> {
    if interrupt::requested() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    rpassword::prompt_password(prompt)
}

fn read_line() -> io::Result<String> {
    io::stdin().lines().next().unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()))
}

/// The logins to one node, until one of them gives a shell to keep.
struct LoginSequence<'a> {
    connector: &'a Connector,
    login: &'a Login,
    marker: String,
}

/// One login, and what became of it.
struct Opened {
    shell: Shell,
    connection: Connection,
    pid: Option<u32>,
    home_is_closed: bool,
    login_ms: u64,
    reply: Reply,
    reply_ms: u64,
}

impl LoginSequence<'_> {
    /// Without a shell when the first login went well, and the one after sudo's refusal did not.
    fn open(&self) -> Result<(Session, Option<Shell>), Failure> {
        if let Some(session) = self.login.refusal.get().cloned() {
            return Ok((session, self.unprivileged(false).ok().map(|opened| opened.shell)));
        }
        let settings = &self.login.escalation;
        let mut last = if settings.is_on { self.first_escalation()? } else { self.unprivileged(false)? };
        let (connection, login_ms, home_is_closed) = (last.connection.clone(), last.login_ms, last.home_is_closed);
        let use_openssh = connection.program == Program::Openssh;
        let requires_tty = last.reply.outcome == Outcome::NeedsTty;
        if requires_tty {
            match self.escalate(true, use_openssh) {
                Ok(on_terminal) => last = on_terminal,
                Err(failure) => last.reply.evidence.extend(failure.evidence),
            }
        }
        let mut escalation = Escalation {
            method: settings.method,
            user: settings.user.clone(),
            outcome: last.reply.outcome,
            took_ms: last.reply_ms,
            requires_tty,
            pipelining: settings.pipelining,
            installer_has_tty: settings.installer_has_tty,
            wraps_prompt: last.reply.wraps_prompt,
            evidence: last.reply.evidence,
            ..Escalation::default()
        };
        let mut shell = last.shell;
        if settings.is_on && !escalation.gave_root() {
            drop(shell);
            let Ok(second) = self.unprivileged(use_openssh) else {
                let session = Session { connection, login_ms, home_is_closed, escalation };
                return Ok((self.login.refusal.get_or_init(|| session).clone(), None));
            };
            shell = second.shell;
            if let Some(pid) = last.pid.filter(|_| escalation.outcome == Outcome::NoAnswer) {
                // What hangs does not notice that its connection is gone. This ends a wrapper, but not sudo itself,
                // which is wholly root's by the time that it looks up a name.
                let kill = Part::KillHung.with(&[("PID", &Script::word(&pid.to_string()))]);
                let _ = kill.send(&mut shell, Instant::now() + self.login.destination.timeout);
            }
        }
        if diagnose(&mut shell, &self.marker, self.login, &mut escalation).is_err() && !escalation.gave_root() {
            shell = self.unprivileged(use_openssh)?.shell;
        }
        let session = Session { connection, login_ms, home_is_closed, escalation };
        if settings.is_on && !session.escalation.gave_root() {
            self.login.refusal.get_or_init(|| session.clone());
        }
        Ok((session, Some(shell)))
    }

    fn first_escalation(&self) -> Result<Opened, Failure> {
        // Ansible gives su a terminal, and older versions of su insist on one.
        let terminal = self.login.escalation.method == Method::Su;
        let first = match self.escalate(terminal, false) {
            Err(failure) if terminal && failure.stage == Stage::NoShell => self.escalate(false, false)?,
            first => first?,
        };
        // sudo may take a forwarded agent in place of a password, and only OpenSSH forwards one.
        let agent_may_do = first.reply.outcome == Outcome::NeedsPassword
            && first.connection.program == Program::Libssh2
            && self.connector.client.forwards_agent(&self.login.destination);
        Ok(if agent_may_do { self.escalate(terminal, true).unwrap_or(first) } else { first })
    }

    fn escalate(&self, terminal: bool, use_openssh: bool) -> Result<Opened, Failure> {
        let settings = &self.login.escalation;
        let password = settings.password.as_ref().or(self.connector.become_password.as_ref());
        let escalation = EscalationAttempt { login: self.login, password, marker: &self.marker, terminal };
        let mut attempt = self.start(&escalation.script(), terminal, use_openssh)?;
        if attempt.reply.outcome != Outcome::AlreadyRoot || settings.even_as_root {
            let asked = Instant::now();
            let reply = escalation.run(
                &mut attempt.shell,
                settings.installer_waits.unwrap_or(self.login.destination.patience() + EscalationSettings::GRACE),
            );
            attempt.reply = reply.map_err(|_| Stage::Interrupted)?;
            attempt.reply_ms = asked.elapsed().as_millis() as u64;
        }
        Ok(attempt)
    }

    fn unprivileged(&self, use_openssh: bool) -> Result<Opened, Failure> {
        self.start(&unprivileged_script(self.login, &self.marker), false, use_openssh)
    }

    fn start(&self, script: &Script, terminal: bool, use_openssh: bool) -> Result<Opened, Failure> {
        let began = Instant::now();
        let request = Request { script: script.as_str(), marker: &self.marker, terminal, use_openssh };
        let started = self.connector.client.start(&self.login.destination, &request)?;
        let greeting = Greeting::parse(&started.greeting);
        let outcome = if greeting.is_root { Outcome::AlreadyRoot } else { Outcome::SwitchedOff };
        Ok(Opened {
            shell: started.channel,
            connection: started.connection,
            pid: greeting.pid.filter(|&pid| pid > 1),
            home_is_closed: greeting.home_is_closed && self.login.folder_in_home.is_some(),
            login_ms: began.elapsed().as_millis() as u64,
            reply: Reply { outcome, evidence: Vec::new(), wraps_prompt: false },
            reply_ms: 0,
        })
    }
}
