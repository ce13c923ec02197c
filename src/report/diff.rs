//! What changed between two JSON reports.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Write};

use indexmap::IndexMap;

use super::json::{Report, Row};
use super::screen::{BAD, DOUBTFUL, GOOD, STRONG, Screen};
use super::{names, reason_name};
use crate::model::{Language, Message, Reason, Status, msg, plural};

use crate::util::sanitize;

const MESSAGES_SHOWN: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    NewFailure,
    StillFailing,
    NoLongerChecked,
    NewWarning,
    Fixed,
}

impl Change {
    fn between(old: Option<&Row>, new: Option<&Row>) -> Option<Self> {
        let fails = |row: Option<&Row>| row.is_some_and(|row| matches!(row.status, Status::Fail | Status::Error));
        let warns = |row: Option<&Row>| row.is_some_and(|row| row.status == Status::Warn);
        let is_judged = |row: Option<&Row>| {
            row.is_some_and(|row| row.status != Status::Skip && row.reason != Some(Reason::Unverified))
        };
        match (fails(old), fails(new)) {
            (false, true) => Some(Self::NewFailure),
            (true, true) => Some(Self::StillFailing),
            (true, false) if is_judged(new) => Some(Self::Fixed),
            (true, false) => Some(Self::NoLongerChecked),
            _ if !warns(old) => warns(new).then_some(Self::NewWarning),
            _ if is_judged(old) && !is_judged(new) => Some(Self::NoLongerChecked),
            _ if is_judged(old) => (!warns(new)).then_some(Self::Fixed),
            _ => (warns(new) && is_judged(new)).then_some(Self::NewWarning),
        }
    }

    fn title(self) -> (Message, anstyle::Style) {
        match self {
            Self::NewFailure => (msg!("newly failing"), BAD),
            Self::StillFailing => (msg!("still failing"), BAD),
            Self::NoLongerChecked => (msg!("no longer checked"), DOUBTFUL),
            Self::NewWarning => (msg!("newly warning"), DOUBTFUL),
            Self::Fixed => (msg!("fixed"), GOOD),
        }
    }

    fn describe(self, old: Option<&Row>, new: Option<&Row>) -> Message {
        let said = |row: Option<&Row>| Message::verbatim(row.map_or("", |row| &row.message));
        let reason = |row: Option<&Row>| {
            row.and_then(|row| row.reason).map_or(msg!("not in the report"), |it| Message::verbatim(reason_name(it)))
        };
        let (before, now) = (said(old), said(new));
        match self {
            Self::Fixed if new.is_some_and(|row| row.status == Status::Warn) => msg!("now a warning: {now}", now),
            Self::Fixed => msg!("was: {before}", before),
            Self::NoLongerChecked => msg!("now {reason}; was: {before}", reason = reason(new), before),
            Self::NewFailure if old.is_none_or(|row| row.status == Status::Skip) => {
                msg!("{now} (before: {reason})", now, reason = reason(old))
            }
            _ => now,
        }
    }
}

/// For each check, its hosts and what to say of each.
type Section<'a> = IndexMap<&'a str, Vec<(&'a str, Message)>>;

pub struct Diff<'a> {
    sections: BTreeMap<Change, Section<'a>>,
    passes_not_repeated: usize,
    old: &'a Report<'a>,
    new: &'a Report<'a>,
}

impl<'a> Diff<'a> {
    pub fn between(old: &'a Report, new: &'a Report) -> Self {
        let key = |row: &'a Row| (&*row.host, &*row.check);
        let before: HashMap<_, _> = old.results.iter().map(|row| (key(row), row)).collect();
        let kept: HashSet<_> = new.results.iter().map(key).collect();
        let gone = || old.results.iter().filter(|row| !kept.contains(&key(row)));
        let current = new.results.iter().map(|row| (key(row), before.get(&key(row)).copied(), Some(row)));
        let mut sections: BTreeMap<Change, Section> = BTreeMap::new();
        for ((host, check), old, new) in current.chain(gone().map(|row| (key(row), Some(row), None))) {
            if let Some(change) = Change::between(old, new) {
                sections.entry(change).or_default().entry(check).or_default().push((host, change.describe(old, new)));
            }
        }
        Self { sections, passes_not_repeated: gone().filter(|row| row.status == Status::Pass).count(), old, new }
    }

    pub fn has_new_failures(&self) -> bool {
        self.sections.contains_key(&Change::NewFailure)
    }

    fn count(&self, change: Change) -> usize {
        self.sections.get(&change).map_or(0, |section| section.values().map(Vec::len).sum())
    }

    pub fn write(&self, language: Language, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
        let say = |message: Message| sanitize::line(message.render(language));
        for (change, section) in &self.sections {
            let (title, style) = change.title();
            writeln!(out, "{} ({})", screen.paint(style, &say(title).to_uppercase()), self.count(*change))?;
            for (check, entries) in section {
                let hosts = names::counted_list(&Vec::from_iter(entries.iter().map(|(host, _)| host)), 12);
                screen.write(
                    out,
                    "  ",
                    "      ",
                    &screen.paint(STRONG, &say(msg!("{checks} on {hosts}", checks = check, hosts))),
                )?;
                messages(entries).into_iter().try_for_each(|line| screen.write(out, "    ", "      ", &say(line)))?;
            }
            writeln!(out)?;
        }
        self.closing().into_iter().try_for_each(|line| screen.write(out, "", "  ", &say(line)))
    }

    fn closing(&self) -> Vec<Message> {
        let (old, new, mut lines) = (self.old, self.new, Vec::new());
        if old.profile != new.profile {
            lines.push(msg!("The profile changed from {old} to {new}.", old = old.profile, new = new.profile));
        }
        if self.passes_not_repeated > 0 {
            lines.push(plural!(
                self.passes_not_repeated,
                "The new run left out {count} result that had passed.",
                "The new run left out {count} results that had passed."
            ));
        }
        let totals = [Change::Fixed, Change::NewFailure, Change::StillFailing, Change::NoLongerChecked];
        lines.push(Message::join(
            totals.map(|it| msg!("{count} {change}", count = self.count(it), change = it.title().0)),
            ", ",
        ));
        let verdict = |report: &Report| if report.verdict == "ready" { msg!("ready") } else { msg!("not-ready") };
        let change = msg!("Verdict: {old} -> {new}", old = verdict(old), new = verdict(new));
        lines.push(if new.complete { change } else { msg!("{change} (incomplete)", change) });
        lines
    }
}

/// What to say of one check's hosts.
fn messages(entries: &[(&str, Message)]) -> Vec<Message> {
    let mut messages: IndexMap<&Message, Vec<&str>> = IndexMap::new();
    entries.iter().for_each(|(host, message)| messages.entry(message).or_default().push(host));
    let shown = messages.iter().take(MESSAGES_SHOWN).map(|(&message, hosts)| {
        Message::join((messages.len() > 1).then(|| names::list(hosts, 3)).into_iter().chain([message.clone()]), ": ")
    });
    let more: usize = messages.values().skip(MESSAGES_SHOWN).map(Vec::len).sum();
    shown.chain((more > 0).then(|| msg!("and {more} more", more))).collect()
}
