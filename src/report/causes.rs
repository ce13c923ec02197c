//! Results -> causes: each thing that is wrong once, with the hosts that have it.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};

use crate::facts::system::network::cluster_address;
use crate::model::{Reason, Status};
use crate::results::{CheckResult, HostResults, Results, Verdict};

/// A check with more causes than this has those merged that differ only in their figures.
const MANY_CAUSES: usize = 4;

/// In the order of the reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Failure,
    Error,
    Risk,
    InstallerRepairs,
    Unverified,
}

impl Severity {
    pub fn of(verdict: &Verdict) -> Option<Self> {
        match (verdict.status, verdict.reason) {
            (Status::Pass | Status::Skip, _) => None,
            (Status::Fail, _) => Some(Self::Failure),
            (Status::Error, _) => Some(Self::Error),
            (Status::Warn, Some(Reason::InstallerRepairs)) => Some(Self::InstallerRepairs),
            (Status::Warn, Some(Reason::Unverified)) => Some(Self::Unverified),
            (Status::Warn, _) => Some(Self::Risk),
        }
    }

    pub fn status(self) -> &'static str {
        match self {
            Self::Failure => "fail",
            Self::Error => "error",
            _ => "warn",
        }
    }

    /// What the status alone does not say.
    pub fn remark(self) -> Option<&'static str> {
        match self {
            Self::Failure | Self::Risk => None,
            Self::Error => Some("could not be checked"),
            Self::InstallerRepairs => Some("the installer repairs this"),
            Self::Unverified => Some("unverified"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub host: &'a HostResults,
    pub finding: &'a CheckResult,
}

#[derive(Clone)]
pub struct Cause<'a> {
    pub severity: Severity,
    /// One, unless a single error cost several checks their facts.
    pub checks: Vec<&'static str>,
    /// With `<node>` and `<address>` where the hosts differ. `None` when they differ in more than that.
    pub message: Option<String>,
    /// The first such result of each host, in the hosts' order.
    pub members: Vec<Member<'a>>,
    /// The checks that it kept from running.
    pub blocked: Vec<&'static str>,
}

impl<'a> Cause<'a> {
    pub fn hosts(&self) -> Vec<&'a str> {
        self.members.iter().map(|member| member.host.name.as_str()).collect()
    }

    pub fn headline(&self) -> &str {
        self.message.as_deref().unwrap_or(&self.members[0].finding.verdict.message)
    }

    /// Each distinct value of one part of the verdict, with the hosts that have it.
    pub fn variants<T: Hash + Eq>(&self, part: impl Fn(&'a Verdict) -> Option<T>) -> IndexMap<T, Vec<&'a str>> {
        let mut variants: IndexMap<T, Vec<&str>> = IndexMap::new();
        for Member { host, finding } in &self.members {
            if let Some(value) = part(&finding.verdict) {
                variants.entry(value).or_default().push(&host.name);
            }
        }
        variants
    }
}

/// A result that is not fine, and its message without what only names the host.
struct Entry<'a> {
    member: Member<'a>,
    kind: Kind,
    general: Cow<'a, str>,
}

/// The check is left out for a fact that was missing, since one such error runs through many checks.
type Kind = (Severity, Option<&'static str>);

pub fn find<'a>(results: &'a Results) -> Vec<Cause<'a>> {
    let entries = entries(results);
    let mut wordings: HashMap<Kind, IndexSet<&str>> = HashMap::new();
    for entry in &entries {
        wordings.entry(entry.kind).or_default().insert(&entry.general);
    }
    let mut groups: IndexMap<(Kind, Cow<str>), Vec<&Entry>> = IndexMap::new();
    for entry in &entries {
        let wording = match wordings[&entry.kind].len() {
            ..=MANY_CAUSES => Cow::from(&*entry.general),
            _ => entry.general.replace(|c: char| c.is_ascii_digit(), "").into(),
        };
        groups.entry((entry.kind, wording)).or_default().push(entry);
    }
    let mut causes: Vec<Cause> = groups.values().map(|group| cause(group)).collect();
    let position: HashMap<&str, usize> = results.checks.iter().map(|check| check.id.as_str()).zip(0..).collect();
    causes.sort_by_key(|cause| (cause.severity, position.get(cause.checks[0]), Reverse(cause.members.len())));
    causes
}

fn entries<'a>(results: &'a Results) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    // A message that several hosts share is about something else than each of them, even if it names one.
    let mut is_shared: HashMap<&str, (&str, bool)> = HashMap::new();
    for (host, finding) in results.all() {
        let Some(severity) = Severity::of(&finding.verdict) else { continue };
        let is_missing_fact = severity == Severity::Error && finding.verdict.remedy.is_none();
        let (kind, message) = ((severity, (!is_missing_fact).then_some(finding.check)), &finding.verdict.message);
        let (first, shared) = is_shared.entry(message).or_insert((&host.name, false));
        *shared |= *first != host.name;
        entries.push(Entry { member: Member { host, finding }, kind, general: message.into() });
    }
    for of_host in entries.chunk_by_mut(|one, next| std::ptr::eq(one.member.host, next.member.host)) {
        let own = own_words(results, of_host[0].member.host);
        for entry in of_host.iter_mut().filter(|entry| !is_shared[&*entry.general].1) {
            for (word, stand_in) in &own {
                entry.general = replace_word(&entry.general, word, stand_in).into();
            }
        }
    }
    entries
}

fn own_words(results: &Results, host: &HostResults) -> Vec<(String, &'static str)> {
    let Some(index) = host.node else { return Vec::new() };
    let (plan, facts) = (&results.snapshot.plan.nodes[index], results.snapshot.nodes[index].as_ref());
    let address = cluster_address(plan, facts.map(|facts| &facts.readings));
    vec![(host.name.clone(), "<node>"), (plan.login.address.clone(), "<address>"), (address, "<address>")]
}

/// `node1` is not in `node10`, nor `10.0.0.1` in `10.0.0.1.nip.io`.
fn replace_word(text: &str, word: &str, stand_in: &str) -> String {
    let joins = |c: char| c.is_alphanumeric() || "-_<>".contains(c);
    let (mut replaced, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(word).filter(|_| !word.is_empty()) {
        let (before, after) = (&text[..start], &text[start + word.len()..]);
        if !before.ends_with(|c| joins(c) || c == '.') && !after.strip_prefix('.').unwrap_or(after).starts_with(joins) {
            replaced.extend([&text[done..start], stand_in]);
            done = start + word.len();
        }
    }
    replaced + &text[done..]
}

fn cause<'a>(group: &[&Entry<'a>]) -> Cause<'a> {
    let first = group[0];
    let checks: IndexSet<&str> = group.iter().map(|entry| entry.member.finding.check).collect();
    let mut members: Vec<Member> = group.iter().map(|entry| entry.member).collect();
    members.dedup_by(|next, one| std::ptr::eq(one.host, next.host));
    let exact = &first.member.finding.verdict.message;
    let message = if group.iter().all(|entry| entry.member.finding.verdict.message == *exact) {
        Some(exact.clone())
    } else {
        group.iter().all(|entry| entry.general == first.general).then(|| first.general.to_string())
    };
    let blocked_by = |&Member { host, finding }: &Member<'a>| {
        host.results.iter().filter(move |other| other.blocked_by == Some(finding.check)).map(|other| other.check)
    };
    let blocked: IndexSet<&str> = members.iter().flat_map(blocked_by).collect();
    Cause { severity: first.kind.0, checks: Vec::from_iter(checks), message, members, blocked: Vec::from_iter(blocked) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::testing::{Sample, blocked, found};

    /// Each cause as `message @ hosts`.
    fn outline(sample: &Sample, findings: Vec<(usize, CheckResult)>) -> Vec<String> {
        let results = sample.results(findings);
        let line = |cause: &Cause| format!("{} @ {}", cause.message.as_deref().unwrap_or("?"), cause.hosts().join(" "));
        find(&results).iter().map(line).collect()
    }

    fn failing(messages: &[&str]) -> Vec<(usize, CheckResult)> {
        (0..).zip(messages.iter().map(|message| found("a.a", Verdict::fail(*message, "cure")))).collect()
    }

    #[test]
    fn a_hosts_own_name_and_address_do_not_part_it_from_the_others() {
        let messages = ["n1 (10.0.0.1:22) is shut.", "n2 (10.0.0.2:22) is shut.", "n30 (10.0.0.30:22) is shut."];
        assert_eq!(
            outline(&Sample::of(3), failing(&messages)),
            ["<node> (<address>:22) is shut. @ n1 n2", "n30 (10.0.0.30:22) is shut. @ n3"]
        );
        assert_eq!(outline(&Sample::of(3), failing(&["n1 is gone"; 3])), ["n1 is gone @ n1 n2 n3"]);
    }

    #[test]
    fn figures_part_causes_only_while_there_are_few() {
        let messages = ["41 s late", "52 s late", "163 s late", "74 s late", "85 s late", "3 s early"];
        assert_eq!(outline(&Sample::of(6), failing(&messages[..2])).len(), 2);
        assert_eq!(outline(&Sample::of(6), failing(&messages)), ["? @ n1 n2 n3 n4 n5", "3 s early @ n6"]);
    }

    #[test]
    fn failures_lead_and_carry_what_they_block_and_one_error_is_told_once() {
        let lost = || Verdict::new(Status::Error, Some(Reason::Unverified), "the link dropped");
        let sample = Sample::of(2);
        let results = sample.results(vec![
            (0, found("a.a", Verdict::risk("ill", "rest"))),
            (0, found("b.b", lost())),
            (0, found("c.c", lost())),
            (1, found("b.b", Verdict::fail("dead", "revive"))),
            (1, blocked("c.c", "b.b")),
        ]);
        let seen: Vec<_> =
            find(&results).into_iter().map(|c| (c.severity, c.checks, c.members.len(), c.blocked)).collect();
        let expected = [
            (Severity::Failure, vec!["b.b"], 1, vec!["c.c"]),
            (Severity::Error, vec!["b.b", "c.c"], 1, vec![]),
            (Severity::Risk, vec!["a.a"], 1, vec![]),
        ];
        assert_eq!(seen, expected);
    }
}
