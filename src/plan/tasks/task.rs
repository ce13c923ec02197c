//! A list of Ansible tasks, as it was written.

use std::sync::Arc;

use regex::regex;

use crate::input::value::{Map, Value};

/// All that can stand in a task beside its module and a `with_` loop.
const KEYWORDS: &str = "action always any_errors_fatal args async become become_exe become_flags become_method \
    become_user block changed_when check_mode collections connection debugger delay delegate_facts delegate_to diff \
    environment failed_when ignore_errors ignore_unreachable listen local_action loop loop_control module_defaults \
    name no_log notify poll port register remote_user rescue retries role run_once tags throttle timeout until vars when";
/// Their text is a command, in which `=` means nothing.
const COMMANDS: [&str; 4] = ["command", "shell", "raw", "script"];
/// The argument that holds a module's plain text.
pub const FREE_FORM: &str = "_raw_params";

pub struct Task {
    /// As it was written, or else its module.
    pub name: Arc<str>,
    pub place: Arc<str>,
    pub keywords: Keywords,
    pub repeat: Option<Loop>,
    pub register: Option<Arc<str>>,
    pub action: Action,
}

/// What a play, role, block or include hands down to its tasks.
#[derive(Clone, Default)]
pub struct Keywords {
    pub when: Arc<[Value]>,
    pub vars: Arc<Map>,
    /// Of a role; they rank above facts.
    pub parameters: Arc<Map>,
    pub run_once: bool,
    pub ignore_errors: Option<Value>,
    pub is_delegated: bool,
}

pub struct Loop {
    /// What follows `with_`; `loop` is `list`.
    pub kind: String,
    pub source: Value,
    pub variable: Arc<str>,
}

pub enum Action {
    /// Tasks under `rescue` are left out: they run only after a failure.
    Block {
        tasks: Vec<Task>,
        is_rescued: bool,
        always: Vec<Task>,
    },
    /// An import hands its conditions down to each task, and an include decides once.
    Tasks {
        file: Value,
        is_import: bool,
    },
    Role {
        name: Value,
        tasks_from: Value,
        is_import: bool,
    },
    Module {
        name: Arc<str>,
        arguments: Arc<Map>,
    },
}

pub fn is_keyword(name: &str) -> bool {
    name.starts_with("with_") || KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// `ansible.builtin.copy` is `copy`.
pub fn short_name(module: &str) -> &str {
    module.rsplit('.').next().unwrap_or(module)
}

/// One value or a list of them.
pub fn listed(value: Option<&Value>) -> Arc<[Value]> {
    match value {
        None | Some(Value::Null) => Arc::default(),
        Some(Value::List(items)) => items.clone(),
        Some(one) => Arc::new([one.clone()]),
    }
}

pub fn mapping(value: Option<&Value>) -> Arc<Map> {
    if let Some(Value::Map(map)) = value { map.clone() } else { Arc::default() }
}

pub fn place_of(file: &str, map: &Map) -> Arc<str> {
    format!("{file}:{}", map.keys().next().map_or(1, |key| key.line)).into()
}

impl Keywords {
    pub fn of(map: &Map) -> Self {
        let never_fails = (map.get("failed_when") == Some(&Value::Bool(false))).then_some(Value::Bool(true));
        let is_off = listed(map.get("tags")).contains(&Value::text("never"));
        Self {
            when: if is_off { Arc::new([Value::Bool(false)]) } else { listed(map.get("when")) },
            parameters: Arc::default(),
            vars: mapping(map.get("vars")),
            run_once: map.get("run_once") == Some(&Value::Bool(true)),
            ignore_errors: never_fails.or(map.get("ignore_errors").cloned()),
            is_delegated: map.contains_key("delegate_to") || map.contains_key("local_action"),
        }
    }
}

/// The error names the place.
pub fn parse(list: Option<&Value>, file: &str) -> Result<Vec<Task>, String> {
    let one = |task: &Value| match task {
        Value::Map(map) => Task::of(map, file),
        other => Err(format!("{file}: a task is {}, not a mapping", other.kind())),
    };
    match list {
        None | Some(Value::Null) => Ok(Vec::new()),
        Some(Value::List(tasks)) => tasks.iter().map(one).collect(),
        Some(other) => Err(format!("{file}: it holds {} in place of a list of tasks", other.kind())),
    }
}

impl Task {
    fn of(map: &Map, file: &str) -> Result<Self, String> {
        let place = place_of(file, map);
        let text = |value: Option<&Value>| value.and_then(Value::as_str).map(Arc::<str>::from);
        let action = if map.contains_key("block") {
            let (tasks, always) = (parse(map.get("block"), file)?, parse(map.get("always"), file)?);
            Action::Block { tasks, is_rescued: map.contains_key("rescue"), always }
        } else {
            let (module, arguments) = module(map).ok_or_else(|| format!("{place}: the task names no module"))?;
            Action::of(&module, arguments)
        };
        let repeat = map.iter().find_map(|(key, source)| {
            let kind = if &*key.name == "loop" { "list" } else { key.name.strip_prefix("with_")? };
            let variable = text(mapping(map.get("loop_control")).get("loop_var")).unwrap_or("item".into());
            Some(Loop { kind: kind.into(), source: source.clone(), variable })
        });
        let name = match (text(map.get("name")), &action) {
            (None, Action::Module { name, .. }) => name.clone(),
            (name, _) => name.unwrap_or_default(),
        };
        let register = text(map.get("register"));
        Ok(Self { name, place, keywords: Keywords::of(map), repeat, register, action })
    }

    /// This task and all in its blocks.
    pub fn flattened(&self) -> Vec<&Self> {
        match &self.action {
            Action::Block { tasks, always, .. } => tasks.iter().chain(always).flat_map(Self::flattened).collect(),
            _ => vec![self],
        }
    }

    /// The variables that it sets for later tasks.
    pub fn assigned(&self) -> Vec<Arc<str>> {
        let facts = match &self.action {
            Action::Module { name, arguments } if &**name == "set_fact" => Some(arguments.keys()),
            _ => None,
        };
        facts.into_iter().flatten().map(|key| key.name.clone()).chain(self.register.clone()).collect()
    }
}

impl Action {
    fn of(module: &str, arguments: Map) -> Self {
        let first = |names: &[&str]| names.iter().find_map(|name| arguments.get(*name)).cloned();
        let is_import = !module.starts_with("include_");
        match module {
            "import_tasks" | "include_tasks" | "include" => {
                Self::Tasks { file: first(&[FREE_FORM, "file"]).unwrap_or(Value::Null), is_import }
            }
            "import_role" | "include_role" => Self::Role {
                name: first(&["name", "role"]).unwrap_or(Value::Null),
                tasks_from: first(&["tasks_from"]).unwrap_or(Value::text("main")),
                is_import,
            },
            _ => Self::Module { name: module.into(), arguments: Arc::new(arguments) },
        }
    }
}

/// The module's short name and its arguments.
fn module(task: &Map) -> Option<(String, Map)> {
    let (name, written) = match task.get("action").or(task.get("local_action")) {
        Some(Value::Map(map)) => (map.get("module")?.as_str()?, Value::Map(map.clone())),
        Some(line) => {
            let line = line.as_str()?.trim();
            let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
            (name, Value::text(rest))
        }
        None => task.iter().find(|(key, _)| !is_keyword(&key.name)).map(|(key, value)| (&*key.name, value.clone()))?,
    };
    let name = short_name(name);
    // `package` takes the defaults of the manager that it calls, and only dnf's decide what can be had.
    let defaults = mapping(task.get("module_defaults"));
    let mut arguments = Map::clone(&mapping(defaults.get(if name == "package" { "dnf" } else { name })));
    arguments.extend(Map::clone(&mapping(task.get("args"))));
    match &written {
        Value::Map(map) => arguments.extend(Map::clone(map)),
        Value::Text(_) if COMMANDS.contains(&name) => drop(arguments.insert(FREE_FORM.into(), written.clone())),
        Value::Text(text) => arguments.extend(key_values(text)),
        _ => {}
    }
    Some((name.into(), arguments))
}

/// `name={{ a | b }} state=present`. Text that is no pair is the free form.
fn key_values(text: &str) -> Map {
    let (mut arguments, mut free) = (Map::new(), Vec::new());
    for word in regex!(r#"(?s)(?:\{\{.*?\}\}|\{%.*?%\}|"[^"]*"|'[^']*'|\S)+"#).find_iter(text) {
        match regex!(r"(?s)^(\w+)=(.*)").captures(word.as_str()) {
            Some(pair) => {
                let quoted = ['"', '\''].iter().find_map(|quote| pair[2].strip_prefix(*quote)?.strip_suffix(*quote));
                arguments.insert(pair[1].into(), Value::text(quoted.unwrap_or(&pair[2])));
            }
            None => free.push(word.as_str()),
        }
    }
    arguments.extend((!free.is_empty()).then(|| (FREE_FORM.into(), Value::text(&free.join(" ")))));
    arguments
}
