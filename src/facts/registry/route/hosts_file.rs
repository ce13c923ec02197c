//! What makes containerd drop a whole `hosts.toml`, with no more than a line in its log.

use regex::regex;
use serde_json::Value;

use crate::model::{Message, msg};
use crate::util::location::authority_of;

pub fn ensure_valid(file: &Value) -> Result<(), Message> {
    let hosts = match file.get("host") {
        Some(hosts) => {
            Some(hosts.as_object().filter(|all| all.values().all(Value::is_object)).ok_or(mistyped("host"))?)
        }
        None => None,
    };
    let addresses = hosts.into_iter().flat_map(|hosts| hosts.keys().map(String::as_str)).chain(file["server"].as_str());
    if let Some(address) = addresses.into_iter().find(|it| regex!(r" |^[^\[]*:\d*\D").is_match(authority_of(it))) {
        return Err(msg!("{address} is no valid address", address));
    }
    let tables = hosts.into_iter().flat_map(|hosts| hosts.values()).chain([file]).filter_map(Value::as_object);
    tables.flatten().find(|(key, value)| !fits(key, value)).map_or(Ok(()), |(key, _)| Err(mistyped(key)))
}

fn fits(key: &str, value: &Value) -> bool {
    let each = |value: &Value, fits: &dyn Fn(&Value) -> bool| value.as_array().is_some_and(|all| all.iter().all(fits));
    let is_texts = |value: &Value| value.is_string() || each(value, &Value::is_string);
    match key {
        "skip_verify" | "override_path" => value.is_boolean(),
        "server" => value.is_string(),
        "ca" => is_texts(value),
        "capabilities" => {
            each(value, &|it| it.as_str().is_some_and(|it| regex!("(?i)^(pull|resolve|push|referrers)$").is_match(it)))
        }
        "client" => {
            value.is_string() || each(value, &|pair| is_texts(pair) && pair.as_array().is_none_or(|it| it.len() == 2))
        }
        "header" => value.as_object().is_some_and(|headers| headers.values().all(is_texts)),
        _ => true,
    }
}

fn mistyped(key: &str) -> Message {
    match key {
        "skip_verify" | "override_path" => msg!("{key} must be true or false, without quotes", key),
        "capabilities" => msg!("capabilities must be a list of \"pull\", \"resolve\" and \"push\""),
        _ => msg!("the value of {key} has the wrong form", key),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_bad_value_spoils_the_file() {
        let is_valid = |text: &str| super::ensure_valid(&toml::from_str(text).unwrap()).is_ok();
        assert!(is_valid("server = 'https://[::1]:5000/v2'\n[host.'http://a:80']\nclient = [['c', 'k']]\nunknown = 1"));
        for bad in
            ["skip_verify = 'true'", "capabilities = 'pull'", "capabilities = ['get']", "ca = 1", "client = [['c']]"]
        {
            assert!(!is_valid(&format!("[host.a]\n[host.b]\n{bad}")), "{bad}");
        }
        assert!(!is_valid("[[host]]") && !is_valid("server = 'https://a:port'"));
    }
}
