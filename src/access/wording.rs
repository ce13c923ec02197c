//! A failed login in words.

use super::facts::AccessFacts;
use crate::model::{Message, msg};
use crate::transport::{Failure, Stage, Target};

impl AccessFacts {
    /// One line that says why there is no shell, in English, as saved facts keep it.
    pub fn login_problem(&self) -> Option<String> {
        let (node, port) = (Message::verbatim(&self.target.address), Message::verbatim(self.endpoint()));
        Some(self.describe(self.login.as_ref().err()?, node, port).english())
    }

    /// The same words for every node that has this failure.
    pub fn summary(&self, failure: &Failure) -> Message {
        self.describe(failure, msg!("the node"), msg!("port {port}", port = self.target.port))
    }

    fn describe(&self, failure: &Failure, node: Message, port: Message) -> Message {
        let Target { user, via, timeout_s, .. } = &self.target;
        let at = via.as_ref().map_or(port.clone(), |via| msg!("{port} through {via}", port, via));
        let cause = failure.evidence.first().map_or_else(|| msg!("no reason was given"), Message::verbatim);
        match failure.stage {
            Stage::NotTried => msg!("the login was not tried: {cause}", cause),
            Stage::Interrupted => msg!("the run was interrupted before the login"),
            Stage::Options => msg!("ssh rejects its options: {cause}", cause),
            Stage::JumpHost => {
                let via = via.as_ref().map_or_else(|| msg!("the jump host"), Message::verbatim);
                msg!("ssh cannot get through {via}: {cause}", via, cause)
            }
            Stage::Resolve => msg!("ssh cannot connect: the name of {node} does not resolve", node),
            Stage::Refused => msg!("ssh to {at} was refused", at),
            Stage::Unreachable => msg!("ssh to {at} failed: {cause}", at, cause),
            Stage::TimedOut => msg!("ssh to {at} timed out: no answer in {timeout_s} s", at, timeout_s),
            Stage::NoGreeting => msg!("ssh to {at} timed out: the port is open, but no SSH greeting came", at),
            Stage::Dropped => msg!("the server at {at} closed the connection before the SSH login", at),
            Stage::NotSsh => msg!("what answers at {at} is not SSH", at),
            Stage::Algorithms => msg!("the SSH server at {at} has no algorithm in common with this machine", at),
            Stage::UnknownHostKey => msg!("the SSH host key of {node} is unknown", node),
            Stage::ChangedHostKey => msg!("the SSH host key of {node} has changed", node),
            Stage::RevokedHostKey => msg!("the SSH host key of {node} is revoked", node),
            Stage::Authentication => msg!("SSH authentication as {user} failed on {node}", user, node),
            Stage::Stalled => msg!("ssh to {at} timed out: the server greeted, and did not finish the login", at),
            Stage::ExpiredPassword => msg!("the password of {user} has expired, so an SSH login runs no command", user),
            Stage::NoShell => msg!("{user} can log in, but gets no shell", user),
            Stage::SlowShell => msg!("the login shell of {user} timed out before it ran a command", user),
            Stage::FloodingShell => msg!("the login shell of {user} floods the session with more than 16 MiB", user),
        }
    }
}
