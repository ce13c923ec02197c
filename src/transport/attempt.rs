//! One SSH login: libssh2 first, and OpenSSH where that cannot work.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::{Duration, Instant};

use super::auth::{Accepted, Credentials, authenticate};
use super::channel::{Channel, last_lines};
use super::connection::{Connection, Program, REMOTE_SHELL, Request, Started};
use super::destination::Destination;
use super::dial::dial;
use super::failure::{Failure, Stage};
use super::greeting::await_greeting;
use super::host_key::{HostKeyTrust, HostKeys};
use super::jump::Route;
use super::legacy::Legacy;
use super::libssh::Link;
use super::options::SshOptions;
use super::process::{Process, ProcessPipe, detached};
use super::services::Services;
use super::shared::Shared;
use super::{jump, openssh};
use crate::util::interrupt;
use crate::util::random::random_bytes;
use crate::util::secret::Secret;
use crate::util::shell::{quote_all, quote_portably};

/// How often a server may hang up before its greeting, as a busy sshd does at random.
const REDIALS: u32 = 3;

pub struct Attempt<'a> {
    pub shared: &'a Shared,
    pub to: &'a Destination,
    pub options: &'a SshOptions,
    pub route: &'a Route,
    pub request: &'a Request<'a>,
}

impl Attempt<'_> {
    pub fn run(&self) -> Result<Started, Failure> {
        let Self { shared, to, options, request, .. } = *self;
        let password = shared.password(&to.password);
        let host_keys = shared.host_keys(options);
        let is_exotic = to.program.is_some() || !to.args.other_flags.is_empty() || options.needs_openssh();
        let is_narrowed = to.args.chooses_algorithms() && !to.installer_has_own_client;
        if request.use_openssh || is_exotic || is_narrowed || host_keys.has_authority() {
            match self.with_openssh(password) {
                // Without OpenSSH, a host that a certificate authority may vouch for can still have a plain key on file.
                Err(failure) if failure.stage == Stage::NotTried && !is_exotic => {}
                result => return result,
            }
        }
        let (link, trust) = match self.connect(&host_keys) {
            Err(failure) if failure.stage == Stage::Algorithms => return self.with_openssh(password),
            connected => connected?,
        };
        let deadline = Instant::now() + to.patience();
        link.extend_deadline(deadline);
        let agent = shared.agent(options);
        let credentials = Credentials {
            options,
            keyring: &shared.keyring,
            agent: agent.as_ref().map(|(socket, keys)| (socket.clone(), keys.as_slice())),
            takes_exposed_keys: to.installer_has_own_client,
            inline_key: to.inline_key.as_ref(),
            password: password.filter(|_| !matches!(trust, HostKeyTrust::Suspect(_))),
        };
        let accepted = match (authenticate(&link.session, &credentials), &trust) {
            (Ok(accepted), _) => accepted,
            (Err(_), _) if link.is_overdue() => return Err(Stage::Stalled.into()),
            (Err(_), HostKeyTrust::Suspect(objection)) if password.is_some() => return Err(objection.clone()),
            (Err(rejection), _) if rejection.openssh_may_succeed => {
                drop(link);
                // A refused password is not sent again: the account may lock.
                return self.with_openssh(None).map_err(|failure| match failure.stage {
                    Stage::ExpiredPassword | Stage::NoShell | Stage::SlowShell | Stage::FloodingShell => failure,
                    _ => rejection.failure,
                });
            }
            (Err(rejection), _) => return Err(rejection.failure),
        };
        if let Some(verdict) = self.repeat_if_legacy(&link, &accepted, credentials.password) {
            return verdict;
        }
        let (server, credential, host_key) = (link.greeting(), Some(accepted.credential), Some(trust));
        let services = Services::try_on(&link.session, to);
        let connection = Connection { program: Program::Libssh2, server, credential, host_key, services };
        await_greeting(link.run(&self.remote_command(), request.terminal)?, connection, request, deadline)
    }

    /// `None` when libssh2's login stands: it needed nothing old, or OpenSSH's client cannot speak for the installer.
    fn repeat_if_legacy(
        &self,
        link: &Link,
        accepted: &Accepted,
        password: Option<&Secret>,
    ) -> Option<Result<Started, Failure>> {
        if self.to.installer_has_own_client || self.to.inline_key.is_some() {
            return None;
        }
        let legacy = Legacy::of(&link.session, accepted.may_have_signed_with_sha1)?;
        match self.with_openssh(password.filter(|_| !accepted.password_was_refused)) {
            Err(failure) if failure.stage == Stage::NotTried => None,
            verdict => Some(verdict.map_err(|failure| legacy.explain(failure, &self.options.alias))),
        }
    }

    fn remote_command(&self) -> String {
        format!("{REMOTE_SHELL} {}", quote_portably(self.request.script))
    }

    /// The words of a command that reaches the node through the jump host's shared login, if there is one.
    fn shared_forward(&self) -> Result<Option<Vec<String>>, Failure> {
        let Route::Jump(jump) = self.route else { return Ok(None) };
        let to = self.to;
        let master =
            self.shared.master(jump, self.shared.password(&to.jump_password), to.timeout, to.timeout + to.patience());
        let master = master.as_ref().as_ref().map_err(Failure::clone)?;
        Ok(master.as_ref().map(|master| master.forward_words(self.options)))
    }

    fn connect(&self, host_keys: &HostKeys) -> Result<(Link, HostKeyTrust), Failure> {
        let mut shared_forward = self.shared_forward()?;
        let deadline = Instant::now() + self.to.timeout;
        let mut redials = 0;
        loop {
            let (mut link, _answers) = self.open_link(shared_forward.as_deref(), deadline)?;
            let failure = match link.handshake(&host_keys.algorithms()) {
                Ok(key) => return Ok((link, host_keys.judge(&key)?)),
                Err(failure) => blame_proxy(&mut link, failure),
            };
            // A shared login does not tell why it could not reach a node. One of the node's own does.
            if failure.mentions("refused by peer") && shared_forward.take().is_some() {
                continue;
            }
            let jump_host_is_busy = failure.mentions("_exchange_identification");
            redials += u32::from(!jump_host_is_busy);
            let [jitter] = random_bytes();
            let pause = Duration::from_millis(50 + 2 * u64::from(jitter));
            let has_time = Instant::now() + 2 * pause < deadline && !interrupt::requested();
            if failure.stage != Stage::Dropped || redials > REDIALS || !has_time {
                return Err(if jump_host_is_busy { Failure { stage: Stage::JumpHost, ..failure } } else { failure });
            }
            std::thread::sleep(pause);
        }
    }

    fn open_link(
        &self,
        shared_forward: Option<&[String]>,
        deadline: Instant,
    ) -> Result<(Link, Option<io::PipeReader>), Failure> {
        let mut answers = None;
        let link = match (self.route, shared_forward) {
            (Route::Direct, _) => Link::new(dial(self.options, deadline)?.into(), None, deadline),
            (Route::Command(text), _) => link_through(jump::shell_command(text), deadline),
            (Route::Jump(_), Some([program, arguments @ ..])) => {
                let mut command = detached(program);
                command.args(arguments);
                link_through(command, deadline)
            }
            (Route::Jump(jump), _) => {
                let mut command = jump.forward(&self.shared.jump_overrides(jump, self.to.timeout)?, self.options);
                answers = self.shared.answer(&mut command, self.shared.password(&self.to.jump_password))?;
                link_through(command, deadline)
            }
        };
        Ok((link.map_err(|error| Failure::cannot("open a connection", &error))?, answers))
    }

    fn with_openssh(&self, password: Option<&Secret>) -> Result<Started, Failure> {
        let Self { shared, to, options, request, .. } = *self;
        let mut args = to.args.clone();
        let mut overrides = shared.overrides(options, to.timeout);
        overrides.extend(["ControlPath=none", "ClearAllForwardings=yes", "EscapeChar=none"].map(String::from));
        if password.is_none() {
            overrides.extend(["PasswordAuthentication=no", "KbdInteractiveAuthentication=no"].map(String::from));
        }
        if let Some(words) = self.shared_forward()? {
            args.options.retain(|(keyword, _)| keyword != "proxyjump");
            overrides.push(format!("ProxyCommand={}", quote_all(&words).replace('%', "%%")));
        }
        let mut ssh = openssh::command(to.program(), &overrides, &args);
        ssh.args([if request.terminal { "-tt" } else { "-T" }, "--", &to.host, &self.remote_command()]);
        let _answers = shared.answer(&mut ssh, password)?;
        let pipe = ProcessPipe::spawn(ssh, |ssh| Process::spawn(ssh)?.tethered());
        let channel = Channel::new(pipe.map_err(|error| openssh::not_started(to.program(), &error))?, request.terminal);
        let connection = Connection { services: Services::untried(to), ..Program::Openssh.into() };
        await_greeting(channel, connection, request, Instant::now() + to.timeout + to.patience())
    }
}

fn link_through(mut proxy: Command, deadline: Instant) -> io::Result<Link> {
    let (ours, theirs) = UnixStream::pair()?;
    proxy.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
    Link::new(ours.into(), Some(Process::spawn_logged(&mut proxy)?), deadline)
}

/// Behind a proxy libssh2 only sees silence or a closed socket; the proxy knows why.
fn blame_proxy(link: &mut Link, failure: Failure) -> Failure {
    let Some(proxy) = link.proxy.as_mut().filter(|_| failure.evidence.is_empty()) else { return failure };
    let exit = proxy.wait(Instant::now() + Duration::from_millis(300), || failure.stage != Stage::Dropped);
    let lines = proxy.logged_lines();
    match openssh::complaint(&lines) {
        Some(complaint) if complaint.stage == Stage::Dropped => complaint,
        Some(complaint) if complaint.mentions("open failed") => complaint,
        Some(complaint) => Failure { stage: Stage::JumpHost, ..complaint },
        None if failure.stage == Stage::NoGreeting => Stage::TimedOut.into(),
        None if exit.is_some_and(|exit| !exit.success()) => Failure::new(Stage::JumpHost, last_lines(lines, 3)),
        None => failure,
    }
}
