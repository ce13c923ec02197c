//! Algorithms that libssh2 uses and that OpenSSH's client may refuse, by its version or its configuration.
//!
//! Ansible logs in with that client, so a login that needed one of them proves nothing until the client repeats it.

use ssh2::{MethodType, Session};

use super::failure::{Failure, Stage};
use crate::util::shell::{quote_all, quote_portably};

/// The releases of OpenSSH's server from which libssh2 signs with SHA-2, for an RSA key and for its certificate.
pub const SHA2_FOR_KEYS: (u32, u32) = (7, 2);
pub const SHA2_FOR_CERTIFICATES: (u32, u32) = (7, 8);

/// The lines of an ssh configuration file that allow what a login needed.
pub struct Legacy(Vec<String>);

impl Legacy {
    /// `None` for a login that needed nothing of the kind.
    pub fn of(session: &Session, may_have_signed_with_sha1: bool) -> Option<Self> {
        let allow = |option: &str, method, is_legacy: fn(&str) -> bool| {
            session.methods(method).filter(|name| is_legacy(name)).map(|name| format!("{option} +{name}"))
        };
        let lines = [
            allow("KexAlgorithms", MethodType::Kex, |name| name.starts_with("diffie-hellman")),
            allow("HostKeyAlgorithms", MethodType::HostKey, |name| name == "ssh-rsa"),
            allow("Ciphers", MethodType::CryptCs, |name| name.ends_with("-cbc")),
            // Alone, since a server may announce SHA-2 and then refuse it. Every client knows this older keyword.
            may_have_signed_with_sha1.then(|| "PubkeyAcceptedKeyTypes ssh-rsa".into()),
        ];
        let lines: Vec<_> = lines.into_iter().flatten().collect();
        (!lines.is_empty()).then_some(Self(lines))
    }

    /// Explains why OpenSSH's client failed at a login that libssh2 had made.
    pub fn explain(&self, failure: Failure, host: &str) -> Failure {
        let needed_sha1_key = self.0.iter().any(|line| line.starts_with("Pubkey"));
        let reason = match failure.stage {
            Stage::Algorithms => "the server needs an older algorithm than this machine's ssh, and so Ansible, allows",
            Stage::Authentication if needed_sha1_key => {
                "the server takes the RSA key only with a SHA-1 signature, which this machine's ssh, and so Ansible, \
                 does not make; an ECDSA key needs none"
            }
            _ => return failure,
        };
        let host = quote_portably(&format!("Host {host}"));
        let lines = quote_all(&self.0);
        // At the top of the file, since the first value of an option wins.
        let fix = format!(
            "(umask 077 && mkdir -p ~/.ssh && cd ~/.ssh && touch config && cp config config.bak &&\n\
             {{ printf '%s\\n' {host} {lines} 'Host *' && cat config.bak; }} >config)"
        );
        Failure {
            fix: Some(fix),
            ..Failure::new(Stage::Algorithms, [reason.into()].into_iter().chain(failure.evidence))
        }
    }
}

/// Whether a server's greeting is that of OpenSSH, in this release or a later one.
pub fn is_openssh_since(greeting: &str, release: (u32, u32)) -> bool {
    let found = greeting.split_once("OpenSSH_").and_then(|(_, version)| {
        let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    });
    found.is_some_and(|found| found >= release)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_recent_openssh_is_known_to_get_sha2() {
        for (server, for_keys, for_certificates) in [
            ("OpenSSH_6.6.1", false, false),
            ("OpenSSH_7.4", true, false),
            ("OpenSSH_10.0p2 Debian-7", true, true),
            ("dropbear_2022.83", false, false),
            ("OpenSSH_hidden", false, false),
        ] {
            let since = |release| is_openssh_since(&format!("SSH-2.0-{server}"), release);
            assert_eq!((since(SHA2_FOR_KEYS), since(SHA2_FOR_CERTIFICATES)), (for_keys, for_certificates), "{server}");
        }
    }
}
