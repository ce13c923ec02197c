//! Child processes that never outlive gapcheck, and a pipe to one.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::channel::{Pipe, Transcript, wait_for_any};
use crate::util::interrupt;

/// A command in a session of its own: it cannot prompt on the user's terminal, Ctrl-C does not reach it before
/// gapcheck has wound down, and its process group holds nothing else.
#[allow(unsafe_code)]
pub fn detached(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // SAFETY: setsid is async-signal-safe, and the closure neither allocates nor locks.
    unsafe { command.pre_exec(|| nix::unistd::setsid().map(drop).map_err(io::Error::from)) };
    command
}

/// A shell that runs its script only if gapcheck dies, even by SIGKILL, while this value lives.
pub struct CleanupGuard(Child);

impl CleanupGuard {
    pub fn new(script: &str, argument: impl AsRef<OsStr>) -> io::Result<Self> {
        let mut shell = detached("/bin/sh");
        shell.args(["-c", &format!("read -r _; {script}"), "gapcheck"]).arg(argument).stdin(Stdio::piped());
        shell.spawn().map(Self)
    }
}

impl Drop for CleanupGuard {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A [`detached`] process whose whole group is killed on drop.
pub struct Process {
    child: Child,
    guard: Option<CleanupGuard>,
    log: Option<File>,
    exit: Option<ExitStatus>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Ok(Self { child: command.spawn()?, guard: None, log: None, exit: None })
    }

    /// Standard error goes to a file without a name, which nobody has to drain.
    pub fn spawn_logged(command: &mut Command) -> io::Result<Self> {
        let log = tempfile::tempfile().ok();
        if let Some(log) = &log {
            command.stderr(log.try_clone()?);
        }
        let mut process = Self::spawn(command)?;
        process.log = log;
        Ok(process)
    }

    /// For a process that would not notice that gapcheck is gone.
    pub fn tethered(mut self) -> io::Result<Self> {
        self.guard = Some(CleanupGuard::new(r#"kill -s TERM -- "-$1""#, self.child.id().to_string())?);
        Ok(self)
    }

    /// Waits until the process has exited, `ready` holds, the deadline passes or the run is interrupted.
    pub fn wait(&mut self, deadline: Instant, ready: impl Fn() -> bool) -> Option<ExitStatus> {
        while self.exit.is_none() {
            self.exit = self.child.try_wait().ok().flatten();
            if self.exit.is_some() {
                // Its number is free for another process now.
                self.guard = None;
            } else if ready() || Instant::now() >= deadline || interrupt::requested() {
                break;
            } else {
                std::thread::sleep(Duration::from_millis(3));
            }
        }
        self.exit
    }

    pub fn logged_lines(&self) -> Vec<String> {
        let mut text = vec![0; 64 << 10];
        let length = self.log.as_ref().and_then(|log| log.read_at(&mut text, 0).ok()).unwrap_or(0);
        Transcript::of(&text[..length]).into_lines()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.guard = None;
        if self.exit.is_none() {
            let _ = killpg(Pid::from_raw(self.child.id() as i32), Signal::SIGKILL);
            let _ = self.child.wait();
        }
    }
}

/// This side of a child's standard streams, and whatever has to live as long as they do.
pub struct ProcessPipe<Owner> {
    stdin: Option<File>,
    stdout: File,
    stderr: Option<File>,
    _owner: Owner,
}

impl<Owner> ProcessPipe<Owner> {
    pub fn spawn(mut command: Command, spawn: impl FnOnce(&mut Command) -> io::Result<Owner>) -> io::Result<Self> {
        let (input, output, errors) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let owner = spawn(command.stdin(input.0).stdout(output.1).stderr(errors.1))?;
        Self::new(input.1.into(), output.0.into(), Some(errors.0.into()), owner)
    }

    pub fn new(stdin: OwnedFd, stdout: OwnedFd, stderr: Option<OwnedFd>, owner: Owner) -> io::Result<Self> {
        for descriptor in [&stdin, &stdout].into_iter().chain(&stderr) {
            fcntl(descriptor, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        }
        Ok(Self { stdin: Some(stdin.into()), stdout: stdout.into(), stderr: stderr.map(File::from), _owner: owner })
    }
}

impl<Owner: Send> Pipe for ProcessPipe<Owner> {
    fn read_stdout(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stdout.read(buffer)
    }

    fn read_stderr(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stderr.as_mut().map_or(Ok(0), |stderr| stderr.read(buffer))?;
        if count == 0 {
            self.stderr = None;
        }
        Ok(count)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stdin.as_mut().ok_or(ErrorKind::BrokenPipe)?.write(bytes)
    }

    fn wait(&mut self, to_write: bool, at_most: Duration) {
        let readable = [&self.stdout].into_iter().chain(&self.stderr).map(|file| (file, PollFlags::POLLIN));
        let writable = self.stdin.iter().filter(|_| to_write).map(|file| (file, PollFlags::POLLOUT));
        let mut descriptors: Vec<_> =
            readable.chain(writable).map(|(file, events)| PollFd::new(file.as_fd(), events)).collect();
        wait_for_any(&mut descriptors, at_most);
    }

    fn end_input(&mut self) -> io::Result<()> {
        self.stdin = None;
        Ok(())
    }
}
