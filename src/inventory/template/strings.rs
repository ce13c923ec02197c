//! Ansible's filters and tests for text, paths and URLs.

use std::path::PathBuf;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::value::{Kwargs, Rest};
use minijinja::{Environment, Error, State, Value as Jinja};
use regex::{Captures, Regex, RegexBuilder};

use super::scope::{Scope, invalid};
use super::{defined, items, settle, to_json};
use crate::inventory::compiled;
use crate::inventory::config::expand_home;
use crate::inventory::yaml;

static BACK_REFERENCE: LazyLock<Regex> = LazyLock::new(|| compiled(r"\\(?:([0-9]{1,2})|g<(\w+)>|([nt\\]))"));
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
    add("dirname", |path| Some(path.rfind('/').map_or("", |at| &path[..at.max(1)]).into()));
    add("expanduser", |path| Some(expand_home(path).to_string_lossy().into()));
    add("realpath", |path| {
        Some(std::fs::canonicalize(path).or(std::path::absolute(path)).ok()?.to_string_lossy().into())
    });
    add("b64encode", |text| Some(BASE64_STANDARD.encode(text)));
    add("b64decode", |text| String::from_utf8(BASE64_STANDARD.decode(text.trim()).ok()?).ok());
    add("quote", |text| shlex::try_quote(text).ok().map(String::from));
    add("regex_escape", |text| Some(regex::escape(text)));

    environment.add_filter("path_join", |parts: Jinja| {
        items(&parts)
            .map(|parts| parts.iter().map(Jinja::to_string).collect::<PathBuf>().to_string_lossy().into_owned())
    });
    environment.add_filter("to_json", |value: Jinja| to_json(&value).map(|json| spaced_json(&json)));
    environment.add_filter("from_json", from_yaml);
    environment.add_filter("from_yaml", from_yaml);
    environment.add_filter("urlsplit", url_split);
    environment.add_filter("regex_replace", regex_replace);
    environment.add_filter("regex_search", regex_search);
    environment.add_filter("regex_findall", regex_findall);
    for (name, anchor) in [("match", r"\A"), ("search", ""), ("regex", "")] {
        environment.add_test(name, move |value: Jinja, source: &str, options: Kwargs| {
            Ok::<_, Error>(compile(&format!("{anchor}(?:{source})"), &options)?.is_match(&text(&value)?))
        });
    }
}

fn text(value: &Jinja) -> Result<String, Error> {
    Ok(settle(value, 0)?.to_string())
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
    Ok(Scope::of(state)?.realise(&document.value))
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

fn compile(source: &str, options: &Kwargs) -> Result<Regex, Error> {
    let flag = |name| options.get::<Option<bool>>(name).map(|flag| flag == Some(true));
    let regex = RegexBuilder::new(source).case_insensitive(flag("ignorecase")?).multi_line(flag("multiline")?).build();
    regex.map_err(|_| invalid("a regular expression is invalid, or has look-around or a back-reference"))
}

/// Fills in `\1` and `\g<name>`.
fn expand(replacement: &str, found: &Captures<'_>) -> String {
    let fill = |reference: &Captures<'_>| match reference.get(1).or(reference.get(2)).map(|name| name.as_str()) {
        Some(name) => name.parse().map_or(found.name(name), |index| found.get(index)).map_or("", |part| part.as_str()),
        None if &reference[3] == "n" => "\n",
        None if &reference[3] == "t" => "\t",
        None => "\\",
    };
    BACK_REFERENCE.replace_all(replacement, fill).into_owned()
}

fn regex_replace(value: Jinja, source: &str, replacement: Rest<Jinja>, options: Kwargs) -> Result<String, Error> {
    let replacement = replacement.first().map(text).transpose()?.unwrap_or_default();
    let count = options.get::<Option<usize>>("count")?.unwrap_or(0);
    let regex = compile(source, &options)?;
    options.assert_all_used()?;
    Ok(regex.replacen(&text(&value)?, count, |found: &Captures<'_>| expand(&replacement, found)).into_owned())
}

fn regex_search(value: Jinja, source: &str, groups: Rest<Jinja>, options: Kwargs) -> Result<Jinja, Error> {
    Ok(match compile(source, &options)?.captures(&text(&value)?) {
        None => ().into(),
        Some(found) if groups.is_empty() => found[0].into(),
        Some(found) => groups.iter().map(|group| expand(&group.to_string(), &found)).collect(),
    })
}

fn regex_findall(value: Jinja, source: &str, options: Kwargs) -> Result<Jinja, Error> {
    let one = |found: Captures<'_>| {
        let part = |index| Jinja::from(found.get(index).map_or("", |part| part.as_str()));
        if found.len() <= 2 { part(found.len() - 1) } else { (1..found.len()).map(part).collect() }
    };
    Ok(compile(source, &options)?.captures_iter(&text(&value)?).map(one).collect())
}
