//! Waits for a script's first word, and tells from what came instead why there is no shell.

use std::time::Instant;

use super::channel::{Channel, ChannelError, Heard, Transcript, last_lines};
use super::connection::{Connection, Program, Request, Started};
use super::failure::{Failure, Stage};
use super::host_key::HostKeyTrust;
use super::openssh;

pub fn await_greeting(
    mut channel: Channel,
    mut connection: Connection,
    request: &Request,
    deadline: Instant,
) -> Result<Started, Failure> {
    let mut transcript = Transcript::default();
    let heard = channel.expect(request.marker, |_| false, &mut transcript, deadline);
    let errors = channel.last_errors();
    let complaint = openssh::complaint_in_session(&errors).filter(|_| connection.program == Program::Openssh);
    let stage = match heard {
        Ok(Heard::Marker(greeting)) => {
            let objection = complaint.filter(|it| matches!(it.stage, Stage::ChangedHostKey | Stage::RevokedHostKey));
            connection.host_key = connection.host_key.or(objection.map(HostKeyTrust::Suspect));
            return Ok(Started { channel, connection, greeting });
        }
        Err(ChannelError::TooMuchOutput) => return Err(Stage::FloodingShell.into()),
        Err(ChannelError::Interrupted) => return Err(Stage::Interrupted.into()),
        Err(ChannelError::TimedOut) => Stage::SlowShell,
        Err(ChannelError::Closed(_)) | Ok(Heard::Prompt) => Stage::NoShell,
    };
    let said = [errors, transcript.into_lines()].concat();
    let signs = ["password has expired", "password change required", "required to change your password"];
    let expiry = said.iter().find(|line| signs.iter().any(|sign| line.to_lowercase().contains(sign)));
    Err(match (expiry, complaint) {
        (Some(line), _) => Failure::because(Stage::ExpiredPassword, line),
        (None, Some(complaint)) => complaint,
        (None, None) => Failure::new(stage, last_lines(said, 3)),
    })
}
