//! YAML 1.1's plain scalars, as PyYAML types them.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use crate::input::compiled;
use crate::input::value::Value;

static INTEGER: LazyLock<Regex> =
    LazyLock::new(|| compiled("^[-+]?(0b[01_]+|0[0-7_]*|0x[0-9a-fA-F_]+|[1-9][0-9_]*(:[0-5]?[0-9])*)$"));
static FLOAT: LazyLock<Regex> = LazyLock::new(|| {
    let decimal = r"([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?";
    compiled(&format!(r"^({decimal}|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$"))
});
static DATE: LazyLock<Regex> = LazyLock::new(|| compiled("^([0-9]{4})-([0-9]{2})-([0-9]{2})$"));
static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"([0-9]{1,2}):([0-9]{2}:[0-9]{2})(?:\.([0-9]*))?(?:[ \t]*(?:(Z)|([-+])([0-9]{1,2})(?::([0-9]{2}))?))?";
    compiled(&format!(r"^([0-9]{{4}})-([0-9]{{1,2}})-([0-9]{{1,2}})(?:[Tt]|[ \t]+){clock}$"))
});

pub fn resolve(text: &str) -> Value {
    let typed = match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some(Value::Bool(true)),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some(Value::Bool(false)),
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => None,
        _ if INTEGER.is_match(text) => integer(text),
        _ if FLOAT.is_match(text) => float(text),
        _ => timestamp(text),
    };
    typed.unwrap_or_else(|| Value::text(text))
}

/// Why PyYAML refuses a plain scalar that it has given a type, if it does.
pub fn refusal(text: &str) -> Option<&'static str> {
    if matches!(text, "=" | "<<") {
        return Some("YAML 1.1 reserves a lone \"=\" or \"<<\"; quote it");
    }
    // Spares nearly every scalar the two searches.
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let date = DATE.captures(text).or_else(|| TIMESTAMP.captures(text))?;
    let (year, month, day) = (date[1].parse().ok()?, date[2].parse().ok()?, date[3].parse().ok()?);
    // Python's calendar has no year 0.
    (year == 0 || Date::new(year, month, day).is_err())
        .then_some("YAML 1.1 takes this for a date, and there is no such day; quote it")
}

/// The value of a scalar under one of YAML's own tags, such as `!!str`.
pub fn tagged(tag: &str, text: &str) -> Option<Value> {
    match tag {
        "str" | "python/unicode" | "binary" => Some(Value::text(text)),
        "int" => integer(text),
        "float" => float(text),
        "bool" => Some(resolve(&text.to_lowercase())).filter(|value| matches!(value, Value::Bool(_))),
        "null" => Some(Value::Null),
        "timestamp" => Some(resolve(text)),
        _ => None,
    }
}

fn unsigned(text: &str) -> (bool, String) {
    (text.starts_with('-'), text.trim_start_matches(['-', '+']).replace('_', ""))
}

fn integer(text: &str) -> Option<Value> {
    let (negative, digits) = unsigned(text);
    if digits.contains(':') {
        let add_place = |sum: u128, place: &str| sum.checked_mul(60)?.checked_add(place.parse().ok()?);
        return Value::integer(negative, &digits.split(':').try_fold(0, add_place)?.to_string(), 10);
    }
    match digits.as_bytes() {
        [b'0', b'b', ..] => Value::integer(negative, &digits[2..], 2),
        [b'0', b'x', ..] => Value::integer(negative, &digits[2..], 16),
        [b'0', ..] => Value::integer(negative, &digits, 8),
        _ => Value::integer(negative, &digits, 10),
    }
}

fn float(text: &str) -> Option<Value> {
    let (negative, digits) = unsigned(text);
    let size = match digits.to_lowercase().as_str() {
        ".inf" => f64::INFINITY,
        ".nan" => f64::NAN,
        digits => digits.split(':').try_fold(0.0, |sum, place| Some(sum * 60.0 + place.parse::<f64>().ok()?))?,
    };
    Some(Value::Float(if negative { -size } else { size }))
}

/// A date with a time, as ISO text. A date alone is ISO text already.
fn timestamp(text: &str) -> Option<Value> {
    let parts = TIMESTAMP.captures(text)?;
    let part = |index| parts.get(index).map_or("", |found| found.as_str());
    let mut iso = format!("{}-{:0>2}-{:0>2}T{:0>2}:{}", part(1), part(2), part(3), part(4), part(5));
    let microseconds = format!("{:0<6.6}", part(6));
    if microseconds != "000000" {
        iso += &format!(".{microseconds}");
    }
    if part(7) == "Z" {
        iso += "+00:00";
    } else if !part(8).is_empty() {
        iso += &format!("{}{:0>2}:{:0>2}", part(8), part(9), part(10));
    }
    Some(Value::text(&iso))
}

#[cfg(test)]
mod tests {
    use super::refusal;

    #[test]
    fn a_date_must_be_in_the_calendar() {
        for text in ["2024-02-29", "2000-02-29", "9999-12-31", "2023-1-5 10:00:00"] {
            assert_eq!(refusal(text), None, "{text}");
        }
        for text in ["2023-02-29", "1900-02-29", "2023-04-31", "2023-13-01", "2023-01-00", "0000-01-01"] {
            assert!(refusal(text).is_some(), "{text}");
        }
    }
}
