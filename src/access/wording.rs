//! A failed login in words.

use super::facts::AccessFacts;
use crate::transport::{Failure, Stage, Target};

impl AccessFacts {
    /// One line that says why there is no shell.
    pub fn login_problem(&self) -> Option<String> {
        Some(self.describe(self.login.as_ref().err()?, &self.target.address, &self.endpoint()))
    }

    /// The same words for every node that has this failure.
    pub fn summary(&self, failure: &Failure) -> String {
        self.describe(failure, "the node", &format!("port {}", self.target.port))
    }

    fn describe(&self, failure: &Failure, node: &str, port: &str) -> String {
        let Target { user, via, timeout_s, .. } = &self.target;
        let at = via.as_ref().map_or(port.to_owned(), |via| format!("{port} through {via}"));
        let cause = failure.evidence.first().map_or("no reason was given", String::as_str);
        match failure.stage {
            Stage::NotTried => format!("the login was not tried: {cause}"),
            Stage::Interrupted => "the run was interrupted before the login".into(),
            Stage::Options => format!("ssh rejects its options: {cause}"),
            Stage::JumpHost => format!("ssh cannot get through {}: {cause}", via.as_deref().unwrap_or("the jump host")),
            Stage::Resolve => format!("ssh cannot connect: the name of {node} does not resolve"),
            Stage::Refused => format!("ssh to {at} was refused"),
            Stage::Unreachable => format!("ssh to {at} failed: {cause}"),
            Stage::TimedOut => format!("ssh to {at} timed out: no answer in {timeout_s} s"),
            Stage::NoGreeting => format!("ssh to {at} timed out: the port is open, but no SSH greeting came"),
            Stage::Dropped => format!("the server at {at} closed the connection before the SSH login"),
            Stage::NotSsh => format!("what answers at {at} is not SSH"),
            Stage::Algorithms => format!("the SSH server at {at} has no algorithm in common with this machine"),
            Stage::UnknownHostKey => format!("the SSH host key of {node} is unknown"),
            Stage::ChangedHostKey => format!("the SSH host key of {node} has changed"),
            Stage::RevokedHostKey => format!("the SSH host key of {node} is revoked"),
            Stage::Authentication => format!("SSH authentication as {user} failed on {node}"),
            Stage::Stalled => format!("ssh to {at} timed out: the server greeted, and did not finish the login"),
            Stage::ExpiredPassword => format!("the password of {user} has expired, so an SSH login runs no command"),
            Stage::NoShell => format!("{user} can log in, but gets no shell"),
            Stage::SlowShell => format!("the login shell of {user} timed out before it ran a command"),
            Stage::FloodingShell => format!("the login shell of {user} floods the session with more than 16 MiB"),
        }
    }
}
