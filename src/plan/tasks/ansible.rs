//! The Ansible that a playbook demands, and the Pythons that follow from it.

use serde::{Deserialize, Serialize};

use super::playbook::Playbook;
use super::rules::Rules;
use super::task::{Action, Task, listed};
use crate::input::value::Value;
use crate::util::version::is_older;

/// From each ansible-core on: the oldest Python for the control machine, and for a node.
const PYTHONS: [(&str, &str, &str); 8] = [
    ("2.11", "2.7", "2.6"),
    ("2.12", "3.8", "2.6"),
    ("2.13", "3.8", "2.7"),
    ("2.14", "3.9", "2.7"),
    ("2.16", "3.10", "2.7"),
    ("2.17", "3.10", "3.7"),
    ("2.18", "3.11", "3.8"),
    ("2.20", "3.12", "3.9"),
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AnsibleNeeds {
    /// The oldest ansible-core that will do.
    pub from: String,
    /// The first that is too new.
    pub below: Option<String>,
    /// The play that says so.
    pub place: String,
    /// What Ansible's Python must be able to import.
    pub modules: Vec<String>,
}

impl AnsibleNeeds {
    pub(super) fn of(playbook: &Playbook, rules: &Rules) -> Option<Self> {
        playbook.plays.iter().find_map(|play| {
            let bound = |name: &Option<String>| {
                let text = play.keywords.vars.get(name.as_deref()?)?.python_text();
                text.filter(|text| text.starts_with(|c: char| c.is_ascii_digit()))
            };
            let (from, below) = (bound(&rules.ansible_from)?, bound(&rules.ansible_below));
            let conditions: Vec<_> = play.tasks.iter().flat_map(Task::flattened).flat_map(conditions).collect();
            let tried =
                rules.python_modules.iter().filter(|(words, _)| conditions.iter().any(|it| it.contains(*words)));
            Some(Self {
                from,
                below,
                place: play.place.to_string(),
                modules: tried.map(|(_, name)| name.clone()).collect(),
            })
        })
    }

    pub fn accepts(&self, core: &str) -> bool {
        !is_older(core, &self.from) && self.below.as_ref().is_none_or(|below| is_older(core, below))
    }

    /// As pip takes it.
    pub fn range(&self) -> String {
        let below = self.below.as_ref().map(|below| format!(",<{below}"));
        format!(">={}{}", self.from, below.unwrap_or_default())
    }

    /// The oldest Python on which the oldest Ansible that will do runs.
    pub fn control_python(&self) -> Option<&'static str> {
        Some(self.pythons()?.1)
    }

    /// The oldest Python on which that Ansible runs its modules.
    pub fn node_python(&self) -> Option<&'static str> {
        Some(self.pythons()?.2)
    }

    fn pythons(&self) -> Option<(&'static str, &'static str, &'static str)> {
        PYTHONS.into_iter().rfind(|(core, ..)| !is_older(&self.from, core))
    }
}

fn conditions(task: &Task) -> Vec<String> {
    match &task.action {
        Action::Module { name, arguments } if &**name == "assert" => {
            listed(arguments.get("that")).iter().filter_map(Value::python_text).collect()
        }
        _ => Vec::new(),
    }
}
