//! Passwords and tokens that gapcheck knows.
//!
//! They stay out of facts and reports because nothing puts them there. The mask here is for the one way that is left:
//! a program that repeats a secret in its own words.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{PoisonError, RwLock};

use regex::regex;

use super::credentials;
pub use super::credentials::MASK;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// People choose these, and take the name of a product or a folder.
    Password,
    /// An inventory may put one into the path of an address.
    Token,
}

static KNOWN: RwLock<BTreeMap<String, Kind>> = RwLock::new(BTreeMap::new());

/// A password. It cannot be serialised, and its `Debug` shows nothing.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        remember(&text);
        Self(text)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// What a variable or a key of this name holds, if that is a secret.
pub fn kind_by_name(name: &str) -> Option<Kind> {
    let name = regex!("([a-z])([A-Z])").replace_all(name, "${1}_$2").to_lowercase();
    if regex!(r"[_.-](file|path|dir|url|checking|type|mode|name)$").is_match(&name) {
        None
    } else if regex!(r"(passw(or)?d|phrase|(\b|_)(pass|pwd?))s?(\b|_|\d)").is_match(&name) {
        Some(Kind::Password)
    } else {
        regex!(r"(secret|token|apikey|(\b|_)(key|auth|sig|cred(ential)?))s?(\b|_|\d)")
            .is_match(&name)
            .then_some(Kind::Token)
    }
}

pub fn remember(password: &str) {
    remember_as(Kind::Password, password);
}

/// Has [`redact`] mask this text, unless it could be a word, a number, an address or a path. A mask in such a place
/// would spoil what is around it, and give the secret away.
pub fn remember_as(kind: Kind, text: &str) {
    let text = text.trim();
    let is_mixed = text.contains(char::is_alphabetic) && !text.chars().all(char::is_alphabetic);
    let is_place = regex!(r"^[a-z0-9:_-]*([./][a-z0-9:_-]*)+$|://").is_match(text);
    if (text.len() >= 16 || (text.len() >= 8 && is_mixed)) && !(kind == Kind::Token && is_place) {
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        if known.get(text) != Some(&Kind::Password) {
            known.insert(text.to_owned(), kind);
        }
    }
}

/// Stops masking the secrets that are also something else, such as a host's name.
pub fn forget_if(is_coincidence: impl Fn(&str, Kind) -> bool) {
    KNOWN.write().unwrap_or_else(PoisonError::into_inner).retain(|text, kind| !is_coincidence(text, *kind));
}

/// Masks the credentials in addresses, and every remembered secret.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut text = credentials::masked(text);
    // In reverse order a secret comes before its own prefixes.
    for secret in KNOWN.read().unwrap_or_else(PoisonError::into_inner).keys().rev() {
        if text.contains(secret.as_str()) {
            text = Cow::Owned(text.replace(secret.as_str(), MASK));
        }
    }
    text
}

/// For text of which nothing is known: masks the rest of the line in `name=value` and `name: value`, by the name.
pub fn mask_assignments(text: &str) -> String {
    let cut = |line: &str| {
        let mut assignments = regex!(r#"([\w.-]+)["']?[ \t]*[=:][ \t]*"#).captures_iter(line);
        let end = assignments.find(|found| kind_by_name(&found[1]).is_some()).map(|found| found.get_match().end());
        match end.filter(|end| !["", "0", "1", "true", "false", "yes", "no"].contains(&line[*end..].trim())) {
            Some(end) => format!("{}{MASK}{}", &line[..end], &line[line.trim_end().len()..]),
            None => line.to_owned(),
        }
    };
    text.split_inclusive('\n').map(cut).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_passwords_but_not_what_could_be_something_else() {
        let secrets = ["Tr0ub4dor&3", "vagrant", "000000", "centos7"].map(Secret::new);
        assert_eq!(format!("{:?}", secrets[0]), "***");
        remember_as(Kind::Token, "hub.corp.example:5000");
        let plain = "vagrant 00000000 /centos7/ hub.corp.example:5000";
        assert_eq!(redact(&format!("{plain} Tr0ub4dor&3")), format!("{plain} ***"));
    }

    #[test]
    fn a_name_tells_a_secret() {
        for name in ["harbor_pw", "DB_PASSWD", "adminPassword", "ansible_ssh_pass", "pass2"] {
            assert!(kind_by_name(name) == Some(Kind::Password), "{name}");
        }
        for name in ["AWS_SECRET_ACCESS_KEY", "identitytoken", "auth", "client-key-data", "credentials"] {
            assert!(kind_by_name(name) == Some(Kind::Token), "{name}");
        }
        for name in ["download_authority", "passes_docker_flags", "key_file", "keepalived_vip", "gpgkey", "bypass"] {
            assert!(kind_by_name(name).is_none(), "{name}");
        }
    }
}
