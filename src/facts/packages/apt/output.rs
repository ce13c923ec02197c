//! What the output of `apt-get update` says about each source.

use std::collections::BTreeMap;

use regex::{Regex, regex};

use super::sources::{Source, site};
use crate::facts::dial::FaultKind;
use crate::model::{Message, msg};
use crate::util::patience;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Fetched,
    Unreachable(Failure),
    /// It answers, but apt does not accept its signature.
    Untrusted(Distrust),
    /// apt said nothing that shows either.
    Unproven,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Failure {
    /// apt's reason, and the file that it wanted.
    Fetch(String),
    /// The end of apt's sentence "The repository '...' does not have a Release file".
    Refused(String),
    Expired,
    NotValidYet,
    OtherPage,
    /// The whole run was cut off before apt spoke of this source.
    TimedOut,
}

impl Failure {
    pub fn message(&self) -> Message {
        match self {
            Self::Fetch(said) => Message::verbatim(said),
            Self::Refused(said) => msg!("it {said}", said),
            Self::Expired => msg!("its Release file has expired"),
            Self::NotValidYet => msg!("its Release file is not valid yet by this node's clock"),
            Self::OtherPage => msg!("its InRelease is some other page, as from a portal or proxy"),
            Self::TimedOut => msg!("no answer (timed out)"),
        }
    }

    pub fn kind(&self) -> FaultKind {
        let Self::Fetch(said) = self else {
            let has_no_release = matches!(self, Self::Refused(said) if said.contains("Release file"));
            return if has_no_release { FaultKind::NotFound } else { FaultKind::Other };
        };
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
        match said.split(' ').next().and_then(|status| status.parse().ok()) {
            Some(404 | 410) => FaultKind::NotFound,
            Some(status) if patience::BUSY.contains(&status) => FaultKind::Busy,
            _ if says(&["File not found"]) => FaultKind::NotFound,
            _ if says(&["timed out"]) => FaultKind::Timeout,
            _ if says(&["resolv"]) => FaultKind::Unresolved,
            _ if says(&["refused", "unreachable", "No route"]) => FaultKind::Refused,
            _ if says(&["Connection failed", "Error reading from server"]) => FaultKind::Closed,
            _ => FaultKind::Other,
        }
    }

    /// Whether root, who can read apt's passwords and keys, might get further.
    pub(super) fn is_denial(&self) -> bool {
        matches!(self, Self::Fetch(said) if said.starts_with("401") || said.contains("denied"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Distrust {
    Unsigned,
    WeakHashes,
    Unverifiable,
    /// In the words of gpgv or sqv.
    Rejected(String),
}

impl Distrust {
    pub fn message(&self) -> Message {
        match self {
            Self::Unsigned => msg!("its Release file is not signed"),
            Self::WeakHashes => msg!("its Release file has no hash as strong as SHA-256"),
            Self::Unverifiable => msg!("its signature cannot be verified"),
            Self::Rejected(said) => Message::verbatim(said),
        }
    }

    /// Whether the cure lies with the mirror's signer, and not with the node's keyrings.
    pub fn is_too_weak(&self) -> bool {
        *self == Self::WeakHashes || matches!(self, Self::Rejected(said) if said.contains("not considered secure"))
    }
}

/// What `repo_apt_releases_after` adds to the output.
pub(super) fn checksums(output: &str) -> &str {
    output.split_once("@@checksums").map_or("", |(_, sums)| sums)
}

pub fn state(source: &Source, output: &str) -> State {
    let site = site(&source.uri);
    // "Get:7 SITE SUITE InRelease [845 B]", "Err:9 SITE SUITE/main amd64 Packages": an item's last line counts.
    let is_ours = |item: &str| {
        let suite = if source.suite == "/" { "" } else { &source.suite };
        let rest = item.strip_prefix(&site).and_then(|rest| rest.strip_prefix(' ')?.strip_prefix(suite));
        rest.is_some_and(|rest| rest.starts_with([' ', '/']))
    };
    let (mut items, mut lines) = (BTreeMap::new(), output.lines().peekable());
    while let Some(line) = lines.next() {
        let Some((label, item)) = line.split_once(' ').filter(|(_, item)| is_ours(item)) else { continue };
        let Some((verb, Ok(number))) = label.split_once(':').map(|(verb, number)| (verb, number.parse::<u32>())) else {
            continue;
        };
        let reason = lines.next_if(|line| line.starts_with(' ')).unwrap_or_default().trim();
        items.insert(number, (verb, item, reason));
    }
    if let Some((_, item, reason)) = items.values().find(|(verb, ..)| *verb == "Err") {
        return failure(item, reason, output);
    }
    let folders =
        [format!("{site}/dists/{}/", source.suite), format!("{site}/{}", source.suite.trim_start_matches('/'))];
    let is_inside = |url: &str| folders.iter().any(|folder| url.starts_with(folder));
    for error in output.lines().filter_map(|line| line.strip_prefix("E: ")) {
        let refusal = error.strip_prefix("The repository '").filter(|rest| is_ours(rest));
        if let Some((_, why)) = refusal.and_then(|rest| rest.split_once("' ")) {
            return match why.trim_end_matches('.') {
                "provides only weak security information" => State::Untrusted(Distrust::WeakHashes),
                why if !why.ends_with("signed") => State::Unreachable(Failure::Refused(why.to_owned())),
                _ if error.contains("InRelease'") => State::Untrusted(Distrust::Unverifiable),
                _ => State::Untrusted(Distrust::Unsigned),
            };
        } else if error.strip_prefix("Release file for ").is_some_and(is_inside) {
            return State::Unreachable(if error.contains("is expired") {
                Failure::Expired
            } else {
                Failure::NotValidYet
            });
        }
    }
    // The items of a mirror list bear the address of a mirror. Only complaints and stored files bear the list's.
    if site.starts_with("mirror") {
        let mut complaints =
            output.lines().filter_map(|line| line.split_once(": Failed to fetch ")?.1.split_once("  "));
        return match complaints.find(|(url, _)| is_inside(url)) {
            Some((url, reason)) => failure(url, reason, output),
            None if folders.iter().any(|folder| has_stored_release(folder, output)) => State::Fetched,
            None => State::Unproven,
        };
    }
    if items.values().any(|(verb, ..)| ["Get", "Hit"].contains(verb)) { State::Fetched } else { State::Unproven }
}

/// What apt's reason for giving up on one file means.
fn failure(item: &str, reason: &str, output: &str) -> State {
    // After one port of a host has refused, apt says this of the host's other ports too.
    if reason.starts_with("Could not resolve") && peer_address().is_match(reason) {
        return State::Unproven;
    }
    let reason = peer_address().replace_all(reason, "").split_whitespace().collect::<Vec<_>>().join(" ");
    if ["signature", "NO_PUBKEY", "gpgv", "apt-key", "sqv"].iter().any(|word| reason.contains(word)) {
        let reason = reason.split_once("error message is: ").map_or(&*reason, |(_, of_sqv)| of_sqv);
        let ignored = regex!(r"keyring (\S+) are ignored as the file (.*)\.").captures(output);
        let hint = ignored.map(|found| format!("; {} {}", &found[1], &found[2]));
        State::Untrusted(Distrust::Rejected(format!("{reason}{}", hint.unwrap_or_default())))
    } else if reason.contains("NOSPLIT") || reason.contains("NODATA") {
        State::Unreachable(Failure::OtherPage)
    } else {
        State::Unreachable(Failure::Fetch(format!("{reason} ({})", item.rsplit([' ', '/']).next().unwrap_or(item))))
    }
}

/// apt names a stored file after its URL, without the scheme and with the punctuation escaped.
fn has_stored_release(folder: &str, output: &str) -> bool {
    let letters = |text: &str| regex!("%[0-9a-f]{2}|[^0-9A-Za-z]").replace_all(text, "").into_owned();
    let folder = letters(folder.split_once(':').map_or(folder, |(_, rest)| rest));
    let stored = checksums(output).lines();
    let mut names = stored.filter_map(|line| line.split_once(" ./")).map(|(_, name)| letters(name));
    names.any(|name| matches!(name.strip_prefix(&folder), Some("InRelease" | "Release")))
}

fn peer_address() -> &'static Regex {
    regex!(r" \[IP: [^\]]*\]")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(state: &State) -> String {
        match state {
            State::Unreachable(why) => format!("Unreachable({:?})", why.message().english()),
            State::Untrusted(why) => format!("Untrusted({:?})", why.message().english()),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn each_source_gets_its_own_part_of_a_recorded_update() {
        let output = include_str!("../../../../tests/data/repo/apt-2.6-update.txt");
        for (uri, suite, expected) in [
            ("http://127.0.0.1:8180/good/", "stable", "Fetched"),
            ("http://127.0.0.1:8180/good", "stab", "Unproven"),
            ("http://u:p@127.0.0.1:8180/other", "stable", "Untrusted(\"The following signatures"),
            ("http://127.0.0.1:8180/unsigned", "stable", "Untrusted(\"its Release file is not signed"),
            ("http://127.0.0.1:8180/expired", "stable", "Unreachable(\"its Release file has expired"),
            ("http://127.0.0.1:8180/portal", "stable", "Unreachable(\"its InRelease is some other page"),
            ("http://127.0.0.1:8180/nope", "stable", "Unreachable(\"404 File not found (Release)"),
            ("http://127.0.0.1:8180/flat", "./", "Unproven"),
            ("http://127.0.0.2:9/flat", "/", "Unreachable(\"Could not connect"),
            ("file:///mnt/cdrom", "stable", "Unreachable(\"File not found"),
        ] {
            let state = state(&Source { uri: uri.into(), suite: suite.into(), ..Source::default() }, output);
            assert!(described(&state).starts_with(expected), "{uri}: {state:?}");
        }
    }

    #[test]
    fn recorded_updates_of_apt_2_2_and_3_3() {
        let recorded: BTreeMap<String, String> =
            serde_yaml::from_str(include_str!("../../../../tests/data/programs/apt-update.yaml")).unwrap();
        let (debian, list) = ("http://10.77.0.1:8180/debian", "mirror+file:///etc/apt/m_1.txt");
        for (name, uri, expected) in [
            ("2.2.4 healthy", debian, "Fetched"),
            ("2.2.4 no-key", debian, "Untrusted.*NO_PUBKEY"),
            ("2.2.4 mirror-list", "mirror+file:/etc/apt/m.txt", "Fetched"),
            ("3.3.5 healthy", debian, "Fetched"),
            ("3.3.5 no-key", debian, "Untrusted.*no keyring"),
            ("3.3.5 closed-key", debian, "Untrusted.*lab.gpg is not readable"),
            ("3.3.5 armored-as-gpg", debian, "Untrusted.*lab.gpg has an unsupported filetype"),
            ("3.3.5 sha1", "http://10.77.0.1:8180/sha1", r#"Untrusted\("Verifying.*SHA1 is not considered secure"#),
            ("3.3.5 weak", "http://10.77.0.1:8180/weak", "Untrusted.*SHA-256"),
            ("3.3.5 mirror-good", list, "Fetched"),
            ("3.3.5 mirror-good", "mirror+file:///etc/apt/other.txt", "Unproven"),
            ("3.3.5 mirror-second", list, "Fetched"),
            ("3.3.5 mirror-404", list, "Unreachable.*does not have a Release file"),
            ("3.3.5 mirror-refused", list, r"Unreachable.*refused\) \(InRelease\)"),
            ("3.3.5 mirror-gone", list, "Unreachable.*mirror file failed"),
            ("3.3.5 mirror-expired", list, "Unreachable.*expired"),
            ("3.3.5 mirror-no-key", list, "Untrusted.*cannot be verified"),
        ] {
            let source = Source { uri: uri.into(), suite: "stable".into(), ..Source::default() };
            let state = state(&source, &recorded[name]);
            assert!(Regex::new(expected).unwrap().is_match(&described(&state)), "{name}: {state:?}");
            let is_weak = matches!(&state, State::Untrusted(reason) if reason.is_too_weak());
            assert_eq!(is_weak, name.ends_with("sha1") || name.ends_with("weak"), "{name}");
        }
    }
}
