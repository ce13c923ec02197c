//! What changed between two JSON reports.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Write};

use indexmap::IndexMap;

use super::json::{Report, Row};
use super::screen::{BAD, DOUBTFUL, GOOD, STRONG, Screen};
use super::{names, reason_name};
use crate::model::{Reason, Status};
use crate::util::humanize::counted;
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

    fn title(self) -> (&'static str, anstyle::Style) {
        match self {
            Self::NewFailure => ("newly failing", BAD),
            Self::StillFailing => ("still failing", BAD),
            Self::NoLongerChecked => ("no longer checked", DOUBTFUL),
            Self::NewWarning => ("newly warning", DOUBTFUL),
            Self::Fixed => ("fixed", GOOD),
        }
    }

    fn describe(self, old: Option<&Row>, new: Option<&Row>) -> String {
        let said = |row: Option<&Row>| row.map(|row| row.message.to_string()).unwrap_or_default();
        let reason = |row: Option<&Row>| row.and_then(|row| row.reason).map_or("not in the report", reason_name);
        match self {
            Self::Fixed if new.is_some_and(|row| row.status == Status::Warn) => format!("now a warning: {}", said(new)),
            Self::Fixed => format!("was: {}", said(old)),
            Self::NoLongerChecked => format!("now {}; was: {}", reason(new), said(old)),
            Self::NewFailure if old.is_none_or(|row| row.status == Status::Skip) => {
                format!("{} (before: {})", said(new), reason(old))
            }
            _ => said(new),
        }
    }
}

/// For each check, its hosts and what to say of each.
type Section<'a> = IndexMap<&'a str, Vec<(&'a str, String)>>;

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

    pub fn write(&self, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
        for (change, section) in &self.sections {
            let (title, style) = change.title();
            writeln!(out, "{} ({})", screen.paint(style, &title.to_uppercase()), self.count(*change))?;
            section.iter().try_for_each(|(check, entries)| write_check(check, entries, screen, out))?;
            writeln!(out)?;
        }
        let (old, new) = (self.old, self.new);
        let mut lines = Vec::new();
        if old.profile != new.profile {
            lines.push(format!("The profile changed from {} to {}.", old.profile, new.profile));
        }
        if self.passes_not_repeated > 0 {
            lines
                .push(format!("The new run left out {} that had passed.", counted(self.passes_not_repeated, "result")));
        }
        let totals = [Change::Fixed, Change::NewFailure, Change::StillFailing, Change::NoLongerChecked];
        lines.push(totals.map(|change| format!("{} {}", self.count(change), change.title().0)).join(", "));
        lines.push(format!(
            "Verdict: {} -> {}{}",
            old.verdict,
            new.verdict,
            if new.complete { "" } else { " (incomplete)" }
        ));
        lines.into_iter().try_for_each(|line| screen.write(out, "", "  ", &sanitize::line(line)))
    }
}

fn write_check(check: &str, entries: &[(&str, String)], screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let hosts: Vec<&str> = entries.iter().map(|(host, _)| *host).collect();
    let check = screen.paint(STRONG, &sanitize::line(check));
    screen.write(out, "  ", "      ", &format!("{check} on {}", sanitize::line(names::counted_list(&hosts, 12))))?;
    let mut messages: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for (host, message) in entries {
        messages.entry(message).or_default().push(host);
    }
    for (message, hosts) in messages.iter().take(MESSAGES_SHOWN) {
        let owner = if messages.len() > 1 { format!("{}: ", names::list(hosts, 3)) } else { String::new() };
        screen.write(out, "    ", "      ", &sanitize::line(owner + message))?;
    }
    match messages.values().skip(MESSAGES_SHOWN).map(Vec::len).sum() {
        0 => Ok(()),
        more => writeln!(out, "    and {more} more"),
    }
}
