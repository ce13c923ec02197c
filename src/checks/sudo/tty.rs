use super::{add_rule, escalation, in_sudoers, without_root};
use crate::access::{Method, Outcome};
use crate::checks::{Check, Judge, Node};
use crate::model::{Fact, Id};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::SudoTty,
    title: "sudo needs no terminal",
    doc: "\
## What it checks
Whether sudoers has `requiretty`. Fails when Ansible's tasks have no terminal, as with pipelining; warns otherwise.

## Why it matters
Every task fails with \"sudo: sorry, you must have a tty to run sudo\", while sudo works when tried by hand. Early
releases of CentOS 7 and many hardened images set `requiretty`, and kubespray's own `ansible.cfg` turns pipelining on.

## How to fix
End `/etc/sudoers` with `Defaults:USER !requiretty`, or set `ansible_pipelining=false`, which slows the install.",
    roles: super::ROLES,
    judge: Judge::Node(&judge),
    ..Check::BASE
};

pub fn remedy(user: &str) -> String {
    add_rule(&format!("Defaults:{} !requiretty", in_sudoers(user)))
}

fn judge(node: &Node) -> Fact<Verdict> {
    let escalation = escalation(node)?;
    let remedy = remedy(&node.access.target.user);
    let why_not = match escalation.outcome {
        Outcome::AlreadyRoot => return Ok(Verdict::pass("the login is root, and needs no sudo")),
        _ if escalation.method == Method::Su => return Ok(Verdict::not_applicable("ansible_become_method is su")),
        _ if !escalation.requires_tty && escalation.gave_root() => {
            return Ok(Verdict::pass("sudo works without a tty"));
        }
        _ if !escalation.requires_tty => return Err(without_root()),
        Outcome::NeedsTty => "the SSH server gives none",
        _ if escalation.installer_has_tty => {
            return Ok(Verdict::risk("sudo needs a tty (requiretty), and fails if pipelining is turned on", remedy));
        }
        _ if escalation.pipelining => "with pipelining Ansible has none",
        _ => "with usetty off Ansible has none",
    };
    Ok(Verdict::fail(format!("sudo needs a tty (requiretty), and {why_not}"), remedy))
}
