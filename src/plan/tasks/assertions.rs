//! The `assert` and `fail` tasks that will stop an install.

use regex::regex;
use serde_json::Value as Json;

use super::rules::Rules;
use super::step::{Certainty, Gap, Interest, Step, Walk};
use crate::input::truthy;
use crate::plan::supply::Objection;
use crate::util::{credentials, secret};

pub static ASSERTIONS: Interest =
    Interest { name: "assertions", wants: |module, _| matches!(module, "assert" | "fail") };

/// What rests on a task's result is left out, since no check could know it. So is what needs facts, without them.
pub fn objections(walk: &Walk, rules: &Rules, has_facts: bool) -> Vec<Objection> {
    let steps = walk.steps.iter().filter(|step| !step.may_fail).filter_map(|step| of_step(step, rules, has_facts));
    let gaps = walk.gaps.iter().filter(|gap| !gap.on_result && (has_facts || !gap.lacks_fact));
    let mut found: Vec<Objection> = Vec::new();
    for objection in steps.chain(gaps.map(of_gap)) {
        if !found.iter().any(|earlier| earlier.is_like(&objection)) {
            found.push(objection);
        }
    }
    found
}

fn of_step(step: &Step, rules: &Rules, has_facts: bool) -> Option<Objection> {
    let refusal = step.refusal.as_ref()?;
    let condition = regex!(r#"ansible_facts(\.|\[['"])"#).replace_all(&refusal.condition, "ansible_");
    let judged_by = rules.judged_by.iter().find(|(words, _)| condition.contains(*words)).map(|(_, by)| by.clone());
    let doubt = match &step.certainty {
        Certainty::Sure => None,
        Certainty::Possible { on_result: true, .. } => return None,
        Certainty::Possible { .. } if judged_by.is_some() || refusal.lacks_fact && !has_facts => return None,
        Certainty::Possible { why, .. } => Some(why.to_string()),
    };
    let message = ["fail_msg", "msg"].iter().find_map(|name| step.arguments.get(*name)?.as_ref().ok()).map(words);
    let message =
        message.map(|text| refusal.quoted.iter().fold(text, |text, (name, value)| without_secrets(text, name, value)));
    Some(Objection {
        place: step.place.to_string(),
        message: one_line(&message.unwrap_or_else(|| step.name.to_string())),
        condition: one_line(&refusal.condition),
        is_reversed: &*step.module == "fail",
        values: refusal.values.iter().map(|(name, value)| (name.clone(), shown(name, value))).collect(),
        doubt,
        judged_by,
        hosts: Vec::new(),
    })
}

/// Masks this variable's secrets in a message. `secret::redact` knows neither a plain variable nor a short secret.
fn without_secrets(message: String, name: &str, value: &Json) -> String {
    // `item.key` is a name in a loop over a mapping.
    let kind = secret::kind_by_name(name).filter(|_| name != "key");
    match value {
        Json::Array(items) => items.iter().fold(message, |text, item| without_secrets(text, name, item)),
        Json::Object(fields) => fields.iter().fold(message, |text, (name, field)| without_secrets(text, name, field)),
        _ if truthy(value).is_some() => message,
        Json::String(text) if kind.is_some() && !text.trim().is_empty() => message.replace(text.trim(), secret::MASK),
        Json::String(text) => message.replace(text.as_str(), &credentials::masked_value(text)),
        Json::Number(number) if kind == Some(secret::Kind::Password) => {
            message.replace(number.to_string().as_str(), secret::MASK)
        }
        _ => message,
    }
}

/// A variable's value, for the evidence.
fn shown(name: &str, value: &Json) -> String {
    let kind = secret::kind_by_name(name);
    let is_secret = match value {
        Json::String(_) => kind.is_some() || regex!("pass|secret|token|key|auth|credential").is_match(name),
        // YAML makes a number of an unquoted password of digits.
        Json::Number(_) => kind == Some(secret::Kind::Password),
        _ => false,
    };
    match value.as_str() {
        _ if is_secret => secret::MASK.to_owned(),
        Some(address) if name.ends_with("proxy") => {
            one_line(&Json::from(&*credentials::masked_proxy(address)).to_string())
        }
        Some(text) => one_line(&Json::from(credentials::masked_value(text)).to_string()),
        None => one_line(&value.to_string()),
    }
}

fn of_gap(gap: &Gap) -> Objection {
    Objection { place: gap.place.to_string(), doubt: Some(gap.cause.clone()), ..Objection::default() }
}

fn words(message: &Json) -> String {
    match message {
        Json::String(text) => text.clone(),
        Json::Array(lines) => lines.iter().map(words).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

fn one_line(text: &str) -> String {
    secret::redact(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_values_of_a_false_assertion_hold_no_secret() {
        for (name, value, expected) in [
            ("harbor_pw", json!("hunter2"), "***"),
            ("adminPassword", json!("hunter2"), "***"),
            ("db_password", json!(123_456), "***"),
            ("https_proxy", json!("bob:hunter2@proxy:3128"), r#""***@proxy:3128""#),
            ("kube_image_repo", json!("bob:hunter2@hub/k8s"), r#""***@hub/k8s""#),
            ("key_size", json!(2048), "2048"),
            ("uses_password", json!(true), "true"),
        ] {
            assert_eq!(shown(name, &value), expected);
        }
    }
}
