//! The run in a few sentences, shared by the terminal and the HTML page.

use indexmap::IndexSet;

use super::causes::{Cause, Severity};
use super::names;
use crate::model::{Grade, Id, Message, Status, msg, plural};
use crate::results::{CheckResult, HostResults, Results};

pub struct Summary {
    pub verdict: Message,
    /// Something was judged, and nothing of it blocks.
    pub is_good: bool,
    /// What was found, and on how many nodes.
    pub findings: Message,
    /// What ran, as a sentence.
    pub extent: Message,
    /// What this run does not vouch for: a label, and what falls under it.
    pub gaps: Vec<(Message, Message)>,
}

impl Summary {
    pub fn of(results: &Results, causes: &[Cause]) -> Self {
        let verdict = match (results.snapshot.interrupted, results.is_ready()) {
            (true, _) => msg!("INTERRUPTED"),
            (false, true) if results.judged_nothing() => msg!("NOTHING CHECKED"),
            (false, true) => msg!("READY"),
            (false, false) => msg!("NOT READY"),
        };
        let is_good = results.is_ready() && !results.judged_nothing();
        Self { verdict, is_good, findings: findings(results, causes), extent: extent(results), gaps: gaps(results) }
    }
}

fn nodes<'a>(results: &'a Results) -> impl Iterator<Item = &'a HostResults> {
    results.hosts.iter().filter(|host| host.node.is_some_and(|index| results.snapshot.nodes[index].is_some()))
}

fn findings(results: &Results, causes: &[Cause]) -> Message {
    if results.judged_nothing() {
        return msg!("nothing was judged, since every selected check was skipped");
    }
    let count =
        |status| Some(causes.iter().filter(|it| it.severity.status() == status).count()).filter(|count| *count > 0);
    let kinds = [
        count("fail").map(|count| plural!(count, "{count} failure", "{count} failures")),
        count("error").map(|count| plural!(count, "{count} error", "{count} errors")),
        count("warn").map(|count| plural!(count, "{count} warning", "{count} warnings")),
    ];
    let mut found = kinds
        .iter()
        .flatten()
        .cloned()
        .reduce(|first, second| msg!("{first}, {second}", first, second))
        .unwrap_or(msg!("nothing wrong found"));
    if results.snapshot.selection.strict && causes.iter().any(|cause| cause.severity >= Severity::Risk) {
        found = msg!("{found} (--strict)", found);
    }
    let affected = nodes(results).filter(|host| host.results.iter().any(|result| results.blocks(result))).count();
    match (affected, nodes(results).count()) {
        (_, 0) => found,
        (0, all) if causes.is_empty() => msg!("nothing wrong found on {nodes}", nodes = names::nodes(all)),
        (0, _) if results.is_ready() => msg!("{found}; nothing found blocks the install", found),
        (0, _) => found,
        (affected, all) => msg!("{found}; {affected} of {nodes} not ready", found, affected, nodes = names::nodes(all)),
    }
}

fn extent(results: &Results) -> Message {
    let (snapshot, name) = (results.snapshot, &results.snapshot.plan.profile.name);
    let passed = results.all().filter(|(_, result)| result.verdict.status == Status::Pass).count();
    let recognised = snapshot.selection.recognised.as_ref().map(|what| msg!("{name} (for {what})", name, what));
    msg!(
        "Ran {checks} on {nodes} in {seconds} s, profile {profile}; {results} passed.",
        checks = names::checks(results.checks.len()),
        nodes = names::nodes(snapshot.nodes.iter().flatten().count()),
        seconds = format!("{:.1}", snapshot.seconds),
        profile = recognised.unwrap_or_else(|| Message::verbatim(name)),
        results = plural!(passed, "{count} result", "{count} results"),
    )
}

fn gaps(results: &Results) -> Vec<(Message, Message)> {
    let describe = |wanted: &[Grade]| {
        let is_wanted = |result: &&CheckResult| result.verdict.findings.iter().any(|it| wanted.contains(&it.grade));
        let hosts = results.hosts.iter().filter(|host| host.results.iter().any(|result| is_wanted(&result)));
        let hosts: Vec<&str> = hosts.map(|host| host.name.as_str()).collect();
        let findings = results.all().map(|(_, result)| result).filter(is_wanted);
        let checks: IndexSet<&str> = findings.map(|result| result.check).collect();
        // Each failure has already said what it blocks.
        let checks = match checks.len() {
            count @ 4.. if wanted == [Grade::Blocked] => names::checks(count),
            _ => Message::some_of(checks, 8),
        };
        (!hosts.is_empty()).then(|| msg!("{checks} on {hosts}", checks, hosts = names::counted_list(&hosts, 4)))
    };
    let gaps = [
        (msg!("Unverified:"), describe(&[Grade::Unknown, Grade::Unverified])),
        (msg!("Unverified until a failure is fixed:"), describe(&[Grade::Blocked])),
        (msg!("Waived:"), describe(&[Grade::Waived])),
        (msg!("Left out:"), left_out(results)),
        (msg!("Not checked:"), beyond_reach(results)),
    ];
    gaps.into_iter().filter_map(|(label, text)| Some((label, msg!("{text}.", text = text?)))).collect()
}

fn any_of<const N: usize>(parts: [Option<Message>; N]) -> Option<Message> {
    parts.iter().any(Option::is_some).then(|| Message::join(parts.iter().flatten(), "; "))
}

fn left_out(results: &Results) -> Option<Message> {
    let (selection, plan) = (&results.snapshot.selection, &results.snapshot.plan);
    let hosts = plan.nodes.iter().filter(|node| !node.in_scope).count();
    let members = plan.nodes.iter().filter(|node| node.in_scope && node.has_joined).count();
    any_of([
        (members > 0).then(|| {
            plural!(
                members,
                "the state of {count} member that --adding only reads",
                "the state of {count} members that --adding only reads"
            )
        }),
        (hosts > 0).then(|| plural!(hosts, "{count} host outside --limit", "{count} hosts outside --limit")),
        (!selection.only.is_empty()).then(|| msg!("every check but {checks}", checks = selection.only.join(", "))),
        (!selection.skip.is_empty()).then(|| Message::verbatim(selection.skip.join(", "))),
    ])
}

/// What lay outside the run, and the flag that would bring it in.
fn beyond_reach(results: &Results) -> Option<Message> {
    let (selection, plan) = (&results.snapshot.selection, &results.snapshot.plan);
    let release = match plan.takes_no_tree {
        true => msg!("the installer's own release, which this profile cannot read"),
        false => msg!("the installer's own release, with all that it downloads (--installer-dir DIR)"),
    };
    let bundle = selection.bundles.is_empty().then(|| msg!("the offline bundle (--bundle PATH)"));
    // A snapshot of a release that had neither flag says nothing of them.
    any_of([plan.tree.is_none().then_some(release), bundle]).filter(|_| selection.includes(Id::DownloadFiles))
}
