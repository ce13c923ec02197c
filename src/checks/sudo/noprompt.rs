use super::{add_rule, escalation, explain_delay, in_sudoers};
use crate::access::{Method, Outcome};
use crate::checks::{Check, Judge, Node};
use crate::control::tools::has_ansible_since;
use crate::model::{Fact, Id};
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::SudoNoprompt,
    title: "The user becomes root without a prompt",
    doc: "\
## What it checks
Asks for a root shell as Ansible does, with `sudo` or, if `ansible_become_method` says so, with `su`. Fails when a
password is needed or wrong, when the user is not in sudoers or may run only some commands, when sudo is missing, and
when no answer comes in time. A cached sudo timestamp does not count. Warns when the given password answers a prompt.
That fails with sudo-rs, unless the `ansible` on this machine is core 2.21.6 or later, which recognises its prompt.
A login as root needs no sudo.

## Why it matters
The installer stops with \"Missing sudo password\" or \"Timeout (12s) waiting for privilege escalation prompt\". The
timeout is rarely about passwords: sudo looks up the node's own name, and an air-gapped site's name server never
answers. A rule for a few commands is not enough, since Ansible runs every task through `/bin/sh`.

## How to fix
Give the user `NOPASSWD: ALL` at the end of `/etc/sudoers`, or give the password with `-K` or `ansible_become_password`.
If sudo hangs, put the node's name into its `/etc/hosts`. Checks that need no root still run meanwhile.",
    roles: super::ROLES,
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Verdict> {
    let escalation = escalation(node)?;
    let (user, program) = (&node.access.target.user, escalation.method.name());
    let allow = add_rule(&format!("{} ALL=(ALL) NOPASSWD: ALL", in_sudoers(user)));
    let or_allow = |advice: &str| match escalation.method {
        Method::Sudo => format!("# {advice}, or:\n{allow}"),
        Method::Su => format!("# {advice}. su wants the password of {}.", escalation.user),
    };
    let verdict = match escalation.outcome {
        Outcome::AlreadyRoot => return Ok(Verdict::pass("the login is root, and needs no sudo")),
        Outcome::Granted => return Ok(Verdict::pass(format!("{program} gives {user} a root shell without a prompt"))),
        Outcome::GrantedWithPassword
            if escalation.wraps_prompt && !has_ansible_since(&node.fleet.snapshot.control, &[2, 21, 6]) =>
        {
            Verdict::fail(
                format!(
                    "sudo-rs asks {user} for a password, at a prompt that ansible-core before 2.21.6 never answers"
                ),
                or_allow("Name the original sudo in ansible_become_exe (on Ubuntu: sudo.ws)"),
            )
        }
        Outcome::GrantedWithPassword => {
            let message = format!("{program} asks {user} for a password, and accepts the given one");
            return Ok(Verdict::risk(message, or_allow("Give the installer the same password")));
        }
        Outcome::SwitchedOff => Verdict::fail(
            format!("ansible_become is false, and {user} is not root"),
            "# Set ansible_become=true in the inventory: the variable overrides the installer's plays.",
        ),
        Outcome::NotRoot => Verdict::fail(
            format!("{program} gives a shell as {}, which is not root", escalation.user),
            "# Remove ansible_become_user from the inventory, or set it to root.",
        ),
        Outcome::NeedsPassword => Verdict::fail(
            format!("{program} asks {user} for a password, and none is given"),
            or_allow("Give it with -K or ansible_become_password"),
        ),
        Outcome::WrongPassword => Verdict::fail(
            format!("{program} rejects the password given for {user}"),
            or_allow("Correct ansible_become_password, or the answer to -K"),
        ),
        Outcome::ExpiredAccount => {
            let account = if escalation.method == Method::Su { &escalation.user } else { user };
            let message = format!("{program} refuses: the password or account of {account} has expired");
            Verdict::fail(message, format!("chage -E -1 {0} && passwd {0}", quote(account)))
        }
        // sudo-rs has one refusal for a user without rules and for one with too few.
        Outcome::NotListed if escalation.evidence.iter().any(|line| line.contains("I'm afraid")) => {
            Verdict::fail(format!("no rule in sudoers lets {user} run the shell that Ansible runs"), allow)
        }
        Outcome::NotListed => Verdict::fail(format!("{user} is not in sudoers"), allow),
        Outcome::OnlySomeCommands => {
            Verdict::fail(format!("sudo allows {user} only some commands, and not the shell that Ansible runs"), allow)
        }
        Outcome::Missing => {
            let package = if escalation.method == Method::Su { "util-linux" } else { "sudo" };
            let remedy = format!("yum install -y {package} || apt-get install -y {package}");
            Verdict::fail(format!("{program} is not installed, or not found on the PATH of {user}"), remedy)
        }
        Outcome::NeedsTty => Verdict::fail("sudo wants a tty, and the SSH server gives none", super::tty::remedy(user)),
        Outcome::NoAnswer => {
            let message = format!("{program} gives no answer in {} s", escalation.took_ms / 1000);
            explain_delay(node, escalation, Verdict::fail(message, ""))
        }
        Outcome::Failed => {
            // These only follow from the line before them.
            let is_aftermath =
                |line: &&String| line.contains("error initializing") || line.contains("no valid sudoers");
            let last_words = escalation
                .evidence
                .iter()
                .rfind(|line| !is_aftermath(line))
                .or(escalation.evidence.last())
                .map_or("it gives no reason", String::as_str);
            let remedy = format!(
                "# Look for noexec and secure_path in sudoers, a lost setuid bit and PAM rules. To see it again, as {}:\n# {}",
                quote(user),
                if escalation.method == Method::Su { "su root -c id" } else { "sudo -n /bin/sh -c id" }
            );
            Verdict::fail(format!("{program} gives {user} no root shell: {last_words}"), remedy)
        }
    };
    Ok(verdict.evidence(&escalation.evidence))
}
