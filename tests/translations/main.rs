//! The Chinese catalogue, held against the English in the source.

mod english;

use std::collections::BTreeSet;
use std::fs;

use english::English;
use indexmap::IndexMap;
use regex::regex;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    en: String,
    zh: Option<String>,
}

/// By the English, each with its file.
fn catalogue() -> IndexMap<String, (Option<String>, String)> {
    let mut all = IndexMap::new();
    for path in fs::read_dir("locales/zh").unwrap().map(|entry| entry.unwrap().path()) {
        let entries: Vec<Entry> = serde_yaml::from_str(&fs::read_to_string(&path).unwrap())
            .unwrap_or_else(|error| panic!("{path:?}: {error}"));
        for Entry { en, zh } in entries {
            let earlier = all.insert(en.clone(), (zh, path.display().to_string()));
            assert!(earlier.is_none(), "{path:?} repeats {en:?}");
        }
    }
    all
}

fn assert_none(what: &str, faults: impl Iterator<Item = String>) {
    let faults: String = faults.collect();
    assert!(faults.is_empty(), "{what}:\n{faults}");
}

/// Prints what is missing in the catalogue's own form.
#[test]
fn all_english_is_translated() {
    let (catalogue, mut last) = (catalogue(), String::new());
    let missing = English::read()
        .0
        .into_iter()
        .filter(|(text, source)| catalogue.get(text).is_none_or(|(zh, _)| zh.is_none() && source.is_certain));
    let entries = missing.map(|(text, source)| {
        let heading =
            if std::mem::replace(&mut last, source.file) == last { String::new() } else { format!("# {last}\n") };
        format!("{heading}- en: {}\n{}", serde_json::Value::from(text), if source.is_certain { "  zh:\n" } else { "" })
    });
    assert_none("locales/zh lacks these; an entry without zh says that a plain string stays as it is", entries);
}

#[test]
fn no_translation_is_left_over() {
    let (english, catalogue) = (English::read().0, catalogue());
    let is_used =
        |text: &str| english.contains_key(text) || !text.contains(char::is_alphabetic) || is_template_in_source(text);
    let unused = catalogue.iter().filter(|(text, _)| !is_used(text));
    assert_none("the source no longer says", unused.map(|(text, (_, file))| format!("{file}: {text:?}\n")));
}

/// For what the search for prose misses, such as a single word.
fn is_template_in_source(text: &str) -> bool {
    let quoted = serde_json::Value::from(text).to_string();
    std::process::Command::new("grep").args(["-rqF", "--", &quoted, "src"]).status().unwrap().success()
}

fn placeholders(text: &str) -> BTreeSet<String> {
    let mut unnamed = 0..;
    let names = regex!(r"\{\{|\}\}|\{(\w*)(:[^{} ]*)?\}").captures_iter(text).filter_map(|found| found.get(1));
    names
        .map(|name| if name.is_empty() { unnamed.next().unwrap().to_string() } else { name.as_str().to_owned() })
        .collect()
}

#[test]
fn a_translation_keeps_the_placeholders_and_the_commands() {
    let commands = |text: &str| -> Vec<String> {
        let is_remedy = text.lines().any(|line| line.starts_with("# "));
        text.lines()
            .filter(|line| is_remedy && !line.starts_with('#') && !line.contains('{'))
            .map(String::from)
            .collect()
    };
    let catalogue = catalogue();
    let translated = catalogue
        .iter()
        .filter(|(en, _)| !en.starts_with("page "))
        .filter_map(|(en, (zh, file))| Some((en, zh.as_ref()?, file)));
    let differing =
        translated.filter(|(en, zh, _)| placeholders(en) != placeholders(zh) || commands(en) != commands(zh));
    assert_none("these differ", differing.map(|(en, zh, file)| format!("{file}: {en:?}\n  {zh:?}\n")));
}
