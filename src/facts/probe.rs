//! How a fact says what must run on a node.
//!
//! A call can only name a function of its probe's script, so the scripts that `gapcheck script` prints are all that
//! runs there.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Mutex;

use serde::Serialize;

use super::Readings;
use crate::model::{Id, Selection};
use crate::plan::supply::Supply;
use crate::plan::{NodePlan, Plan};
use crate::util::patience;
use crate::util::shell::quote;
use crate::util::threads::lock;

/// The functions that every script builds on.
pub const PRELUDE: &str = include_str!("prelude.sh");
/// Those of them that a call may name. The others take a command, and are for scripts alone.
const CALLABLE: [&str; 5] = ["file", "files", "listing", "tool", "command_line"];

/// A file of shell functions, and the choice of which to call.
pub struct Probe {
    pub name: &'static str,
    /// Empty when the prelude's functions are enough.
    pub script: &'static str,
    /// The program that `Call::python` may be given.
    pub python: Option<&'static str>,
    /// The probes whose functions it calls, or whose readings it needs. They run wherever it does.
    pub uses: &'static [&'static Probe],
    /// Asked again after each reply, until it names no call that has not been made. The first time there are no
    /// readings. Each further round costs a round trip, so ask early for all that can be foreseen.
    pub calls: fn(&ProbeContext) -> Vec<Call>,
    pub scope: Scope,
}

/// Which nodes make a probe's calls, and when.
#[derive(Clone, Copy)]
pub enum Scope {
    /// Each node on which a check needs it.
    EachNode,
    /// Each node whatever its roles and waivers, since the checks of other nodes read the answer.
    WholeFleet,
    /// As `EachNode`, but only a few at a time, since the calls go to a server that all share.
    Throttled,
    /// As `EachNode`, but asked once, when the node's other probes are done, so that nothing waits for it.
    BesideRehearsal,
    /// Only the nodes at either end of a path that the rehearsal did not find working, once it is over.
    AfterRehearsal,
    /// One representative for all nodes with the same key. It is asked once, when the node's other probes are done.
    PerGroup {
        /// Everything that can change the answer; `None` where there is nothing to ask.
        key: fn(&ProbeContext) -> Option<String>,
        /// False when these readings show a fault of the representative alone. Another member is then tried.
        holds_for_group: fn(&Readings) -> bool,
    },
}

impl Probe {
    pub const fn new(name: &'static str, script: &'static str, calls: fn(&ProbeContext) -> Vec<Call>) -> Self {
        Self { name, script, python: None, uses: &[], calls, scope: Scope::EachNode }
    }

    /// These probes and all that they use, each once and after those that it uses.
    pub fn with_used(probes: impl IntoIterator<Item = &'static Self>) -> Vec<&'static Self> {
        fn add(probe: &'static Probe, all: &mut Vec<&'static Probe>) {
            if !all.iter().any(|known| known.name == probe.name) {
                probe.uses.iter().for_each(|used| add(used, all));
                all.push(probe);
            }
        }
        let mut all = Vec::new();
        probes.into_iter().for_each(|probe| add(probe, &mut all));
        all
    }

    /// The line of shell for a call.
    ///
    /// # Panics
    /// When the call names what neither this probe nor one that it uses has, which is a mistake of ours.
    pub fn line(&self, call: &Call) -> String {
        assert!(self.owner(call).is_some(), "the probe {} cannot call {:?}", self.name, call.target);
        let mut words = Vec::new();
        if let Some((runner, seconds, key)) = &call.reading {
            words.extend([runner.to_string(), seconds.to_string(), quote(key)]);
        }
        match call.target {
            Target::Function(name) => {
                words.push(name.to_owned());
                words.extend(call.arguments.iter().map(|argument| quote(argument)));
            }
            Target::Python(program) => {
                // Hexadecimal is the one literal that means the same to every Python, whatever its locale.
                let json = hex::encode(call.arguments.concat());
                let start = format!("main(json.loads(binascii.unhexlify('{json}').decode('utf-8')))");
                let (slowness, busy, pauses) = (patience::slowness(), patience::BUSY, patience::PAUSES_S);
                let policy = format!("SLOWNESS, BUSY, PAUSES = {slowness}, {busy:?}, {pauses:?}");
                words.extend([
                    "python_program".into(),
                    quote(&format!("{program}\nimport binascii, json\n{policy}\n{start}\n")),
                ]);
            }
        }
        words.join(" ")
    }

    /// Itself, or the one among those that it uses whose script or program the call names.
    pub fn owner(&self, call: &Call) -> Option<&Self> {
        let is_own = match call.target {
            Target::Function(name) => CALLABLE.contains(&name) || self.script.contains(&format!("\n{name}() ")),
            Target::Python(program) => self.python == Some(program),
        };
        if is_own { Some(self) } else { self.uses.iter().find_map(|used| used.owner(call)) }
    }
}

/// The node that is being probed, as far as it is known.
pub struct ProbeContext<'a> {
    pub plan: &'a Plan,
    pub node: &'a NodePlan,
    pub readings: &'a Readings,
    /// What the installer will fetch for it. `None` in the first round, which reads what that depends on.
    pub supply: Option<&'a Supply>,
    pub selection: &'a Selection,
    /// The probes that this node's checks need.
    pub probes: &'a [&'static Probe],
    /// What was read on the control machine before any login.
    pub control: &'a Readings,
    pub cache: &'a ProbeCache,
}

impl ProbeContext<'_> {
    /// Whether a check needs this probe here, for calls that serve two probes in one round trip.
    pub fn runs(&self, probe: &Probe) -> bool {
        self.probes.iter().any(|own| own.name == probe.name)
    }

    /// Whether this check is selected, and neither waived here nor turned off by the profile.
    pub fn wants(&self, check: Id) -> bool {
        self.selection.includes(check) && self.plan.is_on(self.node, check)
    }
}

/// What nodes have told so far, by a key of the probe's choosing. It may let another node ask sooner or again; it is
/// not saved, so no verdict can rest on it.
#[derive(Default)]
pub struct ProbeCache(Mutex<HashMap<String, String>>);

impl ProbeCache {
    pub fn get(&self, key: &str) -> Option<String> {
        lock(&self.0).get(key).cloned()
    }

    pub fn insert(&self, key: &str, value: &str) {
        lock(&self.0).insert(key.to_owned(), value.to_owned());
    }

    /// Whether this claimant is the first to have asked for the key.
    pub fn claim(&self, key: &str, claimant: &str) -> bool {
        lock(&self.0).entry(key.to_owned()).or_insert_with(|| claimant.to_owned()) == claimant
    }

    pub fn note_answer_from(&self, server: &str) {
        self.insert(&format!("answered {server}"), "");
    }

    /// A connection to such a server that times out is worth a second try: the fleet may have filled its queue.
    pub fn has_answered(&self, server: &str) -> bool {
        self.get(&format!("answered {server}")).is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Target {
    Function(&'static str),
    Python(&'static str),
}

/// A function of a probe's script, and its arguments. They are quoted, so values from outside stay text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    target: Target,
    arguments: Vec<String>,
    /// The prelude's function that runs it, the deadline in seconds and the key, unless it emits its own readings.
    reading: Option<(&'static str, u32, String)>,
}

impl Call {
    /// A function that emits its own readings.
    pub fn new(function: &'static str) -> Self {
        Self { target: Target::Function(function), arguments: Vec::new(), reading: None }
    }

    /// A function whose output and exit code become the reading `key`. The key is saved, so it must hold no secret.
    pub fn run(seconds: u32, key: &str, function: &'static str) -> Self {
        Self { reading: Some(("run_for", seconds, key.replace('\n', " "))), ..Self::new(function) }
    }

    /// As `run`, without a subshell. The prelude's `run_here` says what the function must not do.
    pub fn run_here(seconds: u32, key: &'static str, function: &'static str) -> Self {
        Self { reading: Some(("run_here", seconds, key.to_owned())), ..Self::new(function) }
    }

    /// As `run`, for the `main(arguments)` of a probe's Python program.
    pub fn python(seconds: u32, key: &str, program: &'static str, arguments: &impl Serialize) -> Self {
        let arguments = vec![serde_json::to_string(arguments).unwrap_or_default()];
        Self { target: Target::Python(program), arguments, ..Self::run(seconds, key, "") }
    }

    pub fn arg(mut self, argument: impl Display) -> Self {
        self.arguments.push(argument.to_string());
        self
    }

    pub fn args(self, arguments: impl IntoIterator<Item: Display>) -> Self {
        arguments.into_iter().fold(self, Self::arg)
    }
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use super::*;

    static BASE: Probe = Probe::new("base", "\nmeasure() {\n}\n", |_| Vec::new());
    static OWN: Probe = Probe { uses: &[&BASE], python: Some("pass"), ..Probe::new("own", "", |_| Vec::new()) };

    #[test]
    fn a_call_names_only_what_its_probe_shows() {
        assert_eq!(OWN.line(&Call::run(5, "size:/a b", "measure").arg("/a b")), "run_for 5 'size:/a b' measure '/a b'");
        assert!(OWN.line(&Call::python(5, "key", "pass", &1)).starts_with("run_for 5 key python_program 'pass\n"));
        let unseen =
            [Call::run(5, "key", "journalctl"), Call::new("run").arg("id"), Call::python(5, "key", "exit()", &1)];
        for call in unseen {
            assert!(catch_unwind(|| OWN.line(&call)).is_err(), "{call:?}");
        }
    }
}
