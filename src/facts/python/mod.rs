//! The Python that Ansible will use on a node, and its version.

use super::system::os;
use super::{Call, Probe, ProbeContext, Reading, Readings};
use crate::model::{Fact, Missing, msg};
use crate::plan::{Settings, setting};
use crate::util::version;

pub static PROBE: Probe = Probe::new("python", include_str!("probe.sh"), calls);

const VERSION: &str = "python-version";

fn calls(context: &ProbeContext) -> Vec<Call> {
    let ask = |command: String| Call::run_here(5, VERSION, "python_version").args(command.split_whitespace());
    interpreter(&context.node.settings, context.readings).into_iter().flatten().map(ask).collect()
}

/// The command that the inventory gives; `None` when it leaves the choice to Ansible.
pub fn named(settings: &Settings) -> Fact<Option<String>> {
    Ok(settings.get(setting::PYTHON)?.filter(|interpreter| !interpreter.starts_with("auto")))
}

/// The named one, or else the one that Ansible would discover. That also stands in for a name that cannot be rendered,
/// which is often a template over what only a running Ansible knows.
pub fn interpreter(settings: &Settings, readings: &Readings) -> Fact<Option<String>> {
    match named(settings) {
        Ok(Some(named)) => Ok(Some(named)),
        _ => Ok(os::python(readings)?.map(String::from)),
    }
}

/// What came of asking the interpreter for its version.
pub enum Answer<'a> {
    /// With a major and a minor number at least.
    Version(&'a str),
    Failed {
        is_absent: bool,
        said: &'a str,
    },
}

pub fn answer(readings: &Readings) -> Fact<Answer<'_>> {
    let reading = readings.command(VERSION)?;
    match reading.text.lines().find_map(|line| line.strip_prefix("Python ")).filter(|_| reading.code == 0) {
        Some(text) if version::numbers(text).len() < 2 => Err(Missing::garbled(msg!("the version of Python"), text)),
        Some(text) => Ok(Answer::Version(text.trim())),
        None => Ok(Answer::Failed { is_absent: reading.code == Reading::NO_PROGRAM, said: reading.last_line() }),
    }
}
