//! Imports and includes of tasks, roles and variables.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Context, Walker};
use crate::input::jinja::is_template;
use crate::input::value::{Map, Value};
use crate::plan::tasks::playbook::Role;
use crate::plan::tasks::task::{Action, FREE_FORM, Task, mapping};
use crate::plan::tasks::view::{Assigned, Doubt, Ground, Truth, View};

impl Walker<'_> {
    pub(super) fn include(&mut self, task: &Task, outer: &Context) {
        let is_plain = |name: &Value| name.as_str().is_some_and(|name| !is_template(name));
        let within_role =
            matches!(&task.action, Action::Tasks { file, .. } if task.repeat.is_some() || !is_plain(file));
        if within_role
            && !self.may_hold_wanted(task, outer)
            && task.repeat.as_ref().is_some_and(|it| it.kind != "first_found")
        {
            let inner = self.enter(outer, &Default::default(), &outer.guard.view);
            return self.doubt_assignments(&inner, None);
        }
        for mut inner in self.runs(task, outer) {
            if let Action::Tasks { is_import: false, .. } | Action::Role { is_import: false, .. } = task.action {
                // Of an include's keywords, only its variables reach its tasks.
                let view = inner.guard.view.with(|all| &mut all.parameters, &task.keywords.vars);
                inner = Context { guard: self.guard(Some(&inner.guard), &view, Arc::default(), None), ..outer.clone() };
                inner.depth += 1;
            }
            let followed = match &task.action {
                Action::Tasks { file, .. } => self.include_tasks(file, &inner),
                Action::Role { name, tasks_from, .. } => self.include_role(name, tasks_from, &inner),
                _ => Ok(()),
            };
            if let Err(doubt) = followed {
                let is_of_interest = !within_role || self.may_hold_wanted(task, outer);
                let truth = self.recorder.truth(&inner.guard);
                if is_of_interest && truth != Truth::False {
                    self.gap(task, &blame(truth, &doubt));
                }
                if within_role {
                    self.doubt_assignments(&inner, Some(&doubt));
                }
            }
        }
    }

    /// `None` when the task does not run, and so its template need not be valid.
    fn name(&mut self, written: &Value, at: &Context) -> Result<Option<String>, Doubt> {
        if let Some(plain) = written.as_str().filter(|text| !is_template(text)) {
            return Ok(Some(plain.to_owned()));
        }
        let truth = self.recorder.truth(&at.guard);
        if truth == Truth::False {
            return Ok(None);
        }
        let made = self.recorder.render(&at.guard.view, written).map_err(|doubt| blame(truth, &doubt))?;
        Ok(Some(made.as_str().ok_or_else(|| unreadable("it names no file or role".into()))?.trim().to_owned()))
    }

    fn file(&mut self, kind: &str, written: &Value, at: &Context) -> Result<Option<PathBuf>, Doubt> {
        let find = |name: String| {
            let absent = || unreadable(format!("the installer's folder has no file {name}"));
            at.find(kind, Path::new(&name)).ok_or_else(absent)
        };
        self.name(written, at)?.map(find).transpose()
    }

    fn include_tasks(&mut self, file: &Value, at: &Context) -> Result<(), Doubt> {
        self.file("tasks", file, at)?.map_or(Ok(()), |path| self.task_file(&path, at))
    }

    fn task_file(&mut self, path: &Path, at: &Context) -> Result<(), Doubt> {
        let tasks = self.playbook.tasks(path).map_err(unreadable)?;
        self.tasks(&tasks, &Context { folder: path.parent().unwrap_or(path).into(), ..at.clone() });
        Ok(())
    }

    fn include_role(&mut self, name: &Value, tasks_from: &Value, at: &Context) -> Result<(), Doubt> {
        let (Some(name), Some(file)) = (self.name(name, at)?, self.name(tasks_from, at)?) else { return Ok(()) };
        let role = self.playbook.role(&name).map_err(unreadable)?;
        let view = self.with_role(at.guard.view.clone(), &role, &mut Vec::new());
        let path = std::path::absolute(&role.folder).unwrap_or_default();
        let own = Map::from([("role_path".into(), Value::Unsafe(path.to_string_lossy().into()))]);
        let view = view.with(|all| &mut all.parameters, &Arc::new(own));
        // The conditions on a role see its variables.
        let guard = self.guard(at.guard.outer.as_ref(), &view, at.guard.conditions.clone(), None);
        let inner = Context { guard, role: Some(role.clone()), ..at.clone() };
        self.tasks(&role.dependencies, &inner);
        match role.file("tasks", &file) {
            Some(path) => self.task_file(&path, &inner),
            None if file == "main" => Ok(()),
            None => Err(unreadable(format!("the role {name} has no tasks {file}"))),
        }
    }

    /// A role sees the variables of its dependencies, below its own.
    fn with_role(&self, mut view: View, role: &Role, seen: &mut Vec<Arc<Path>>) -> View {
        seen.push(role.folder.clone());
        for dependency in &role.dependencies {
            if let Action::Role { name: Value::Text(name), .. } = &dependency.action
                && let Some(dependency) = self.playbook.role(name).ok().filter(|it| !seen.contains(&it.folder))
            {
                view = self.with_role(view, &dependency, seen);
            }
        }
        view.with(|all| &mut all.defaults, &role.defaults).with(|all| &mut all.vars, &role.vars)
    }

    pub(super) fn include_vars(&mut self, task: &Task, arguments: &Map, outer: &Context) {
        for inner in self.runs(task, outer) {
            let written = arguments.get(FREE_FORM).or(arguments.get("file")).unwrap_or(&Value::Null);
            let read = |path: PathBuf| self.playbook.yaml(&path).map(|all| mapping(Some(&all))).map_err(unreadable);
            let variables = self.file("vars", written, &inner).and_then(|path| path.map(read).transpose());
            let guard = self.guard(Some(&inner.guard), &inner.guard.view, Arc::default(), None);
            match (variables, arguments.get("name").and_then(Value::as_str)) {
                (Ok(None), _) => {}
                (Ok(Some(all)), Some(name)) => self.assign(&name.into(), &guard, Assigned::Variable(Value::Map(all))),
                (Ok(Some(all)), None) => {
                    all.iter()
                        .for_each(|(key, value)| self.assign(&key.name, &guard, Assigned::Variable(value.clone())));
                }
                (Err(doubt), _) => {
                    // It may be any of the role's files.
                    for path in inner.role.iter().flat_map(|role| role.files_in("vars")) {
                        for key in mapping(self.playbook.yaml(path).ok().as_ref()).keys() {
                            self.assign(&key.name, &guard, Assigned::Unknown(doubt.clone()));
                        }
                    }
                }
            }
        }
    }

    /// The task files of the role in which an include stands. `None` when it may lead elsewhere.
    fn candidates(&self, at: &Context) -> Option<Vec<Arc<Vec<Task>>>> {
        at.role.as_ref()?.files_in("tasks").iter().map(|path| self.playbook.tasks(path).ok()).collect()
    }

    fn may_hold_wanted(&self, include: &Task, at: &Context) -> bool {
        let leads_on = |task: &Task| match &task.action {
            Action::Module { name, arguments } => (self.interest.wants)(name, arguments),
            Action::Tasks { file, .. } => file.as_str().is_none_or(|name| name.contains("..")),
            _ => true,
        };
        let holds =
            |files: Vec<Arc<Vec<Task>>>| files.iter().flat_map(|file| &**file).flat_map(Task::flattened).any(leads_on);
        leads_on(include) || self.candidates(at).is_none_or(holds)
    }

    /// For an include that is not followed: whatever the tasks of its role set is unknown from here on.
    fn doubt_assignments(&mut self, at: &Context, doubt: Option<&Doubt>) {
        let guard = self.guard(Some(&at.guard), &at.guard.view, Arc::default(), None);
        let files = self.candidates(at).unwrap_or_default();
        for name in files.iter().flat_map(|file| &**file).flat_map(Task::flattened).flat_map(Task::assigned) {
            self.assign(&name, &guard, Assigned::Unknown(doubt.cloned().unwrap_or_else(|| Doubt::of_result(&name))));
        }
    }
}

fn unreadable(cause: String) -> Doubt {
    Doubt::new(Ground::Template, "the include", cause)
}

/// What cannot be worked out in a task that may not run at all is in doubt for the reason that the task is.
fn blame(truth: Truth, doubt: &Doubt) -> Doubt {
    if let Truth::Unknown(outer) = truth { outer } else { doubt.clone() }
}
