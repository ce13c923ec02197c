//! Public keys, of hosts and of users.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use openssl::sha::sha256;

/// A public key in SSH's wire format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey(pub Vec<u8>);

impl PublicKey {
    /// Reads `TYPE BASE64 [comment]`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut words = text.split_ascii_whitespace();
        let (kind, key) = (words.next()?, Self(STANDARD.decode(words.next()?).ok()?));
        (key.kind() == kind).then_some(key)
    }

    pub fn kind(&self) -> &str {
        take_string(&mut self.0.as_slice()).and_then(|name| str::from_utf8(name).ok()).unwrap_or("")
    }

    /// Also true of an RSA key's certificate.
    pub fn is_rsa(&self) -> bool {
        self.kind().starts_with("ssh-rsa")
    }

    pub fn is_certificate(&self) -> bool {
        self.kind().contains("-cert-")
    }

    pub fn fingerprint(&self) -> String {
        format!("{} SHA256:{}", self.kind(), STANDARD_NO_PAD.encode(sha256(&self.0)))
    }
}

/// Takes one length-prefixed string off the front of SSH wire data.
pub fn take_string<'a>(data: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = data.split_first_chunk()?;
    let (string, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    *data = rest;
    Some(string)
}
