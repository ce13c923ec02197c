//! Slides a window over the text, and tells `PendingMatches` of every mark and symptom in order.
//!
//! One search of the folded text finds all anchors, so neither the number of patterns nor the way in which the log is
//! broken into lines matters.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::catalogue::{CATALOGUE, Installer, Kind};
use super::pattern::{Folded, Pattern};
use super::pending::PendingMatches;
use super::structure::Mark;
use super::tally::{PatternId, Place};
use super::{statement, structure};

/// The context that is kept on both sides of what is scanned.
const MARGIN: usize = 4 * statement::REACH;

#[derive(Clone, Copy)]
enum Trigger {
    Mark(&'static str),
    Symptom(PatternId),
    Recovery(&'static str, &'static Pattern),
    /// A sign of the installer that has this index in the catalogue.
    Installer(usize, &'static Pattern),
}

struct Anchors {
    any: Regex,
    /// For each anchor, its triggers and those of the anchors that it starts with.
    triggers: HashMap<&'static [u8], Vec<Trigger>>,
}

static ANCHORS: LazyLock<Anchors> = LazyLock::new(|| {
    let mut own: BTreeMap<&'static str, Vec<Trigger>> = BTreeMap::new();
    let mut add = |anchor, trigger| own.entry(anchor).or_default().push(trigger);
    structure::ANCHORS.iter().for_each(|&anchor| add(anchor, Trigger::Mark(anchor)));
    for (symptom, entry) in CATALOGUE.symptoms.iter().enumerate() {
        for (pattern, kind) in entry.patterns() {
            add(&pattern.anchor, Trigger::Symptom(PatternId { symptom, pattern, kind }));
        }
    }
    for (name, patterns) in &CATALOGUE.recoveries {
        patterns.0.iter().for_each(|pattern| add(&pattern.anchor, Trigger::Recovery(name, pattern)));
    }
    for (index, installer) in CATALOGUE.installers.iter().enumerate() {
        installer.signs.0.iter().for_each(|sign| add(&sign.anchor, Trigger::Installer(index, sign)));
    }
    // In reverse order an anchor comes before its own prefixes, and so wins.
    let alternatives: Vec<_> = own.keys().rev().map(|anchor| regex::escape(anchor)).collect();
    let any = RegexBuilder::new(&alternatives.join("|")).dfa_size_limit(32 << 20).build();
    let with_prefixes = |anchor: &str| {
        (1..=anchor.len()).filter_map(|end| own.get(anchor.get(..end)?)).flatten().copied().collect::<Vec<_>>()
    };
    let triggers = own.keys().map(|&anchor| (anchor.as_bytes(), with_prefixes(anchor))).collect();
    Anchors { any: any.expect("the anchors are escaped"), triggers }
});

#[derive(Default)]
pub struct Scanner {
    window: String,
    folded: Folded,
    /// How much text has left the window.
    dropped: u64,
    /// How far into the window `pending` has been told, and the line feeds up to there.
    cursor: usize,
    line_feeds: u64,
    /// Where the name of the current task ends.
    heading_end: u64,
    installer: Option<usize>,
    pending: PendingMatches,
}

impl Scanner {
    pub fn feed(&mut self, text: &str) {
        self.window.push_str(text);
        if self.window.len() > 4 * MARGIN {
            self.scan_to(self.window.floor_char_boundary(self.window.len() - MARGIN));
            let spent = self.window.floor_char_boundary(self.cursor - MARGIN);
            self.window.drain(..spent);
            self.cursor -= spent;
            self.dropped += spent as u64;
        }
    }

    /// The number of lines, whose they are, and what was found in them.
    pub fn finish(mut self) -> (u64, Option<&'static Installer>, PendingMatches) {
        self.scan_to(self.window.len());
        let unterminated = !self.window.is_empty() && !self.window.ends_with('\n');
        let installer = self.installer.map(|index| &CATALOGUE.installers[index]);
        (self.line_feeds + u64::from(unterminated), installer, self.pending)
    }

    fn scan_to(&mut self, end: usize) {
        self.folded.refill(&self.window);
        let mut next = self.folded.index(self.cursor);
        while let Some(found) = ANCHORS.any.find_at(&self.folded.bytes, next).map(|found| found.range()) {
            let start = self.folded.origin(found.start);
            if start >= end {
                break;
            }
            self.advance(start);
            let place = Place { offset: self.dropped + start as u64, line: self.line_feeds + 1 };
            self.fire(&found, place);
            next = found.start + 1;
        }
        self.advance(end);
    }

    fn advance(&mut self, to: usize) {
        self.line_feeds += memchr::memchr_iter(b'\n', &self.window.as_bytes()[self.cursor..to]).count() as u64;
        self.pending.pass(&self.window, self.cursor, to);
        self.cursor = to;
    }

    fn fire(&mut self, found: &Range<usize>, place: Place) {
        let statement = std::cell::LazyCell::new(|| {
            let end = self.window.ceil_char_boundary(self.folded.origin(found.end - 1) + 1);
            let range = statement::around(&self.window, &(self.cursor..end));
            (self.folded.part(&range), &self.window[range])
        });
        let nearby =
            found.start.saturating_sub(statement::REACH)..self.folded.bytes.len().min(found.end + statement::REACH);
        let nearby = &self.folded.bytes[nearby];
        let in_heading = place.offset < self.heading_end;
        for &trigger in &ANCHORS.triggers[&self.folded.bytes[found.clone()]] {
            match trigger {
                Trigger::Installer(index, sign) => {
                    let better = self.installer.is_none_or(|known| index < known);
                    if better && sign.may_occur_in(nearby) && sign.occurs_in(statement.0) {
                        self.installer = Some(index);
                    }
                }
                Trigger::Symptom(id)
                    if id.kind == Kind::Task
                        && in_heading
                        && CATALOGUE.symptoms[id.symptom].shows(id.pattern, || statement.0) =>
                {
                    self.pending.name_task(id, place, statement.1.split(" **").next().unwrap_or_default());
                }
                Trigger::Symptom(id) if id.kind == Kind::Task => {}
                _ if in_heading => {}
                Trigger::Mark(anchor) => {
                    let Some(mark) = structure::read(anchor, &self.window, self.cursor) else { continue };
                    if let Mark::Task(length) = mark {
                        self.heading_end = place.offset + length as u64;
                    }
                    self.pending.mark(&mark);
                }
                Trigger::Symptom(id) if !id.pattern.may_occur_in(nearby) || self.pending.repeats(id, place) => {}
                Trigger::Symptom(id) if CATALOGUE.symptoms[id.symptom].shows(id.pattern, || statement.0) => {
                    self.pending.add(id, place, || statement.1);
                }
                Trigger::Recovery(name, pattern) if pattern.may_occur_in(nearby) && pattern.occurs_in(statement.0) => {
                    self.pending.recovered(name, place)
                }
                _ => {}
            }
        }
    }
}
