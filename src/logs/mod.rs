//! An installer's log -> likely causes.
//!
//! The log streams through `decode` (bytes to text), `clean` (escapes, markup and colour) and `scan`, which finds the
//! patterns of the `catalogue` and the marks of the log's `structure`. `pending` decides which matches count.

mod catalogue;
mod clean;
mod confirm;
mod decode;
mod excerpt;
mod hosts;
mod pattern;
mod pending;
mod render;
mod scan;
mod statement;
mod structure;
mod tally;
#[cfg(test)]
mod tests;

use std::io::{self, Read};

use catalogue::{CATALOGUE, Installer, Level, Symptom};
pub use render::render;
use tally::Match;

/// What a log shows.
pub struct Diagnosis {
    lines: u64,
    installer: Option<&'static Installer>,
    /// The likeliest first.
    causes: Vec<FoundSymptom>,
    harmless: Vec<FoundSymptom>,
    first_failure: Option<FoundSymptom>,
    /// How many matches do not count, and the line of the first.
    passed_over: Option<(u64, u64)>,
}

struct FoundSymptom {
    symptom: &'static Symptom,
    matched: Match,
}

impl FoundSymptom {
    /// What a program stopped with outweighs the noise before it, unless that is a timeout and the noise its reason.
    fn rank(&self) -> u8 {
        match (self.symptom.level, self.matched.fatal) {
            (Level::Specific, true) => 0,
            (Level::General, true) => 1,
            (Level::Specific, false) => 2,
            (Level::General, false) => 3,
            (Level::Vague, true) => 4,
            (Level::Warning, _) => 5,
            _ => 6,
        }
    }
}

/// Reads a log of any size in bounded memory.
pub fn diagnose(log: impl Read) -> io::Result<Diagnosis> {
    let mut scanner = scan::Scanner::default();
    decode::read_text(log, |text| scanner.feed(&clean::clean(text)))?;
    let (lines, installer, pending) = scanner.finish();
    let (counted, passed_over) = pending.close();
    let findings =
        counted.into_iter().map(|(index, matched)| FoundSymptom { symptom: &CATALOGUE.symptoms[index], matched });
    let mut causes: Vec<_> = findings.collect();
    let mut take_level = |level| causes.extract_if(.., |found| found.symptom.level == level).collect::<Vec<_>>();
    let (harmless, first_failure) = (take_level(Level::Harmless), take_level(Level::Unexplained).pop());
    if causes.iter().all(|found| found.symptom.level == Level::Warning) {
        causes.clear();
    }
    // What went wrong first tends to explain the rest.
    causes.sort_by_key(|found| (found.rank(), found.matched.first));
    Ok(Diagnosis { lines, installer, causes, harmless, first_failure, passed_over })
}

/// Every check id that the catalogue names.
#[cfg(test)]
pub fn named_checks() -> Vec<&'static str> {
    CATALOGUE.symptoms.iter().flat_map(|symptom| &symptom.checks).map(String::as_str).collect()
}
