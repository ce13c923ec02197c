//! Decides which matches count. A match is held until the log shows whether its task was ignored, retried or rescued.

use std::collections::{BTreeMap, HashMap};
use std::mem::take;

use indexmap::IndexMap;

use super::catalogue::{CATALOGUE, Kind, Level};
use super::structure::{Details, Mark};
use super::tally::{MOST_HOSTS, Match, PatternId, Place, Tally};
use super::{hosts, statement};

/// Looking for names is slow, and a message that repeats names the same few hosts.
const SEARCHES_FOR_HOSTS: u32 = 20_000;
/// Within this many bytes of a line, such a message is then looked at only once.
const REPETITION_GAP: u64 = 4096;

#[derive(Clone, Copy, Default, PartialEq)]
enum Source {
    #[default]
    Unknown,
    Host,
    Success,
    Failure,
}

#[derive(Default)]
pub struct PendingMatches {
    /// What the text since the last mark comes from, and on which host.
    source: Source,
    host: String,
    /// Set while the details of an Ansible result last.
    details: Option<Details>,
    in_task: bool,
    retrying: bool,
    /// Set while KubeKey's reason for a failure lasts.
    gave_up: bool,
    /// Matches in the current task's name, which count for a host that fails it and does not say why.
    task_name: BTreeMap<usize, (PatternId, Place, String)>,
    /// Matches since the last mark. In a task they are the prelude to its next result: retries and verbose output.
    loose: Tally,
    /// By host: this task's failures, which `...ignoring` may follow, and earlier ones, which may have been rescued.
    task_failures: IndexMap<String, Tally>,
    play_failures: HashMap<String, Tally>,
    counted: Tally,
    passed_over: Tally,
    recoveries: HashMap<&'static str, Place>,
    searches: BTreeMap<usize, u32>,
}

impl PendingMatches {
    /// Follows the text between two events.
    pub fn pass(&mut self, text: &str, from: usize, to: usize) {
        self.details.take_if(|details| !details.outlast(text.as_bytes(), from, to));
        if self.gave_up {
            self.gave_up = !["\n\n", "\n\r\n", "Process exited"].iter().any(|end| text[from..to].contains(end));
        }
    }

    /// Where a match at this point belongs.
    fn tally(&mut self) -> &mut Tally {
        match (self.source, self.task_failures.last_mut()) {
            (Source::Success, _) if self.details.is_some() => &mut self.passed_over,
            (Source::Failure, Some((_, failure))) => failure,
            _ => &mut self.loose,
        }
    }

    /// Whether a match here could add nothing, as in a log of one endless line that repeats itself.
    pub fn repeats(&mut self, id: PatternId, place: Place) -> bool {
        let settled = |seen: &Match| seen.last.line == place.line && place.offset - seen.last.offset < REPETITION_GAP;
        self.searches.get(&id.symptom) == Some(&SEARCHES_FOR_HOSTS)
            && self.tally().0.get(&id.symptom).is_some_and(settled)
    }

    pub fn add<'a>(&mut self, mut id: PatternId, place: Place, statement: impl Fn() -> &'a str) {
        let in_details = self.details.is_some();
        // A task that failed for good is not undone by good news from another host.
        let failed = in_details && self.source == Source::Failure;
        if failed && id.kind == Kind::Transient {
            id.kind = Kind::Lasting;
        }
        let searches = self.searches.entry(id.symptom).or_default();
        let search = *searches < SEARCHES_FOR_HOSTS;
        let fatal = failed || self.gave_up || (search || id.kind == Kind::Fatal) && statement::is_fatal(statement());
        if id.kind == Kind::Fatal && !fatal {
            return;
        }
        *searches += u32::from(search);
        let named = if search { hosts::named_in(statement()) } else { Vec::new() };
        let own = (in_details || self.source == Source::Host).then(|| self.host.clone());
        let matched = self.tally().note(id, place, fatal, statement);
        own.as_deref().into_iter().chain(named).for_each(|host| matched.add_host(host));
    }

    pub fn name_task(&mut self, id: PatternId, place: Place, name: &str) {
        self.task_name.entry(id.symptom).or_insert_with(|| (id, place, name.to_owned()));
    }

    pub fn recovered(&mut self, name: &'static str, place: Place) {
        self.recoveries.insert(name, place);
    }

    pub fn mark(&mut self, mark: &Mark<'_>) {
        (self.details, self.gave_up) = (None, false);
        self.source = Source::Unknown;
        let retrying = take(&mut self.retrying);
        match *mark {
            Mark::Task(_) => {
                // Where skipped tasks are hidden, as in kubespray, a task's name comes only after its retries.
                let retries = if retrying { take(&mut self.loose) } else { Tally::default() };
                self.end_task();
                self.task_name.clear();
                (self.loose, self.in_task) = (retries, true);
            }
            Mark::Retrying => (self.retrying, self.in_task) = (true, true),
            Mark::Result { host, failed, details } => {
                self.result(host, failed);
                self.details = details.then(Details::default);
            }
            Mark::Ignoring => {
                // The hosts of a loop report in any order, so the last to speak is not always the one that is meant.
                let own = self.task_failures.shift_remove(&self.host);
                let ignored = own.or_else(|| self.task_failures.pop().map(|(_, failure)| failure));
                self.passed_over.absorb(ignored.unwrap_or_default());
            }
            Mark::Recap { host, failed } => {
                self.end_task();
                let failures = self.play_failures.remove(host).unwrap_or_default();
                if failed { &mut self.counted } else { &mut self.passed_over }.absorb(failures);
            }
            Mark::GaveUp(host) => {
                self.mark(&Mark::Output(Some(host)));
                self.gave_up = true;
            }
            Mark::Output(host) => {
                self.end_task();
                self.task_name.clear();
                if let Some(host) = host {
                    self.speak(Source::Host, host);
                }
            }
        }
    }

    fn speak(&mut self, source: Source, host: &str) {
        self.source = source;
        host.clone_into(&mut self.host);
    }

    fn result(&mut self, host: &str, failed: bool) {
        self.speak(if failed { Source::Failure } else { Source::Success }, host);
        let mut prelude = take(&mut self.loose);
        if !self.in_task {
            self.counted.absorb(take(&mut prelude));
        }
        if !failed {
            return self.passed_over.absorb(prelude);
        }
        prelude.absorb(self.task_failures.shift_remove(host).unwrap_or_default());
        if self.task_failures.len() == MOST_HOSTS {
            self.end_task();
        }
        self.task_failures.insert(host.to_owned(), prelude);
    }

    fn end_task(&mut self) {
        self.in_task = false;
        self.counted.absorb(take(&mut self.loose));
        for (host, mut failure) in self.task_failures.drain(..) {
            let explains = |(&index, matched): (&usize, &Match)| {
                matched.fatal && CATALOGUE.symptoms[index].level <= Level::General
            };
            if !failure.0.iter().any(explains) {
                for (id, place, name) in self.task_name.values() {
                    failure.note(*id, *place, true, || name).add_host(&host);
                }
            }
            let room = self.play_failures.len() < MOST_HOSTS;
            if room { self.play_failures.entry(host).or_default() } else { &mut self.counted }.absorb(failure);
        }
    }

    /// The matches that count; and how many matches do not, with the line of the first.
    pub fn close(mut self) -> (BTreeMap<usize, Match>, Option<(u64, u64)>) {
        self.end_task();
        let mut unsettled: Vec<_> = self.play_failures.into_values().collect();
        unsettled.sort_by_key(|failure| failure.0.values().map(|matched| matched.first).min());
        unsettled.into_iter().for_each(|failure| self.counted.absorb(failure));
        let (cleared, counted) = self.counted.0.into_iter().partition(|(symptom, matched)| {
            let later = |name: &String| self.recoveries.get(name.as_str()).is_some_and(|&at| at > matched.last);
            matched.transient && CATALOGUE.symptoms[*symptom].cleared_by.iter().any(later)
        });
        self.passed_over.absorb(Tally(cleared));
        self.passed_over.0.retain(|&symptom, _| {
            matches!(CATALOGUE.symptoms[symptom].level, Level::Specific | Level::General | Level::Vague)
        });
        let passed_over = self.passed_over.0.values();
        let first = passed_over.clone().map(|matched| matched.first.line).min();
        (counted, first.map(|line| (passed_over.map(|matched| matched.lines).sum(), line)))
    }
}
