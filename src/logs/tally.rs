//! Where each symptom was seen.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use indexmap::IndexSet;

use super::pattern::Pattern;

/// Bounds the memory that a log with ever new names can take.
pub const MOST_HOSTS: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// In the cleaned text.
    pub offset: u64,
    pub line: u64,
}

/// One pattern of the symptom that has this index in the catalogue.
#[derive(Clone, Copy)]
pub struct Clue {
    pub symptom: usize,
    pub pattern: &'static Pattern,
    pub transient: bool,
}

pub struct Sighting {
    pub first: Place,
    pub last: Place,
    pub lines: u64,
    /// Whether a later recovery would show that it did no harm.
    pub transient: bool,
    /// The first statement that matched, as it stands in the log, and the folded text that matched in it.
    pub statement: String,
    pub anchor: &'static str,
    pub hosts: IndexSet<String>,
}

impl Sighting {
    pub fn add_host(&mut self, host: &str) {
        if self.hosts.len() < MOST_HOSTS && !self.hosts.contains(host) {
            self.hosts.insert(host.to_owned());
        }
    }

    fn absorb(&mut self, mut other: Self) {
        if other.first < self.first {
            std::mem::swap(self, &mut other);
        }
        self.lines += other.lines - u64::from(self.last.line == other.first.line);
        self.transient &= other.transient;
        self.last = self.last.max(other.last);
        other.hosts.iter().for_each(|host| self.add_host(host));
    }
}

/// Sightings by the symptom's index in the catalogue.
#[derive(Default)]
pub struct Tally(pub BTreeMap<usize, Sighting>);

impl Tally {
    pub fn note<'a>(&mut self, clue: Clue, place: Place, statement: impl Fn() -> &'a str) -> &mut Sighting {
        let sighting = self.0.entry(clue.symptom).or_insert_with(|| Sighting {
            first: place,
            last: place,
            lines: 1,
            statement: statement().to_owned(),
            anchor: &clue.pattern.anchor,
            transient: true,
            hosts: IndexSet::new(),
        });
        sighting.lines += u64::from(place.line != sighting.last.line);
        sighting.last = place;
        sighting.transient &= clue.transient;
        sighting
    }

    pub fn absorb(&mut self, other: Self) {
        // The usual case, once for each of Ansible's results, needs no new map.
        if self.0.is_empty() {
            *self = other;
            return;
        }
        for (symptom, sighting) in other.0 {
            match self.0.entry(symptom) {
                Entry::Occupied(mut known) => known.get_mut().absorb(sighting),
                Entry::Vacant(new) => drop(new.insert(sighting)),
            }
        }
    }
}
