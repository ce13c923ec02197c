//! The output of programs that repeat their configuration.

use regex::regex;
use serde_json::{Value, json};

use super::lines;

/// The rest has the daemon's proxies and labels. What is no JSON is the client's complaint.
pub fn docker_info(text: &str) -> String {
    lines::each(text, |line| {
        let Ok(info) = serde_json::from_str::<Value>(line) else { return Some(line.split('{').next()?.to_owned()) };
        let registries = info["RegistryConfig"]["IndexConfigs"].as_object();
        let names = registries.map(|all| Value::from_iter(all.keys().map(|name| (name.clone(), Value::Null))));
        let mut kept = json!({"RegistryConfig": {"IndexConfigs": names}});
        for name in ["Driver", "DriverStatus", "CgroupDriver", "message"] {
            kept[name] = info[name].clone();
        }
        Some(kept.to_string())
    })
}

/// HAProxy prints a line that it cannot split, and quotes a word that it does not know, which may be a password.
pub fn haproxy_alerts(text: &str) -> String {
    let is_own = regex!(r"^version |ALERT|no error|^Configuration file|not found|No such file|^(sh|chroot):");
    let is_about_login = regex!(r"(?i)\b(auth|user|password|insecure-password)\b");
    let kept = text.lines().filter(|line| is_own.is_match(line)).map(|line| match is_about_login.is_match(line) {
        true => regex!("'[^']*'").replace_all(line, "'***'") + "\n",
        false => format!("{line}\n").into(),
    });
    kept.collect()
}

/// iptables-save puts a backslash before a quote in a text. To nft a backslash is a character like any other.
pub fn firewall_rules(text: &str) -> String {
    let free_text = regex!(r#"(comment|prefix|string) +("(?:[^"\\\n]|\\.)*"|"[^"\n]*"|[^\s-]\S*)"#);
    free_text.replace_all(text, r#"$1 "***""#).into_owned()
}
