//! A session made by libssh2. It blocks under the watchdog until the command runs, and never afterwards.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags};
use nix::sys::socket::{Shutdown, shutdown};
use ssh2::{BlockDirections, ErrorCode, MethodType, Session};

use super::channel::{Channel, Pipe, wait_for_any};
use super::failure::{Failure, Stage};
use super::keep_alive::Tended;
use super::process::Process;
use super::public_key::PublicKey;
use super::watchdog::Watch;

const KEY_EXCHANGE_FAILED: [ErrorCode; 2] = [ErrorCode::Session(-5), ErrorCode::Session(-8)];

/// A session, with the socket and the proxy process that carry it.
pub struct Link {
    pub session: Session,
    socket: Arc<OwnedFd>,
    pub proxy: Option<Process>,
    watch: Option<Watch>,
}

impl Link {
    pub fn new(socket: OwnedFd, proxy: Option<Process>, deadline: Instant) -> io::Result<Self> {
        let (watch, socket) = (Watch::new(&socket, deadline)?, Arc::new(socket));
        let mut session = Session::new()?;
        session.set_tcp_stream(Arc::clone(&socket));
        Ok(Self { session, socket, proxy, watch: Some(watch) })
    }

    pub fn extend_deadline(&self, deadline: Instant) {
        self.watch.iter().for_each(|watch| watch.extend(deadline));
    }

    pub fn is_overdue(&self) -> bool {
        self.watch.as_ref().is_some_and(Watch::is_over)
    }

    /// The last line that the server sent as its greeting.
    pub fn greeting(&self) -> Option<String> {
        let line = String::from_utf8_lossy(self.session.banner_bytes()?);
        Some(format!("{:.100}", line.trim())).filter(|line| !line.is_empty())
    }

    pub fn handshake(&mut self, host_key_algorithms: &str) -> Result<PublicKey, Failure> {
        // sshd works out P-256 with OpenSSL, and Curve25519 with slow code of its own.
        let mut exchanges = self.session.supported_algs(MethodType::Kex).unwrap_or_default();
        exchanges.sort_by_key(|name| *name != "ecdh-sha2-nistp256");
        exchanges.retain(|name| !name.starts_with("ext-info") && !name.starts_with("kex-strict"));
        // Likewise AES, against ChaCha20.
        let mut ciphers = self.session.supported_algs(MethodType::CryptCs).unwrap_or_default();
        ciphers.sort_by_key(|name| !name.contains("-gcm"));
        let (exchanges, ciphers) = (exchanges.join(","), ciphers.join(","));
        let preferences = [
            (MethodType::Kex, exchanges.as_str()),
            (MethodType::HostKey, host_key_algorithms),
            (MethodType::CryptCs, &ciphers),
            (MethodType::CryptSc, &ciphers),
        ];
        let result = preferences.into_iter().try_for_each(|(method, names)| self.session.method_pref(method, names));
        let error = match result.and_then(|()| self.session.handshake()) {
            Ok(()) => return Ok(PublicKey(self.session.host_key().ok_or(Stage::Algorithms)?.0.to_vec())),
            Err(error) => error,
        };
        let Some(greeting) = self.greeting() else {
            return Err(if self.is_overdue() { Stage::NoGreeting } else { Stage::Dropped }.into());
        };
        let stage = match () {
            () if greeting.contains("MaxStartups") || greeting.contains("Not allowed at this time") => Stage::Dropped,
            () if !greeting.starts_with("SSH-") => Stage::NotSsh,
            () if self.is_overdue() => Stage::Stalled,
            () if KEY_EXCHANGE_FAILED.contains(&error.code()) => Stage::Algorithms,
            () => Stage::Dropped,
        };
        Err(Failure::because(stage, format!("it says: {greeting}")))
    }

    pub fn run(mut self, command: &str, terminal: bool) -> Result<Channel, Failure> {
        let open = || {
            let mut channel = self.session.channel_session()?;
            if terminal {
                channel.request_pty("dumb", None, None)?;
            }
            channel.exec(command).map(|()| channel)
        };
        let channel = open().map_err(|error| match self.is_overdue() {
            true => Stage::SlowShell.into(),
            false => Failure::because(Stage::NoShell, format!("the server refused the session: {}", error.message())),
        })?;
        self.session.set_blocking(false);
        self.watch = None;
        Ok(Channel::new(SessionPipe { link: self, channel: Tended::new(channel) }, terminal))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.session.set_blocking(false);
        let _ = self.session.disconnect(None, "done", None);
        let _ = shutdown(self.socket.as_raw_fd(), Shutdown::Both);
        // On a dead socket this cannot wait, and libssh2 frees everything only in blocking mode.
        self.session.set_timeout(100);
        self.session.set_blocking(true);
    }
}

/// The link comes first, so that its socket is dead by the time that the channel is freed.
struct SessionPipe {
    link: Link,
    channel: Tended,
}

impl Pipe for SessionPipe {
    fn read_stdout(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.channel.lock().inner.read(buffer)
    }

    fn read_stderr(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.channel.lock().inner.stderr().read(buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.channel.lock().inner.write(bytes)
    }

    fn wait(&mut self, _to_write: bool, at_most: Duration) {
        // Any call may have taken packets for another stream off the socket.
        let channel = self.channel.lock();
        if channel.inner.read_window().available > 0 || channel.inner.eof() {
            return;
        }
        let events = match self.link.session.block_directions() {
            BlockDirections::Outbound | BlockDirections::Both => PollFlags::POLLIN | PollFlags::POLLOUT,
            BlockDirections::Inbound | BlockDirections::None => PollFlags::POLLIN,
        };
        wait_for_any(&mut [PollFd::new(self.link.socket.as_fd(), events)], at_most);
    }

    fn end_input(&mut self) -> io::Result<()> {
        Ok(self.channel.lock().inner.send_eof()?)
    }
}
