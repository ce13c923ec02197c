//! `-e`: `name=value` pairs, JSON or YAML, or `@file`. No message quotes an argument: it may hold a password.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::config::unquote;
use super::files::Reader;
use super::literal;
use crate::input::text::expand_home;
use crate::input::value::{Hashes, Map, Value};
use crate::input::yaml;

pub fn parse(arguments: &[String], reader: &mut Reader, hashes: Hashes) -> Result<Arc<Map>> {
    let mut vars = Arc::default();
    for (number, argument) in (1..).zip(arguments) {
        let more = parse_one(argument, reader).with_context(|| format!("-e (number {number})"))?;
        hashes.overlay(&mut vars, &more);
    }
    Ok(vars)
}

/// For an input that is not Ansible's, and so has no vault or configuration.
pub fn alone(arguments: &[String]) -> Result<Arc<Map>> {
    parse(arguments, &mut Reader::default(), Hashes::Merge)
}

fn parse_one(argument: &str, reader: &mut Reader) -> Result<Arc<Map>> {
    if let Some(path) = argument.strip_prefix('@') {
        return reader.variables(&expand_home(path));
    }
    ensure!(!argument.starts_with(['/', '.']), "put \"@\" before the name of a file");
    if !argument.starts_with(['{', '[']) {
        return pairs(argument).map(Arc::new);
    }
    match yaml::parse(argument).map_err(|fault| anyhow::anyhow!(fault.cause))?.value {
        Value::Map(vars) => Ok(vars),
        other => bail!("expected a mapping, found {}", other.kind()),
    }
}

/// The values of pairs are always text.
pub fn pairs(argument: &str) -> Result<Map> {
    let pair = |word: &str| {
        let (name, value) = word.split_once('=').filter(|(name, _)| !name.is_empty())?;
        Some((name.trim().into(), Value::text(unquote(unescape(value).trim()))))
    };
    let expected = "expected name=value, JSON or @file; quote a value that has spaces";
    split(argument)?.into_iter().map(|word| pair(word).context(expected)).collect()
}

/// Splits at the spaces that are outside quotes and templates.
fn split(argument: &str) -> Result<Vec<&str>> {
    let (mut words, mut start) = (Vec::new(), 0);
    let (mut quote, mut open_templates, mut previous) = (None, 0_usize, ' ');
    for (at, c) in argument.char_indices() {
        match (previous, c) {
            ('\\', '"' | '\'') => {}
            (_, '"' | '\'') if quote.is_none() => quote = Some(c),
            _ if quote.is_some() => quote = quote.filter(|quote| *quote != c),
            ('{', '{' | '%') => open_templates += 1,
            ('}' | '%', '}') => open_templates = open_templates.saturating_sub(1),
            (_, ' ' | '\n') if open_templates == 0 => {
                words.push(&argument[start..at]);
                start = at + 1;
            }
            _ => {}
        }
        previous = c;
    }
    ensure!(quote.is_none() && open_templates == 0, "a quote or a template is not closed");
    words.push(&argument[start..]);
    words.retain(|word| !word.is_empty());
    Ok(words)
}

fn unescape(value: &str) -> String {
    let (mut chars, mut text) = (value.chars(), String::new());
    while let Some(c) = chars.next() {
        let mut after_escape = chars.clone();
        let is_octal = chars.as_str().starts_with(|c: char| c.is_ascii_digit());
        if c == '\\' && !is_octal && literal::unescape(&mut after_escape, &mut text).is_some() {
            chars = after_escape;
        } else {
            text.push(c);
        }
    }
    text
}
