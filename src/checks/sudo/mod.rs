//! `sudo.*`: the installer becomes root for nearly every task.

mod delay;
mod latency;
mod noprompt;
mod sudoers;
mod tty;

use super::{Check, Node};
use crate::access::Escalation;
use crate::model::{Fact, Finding, Id, Missing, msg};
use crate::plan::role;

pub const CHECKS: &[Check] = &[noprompt::CHECK, tty::CHECK, latency::CHECK];

/// The installer leaves a host with no role alone.
const ROLES: &[&str] = &[role::CONTROL_PLANE, role::WORKER, role::ETCD, role::BALANCER, role::REGISTRY];

fn escalation<'a>(node: &Node<'a>) -> Fact<&'a Escalation> {
    let session = node.access.login.as_ref();
    session
        .map(|session| &session.escalation)
        .map_err(|_| Missing::new(msg!("there is no shell")).explained_by(Id::SshConnect))
}

fn without_root() -> Missing {
    Missing::new(msg!("the user cannot become root")).explained_by(Id::SudoNoprompt)
}

fn already_root() -> Finding {
    Finding::pass(msg!("the login is root, and needs no sudo"))
}
