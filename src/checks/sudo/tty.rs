use super::{already_root, escalation, sudoers, without_root};
use crate::access::{Method, Outcome};
use crate::checks::{Check, Judge, Node};
use crate::model::{Fact, Finding, Id, Message, causes, msg};

causes!(SudoRequiresTty);

pub const CHECK: Check = Check {
    id: Id::SudoTty,
    title: "sudo needs no terminal",
    doc: "\
## What it checks
Whether sudoers has `requiretty`. Fails when Ansible's tasks have no terminal, as with pipelining; warns otherwise.
The profile `kubespray` takes pipelining to be on, unless the inventory or an `ansible.cfg` turns it off.
KubeKey always has a terminal, k0sctl never, and sealos none while it copies files.

## Why it matters
Every task fails with \"sudo: sorry, you must have a tty to run sudo\", while sudo works when tried by hand. Early
releases of CentOS 7 and many hardened images set `requiretty`, and kubespray's own `ansible.cfg` turns pipelining on.

## How to fix
End `/etc/sudoers` with `Defaults:USER !requiretty`, or set `ansible_pipelining=false`, which slows the install.",
    roles: super::ROLES,
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

pub fn failure(user: &str, message: Message) -> Finding {
    Finding::fail(Cause::SudoRequiresTty, message, sudoers::allow_without_tty(user)).about(user)
}

fn judge(node: &Node) -> Fact<Finding> {
    let escalation = escalation(node)?;
    let fail = |message| failure(&node.access.target.user, message);
    Ok(match escalation.outcome {
        Outcome::AlreadyRoot => already_root(),
        _ if escalation.method == Method::Su => Finding::not_applicable(msg!("ansible_become_method is su")),
        _ if !escalation.requires_tty && escalation.gave_root() => Finding::pass(msg!("sudo works without a tty")),
        _ if !escalation.requires_tty => return Err(without_root()),
        Outcome::NeedsTty => fail(msg!("sudo needs a tty (requiretty), and the SSH server gives none")),
        _ if !node.plan.uses_ansible() => match escalation.installer_has_tty {
            true => Finding::pass(msg!("sudo needs a tty (requiretty), and the installer has one")),
            false => fail(msg!("sudo needs a tty (requiretty), and the installer also runs it without one")),
        },
        _ if escalation.installer_has_tty => {
            fail(msg!("sudo needs a tty (requiretty), and fails if pipelining is turned on")).fails_only_if(false)
        }
        _ if escalation.pipelining => fail(msg!("sudo needs a tty (requiretty), and with pipelining Ansible has none")),
        _ => fail(msg!("sudo needs a tty (requiretty), and with usetty off Ansible has none")),
    })
}
