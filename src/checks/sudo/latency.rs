use super::{escalation, explain_delay, without_root};
use crate::access::{Escalation, Outcome};
use crate::checks::{Check, Judge, Node};
use crate::model::{Fact, Id};
use crate::verdict::Verdict;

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
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Verdict> {
    let escalation = escalation(node)?;
    let (program, took) = (escalation.method.name(), [format!("it took {:.2} s", escalation.took_ms as f64 / 1000.0)]);
    if escalation.outcome == Outcome::AlreadyRoot {
        Ok(Verdict::pass("the login is root, and needs no sudo"))
    } else if !escalation.gave_root() {
        Err(without_root())
    } else if escalation.took_ms <= Escalation::SLOW_MS {
        Ok(Verdict::pass(format!("{program} answers within 1.5 s")).evidence(took))
    } else {
        Ok(explain_delay(node, escalation, Verdict::risk(format!("{program} takes over 1.5 s"), "").evidence(took)))
    }
}
