//! The functions that a template can call. None runs a command or writes a file.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use minijinja::value::{Kwargs, Object, ObjectRepr, Rest};
use minijinja::{Environment, Error, ErrorKind, State, Value as Jinja};
use regex::{Captures, regex};
use wildmatch::WildMatch;

use super::scope::{Scope, invalid};
use super::{defined, items, known_later, regexes};
use crate::input::HostVars;
use crate::input::text::expand_home;
use crate::input::value::Value;
use crate::util::{location, secret};

#[derive(Debug)]
struct Omitted;

impl Object for Omitted {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }
}

/// Stands for something undefined while a part is taken from it.
#[derive(Debug)]
struct Hole;

impl Object for Hole {}

pub fn is_omitted(value: &Jinja) -> bool {
    value.downcast_object_ref::<Omitted>().is_some()
}

pub fn add_to(environment: &mut Environment<'_>) {
    environment.remove_global("debug");
    environment.add_global("omit", Jinja::from_object(Omitted));
    environment.add_function("undef", |_: Rest<Jinja>, _: Kwargs| Jinja::UNDEFINED);
    environment
        .add_function("_part", |whole: Jinja| if whole.is_undefined() { Jinja::from_object(Hole) } else { whole });
    environment.add_function("_step", |state: &State| Scope::of(state)?.spend(1));
    environment.add_function("_unknown", |state: &State, name: &str| -> Result<Jinja, Error> {
        Err(Scope::of(state)?.fail(known_later(name)))
    });
    environment.add_filter("_located", located);
    environment.add_function("_known_parts", known_parts);
    environment.add_function("range", range);
    environment.add_function("query", query);
    environment.add_function("q", query);
    environment.add_function("lookup", lookup);
}

/// Python's methods of strings, lists and mappings.
pub fn call_method(state: &mut State, value: &Jinja, method: &str, args: &[Jinja]) -> Result<Jinja, Error> {
    if value.downcast_object_ref::<Hole>().is_some() {
        return Err(ErrorKind::UndefinedError.into());
    }
    match (method, args) {
        ("index", [wanted]) if value.as_str().is_none() => {
            let position = value.try_iter()?.position(|item| item == *wanted);
            position.map(Jinja::from).ok_or_else(|| invalid("index(): the item is not in the list"))
        }
        ("rsplit", [separator, most]) => {
            let (text, separator) = (value.to_string(), separator.to_string());
            let parts: Vec<_> =
                text.rsplitn(most.as_usize().unwrap_or(text.len()).saturating_add(1), &separator).collect();
            Ok(parts.into_iter().rev().collect())
        }
        _ => minijinja_contrib::pycompat::unknown_method_callback(state, value, method, args),
    }
}

fn range(state: &State, first: i64, second: Option<i64>, stride: Option<i64>) -> Result<Jinja, Error> {
    let (start, end) = second.map_or((0, first), |end| (first, end));
    let stride = Some(stride.unwrap_or(1)).filter(|stride| *stride != 0).ok_or_else(|| invalid("range(): step 0"))?;
    let scope = Scope::of(state)?;
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(stride));
    let numbers = numbers.take_while(|number| if stride > 0 { *number < end } else { *number > end });
    numbers.map(|number| scope.spend(1).map(|()| number)).collect()
}

fn lookup(state: &State, plugin: &str, terms: Rest<Jinja>, options: Kwargs) -> Result<Jinja, Error> {
    let wants_list = options.get::<Option<bool>>("wantlist")? == Some(true);
    let list = query(state, plugin, terms, options)?;
    Ok(match &items(&list)?[..] {
        _ if wants_list => list,
        [only] => only.clone(),
        several => several.iter().map(Jinja::to_string).collect::<Vec<_>>().join(",").into(),
    })
}

fn query(state: &State, plugin: &str, terms: Rest<Jinja>, options: Kwargs) -> Result<Jinja, Error> {
    let scope = Scope::of(state)?;
    if plugin == "varnames" {
        let patterns = terms.iter().map(|term| regexes::cached(&defined(term)?.to_string()));
        let patterns = patterns.collect::<Result<Vec<_>, _>>()?;
        // The names are not noted as read, so the result must be kept for this host alone.
        scope.variable("inventory_hostname");
        let names = scope.host.names().into_iter();
        return Ok(names.filter(|name| patterns.iter().any(|pattern| pattern.is_match(name))).collect());
    }
    if plugin == "fileglob" {
        let patterns = terms.iter().map(|term| defined(term).map(Jinja::to_string)).collect::<Result<Vec<_>, _>>()?;
        if patterns.iter().all(|pattern| pattern.starts_with('/')) {
            return Ok(patterns.iter().flat_map(|pattern| files_matching(pattern)).collect());
        }
    }
    let fallback = options.get::<Option<Jinja>>("default")?;
    let look_up = |term: &Jinja| {
        let term = defined(term)?.to_string();
        match plugin {
            "env" => Ok(std::env::var(term).map(Jinja::from).unwrap_or_else(|_| fallback.clone().unwrap_or("".into()))),
            "vars" => Ok(scope.variable(&term).or_else(|| fallback.clone()).unwrap_or_default()),
            "file" => read_file(&scope, &term),
            _ => Err(invalid(format!("gapcheck does not run lookup('{plugin}')"))),
        }
    };
    terms.iter().map(look_up).collect()
}

/// Only the last part of the path may have wildcards.
fn files_matching(pattern: &str) -> Vec<String> {
    let (folder, name) = pattern.rsplit_once('/').unwrap_or_default();
    let (entries, name) =
        (std::fs::read_dir(format!("{folder}/")).into_iter().flatten().flatten(), WildMatch::new(name));
    let matching = entries.filter(|entry| name.matches(&entry.file_name().to_string_lossy()) && entry.path().is_file());
    let sorted: BTreeSet<String> = matching.map(|entry| entry.path().to_string_lossy().into_owned()).collect();
    sorted.into_iter().collect()
}

/// For profiles: a variable's text, with `?` for each expression in it that cannot be worked out before Ansible runs.
fn known_parts(state: &State, name: &str) -> Result<String, Error> {
    fn of(vars: &HostVars, written: &Value, depth: usize) -> Option<String> {
        let rendered = |value: &Value| Value::from(&vars.render(value).ok().filter(|it| !it.is_null())?).python_text();
        let part = |found: &Captures| match rendered(&Value::text(&found[0])) {
            Some(_) => found[0].to_owned(),
            None => vars.written(found[1].trim()).and_then(|inner| of(vars, &inner, depth + 1)).unwrap_or("?".into()),
        };
        rendered(written).or_else(|| {
            let text = written.as_str().filter(|_| depth < MAX_NESTING)?;
            rendered(&Value::text(&regex!(r"(?s)\{\{(.*?)\}\}").replace_all(text, part)))
        })
    }
    const MAX_NESTING: usize = 4;
    let scope = Scope::of(state)?;
    // Each rendering below has limits of its own, so a variable that called this on itself would never end.
    if scope.host.names().contains(&*scope.variable) {
        return Err(invalid("_known_parts is for profiles"));
    }
    // What is read below is not noted, so the result must be kept for this host alone.
    scope.variable("inventory_hostname");
    let vars = HostVars { engine: scope.evaluation.engine.clone(), variables: scope.host.clone() };
    Ok(vars.written(name).and_then(|written| of(&vars, &written, 0)).unwrap_or_default())
}

/// For profiles: an absolute path on this machine. A relative one starts in the first of `folders` that has it, or else
/// in the first of all. An address stays as it is.
fn located(path: &str, folders: Vec<String>) -> String {
    if path.is_empty() || path.contains("://") {
        return path.to_owned();
    }
    let mut places = folders.iter().map(|folder| Path::new(folder).join(expand_home(path)));
    let first = places.clone().next().unwrap_or_else(|| path.into());
    let place =
        std::path::absolute(places.find(|place| place.exists()).unwrap_or(first)).unwrap_or_else(|_| path.into());
    format!("/{}", location::resolve("", &place.to_string_lossy()))
}

fn read_file(scope: &Scope, name: &str) -> Result<Jinja, Error> {
    let file = scope.host.file(name).ok_or_else(|| invalid(format!("lookup('file') cannot find {name}")))?;
    let file = file.map_err(|error| invalid(format!("{error:#}")))?;
    if file.is_secret {
        secret::remember_as(secret::Kind::Token, &file.text);
    }
    scope.spend(file.text.len() / 1024)?;
    Ok(file.text.trim_end().into())
}
