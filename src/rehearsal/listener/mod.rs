//! The Python program that listens and dials on a node, and the words of its jobs.

use std::sync::LazyLock;
use std::time::Duration;

use regex::{Captures, regex};

use crate::facts::{Call, Probe};
use crate::util::patience;

const PROGRAM: &str = concat!(
    include_str!("listener_loop.py"),
    include_str!("listener_sockets.py"),
    include_str!("listener_answer.py"),
    include_str!("listener_dial.py"),
    include_str!("listener.py"),
    include_str!("listener_slow.py"),
    include_str!("listener_api.py"),
);
/// The end of the program. Each is compiled only when a job needs it: compiling is much of what the listener costs.
const ON_DEMAND: [&str; 2] = [include_str!("listener_slow.py"), include_str!("listener_api.py")];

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

/// The line of shell that starts Python, which then asks for `program`.
pub fn start_line() -> String {
    PROBE.line(&Call::new("run_listener")) + "\n"
}

/// The listener of the node `index`, which puts `prefix` before each of its replies, as `run_listener` reads it.
pub fn program(parameters: &RunParameters, prefix: &str, index: usize, first_jobs: &str) -> String {
    let RunParameters { token, silence } = parameters;
    static CODE: LazyLock<String> = LazyLock::new(|| {
        let at_once = &PROGRAM[..PROGRAM.len() - ON_DEMAND.concat().len()];
        format!("{}ON_DEMAND += {:?}\n", in_parts(&compact(at_once)), ON_DEMAND.map(compact)).replace('\n', "\x0b")
    });
    let policy = format!("POLICY.update(slowness={}, tries={})", patience::slowness(), patience::TRIES);
    let arguments = format!("{prefix:?}, {token:?}, '{index}', {}, {first_jobs:?}", silence.as_secs());
    format!("#{}{policy}; main({arguments})\n", *CODE)
}

/// A host as one word of a job. What could not be a host becomes a name that never resolves.
pub fn word(host: &str) -> &str {
    let is_fit = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:%".contains(c));
    if is_fit { host } else { "malformed.invalid" }
}
