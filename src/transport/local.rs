//! A shell on the control machine itself.

use std::io;
use std::os::fd::OwnedFd;
use std::process::{Child, Command};

use nix::fcntl::OFlag;
use nix::pty::{grantpt, posix_openpt, ptsname_r, unlockpt};

use super::channel::Channel;
use super::process::{ProcessPipe, detached};

/// The first terminal that a session's leader opens becomes its controlling one.
pub const OPEN_LOCAL_TERMINAL: &str = r#"exec <>"$1" >&0 2>&0"#;

/// Never killed: the shell may be root's, and it cleans up by itself when its input ends.
struct LocalShell(Option<Child>);

impl LocalShell {
    fn spawn(command: &mut Command) -> io::Result<Self> {
        command.spawn().map(Some).map(Self)
    }
}

impl Drop for LocalShell {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = std::thread::Builder::new().spawn(move || child.wait());
        }
    }
}

pub fn start(script: &str, terminal: bool) -> io::Result<Channel> {
    let mut shell = detached("/bin/sh");
    if !terminal {
        shell.args(["-c", script]);
        return Ok(Channel::new(ProcessPipe::spawn(shell, LocalShell::spawn)?, false));
    }
    let master = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC)?;
    grantpt(&master)?;
    unlockpt(&master)?;
    shell.args(["-c", &format!("{OPEN_LOCAL_TERMINAL}; {script}"), "sh", &ptsname_r(&master)?]);
    let master = OwnedFd::from(master);
    Ok(Channel::new(ProcessPipe::new(master.try_clone()?, master, None, LocalShell::spawn(&mut shell)?)?, true))
}
