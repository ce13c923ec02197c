//! Splits a host line as Python's `shlex` does.
//!
//! A shell, and so the `shlex` crate, starts a comment only at the start of a word; Python does so anywhere.

use anyhow::{Context, Result};

#[derive(Debug, Default, PartialEq)]
pub struct Word {
    pub text: String,
    /// A `#` ended it, and that `#` did not follow a closing quote.
    pub cut_at_hash: bool,
    /// A backslash stood before a letter or digit, outside quotes.
    pub lost_backslash: bool,
}

pub fn is_separator(c: char) -> bool {
    c == ' ' || c == '\t'
}

pub fn split(line: &str, separates: impl Fn(char) -> bool) -> Result<Vec<Word>> {
    let mut words = Vec::new();
    let mut current: Option<Word> = None;
    let mut chars = line.chars();
    let mut previous = ' ';
    while let Some(c) = chars.next() {
        match c {
            '#' => {
                current.iter_mut().for_each(|word| word.cut_at_hash = !matches!(previous, '"' | '\''));
                break;
            }
            '"' | '\'' => read_quoted(&mut chars, c, &mut current.get_or_insert_default().text)
                .with_context(|| format!("the quote {c} is not closed"))?,
            '\\' => {
                let escaped = chars.next().context("the line ends in a backslash, but lines cannot be continued")?;
                let word = current.get_or_insert_default();
                word.lost_backslash |= escaped.is_alphanumeric();
                word.text.push(escaped);
            }
            _ if separates(c) => words.extend(current.take()),
            _ => current.get_or_insert_default().text.push(c),
        }
        previous = c;
    }
    words.extend(current);
    Ok(words)
}

fn read_quoted(chars: &mut std::str::Chars<'_>, quote: char, text: &mut String) -> Option<()> {
    loop {
        match chars.next()? {
            c if c == quote => return Some(()),
            '\\' if quote == '"' => match chars.next()? {
                escaped @ ('"' | '\\') => text.push(escaped),
                other => text.extend(['\\', other]),
            },
            c => text.push(c),
        }
    }
}
