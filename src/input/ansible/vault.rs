//! Ansible Vault, formats 1.1 and 1.2.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};
use openssl::hash::MessageDigest;
use openssl::pkey::PKey;
use openssl::sign::Signer;
use openssl::symm::{self, Cipher};

use super::program;
use crate::input::text;
use crate::util::secret;
use crate::util::threads::lock;

const MARK: &str = "$ANSIBLE_VAULT";

#[derive(Default)]
pub struct Vault {
    passwords: Vec<Vec<u8>>,
    /// Deriving a key is slow on purpose, and every host may ask for the same value.
    opened: Mutex<HashMap<Arc<str>, Result<String, String>>>,
}

pub fn is_encrypted(bytes: &[u8]) -> bool {
    bytes.starts_with(MARK.as_bytes())
}

impl Vault {
    pub fn add_password(&mut self, password: &[u8]) -> Result<()> {
        let password = password.trim_ascii();
        ensure!(!password.is_empty(), "the vault password is empty");
        secret::remember(&String::from_utf8_lossy(password));
        self.passwords.push(password.to_vec());
        Ok(())
    }

    /// Takes the password from a file, or from what it prints if it is a program.
    pub fn add_password_file(&mut self, path: &Path, vault_id: Option<&str>) -> Result<()> {
        let password = if program::is_program(path) {
            let is_client = path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with("-client"));
            let args = if is_client { vec!["--vault-id", vault_id.unwrap_or("default")] } else { Vec::new() };
            program::run(path, &args)?
        } else {
            text::read(path).context("no vault password")?
        };
        self.add_password(&password).with_context(|| path.display().to_string())
    }

    /// The text of a `!vault` value.
    pub fn open_value(&self, ciphertext: &Arc<str>) -> Result<String, String> {
        let mut opened = lock(&self.opened);
        let open = || {
            let plain = self.decrypt(ciphertext.as_bytes()).map_err(|error| error.to_string())?;
            let plain = String::from_utf8_lossy(&plain).into_owned();
            secret::remember_as(secret::Kind::Token, &plain);
            Ok(plain)
        };
        opened.entry(ciphertext.clone()).or_insert_with(open).clone()
    }

    pub fn decrypt(&self, envelope: &[u8]) -> Result<Vec<u8>> {
        let [salt, signature, ciphertext] = unpack(envelope).context("the vault data is damaged")?;
        ensure!(
            !self.passwords.is_empty(),
            "it is encrypted with Ansible Vault: give --vault-password-file or --ask-vault-pass"
        );
        for password in &self.passwords {
            let mut keys = [0; 80];
            openssl::pkcs5::pbkdf2_hmac(password, &salt, 10_000, MessageDigest::sha256(), &mut keys)?;
            let (cipher_key, signing_key, counter) = (&keys[..32], PKey::hmac(&keys[32..64])?, &keys[64..]);
            if Signer::new(MessageDigest::sha256(), &signing_key)?.sign_oneshot_to_vec(&ciphertext)? == signature {
                let mut plain = symm::decrypt(Cipher::aes_256_ctr(), cipher_key, Some(counter), &ciphertext)?;
                let padding = plain.last().map_or(0, |length| usize::from(*length));
                plain.truncate(plain.len().saturating_sub(padding));
                return Ok(plain);
            }
        }
        bail!("the vault password does not decrypt it")
    }
}

/// The salt, the signature and the ciphertext.
fn unpack(envelope: &[u8]) -> Option<[Vec<u8>; 3]> {
    let (header, body) = std::str::from_utf8(envelope).ok()?.trim_start().split_once('\n')?;
    let [MARK, _version, "AES256", ..] = header.trim().split(';').collect::<Vec<_>>()[..] else { return None };
    let body = hex::decode(body.split_whitespace().collect::<String>()).ok()?;
    let parts: Option<Vec<_>> = body.splitn(3, |byte| *byte == b'\n').map(|part| hex::decode(part).ok()).collect();
    parts?.try_into().ok()
}
