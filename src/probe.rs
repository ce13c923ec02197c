//! How a check says what must be read on a node.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Mutex;

use serde::Serialize;

use crate::facts::Readings;
use crate::facts::network::{self, Network};
use crate::plan::profile::Level;
use crate::plan::{NodePlan, Plan};
use crate::selection::Selection;
use crate::threads::lock;

/// A file of shell functions, and the choice of which to call.
pub struct Probe {
    pub name: &'static str,
    /// From `checks/probes/`; it builds on `prelude.sh`. Empty when the prelude's functions are enough.
    pub script: &'static str,
    /// From `checks/node/`, for `gapcheck script`: the program that `Call::python` is given.
    pub python: Option<&'static str>,
    /// Asked again after each reply, until it names no call that has not been made. The first time there are no
    /// readings. Each further round costs a round trip, so ask early for all that can be foreseen.
    pub calls: fn(&Subject) -> Vec<Call>,
    pub shared: Option<SharedJob>,
    /// Its calls go to a server that all nodes share, so only a few nodes make them at a time.
    pub loads_a_server: bool,
    /// The checks of other nodes read its answer, so it runs whatever this node's roles and waivers are.
    pub runs_everywhere: bool,
}

impl Probe {
    pub const fn new(name: &'static str, script: &'static str, calls: fn(&Subject) -> Vec<Call>) -> Self {
        Self { name, script, python: None, calls, shared: None, loads_a_server: false, runs_everywhere: false }
    }
}

/// Everything that can change the answer, and the calls to make.
pub type SharedCalls = (String, Vec<Call>);

/// Costly work that one node does for all that would get the same answer. Only one probe can have such a job.
pub struct SharedJob {
    /// Asked once the node's own probes are done.
    pub plan: fn(&Subject) -> Option<SharedCalls>,
    /// Whether the answer in these readings holds for the group. If not, another member is tried.
    pub holds_for_group: fn(&Readings) -> bool,
}

/// The node that is being probed, as far as it is known.
pub struct Subject<'a> {
    pub plan: &'a Plan,
    pub node: &'a NodePlan,
    pub readings: &'a Readings,
    pub selection: &'a Selection,
    /// What was read on the control machine before the visits began.
    pub control: &'a Readings,
    pub hints: &'a Hints,
}

/// What nodes have told so far, by a key of the probe's choosing. A hint may let another node ask sooner or again;
/// it is not saved, so no verdict can rest on it.
#[derive(Default)]
pub struct Hints(Mutex<HashMap<String, String>>);

impl Hints {
    pub fn get(&self, key: &str) -> Option<String> {
        lock(&self.0).get(key).cloned()
    }

    pub fn leave(&self, key: &str, hint: &str) {
        lock(&self.0).insert(key.to_owned(), hint.to_owned());
    }

    pub fn note_answer_from(&self, server: &str) {
        self.leave(&format!("answered {server}"), "");
    }

    /// A connection to such a server that times out is worth a second try: the fleet may have filled its queue.
    pub fn has_answered(&self, server: &str) -> bool {
        self.get(&format!("answered {server}")).is_some()
    }
}

impl Subject<'_> {
    /// Whether this check is selected, and neither waived here nor turned off by the profile.
    pub fn wants(&self, check: &str) -> bool {
        self.selection.includes(check) && self.plan.level_on(self.node, check) != Level::Off
    }
}

/// One line of shell. Arguments are quoted here, so that values from the inventory or from a node stay text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call(String);

impl Call {
    pub fn new(function: &'static str) -> Self {
        Self(function.to_owned())
    }

    /// The prelude's `run_for`: add the command with `arg`. The key is saved, so it must hold no secret.
    pub fn run(seconds: u32, key: &str) -> Self {
        Self::new("run_for").arg(seconds).arg(key.replace('\n', " "))
    }

    /// Runs `program`, then its `main(arguments)`. Its output becomes the reading `key`.
    pub fn python(seconds: u32, key: &str, program: &str, arguments: &impl Serialize) -> Self {
        // Hexadecimal is the one literal that means the same to every Python, whatever its locale.
        let json = hex::encode(serde_json::to_vec(arguments).unwrap_or_default());
        let start = format!("import binascii, json\nmain(json.loads(binascii.unhexlify('{json}').decode('utf-8')))");
        Self::run(seconds, key).arg("python_program").arg(format!("{program}\n{start}\n"))
    }

    pub fn arg(self, argument: impl Display) -> Self {
        Self(format!("{} {}", self.0, quote(&argument.to_string())))
    }

    pub fn args(self, arguments: impl IntoIterator<Item: Display>) -> Self {
        arguments.into_iter().fold(self, Self::arg)
    }

    pub fn as_shell(&self) -> &str {
        &self.0
    }
}

/// One shell word, for a call or for a remedy that the user will paste.
pub fn quote(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+./:@,=%".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\0', "").replace('\'', r"'\''"))
    }
}

/// Runs on every node; `crate::facts` parses it.
pub static SYSTEM: Probe = Probe::new(
    "system",
    concat!(include_str!("../checks/probes/system.sh"), include_str!("../checks/probes/containers.sh")),
    system_calls,
);

fn system_calls(subject: &Subject) -> Vec<Call> {
    let mut calls = vec![Call::new("probe_containers"), Call::new("probe_system")];
    // An address without a subnet is a /32, or is on an interface that is down.
    if let (Ok(Some(declared)), Ok(network)) =
        (subject.node.settings.parsed("address"), Network::read(subject.readings))
        && network.addresses.contains(&declared)
        && network.subnet_of(declared).is_none()
    {
        calls.push(Call::run(5, network::ADDRESSES_UP).args(["ip", "-o", "address", "show", "up"]));
    }
    calls
}
#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::Call;

    #[test]
    fn arguments_reach_the_shell_as_text() {
        let hostile = "a'b \"c\" $(echo d) `echo e`\n*;\\";
        let call = Call::new("printf").arg("%s").arg(hostile);
        let output = Command::new("sh").args(["-c", call.as_shell()]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), hostile);
    }
}
