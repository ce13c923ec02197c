//! The user's keys: files, agents, and passphrases that are asked once.

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::askpass::Scratch;
use super::dial::in_background;
use super::options::SshOptions;
use super::process::{Process, detached};
use super::public_key::{PublicKey, take_string};
use crate::util::secret::Secret;

const AGENT_WAIT: Duration = Duration::from_secs(5);
const PASSPHRASE_TRIES: usize = 3;

pub struct KeyFile {
    path: PathBuf,
    pub public: Option<PublicKey>,
    pub is_encrypted: bool,
    /// OpenSSH, and so Ansible, ignores a key that others can read.
    pub is_exposed: bool,
    pub is_private: bool,
    /// It is in OpenSSH's own format, whose first and last line must be exact.
    is_misframed: bool,
    /// The `.pub` beside it is of another key, and OpenSSH offers that one.
    has_stale_public_half: bool,
}

impl KeyFile {
    pub fn read(path: &Path) -> io::Result<Self> {
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("not a file"));
        }
        let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
        let header = openssh_header(&text);
        let is_private = text.contains("PRIVATE KEY-----");
        let is_framed = text.starts_with("-----BEGIN OPENSSH PRIVATE KEY-----\n")
            && text.contains("\n-----END OPENSSH PRIVATE KEY-----\n");
        let beside = std::fs::read_to_string(with_suffix(path, ".pub")).ok().and_then(|text| PublicKey::parse(&text));
        Ok(Self {
            path: path.to_owned(),
            is_misframed: text.contains("BEGIN OPENSSH PRIVATE KEY") && !is_framed,
            has_stale_public_half: header.as_ref().zip(beside.as_ref()).is_some_and(|((_, own), other)| own != other),
            is_encrypted: header.as_ref().map_or(text.contains("ENCRYPTED"), |(is_encrypted, _)| *is_encrypted),
            public: (header.map(|(_, public)| public)).or_else(|| PublicKey::parse(&text)).or(beside),
            is_exposed: is_private && metadata.uid() == nix::unistd::getuid().as_raw() && metadata.mode() & 0o077 != 0,
            is_private,
        })
    }

    /// Why OpenSSH refuses what libssh2 takes, and the command that mends it. `quoted` is its path.
    pub fn flaw(&self, name: &str, quoted: &str) -> Option<(String, String)> {
        if self.is_misframed {
            let problem = format!(
                "{name} has Windows line ends, stray spaces or no line end at its end, so OpenSSH and Ansible refuse it"
            );
            return Some((
                problem,
                format!(r"sed -i -e 's/^[^-]*-----/-----/; s/[[:space:]]*$//; /^$/d' -e '$a\' {quoted}"),
            ));
        }
        let problem =
            format!("{name} has the .pub file of another key beside it, which OpenSSH and Ansible offer in its place");
        self.has_stale_public_half.then(|| (problem, format!("mv {quoted}.pub {quoted}.pub.old")))
    }
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Whether a key in OpenSSH's own format is encrypted, and its public half, which never is.
fn openssh_header(text: &str) -> Option<(bool, PublicKey)> {
    let body = text.split_once("-----BEGIN OPENSSH PRIVATE KEY-----")?.1.split_once("-----END")?.0;
    let bytes = STANDARD.decode(body.split_whitespace().collect::<String>()).ok()?;
    let mut rest = bytes.strip_prefix(b"openssh-key-v1\0")?;
    let (cipher, _derivation, _salt) = (take_string(&mut rest)?, take_string(&mut rest)?, take_string(&mut rest)?);
    let public = take_string(&mut rest.get(4..)?)?;
    Some((cipher != b"none", PublicKey(public.to_vec())))
}

/// The keys in an agent; none if it is dead, or frozen as a forwarded one can be.
pub fn agent_keys(socket: &Path) -> Vec<PublicKey> {
    let socket = socket.to_owned();
    let list = move || {
        let mut agent = ssh2::Session::new()?.agent()?;
        agent.set_identity_path(&socket)?;
        agent.connect()?;
        agent.list_identities()?;
        Ok(agent.identities()?.iter().map(|identity| PublicKey(identity.blob().to_vec())).collect())
    };
    in_background(Instant::now() + AGENT_WAIT, list).ok().and_then(Result::ok).unwrap_or_default()
}

/// Keys whose passphrase the user has given.
#[derive(Default)]
pub struct Keyring {
    pub passphrases: HashMap<PathBuf, Secret>,
    asked: HashSet<PathBuf>,
    /// Holds them decrypted, because deriving a key from its passphrase takes about 0.3 s on every login.
    agent: Option<(PathBuf, Process)>,
}

impl Keyring {
    pub fn agent_socket(&self) -> Option<&Path> {
        self.agent.as_ref().map(|(socket, _)| socket.as_path())
    }

    /// The encrypted keys that a login is likely to need and that nobody was asked about yet.
    pub fn locked_keys(&self, options: &SshOptions, in_agent: &[PublicKey], has_password: bool) -> Vec<PathBuf> {
        let (paths, chosen) = options.identity_files();
        let keys = paths.iter().filter(|path| !self.asked.contains(*path)).filter_map(|path| KeyFile::read(path).ok());
        let (locked, open): (Vec<_>, Vec<_>) = keys.filter(|key| !key.is_exposed).partition(|key| key.is_encrypted);
        let has_another_way = has_password || !in_agent.is_empty() || !open.is_empty();
        if !options.allows("publickey") || (has_another_way && !chosen) {
            return Vec::new();
        }
        let needed = locked.into_iter().filter(|key| key.public.as_ref().is_none_or(|key| !in_agent.contains(key)));
        needed.map(|key| key.path).collect()
    }

    /// An empty answer skips the key.
    pub fn unlock(&mut self, path: &Path, scratch: Option<&Scratch>, ask: &dyn Fn(&str) -> io::Result<String>) {
        self.asked.insert(path.to_owned());
        for attempt in 0..PASSPHRASE_TRIES {
            let opening = if attempt == 0 { "Passphrase" } else { "That was wrong. Passphrase" };
            let answer = ask(&format!("{opening} for {}: ", path.display())).unwrap_or_default();
            if answer.is_empty() {
                return;
            }
            let passphrase = Secret::new(answer);
            // Without OpenSSH's tools the passphrase stays unverified, and libssh2 uses it on each login.
            if scratch.is_none_or(|scratch| self.add_to_agent(path, &passphrase, scratch).unwrap_or(true)) {
                self.passphrases.insert(path.to_owned(), passphrase);
                return;
            }
        }
    }

    fn add_to_agent(&mut self, path: &Path, passphrase: &Secret, scratch: &Scratch) -> io::Result<bool> {
        let socket = match &self.agent {
            Some((socket, _)) => socket.clone(),
            None => {
                let socket = scratch.new_socket_path();
                let mut agent = Process::spawn(detached("ssh-agent").arg("-Da").arg(&socket))?.tethered()?;
                agent.wait(Instant::now() + AGENT_WAIT, || socket.exists());
                std::fs::metadata(&socket)?;
                self.agent.insert((socket, agent)).0.clone()
            }
        };
        let mut add = detached("ssh-add");
        add.arg("--").arg(path).env("SSH_AUTH_SOCK", socket);
        let _answers = scratch.answer(&mut add, &[("Enter passphrase".into(), passphrase.clone())])?;
        let exit = Process::spawn(&mut add)?.wait(Instant::now() + 6 * AGENT_WAIT, || false);
        Ok(exit.ok_or(io::ErrorKind::TimedOut)?.success())
    }
}
