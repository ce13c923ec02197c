//! The functions that a template can call. None runs a command or writes a file.

use std::sync::Arc;

use minijinja::value::{Kwargs, Object, ObjectRepr, Rest};
use minijinja::{Environment, Error, ErrorKind, State, Value as Jinja};

use super::scope::{Scope, invalid};
use super::{KNOWN_LATER, defined, items, regexes};
use crate::util::secret;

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
        Err(Scope::of(state)?.fail(format!("\"{name}\" {KNOWN_LATER}")))
    });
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
        let names = scope.host.names().into_iter();
        return Ok(names.filter(|name| patterns.iter().any(|pattern| pattern.is_match(name))).collect());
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

fn read_file(scope: &Scope, name: &str) -> Result<Jinja, Error> {
    let file = scope.host.file(name).ok_or_else(|| invalid(format!("lookup('file') cannot find {name}")))?;
    let file = file.map_err(|error| invalid(format!("{error:#}")))?;
    if file.is_secret {
        secret::remember(file.text.trim());
    }
    scope.spend(file.text.len() / 1024)?;
    Ok(file.text.trim_end().into())
}
