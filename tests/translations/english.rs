//! All the English that a user can see, and where it is written.

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use regex::regex;
use serde_yaml::Value;

const FOR_TESTS: [&str; 6] = ["tests", "testing", "samples", "recorded", "properties", "fuzzing"];
/// What these take is looked for in a program's output, or is meant for a developer.
const NOT_SHOWN: &str = "contains contains_any starts_with ends_with strip_prefix strip_suffix split split_once rsplit_once \
    trim_start_matches trim_end_matches find rfind replace regex expect unreachable debug_assert debug_assert_eq matches";
const TEXT_KEYS: [&str; 9] =
    ["message", "remedy", "because", "purpose", "description", "called", "title", "why", "advice"];

pub struct Source {
    pub file: String,
    /// False for a plain string that looks like prose, which may as well be a command or a program's words.
    pub is_certain: bool,
}

#[derive(Default)]
pub struct English(pub IndexMap<String, Source>);

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| !FOR_TESTS.iter().any(|name| path.file_stem().unwrap() == *name));
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn string(token: &TokenTree) -> Option<String> {
    syn::parse2::<syn::LitStr>(token.clone().into()).ok().map(|literal| literal.value())
}

impl English {
    pub fn read() -> Self {
        let mut english = Self::default();
        for path in [files(Path::new("src")), files(Path::new("checks"))].concat() {
            let (text, file) = (fs::read_to_string(&path).unwrap(), path.to_str().unwrap());
            match path.extension().unwrap().to_str().unwrap() {
                "rs" => {
                    let code = regex!(r"(?ms)^#\[cfg\(test\)\]\n[^\n]*\{\n.*?^\}$").replace_all(&text, "");
                    english.rust(code.parse().unwrap(), "", file);
                    english.help(&code, file);
                }
                "html" => {
                    regex!(r#"\bt\("([^"]+)"\)"#).captures_iter(&text).for_each(|it| english.add(&it[1], file, true))
                }
                "yaml" => english.yaml(&serde_yaml::from_str(&text).unwrap(), "", file),
                _ => {}
            }
        }
        english
    }

    fn add(&mut self, text: &str, file: &str, is_certain: bool) {
        self.0.entry(text.to_owned()).or_insert(Source { file: file.to_owned(), is_certain }).is_certain |= is_certain;
    }

    /// `call` is the function or macro that these are the arguments of.
    fn rust(&mut self, tokens: TokenStream, call: &str, file: &str) {
        let mut word = String::new();
        let mut templates = match call {
            "msg" => 1,
            "plural" => 2,
            _ => 0,
        };
        for token in tokens {
            match (&token, string(&token)) {
                (TokenTree::Ident(name), _) => word = name.to_string(),
                (TokenTree::Group(group), _) if !group.to_string().starts_with("[doc") => {
                    let is_call = group.delimiter() == Delimiter::Parenthesis;
                    let is_phrase_list = group.delimiter() == Delimiter::Bracket
                        && group
                            .stream()
                            .into_iter()
                            .all(|it| matches!(it, TokenTree::Punct(_) | TokenTree::Literal(_)));
                    if !(is_phrase_list || is_call && NOT_SHOWN.split_whitespace().any(|name| name == word)) {
                        self.rust(group.stream(), if is_call { &word } else { "" }, file);
                    }
                    word.clear();
                }
                (_, Some(text)) if text.starts_with("## What it checks\n") => {
                    let [a, b, c, ..] = openssl::sha::sha256(text.as_bytes());

                    self.add(&format!("page {a:02x}{b:02x}{c:02x}"), file, true);
                }
                (_, Some(text)) => {
                    let is_certain = templates > 0
                        || ["title", "help", "help_heading", "next_help_heading"].contains(&word.as_str());
                    let own_words = regex!(r"\{\w*(:[^{} ]*)?\}").replace_all(&text, "_");
                    if regex!("[A-Za-z]{2}").is_match(&own_words) && is_certain {
                        self.add(&text, file, true);
                    } else if regex!(r"(^|[\s(])[A-Za-z][a-z']+,?( _[,:]?)* [a-z']{2,}($|[\s,.:;)])")
                        .is_match(&own_words)
                        && !regex!("@[A-Z]+@").is_match(&text)
                    {
                        self.add(&text, file, false);
                    }
                    templates = if templates > 0 { templates - 1 } else { 0 };
                    word.clear();
                }
                _ => {}
            }
        }
    }

    /// As clap makes it from the comments.
    fn help(&mut self, code: &str, file: &str) {
        let item = regex!(r"(?ms)^(/// [^\n]*\n)?#\[derive\([^)]*\b(Args|Parser|Subcommand)\b.*?^\}$");
        for item in item.captures_iter(code) {
            let body = &item[0][item.get(1).filter(|_| &item[2] != "Parser").map_or(0, |comment| comment.len())..];
            for comment in
                regex!(r"(?m)(?:^ */// .*\n)+(.*)").captures_iter(body).filter(|it| !it[1].contains("flatten"))
            {
                let lines: Vec<&str> = comment[0].lines().filter_map(|line| line.trim().strip_prefix("/// ")).collect();
                self.add(lines.join(" ").trim_end_matches('.'), file, true);
            }
        }
    }

    /// A Jinja expression is a placeholder without a name.
    fn yaml(&mut self, value: &Value, key: &str, file: &str) {
        match value {
            Value::Mapping(fields) => {
                fields.iter().for_each(|(key, value)| self.yaml(value, key.as_str().unwrap_or(""), file))
            }
            Value::Sequence(items) => items.iter().for_each(|item| self.yaml(item, key, file)),
            Value::String(text) if TEXT_KEYS.contains(&key) => {
                assert!(!text.contains("{%"), "{file}: a text with a Jinja statement cannot be translated: {text}");
                let pieces = regex!(r"(?s)\{\{.*?\}\}").split(text.trim_end());
                let pieces: Vec<String> = pieces.map(|piece| piece.replace('{', "{{").replace('}', "}}")).collect();
                self.add(
                    &if pieces.len() == 1 { text.trim_end().to_owned() } else { pieces.join("{}") },
                    file,
                    key == "message" || key == "title",
                );
            }
            _ => {}
        }
    }
}
