//! Findings -> causes: each thing that is wrong once, with the hosts that have it.

mod effects;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};

use super::names;
use crate::facts::system::network::cluster_address;
use crate::model::{Code, Finding, Grade, Message, msg};
use crate::results::{CONTROL, CheckResult, HostResults, Results, Verdict};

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
    pub fn of(finding: &Finding) -> Option<Self> {
        match finding.grade {
            Grade::Fail => Some(Self::Failure),
            Grade::Unknown => Some(Self::Error),
            Grade::Risk => Some(Self::Risk),
            Grade::Repaired => Some(Self::InstallerRepairs),
            Grade::Unverified => Some(Self::Unverified),
            Grade::Blocked | Grade::Waived | Grade::Pass | Grade::NotApplicable => None,
        }
    }

    pub fn status(self) -> &'static str {
        match self {
            Self::Failure => "fail",
            Self::Error => "error",
            _ => "warn",
        }
    }

    /// As people read it.
    pub fn label(self) -> Message {
        match self {
            Self::Failure => msg!("FAIL"),
            Self::Error => msg!("ERROR"),
            _ => msg!("WARN"),
        }
    }

    /// What the status alone does not say.
    pub fn remark(self) -> Option<Message> {
        match self {
            Self::Failure | Self::Risk => None,
            Self::Error => Some(msg!("could not be checked")),
            Self::InstallerRepairs => Some(msg!("the installer repairs this")),
            Self::Unverified => Some(msg!("unverified")),
        }
    }
}

/// One finding on one host.
#[derive(Clone)]
pub struct Member<'a> {
    pub host: &'a HostResults,
    /// The result that the finding is part of.
    pub result: &'a CheckResult,
    /// The finding alone, as text.
    pub verdict: Cow<'a, Verdict>,
}

#[derive(Clone)]
pub struct Cause<'a> {
    pub severity: Severity,
    pub code: Code,
    pub subject: &'a str,
    /// Several when they see the same fault, or miss the same fact.
    pub checks: Vec<&'static str>,
    /// With `<node>` and `<address>` where the hosts differ. `None` when they differ in more than that.
    pub message: Option<String>,
    /// In the hosts' order.
    pub members: Vec<Member<'a>>,
    /// The checks that it kept from running.
    pub blocked: Vec<&'static str>,
    /// What else was found, and will go when this is mended.
    pub effects: Vec<Self>,
}

impl<'a> Cause<'a> {
    pub fn hosts(&self) -> Vec<&'a str> {
        self.variants(|_| Some(())).into_values().next().unwrap_or_default()
    }

    /// Its own, then those of its effects.
    pub fn all_members(&self) -> impl Iterator<Item = &Member<'a>> {
        self.members.iter().chain(self.effects.iter().flat_map(|effect| &effect.members))
    }

    /// Each distinct remedy, with its hosts. Where several checks see the fault, the first that has one knows best.
    pub fn remedies(&self) -> IndexMap<&str, Vec<&'a str>> {
        let with_remedy = || self.members.iter().filter_map(|it| Some((it, it.verdict.remedy.as_deref()?)));
        let mut remedies: IndexMap<&str, Vec<&str>> = IndexMap::new();
        let first = self.checks.iter().find(|check| with_remedy().any(|(member, _)| member.result.check == **check));
        let has_own: HashSet<&str> =
            with_remedy().filter(|(it, _)| Some(&it.result.check) == first).map(|(it, _)| &*it.host.name).collect();
        for (member, remedy) in with_remedy() {
            if Some(&member.result.check) == first || !has_own.contains(&*member.host.name) {
                remedies.entry(remedy).or_default().push(&member.host.name);
            }
        }
        remedies.values_mut().for_each(Vec::dedup);
        remedies
    }

    pub fn headline(&self) -> &str {
        self.message.as_deref().unwrap_or(&self.members[0].verdict.message)
    }

    /// `swap.active on n1, n2`
    fn place(&self, hosts_shown: usize) -> Message {
        let (checks, hosts) = (Message::some_of(&self.checks, 3), names::counted_list(&self.hosts(), hosts_shown));
        msg!("{checks} on {hosts}", checks, hosts)
    }

    /// Its checks and hosts, and what the status alone does not say.
    pub fn heading(&self, hosts_shown: usize) -> Message {
        let place = self.place(hosts_shown);
        self.severity.remark().map_or(place.clone(), |remark| msg!("{place} ({remark})", place, remark))
    }

    /// Its line beneath the cause whose effect it is.
    pub fn as_effect(&self, hosts_shown: usize) -> Message {
        msg!("Also seen as {place}: {message}", place = self.place(hosts_shown), message = self.headline())
    }

    /// Each distinct value of one part of the findings, with the hosts that have it.
    pub fn variants<'s, T: Hash + Eq>(&'s self, part: impl Fn(&'s Verdict) -> Option<T>) -> IndexMap<T, Vec<&'a str>> {
        let mut variants: IndexMap<T, Vec<&str>> = IndexMap::new();
        for Member { host, verdict, .. } in &self.members {
            if let Some(value) = part(verdict) {
                variants.entry(value).or_default().push(&host.name);
            }
        }
        variants.values_mut().for_each(Vec::dedup);
        variants
    }
}

/// In the order in which to fix them: the gravest first, and then as the catalogue has its checks.
pub fn find<'a>(results: &'a Results) -> Vec<Cause<'a>> {
    let mut groups: IndexMap<(Severity, Code, &str), Vec<Member>> = IndexMap::new();
    for (host, result) in results.all() {
        for finding in &result.verdict.findings {
            let (Some(severity), Some(code)) = (Severity::of(finding), finding.code) else { continue };
            // All missing facts have one code, so the kind of message tells them apart.
            let subject = if code == Code::FACT_MISSING { finding.message.kind() } else { &finding.subject };
            let member = Member { host, result, verdict: result.verdict.of_one(finding, results.language) };
            groups.entry((severity, code, subject)).or_default().push(member);
        }
    }
    let mut causes: Vec<_> = groups.into_iter().map(|(key, group)| cause(results, key, group)).collect();
    let position: HashMap<&str, usize> = results.checks.iter().map(|check| check.id.as_str()).zip(0..).collect();
    causes.iter_mut().for_each(|cause| cause.checks.sort_by_key(|check| position.get(check)));
    causes.sort_by_key(|cause| (cause.severity, position.get(cause.checks[0]), Reverse(cause.members.len())));
    effects::fold(causes)
}

fn cause<'a>(
    results: &Results,
    (severity, code, subject): (Severity, Code, &'a str),
    members: Vec<Member<'a>>,
) -> Cause<'a> {
    let checks: IndexSet<&str> = members.iter().map(|member| member.result.check).collect();
    let blocked_by = |&Member { host, result, .. }: &Member<'a>| {
        // A failure on the control machine blocks checks on every host.
        let hosts = if host.name == CONTROL { &results.hosts[..] } else { std::slice::from_ref(host) };
        let others = hosts.iter().flat_map(|host| &host.results);
        others.filter(move |other| other.blocked_by == Some(result.check)).map(|other| other.check)
    };
    let blocked: IndexSet<&str> =
        members.iter().filter(|_| severity == Severity::Failure).flat_map(blocked_by).collect();
    let message = common_message(results, &members);
    let (checks, blocked) = (Vec::from_iter(checks), Vec::from_iter(blocked));
    Cause { severity, code, subject, checks, message, members, blocked, effects: Vec::new() }
}

/// One line that can stand for all, if they differ in no more than each host's own name and address.
fn common_message(results: &Results, members: &[Member]) -> Option<String> {
    let exact = &members[0].verdict.message;
    if members.iter().all(|member| member.verdict.message == *exact || member.result.check != members[0].result.check) {
        return Some(exact.clone());
    }
    let general = |member: &Member| {
        let own = own_words(results, member.host);
        own.iter()
            .fold(member.verdict.message.clone(), |text, (word, placeholder)| replace_word(&text, word, placeholder))
    };
    Some(general(&members[0])).filter(|first| members[1..].iter().all(|member| general(member) == *first))
}

fn own_words(results: &Results, host: &HostResults) -> Vec<(String, &'static str)> {
    let Some(index) = host.node else { return Vec::new() };
    let (plan, facts) = (&results.snapshot.plan.nodes[index], results.snapshot.nodes[index].as_ref());
    let address = cluster_address(plan, facts.map(|facts| &facts.readings));
    vec![(host.name.clone(), "<node>"), (plan.login.address.clone(), "<address>"), (address, "<address>")]
}

/// `node1` is not in `node10`, nor `10.0.0.1` in `10.0.0.1.nip.io`.
fn replace_word(text: &str, word: &str, placeholder: &str) -> String {
    let joins = |c: char| c.is_alphanumeric() || "-_<>".contains(c);
    let (mut replaced, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(word).filter(|_| !word.is_empty()) {
        let (before, after) = (&text[..start], &text[start + word.len()..]);
        if !before.ends_with(|c| joins(c) || c == '.') && !after.strip_prefix('.').unwrap_or(after).starts_with(joins) {
            replaced.extend([&text[done..start], placeholder]);
            done = start + word.len();
        }
    }
    replaced + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Findings, Missing, msg};
    use crate::report::testing::{Sample, blocked, fail, found};

    /// Each cause as `checks: message @ hosts`.
    fn outline(findings: Vec<(usize, CheckResult)>) -> Vec<String> {
        let sample = Sample::of(3);
        let line = |cause: &Cause| {
            let message = cause.message.as_deref().unwrap_or("?");
            format!("{}: {message} @ {}", cause.checks.join(" "), cause.hosts().join(" "))
        };
        find(&sample.results(findings)).iter().map(line).collect()
    }

    fn failing(messages: &[&str]) -> Vec<(usize, CheckResult)> {
        (0..).zip(messages.iter().map(|message| found("a.a", fail("a-fault", message, "cure")))).collect()
    }

    #[test]
    fn one_code_is_one_cause_whatever_the_words() {
        let shut = ["n1 (10.0.0.1:22) is shut.", "n2 (10.0.0.2:22) is shut.", "n30 (10.0.0.30:22) is shut."];
        assert_eq!(outline(failing(&shut[..2])), ["a.a: <node> (<address>:22) is shut. @ n1 n2"]);
        assert_eq!(outline(failing(&shut)), ["a.a: ? @ n1 n2 n3"]);
        assert_eq!(outline(failing(&["n1 is gone"; 3])), ["a.a: n1 is gone @ n1 n2 n3"]);
    }

    #[test]
    fn two_faults_of_one_check_are_two_causes_and_one_fault_of_two_checks_is_one() {
        let dead = |name: &str| fail("mirror-dead", &format!("{name} is dead"), "revive").about(name);
        let findings = vec![(0, found("a.a", vec![dead("base"), dead("extra")])), (1, found("b.b", dead("base")))];
        assert_eq!(outline(findings), ["a.a b.b: base is dead @ n1 n2", "a.a: extra is dead @ n1"]);
    }

    #[test]
    fn failures_lead_and_carry_what_they_block_and_a_missing_fact_is_told_once_even_beside_a_failure() {
        let lost = || Finding::from(Missing::new(msg!("the link dropped")));
        let sample = Sample::of(2);
        let results = sample.results(vec![
            (0, found("a.a", fail("ill-health", "ill", "rest").fails_only_if(false))),
            (0, found("b.b", lost())),
            (0, found("c.c", lost())),
            (1, found("b.b", Findings::from(vec![fail("no-life", "dead", "revive"), lost()]))),
            (1, blocked("c.c", "b.b")),
        ]);
        let seen: Vec<_> = find(&results).into_iter().map(|c| (c.severity, c.hosts(), c.checks, c.blocked)).collect();
        let expected = [
            (Severity::Failure, vec!["n2"], vec!["b.b"], vec!["c.c"]),
            (Severity::Error, vec!["n1", "n2"], vec!["b.b", "c.c"], vec![]),
            (Severity::Risk, vec!["n1"], vec!["a.a"], vec![]),
        ];
        assert_eq!(seen, expected);
    }

    #[test]
    fn a_failure_on_the_control_machine_carries_what_it_blocks_on_the_nodes() {
        let sample = Sample::of(2);
        let mut results =
            sample.results(vec![(0, found("a.a", fail("no-role", "none", "add"))), (1, blocked("b.b", "a.a"))]);
        results.hosts[0].name = CONTROL.to_owned();
        results.hosts[0].node = None;
        assert_eq!(find(&results)[0].blocked, ["b.b"]);
    }
}
