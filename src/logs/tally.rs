//! Where each symptom was seen.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use indexmap::IndexSet;

use super::catalogue::Kind;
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
pub struct PatternId {
    pub symptom: usize,
    pub pattern: &'static Pattern,
    pub kind: Kind,
}

pub struct Match {
    /// Whether it is in a message that ended the program or the task. Then `first` is the first such message.
    pub fatal: bool,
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

impl Match {
    pub fn add_host(&mut self, host: &str) {
        if self.hosts.len() < MOST_HOSTS && !self.hosts.contains(host) {
            self.hosts.insert(host.to_owned());
        }
    }

    fn absorb(&mut self, mut other: Self) {
        if (!other.fatal, other.first) < (!self.fatal, self.first) {
            std::mem::swap(self, &mut other);
        }
        if other.first < self.first {
            // The hosts stay in the log's order.
            std::mem::swap(&mut self.hosts, &mut other.hosts);
        }
        self.lines += other.lines - u64::from(self.last.line == other.first.line);
        self.transient &= other.transient;
        self.last = self.last.max(other.last);
        other.hosts.iter().for_each(|host| self.add_host(host));
    }
}

/// Matches by the symptom's index in the catalogue.
#[derive(Default)]
pub struct Tally(pub BTreeMap<usize, Match>);

impl Tally {
    pub fn note<'a>(
        &mut self,
        id: PatternId,
        place: Place,
        fatal: bool,
        statement: impl Fn() -> &'a str,
    ) -> &mut Match {
        let matched = self.0.entry(id.symptom).or_insert_with(|| Match {
            fatal,
            first: place,
            last: place,
            lines: 1,
            statement: statement().to_owned(),
            anchor: &id.pattern.anchor,
            transient: true,
            hosts: IndexSet::new(),
        });
        if fatal && !matched.fatal {
            (matched.fatal, matched.first, matched.anchor) = (true, place, &id.pattern.anchor);
            statement().clone_into(&mut matched.statement);
        }
        matched.lines += u64::from(place.line != matched.last.line);
        matched.last = matched.last.max(place);
        matched.transient &= id.kind == Kind::Transient;
        matched
    }

    pub fn absorb(&mut self, other: Self) {
        // The usual case, once for each of Ansible's results, needs no new map.
        if self.0.is_empty() {
            *self = other;
            return;
        }
        for (symptom, matched) in other.0 {
            match self.0.entry(symptom) {
                Entry::Occupied(mut known) => known.get_mut().absorb(matched),
                Entry::Vacant(new) => drop(new.insert(matched)),
            }
        }
    }
}
