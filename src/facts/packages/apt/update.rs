//! `apt-get update` into the scratch folder. apt asks for itself, because Debian has no curl and apt has its own
//! proxy, login and certificate settings.

use std::collections::{BTreeMap, BTreeSet};

use regex::{Regex, regex};

use super::sources;
use super::sources::{Source, site};
use crate::facts::packages::trial;
use crate::facts::system::os;
use crate::facts::{Call, ProbeCache, Readings};
use crate::model::{Fact, Missing};
use crate::util::location::authority_of;

const RELEASES: &str = "repo:apt-releases";
const RELEASES_AGAIN: &str = "repo:apt-releases-again";
const INDEXES: &str = "repo:apt-indexes";
const SECONDS: u32 = 45;
const WEAK_HASHES: &str = "its Release file has no hash as strong as SHA-256";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Fetched,
    Unreachable(String),
    /// It answers, but apt does not accept its signature.
    Untrusted(String),
    /// apt said nothing that shows either.
    Unproven,
}

pub fn calls(readings: &Readings, hints: &ProbeCache) -> Vec<Call> {
    let mut calls = vec![Call::run(SECONDS, RELEASES, "repo_apt_releases").arg("releases")];
    let key = key_of_last_try(readings);
    if let (Ok(sources), Ok(releases)) = (sources_as_printed(readings), readings.command(key)) {
        let mut deserves_another = false;
        for source in &sources {
            let server = authority_of(&source.uri);
            match state(source, &releases.text) {
                State::Fetched | State::Untrusted(_) => hints.note_answer_from(server),
                State::Unreachable(why) => deserves_another |= why.contains("timed out") && hints.has_answered(server),
                State::Unproven => {}
            }
        }
        if deserves_another && key == RELEASES {
            return vec![Call::run(SECONDS, RELEASES_AGAIN, "repo_apt_releases").arg("releases-again")];
        }
        let is_bare = |source: &&Source| {
            source.has_binaries && !source.is_disc() && state(source, &releases.text) == State::Unproven
        };
        let line = |source: &Source| {
            format!("deb [trusted=yes] {} {} {}", source.uri, source.suite, source.components.join(" "))
        };
        let lines: Vec<String> = sources.iter().filter(is_bare).map(line).collect();
        if !lines.is_empty() {
            calls.push(Call::run(SECONDS, INDEXES, "repo_apt_indexes").arg(lines.join("\n")));
        }
    }
    calls
}

fn key_of_last_try(readings: &Readings) -> &'static str {
    if readings.items.contains_key(RELEASES_AGAIN) { RELEASES_AGAIN } else { RELEASES }
}

/// The sources, with `$(ARCH)` as apt prints it.
pub fn sources_as_printed(readings: &Readings) -> Fact<Vec<Source>> {
    let architecture = match os::architecture(readings)? {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    let mut sources = sources::usable(readings)?;
    for text in sources.iter_mut().flat_map(|source| [&mut source.uri, &mut source.suite]) {
        *text = text.replace("$(ARCH)", architecture);
    }
    Ok(sources)
}

/// Each source as this node finds it.
pub fn survey(readings: &Readings) -> Fact<Vec<(Source, State)>> {
    let sources = sources_as_printed(readings)?;
    let key = key_of_last_try(readings);
    let releases = readings.raw(key)?;
    if releases.code == trial::NO_SCRATCH {
        return Err(Missing::because(format!("cannot run apt-get update: {}", releases.last_line())));
    }
    let runs: Vec<_> = [key, INDEXES].into_iter().filter_map(|key| readings.raw(key).ok()).collect();
    let mut surveyed = Vec::new();
    for source in sources {
        let state = match runs.iter().map(|run| state(&source, &run.text)).find(|state| *state != State::Unproven) {
            Some(State::Unreachable(why)) if !readings.root && (why.starts_with("401") || why.contains("denied")) => {
                return Err(readings.denied(format!("cannot read {}", source.name())));
            }
            Some(state) => state,
            None if releases.timed_out() => State::Unreachable("no answer (timed out)".into()),
            None => State::Unproven,
        };
        surveyed.push((source, state));
    }
    Ok(surveyed)
}

/// The checksums of the Release files and of apt's settings, and the sites that a mirror list led to.
pub fn identity(readings: &Readings) -> String {
    let output = readings.raw(key_of_last_try(readings)).map_or("", |run| &run.text);
    let fetches = output.lines().filter(|line| line.starts_with("Get:"));
    let sites: BTreeSet<&str> = fetches.filter_map(|line| line.split(' ').nth(1)).collect();
    format!("{sites:?}{}", checksums(output))
}

fn checksums(output: &str) -> &str {
    output.split_once("@@checksums").map_or("", |(_, sums)| sums)
}

/// What the output of `apt-get update` says about one source.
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
                "provides only weak security information" => State::Untrusted(WEAK_HASHES.into()),
                why if !why.ends_with("signed") => State::Unreachable(format!("it {why}")),
                _ if error.contains("InRelease'") => State::Untrusted("its signature cannot be verified".into()),
                _ => State::Untrusted("its Release file is not signed".into()),
            };
        } else if error.strip_prefix("Release file for ").is_some_and(is_inside) {
            let why =
                if error.contains("is expired") { "has expired" } else { "is not valid yet by this node's clock" };
            return State::Unreachable(format!("its Release file {why}"));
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
        State::Untrusted(format!("{reason}{}", hint.unwrap_or_default()))
    } else if reason.contains("NOSPLIT") || reason.contains("NODATA") {
        State::Unreachable("its InRelease is some other page, as from a portal or proxy".into())
    } else {
        State::Unreachable(format!("{reason} ({})", item.rsplit([' ', '/']).next().unwrap_or(item)))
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

/// Whether the cure for an `Untrusted` source lies with the mirror's signer, and not with the node's keyrings.
pub fn is_too_weak(reason: &str) -> bool {
    reason == WEAK_HASHES || reason.contains("not considered secure")
}

fn peer_address() -> &'static Regex {
    regex!(r" \[IP: [^\]]*\]")
}
#[cfg(test)]
mod tests {
    use super::*;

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
            assert!(format!("{state:?}").starts_with(expected), "{uri}: {state:?}");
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
            assert!(Regex::new(expected).unwrap().is_match(&format!("{state:?}")), "{name}: {state:?}");
            let is_weak = matches!(&state, State::Untrusted(reason) if is_too_weak(reason));
            assert_eq!(is_weak, name.ends_with("sha1") || name.ends_with("weak"), "{name}");
        }
    }
}
