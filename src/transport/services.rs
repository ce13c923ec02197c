//! Tries what an installer asks of the SSH server beyond running a command: a terminal, and sftp.

use std::io::{Read, Write};

use serde::{Deserialize, Serialize};
use ssh2::Session;

use super::destination::Destination;

/// SSH_FXP_INIT for version 3, after its length.
const SFTP_HELLO: [u8; 9] = [0, 0, 0, 5, 1, 0, 0, 0, 3];
const SFTP_VERSION: u8 = 2;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Services {
    pub terminal_is_refused: bool,
    /// What came in the place of sftp's answer; empty when nothing did.
    pub sftp_fault: Option<String>,
    /// Only libssh2 can try them, and OpenSSH's client made this login.
    pub are_untried: bool,
}

impl Services {
    pub fn are_fine(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn untried(to: &Destination) -> Self {
        Self { are_untried: to.needs_terminal || to.needs_sftp, ..Self::default() }
    }

    /// Each channel is closed before the next opens, for a server with `MaxSessions 1`.
    pub(super) fn try_on(session: &Session, to: &Destination) -> Self {
        let mut services = Self::default();
        if let Some(mut channel) = to.needs_terminal.then(|| session.channel_session().ok()).flatten() {
            services.terminal_is_refused = channel.request_pty("dumb", None, None).is_err();
            let _ = channel.close().and_then(|()| channel.wait_close());
        }
        if let Some(mut channel) = to.needs_sftp.then(|| session.channel_session().ok()).flatten() {
            services.sftp_fault = sftp_fault(&mut channel);
            let _ = channel.close().and_then(|()| channel.wait_close());
        }
        services
    }
}

fn sftp_fault(channel: &mut ssh2::Channel) -> Option<String> {
    if channel.subsystem("sftp").is_err() {
        return Some(String::new());
    }
    let (mut answer, mut complaint) = ([0; 200], [0; 200]);
    let length = channel.write_all(&SFTP_HELLO).and_then(|()| channel.read(&mut answer)).unwrap_or(0);
    let _ = channel.send_eof();
    let said = match &answer[..length] {
        [0, 0, _, _, SFTP_VERSION, ..] => return None,
        [] => channel.stderr().read(&mut complaint).map_or(&[][..], |length| &complaint[..length]),
        noise => noise,
    };
    Some(
        String::from_utf8_lossy(said)
            .split(['\n', '\0'])
            .find(|line| !line.trim().is_empty())
            .unwrap_or_default()
            .into(),
    )
}
