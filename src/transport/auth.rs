//! Logs in with keys, agents and the password, as OpenSSH would with the same options.

use std::path::{Path, PathBuf};

use ssh2::{ErrorCode, KeyboardInteractivePrompt, MethodType, Prompt, Session};

use super::failure::{Failure, Stage};
use super::keys::{KeyFile, Keyring, with_suffix};
use super::legacy::{SHA2_FOR_CERTIFICATES, SHA2_FOR_KEYS, is_openssh_since};
use super::options::SshOptions;
use super::public_key::PublicKey;
use crate::util::secret::Secret;
use crate::util::shell::quote_portably;

const PASSWORD_EXPIRED: ErrorCode = ErrorCode::Session(-15);
/// The server announces none of the signatures that libssh2 is told to make.
const NO_COMMON_SIGNATURE: ErrorCode = ErrorCode::Session(-17);
/// libssh2's codes for a key that the server turned down, as opposed to one that it could not use.
const TURNED_DOWN: [ErrorCode; 3] = [NO_COMMON_SIGNATURE, ErrorCode::Session(-18), ErrorCode::Session(-19)];

pub struct Credentials<'a> {
    pub options: &'a SshOptions,
    pub keyring: &'a Keyring,
    /// The user's agent, if it answers, and the keys in it.
    pub agent: Option<(PathBuf, &'a [PublicKey])>,
    /// OpenSSH ignores a key that others can read; an installer's own client does not.
    pub takes_exposed_keys: bool,
    /// The text of a key, and its passphrase.
    pub inline_key: Option<&'a (Secret, Option<Secret>)>,
    pub password: Option<&'a Secret>,
}

pub struct Accepted {
    /// In words.
    pub credential: String,
    pub may_have_signed_with_sha1: bool,
    pub password_was_refused: bool,
}

pub struct Rejection {
    pub failure: Failure,
    /// OpenSSH has a way in that libssh2 lacks, such as a hardware key or Kerberos.
    pub openssh_may_succeed: bool,
}

pub fn authenticate(session: &Session, credentials: &Credentials) -> Result<Accepted, Rejection> {
    // Left to itself, libssh2 would fall back to SHA-1 without a word.
    let is_held_to_sha2 = session.method_pref(MethodType::SignAlgo, "rsa-sha2-512,rsa-sha2-256").is_ok();
    let mut offers = Offers {
        session,
        credentials,
        user: &credentials.options.user,
        offered: Vec::new(),
        may_have_offered_rsa: false,
        server_announces_no_sha2: false,
        may_have_signed_with_sha1: !is_held_to_sha2,
        password_was_refused: false,
        rejection: Rejection { failure: Stage::Authentication.into(), openssh_may_succeed: false },
    };
    let credential = offers.run();
    let Offers { may_have_signed_with_sha1, password_was_refused, rejection, .. } = offers;
    Ok(Accepted { credential: credential.ok_or(rejection)?, may_have_signed_with_sha1, password_was_refused })
}

/// What has been offered to one server, and how it answered.
struct Offers<'a> {
    session: &'a Session,
    credentials: &'a Credentials<'a>,
    user: &'a str,
    offered: Vec<PublicKey>,
    /// A key was offered that is RSA, or whose type only libssh2 can tell.
    may_have_offered_rsa: bool,
    server_announces_no_sha2: bool,
    may_have_signed_with_sha1: bool,
    password_was_refused: bool,
    rejection: Rejection,
}

impl Offers<'_> {
    fn run(&mut self) -> Option<String> {
        // Asking costs a round trip, which a login by key saves. Asked later, it counts against MaxAuthTries.
        let mut methods = self.credentials.password.and_then(|_| self.server_methods());
        if self.credentials.options.allows("publickey")
            && methods.as_ref().is_none_or(|methods| methods.contains("publickey"))
            && !self.session.authenticated()
            && let Some(accepted) =
                self.try_keys().or_else(|| self.server_announces_no_sha2.then(|| self.try_sha1())?)
        {
            return Some(accepted);
        }
        // A server that wants a key and a password offers the second only after the first.
        if methods.as_ref().is_none_or(|methods| !methods.contains("password") && !methods.contains("keyboard")) {
            methods = self.server_methods();
        }
        if self.session.authenticated() {
            return Some("no credentials".into());
        }
        if let Some((password, methods)) = self.credentials.password.zip(methods.as_ref()) {
            if self.try_password(password, methods) {
                return Some("the password".into());
            }
        } else if self.rejection.failure.evidence.is_empty() {
            self.note("there is no key file, no key in an agent and no password to try".into());
        }
        // Some old servers announce SHA-2 signatures for RSA keys, and accept only SHA-1.
        if methods.is_some()
            && !self.server_announces_no_sha2
            && let Some(accepted) = self.try_sha1()
        {
            return Some(accepted);
        }
        if let Ok(Some(banner)) = self.session.userauth_banner() {
            let reasons = banner.lines().filter(|line| line.contains("expired") || line.contains("locked"));
            reasons.take(2).for_each(|line| self.note(format!("the server says: {:.200}", line.trim())));
        }
        match methods {
            Some(methods) => {
                self.rejection.openssh_may_succeed |= methods.contains("gssapi");
                self.note(format!("the server accepts: {methods:.200}"));
            }
            None => self.note("the server hung up: too many keys were offered, or the account is barred".into()),
        }
        None
    }

    fn server_methods(&self) -> Option<String> {
        self.session.auth_methods(self.user).ok().map(str::to_owned)
    }

    fn note(&mut self, evidence: String) {
        self.rejection.failure.evidence.push(evidence);
    }

    /// Chosen keys go first, so that a full agent cannot use up the server's MaxAuthTries.
    fn try_keys(&mut self) -> Option<String> {
        if let Some((key, passphrase)) = self.credentials.inline_key {
            let passphrase = passphrase.as_ref().map(Secret::expose);
            self.expect_signature(None, SHA2_FOR_KEYS);
            let result = self.session.userauth_pubkey_memory(self.user, None, key.expose(), passphrase);
            return self.settle("the key that the inventory holds".into(), result);
        }
        let (paths, chosen) = self.credentials.options.identity_files();
        let try_files = |offers: &mut Self| paths.iter().find_map(|path| offers.try_file(path, chosen));
        let try_agent = |offers: &mut Self| {
            let (socket, _) = offers.credentials.agent.as_ref()?;
            (!offers.credentials.options.is_on("identitiesonly")).then(|| offers.try_agent(socket, None))?
        };
        if chosen { try_files(self).or_else(|| try_agent(self)) } else { try_agent(self).or_else(|| try_files(self)) }
    }

    fn try_sha1(&mut self) -> Option<String> {
        if !self.may_have_offered_rsa || self.session.method_pref(MethodType::SignAlgo, "ssh-rsa").is_err() {
            return None;
        }
        self.may_have_signed_with_sha1 = true;
        self.offered.retain(|key| !key.is_rsa());
        let noted = self.rejection.failure.evidence.len();
        let accepted = self.try_keys();
        self.rejection.failure.evidence.truncate(noted);
        accepted.map(|name| format!("{name}, signed with SHA-1"))
    }

    fn try_file(&mut self, path: &Path, chosen: bool) -> Option<String> {
        let name = format!("the private key file {}", path.display());
        let key = match KeyFile::read(path) {
            Ok(key) => key,
            Err(error) if chosen => {
                return self.unusable(format!("{name} cannot be read on this machine: {}", error.kind()), None);
            }
            Err(_) => return None,
        };
        let Credentials { keyring, agent, options, .. } = self.credentials;
        let quoted = quote_portably(&path.to_string_lossy());
        let passphrase = keyring.passphrases.get(path).map(Secret::expose);
        let mut certificates = options.certificate_files();
        certificates.push(with_suffix(path, "-cert.pub"));
        certificates.retain(|certificate| certificate.is_file());
        self.rejection.openssh_may_succeed |= !certificates.is_empty();

        if key.is_encrypted || key.is_exposed || !key.is_private {
            let holds_it = |keys: &[PublicKey]| key.public.as_ref().is_some_and(|public| keys.contains(public));
            if let Some((socket, _)) = agent.as_ref().filter(|(_, keys)| holds_it(keys)) {
                return self.try_agent(socket, key.public.as_ref());
            }
        }
        if key.is_exposed && !self.credentials.takes_exposed_keys {
            let problem = format!("{name} can be read by other users, so OpenSSH and Ansible ignore it");
            return self.unusable(problem, Some(format!("chmod 600 {quoted}")));
        }
        if let Some((problem, fix)) = key.flaw(&name, &quoted).filter(|_| !self.credentials.takes_exposed_keys) {
            return self.unusable(problem, Some(fix));
        }
        if !key.is_private {
            return self
                .unusable(format!("{} is not a private key in a format that OpenSSH reads", path.display()), None);
        }
        if key.is_encrypted && passphrase.is_none() {
            let fix = format!("eval \"$(ssh-agent)\" && ssh-add {quoted}");
            return self.unusable(format!("{name} needs a passphrase"), Some(fix));
        }
        for certificate in &certificates {
            self.expect_signature(key.public.as_ref(), SHA2_FOR_CERTIFICATES);
            let result = self.session.userauth_pubkey_file(self.user, Some(certificate), path, passphrase);
            if let Some(accepted) = self.settle(format!("the certificate file {}", certificate.display()), result) {
                return Some(accepted);
            }
        }
        if let Some(socket) = keyring.agent_socket().filter(|_| key.is_encrypted) {
            return self.try_agent(socket, key.public.as_ref()).map(|_| name);
        }
        if key.public.as_ref().is_some_and(|public| !self.is_first_offer(public)) {
            return None;
        }
        self.expect_signature(key.public.as_ref(), SHA2_FOR_KEYS);
        let result = self.session.userauth_pubkey_file(self.user, None, path, passphrase);
        self.settle(name, result)
    }

    fn try_agent(&mut self, socket: &Path, only: Option<&PublicKey>) -> Option<String> {
        let mut agent = self.session.agent().ok()?;
        agent.set_identity_path(socket).and_then(|()| agent.connect()).and_then(|()| agent.list_identities()).ok()?;
        agent.identities().ok()?.iter().find_map(|identity| {
            let key = PublicKey(identity.blob().to_vec());
            if only.is_some_and(|only| *only != key) || !self.is_first_offer(&key) {
                return None;
            }
            self.expect_signature(Some(&key), if key.is_certificate() { SHA2_FOR_CERTIFICATES } else { SHA2_FOR_KEYS });
            self.settle(format!("the key {} from ssh-agent", key.fingerprint()), agent.userauth(self.user, identity))
        })
    }

    fn is_first_offer(&mut self, key: &PublicKey) -> bool {
        self.rejection.openssh_may_succeed |= key.kind().starts_with("sk-") || key.is_certificate();
        let is_first = !self.offered.contains(key);
        self.offered.push(key.clone());
        is_first
    }

    /// libssh2 does not tell when it signs with SHA-1 for a server that announces nothing, so the greeting has to.
    fn expect_signature(&mut self, key: Option<&PublicKey>, sha2_since: (u32, u32)) {
        if key.is_none_or(PublicKey::is_rsa) {
            self.may_have_offered_rsa = true;
            self.may_have_signed_with_sha1 |= !is_openssh_since(self.session.banner().unwrap_or_default(), sha2_since);
        }
    }

    fn unusable(&mut self, problem: String, fix: Option<String>) -> Option<String> {
        self.note(problem);
        self.rejection.failure.fix = self.rejection.failure.fix.take().or(fix);
        None
    }

    fn settle(&mut self, name: String, result: Result<(), ssh2::Error>) -> Option<String> {
        self.server_announces_no_sha2 |= result.as_ref().is_err_and(|error| error.code() == NO_COMMON_SIGNATURE);
        match result {
            Ok(()) => return Some(name),
            Err(error) if TURNED_DOWN.contains(&error.code()) => self.note(format!("{name} was refused by the server")),
            Err(error) => {
                self.rejection.openssh_may_succeed = true;
                self.note(format!("{name} could not be used to log in: {}", error.message()));
            }
        }
        None
    }

    fn try_password(&mut self, password: &Secret, methods: &str) -> bool {
        let usable = |method: &str| methods.contains(method) && self.credentials.options.allows(method);
        let (plain, interactive) = (usable("password"), usable("keyboard-interactive"));
        let mut dialogue = Dialogue { password: Some(password), wants_new_password: false };
        // In OpenSSH's order, and once: a second try would be a second failed login.
        if interactive {
            let _ = self.session.userauth_keyboard_interactive(self.user, &mut dialogue);
        }
        if plain && dialogue.password.is_some() && !self.session.authenticated() {
            let result = self.session.userauth_password(self.user, password.expose());
            dialogue.wants_new_password = result.is_err_and(|error| error.code() == PASSWORD_EXPIRED);
        }
        if dialogue.wants_new_password {
            self.rejection.failure = Stage::ExpiredPassword.into();
        } else if plain || interactive {
            self.note("the password was refused".into());
        } else if self.credentials.options.is_on("batchmode") {
            self.note("the password was not tried: BatchMode=yes rules it out".into());
        } else {
            self.note("the password was not tried: the server or the ssh options rule it out".into());
        }
        self.password_was_refused = (plain || interactive) && !self.session.authenticated();
        self.session.authenticated()
    }
}

/// Gives the password to the first hidden prompt, and to no other.
struct Dialogue<'a> {
    password: Option<&'a Secret>,
    wants_new_password: bool,
}

impl KeyboardInteractivePrompt for Dialogue<'_> {
    fn prompt(&mut self, _user: &str, instructions: &str, prompts: &[Prompt]) -> Vec<String> {
        let answer = |prompt: &Prompt| {
            let text = format!("{instructions} {}", prompt.text).to_lowercase();
            let is_about_a_change = ["current", "new ", "change your"].iter().any(|words| text.contains(words));
            self.wants_new_password |= self.password.is_none() && is_about_a_change;
            self.password.take_if(|_| !prompt.echo).map_or("", Secret::expose).to_owned()
        };
        prompts.iter().map(answer).collect()
    }
}
