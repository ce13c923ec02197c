use super::{already_root, delay, escalation, without_root};
use crate::access::{Escalation, Outcome};
use crate::checks::{Check, Judge, Node};
use crate::model::{Fact, Finding, Id, msg};

pub const CHECK: Check = Check {
    id: Id::SudoLatency,
    title: "sudo answers at once",
    doc: "\
## What it checks
Warns when sudo, or su, takes more than 1.5 s to give a root shell.

## Why it matters
An installer runs hundreds of tasks on a node, and each pays the delay. At 12 s Ansible gives up. The usual cause
is that sudo looks up the node's own name, and waits for a name server that is out of reach.

## How to fix
Put the node's name into its `/etc/hosts`. If it is there, look for a dead directory server in `/etc/nsswitch.conf`.",
    roles: super::ROLES,
    causes: &[delay::Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Finding> {
    let escalation = escalation(node)?;
    let program = escalation.method.name();
    let took = msg!("it took {seconds} s", seconds = format!("{:.2}", escalation.took_ms as f64 / 1000.0));
    if escalation.outcome == Outcome::AlreadyRoot {
        Ok(already_root())
    } else if !escalation.gave_root() {
        Err(without_root())
    } else if escalation.took_ms <= Escalation::SLOW_MS {
        Ok(Finding::pass(msg!("{program} answers within 1.5 s", program)).evidence([took]))
    } else {
        Ok(delay::finding(node, escalation, msg!("{program} takes over 1.5 s", program), Some(took))
            .fails_only_if(false))
    }
}
