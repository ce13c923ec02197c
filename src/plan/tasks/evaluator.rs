//! Evaluates conditions and templates for one host, at any place of a walk.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::Value as Json;

use super::subject::Subject;
use super::variables::{Known, TaskVariables, Traced, Version};
use super::view::{Assigned, Doubt, Ground, Guard, History, Truth, View};
use crate::input::jinja::{KNOWN_LATER, RenderErrorKind, is_template};
use crate::input::value::Value;
use crate::input::{HostVars, RenderError};
use crate::util::threads::lock;

/// Of facts that are made from other facts.
const MAX_CHAIN: usize = 30;

type Reads = IndexSet<Arc<str>>;

pub struct Evaluator {
    known: Arc<Known>,
    /// By guard: its own conditions.
    truths: HashMap<usize, Traced<Truth>>,
    depth: usize,
}

impl Evaluator {
    pub fn new(subject: &Subject, history: &Arc<History>) -> Self {
        let (subject, history) = (subject.clone(), history.clone());
        Self::of(Known { subject, history, resolved: Default::default(), through_hostvars: None })
    }

    fn of(known: Known) -> Self {
        Self { known: Arc::new(known), truths: HashMap::new(), depth: 0 }
    }

    /// The variables that a template reads on any host, itself or through others, and their values.
    pub fn inputs(&mut self, view: &View, template: &Value) -> Vec<(Arc<str>, Json)> {
        // What this one has worked out already would hide the reads behind it.
        let (subject, history) = (self.known.subject.clone(), self.known.history.clone());
        let through_hostvars = Some(Default::default());
        let mut afresh = Self::of(Known { subject, history, resolved: Default::default(), through_hostvars });
        let mut reads = Reads::new();
        let _ = afresh.render(view, template, &mut reads);
        let own = reads.into_iter().map(|name| (name.to_string(), name));
        let others = afresh.known.through_hostvars.iter().flat_map(|reads| lock(reads).clone());
        let others = others.map(|(host, name)| (format!("hostvars[{host:?}][{name:?}]"), name.into()));
        let with_value = |(expression, name)| {
            let alone = Value::text(&format!("{{{{ {expression} }}}}"));
            Some((name, self.render(view, &alone, &mut Reads::new()).ok()?))
        };
        own.chain(others).filter_map(with_value).collect()
    }

    pub fn render(&mut self, view: &View, value: &Value, reads: &mut Reads) -> Result<Json, Doubt> {
        self.evaluate(view, reads, |vars| vars.render(value))
    }

    /// Of its own conditions, without those around it.
    pub fn own_truth(&mut self, guard: &Guard, reads: &mut Reads) -> Truth {
        if !self.truths.contains_key(&guard.id) {
            let mut own = Reads::new();
            let mut value = guard.doubt.clone().map_or(Truth::True, Truth::Unknown);
            for condition in guard.conditions.iter() {
                value = value.and(|| self.condition(&guard.view, condition, &mut own));
            }
            self.truths.insert(guard.id, Traced { value, reads: own });
        }
        let truth = &self.truths[&guard.id];
        reads.extend(truth.reads.iter().cloned());
        truth.value.clone()
    }

    fn truth(&mut self, guard: &Arc<Guard>, reads: &mut Reads) -> Truth {
        guard.chain().into_iter().fold(Truth::True, |outer, guard| outer.and(|| self.own_truth(guard, reads)))
    }

    fn condition(&mut self, view: &View, condition: &Value, reads: &mut Reads) -> Truth {
        let holds = match condition.as_str() {
            None => Ok(*condition == Value::Null || !condition.is_falsy()),
            // Ansible renders such a condition first, and evaluates any text that comes of it.
            Some(text) if is_template(text) => self.render(view, condition, reads).and_then(|made| match made {
                Json::String(expression) => self.holds(view, &expression, reads),
                other => Ok(!Value::from(&other).is_falsy()),
            }),
            Some(expression) => self.holds(view, expression, reads),
        };
        holds.map_or_else(Truth::Unknown, |holds| if holds { Truth::True } else { Truth::False })
    }

    fn holds(&mut self, view: &View, expression: &str, reads: &mut Reads) -> Result<bool, Doubt> {
        let is_named = |start: &&String| expression.contains("group") && expression.contains(&format!("'{start}"));
        if let Some(start) = self.known.subject.groups.uncertain.iter().find(is_named) {
            return Err(Doubt::of_result(&format!("{start}*")));
        }
        self.evaluate(view, reads, |vars| vars.holds(expression))
    }

    fn evaluate<T>(
        &mut self,
        view: &View,
        reads: &mut Reads,
        work: impl Fn(&HostVars) -> Result<T, RenderError>,
    ) -> Result<T, Doubt> {
        loop {
            let variables = TaskVariables { known: self.known.clone(), view: view.clone(), notes: Arc::default() };
            let notes = variables.notes.clone();
            let outcome = work(&HostVars::new(&self.known.subject.groups.engine, variables));
            let notes = std::mem::take(&mut *lock(&notes));
            if let Some(version) = notes.awaited {
                self.resolve(version);
                continue;
            }
            let is_unread = |name: &Arc<str>| name.starts_with("ansible_") && self.known.subject.own(name).is_none();
            let outcome = outcome.map_err(|error| {
                let lacks_fact = error.kind == RenderErrorKind::Unknown && notes.reads.iter().any(is_unread);
                let ground = match error.cause.ends_with(KNOWN_LATER) {
                    _ if lacks_fact => Ground::Fact,
                    true => Ground::Result,
                    false => Ground::Template,
                };
                notes.doubt.unwrap_or(Doubt { ground, error })
            });
            reads.extend(notes.reads);
            return outcome;
        }
    }

    fn resolve(&mut self, version: Version) {
        let mut reads = Reads::new();
        self.depth += 1;
        let value = self.latest(&version, &mut reads);
        self.depth -= 1;
        lock(&self.known.resolved).insert(version, Traced { value, reads });
    }

    fn latest(&mut self, (name, count): &Version, reads: &mut Reads) -> Result<Option<Value>, Doubt> {
        if self.depth > MAX_CHAIN {
            let cause = format!("\"{name}\" is made from more than {MAX_CHAIN} facts in a row");
            return Err(Doubt::new(Ground::Template, name, cause));
        }
        let assignments = lock(&self.known.history.assignments)[name][..*count].to_vec();
        for assignment in assignments.iter().rev() {
            match (self.truth(&assignment.guard, reads), &assignment.value) {
                (Truth::False, _) => {}
                (Truth::Unknown(doubt), _) => return Err(doubt),
                (_, Assigned::Unknown(doubt)) => return Err(doubt.clone()),
                (_, Assigned::Variable(value)) => return Ok(Some(value.clone())),
                (_, Assigned::Fact(value)) => {
                    return self.render(&assignment.guard.view, value, reads).map(|made| Some(as_fact(&made)));
                }
            }
        }
        Ok(None)
    }
}

/// `set_fact` makes booleans of the words for them.
fn as_fact(value: &Json) -> Value {
    match value.as_str().map(str::to_lowercase).as_deref() {
        Some("true" | "yes") => Value::Bool(true),
        Some("false" | "no") => Value::Bool(false),
        _ => Value::literal(value),
    }
}
