//! What yum, dnf and apt say when they are asked to download packages and their dependencies.

use super::key;
use crate::facts::packages::mirrors::{NO_SCRATCH, locked_or_full};
use crate::facts::{Reading, Readings};
use crate::model::{Fact, Missing, msg};
use crate::util::version;

/// What the script prints between apt's update and its install.
const INSTALL: &str = "@@install";
/// What it prints when yum or dnf has ended.
const SIGNATURES: &str = "@@signatures";
/// What it prints before the versions that are on offer.
const VERSIONS: &str = "@@versions";

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome<'a> {
    Done,
    /// Each name that matches nothing, and the filter that hides it, if one does.
    Unmatched(Vec<(&'a str, Option<Filter>)>),
    /// Missing dependencies and conflicts, in the manager's words.
    Unsolvable(Vec<&'a str>),
    /// The metadata names a file that cannot be had.
    Undownloadable(Vec<&'a str>),
    /// The manager gave up on a repository's metadata.
    NoMetadata(&'a str),
    LockedOrFull(&'a str),
    TimedOut,
    Crashed(&'a str),
}

/// What keeps the manager from seeing a package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Exclude,
    Include,
    Module,
    /// dnf 5 does not say which.
    ExcludeOrModule,
    VersionLock,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Download<'a> {
    pub name: &'a str,
    repository: &'a str,
    /// The key's id; `None` for an unsigned package.
    pub signer: Option<&'a str>,
}

impl Download<'_> {
    pub fn is_from(&self, repository: &str) -> bool {
        self.repository == repository
    }
}

pub struct Trial<'a> {
    /// The node that made it.
    pub host: &'a str,
    reading: &'a Reading,
}

const UNMATCHED: [(&str, &str, Option<Filter>); 10] = [
    ("No match for argument: ", "", None),
    ("No package ", " available.", None),
    ("E: Unable to locate package ", "", None),
    ("E: Package '", "' has no installation candidate", None),
    ("E: Version '", "' was not found", None),
    ("All matches were filtered out by exclude filtering for argument: ", "", Some(Filter::Exclude)),
    ("All matches were filtered out by modular filtering for argument: ", "", Some(Filter::Module)),
    ("Argument '", "' matches only excluded packages.", Some(Filter::ExcludeOrModule)),
    ("Argument '", "' matches only packages excluded by versionlock.", Some(Filter::VersionLock)),
    ("Argument '", "' matches only source packages.", None),
];
const UNSOLVABLE: [&str; 17] = [
    "is invalid for APT::Default-Release",
    "specified for pin",
    "nothing provides",
    "conflicts with",
    "cannot install both",
    "is filtered out by",
    "none of the providers can be installed",
    "compatible architecture",
    " obsoletes ",
    "protected packages",
    "Error: Package: ",
    "Requires: ",
    "Depends: ",
    "Conflicts: ",
    "Breaks: ",
    "without --allow-downgrades",
    "without --allow-change-held-packages",
];
const UNDOWNLOADABLE: [&str; 8] = [
    "Cannot download",
    "[FAILED]",
    "No more mirrors to try",
    "incorrect checksum",
    "Could not open",
    "does not exist",
    "E: Failed to fetch",
    "has invalid cache",
];
const NO_METADATA: [&str; 7] = [
    "Failed to download metadata",
    "Failed to synchronize cache",
    "Loading repository",
    "Cannot find a valid baseurl",
    "Cannot retrieve",
    "One of the configured repositories failed",
    "failure: repodata/",
];

impl<'a> Trial<'a> {
    /// Those of every transaction that was tried.
    pub fn all(host: &'a str, readings: &'a Readings) -> Vec<Self> {
        (0..).map_while(|number| Self::read(host, readings, number).ok()).collect()
    }

    /// `readings` are those of `host`, and `number` is the transaction's index.
    pub fn read(host: &'a str, readings: &'a Readings, number: usize) -> Fact<Self> {
        let reading = readings.raw(&key(number))?;
        if reading.code == 0 && ![INSTALL, SIGNATURES].iter().any(|mark| reading.text.contains(mark)) {
            return Err(Missing::garbled(msg!("the package manager's output"), &reading.text));
        }
        Ok(Self { host, reading })
    }

    /// What `apt-get update` said, as far as it got. Nothing if it ran out of room, for which it blames the sources.
    pub fn update_output(&self) -> &'a str {
        let output = self.reading.text.split(INSTALL).next().unwrap_or_default();
        if locked_or_full(output).is_some() { "" } else { output }
    }

    /// Whether `apt-get update` had the time and the room to fetch every index.
    pub fn has_updated(&self) -> bool {
        self.reading.text.contains(INSTALL) && !self.update_output().is_empty()
    }

    /// Whether yum or dnf has begun to resolve packages.
    pub fn has_loaded_metadata(&self) -> bool {
        ["Last metadata", "Dependencies resolved", "Resolving Dep", "Repositories loaded"]
            .iter()
            .any(|it| self.reading.text.contains(it))
    }

    /// Whether apt's preferences give this package a priority below zero.
    pub fn is_pinned_away(&self, name: &str) -> bool {
        self.reading.text.contains(&format!("@@pinned {name}:"))
    }

    /// What apt said of a source that has no packages for the node's architecture.
    pub fn foreign_architecture(&self) -> Option<&'a str> {
        let said = self.update_output().lines().find(|line| line.contains("doesn't support architecture"))?;
        said.split_once(" as ").map(|(_, reason)| reason)
    }

    fn lines(&self) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        let text = self.reading.text.rsplit(INSTALL).next().unwrap_or_default();
        let text = text.split(VERSIONS).next().unwrap_or_default();
        text.split(SIGNATURES).next().unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty())
    }

    /// A manager that succeeded has got past it; but the exit code is not that of apt's update.
    fn locked_or_full(&self) -> Option<&'a str> {
        match self.reading.code {
            0 => locked_or_full(self.reading.text.split_once(INSTALL)?.0),
            NO_SCRATCH => Some(self.reading.last_line()),
            _ => locked_or_full(&self.reading.text),
        }
    }

    fn lines_with(&self, phrases: &[&str]) -> Vec<&'a str> {
        let lines = self.lines().filter(|line| phrases.iter().any(|phrase| line.contains(phrase)));
        let mut lines: Vec<&str> = lines.map(|line| line.trim_start_matches("- ")).collect();
        lines.dedup();
        lines
    }

    pub fn outcome(&self) -> Outcome<'a> {
        // yum succeeds as long as one of the names matches.
        let unmatched: Vec<_> = self.lines().filter_map(unmatched).collect();
        let last = self.lines().next_back().unwrap_or("no output");
        let (unsolvable, undownloadable) = (self.lines_with(&UNSOLVABLE), self.lines_with(&UNDOWNLOADABLE));
        if let Some(line) = self.locked_or_full() {
            Outcome::LockedOrFull(line)
        } else if !unmatched.is_empty() {
            Outcome::Unmatched(unmatched)
        } else if self.reading.timed_out() {
            Outcome::TimedOut
        } else if self.reading.code == 0 || last.starts_with("exiting because") {
            Outcome::Done
        } else if let Some(line) = self.lines_with(&NO_METADATA).last() {
            // yum's page of advice is followed by the cause.
            Outcome::NoMetadata(if line.starts_with("One of the configured") { last } else { line })
        } else if !undownloadable.is_empty() {
            Outcome::Undownloadable(undownloadable)
        } else if !unsolvable.is_empty() {
            Outcome::Unsolvable(unsolvable)
        } else if self.lines().any(|line| line.contains("Problem") || line.contains("Failed to resolve")) {
            Outcome::Unsolvable(
                self.lines().skip_while(|line| !line.contains("Problem")).take(4).chain([last]).collect(),
            )
        } else {
            let error = self.lines().rfind(|line| line.contains("Error") || line.starts_with("E: "));
            Outcome::Crashed(error.unwrap_or(last))
        }
    }

    /// The manager's complaint about this yum repository's metadata. It may have gone on without it.
    pub fn complaint_about(&self, id: &str) -> Option<&'a str> {
        let names = [format!("'{id}'"), format!("\"{id}\""), format!(" from {id}:"), format!("repo: {id}/")];
        let names_it = |line: &&str| names.iter().any(|name| line.contains(name)) || line.ends_with(&format!(": {id}"));
        self.lines_with(&NO_METADATA).into_iter().find(names_it).filter(|_| self.locked_or_full().is_none())
    }

    /// The versions of a pinned package that the repositories offer, the oldest first. A row of yum may be wrapped.
    pub fn versions_of(&self, name: &str) -> Vec<&'a str> {
        let listed = self.reading.text.split_once(VERSIONS).map_or("", |(_, listed)| listed);
        let words: Vec<&str> = listed.split_whitespace().collect();
        let version = |row: &[&'a str]| match *row {
            [own, "|", version] if own == name => Some(version),
            // What is installed comes from "@repository".
            [own, version, origin] if own.rsplit_once('.')?.0 == name && !origin.starts_with('@') => Some(version),
            _ => None,
        };
        let mut versions: Vec<&str> = words.windows(3).filter_map(version).collect();
        versions.sort_by_key(|version| (version::numbers(version.rsplit(':').next().unwrap_or_default()), *version));
        versions.dedup();
        versions
    }

    /// The rpm files that were fetched. The table of the transaction says from where, in rows that may be wrapped.
    pub fn downloads(&self) -> Vec<Download<'a>> {
        let words: Vec<&str> = self.lines().flat_map(str::split_whitespace).collect();
        let download = |line: &'a str| {
            let mut fields = line.split(' ');
            let (name, arch) = (fields.next()?, fields.next()?);
            let row = words.windows(4).find(|row| row[0] == name && row[1] == arch)?;
            let signer = line.split_once("Key ID ").and_then(|(_, rest)| rest.split(' ').next());
            Some(Download { name, repository: row[3], signer })
        };
        let listed = self.reading.text.split_once(SIGNATURES).map_or("", |(_, listed)| listed);
        let mut downloads: Vec<Download> = listed.lines().filter_map(download).collect();
        downloads.sort_by_key(|download| download.name);
        downloads.dedup();
        downloads
    }
}

fn unmatched(line: &str) -> Option<(&str, Option<Filter>)> {
    let (name, filter) = UNMATCHED
        .iter()
        .find_map(|(before, after, filter)| Some((line.strip_prefix(before)?.strip_suffix(after)?, *filter)))?;
    // apt says: Version '1.2' for 'name' was not found
    Some((name.rsplit("' for '").next()?, filter))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(code: i32, text: &str) -> Reading {
        Reading { code, text: text.into() }
    }

    fn trial(reading: &Reading) -> Trial<'_> {
        Trial { host: "", reading }
    }

    macro_rules! from_yum {
        ($name:literal) => {
            include_str!(concat!("../../../../tests/data/programs/yum-3.4.3/", $name, ".txt"))
        };
    }

    #[test]
    fn the_signers_of_what_yum_3_fetched() {
        let reading = reading(0, from_yum!("signed"));
        let download = |name| Download { name, repository: "site", signer: Some("6eb149df079fed29") };
        assert_eq!(trial(&reading).downloads(), [download("conntrack-tools"), download("socat")]);
    }

    // The fleet tests run dnf 4 and apt. The files are recorded; the other messages are written from source code.
    #[test]
    fn yum_3_is_understood() {
        for (code, text, expected) in [
            (0, from_yum!("signed"), "Done"),
            (0, from_yum!("excluded"), "Unmatched([(\"socat\", None)])"),
            (1, from_yum!("dependency"), "Unsolvable("),
            (1, from_yum!("conflict"), "Unsolvable("),
            (1, from_yum!("file-missing"), "Undownloadable([\"socat-1-1.noarch"),
            (1, from_yum!("dead"), "NoMetadata(\"failure: repodata/repomd.xml from x"),
            (1, from_yum!("bad-metalink"), "NoMetadata(\"File "),
            (1, from_yum!("on-python-3"), "Crashed(\"SyntaxError"),
            (1, "Existing lock /var/run/yum.pid: another copy is running as pid 7.", "LockedOrFull"),
            (254, "Downloading Packages:", "TimedOut"),
        ] {
            let outcome = format!("{:?}", trial(&reading(code, text)).outcome());
            assert!(outcome.starts_with(expected), "{text}: {outcome}");
        }
    }

    #[test]
    fn recorded_trials_of_dnf_5_4() {
        let recorded: std::collections::BTreeMap<String, Reading> =
            serde_yaml::from_str(include_str!("../../../../tests/data/programs/dnf5-trial.yaml")).unwrap();
        for (name, expected) in [
            ("signed", "Done"),
            ("partial", "Unmatched([(\"conntrack-tools\", None)])"),
            ("modular", "Unmatched([(\"socat\", Some(ExcludeOrModule))])"),
            ("needy", "Unsolvable([\"nothing provides libgone"),
            ("conflict", "Unsolvable([\"Problem: installed package rival"),
            ("hollow", "Undownloadable"),
            ("flipped", "NoMetadata"),
        ] {
            let outcome = format!("{:?}", trial(&recorded[name]).outcome());
            assert!(outcome.starts_with(expected), "{name}: {outcome}");
        }
        let downloads = trial(&recorded["signed"]).downloads();
        assert_eq!(downloads.iter().filter(|each| each.is_from("site") && each.signer.is_some()).count(), 2);
        assert!(trial(&recorded["flipped"]).complaint_about("site").is_some());
    }

    #[test]
    fn a_download_is_traced_to_its_repository_through_a_wrapped_row() {
        let reading = reading(
            0,
            "Installing:\n a-long-name\n      x86_64 1-1 base 5 k\n b noarch 1-1 extra 5 k\n@@signatures\n\
             a-long-name x86_64 RSA/SHA256, Mon Jan  1 00:00:00 2024, Key ID 0123456789abcdef (none)\nb noarch (none)\n",
        );
        let expected = [
            Download { name: "a-long-name", repository: "base", signer: Some("0123456789abcdef") },
            Download { name: "b", repository: "extra", signer: None },
        ];
        assert_eq!(trial(&reading).downloads(), expected);
    }
}
