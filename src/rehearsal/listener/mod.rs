//! The Python program that listens and dials on a node, and the words of its jobs.

use std::sync::LazyLock;
use std::time::Duration;

use regex::{Captures, regex};

use crate::facts::{Call, Probe};
use crate::util::patience;

/// The last part is compiled only when a job needs it, since compiling is most of what the listener costs.
const PROGRAM: &str = concat!(
    include_str!("listener_loop.py"),
    include_str!("listener_sockets.py"),
    include_str!("listener_answer.py"),
    include_str!("listener_dial.py"),
    include_str!("listener.py"),
    include_str!("listener_api.py"),
);
const ON_DEMAND: &str = include_str!("listener_api.py");

/// Without comments, and without the imports that only the type checker reads.
fn compact(code: &str) -> String {
    let code = regex!(r"(?m)^MYPY = False\nif MYPY:\n(?:(?: .*)?\n)*(else:\n)?")
        .replace_all(code, |found: &Captures| found.get(1).map_or("", |_| "if 1:\n"));
    regex!(r"(?m)^ *(#.*)?\n").replace_all(&code, "").into_owned()
}

/// With a form feed before each class, where `run_listener` divides it.
fn in_parts(code: &str) -> String {
    code.replace("\nclass ", "\n\x0cclass ")
}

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
    static PARTS: LazyLock<[String; 2]> =
        LazyLock::new(|| [in_parts(&compact(&PROGRAM[..PROGRAM.len() - ON_DEMAND.len()])), compact(ON_DEMAND)]);
    let [code, on_demand] = &*PARTS;
    let policy = format!("POLICY.update(slowness={}, tries={})", patience::slowness(), patience::TRIES);
    let arguments = format!("{prefix:?}, {token:?}, '{index}', {}, {first_jobs:?}, {on_demand:?}", silence.as_secs());
    let program = format!("{code}{policy}\nmain({arguments})");
    PROBE.line(&Call::new("run_listener").arg(program)) + "\n"
}

/// A host as one word of a job. What could not be a host becomes a name that never resolves.
pub fn word(host: &str) -> &str {
    let is_fit = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:%".contains(c));
    if is_fit { host } else { "malformed.invalid" }
}
