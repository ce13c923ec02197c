//! A variable's value as it was written: not yet rendered or decrypted, and cheap to share.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexMap;

use crate::util::secret;

pub const MAX_DEPTH: usize = 100;
pub const TOO_DEEP: &str = "nesting is over the limit of 100 levels";

pub type Map = IndexMap<Key, Value>;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    /// The decimal digits of an integer beyond 64 bits.
    BigInt(Arc<str>),
    Float(f64),
    Text(Arc<str>),
    /// `!unsafe` text, which is never a template.
    Unsafe(Arc<str>),
    /// `!vault` ciphertext.
    Vault(Arc<str>),
    List(Arc<[Value]>),
    Map(Arc<Map>),
}

/// A mapping's key. Keys are equal when their names are.
#[derive(Clone, Debug)]
pub struct Key {
    pub name: Arc<str>,
    /// 0 when the format does not tell.
    pub line: u32,
    /// False for a number, boolean or null, which `name` spells as JSON would.
    pub is_text: bool,
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        Self { name: name.into(), line: 0, is_text: true }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl Borrow<str> for Key {
    fn borrow(&self) -> &str {
        &self.name
    }
}

impl Value {
    /// For data, such as what a node says: none of its text is a template.
    pub fn literal(value: &serde_json::Value) -> Self {
        match value {
            serde_json::Value::String(text) => Self::Unsafe(text.as_str().into()),
            serde_json::Value::Array(items) => Self::List(items.iter().map(Self::literal).collect()),
            serde_json::Value::Object(map) => {
                Self::Map(Arc::new(map.iter().map(|(key, it)| (key.as_str().into(), Self::literal(it))).collect()))
            }
            other => other.into(),
        }
    }

    /// The same value, with none of its text a template.
    pub fn without_templates(&self) -> Self {
        match self {
            Self::Text(text) => Self::Unsafe(text.clone()),
            Self::List(items) => Self::List(items.iter().map(Self::without_templates).collect()),
            Self::Map(map) => {
                Self::Map(Arc::new(map.iter().map(|(key, it)| (key.clone(), it.without_templates())).collect()))
            }
            other => other.clone(),
        }
    }

    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    /// An integer of any size. Like Python, it gives up on thousands of digits.
    pub fn integer(negative: bool, digits: &str, radix: u32) -> Option<Self> {
        if digits.is_empty() || digits.len() > 4300 {
            return None;
        }
        let mut decimal = vec![0];
        for digit in digits.chars() {
            let mut carry = digit.to_digit(radix)?;
            for place in &mut decimal {
                carry += *place * radix;
                (*place, carry) = (carry % 10, carry / 10);
            }
            while carry > 0 {
                decimal.push(carry % 10);
                carry /= 10;
            }
        }
        let digits = decimal.iter().rev().filter_map(|place| char::from_digit(*place, 10));
        let text: String = negative.then_some('-').into_iter().chain(digits).collect();
        Some(text.parse().map_or_else(|_| Self::BigInt(text.as_str().into()), Self::Int))
    }

    /// As `==`, but quick for a large table that both share.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Map(one), Self::Map(other)) if Arc::ptr_eq(one, other) => true,
            (Self::List(one), Self::List(other)) if Arc::ptr_eq(one, other) => true,
            _ => self == other,
        }
    }

    pub fn as_map(&self) -> Option<&Arc<Map>> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Unsafe(text) => Some(text),
            _ => None,
        }
    }

    /// Python's `not value`.
    pub fn is_falsy(&self) -> bool {
        match self {
            Self::Null | Self::Bool(false) | Self::Int(0) => true,
            Self::Float(number) => *number == 0.0,
            Self::Text(text) | Self::Unsafe(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Map(map) => map.is_empty(),
            _ => false,
        }
    }

    /// What this is, for a message that must not show the value.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::BigInt(_) | Self::Float(_) => "a number",
            Self::Text(_) | Self::Unsafe(_) | Self::Vault(_) => "text",
            Self::List(_) => "a list",
            Self::Map(_) => "a mapping",
        }
    }

    /// Python's `str()` of a scalar.
    pub fn python_text(&self) -> Option<String> {
        Some(match self {
            Self::Null => "None".into(),
            Self::Bool(flag) => if *flag { "True" } else { "False" }.into(),
            Self::Int(number) => number.to_string(),
            Self::Float(number) => python_float(*number),
            Self::BigInt(text) | Self::Text(text) | Self::Unsafe(text) => text.to_string(),
            Self::Vault(_) | Self::List(_) | Self::Map(_) => return None,
        })
    }

    /// This scalar as a mapping's key.
    pub fn into_key(self, line: usize) -> Option<Key> {
        let is_text = self.as_str().is_some();
        let name = match self {
            Self::Text(name) | Self::Unsafe(name) => name,
            Self::Null => "null".into(),
            Self::Bool(flag) => flag.to_string().into(),
            other => other.python_text()?.into(),
        };
        Some(Key { name, line: u32::try_from(line).unwrap_or(0), is_text })
    }

    pub fn depth(&self) -> usize {
        match self {
            Self::List(items) => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
            Self::Map(map) => 1 + map.values().map(Self::depth).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// For a value from a vault, under this name. Whole files are encrypted, with their addresses and versions.
    pub fn remember_secrets(&self, name: &str) {
        match self {
            Self::Text(text) | Self::Unsafe(text) => {
                secret::kind_by_name(name).into_iter().for_each(|kind| secret::remember_as(kind, text));
            }
            Self::List(items) => items.iter().for_each(|item| item.remember_secrets(name)),
            Self::Map(map) => map.iter().for_each(|(key, value)| value.remember_secrets(&key.name)),
            _ => {}
        }
    }
}

impl From<&serde_json::Value> for Value {
    fn from(json: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => match (number.as_i64(), number.as_f64()) {
                (Some(whole), _) => Self::Int(whole),
                (None, Some(float)) if number.is_f64() => Self::Float(float),
                _ => Self::BigInt(number.to_string().into()),
            },
            Json::String(text) => Self::text(text),
            Json::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Json::Object(map) => match (map.get("__ansible_vault"), map.get("__ansible_unsafe")) {
                (Some(Json::String(ciphertext)), _) => Self::Vault(ciphertext.as_str().into()),
                (_, Some(Json::String(text))) => Self::Unsafe(text.as_str().into()),
                _ => Self::Map(Arc::new(map.iter().map(|(key, value)| (key.as_str().into(), value.into())).collect())),
            },
        }
    }
}

/// Python's `repr()` of a float.
pub fn python_float(number: f64) -> String {
    let text = format!("{number:?}").to_lowercase();
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}

/// Ansible's `hash_behaviour`: what happens when two levels give one variable a mapping.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Hashes {
    #[default]
    Replace,
    Merge,
}

impl Hashes {
    pub fn combine(self, lower: &Value, higher: &Value) -> Value {
        match (self, lower, higher) {
            (Self::Merge, Value::Map(lower), Value::Map(higher)) => {
                let mut merged = lower.clone();
                self.overlay(&mut merged, higher);
                Value::Map(merged)
            }
            _ => higher.clone(),
        }
    }

    pub fn set(self, map: &mut Map, key: &Key, value: &Value) {
        map.entry(key.clone()).and_modify(|old| *old = self.combine(old, value)).or_insert_with(|| value.clone());
    }

    pub fn overlay(self, lower: &mut Arc<Map>, higher: &Arc<Map>) {
        if lower.is_empty() {
            *lower = higher.clone();
        } else {
            higher.iter().for_each(|(key, value)| self.set(Arc::make_mut(lower), key, value));
        }
    }
}
