//! Runs a program of the user's: an executable inventory, or one that prints a vault password.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::unistd::{AccessFlags, access};

use crate::input::text::{MAX_BYTES, TOO_LARGE};

const DEADLINE: Duration = Duration::from_secs(120);

/// Files copied from Windows are all executable, so the mode alone does not tell.
pub fn is_program(path: &Path) -> bool {
    let mut start = [0; 4];
    path.is_file()
        && access(path, AccessFlags::X_OK).is_ok()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && (start.starts_with(b"#!") || start == *b"\x7fELF")
}

/// What a program prints. It keeps the terminal, where it may ask for a password.
pub fn run(path: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let name = path.display();
    let spawned = Command::new(std::path::absolute(path)?).args(args).stdout(Stdio::piped()).spawn();
    let mut child = spawned.with_context(|| format!("cannot run {name}"))?;
    let stdout = child.stdout.take().context("no pipe to the program")?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut output = Vec::new();
        sender.send(stdout.take(MAX_BYTES + 1).read_to_end(&mut output).map(|_| output))
    });
    let started = Instant::now();
    let mut finish = || {
        let late = || format!("{name} did not finish in {} s", DEADLINE.as_secs());
        let output = receiver.recv_timeout(DEADLINE).ok().with_context(late)??;
        ensure!(output.len() as u64 <= MAX_BYTES, "the output of {name} {TOO_LARGE}");
        while started.elapsed() < DEADLINE {
            match child.try_wait()? {
                Some(status) if status.success() => return Ok(output),
                Some(status) => bail!("{name} failed ({status})"),
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        bail!(late())
    };
    let output = finish();
    // Both do nothing to a program that has ended.
    let _ = child.kill();
    let _ = child.wait();
    output
}
