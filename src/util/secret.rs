//! Keeps passwords out of everything that gapcheck prints or saves.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::{PoisonError, RwLock};

use regex::regex;

pub const MASK: &str = "***";

static KNOWN: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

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

/// Has [`redact`] mask this text from now on.
///
/// gapcheck never prints a secret as such; the mask is for one that a node repeats. A plain word like `vagrant` is
/// left alone, because masking it in user names and paths would spoil the remedies and give the password away.
pub fn remember(text: &str) {
    let text = text.trim();
    let is_plain_word = text.len() < 6 || (text.len() <= 10 && text.bytes().all(|byte| byte.is_ascii_lowercase()));
    if !is_plain_word {
        KNOWN.write().unwrap_or_else(PoisonError::into_inner).insert(text.to_owned());
    }
}

pub fn any_remembered() -> bool {
    !KNOWN.read().unwrap_or_else(PoisonError::into_inner).is_empty()
}

pub fn mask_url_credentials(text: &str) -> Cow<'_, str> {
    let credentials = regex!(r"([A-Za-z][A-Za-z0-9+.-]*://)[^/\s]*@");
    if text.contains('@') { credentials.replace_all(text, format!("${{1}}{MASK}@")) } else { Cow::Borrowed(text) }
}

/// Masks credentials in URLs, and every remembered secret.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut text = mask_url_credentials(text);
    // In reverse order a secret comes before its own prefixes.
    for secret in KNOWN.read().unwrap_or_else(PoisonError::into_inner).iter().rev() {
        if text.contains(secret.as_str()) {
            text = Cow::Owned(text.replace(secret.as_str(), MASK));
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_passwords_but_not_plain_words() {
        let secrets = [Secret::new("Tr0ub4dor&3"), Secret::new("vagrant")];
        assert_eq!(format!("{secrets:?}"), "[***, ***]");
        assert_eq!(
            redact("vagrant said Tr0ub4dor&3 at http://a:b@c@proxy/x"),
            "vagrant said *** at http://***@proxy/x"
        );
    }
}
