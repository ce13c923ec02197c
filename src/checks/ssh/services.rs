//! The part of `ssh.connect` that is about what an installer's own client needs of sshd beyond a command.

use crate::access::{Services, Session};
use crate::model::{Finding, Findings, Message, causes, msg};

causes!(SshTerminalRefused, SftpBroken, SftpServerNoProgram, SshServicesUntried);

const RELOAD: &str = "systemctl reload sshd || systemctl reload ssh";

pub fn judge(session: &Session) -> Findings {
    let Services { terminal_is_refused, sftp_fault, are_untried } = &session.connection.services;
    let mut found = Findings::from(sftp_fault.as_deref().map(broken_sftp));
    found.add(terminal_is_refused.then(|| {
        let message = msg!("sshd gives no terminal, and the installer asks for one with every command");
        let remedy = msg!(
            "# Set PermitTTY yes in sshd_config, and take no-pty or restrict out of authorized_keys. Then:\n{reload}",
            reload = RELOAD
        );
        Finding::fail(Cause::SshTerminalRefused, message, remedy)
    }));
    found.add(session.escalation.sftp_non_program.as_deref().map(no_program));
    found.add(are_untried.then(|| {
        let message = msg!("this login needed OpenSSH's client, so sftp and a terminal were not tried");
        Finding::unverified(Cause::SshServicesUntried, message)
    }));
    found
}

fn broken_sftp(said: &str) -> Finding {
    let message = match said {
        "" => msg!("sshd offers no sftp, over which the installer copies every file"),
        said => msg!("sftp, over which the installer copies every file, answers with text: {said}", said),
    };
    let remedy = msg!(
        "# The built-in server needs no program, and runs no start-up file that could print:\n\
         sed -i --follow-symlinks -e '1i Subsystem sftp internal-sftp' -e '/^ *Subsystem[[:space:]]*sftp/d' /etc/ssh/sshd_config\n\
         {reload}",
        reload = RELOAD
    );
    Finding::fail(Cause::SftpBroken, message, remedy)
}

fn no_program(named: &str) -> Finding {
    let named = if named.is_empty() { msg!("none") } else { Message::verbatim(named) };
    let message =
        msg!("the installer copies files by running sshd's sftp program through sudo, and sshd names {named}", named);
    let remedy = msg!(
        "# Log in as root, or name the program:\n\
         sed -i --follow-symlinks -e \"1i Subsystem sftp $(find /usr/lib* -name sftp-server -type f | head -n 1)\" -e '/^ *Subsystem[[:space:]]*sftp/d' /etc/ssh/sshd_config\n\
         {reload}",
        reload = RELOAD
    );
    Finding::fail(Cause::SftpServerNoProgram, message, remedy)
}
