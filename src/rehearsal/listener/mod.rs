//! The Python program that listens and dials on a node, and the words of its jobs.

use std::time::Duration;

use crate::facts::{Call, Probe};
use crate::util::patience;

const PROGRAM: &str = concat!(
    include_str!("listener_loop.py"),
    include_str!("listener_sockets.py"),
    include_str!("listener_answer.py"),
    include_str!("listener_dial.py"),
    include_str!("listener.py"),
);

/// Calls nothing while the node is probed; the listener is started with its first jobs.
pub static PROBE: Probe =
    Probe { python: Some(PROGRAM), ..Probe::new("rehearsal", include_str!("start.sh"), |_| Vec::new()) };

/// What all listeners of a run share.
pub struct RunParameters {
    pub token: String,
    /// A listener that hears nothing from us for this long exits.
    pub silence: Duration,
}

/// The line of shell that starts the listener of the node `index`, which puts `prefix` before each of its replies.
pub fn start_line(parameters: &RunParameters, prefix: &str, index: usize, first_jobs: &str) -> String {
    let RunParameters { token, silence } = parameters;
    let code = PROGRAM.lines().filter(|line| !line.trim_start().starts_with('#') && !line.is_empty());
    let policy = format!("POLICY.update(slowness={}, tries={})", patience::slowness(), patience::TRIES);
    let start = format!("{policy}\nmain({prefix:?}, {token:?}, '{index}', {}, {first_jobs:?})", silence.as_secs());
    let program = code.chain([start.as_str()]).collect::<Vec<_>>().join("\n");
    PROBE.line(&Call::new("run_listener").arg(program)) + "\n"
}

/// A host as one word of a job. What could not be a host becomes a name that never resolves.
pub fn word(host: &str) -> &str {
    let is_fit = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:%".contains(c));
    if is_fit { host } else { "malformed.invalid" }
}
