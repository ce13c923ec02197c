//! Goes through the plays in order for one host. `includes`, `loops` and `modules` deal with single tasks.

mod includes;
mod loops;
mod modules;

use std::path::Path;
use std::sync::Arc;

use regex::regex;
use serde_json::{Value as Json, json};

use super::playbook::{MAX_NESTING, Play, Playbook, Role};
use super::recording::{Recorder, Recording};
use super::rules::Rules;
use super::step::{Gap, Interest, Walk};
use super::subject::{Groups, Subject};
use super::task::{Action, Keywords, Task, mapping};
use super::view::{Assigned, Assignment, Doubt, Ground, Guard, Layers, Truth, View};
use crate::input::value::Value;
use crate::util::threads::lock;

/// Bounds roles that include each other many times over. kubespray has about 10,000.
const MAX_GUARDS: usize = 300_000;

struct Walker<'a> {
    playbook: &'a Playbook,
    rules: &'a Rules,
    interest: &'a Interest,
    recorder: Recorder<'a>,
    /// The id of the next guard.
    time: usize,
    walk: Walk,
}

/// What a task inherits.
#[derive(Clone)]
struct Context {
    /// Its view has the variables.
    guard: Arc<Guard>,
    /// Holds on the play's first host.
    is_first: Arc<Guard>,
    role: Option<Arc<Role>>,
    /// Of the file that holds the task.
    folder: Arc<Path>,
    run_once: bool,
    ignore_errors: Option<Value>,
    is_delegated: bool,
    depth: usize,
}

pub fn walk(playbook: &Playbook, rules: &Rules, interest: &Interest, subject: &Subject) -> (Recording, Walk) {
    let recorder = Recorder::new(subject);
    let mut walker = Walker { playbook, rules, interest, recorder, time: 0, walk: Walk::default() };
    playbook.plays.iter().for_each(|play| walker.play(play));
    (walker.recorder.recording, walker.walk)
}

impl Walker<'_> {
    fn play(&mut self, play: &Play) {
        // What Ansible itself defines in an ordinary run.
        let given = json!({
            "playbook_dir": play.folder.to_string_lossy(), "ansible_play_role_names": play.role_names,
            "ansible_check_mode": false, "ansible_run_tags": ["all"], "ansible_skip_tags": [],
            "ansible_limit": "{{ undef() }}", "play_hosts": "{{ _unknown('play_hosts') }}",
        });
        let layers = Layers {
            defaults: vec![mapping(Some(&Value::from(&given))), play.role_defaults.clone()],
            vars: vec![play.keywords.vars.clone(), play.role_vars.clone()],
            parameters: Vec::new(),
        };
        let view = View { layers: Arc::new(layers), time: 0 };
        let (conditions, doubt) = match membership(&play.hosts, &self.recorder.subject.groups) {
            Some(condition) => (vec![Value::text(&condition)], None),
            None => {
                let cause = format!("gapcheck cannot tell which hosts \"{}\" names at {}", play.hosts, play.place);
                (Vec::new(), Some(Doubt::new(Ground::Template, "hosts", cause)))
            }
        };
        let is_member = self.guard(None, &view, conditions.into(), doubt);
        if self.recorder.truth(&is_member) == Truth::False {
            return;
        }
        let first = self.recorder.subject.groups.first_of(&play.hosts).map(Json::from);
        let is_first = first.map(|host| Value::text(&format!("inventory_hostname == {host}")));
        let context = Context {
            is_first: self.guard(None, &view, is_first.into_iter().collect(), None),
            guard: self.guard(Some(&is_member), &view, play.keywords.when.clone(), None),
            role: None,
            folder: play.folder.clone(),
            run_once: play.keywords.run_once,
            ignore_errors: play.keywords.ignore_errors.clone(),
            is_delegated: false,
            depth: 0,
        };
        self.tasks(&play.tasks, &context);
    }

    fn tasks(&mut self, tasks: &[Task], outer: &Context) {
        for task in tasks {
            if outer.depth > MAX_NESTING || self.time > MAX_GUARDS {
                let cause = "includes go on without end, or beyond gapcheck's limit".into();
                // Past the limit on nesting, every other branch would reach it too.
                self.time = self.time.max(MAX_GUARDS + 1);
                if self.walk.gaps.last().is_none_or(|gap| gap.cause != cause) {
                    self.gap(task, &Doubt::new(Ground::Template, "the playbook", cause));
                }
                return;
            }
            match &task.action {
                Action::Block { tasks, is_rescued, always } => {
                    let mut inner = self.enter(outer, &task.keywords, &outer.guard.view);
                    let unrescued = inner.clone();
                    inner.ignore_errors = is_rescued.then_some(Value::Bool(true)).or(inner.ignore_errors);
                    self.tasks(tasks, &inner);
                    self.tasks(always, &unrescued);
                }
                Action::Tasks { .. } | Action::Role { .. } => self.include(task, outer),
                Action::Module { name, arguments } => self.module(task, name, arguments, outer),
            }
        }
    }

    /// The context within a task, block or import that starts now.
    fn enter(&mut self, outer: &Context, keywords: &Keywords, view: &View) -> Context {
        let view = view.with(|all| &mut all.vars, &keywords.vars).with(|all| &mut all.parameters, &keywords.parameters);
        Context {
            guard: self.guard(Some(&outer.guard), &view, keywords.when.clone(), None),
            run_once: outer.run_once || keywords.run_once,
            ignore_errors: keywords.ignore_errors.clone().or(outer.ignore_errors.clone()),
            is_delegated: outer.is_delegated || keywords.is_delegated,
            depth: outer.depth + 1,
            ..outer.clone()
        }
    }

    fn guard(
        &mut self,
        outer: Option<&Arc<Guard>>,
        view: &View,
        conditions: Arc<[Value]>,
        doubt: Option<Doubt>,
    ) -> Arc<Guard> {
        let (id, view) = (self.time, self.now(view));
        self.time += 1;
        Arc::new(Guard { id, outer: outer.cloned(), view, conditions, doubt })
    }

    fn now(&self, view: &View) -> View {
        View { layers: view.layers.clone(), time: self.time }
    }

    /// `guard` must be the latest that assigns to this name.
    fn assign(&self, name: &Arc<str>, guard: &Arc<Guard>, value: Assigned) {
        let assignment = Arc::new(Assignment { guard: guard.clone(), value });
        lock(&self.recorder.recording.history.assignments).entry(name.clone()).or_default().push(assignment);
    }

    fn gap(&mut self, task: &Task, doubt: &Doubt) {
        let (on_result, lacks_fact) = (doubt.ground == Ground::Result, doubt.ground == Ground::Fact);
        let gap = Gap { place: task.place.clone(), cause: doubt.error.cause.clone(), on_result, lacks_fact };
        if !self.walk.gaps.contains(&gap) {
            self.walk.gaps.push(gap);
        }
    }
}

/// A play's pattern of hosts as a condition. `None` for wildcards, ranges and templates.
fn membership(pattern: &str, groups: &Groups) -> Option<String> {
    let (mut any, mut all) = (Vec::new(), Vec::new());
    for term in pattern.split([':', ',']) {
        let parts = regex!(r"^([!&]?)([\w.-]+)(?:\[(-?\d+)\])?$").captures(term.trim())?;
        let condition = match (&parts[2], parts.get(3).map(|index| index.as_str())) {
            ("all", None) => "true".to_owned(),
            (name, None) if groups.has_host(name) => {
                format!("('{name}' in group_names or inventory_hostname == '{name}')")
            }
            // A condition that reads the host's name must be evaluated for every host.
            (name, None) => format!("('{name}' in group_names)"),
            (name, Some(index)) => format!("(inventory_hostname == groups['{name}'][{index}] | default(''))"),
        };
        match &parts[1] {
            "!" => all.push(format!("not {condition}")),
            "&" => all.push(condition),
            _ => any.push(condition),
        }
    }
    all.extend((!any.is_empty()).then(|| format!("({})", any.join(" or "))));
    Some(all.join(" and "))
}
