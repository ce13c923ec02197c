//! Filters and tests about definedness, truth, numbers and versions.

use std::cmp::Ordering;
use std::sync::LazyLock;

use minijinja::value::{Kwargs, Rest, ValueKind};
use minijinja::{Environment, Error, ErrorKind, State, Value as Jinja};
use regex::Regex;

use super::defined;
use super::scope::{Scope, invalid};
use crate::input::compiled;

static VERSION_PART: LazyLock<Regex> = LazyLock::new(|| compiled("[0-9]+|[a-z]+|[^0-9a-z.]+"));

pub fn add_to(environment: &mut Environment<'_>) {
    environment.add_filter("default", default);
    environment.add_filter("d", default);
    environment.add_filter("mandatory", |value: Jinja, _: Rest<Jinja>, _: Kwargs| defined(&value).cloned());
    environment.add_filter("bool", to_bool);
    environment.add_filter("int", to_int);
    environment.add_filter("float", to_float);
    environment.add_filter("ternary", ternary);
    environment.add_filter("type_debug", type_name);
    environment.add_test("defined", is_defined);
    environment.add_test("undefined", |state: &State, value: Jinja| is_defined(state, value).map(|is| !is));
    environment.add_test("truthy", |value: Jinja| defined(&value).map(Jinja::is_true));
    environment.add_test("falsy", |value: Jinja| defined(&value).map(|value| !value.is_true()));
    environment.add_test("version", version);
    environment.add_test("version_compare", version);
}

fn default(state: &State, value: Jinja, arguments: Rest<Jinja>, options: Kwargs) -> Result<Jinja, Error> {
    let also_if_false = arguments.get(1).cloned().or(options.get("boolean")?).is_some_and(|flag| flag.is_true());
    let scope = Scope::of(state)?;
    if value.is_undefined() && scope.progress().awaited_fact.is_some() {
        return Ok(value);
    }
    if value.is_undefined() || (also_if_false && !value.is_true()) {
        return Ok(arguments.first().cloned().unwrap_or("".into()));
    }
    scope.progress().awaited_fact = None;
    Ok(value)
}

fn is_defined(state: &State, value: Jinja) -> Result<bool, Error> {
    if value.is_undefined() && Scope::of(state)?.progress().awaited_fact.is_some() {
        return Err(ErrorKind::UndefinedError.into());
    }
    Ok(!value.is_undefined())
}

fn to_bool(value: Jinja) -> Result<bool, Error> {
    let text = defined(&value)?.to_string().to_lowercase();
    Ok(matches!(text.as_str(), "yes" | "on" | "true" | "1") || (value.is_number() && text == "1.0"))
}

/// As Python names it.
fn type_name(value: Jinja) -> Result<&'static str, Error> {
    Ok(match defined(&value)?.kind() {
        ValueKind::None => "NoneType",
        ValueKind::Bool => "bool",
        ValueKind::Number if value.is_integer() => "int",
        ValueKind::Number => "float",
        ValueKind::Seq | ValueKind::Iterable => "list",
        ValueKind::Map => "dict",
        _ => "str",
    })
}

fn as_float(value: &Jinja) -> Result<Option<f64>, Error> {
    Ok(match defined(value)?.kind() {
        ValueKind::Bool => Some(f64::from(u8::from(value.is_true()))),
        _ => value.to_string().trim().parse().ok(),
    })
}

fn to_float(value: Jinja, fallback: Option<Jinja>) -> Result<Jinja, Error> {
    Ok(as_float(&value)?.map(Jinja::from).or(fallback).unwrap_or(0.0.into()))
}

fn to_int(value: Jinja, fallback: Option<Jinja>, base: Option<u32>, options: Kwargs) -> Result<Jinja, Error> {
    let base = base.or(options.get("base")?).filter(|base| (2..=36).contains(base) && value.as_str().is_some());
    let text = defined(&value)?.to_string();
    let digits = if base == Some(16) { text.trim().trim_start_matches("0x") } else { text.trim() };
    let truncated = as_float(&value)?.filter(|number| number.is_finite()).map(|number| number as i64);
    let number = i64::from_str_radix(digits, base.unwrap_or(10)).ok().or(truncated);
    Ok(number.map(Jinja::from).or(fallback).or(options.get("default")?).unwrap_or(0.into()))
}

fn ternary(value: Jinja, if_true: Jinja, if_false: Jinja, if_none: Option<Jinja>) -> Result<Jinja, Error> {
    let otherwise = if defined(&value)?.is_true() { if_true } else { if_false };
    Ok(if_none.filter(|_| value.is_none()).unwrap_or(otherwise))
}

/// Python's `LooseVersion`.
fn version(value: Jinja, other: Jinja, operator: Option<&str>, options: Kwargs) -> Result<bool, Error> {
    let parts = |version: &Jinja| {
        let text = defined(version)?.to_string();
        let part = |part: regex::Match<'_>| part.as_str().parse::<u64>().map_err(|_| part.as_str().to_owned());
        Ok::<Vec<_>, Error>(VERSION_PART.find_iter(&text).map(part).collect())
    };
    let holds = match operator.or(options.get("operator")?).unwrap_or("eq") {
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        "<" | "lt" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        _ => return Err(invalid("the version test has an unknown operator")),
    };
    let (ours, theirs) = (parts(&value)?, parts(&other)?);
    let is_loose = options.get::<Option<bool>>("strict")? != Some(true)
        && options.get::<Option<&str>>("version_type")?.is_none_or(|kind| kind == "loose");
    let all_kinds_agree = ours.len() == theirs.len() && ours.iter().chain(&theirs).all(Result::is_ok);
    if !is_loose && !all_kinds_agree {
        return Err(invalid("gapcheck compares such versions only as version_type='loose' does"));
    }
    Ok(holds(ours.cmp(&theirs)))
}
