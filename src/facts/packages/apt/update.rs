//! `apt-get update` into the scratch folder. apt asks for itself, because Debian has no curl and apt has its own
//! proxy, login and certificate settings.

use std::collections::BTreeSet;

use super::output::{Failure, State, checksums, state};
use super::sources::{self, Source};
use crate::facts::packages::mirrors::{NO_SCRATCH, locked_or_full};
use crate::facts::packages::staging::Staging;
use crate::facts::system::os;
use crate::facts::{Call, ProbeCache, Readings};
use crate::model::{Fact, Missing, msg};
use crate::plan::supply::PackageSetup;
use crate::util::location::authority_of;
use crate::util::patience;

const RELEASES: &str = "repo:apt-releases";
const INDEXES: &str = "repo:apt-indexes";
const SECONDS: u32 = 120;
/// A dead server should cost little. One that has answered gets apt's own time.
const FIRST_TIMEOUT: u32 = 8;
const TIMEOUT: u32 = 30;

pub fn calls(readings: &Readings, setup: &PackageSetup, cache: &ProbeCache) -> Vec<Call> {
    let staged = Staging::for_apt(setup, &sources::usable(readings, setup).unwrap_or_default()).arguments();
    let update = |made: usize| {
        let timeout = if made == 0 { FIRST_TIMEOUT } else { TIMEOUT };
        let pause = made.checked_sub(1).map_or(0.0, |retry| patience::PAUSES_S[retry]);
        let call = Call::run(SECONDS, &key_of_try(made), "repo_apt_releases_after").arg(pause);
        call.arg(format!("releases-{made}")).arg(timeout).arg(0).args(&staged)
    };
    let mut calls = vec![update(0)];
    let (made, key) = (tries_made(readings), &key_of_last_try(readings));
    if let (Ok(sources), Ok(releases)) = (sources_as_printed(readings, setup), readings.command(key)) {
        let mut deserves_another = false;
        for source in &sources {
            let server = authority_of(&source.uri);
            match state(source, &releases.text) {
                State::Fetched | State::Untrusted(_) => cache.note_answer_from(server),
                State::Unreachable(why) => deserves_another |= made < why.kind().tries(cache.has_answered(server)),
                State::Unproven => {}
            }
        }
        if deserves_another {
            return vec![update(made)];
        }
        let is_bare = |source: &&Source| {
            source.has_binaries && !source.is_disc() && state(source, &releases.text) == State::Unproven
        };
        let line = |source: &Source| {
            format!("deb [trusted=yes] {} {} {}", source.uri, source.suite, source.components.join(" "))
        };
        let lines: Vec<String> = sources.iter().filter(is_bare).map(line).collect();
        if !lines.is_empty() {
            let staged = Staging::for_apt(setup, &[]).arguments();
            calls.push(Call::run(SECONDS, INDEXES, "repo_apt_indexes").arg(lines.join("\n")).args(staged));
        }
    }
    calls
}

fn key_of_try(made: usize) -> String {
    format!("{RELEASES}{}", "-again".repeat(made))
}

fn tries_made(readings: &Readings) -> usize {
    (0..).take_while(|made| readings.items.contains_key(&key_of_try(*made))).count()
}

fn key_of_last_try(readings: &Readings) -> String {
    key_of_try(tries_made(readings).saturating_sub(1))
}

/// The sources, with `$(ARCH)` as apt prints it.
pub fn sources_as_printed(readings: &Readings, setup: &PackageSetup) -> Fact<Vec<Source>> {
    let architecture = os::architecture_names(readings)?.debian;
    let mut sources = sources::usable(readings, setup)?;
    for text in sources.iter_mut().flat_map(|source| [&mut source.uri, &mut source.suite]) {
        *text = text.replace("$(ARCH)", architecture);
    }
    Ok(sources)
}

/// Each source as this node finds it.
pub fn states(readings: &Readings, setup: &PackageSetup) -> Fact<Vec<(Source, State)>> {
    let sources = sources_as_printed(readings, setup)?;
    let key = &key_of_last_try(readings);
    let releases = readings.raw(key)?;
    let runs: Vec<_> = [releases].into_iter().chain(readings.raw(INDEXES).ok()).collect();
    for run in &runs {
        if let Some(said) = locked_or_full(&run.text).or((run.code == NO_SCRATCH).then(|| run.last_line())) {
            return Err(Missing::new(msg!("cannot run apt-get update: {said}", said)));
        }
    }
    let mut states = Vec::new();
    for source in sources {
        let state = match runs.iter().map(|run| state(&source, &run.text)).find(|state| *state != State::Unproven) {
            Some(State::Unreachable(why)) if !readings.root && why.is_denial() => {
                return Err(readings.denied(msg!("cannot read {source}", source = source.name())));
            }
            Some(state) => state,
            None if releases.timed_out() => State::Unreachable(Failure::TimedOut),
            None => State::Unproven,
        };
        states.push((source, state));
    }
    // apt prints "Get" before it has the file or has verified it, so a run that was cut off shows only faults.
    if !states.iter().any(|(_, state)| matches!(state, State::Unreachable(_))) {
        readings.command(key)?;
    }
    Ok(states)
}

/// Why the key of a source that the installer adds could not be fetched.
pub fn key_failure(readings: &Readings, source: &Source) -> Option<String> {
    let mark = format!("@@key {} ", Staging::key_name(source.added.as_ref()?));
    let said = readings.raw(&key_of_last_try(readings)).ok()?.text.lines().find_map(|line| line.strip_prefix(&mark))?;
    Some(said.split_once("  ").map_or(said, |(_, reason)| reason).split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The checksums of the Release files and of apt's settings, and the sites that a mirror list led to.
pub fn identity(readings: &Readings) -> String {
    let output = readings.raw(&key_of_last_try(readings)).map_or("", |run| &run.text);
    let fetches = output.lines().filter(|line| line.starts_with("Get:"));
    let sites: BTreeSet<&str> = fetches.filter_map(|line| line.split(' ').nth(1)).collect();
    format!("{sites:?}{}", checksums(output))
}
