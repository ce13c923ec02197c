use super::{already_root, delay, escalation, sudoers, tty};
use crate::access::{Escalation, Method, Outcome};
use crate::checks::{Check, Judge, Node};
use crate::control::tools::has_ansible_since;
use crate::facts::system::os::install_command;
use crate::model::{Fact, Finding, Id, Message, causes, msg};
use crate::util::shell::quote;

causes!(
    SudoAsksPassword,
    SudoPromptUnrecognised,
    SudoPasswordMissing,
    SudoPasswordWrong,
    BecomeTurnedOff,
    BecomeUserNotRoot,
    PasswordExpired,
    NotInSudoers,
    SudoRulesTooNarrow,
    SudoNotInstalled,
    SudoFailed,
    SudoKeepsNoEnvironment,
    RootShellMissing,
);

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

KubeKey and sealos run `sudo -E /bin/bash`, KubeKey even as root, and give sudo the login's password only at its
English prompt. k0sctl gives it none.

## Why it matters
The installer stops with \"Missing sudo password\" or \"Timeout (12s) waiting for privilege escalation prompt\". The
timeout is rarely about passwords: sudo looks up the node's own name, and an air-gapped site's name server never
answers. A rule for a few commands is not enough, since Ansible runs every task through `/bin/sh`.

## How to fix
Give the user `NOPASSWD: ALL` at the end of `/etc/sudoers`, or give the password with `-K` or `ansible_become_password`.
If sudo hangs, put the node's name into its `/etc/hosts`. Checks that need no root still run meanwhile.",
    roles: super::ROLES,
    causes: &[Cause::CODES, tty::Cause::CODES, delay::Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Finding> {
    let escalation = escalation(node)?;
    let (user, target, program) = (&node.access.target.user, &escalation.user, escalation.method.name());
    let is_su = escalation.method == Method::Su;
    let allow = Message::verbatim(sudoers::allow_everything(user));
    let or_allow = |advice: Message| match is_su {
        true => msg!("# {advice}. su wants the password of {target}.", advice, target),
        false => msg!("# {advice}, or:\n{allow}", advice, allow),
    };
    let fail = |cause: Cause, message, remedy: Message| Finding::fail(cause, message, remedy).about(user);
    let finding = match escalation.outcome {
        Outcome::AlreadyRoot => return Ok(already_root()),
        Outcome::Granted => {
            return Ok(Finding::pass(msg!("{program} gives {user} a root shell without a prompt", program, user)));
        }
        Outcome::GrantedWithPassword if !node.plan.uses_ansible() => return Ok(default_prompt(escalation, user)),
        Outcome::NeedsPassword if !node.plan.uses_ansible() => fail(
            Cause::SudoPasswordMissing,
            msg!("sudo asks {user} for a password, and the installer has none to give", user),
            allow,
        ),
        Outcome::WrongPassword if !node.plan.uses_ansible() => fail(
            Cause::SudoPasswordWrong,
            msg!("sudo rejects the password given for {user}", user),
            or_allow(msg!("Correct the password in the cluster file")),
        ),
        Outcome::KeepsNoEnvironment => fail(
            Cause::SudoKeepsNoEnvironment,
            msg!("sudo does not let {user} keep the environment (SETENV), and the installer runs sudo -E", user),
            allow,
        ),
        Outcome::Missing if escalation.evidence.iter().any(|line| line.contains("/bin/bash: ")) => Finding::fail(
            Cause::RootShellMissing,
            msg!("/bin/bash, in which the installer runs every command, is missing"),
            install_command(node.readings, ["bash"; 3]),
        ),
        Outcome::GrantedWithPassword
            if escalation.wraps_prompt && !has_ansible_since(&node.fleet.snapshot.control, &[2, 21, 6]) =>
        {
            fail(
                Cause::SudoPromptUnrecognised,
                msg!(
                    "sudo-rs asks {user} for a password, at a prompt that ansible-core before 2.21.6 never answers",
                    user
                ),
                or_allow(msg!("Name the original sudo in ansible_become_exe (on Ubuntu: sudo.ws)")),
            )
        }
        Outcome::GrantedWithPassword => {
            let message = msg!("{program} asks {user} for a password, and accepts the given one", program, user);
            let remedy = or_allow(msg!("Give the installer the same password"));
            return Ok(Finding::risk(Cause::SudoAsksPassword, message, remedy).about(user));
        }
        Outcome::SwitchedOff => fail(
            Cause::BecomeTurnedOff,
            msg!("ansible_become is false, and {user} is not root", user),
            msg!("# Set ansible_become=true in the inventory: the variable overrides the installer's plays."),
        ),
        Outcome::NotRoot => fail(
            Cause::BecomeUserNotRoot,
            msg!("{program} gives a shell as {target}, which is not root", program, target),
            msg!("# Remove ansible_become_user from the inventory, or set it to root."),
        )
        .about(target),
        Outcome::NeedsPassword => fail(
            Cause::SudoPasswordMissing,
            msg!("{program} asks {user} for a password, and none is given", program, user),
            or_allow(msg!("Give it with -K or ansible_become_password")),
        ),
        Outcome::WrongPassword => fail(
            Cause::SudoPasswordWrong,
            msg!("{program} rejects the password given for {user}", program, user),
            or_allow(msg!("Correct ansible_become_password, or the answer to -K")),
        ),
        Outcome::ExpiredAccount => {
            let account = if is_su { target } else { user };
            let message = msg!("{program} refuses: the password or account of {account} has expired", program, account);
            let remedy = format!("chage -E -1 {0} && passwd {0}", quote(account));
            Finding::fail(Cause::PasswordExpired, message, remedy).about(account)
        }
        // sudo-rs has one refusal for a user without rules and for one with too few.
        Outcome::NotListed if escalation.evidence.iter().any(|line| line.contains("I'm afraid")) => fail(
            Cause::NotInSudoers,
            msg!("no rule in sudoers lets {user} run the shell that the installer runs", user),
            allow,
        ),
        Outcome::NotListed => fail(Cause::NotInSudoers, msg!("{user} is not in sudoers", user), allow),
        Outcome::OnlySomeCommands => {
            let message =
                msg!("sudo allows {user} only some commands, and not the shell that the installer runs", user);
            fail(Cause::SudoRulesTooNarrow, message, allow)
        }
        Outcome::Missing => {
            let package = if is_su { "util-linux" } else { "sudo" };
            let message = msg!("{program} is not installed, or not found on the PATH of {user}", program, user);
            let remedy = install_command(node.readings, [package; 3]);
            Finding::fail(Cause::SudoNotInstalled, message, remedy).about(program)
        }
        Outcome::NeedsTty => tty::failure(user, msg!("sudo wants a tty, and the SSH server gives none")),
        Outcome::NoAnswer => {
            let symptom =
                msg!("{program} gives no answer in {seconds} s", program, seconds = escalation.took_ms / 1000);
            delay::finding(node, escalation, symptom, None)
        }
        Outcome::Failed => unexplained(escalation, user),
    };
    Ok(finding.evidence(&escalation.evidence))
}

/// For an installer that answers sudo's own English prompt, and waits for ever at any other.
fn default_prompt(escalation: &Escalation, user: &str) -> Finding {
    let remedy = sudoers::allow_everything(user);
    let unanswered = |cause| msg!("the installer will not answer sudo's prompt for {user}: {cause}", user, cause);
    let finding = match escalation.odd_prompt.as_deref() {
        _ if escalation.wraps_prompt => {
            Finding::fail(Cause::SudoPromptUnrecognised, unanswered(msg!("it is sudo-rs")), remedy)
        }
        Some(line) if line.starts_with("passprompt") => {
            Finding::fail(Cause::SudoPromptUnrecognised, unanswered(msg!("sudoers has {line}", line)), remedy)
        }
        Some(line) => {
            let message =
                msg!("with {line} sudo may ask {user} in that language, which the installer never answers", line, user);
            Finding::risk(Cause::SudoPromptUnrecognised, message, remedy)
        }
        None => Finding::pass(msg!("sudo accepts the login password of {user}, as the installer will give it", user)),
    };
    finding.about(user)
}

fn unexplained(escalation: &Escalation, user: &str) -> Finding {
    // These only follow from the line before them.
    let is_aftermath = |line: &&String| line.contains("error initializing") || line.contains("no valid sudoers");
    let said = escalation.evidence.iter().rfind(|line| !is_aftermath(line)).or(escalation.evidence.last());
    let reason = said.map_or_else(|| msg!("it gives no reason"), Message::verbatim);
    let remedy = msg!(
        "# Look for noexec and secure_path in sudoers, a lost setuid bit and PAM rules. To see it again, as {user}:\n\
         # {command}",
        user = quote(user),
        command = if escalation.method == Method::Su { "su root -c id" } else { "sudo -n /bin/sh -c id" }
    );
    let message =
        msg!("{program} gives {user} no root shell: {reason}", program = escalation.method.name(), user, reason);
    // Only its own words tell one such fault from another.
    Finding::fail(Cause::SudoFailed, message, remedy).about(said.map_or("", String::as_str))
}
