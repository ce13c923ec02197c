//! A task's loop, and the search for the files that tasks name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::{Context, Walker};
use crate::input::jinja::RenderErrorKind;
use crate::input::value::{Map, Value};
use crate::plan::tasks::playbook::normalised;
use crate::plan::tasks::task::{Action, Loop, Task, listed};
use crate::plan::tasks::variables::unknown;
use crate::plan::tasks::view::{Doubt, Ground, Truth, View};

impl Walker<'_> {
    /// The context of each run of a task. A loop that cannot be worked out gives one run that is only possible.
    pub(super) fn runs(&mut self, task: &Task, outer: &Context) -> Vec<Context> {
        let Some(repeat) = &task.repeat else { return vec![self.enter(outer, &task.keywords, &outer.guard.view)] };
        if self.recorder.truth(&outer.guard) == Truth::False {
            return Vec::new();
        }
        let view = self.now(&outer.guard.view).with(|all| &mut all.vars, &task.keywords.vars);
        let (items, outer) = match self.items(task, repeat, &view, outer) {
            Ok(items) => (items, outer.clone()),
            Err(doubt) => {
                let guard = self.guard(Some(&outer.guard), &outer.guard.view, Arc::default(), Some(doubt));
                (vec![unknown(&repeat.variable)], Context { guard, ..outer.clone() })
            }
        };
        let run = |item| {
            let item = Arc::new(Map::from([((*repeat.variable).into(), item)]));
            self.enter(&outer, &task.keywords, &outer.guard.view.with(|all| &mut all.parameters, &item))
        };
        items.into_iter().map(run).collect()
    }

    /// Items that are written out stay unrendered, so that one unknown part costs no other.
    fn items(&mut self, task: &Task, repeat: &Loop, view: &View, outer: &Context) -> Result<Vec<Value>, Doubt> {
        let mut rendered = |value: &Value| match value {
            Value::Text(_) => self.recorder.render(view, value).map(|made| Value::literal(&made)),
            _ => Ok(value.clone()),
        };
        match (repeat.kind.as_str(), rendered(&repeat.source)?) {
            ("list", Value::List(items)) => Ok(items.to_vec()),
            ("items", source) => {
                let parts = listed(Some(&source)).iter().map(rendered).collect::<Result<Vec<_>, _>>()?;
                Ok(parts.iter().flat_map(|part| listed(Some(part)).to_vec()).collect())
            }
            ("dict", Value::Map(map)) => {
                let pair =
                    |key: &str, value| Map::from([("key".into(), Value::Unsafe(key.into())), ("value".into(), value)]);
                Ok(map.iter().map(|(key, value)| Value::Map(pair(&key.name, value.clone()).into())).collect())
            }
            ("first_found", source) => {
                let is_vars = matches!(&task.action, Action::Module { name, .. } if name.contains("var"));
                let found = self.first_found(&source, if is_vars { "vars" } else { "files" }, view, outer)?;
                let absolute = found.and_then(|path| std::path::absolute(path).ok());
                Ok(absolute.map(|path| Value::literal(&json!(path.to_string_lossy()))).into_iter().collect())
            }
            (kind, _) => {
                Err(Doubt::new(Ground::Template, "the loop", format!("gapcheck cannot follow this {kind} loop")))
            }
        }
    }

    /// A name that uses something undefined is passed over, as Ansible does.
    fn first_found(&mut self, terms: &Value, kind: &str, view: &View, at: &Context) -> Result<Option<PathBuf>, Doubt> {
        for term in listed(Some(terms)).iter() {
            let (files, folders) = match term {
                Value::Map(term) => (listed(term.get("files")), listed(term.get("paths"))),
                name => (listed(Some(name)), Arc::default()),
            };
            let folders = if folders.is_empty() { Arc::new([Value::text("")]) } else { folders };
            for (folder, file) in folders.iter().flat_map(|folder| files.iter().map(move |file| (folder, file))) {
                match self.recorder.render(view, &Value::List(Arc::new([folder.clone(), file.clone()]))) {
                    Ok(parts) => {
                        let name: PathBuf = parts.as_array().into_iter().flatten().filter_map(Json::as_str).collect();
                        if let Some(path) = at.find(kind, &name) {
                            return Ok(Some(path));
                        }
                    }
                    Err(doubt) if doubt.error.kind == RenderErrorKind::Undefined => {}
                    Err(doubt) => return Err(doubt),
                }
            }
        }
        Ok(None)
    }
}

impl Context {
    /// Where Ansible looks for a file of this kind: `tasks`, `vars`, `templates` or `files`.
    pub(super) fn find(&self, kind: &str, name: &Path) -> Option<PathBuf> {
        let of_role = self.role.iter().flat_map(|role| [kind, "tasks", ""].map(|folder| role.folder.join(folder)));
        let mut folders: Vec<_> = of_role.chain([self.folder.join(kind), self.folder.to_path_buf()]).collect();
        if kind == "tasks" {
            folders.rotate_right(1);
        }
        folders.iter().map(|folder| normalised(&folder.join(name))).find(|path| path.is_file())
    }
}
