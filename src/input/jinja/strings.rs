//! Ansible's filters and tests for text, paths and URLs.

use std::path::PathBuf;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::{Environment, Error, State, Value as Jinja};
use regex::Regex;

use super::scope::{Scope, invalid};
use super::{defined, items, settle, to_json};
use crate::input::text::expand_home;
use crate::input::{compiled, yaml};

static URL: LazyLock<Regex> = LazyLock::new(|| {
    let authority = r"(?:(?<username>[^:/@]*)(?::(?<password>[^/]*))?@)?(?:\[(?<v6>[^\]]*)\]|(?<hostname>[^:/?#]*))";
    let rest = r"(?<path>[^?#]*)(?:\?(?<query>[^#]*))?(?:#(?<fragment>.*))?";
    compiled(&format!(r"^(?:(?<scheme>[A-Za-z][\w+.-]*):)?(?://(?<netloc>{authority}(?::(?<port>[0-9]*))?))?{rest}"))
});

pub fn add_to(environment: &mut Environment<'_>) {
    let mut add = |name: &'static str, filter: fn(&str) -> Option<String>| {
        let refusal = move || invalid(format!("the filter {name} cannot take its input"));
        environment.add_filter(name, move |value: Jinja| filter(&text(&value)?).ok_or_else(refusal));
    };
    add("string", |text| Some(text.into()));
    add("basename", |path| path.rsplit('/').next().map(String::from));
    add("dirname", |path| Some(dirname(path).into()));
    add("expanduser", |path| Some(expand_home(path).to_string_lossy().into()));
    add("realpath", |path| {
        Some(std::fs::canonicalize(path).or(std::path::absolute(path)).ok()?.to_string_lossy().into())
    });
    add("b64encode", |text| Some(BASE64_STANDARD.encode(text)));
    add("b64decode", |text| String::from_utf8(BASE64_STANDARD.decode(text.trim()).ok()?).ok());
    add("quote", |text| Some(python_quote(text)));
    add("regex_escape", |text| Some(regex::escape(text)));

    environment.add_filter("path_join", |parts: Jinja| {
        items(&parts)
            .map(|parts| parts.iter().map(Jinja::to_string).collect::<PathBuf>().to_string_lossy().into_owned())
    });
    environment.add_filter("to_json", |value: Jinja| to_json(&value).map(|json| ascii_only(&spaced_json(&json))));
    environment.add_filter("from_json", from_yaml);
    environment.add_filter("from_yaml", from_yaml);
    environment.add_filter("urlsplit", url_split);
}

pub fn text(value: &Jinja) -> Result<String, Error> {
    Ok(settle(value, 0)?.to_string())
}

fn dirname(path: &str) -> &str {
    let head = &path[..path.rfind('/').map_or(0, |at| at + 1)];
    Some(head.trim_end_matches('/')).filter(|folder| !folder.is_empty()).unwrap_or(head)
}

/// Python's `shlex.quote`, which spells many words otherwise than the `shlex` crate.
fn python_quote(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r#"'"'"'"#)) }
}

fn ascii_only(json: &str) -> String {
    let spell = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(spell).collect()
}

/// JSON with Python's separators.
fn spaced_json(json: &serde_json::Value) -> String {
    let member = |(key, value): (&String, _)| format!("{}: {}", serde_json::Value::from(&**key), spaced_json(value));
    match json {
        serde_json::Value::Array(items) => {
            format!("[{}]", items.iter().map(spaced_json).collect::<Vec<_>>().join(", "))
        }
        serde_json::Value::Object(map) => format!("{{{}}}", map.iter().map(member).collect::<Vec<_>>().join(", ")),
        scalar => scalar.to_string(),
    }
}

fn from_yaml(state: &State, value: Jinja) -> Result<Jinja, Error> {
    let Some(text) = defined(&value)?.as_str() else { return Ok(value) };
    let document = yaml::parse(text).map_err(|_| invalid("from_json or from_yaml cannot read its input"))?;
    // The text is rendered already, or is data, such as a file's.
    Ok(Scope::of(state)?.realise(&document.value.without_templates()))
}

fn url_split(url: Jinja, name: Option<&str>) -> Result<Jinja, Error> {
    let names = ["fragment", "hostname", "netloc", "password", "path", "port", "query", "scheme", "username"];
    let all = || names.iter().map(|name| Ok((*name, url_part(&url, name)?))).collect::<Result<Vec<_>, Error>>();
    name.map_or_else(|| all().map(Jinja::from_pairs), |name| url_part(&url, name))
}

fn url_part(url: &Jinja, name: &str) -> Result<Jinja, Error> {
    let url = text(url)?;
    let parts = URL.captures(&url).ok_or_else(|| invalid("urlsplit cannot read its input"))?;
    let part = |name| parts.name(name).map(|part| part.as_str());
    let or_none = |part: Option<Jinja>| part.unwrap_or(().into());
    match name {
        "hostname" => Ok(or_none(part("v6").or(part(name)).map(|host| host.to_lowercase().into()))),
        "port" => Ok(or_none(part(name).and_then(|port| port.parse::<u16>().ok()).map(Jinja::from))),
        "username" | "password" => Ok(or_none(part(name).map(Jinja::from))),
        "scheme" | "netloc" | "path" | "query" | "fragment" => Ok(part(name).unwrap_or("").into()),
        _ => Err(invalid("urlsplit has no such part")),
    }
}
