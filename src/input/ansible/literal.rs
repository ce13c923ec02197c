//! Python's `ast.literal_eval`, through which Ansible passes every value of an INI inventory.

use std::sync::{Arc, LazyLock};

use anyhow::{Result, bail};
use regex::Regex;

use crate::input::compiled;
use crate::input::value::{MAX_DEPTH, Map, TOO_DEEP, Value, python_float};

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let digits = "[0-9](?:_?[0-9])*";
    let decimal = format!(r"(?:{digits}(?:\.(?:{digits})?)?|\.{digits})(?:[eE][-+]?{digits})?[jJ]?");
    compiled(&format!("^(?:0[xX](?:_?[0-9a-fA-F])+|0[oO](?:_?[0-7])+|0[bB](?:_?[01])+|{decimal})"))
});

/// The literal that the text spells, or else the text.
pub fn parse(text: &str) -> Result<Value> {
    let mut parser = Parser { rest: text, depth: 0, refusal: None };
    let value = parser.whole();
    if let Some(cause) = parser.refusal {
        bail!(cause);
    }
    Ok(value.unwrap_or_else(|| Value::text(text)))
}

/// Each method gives `None` when the text is no literal.
struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    refusal: Option<&'static str>,
}

impl Parser<'_> {
    fn whole(&mut self) -> Option<Value> {
        let first = self.value()?;
        let value = self.maybe_tuple(first, Self::at_end)?;
        self.at_end().then_some(value)
    }

    fn skip_spaces(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
    }

    fn at_end(&mut self) -> bool {
        self.skip_spaces();
        self.rest.is_empty() || self.rest.starts_with('#')
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_spaces();
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn maybe_tuple(&mut self, first: Value, closed: impl Fn(&mut Self) -> bool) -> Option<Value> {
        if closed(self) { Some(first) } else { Some(Value::List(self.more_items(first, closed)?.into())) }
    }

    fn more_items(&mut self, first: Value, closed: impl Fn(&mut Self) -> bool) -> Option<Vec<Value>> {
        let mut items = vec![first];
        loop {
            let comma = self.eat(",");
            if closed(self) {
                return Some(items);
            }
            items.push(comma.then(|| self.value())??);
        }
    }

    fn value(&mut self) -> Option<Value> {
        if self.depth > MAX_DEPTH {
            self.refusal = Some(TOO_DEEP);
            return None;
        }
        self.depth += 1;
        let value = self.unguarded_value();
        self.depth -= 1;
        value
    }

    fn unguarded_value(&mut self) -> Option<Value> {
        let empty_list = || Some(Value::List(Arc::new([])));
        if self.eat("[") {
            if self.eat("]") {
                return empty_list();
            }
            let first = self.value()?;
            Some(Value::List(self.more_items(first, |parser| parser.eat("]"))?.into()))
        } else if self.eat("(") {
            if self.eat(")") {
                return empty_list();
            }
            let first = self.value()?;
            self.maybe_tuple(first, |parser| parser.eat(")"))
        } else if self.eat("{") {
            self.dict_or_set()
        } else if self.eat("set()") {
            empty_list()
        } else if self.eat("True") {
            Some(Value::Bool(true))
        } else if self.eat("False") {
            Some(Value::Bool(false))
        } else if self.eat("None") {
            Some(Value::Null)
        } else if self.eat("...") {
            Some(Value::text("..."))
        } else if self.rest.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
            self.number()
        } else {
            let is_bytes = self.rest.starts_with(['b', 'B']);
            let mut text = self.string()?;
            while self.opening_quote().is_some() {
                text += &self.string()?;
            }
            Some(if is_bytes { Value::Unsafe(text.into()) } else { Value::text(&text) })
        }
    }

    fn dict_or_set(&mut self) -> Option<Value> {
        let mut map = Map::new();
        while !self.eat("}") {
            let key = self.value()?;
            if !self.eat(":") {
                let members = map.is_empty().then(|| self.more_items(key, |parser| parser.eat("}")))??;
                return set(members);
            }
            map.insert(key.into_key(0)?, self.value()?);
            if !self.eat(",") && !self.rest.starts_with('}') {
                return None;
            }
        }
        Some(Value::Map(Arc::new(map)))
    }

    fn number(&mut self) -> Option<Value> {
        let negative = self.eat("-");
        if !negative {
            self.eat("+");
        }
        self.skip_spaces();
        let written = NUMBER.find(self.rest)?.as_str();
        self.rest = &self.rest[written.len()..];
        let digits = written.replace('_', "").to_ascii_lowercase();
        for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
            if let Some(digits) = digits.strip_prefix(prefix) {
                return Value::integer(negative, digits, radix);
            }
        }
        if let Some(imaginary) = digits.strip_suffix('j') {
            let size = python_float(imaginary.parse().ok()?);
            let size = size.trim_end_matches(".0");
            Some(Value::text(&if negative { format!("(-0-{size}j)") } else { format!("{size}j") }))
        } else if digits.contains(['.', 'e']) {
            digits.parse().ok().map(|number: f64| Value::Float(if negative { -number } else { number }))
        } else if digits.starts_with('0') && digits.bytes().any(|digit| digit != b'0') {
            None
        } else {
            Value::integer(negative, &digits, 10)
        }
    }

    /// The length of the prefix (`r`, `b`, `u`), if a string starts here.
    fn opening_quote(&mut self) -> Option<usize> {
        self.skip_spaces();
        let at = self.rest.bytes().take(3).position(|byte| byte == b'"' || byte == b'\'')?;
        ["", "r", "u", "b", "br", "rb"].iter().any(|known| self.rest[..at].eq_ignore_ascii_case(known)).then_some(at)
    }

    fn string(&mut self) -> Option<String> {
        let prefix_length = self.opening_quote()?;
        let (prefix, rest) = self.rest.split_at(prefix_length);
        let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote))?;
        let mut chars = rest[quote.len()..].chars();
        let mut text = String::new();
        while !chars.as_str().starts_with(quote) {
            match chars.next()? {
                '\\' if prefix.contains(['r', 'R']) => text.extend(['\\', chars.next()?]),
                '\\' => unescape(&mut chars, &mut text)?,
                other => text.push(other),
            }
        }
        self.rest = &chars.as_str()[quote.len()..];
        Some(text)
    }
}

/// A set as Ansible stores it: a list without repeats. Python has small numbers in rising order.
fn set(members: Vec<Value>) -> Option<Value> {
    let unique: Option<Map> = members.into_iter().map(|member| Some((member.clone().into_key(0)?, member))).collect();
    let mut members: Vec<_> = unique?.into_values().collect();
    members.sort_by_key(|member| if let Value::Int(number) = member { *number } else { i64::MAX });
    Some(Value::List(members.into()))
}

/// Reads what follows a backslash in a Python string.
pub fn unescape(chars: &mut std::str::Chars<'_>, text: &mut String) -> Option<()> {
    let rest = chars.as_str();
    let (digits, radix) = match chars.next()? {
        'x' => (1..3, 16),
        'u' => (1..5, 16),
        'U' => (1..9, 16),
        '0'..='7' => (0..rest.bytes().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count(), 8),
        other => {
            match "\\'\"abfnrtv".find(other) {
                Some(at) => text.push(char::from(b"\\'\"\x07\x08\x0c\n\r\t\x0b"[at])),
                None => text.extend(['\\', other]),
            }
            return Some(());
        }
    };
    text.push(char::from_u32(u32::from_str_radix(rest.get(digits.clone())?, radix).ok()?)?);
    *chars = rest[digits.end..].chars();
    Some(())
}
