//! known_hosts files, read as OpenSSH reads them. libssh2's reader trusts revoked keys and misses wildcards.

use std::collections::HashMap;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use openssl::sha::Sha1;
use wildmatch::WildMatch;

use super::public_key::PublicKey;

/// OpenSSH's pattern lists: one pattern must match, and none that starts with `!`.
pub fn matches_patterns<'a>(patterns: impl Iterator<Item = &'a str>, name: &str) -> bool {
    let mut matched = false;
    for pattern in patterns {
        match pattern.strip_prefix('!') {
            Some(excluded) if WildMatch::new(excluded).matches(name) => return false,
            Some(_) => {}
            None => matched = matched || WildMatch::new(pattern).matches(name),
        }
    }
    matched
}

/// The name under which a host's key is filed.
pub fn entry_name(host: &str, port: u16) -> String {
    if port == 22 { host.to_lowercase() } else { format!("[{}]:{port}", host.to_lowercase()) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    HostKey,
    Authority,
    Revoked,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub role: Role,
    pub key: PublicKey,
    pub line: usize,
}

/// HMAC-SHA1 with the salt already absorbed, since every lookup tries every hashed line.
struct HashedName {
    inner: Sha1,
    outer: Sha1,
    digest: Vec<u8>,
}

impl HashedName {
    fn parse(text: &str) -> Option<Self> {
        let (salt, digest) = text.strip_prefix("|1|")?.split_once('|')?;
        let salt = STANDARD.decode(salt).ok().filter(|salt| salt.len() == 20)?;
        let keyed = |pad: u8| {
            let mut state = Sha1::new();
            state.update(&std::array::from_fn::<u8, 64, _>(|index| salt.get(index).unwrap_or(&0) ^ pad));
            state
        };
        Some(Self { inner: keyed(0x36), outer: keyed(0x5c), digest: STANDARD.decode(digest).ok()? })
    }

    fn matches(&self, name: &str) -> bool {
        let (mut inner, mut outer) = (self.inner.clone(), self.outer.clone());
        inner.update(name.as_bytes());
        outer.update(&inner.finish());
        outer.finish() == *self.digest
    }
}

#[derive(Default)]
pub struct KnownHosts {
    named: HashMap<String, Vec<Entry>>,
    patterned: Vec<(String, Entry)>,
    hashed: Vec<(HashedName, Entry)>,
}

impl KnownHosts {
    /// Like OpenSSH, takes a file that cannot be read as empty, and skips a line that makes no sense.
    pub fn read(path: &Path) -> Self {
        Self::parse(&String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()))
    }

    pub fn parse(text: &str) -> Self {
        let mut known = Self::default();
        for (index, line) in text.lines().enumerate() {
            known.add_line(line, index + 1);
        }
        known
    }

    fn add_line(&mut self, text: &str, line: usize) -> Option<()> {
        fn first_word(text: &str) -> Option<(&str, &str)> {
            text.trim_start().split_once([' ', '\t'])
        }
        let (role, (names, key)) = match first_word(text)? {
            ("@revoked", rest) => (Role::Revoked, first_word(rest)?),
            ("@cert-authority", rest) => (Role::Authority, first_word(rest)?),
            (word, _) if word.starts_with(['#', '@']) => return None,
            plain => (Role::HostKey, plain),
        };
        let entry = Entry { role, key: PublicKey::parse(key)?, line };
        if names.starts_with('|') {
            self.hashed.push((HashedName::parse(names)?, entry));
        } else if names.contains(['*', '?', '!']) {
            self.patterned.push((names.to_lowercase(), entry));
        } else {
            names.split(',').for_each(|name| self.named.entry(name.to_lowercase()).or_default().push(entry.clone()));
        }
        Some(())
    }

    pub fn lookup(&self, name: &str) -> Vec<Entry> {
        let patterned = self.patterned.iter().filter(|(patterns, _)| matches_patterns(patterns.split(','), name));
        let hashed = self.hashed.iter().filter(|(hashed, _)| hashed.matches(name));
        let named = self.named.get(name).into_iter().flatten();
        named.chain(patterned.map(|(_, entry)| entry)).chain(hashed.map(|(_, entry)| entry)).cloned().collect()
    }
}

pub fn append(path: &Path, name: &str, key: &PublicKey) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    let mut file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
    let mut last = [b'\n'];
    if let Some(end) = file.metadata()?.len().checked_sub(1) {
        file.read_at(&mut last, end)?;
    }
    let line_break = if last == [b'\n'] { "" } else { "\n" };
    // One write, so that lines from parallel logins do not mix.
    file.write_all(format!("{line_break}{name} {} {}\n", key.kind(), STANDARD.encode(&key.0)).as_bytes())
}
