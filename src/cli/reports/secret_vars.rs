//! Takes the secrets out of a `-e` argument, so that the rest can be printed.

use regex::regex;
use serde_json::{Map, Value};

use crate::input::ansible::extra_pairs;
use crate::input::truthy;
use crate::util::secret::{kind_by_name, redact};

/// Only a variable whose name says what it is is printed, since a password can be called anything.
const KNOWN_STARTS: [&str; 2] = ["ansible_", "gapcheck_"];
const KNOWN_ENDINGS: &str = "address addresses arch cidr dir domain enabled file host hosts interface ip manager mode \
    name path plugin port ports proxy registry repo servers subnet url version";

/// What is left of the argument, and the names of the variables that were taken out.
pub fn strip(argument: &str) -> (Option<String>, Vec<String>) {
    if argument.starts_with('@') {
        return (Some(argument.to_owned()), Vec::new());
    }
    let Some(variables) = parse(argument) else { return (None, vec!["-e".to_owned()]) };
    let (secret, open): (Map<_, _>, Map<_, _>) =
        variables.into_iter().partition(|(name, value)| is_secret(name, value));
    let rest = match (secret.is_empty(), open.is_empty()) {
        (true, _) => Some(argument.to_owned()),
        (false, true) => None,
        (false, false) => Some(Value::Object(open).to_string()),
    };
    (rest, secret.into_iter().map(|(name, _)| name).collect())
}

fn parse(argument: &str) -> Option<Map<String, Value>> {
    if argument.starts_with('{') {
        return serde_yaml::from_str(argument).ok();
    }
    let pairs = extra_pairs(argument).ok()?;
    pairs.iter().map(|(key, value)| Some((key.name.to_string(), Value::from(value.as_str()?)))).collect()
}

fn is_secret(name: &str, value: &Value) -> bool {
    let ending = name.rsplit('_').next().unwrap_or(name);
    let is_known = KNOWN_STARTS.iter().any(|start| name.starts_with(start))
        || KNOWN_ENDINGS.split(' ').any(|known| known == ending)
        || truthy(value).is_some();
    !is_known || holds_secret(name, value)
}

fn holds_secret(name: &str, value: &Value) -> bool {
    kind_by_name(name).is_some()
        || match value {
            Value::String(text) => redact(text) != *text || text.contains("sshpass") || regex!(r":\S*@").is_match(text),
            Value::Array(items) => items.iter().any(|item| holds_secret("", item)),
            Value::Object(fields) => fields.iter().any(|(name, field)| holds_secret(name, field)),
            _ => false,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_the_rest_stays() {
        for open in ["@vault.yml", "a=1 kube_version='x y'", "ansible_ssh_private_key_file=id", r#"{"ports": [1]}"#] {
            assert_eq!(strip(open), (Some(open.to_owned()), vec![]));
        }
        let rest = Some(r#"{"a":"1"}"#.to_owned());
        assert_eq!(strip("a=1 ansible_password='x y'"), (rest.clone(), vec!["ansible_password".into()]));
        assert_eq!(strip("{a: '1', harbor: [{Password: 1}]}"), (rest, vec!["harbor".into()]));
        assert_eq!(strip("harbor=Admin-12345"), (None, vec!["harbor".into()]));
        assert_eq!(strip("proxy=http://me:pw@proxy"), (None, vec!["proxy".into()]));
    }

    #[test]
    fn words_are_split_as_they_are_for_the_run() {
        assert_eq!(strip("a=1 #db_pw=hunter2"), (Some(r#"{"a":"1"}"#.to_owned()), vec!["#db_pw".into()]));
        let rest = r#"{"kube_version":"{{ wanted }}"}"#.to_owned();
        assert_eq!(strip("kube_version={{ wanted }} db_pw=hunter2"), (Some(rest), vec!["db_pw".into()]));
    }
}
