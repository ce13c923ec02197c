//! A setting's name and type, and how an inventory's value becomes that type.

use std::marker::PhantomData;

use regex::regex;
use serde_json::Value;

use crate::input::truthy;
use crate::model::{Message, ToMessage, msg};

/// One of the constants in `setting`.
#[derive(Debug, PartialEq, Eq)]
pub struct Setting<T>(&'static str, PhantomData<fn() -> T>);

impl<T> Setting<T> {
    pub(super) const fn new(name: &'static str) -> Self {
        Self(name, PhantomData)
    }

    pub const fn name(self) -> &'static str {
        self.0
    }
}

impl Setting<Value> {
    /// For a setting that is a map in some releases of an installer, and a list in others.
    pub const fn as_list(self) -> Setting<Vec<String>> {
        Setting::new(self.0)
    }
}

impl<T> Copy for Setting<T> {}

impl<T> Clone for Setting<T> {
    fn clone(&self) -> Self {
        *self
    }
}

pub trait FromValue: Sized {
    fn from_value(value: &Value) -> Result<Self, Message>;
}

pub(super) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

impl FromValue for String {
    fn from_value(value: &Value) -> Result<Self, Message> {
        scalar(value).ok_or_else(|| msg!("it is not text"))
    }
}

impl FromValue for bool {
    fn from_value(value: &Value) -> Result<Self, Message> {
        truthy(value).ok_or_else(|| msg!("it is not a boolean"))
    }
}

/// Whether the installer does something that only some of its releases do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Yes,
    No,
    /// The release is not known.
    Maybe,
}

impl FromValue for Certainty {
    fn from_value(value: &Value) -> Result<Self, Message> {
        if value == "maybe" {
            return Ok(Self::Maybe);
        }
        Ok(if bool::from_value(value)? { Self::Yes } else { Self::No })
    }
}

/// A list, or text with commas or spaces between its items, as an INI inventory easily makes of one.
impl FromValue for Vec<String> {
    fn from_value(value: &Value) -> Result<Self, Message> {
        let split = |text: String| {
            // The brackets of an IPv6 address are not those of the list.
            let starts_with_address = regex!(r"^\[[0-9A-Fa-f]*:[0-9A-Fa-f:.]*\].").is_match(&text);
            let inner = text.strip_prefix('[').filter(|_| !starts_with_address);
            let inner = inner.map_or(text.as_str(), |rest| rest.strip_suffix(']').unwrap_or(rest));
            let items = inner.split([',', ' ', '\t', '\n']);
            items.map(|item| item.trim_matches(['"', '\''])).filter(|item| !item.is_empty()).map(String::from).collect()
        };
        let items = match value {
            Value::Array(items) => items.iter().map(scalar).collect(),
            _ => scalar(value).map(split),
        };
        items.ok_or_else(|| msg!("it is not a list of names"))
    }
}

macro_rules! numbers {
    ($($kind:ty),+) => {$(
        impl FromValue for $kind {
            fn from_value(value: &Value) -> Result<Self, Message> {
                String::from_value(value)?.parse::<Self>().map_err(|error| error.to_message())
            }
        }
    )+};
}

numbers!(u8, u16, u64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_as_text_loses_only_its_own_brackets() {
        for (text, items) in [
            ("['a', b]", ["a", "b"]),
            ("[fd00::1]:5000,hub", ["[fd00::1]:5000", "hub"]),
            ("hub [fd00::1]", ["hub", "[fd00::1]"]),
            ("[[fd00::1]:5000, [fd00::2]]", ["[fd00::1]:5000", "[fd00::2]"]),
            ("[fd00::1,fd00::2]", ["fd00::1", "fd00::2"]),
        ] {
            assert_eq!(Vec::<String>::from_value(&Value::from(text)).unwrap(), items);
        }
    }
}
