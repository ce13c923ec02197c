//! The languages of the reports, and the catalogue that translates our English.
//!
//! Some English is text by the time that a language is chosen: saved facts keep the reason why a login failed, and an
//! error is worded where it arises. Such text is matched back to its template.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use regex::regex;
use serde::Deserialize;

use crate::util::threads::lock;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    #[default]
    En,
    Zh,
}

macro_rules! files {
    ($($name:literal),*) => { [$(include_str!(concat!("../../locales/zh/", $name, ".yaml"))),*] };
}

const FILES: [&str; 8] = files!("access", "cluster", "input", "logs", "network", "node", "reports", "supply");

/// A template with less text of its own than this could match a program's words by chance.
const CERTAIN_LETTERS: usize = 12;
/// For text that is known to be ours.
const FEWEST_LETTERS: usize = 4;
/// Of causes and arguments within each other. A node's text may have any number, and each takes stack.
const MAX_NESTING: usize = 16;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    en: String,
    /// `None` for a string that only looks like prose.
    zh: Option<String>,
}

fn entries() -> impl Iterator<Item = Entry> {
    FILES.into_iter().flat_map(|file| serde_yaml::from_str::<Vec<Entry>>(file).expect("the catalogue is valid"))
}

static CHINESE: LazyLock<HashMap<String, String>> =
    LazyLock::new(|| entries().filter_map(|it| Some((it.en, it.zh?))).collect());

/// Those with the most text of their own come first.
static TEMPLATES: LazyLock<Vec<(Template, &str)>> = LazyLock::new(|| {
    let mut all: Vec<_> =
        CHINESE.iter().map(|(english, chinese)| (Template::parse(english), chinese.as_str())).collect();
    all.retain(|(template, _)| !template.names.is_empty());
    all.sort_by_cached_key(|(template, chinese)| (std::cmp::Reverse(template.letters()), *chinese));
    all
});

/// As `format!` reads it. A placeholder without a name is called by its position among those. A profile's
/// remedy has `ITEM` for one.
struct Template {
    /// One more than there are names.
    pieces: Vec<String>,
    names: Vec<String>,
}

impl Template {
    fn parse(text: &str) -> Self {
        let (mut pieces, mut names, mut unnamed, mut done) = (vec![String::new()], Vec::new(), 0.., 0);
        for found in regex!(r"\{\{|\}\}|\{(\w*)(?::[^{} ]*)?\}|\b(ITEM)\b").captures_iter(text) {
            let whole = found.get_match();
            pieces.last_mut().into_iter().for_each(|piece| piece.push_str(&text[done..whole.start()]));
            match found.get(1).or(found.get(2)).map(|name| name.as_str()) {
                None => pieces.last_mut().into_iter().for_each(|piece| piece.push_str(&whole.as_str()[..1])),
                Some(name) => {
                    names.push(if name.is_empty() { unnamed.next().unwrap_or(0).to_string() } else { name.to_owned() });
                    pieces.push(String::new());
                }
            }
            done = whole.end();
        }
        pieces.last_mut().into_iter().for_each(|piece| piece.push_str(&text[done..]));
        Self { pieces, names }
    }

    fn letters(&self) -> usize {
        self.pieces.iter().flat_map(|piece| piece.chars()).filter(char::is_ascii_alphabetic).count()
    }

    /// What stands at each placeholder.
    fn arguments<'a>(&self, text: &'a str) -> Option<Vec<&'a str>> {
        let [first, between @ .., last] = &self.pieces[..] else { return None };
        let mut rest = text.strip_prefix(first)?.strip_suffix(last)?;
        let mut arguments = Vec::new();
        for piece in between {
            let (argument, after) = rest.split_once(piece)?;
            arguments.push(argument);
            rest = after;
        }
        arguments.push(rest);
        // A number is one, and only an argument that is set off can hold a whole `place: cause` or several sentences.
        let fits = |((name, before), text): ((&String, &String), &&str)| match name.as_str() {
            "line" | "count" | "more" => text.bytes().all(|byte| byte.is_ascii_digit()),
            _ => {
                before.ends_with([':', '(', '"', '\n'])
                    || before.ends_with(": ")
                    || !(text.contains(": ") || text.contains("; "))
                    || text.contains('\n')
            }
        };
        self.names.iter().zip(&self.pieces).zip(&arguments).all(fits).then_some(arguments)
    }
}

impl Language {
    /// A locale in another encoding than UTF-8 could not show the Chinese.
    pub fn of_locale(variable: impl Fn(&str) -> Option<String>) -> Self {
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().filter_map(variable).find(|name| !name.is_empty());
        if locale.is_some_and(|name| regex!("(?i)^zh.*utf").is_match(&name)) { Self::Zh } else { Self::En }
    }

    /// As HTML names it.
    pub fn tag(self) -> &'static str {
        match self {
            Self::En => "en",
            Self::Zh => "zh-CN",
        }
    }

    /// A template, or a text without placeholders.
    pub fn exactly(self, english: &str) -> &str {
        match self {
            Self::En => english,
            Self::Zh => CHINESE.get(english).map_or(english, String::as_str),
        }
    }

    /// A text too long to be its own key. One that was put together at run time is translated line by line.
    pub fn page(self, english: &str) -> String {
        let whole = (self == Self::Zh).then(|| CHINESE.get(&page_key(english)).cloned()).flatten();
        whole.unwrap_or_else(|| Vec::from_iter(english.lines().map(|line| self.exactly(line))).join("\n"))
    }

    /// Text that is known to be ours, with its placeholders filled in.
    pub fn own_text(self, english: &str) -> String {
        self.matched(english, FEWEST_LETTERS, 0).unwrap_or_else(|| english.to_owned())
    }

    /// Text that may be ours, or a program's, which stays as it is.
    pub(super) fn any_text(self, text: &str) -> Option<String> {
        static SEEN: LazyLock<Mutex<HashMap<String, Option<String>>>> = LazyLock::new(Mutex::default);
        if self == Self::En || !text.contains(' ') {
            return None;
        }
        let known = lock(&SEEN).get(text).cloned();
        known.unwrap_or_else(|| {
            let translated = self.matched(text, CERTAIN_LETTERS, 0);
            lock(&SEEN).insert(text.to_owned(), translated.clone());
            translated
        })
    }

    /// As a list of sentences, whole, or else on either side of a colon, as in `place: cause`.
    fn matched(self, text: &str, letters: usize, depth: usize) -> Option<String> {
        if self == Self::En || depth > MAX_NESTING {
            return None;
        }
        let each = || text.split("; ").map(|part| self.matched_whole(part, letters, depth)).collect::<Option<Vec<_>>>();
        let listed = text.contains("; ").then(each).flatten().map(|parts| parts.join("；"));
        listed.or_else(|| self.matched_whole(text, letters, depth)).or_else(|| {
            let (place, cause) = text.split_once(": ").filter(|_| !text.contains('\n'))?;
            let cause = self.matched(cause, letters, depth + 1)?;
            Some(format!("{}：{cause}", self.matched_whole(place, FEWEST_LETTERS, depth).as_deref().unwrap_or(place)))
        })
    }

    fn matched_whole(self, text: &str, letters: usize, depth: usize) -> Option<String> {
        if let Some(chinese) = CHINESE.get(text) {
            return Some(chinese.clone());
        }
        let mut candidates = TEMPLATES.iter().take_while(|(template, _)| template.letters() >= letters);
        let (english, arguments, chinese) =
            candidates.find_map(|(it, chinese)| Some((it, it.arguments(text)?, chinese)))?;
        let Template { pieces, names } = Template::parse(chinese);
        let argument = |name: &String| {
            let text = english.names.iter().position(|own| own == name).map_or("", |position| arguments[position]);
            let translated = text.contains(' ').then(|| self.matched(text, FEWEST_LETTERS, depth + 1));
            translated.flatten().unwrap_or_else(|| text.to_owned())
        };
        Some(
            pieces
                .iter()
                .zip(names.iter().map(argument).chain([String::new()]))
                .map(|(piece, it)| format!("{piece}{it}"))
                .collect(),
        )
    }
}

/// With a digest of the English, so that a translation cannot outlive its original.
fn page_key(english: &str) -> String {
    let [a, b, c, ..] = openssl::sha::sha256(english.as_bytes());
    format!("page {a:02x}{b:02x}{c:02x}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_variable_that_is_set_decides() {
        let of = |all: &str, lang: &str| {
            Language::of_locale(|name| Some(if name == "LANG" { lang } else { all }.to_owned()))
        };
        assert_eq!(
            [of("", "zh_CN.UTF-8"), of("C", "zh_CN.utf8"), of("", "zh_CN.GBK")],
            [Language::Zh, Language::En, Language::En]
        );
    }

    #[test]
    fn saved_english_is_translated_and_a_programs_words_are_not() {
        let said = Language::Zh.any_text("SSH authentication as deploy failed on 10.0.0.1").unwrap();
        assert!(said.contains("deploy") && said.contains("10.0.0.1") && !said.contains("failed"), "{said}");
        assert_eq!(Language::Zh.any_text("Failed to connect to bus: Host is down"), None);
    }

    #[test]
    fn a_template_does_not_reach_across_a_place_and_its_cause() {
        let said = Language::Zh.own_text("b.ini, line 1: a host range has no closing \"]\"");
        assert!(said.starts_with("b.ini 第 1 行：") && !said.contains("range"), "{said}");
    }

    #[test]
    fn text_with_any_number_of_colons_fits_the_stack() {
        let text = "x: ".repeat(50_000);
        assert!([Language::En, Language::Zh].iter().all(|language| language.own_text(&text) == text));
    }
}
