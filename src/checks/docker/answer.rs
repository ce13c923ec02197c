//! What the checks make of a running daemon that gave no answer. Only `docker.daemon` fails for it.

use crate::facts::runtime::Kind;
use crate::facts::runtime::daemons::{Answer, Fault};
use crate::model::{Fact, Finding, Findings, Id, Message, Missing, causes, msg};

causes!(RuntimeNotAsked);

/// What a daemon says of itself. If it runs and says nothing, `found` gets the reason, and so is no pass.
pub fn given<T>(kind: Kind, answer: Fact<Answer<T>>, found: &mut Findings) -> Option<T> {
    match answer {
        Ok(Answer::Given(given)) => return Some(given),
        Ok(Answer::NotRunning) => {}
        Ok(Answer::CannotAsk) => found.add(not_asked(kind)),
        Ok(Answer::Broken(fault)) => {
            found.add(Finding::from(Missing::new(describe(kind, &fault)).explained_by(Id::DockerDaemon)));
        }
        Err(missing) => found.add(Finding::from(missing)),
    }
    None
}

pub fn not_asked(kind: Kind) -> Finding {
    let daemon = kind.daemon();
    let message = msg!("{daemon} runs, but there is no local way to ask it", daemon);
    Finding::unverified(Cause::RuntimeNotAsked, message).about(daemon)
}

pub fn describe(kind: Kind, fault: &Fault) -> Message {
    let daemon = kind.daemon();
    match fault {
        Fault::Suspended { .. } => msg!("{daemon} hangs: a signal has stopped it", daemon),
        Fault::Hangs { socket } => msg!("{daemon} hangs: it gives no answer on {socket} in 5 s", daemon, socket),
        Fault::Refuses { socket, complaint } => {
            msg!("{daemon} runs, but does not serve {socket}: {complaint}", daemon, socket, complaint)
        }
    }
}
