//! One profile's text, and errors that point into it.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use serde_json::{Map, Value};

use super::outline::Outline;
use super::validate::Mistake;
use crate::util::text::{Decoded, is_invisible, is_odd_space};

const MAX_BYTES: u64 = 1 << 20;

pub struct Source {
    name: String,
    /// `None` for a built-in profile.
    pub path: Option<PathBuf>,
    text: Cow<'static, str>,
}

impl Source {
    pub fn built_in(name: &str, text: &'static str) -> Self {
        Self { name: name.to_owned(), path: None, text: text.into() }
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|error| format!("cannot read {name}: {error}"))? as u64 > MAX_BYTES {
            return Err(format!("{name} is over the limit of 1 MiB for a profile"));
        }
        let Decoded { text, .. } =
            Decoded::new(&bytes).map_err(|error| format!("{name}, line {}: {error}", error.line))?;
        Ok(Self { name, path: Some(path.to_owned()), text: text.into() })
    }

    pub fn stem(&self) -> &str {
        Path::new(&self.name).file_stem().and_then(|stem| stem.to_str()).unwrap_or(&self.name)
    }

    /// The same for every spelling of the file's path.
    pub fn identity(&self) -> Option<PathBuf> {
        self.path.as_ref().map(|path| path.canonicalize().unwrap_or_else(|_| path.clone()))
    }

    pub fn parse(&self) -> Result<Map<String, Value>> {
        if self.path.is_some() {
            let odd_space = self.text.lines().zip(1..).find_map(|(text, line)| Some((line, odd_space(text)?)));
            if let Some((line, cause)) = odd_space.or_else(|| Outline::of(&self.text).fault) {
                return Err(self.error(line, &cause));
            }
        }
        let refuse =
            |error: serde_yaml::Error| self.error(error.location().map_or(1, |place| place.line()), &error.to_string());
        let mut yaml: serde_yaml::Value = serde_yaml::from_str(&self.text).map_err(refuse)?;
        yaml.apply_merge().map_err(refuse)?;
        match serde_json::to_value(yaml).map_err(|error| self.error(1, &error.to_string()))? {
            Value::Object(sections) => Ok(sections),
            Value::Null => Ok(Map::new()),
            _ => Err(self.error(1, "a profile is a YAML map that starts with \"format: 1\"")),
        }
    }

    pub fn blame(&self, Mistake { path, cause }: Mistake) -> Error {
        let keys: Vec<&str> = path.iter().map(String::as_str).filter(|step| step.parse::<usize>().is_err()).collect();
        let cause = if keys.is_empty() { cause } else { format!("{}: {cause}", keys.join(".")) };
        self.error(Outline::of(&self.text).line_of(&path), &cause)
    }

    fn error(&self, line: usize, cause: &str) -> Error {
        anyhow!("{}, line {line}: {cause}", self.name)
    }
}

/// YAML takes a character that only looks like a space as text, and then complains about something else.
fn odd_space(line: &str) -> Option<String> {
    let is_odd = |c: &char| is_odd_space(*c) || is_invisible(*c);
    let key = line.find([':', '#']).map_or("", |end| &line[..end]);
    let indent = line.chars().take_while(|c| *c == ' ' || *c == '-' || is_odd(c));
    let after_key = line[key.len()..].strip_prefix(':').and_then(|value| value.chars().next());
    let odd = indent.chain(key.chars().next_back()).chain(after_key).find(is_odd)?;
    Some(format!("U+{:04X} only looks like a space; replace it with ordinary ones", u32::from(odd)))
}
