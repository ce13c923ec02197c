use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use openssl::hash::MessageDigest;
use openssl::pkey::PKey;
use openssl::sign::Signer;
use proptest::prelude::*;

use super::{options, seeded};
use crate::transport::Stage;
use crate::transport::host_key::{HostKeyTrust, HostKeys};
use crate::transport::known_hosts::{KnownHosts, append, entry_name};
use crate::transport::public_key::PublicKey;
use crate::util::shell::quote_portably;

fn key(kind: &str, fill: u8) -> PublicKey {
    PublicKey([&(kind.len() as u32).to_be_bytes(), kind.as_bytes(), &[0, 0, 0, 1, fill]].concat())
}

fn text(key: &PublicKey) -> String {
    format!("{} {}", key.kind(), STANDARD.encode(&key.0))
}

fn hashed(name: &str, salt: [u8; 20]) -> String {
    let secret = PKey::hmac(&salt).unwrap();
    let digest = Signer::new(MessageDigest::sha1(), &secret).unwrap().sign_oneshot_to_vec(name.as_bytes()).unwrap();
    format!("|1|{}|{}", STANDARD.encode(salt), STANDARD.encode(digest))
}

/// In the file, OURS is the key that the server presents.
fn host_keys(file: &str, flags: &str) -> HostKeys {
    let keys = [("OURS", key("ssh-ed25519", 1)), ("OTHER", key("ssh-ed25519", 2)), ("RSA", key("ssh-rsa", 3))];
    let file = keys.iter().fold(file.to_owned(), |file, (name, key)| file.replace(name, &text(key)));
    HostKeys::find(&options(flags, "Node1.example"), false, |_| Arc::new(KnownHosts::parse(&file)))
}

fn objection(file: &str, flags: &str) -> Option<Stage> {
    host_keys(file, flags).judge(&key("ssh-ed25519", 1)).err().map(|failure| failure.stage)
}

#[test]
fn every_form_of_entry_matches() {
    for file in [
        "node1.example OURS comment",
        "a,NODE1.example,b\tOURS\r\n",
        "*.example,!node2.* OURS",
        "  node?.example   OURS",
        "nonsense\nnode1.example ssh-ed25519 !!\n@unknown x y\nnode1.example OURS",
        "node1.example OTHER\nnode1.example RSA\nnode1.example OURS",
        "@revoked * OTHER\nnode1.example OURS",
        &format!("{} OURS", hashed("node1.example", [7; 20])),
    ] {
        assert_eq!(objection(file, ""), None, "{file}");
    }
}

#[test]
fn other_keys_are_unknown_changed_or_revoked() {
    for (file, stage) in [
        ("", Stage::UnknownHostKey),
        ("#node1.example OURS", Stage::UnknownHostKey),
        ("*.example,!node1.* OURS", Stage::UnknownHostKey),
        ("[node1.example]:2222 OURS", Stage::UnknownHostKey),
        ("@cert-authority * OURS", Stage::UnknownHostKey),
        ("node1.example OTHER", Stage::ChangedHostKey),
        ("node1.example RSA", Stage::ChangedHostKey),
        ("node1.example OURS\n@revoked * OURS", Stage::RevokedHostKey),
    ] {
        assert_eq!(objection(file, ""), Some(stage), "{file}");
    }
}

#[test]
fn an_entry_without_the_port_counts_only_when_there_is_none_with_it() {
    assert_eq!(objection("node1.example OURS", "-p 2222"), None);
    assert_eq!(objection("node1.example OTHER", "-p 2222"), Some(Stage::UnknownHostKey));
    assert_eq!(objection("node1.example OURS\n[node1.example]:2222 OTHER", "-p 2222"), Some(Stage::ChangedHostKey));
    assert_eq!(objection("alias OURS", "-p 2222 -o HostKeyAlias=alias"), None);
}

#[test]
fn with_checking_off_a_changed_key_is_still_suspect() {
    let judge = |file| host_keys(file, "-o StrictHostKeyChecking=no").judge(&key("ssh-ed25519", 1));
    assert!(matches!(judge(""), Ok(HostKeyTrust::Unchecked)));
    assert!(matches!(judge("node1.example OTHER"), Ok(HostKeyTrust::Suspect(_))));
}

#[test]
fn the_types_on_file_are_asked_for_first() {
    assert!(host_keys("node1.example RSA", "").algorithms().starts_with("rsa-sha2-512,rsa-sha2-256,ssh-rsa,"));
}

#[test]
fn a_new_key_is_added_on_a_line_of_its_own() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "# no line break").unwrap();
    let flags = format!("-p 2222 -o UserKnownHostsFile={}", quote_portably(file.path().to_str().unwrap()));
    let judge = |key| HostKeys::find(&options(&flags, "n1"), true, |path| Arc::new(KnownHosts::read(path))).judge(&key);
    assert!(matches!(judge(key("ssh-rsa", 1)), Ok(HostKeyTrust::Added)));
    assert!(matches!(judge(key("ssh-rsa", 1)), Ok(HostKeyTrust::Known)));
    assert_eq!(judge(key("ssh-rsa", 2)).unwrap_err().stage, Stage::ChangedHostKey);
}

#[test]
fn libssh2_has_the_sha1_signatures_that_centos_7_needs() {
    assert!(ssh2::Session::new().unwrap().supported_algs(ssh2::MethodType::HostKey).unwrap().contains(&"ssh-rsa"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_line_panics_or_hides_the_next(junk in "(@revoked |@cert-authority |\\|1\\|)?[ -~\t密]{0,60}", host in "[a-z0-9.]{1,9}") {
        let ours = key("ssh-ed25519", 1);
        let known = KnownHosts::parse(&format!("{junk}\n{junk} {}\n{host} {}", text(&key("ssh-rsa", 2)), text(&ours)));
        prop_assert!(known.lookup(&host).iter().any(|entry| entry.key == ours && entry.line == 3));
    }

    #[test]
    fn what_is_written_is_found_under_that_name_alone(host in "[a-zA-Z0-9.:-]{1,20}", port: u16, salt: [u8; 20], fill: u8) {
        let (name, key, file) = (entry_name(&host, port), key("ssh-rsa", fill), tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&file, format!("{} {}", hashed(&name, salt), text(&key))).unwrap();
        append(file.path(), &name, &key).unwrap();
        let known = KnownHosts::read(file.path());
        prop_assert_eq!(known.lookup(&name).iter().filter(|entry| entry.key == key).count(), 2);
        prop_assert!(known.lookup(&(name + "x")).is_empty());
    }
}
