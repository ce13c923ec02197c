//! Work on the control machine that must end at its deadline, or when the run is interrupted.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{AccessFlags, Pid, access};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::facts::{Reading, Readings};
use crate::model::{Fact, Missing};
use crate::util::{interrupt, threads};

const COMMAND_LIMIT: Duration = Duration::from_secs(10);
const LONGEST_OUTPUT: u64 = 64 << 10;

/// `None` when the work did not end in time. It is then left behind, since a lookup or `statvfs` cannot be cancelled.
pub fn within<T: Send + 'static>(limit: Duration, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let ended = threads::until(Instant::now() + limit, || catch_unwind(AssertUnwindSafe(work))).ok()?;
    // A panic of ours must not look like a server or a disk that hangs.
    Some(ended.unwrap_or_else(|panic| resume_unwind(panic)))
}

/// Gathers one fact. If that panics, its readings are missing, and the checks that need them say why.
pub fn isolated(readings: &mut Readings, gather: impl FnOnce(&mut Readings)) {
    if catch_unwind(AssertUnwindSafe(|| gather(readings))).is_err() {
        readings.lost.get_or_insert_with(|| "gapcheck itself failed while it read this; please report it".into());
    }
}

/// Looks on `PATH`, and keeps the answer for `Readings::tool`.
pub fn find_tool(name: &str, readings: &mut Readings) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file() && access(path, AccessFlags::X_OK).is_ok());
    readings.insert(format!("tool:{name}"), 0, found.as_ref().map(|path| path.to_string_lossy()).unwrap_or_default());
    found
}

/// Keeps the command's output, with standard error, and its exit code.
pub fn run(key: &str, command: Command, readings: &mut Readings) {
    let (code, text) = output(command, COMMAND_LIMIT).unwrap_or_else(|error| (126, error.to_string()));
    readings.insert(key, code, text);
}

fn output(mut command: Command, limit: Duration) -> std::io::Result<(i32, String)> {
    let (reader, writer) = std::io::pipe()?;
    let mut child = command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).process_group(0).spawn()?;
    drop(command);
    let group = Pid::from_raw(child.id() as i32);
    let ended = within(limit, move || {
        let mut bytes = Vec::new();
        reader.take(LONGEST_OUTPUT).read_to_end(&mut bytes)?;
        Ok((child.wait()?.code().unwrap_or(1), String::from_utf8_lossy(&bytes).into_owned()))
    });
    ended.unwrap_or_else(|| {
        let _ = killpg(group, Signal::SIGKILL);
        Ok((Reading::TIMED_OUT, String::new()))
    })
}

/// One field a line, so that masking a credential in one cannot run on into the next.
pub fn keep(key: &str, fact: &impl Serialize, readings: &mut Readings) {
    readings.insert(key, 0, serde_json::to_string_pretty(fact).unwrap_or_default());
}

pub fn kept<T: DeserializeOwned>(readings: &Readings, key: &str) -> Fact<T> {
    let text = readings.output(key)?;
    serde_json::from_str(text).map_err(|_| Missing::garbled(key, text))
}

/// For work that `within` gave up on.
pub fn keep_unfinished(key: &str, readings: &mut Readings) {
    if interrupt::requested() {
        readings.lost = Some("the run was interrupted".into());
    } else {
        readings.insert(key, Reading::TIMED_OUT, "");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, limit: Duration) -> (i32, String) {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        output(command, limit).unwrap()
    }

    #[test]
    fn a_command_gives_both_streams_and_its_code() {
        assert_eq!(shell("echo a; echo b >&2; exit 3", COMMAND_LIMIT), (3, "a\nb\n".into()));
    }

    #[test]
    fn a_panic_costs_one_fact_and_is_no_timeout() {
        let mut readings = Readings::as_root();
        isolated(&mut readings, |readings| keep("broken", &within(COMMAND_LIMIT, || -> u8 { panic!() }), readings));
        isolated(&mut readings, |readings| keep("next", &1, readings));
        assert!(kept::<Option<u8>>(&readings, "broken").unwrap_err().message.english().contains("gapcheck itself"));
        assert_eq!(kept(&readings, "next"), Ok(1));
    }

    #[test]
    fn a_hung_command_is_given_up() {
        assert_eq!(shell("sleep 600", Duration::from_millis(50)).0, Reading::TIMED_OUT);
    }
}
