//! Takes credentials out of a snapshot, once the probes no longer need them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::{Snapshot, headers};
use crate::facts::site;
use crate::plan::setting;
use crate::util::secret::{MASK, mask_url_credentials};

const SECRET_NAME: &str = r"(?:password|passwd|_pass|secret|token|auth|client-key-data|certificate-key)";

static NAMES_A_SECRET: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i){SECRET_NAME}$")));
/// Go and curl take a proxy without a scheme, which is then no URL. Keeps its first group.
static PROXY_LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)((?:proxy["']?[ \t]*[=:][ \t]*|(?:--https?-|::)proxy[\s\x00]+)["']?)([^\s\x00"]+)@"#)
});
/// As ctr and crictl take one. Keeps its first group.
static COMMAND_LOGIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(\s(?:--user|-u|--creds|--auth)[=\s]+)(?:"[^"]*"|'[^']*'|\S)+"#));
/// Each keeps its first group. Quotes stay, so that JSON and TOML still parse.
static ASSIGNMENTS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        pattern(&format!(r#"(?i)({SECRET_NAME}["']?[ \t]*[=:][ \t]*")(?:[^"\\\n]|\\.)+"#)),
        pattern(&format!(r#"(?i)({SECRET_NAME}["']?[ \t]*[=:][ \t]*')[^'\n]+"#)),
        pattern(&format!(r#"(?i)({SECRET_NAME}[ \t]*=[ \t]*)[^\s"'{{\[][^\n"']*"#)),
        pattern(
            r#"(?im)(^[ \t]*(?:stats[ \t]+auth|auth_pass|user[ \t]+\S+[ \t]+(?:insecure-)?password|(?:machine[ \t].*)?password)[ \t]+|\b(?:Basic|Bearer)[ \t]+)[^\s="',]{4,}=*"#,
        ),
    ]
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

impl Snapshot {
    pub fn scrub(&mut self) {
        for node in self.nodes.iter_mut().flatten() {
            site::note_matches(&self.plan.profile, &mut node.readings);
        }
        let fetcher = self.control_fetcher.iter_mut().map(|fetcher| &mut fetcher.facts);
        let readings =
            self.nodes.iter_mut().flatten().chain(fetcher).map(|node| &mut node.readings).chain([&mut self.control]);
        for (key, reading) in readings.flat_map(|readings| &mut readings.items) {
            if key.starts_with("file:") && key.ends_with(".toml") {
                headers::mask(&mut reading.text);
            }
            scrub_text(&mut reading.text);
        }
        for supply in self.nodes.iter_mut().flatten().filter_map(|node| node.supply.as_mut()) {
            let (texts, proxies) = supply.package_setup.texts_mut();
            texts.into_iter().for_each(scrub_text);
            proxies.into_iter().for_each(scrub_proxy);
        }
        let plans = self.plan.nodes.iter_mut().chain(self.control_fetcher.iter_mut().map(|fetcher| &mut fetcher.plan));
        for (name, value) in plans.flat_map(|node| &mut node.settings.values) {
            scrub_value(name, value);
        }
    }
}

fn scrub_text(text: &mut String) {
    if let Cow::Owned(masked) = mask_url_credentials(text) {
        *text = masked;
    }
    if text.contains('@') {
        let mask = |found: &Captures| match &found[2] {
            login if login.contains("://") => found[0].to_owned(),
            _ => format!("{}{MASK}@", &found[1]),
        };
        *text = PROXY_LOGIN.replace_all(text, mask).into_owned();
    }
    // A switch such as `enable_auth = true` is no secret, and without its value TOML would not parse.
    let mask = |found: &Captures| match found[0][found[1].len()..].trim_end() {
        "true" | "false" | "0" | "1" => found[0].to_owned(),
        _ => format!("{}{MASK}", &found[1]),
    };
    for assignment in ASSIGNMENTS.iter() {
        if let Cow::Owned(masked) = assignment.replace_all(text, mask) {
            *text = masked;
        }
    }
}

/// Its address may lack a scheme.
fn scrub_proxy(address: &mut String) {
    if let Some(at) = address.rfind('@').filter(|_| !address.contains("://")) {
        address.replace_range(..at, MASK);
    }
    scrub_text(address);
}

fn scrub_value(name: &str, value: &mut Value) {
    match value {
        Value::String(_) | Value::Number(_) if NAMES_A_SECRET.is_match(name) => *value = MASK.into(),
        Value::String(text) => {
            if name.to_lowercase().ends_with("proxy") {
                scrub_proxy(text);
            }
            if name.ends_with(setting::PULL_COMMAND.name()) {
                *text = COMMAND_LOGIN.replace_all(text, format!("${{1}}{MASK}:{MASK}")).into_owned();
            }
            scrub_text(text);
        }
        Value::Object(_) if headers::is_table(name) => mask_strings(value),
        Value::Array(items) => items.iter_mut().for_each(|item| scrub_value(name, item)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| scrub_value(name, field)),
        _ => {}
    }
}

fn mask_strings(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(mask_strings),
        Value::Object(fields) => fields.values_mut().for_each(mask_strings),
        _ => *value = MASK.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{scrub_text, scrub_value};

    fn scrubbed(text: &str) -> String {
        let mut text = text.to_owned();
        scrub_text(&mut text);
        text
    }

    #[test]
    fn credentials_go_and_syntax_stays() {
        for (text, expected) in [
            ("baseurl=http://me:hunter2@mirror/el9\n", "baseurl=http://***@mirror/el9\n"),
            ("proxy_password = hunter 2\nenabled=1\n", "proxy_password = ***\nenabled=1\n"),
            (r#"{"auth": "aHVu\"dGVy", "x": 1}"#, r#"{"auth": "***", "x": 1}"#),
            ("  password = 'hunter2'\n", "  password = '***'\n"),
            ("  stats auth admin:hunter2\n", "  stats auth ***\n"),
            ("--token=abcdef.0123\n--v=2\n", "--token=***\n--v=2\n"),
            ("machine mirror login me password hunter2\n", "machine mirror login me password ***\n"),
            ("https_proxy=me:hun@t'er2@proxy:3128\nA=b@c", "https_proxy=***@proxy:3128\nA=b@c"),
            (r#"{"http-proxy": "u:p@h", "mail":"a@b"}"#, r#"{"http-proxy": "***@h", "mail":"a@b"}"#),
            (r#"Environment="HTTP_PROXY=u:p@h" "NO_PROXY=a""#, r#"Environment="HTTP_PROXY=***@h" "NO_PROXY=a""#),
            ("dockerd\n--https-proxy\nu:p@h\n", "dockerd\n--https-proxy\n***@h\n"),
            ("dockerd --http-proxy 'u:p@h'", "dockerd --http-proxy '***@h'"),
            ("proxy=http://u:p@h", "proxy=http://***@h"),
        ] {
            assert_eq!(scrubbed(text), expected);
        }
    }

    #[test]
    fn settings_lose_proxy_logins_and_headers() {
        let settings = |login: &str, key: &str| {
            let mirror = json!({"host": "https://hub", "header": {"X-Pass": [key]}});
            json!({"https_proxy": format!("{login}@proxy:3128"), "no_proxy": "a,b", "mirrors": [mirror]})
        };
        let mut value = settings("me:hunter 2", "open");
        scrub_value("", &mut value);
        assert_eq!(value, settings("***", "***"));
    }

    #[test]
    fn a_pull_command_loses_its_login() {
        let mut value = json!({"pull_command": "ctr images pull --user me:'hunter 2' --plain-http"});
        scrub_value("", &mut value);
        assert_eq!(value["pull_command"], "ctr images pull --user ***:*** --plain-http");
    }

    #[test]
    fn talk_of_passwords_stays() {
        for text in [
            "sudo: a password is required",
            "enable_auth = true\nuse_token=0\n",
            "[registry.configs.\"r\".auth]",
            r#"{"auth": {"a": 1}}"#,
            "server haproxy ipv4@10.0.0.1:6443",
        ] {
            assert_eq!(scrubbed(text), text);
        }
    }
}
