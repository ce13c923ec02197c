//! Tasks that call a module: those that change variables or groups, and those of interest.

use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use regex::regex;
use serde_json::Value as Json;

use super::{Context, Walker};
use crate::input::jinja::is_template;
use crate::input::value::{Map, Value};
use crate::input::{RenderError, truthy};
use crate::plan::tasks::step::{Certainty, Refusal, Step};
use crate::plan::tasks::task::{FREE_FORM, Task, listed, mapping};
use crate::plan::tasks::view::{Assigned, Doubt, Ground, Truth, View};
use crate::util::threads::lock;

impl Walker<'_> {
    pub(super) fn module(&mut self, task: &Task, name: &Arc<str>, arguments: &Arc<Map>, outer: &Context) {
        if (self.interest.wants)(name, arguments) {
            let before = self.walk.steps.len();
            for inner in self.runs(task, outer) {
                self.step(task, name, arguments, &inner);
            }
            if &**name == "group_by" {
                self.join_groups(before);
            }
        }
        match &**name {
            "set_fact" => self.set_facts(task, arguments, outer),
            "include_vars" => self.include_vars(task, arguments, outer),
            "service_facts" => self.gather("ansible_services", outer),
            "package_facts" => self.gather("ansible_packages", outer),
            _ => {}
        }
        if let Some(variable) = &task.register {
            let subject = [FREE_FORM, "cmd", "path"].iter().find_map(|name| arguments.get(*name)?.as_str());
            // A task that is skipped sets its variable too.
            let (guard, value) = match subject.and_then(|text| self.rules.results.get(text.trim())) {
                Some(result) => (Some(&outer.guard), Assigned::Fact(result.into())),
                None => (None, Assigned::Unknown(Doubt::of_result(variable))),
            };
            let guard = self.guard(guard, &outer.guard.view, Arc::default(), None);
            self.assign(variable, &guard, value);
        }
    }

    /// For a fact that only a task of its own gathers.
    fn gather(&mut self, fact: &str, outer: &Context) {
        let guard = self.guard(None, &outer.guard.view, Arc::default(), None);
        self.assign(&fact.into(), &guard, Assigned::Unknown(Doubt::of_result(fact)));
    }

    fn set_facts(&mut self, task: &Task, facts: &Map, outer: &Context) {
        let facts = || facts.iter().filter(|(key, _)| &*key.name != "cacheable");
        // Each round of a loop may build on the last, and only the first host works out what is set once.
        let inner = match task.repeat {
            Some(_) => self.enter(outer, &Default::default(), &outer.guard.view),
            None => self.enter(outer, &task.keywords, &outer.guard.view),
        };
        for (key, value) in facts() {
            let unknown = task.repeat.is_some().then(|| Assigned::Unknown(Doubt::of_result(&key.name)));
            self.assign(&key.name, &inner.guard, unknown.unwrap_or(Assigned::Fact(value.clone())));
        }
        if inner.run_once {
            let others = inner.is_first.conditions.iter().filter_map(Value::as_str);
            let others = others.map(|is_first| Value::text(&format!("not ({is_first})"))).collect();
            let guard = self.guard(Some(&inner.guard), &inner.guard.view, others, None);
            facts().for_each(|(key, _)| self.assign(&key.name, &guard, Assigned::Unknown(Doubt::of_result(&key.name))));
        }
    }

    /// No round of a loop sees the groups that an earlier one has made.
    fn join_groups(&mut self, from: usize) {
        let sure = self.walk.steps[from..].iter().filter(|step| step.certainty == Certainty::Sure);
        let names = sure.filter_map(|step| step.arguments.get("key")?.as_ref().ok()?.as_str());
        lock(&self.recorder.recording.history.joined).extend(names.map(|name| (self.time, name.into())));
        self.time += 1;
    }

    fn step(&mut self, task: &Task, module: &Arc<str>, written: &Arc<Map>, at: &Context) {
        let is_chosen = if at.run_once { self.recorder.truth(&at.is_first) } else { Truth::True };
        let mut truth = is_chosen.and(|| self.recorder.truth(&at.guard));
        let mut conditions = task.keywords.when.to_vec();
        if &**module == "assert" && truth != Truth::False {
            let Some((condition, is_broken)) = self.broken(&listed(written.get("that")), &at.guard.view) else {
                return;
            };
            truth = truth.and(|| is_broken);
            conditions = vec![condition];
        }
        let (certainty, ground) = match truth {
            Truth::False => return,
            Truth::True => (Certainty::Sure, None),
            Truth::Unknown(Doubt { ground, error }) => {
                (Certainty::Possible { why: error.cause.into(), on_result: ground == Ground::Result }, Some(ground))
            }
        };
        let view = &at.guard.view;
        let refusal = matches!(&**module, "assert" | "fail").then(|| {
            let texts = |conditions: &[Value]| conditions.iter().filter_map(Value::python_text).collect::<Vec<_>>();
            let all = [texts(&conditions), texts(&task.keywords.when)].concat().join(" ");
            let values = if ground.is_none() { self.values(&all, view) } else { Vec::new() };
            let messages = ["fail_msg", "msg"].into_iter().filter_map(|name| written.get(name));
            let quoted = messages.filter(|_| ground.is_none()).flat_map(|it| self.recorder.inputs(view, it)).collect();
            Refusal {
                condition: texts(&conditions).join(" and "),
                values,
                quoted,
                lacks_fact: ground == Some(Ground::Fact),
            }
        });
        let arguments = match &refusal {
            // A message may hold what sets a host apart from its like, and is of no use for a mere possibility.
            Some(_) if ground.is_some() => IndexMap::new(),
            _ => self.arguments(module, written, at),
        };
        let ignores = at.ignore_errors.as_ref().map(|flag| self.recorder.render(view, flag));
        // In doubt the task raises no alarm, and a gap says that it was not judged.
        if let (Some(Err(doubt)), None) = (&ignores, ground) {
            self.gap(task, doubt);
        }
        let may_fail = ignores.is_some_and(|flag| flag.map_or(true, |flag| truthy(&flag) == Some(true)));
        let (module, name, place, is_delegated) =
            (module.clone(), task.name.clone(), task.place.clone(), at.is_delegated);
        let step = Step {
            module,
            name,
            place,
            certainty,
            arguments,
            written: written.clone(),
            may_fail,
            is_delegated,
            refusal,
        };
        // A role that several depend on runs once.
        if !self.walk.steps.contains(&step) {
            self.walk.steps.push(step);
        }
    }

    /// The first condition that is false, or else one that is unknown, and whether it is broken.
    fn broken(&mut self, conditions: &[Value], view: &View) -> Option<(Value, Truth)> {
        let mut unknown = None;
        for condition in conditions {
            let guard = self.guard(None, view, Arc::new([condition.clone()]), None);
            match self.recorder.own_truth(&guard) {
                Truth::True => {}
                Truth::False => return Some((condition.clone(), Truth::True)),
                doubt => drop(unknown.get_or_insert((condition.clone(), doubt))),
            }
        }
        unknown
    }

    /// Of the words in these conditions, those that are variables.
    fn values(&mut self, conditions: &str, view: &View) -> Vec<(String, Json)> {
        let words = regex!(r#"'[^']*'|"[^"]*"|[.|]\s*\w+|([a-z]\w*)"#).captures_iter(conditions);
        let names: IndexSet<&str> = words.filter_map(|word| Some(word.get(1)?.as_str())).collect();
        let value = |name: &str| {
            let template =
                format!("{{{{ {name} if {name} is string or {name} is number or {name} is boolean else none }}}}");
            let value = self.recorder.render(view, &Value::text(&template)).ok().filter(|value| !value.is_null())?;
            Some((name.to_owned(), value))
        };
        names
            .into_iter()
            .filter(|name| !matches!(*name, "true" | "false" | "inventory_hostname"))
            .filter_map(value)
            .collect()
    }

    fn arguments(&mut self, module: &str, written: &Map, at: &Context) -> IndexMap<String, Result<Json, RenderError>> {
        let mut made = IndexMap::new();
        for (key, value) in written.iter().filter(|(key, _)| &*key.name != "that") {
            // In a mapping, `omit` can be told from null.
            let alone = Value::Map(Arc::new(Map::from([(key.clone(), value.clone())])));
            let rendered = self.recorder.render(&at.guard.view, &alone).map(|map| map.get(&*key.name).cloned());
            made.extend(rendered.map_err(|doubt| doubt.error).transpose().map(|value| (key.name.to_string(), value)));
        }
        if module == "template" {
            let content = match made.get("src") {
                Some(Ok(Json::String(name))) => self.template(name, at).map_err(|doubt| doubt.error),
                Some(Err(error)) => Err(error.clone()),
                _ => return made,
            };
            made.insert("content".into(), content);
        }
        made
    }

    fn template(&mut self, name: &str, at: &Context) -> Result<Json, Doubt> {
        let unreadable = |cause| Doubt::new(Ground::Template, name, cause);
        let absent = || unreadable(format!("the installer's folder has no file {name}"));
        let path = at.find("templates", Path::new(name)).ok_or_else(absent)?;
        let text = self.playbook.tree.text(&path).map_err(|error| unreadable(format!("{error:#}")))?;
        let given = mapping(Some(&Value::from(&serde_json::json!({"ansible_managed": "Ansible managed"}))));
        let view = at.guard.view.with(|all| &mut all.parameters, &given);
        if is_template(&text) { self.recorder.render(&view, &Value::text(&text)) } else { Ok(text.into()) }
    }
}
