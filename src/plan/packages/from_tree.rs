//! With a tree: what the playbook's own tasks do with the package manager.

use std::sync::Arc;

use regex::regex;
use serde_json::Value as Json;

use super::draft::{Draft, YUM_FOLDER, section, text};
use crate::input::jinja::RenderErrorKind;
use crate::input::value::{Map, Value};
use crate::input::{HostVars, RenderError, truthy};
use crate::plan::supply::{AddedRepository, Edit, Package, PackageRules, ProxyLine};
use crate::plan::tasks::{Certainty, FREE_FORM, Interest, Step, Walk};

pub static TASKS: Interest = Interest { name: "packages", wants };

const MANAGERS: [&str; 5] = ["package", "yum", "dnf", "dnf5", "apt"];
/// The arguments of `yum_repository` that are no options of the repository.
const OF_THE_TASK: [&str; 7] = ["name", "description", "file", "state", "mode", "owner", "group"];

fn wants(module: &str, arguments: &Map) -> bool {
    let has = |names: &[&str], words: &[&str]| {
        let mut texts = names.iter().filter_map(|name| arguments.get(*name).and_then(Value::as_str));
        texts.any(|text| words.iter().any(|word| text.contains(word)))
    };
    match module {
        "yum_repository" | "apt_repository" | "apt_key" => true,
        "ini_file" => has(&["path", "dest"], &[".repo", "yum.conf", "dnf.conf"]),
        "template" | "copy" | "file" => has(&["path", "dest"], &[".repo"]),
        "shell" | "command" | "raw" => {
            has(&[FREE_FORM, "cmd"], &["mv /etc/yum.repos.d", "apt-key add", "echo 'Acquire::"])
        }
        _ => MANAGERS.contains(&module),
    }
}

/// `walk` is taken only for a host that has yum or apt.
pub fn from_tree(rules: &PackageRules, vars: &HostVars, walk: impl FnOnce() -> Arc<Walk>) -> Draft {
    let Some(draft) = Draft::start(rules, vars) else { return Draft::default() };
    let (walk, mut reader) = (walk(), Reader { draft, rules, vars, key: None, brings_key: false });
    for step in walk.steps.iter().filter(|step| !step.is_delegated) {
        let name = format!("the task \"{}\"", step.name);
        let (cause, stops) = match &step.certainty {
            // apt gets a proxy only where it has none, which the trial finds out for itself.
            Certainty::Possible { on_result: true, .. } if &*step.module != "raw" => continue,
            Certainty::Possible { why, on_result: false } => (why.to_string(), false),
            _ => match reader.read(step) {
                Ok(()) => continue,
                Err(error) => (error.cause.clone(), error.kind == RenderErrorKind::Undefined && !step.may_fail),
            },
        };
        // The list of what is removed only excuses conflicts.
        if stops || step.written.get("state") != Some(&Value::text("absent")) {
            reader.draft.add_gap(&name, Some(step.place.to_string()), cause, stops);
        }
    }
    for gap in walk.gaps.iter().filter(|gap| !gap.on_result) {
        reader.draft.add_gap(&gap.place, None, gap.cause.clone(), false);
    }
    reader.draft
}

struct Reader<'a> {
    draft: Draft,
    rules: &'a PackageRules,
    vars: &'a HostVars,
    /// How apt gets the key of the next repository.
    key: Option<String>,
    brings_key: bool,
}

type Read<'a, T = ()> = Result<T, &'a RenderError>;

/// The first of these arguments that the task has.
fn argument<'a>(step: &'a Step, names: &[&str]) -> Read<'a, &'a Json> {
    names.iter().find_map(|name| step.arguments.get(*name)).map_or(Ok(&Json::Null), Result::as_ref)
}

fn text_of<'a>(step: &'a Step, names: &[&str]) -> Read<'a, Option<String>> {
    argument(step, names).map(text)
}

/// A list, or one text with commas.
fn list(value: &Json) -> Vec<String> {
    match value {
        Json::Array(items) => items.iter().flat_map(list).collect(),
        one => text(one).iter().flat_map(|text| text.split(',')).map(|item| item.trim().to_owned()).collect(),
    }
}

impl Reader<'_> {
    fn read<'a>(&mut self, step: &'a Step) -> Read<'a> {
        let is_removal = matches!(text_of(step, &["state"])?.as_deref(), Some("absent" | "removed"));
        match (&*step.module, self.draft.is_deb()) {
            ("package", _) | ("apt", true) | ("yum" | "dnf" | "dnf5", false) => self.packages(step, is_removal)?,
            ("apt_key", true) => self.key = text_of(step, &["url"])?,
            ("apt_repository", true) if !is_removal => self.apt_repository(step)?,
            ("yum_repository", false) => self.yum_repository(step, is_removal)?,
            ("ini_file", false) => self.option(step, is_removal)?,
            ("template" | "copy", false) => self.repository_file(step)?,
            ("file", false) if is_removal => {
                let file = text_of(step, &["path", "dest"])?.unwrap_or_default();
                self.edit(Edit::Remove { file });
            }
            ("shell" | "command" | "raw", _) => self.command(&text_of(step, &[FREE_FORM, "cmd"])?.unwrap_or_default()),
            _ => {}
        }
        Ok(())
    }

    fn packages<'a>(&mut self, step: &'a Step, is_removal: bool) -> Read<'a> {
        let mut specs = list(argument(step, &["name", "pkg", "package"])?);
        specs.retain(|spec| Package::is_valid(spec));
        if is_removal {
            self.draft.setup.removed.extend(specs);
        } else if !step.may_fail {
            let repositories = match self.draft.is_deb() {
                true => self.draft.setup.repositories.iter().map(|it| it.id.clone()).collect(),
                false => list(argument(step, &["enablerepo"])?),
            };
            specs.iter().for_each(|spec| self.draft.add_package(spec, &repositories, self.rules));
        }
        Ok(())
    }

    fn apt_repository<'a>(&mut self, step: &'a Step) -> Read<'a> {
        let Some(line) = text_of(step, &["repo"])? else { return Ok(()) };
        let address = line.split_whitespace().find(|word| word.contains("://")).unwrap_or(&line).to_owned();
        let (key, brings_key) = (self.key.take(), std::mem::take(&mut self.brings_key));
        self.add(
            step,
            AddedRepository { id: address, address: Some(line), key, brings_key, ..AddedRepository::default() },
        );
        Ok(())
    }

    fn yum_repository<'a>(&mut self, step: &'a Step, is_removal: bool) -> Read<'a> {
        let id = text_of(step, &["name"])?.unwrap_or_default();
        let file = format!("{YUM_FOLDER}/{}.repo", text_of(step, &["file"])?.as_ref().unwrap_or(&id));
        let mut options = Vec::new();
        for (name, value) in step.arguments.iter().filter(|(name, _)| !OF_THE_TASK.contains(&name.as_str())) {
            let value = value.as_ref()?;
            let value = truthy(value).map_or_else(|| list(value).join(" "), |flag| u8::from(flag).to_string());
            options.push((name.clone(), value));
        }
        let text = if is_removal { String::new() } else { section(&id, options) };
        self.add_sections(step, &text);
        self.edit(Edit::Section { file, id, text });
        Ok(())
    }

    fn repository_file<'a>(&mut self, step: &'a Step) -> Read<'a> {
        if let (Some(file), Some(text)) = (text_of(step, &["dest"])?, argument(step, &["content"])?.as_str()) {
            self.add_sections(step, text);
            self.edit(Edit::Write { file, text: text.to_owned() });
        }
        Ok(())
    }

    fn option<'a>(&mut self, step: &'a Step, is_removal: bool) -> Read<'a> {
        let part = |names| text_of(step, names).map(Option::unwrap_or_default);
        let (file, id, name) = (part(&["path", "dest"])?, part(&["section"])?, part(&["option"])?);
        let value = if is_removal { None } else { text_of(step, &["value"])? };
        if file.ends_with(".repo") {
            if name == "baseurl" {
                self.add(
                    step,
                    AddedRepository { id: id.clone(), address: value.clone(), ..AddedRepository::default() },
                );
            }
            self.edit(Edit::Option { file, id, name, value });
        } else if (&*id, &*name) == ("main", "proxy") {
            let kept_by = self.rules.proxy.kept_by.clone();
            self.draft.setup.proxy_line = Some(ProxyLine { url: value, depends_on_release: false, kept_by });
        }
        Ok(())
    }

    fn command(&mut self, line: &str) {
        if let Some(found) = regex!(r#"Acquire::(https?)::proxy "([^"]+)""#).captures(line) {
            self.draft.setup.apt_proxies.insert(found[1].to_owned(), found[2].to_owned());
        } else if line.contains("apt-key add") {
            self.brings_key = true;
        } else if line.starts_with("mv ") && !self.draft.is_deb() {
            self.edit(Edit::Remove { file: format!("{YUM_FOLDER}/*") });
        }
    }

    fn is_later(&self) -> bool {
        !self.draft.packages.is_empty()
    }

    fn edit(&mut self, edit: Edit) {
        self.draft.add_edit(edit, self.is_later());
    }

    /// The repositories in the text of a `.repo` file.
    fn add_sections(&mut self, step: &Step, text: &str) {
        for section in regex!(r"(?m)^\[").split(text).skip(1) {
            let option = |name: &str| {
                let pairs = section.lines().filter_map(|line| line.split_once('='));
                pairs.rev().find(|(own, _)| own.trim() == name).and_then(|(_, value)| value.split_whitespace().next())
            };
            let id = section.split(']').next().unwrap_or_default().to_owned();
            if let Some(address) = option("baseurl").or(option("metalink")).or(option("mirrorlist")) {
                let (address, key) = (Some(address.to_owned()), option("gpgkey").map(String::from));
                self.add(step, AddedRepository { id, address, key, ..AddedRepository::default() });
            }
        }
    }

    /// The profile's rule whose variable went into the address tells which variables a remedy names.
    fn add(&mut self, step: &Step, mut repository: AddedRepository) {
        let gave_it = |variable: &str| {
            let value = self.vars.get(variable).ok().flatten().as_ref().and_then(text);
            value.zip(repository.address.as_ref()).is_some_and(|(value, address)| address.contains(&value))
        };
        let is_deb = self.draft.is_deb();
        let mut rules = self.rules.repositories.values().filter(|rule| rule.source.is_some() == is_deb);
        if let Some(rule) = rules.find(|rule| gave_it(&rule.variable)) {
            (repository.variable, repository.key_variable) = (Some(rule.variable.clone()), rule.key_variable.clone());
            repository.id = if is_deb { rule.id.clone() } else { repository.id };
        }
        repository.is_later = self.is_later() && !is_deb;
        self.draft.add_repository(repository, Some(step.place.to_string()));
    }
}
