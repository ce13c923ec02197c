//! A place in a cluster file, and its value as the type that the installer wants there. No message shows a password.

use std::fmt::Display;
use std::sync::Arc;

use anyhow::{Error, Result};

use super::file::File;
use crate::input::notes::Fault;
use crate::input::value::{Key, Map, Value};
use crate::util::secret::{self, Secret};
use crate::util::suggest::did_you_mean;

/// In lower case. What lies under these keys is masked wherever a node repeats it.
const SECRET_KEYS: [&str; 6] = ["password", "passwd", "pkpasswd", "pkdata", "privatekey", "private_key_content"];

#[derive(Clone)]
pub struct Field<'a> {
    file: &'a File,
    /// Null where the key is absent.
    value: &'a Value,
    /// Of its key, or of the nearest one above.
    line: usize,
    path: String,
}

impl<'a> Field<'a> {
    pub fn top(file: &'a File, value: &'a Value, line: usize) -> Self {
        Self { file, value, line, path: String::new() }
    }

    pub fn value(&self) -> &'a Value {
        self.value
    }

    pub fn line(&self) -> usize {
        self.line
    }

    /// `cause` goes on from the field's path.
    pub fn fault(&self, cause: impl Display) -> Error {
        let path = if self.path.is_empty() { "the document" } else { &self.path };
        Fault::new(self.line, format!("{path} {cause}")).in_file(&self.file.name)
    }

    /// As `fault`, on the line of this text in a list, since a list's items carry none.
    pub fn fault_at(&self, text: &str, cause: impl Display) -> Error {
        let mut lines = self.file.text.lines().enumerate().skip(self.line.saturating_sub(1));
        let line = lines.find(|(_, line)| line.contains(text)).map_or(self.line, |(index, _)| index + 1);
        Self { line, ..self.clone() }.fault(cause)
    }

    fn child(&self, name: &str, key: Option<&Key>, value: &'a Value) -> Self {
        let line = key.map(|key| key.line as usize).filter(|line| *line > 0).unwrap_or(self.line);
        let path = if self.path.is_empty() { name.to_owned() } else { format!("{}.{name}", self.path) };
        Self { file: self.file, value, line, path }
    }

    /// In any case, as Go's JSON reader matches a field.
    pub fn get(&self, name: &str) -> Self {
        let found = self.value.as_map().and_then(|map| {
            map.get_key_value(name).or_else(|| map.iter().find(|(key, _)| key.name.eq_ignore_ascii_case(name)))
        });
        self.child(name, found.map(|(key, _)| key), found.map_or(&Value::Null, |(_, value)| value))
    }

    pub fn is_set(&self) -> bool {
        !matches!(self.value, Value::Null) && self.value.as_str() != Some("")
    }

    fn wrong_kind(&self, wanted: &str) -> Error {
        self.fault(format!("is {}, but must be {wanted}", self.value.kind()))
    }

    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>> {
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Map(map) => {
                Ok(map.iter().map(|(key, value)| (&*key.name, self.child(&key.name, Some(key), value))).collect())
            }
            _ => Err(self.wrong_kind("a mapping")),
        }
    }

    /// Itself, once it is known to be a mapping or absent.
    pub fn mapping(self) -> Result<Self> {
        self.entries()?;
        Ok(self)
    }

    /// As `mapping`, where the installer refuses every other key.
    pub fn with_keys(self, known: &str) -> Result<Self> {
        match self.entries()?.into_iter().find(|(key, _)| !known.split(' ').any(|name| name == *key)) {
            Some((key, field)) => Err(field.fault(format!("is an unknown key{}", did_you_mean(key, known.split(' '))))),
            None => Ok(self),
        }
    }

    pub fn items(&self) -> Result<Vec<Self>> {
        let item = |(index, value): (usize, &'a Value)| {
            // Keys that an anchor brings in lie above the item's own.
            let line =
                value.as_map().and_then(|map| map.keys().map(|key| key.line as usize).find(|it| *it >= self.line));
            Self { file: self.file, value, line: line.unwrap_or(self.line), path: format!("{}[{index}]", self.path) }
        };
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::List(items) => Ok(items.iter().enumerate().map(item).collect()),
            _ => Err(self.wrong_kind("a list")),
        }
    }

    /// Any scalar, as text. `None` when it is absent or empty.
    pub fn text(&self) -> Result<Option<String>> {
        match self.value {
            _ if !self.is_set() => Ok(None),
            Value::Bool(flag) => Ok(Some(flag.to_string())),
            other => other.python_text().map(Some).ok_or_else(|| self.wrong_kind("text")),
        }
    }

    /// For a reader that takes no number in the place of text.
    pub fn strict_text(&self) -> Result<Option<String>> {
        match self.value {
            Value::Null | Value::Text(_) | Value::List(_) | Value::Map(_) => self.text(),
            _ => Err(self.wrong_kind("text; put it in quotes")),
        }
    }

    pub fn required(&self) -> Result<String> {
        self.text()?.ok_or_else(|| self.fault("is missing"))
    }

    pub fn texts(&self) -> Result<Vec<String>> {
        self.items()?.iter().filter_map(|item| item.text().transpose()).collect()
    }

    pub fn secret(&self) -> Result<Option<Secret>> {
        Ok(self.text()?.map(Secret::new))
    }

    /// A port or a number of seconds. 0 counts as absent, as it does in Go.
    pub fn number(&self) -> Result<Option<u16>> {
        self.number_from(self.text()?)
    }

    /// As `number`, from the text that the field has once its template is filled in.
    pub fn number_from(&self, text: Option<String>) -> Result<Option<u16>> {
        let parse = |text: String| text.trim().parse().map_err(|_| self.fault("is not a number up to 65535"));
        Ok(text.map(parse).transpose()?.filter(|number| *number != 0))
    }

    /// For a reader that takes no text in the place of a number.
    pub fn strict_number(&self) -> Result<Option<u16>> {
        if self.value.as_str().is_some() { Err(self.wrong_kind("a number, without quotes")) } else { self.number() }
    }

    pub fn is_true(&self) -> Result<bool> {
        match self.value {
            Value::Null => Ok(false),
            Value::Bool(flag) => Ok(*flag),
            _ => Err(self.wrong_kind("true or false")),
        }
    }

    /// For a profile's templates: without what is empty, with no text taken for a template, and with each key that
    /// is among `spellings` spelt as it is there.
    pub fn data(&self, spellings: &str) -> Value {
        data(self.value, spellings)
    }
}

fn data(value: &Value, spellings: &str) -> Value {
    let entry = |(key, value): (&Key, &Value)| {
        if SECRET_KEYS.contains(&key.name.to_lowercase().as_str()) {
            value.as_str().into_iter().for_each(secret::remember);
        }
        let name = spellings.split(' ').find(|name| name.eq_ignore_ascii_case(&key.name));
        let is_empty = matches!(value, Value::Null) || value.as_str() == Some("");
        (!is_empty).then(|| (name.map_or_else(|| key.clone(), Key::from), data(value, spellings)))
    };
    match value {
        Value::Text(text) => Value::Unsafe(text.clone()),
        Value::List(items) => Value::List(items.iter().map(|item| data(item, spellings)).collect()),
        Value::Map(map) => Value::Map(Arc::new(map.iter().filter_map(entry).collect::<Map>())),
        other => other.clone(),
    }
}
