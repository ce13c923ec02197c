//! Ansible's filters and tests that take a regular expression.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use minijinja::value::{Kwargs, Rest};
use minijinja::{Environment, Error, Value as Jinja};
use regex::{Captures, Regex};

use super::scope::invalid;
use super::strings::text;
use crate::input::compiled;
use crate::util::threads::lock;

const MAX_KEPT: usize = 64;

static BACK_REFERENCE: LazyLock<Regex> = LazyLock::new(|| compiled(r"\\(?:([0-9]{1,2})|g<(\w+)>|([nt\\]))"));

pub fn add_to(environment: &mut Environment<'_>) {
    environment.add_filter("regex_replace", regex_replace);
    environment.add_filter("regex_search", regex_search);
    environment.add_filter("regex_findall", regex_findall);
    for name in ["match", "search", "regex"] {
        environment.add_test(name, move |value: Jinja, source: &str, options: Kwargs| {
            let anchored = match options.get::<Option<String>>("match_type")?.as_deref().unwrap_or(name) {
                "match" => format!(r"\A(?:{source})"),
                "fullmatch" => format!(r"\A(?:{source})\z"),
                _ => source.to_owned(),
            };
            Ok::<_, Error>(compile(&anchored, &options)?.is_match(&text(&value)?))
        });
    }
}

fn compile(source: &str, options: &Kwargs) -> Result<Arc<Regex>, Error> {
    let flag = |name, text| options.get::<Option<bool>>(name).map(|flag| if flag == Some(true) { text } else { "" });
    cached(&format!("{}{}{source}", flag("ignorecase", "(?i)")?, flag("multiline", "(?m)")?))
}

/// Every host of an inventory uses the same few.
pub fn cached(source: &str) -> Result<Arc<Regex>, Error> {
    static KEPT: LazyLock<Mutex<HashMap<String, Arc<Regex>>>> = LazyLock::new(Mutex::default);
    if let Some(regex) = lock(&KEPT).get(source) {
        return Ok(regex.clone());
    }
    let refusal = |_| invalid("a regular expression is invalid, or has look-around or a back-reference");
    let regex = Arc::new(Regex::new(source).map_err(refusal)?);
    let mut kept = lock(&KEPT);
    if kept.len() < MAX_KEPT {
        kept.insert(source.to_owned(), regex.clone());
    }
    Ok(regex)
}

/// Unlike the `regex` crate, Python also finds an empty match right after another match, so `(.*)` matches twice.
fn all_matches<'t>(regex: &Regex, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
    std::iter::successors(regex.captures(text), |last| {
        let last = last.get_match();
        let step = if last.is_empty() { text[last.end()..].chars().next()?.len_utf8() } else { 0 };
        regex.captures_at(text, last.end() + step)
    })
}

fn group<'t>(found: &Captures<'t>, name: &str) -> Option<&'t str> {
    name.parse().map_or(found.name(name), |index| found.get(index)).map(|part| part.as_str())
}

fn group_name<'t>(reference: &Captures<'t>) -> Option<&'t str> {
    reference.get(1).or(reference.get(2)).map(|name| name.as_str())
}

/// Fills in `\1` and `\g<name>`.
fn expand(replacement: &str, found: &Captures<'_>) -> String {
    let fill = |reference: &Captures<'_>| match group_name(reference) {
        Some(name) => group(found, name).unwrap_or(""),
        None if &reference[3] == "n" => "\n",
        None if &reference[3] == "t" => "\t",
        None => "\\",
    };
    BACK_REFERENCE.replace_all(replacement, fill).into_owned()
}

fn regex_replace(value: Jinja, source: &str, replacement: Rest<Jinja>, options: Kwargs) -> Result<String, Error> {
    let replacement = replacement.first().map(text).transpose()?.unwrap_or_default();
    let count = options.get::<Option<usize>>("count")?.filter(|count| *count > 0).unwrap_or(usize::MAX);
    let regex = compile(source, &options)?;
    options.assert_all_used()?;
    let text = text(&value)?;
    let (mut replaced, mut copied) = (String::new(), 0);
    for found in all_matches(&regex, &text).take(count) {
        replaced += &text[copied..found.get_match().start()];
        replaced += &expand(&replacement, &found);
        copied = found.get_match().end();
    }
    Ok(replaced + &text[copied..])
}

fn regex_search(value: Jinja, source: &str, groups: Rest<Jinja>, options: Kwargs) -> Result<Jinja, Error> {
    Ok(match compile(source, &options)?.captures(&text(&value)?) {
        None => ().into(),
        Some(found) if groups.is_empty() => found[0].into(),
        Some(found) => {
            let part = |reference: &Jinja| group(&found, group_name(&BACK_REFERENCE.captures(reference.as_str()?)?)?);
            groups.iter().map(|reference| part(reference).map_or(().into(), Jinja::from)).collect()
        }
    })
}

fn regex_findall(value: Jinja, source: &str, options: Kwargs) -> Result<Jinja, Error> {
    let one = |found: Captures<'_>| {
        let part = |index| Jinja::from(found.get(index).map_or("", |part| part.as_str()));
        if found.len() <= 2 { part(found.len() - 1) } else { (1..found.len()).map(part).collect() }
    };
    Ok(all_matches(&*compile(source, &options)?, &text(&value)?).map(one).collect())
}
