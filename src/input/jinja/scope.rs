//! What a template sees: a host's variables, `hostvars` and `groups`, each worked out only when it is touched.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{Error, ErrorKind, State, Value as Jinja};

use super::variables::Variables;
use super::{Engine, known_later};
use crate::input::value::Value;
use crate::util::threads::lock;

const MAX_STEPS: usize = 1_000_000;
/// How filters find the scope. No template can spell this name.
const SELF: &str = "(scope)";
/// The global names, which are not looked for among a host's variables.
const GLOBALS: [&str; 9] = ["_part", "_step", "range", "dict", "lookup", "query", "q", "omit", "undef"];

/// The `ansible_*` names that are settings. Any other is a fact, which Ansible gathers from the node.
const SETTING_PREFIXES: [&str; 14] = [
    "ssh_",
    "become",
    "sudo",
    "su_",
    "connection",
    "password",
    "port",
    "private_key",
    "python_interp",
    "shell_",
    "remote_",
    "timeout",
    "pipelining",
    "host_key",
];

/// The working out of one variable.
pub struct Evaluation {
    pub engine: Arc<Engine>,
    pub progress: Mutex<Progress>,
}

#[derive(Default)]
pub struct Progress {
    pub steps: usize,
    /// An error that `default` must not hide.
    pub failure: Option<String>,
    /// Why the latest undefined value is undefined.
    pub missing: Option<String>,
    /// The variable that `failure`, or else `missing`, is about.
    pub blamed: Option<Arc<str>>,
    /// An undefined value may stand for this fact, which the installer will have: no default may replace it.
    pub awaited_fact: Option<String>,
    /// What the templates that are being rendered have printed.
    pub printed: Vec<Jinja>,
}

/// A variable that was looked at, as it was written.
pub type Read = (Arc<str>, Option<Value>);

/// One host's view.
#[derive(Clone)]
pub struct Scope {
    pub evaluation: Arc<Evaluation>,
    pub host: Arc<dyn Variables>,
    pub reads: Arc<Mutex<Vec<Read>>>,
    /// How many templates led here.
    pub depth: usize,
    /// The variable whose value is being worked out.
    pub variable: Arc<str>,
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.variable)
    }
}

impl Scope {
    pub fn of(state: &State<'_, '_>) -> Result<Arc<Self>, Error> {
        state.lookup(SELF).and_then(|scope| scope.downcast_object()).ok_or_else(|| invalid("no host is in scope"))
    }

    pub fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(&self.evaluation.progress)
    }

    pub fn fail(&self, cause: impl Into<String>) -> Error {
        let mut progress = self.progress();
        if progress.failure.is_none() {
            progress.blamed = Some(self.variable.clone());
        }
        invalid(progress.failure.get_or_insert(cause.into()).clone())
    }

    pub fn spend(&self, steps: usize) -> Result<(), Error> {
        let mut progress = self.progress();
        progress.steps = progress.steps.saturating_add(steps);
        if progress.steps > MAX_STEPS {
            progress.failure.get_or_insert_with(|| "the template is over the limit of 1,000,000 steps".into());
        }
        progress.failure.clone().map_or(Ok(()), |cause| Err(invalid(cause)))
    }

    /// `None` when the variable is not set.
    pub fn variable(&self, name: &str) -> Option<Jinja> {
        match name {
            "hostvars" => return Some(Jinja::from_object(AllHosts(self.clone()))),
            "groups" => return Some(Jinja::from_object(Groups(self.clone()))),
            "ansible_facts" => return Some(Jinja::from_object(Facts(self.clone()))),
            _ => {}
        }
        let written = self.host.written(name);
        lock(&self.reads).push((name.into(), written.clone()));
        written.map(|value| Self { variable: name.into(), ..self.clone() }.realise(&value))
    }

    pub fn realise(&self, value: &Value) -> Jinja {
        if let Err(error) = self.spend(1) {
            return error.into();
        }
        match value {
            Value::Null => Jinja::from(()),
            Value::Bool(flag) => Jinja::from(*flag),
            Value::Int(number) => Jinja::from(*number),
            Value::BigInt(digits) => digits.parse::<i128>().map_or_else(|_| Jinja::from(digits), Jinja::from),
            Value::Float(number) => Jinja::from(*number),
            Value::Text(text) if super::source::is_template(text) => super::render(self, text),
            Value::Text(text) | Value::Unsafe(text) => Jinja::from(text),
            Value::Vault(ciphertext) => match self.host.decrypt(ciphertext) {
                Ok(text) => Jinja::from(text),
                Err(cause) => self.fail(format!("{}: {cause}", self.variable)).into(),
            },
            Value::List(_) | Value::Map(_) => Jinja::from_object(Collection(self.clone(), value.clone())),
        }
    }

    fn note_missing(&self, name: &str) {
        self.note_undefined(name, format!("\"{name}\" is not defined"));
    }

    fn note_undefined(&self, name: &str, cause: String) {
        let setting =
            |rest: &str| matches!(rest, "host" | "user") || SETTING_PREFIXES.iter().any(|s| rest.starts_with(s));
        let mut progress = self.progress();
        if name.strip_prefix("ansible_").is_some_and(|rest| !setting(rest)) {
            progress.awaited_fact = Some(known_later(name));
        }
        if progress.failure.is_none() {
            progress.blamed = Some(self.variable.clone());
        }
        progress.missing = Some(cause);
    }
}

pub fn invalid(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, cause.into())
}

/// The context of a template.
impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        let name = key.as_str()?;
        if name == SELF || name == "vars" {
            return Some(Jinja::from_dyn_object(self.clone()));
        }
        if GLOBALS.contains(&name) {
            return None;
        }
        let found = self.variable(name).or_else(|| match name {
            // A task always has the address of its own host.
            "ansible_host" => self.variable("ansible_ssh_host").or_else(|| self.variable("inventory_hostname")),
            _ => None,
        });
        if found.is_none() {
            self.note_missing(name);
        }
        found
    }
}

/// A list or mapping whose items are rendered one by one.
#[derive(Debug)]
struct Collection(Scope, Value);

impl Object for Collection {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        if matches!(self.1, Value::List(_)) { ObjectRepr::Seq } else { ObjectRepr::Map }
    }

    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        match &self.1 {
            Value::List(items) => Some(self.0.realise(items.get(key.as_usize()?)?)),
            Value::Map(map) => {
                let name = key.to_string();
                let Some(item) = map.get(name.as_str()) else {
                    let whole = &self.0.variable;
                    self.0.note_undefined(&format!("{whole}.{name}"), format!("\"{name}\" is not defined in {whole}"));
                    return None;
                };
                let variable = format!("{}.{name}", self.0.variable).into();
                Some(Scope { variable, ..self.0.clone() }.realise(item))
            }
            _ => None,
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        match &self.1 {
            Value::List(items) => Enumerator::Seq(items.len()),
            Value::Map(map) => Enumerator::Values(map.keys().map(|key| Jinja::from(&key.name)).collect()),
            _ => Enumerator::Empty,
        }
    }
}

/// `ansible_facts.x` is `ansible_x`. Read one by one, facts that differ do not set apart hosts that never use them.
#[derive(Debug)]
struct Facts(Scope);

impl Object for Facts {
    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        let name = format!("ansible_{key}");
        let found = self.0.variable(&name);
        if found.is_none() {
            self.0.note_missing(&name);
        }
        found
    }
}

#[derive(Debug)]
struct Groups(Scope);

impl Object for Groups {
    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        let (group, mut known) = (key.as_str()?, lock(&self.0.evaluation.engine.members));
        if let Some(hosts) = known.get(group) {
            return Some(hosts.clone());
        }
        let Some(hosts) = self.0.host.members(group) else {
            self.0.progress().missing = Some(format!("there is no group \"{key}\""));
            return None;
        };
        Some(known.entry(group.to_owned()).or_insert(hosts.into_iter().collect()).clone())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.host.groups().into_iter().map(Jinja::from).collect())
    }
}

#[derive(Debug)]
struct AllHosts(Scope);

impl Object for AllHosts {
    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        let name = key.as_str()?;
        let Some(host) = self.0.host.of_host(name) else {
            self.0.progress().missing = Some(format!("there is no host \"{name}\""));
            return None;
        };
        Some(Jinja::from_object(OneHost(Scope { host, reads: Arc::default(), ..self.0.clone() })))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.host.hosts().map(Jinja::from).collect())
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.0.host.hosts().len())
    }
}

#[derive(Debug)]
struct OneHost(Scope);

impl Object for OneHost {
    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        let name = key.as_str()?;
        let found = self.0.variable(name);
        if found.is_none() {
            self.0.note_missing(name);
        }
        found
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.host.names().into_iter().map(Jinja::from).collect())
    }
}
