//! The run in a few sentences, shared by the terminal and the HTML page.

use indexmap::IndexSet;

use super::causes::{Cause, Severity};
use super::names;
use crate::model::{Grade, Id, Status};
use crate::results::{CheckResult, HostResults, Results};
use crate::util::humanize::{counted, some_of};
use crate::util::sanitize;

pub struct Summary {
    pub verdict: &'static str,
    /// What was found, and on how many nodes.
    pub findings: String,
    /// What ran.
    pub extent: String,
    /// What this run does not vouch for: a label, and what falls under it.
    pub gaps: Vec<(&'static str, String)>,
}

impl Summary {
    pub fn of(results: &Results, causes: &[Cause]) -> Self {
        let verdict = match (results.snapshot.interrupted, results.is_ready()) {
            (true, _) => "INTERRUPTED",
            (false, true) => "READY",
            (false, false) => "NOT READY",
        };
        Self { verdict, findings: findings(results, causes), extent: extent(results), gaps: gaps(results) }
    }
}

fn nodes<'a>(results: &'a Results) -> impl Iterator<Item = &'a HostResults> {
    results.hosts.iter().filter(|host| host.node.is_some_and(|index| results.snapshot.nodes[index].is_some()))
}

fn findings(results: &Results, causes: &[Cause]) -> String {
    let count = |status: &str| causes.iter().filter(|cause| cause.severity.status() == status).count();
    let kinds = [(count("fail"), "failure"), (count("error"), "error"), (count("warn"), "warning")];
    let kinds = kinds.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun));
    let mut text = some_of(kinds, 3);
    if results.all().all(|(_, result)| result.verdict.status == Status::Skip) {
        return "nothing was judged, since every selected check was skipped".into();
    } else if text.is_empty() {
        text += "nothing wrong found";
    } else if results.snapshot.selection.strict && causes.iter().any(|cause| cause.severity >= Severity::Risk) {
        text += " (--strict)";
    }
    let affected = nodes(results).filter(|host| host.results.iter().any(|result| results.blocks(result))).count();
    match (affected, nodes(results).count()) {
        (_, 0) => text,
        (0, all) if causes.is_empty() => format!("{text} on {}", counted(all, "node")),
        (0, _) if results.is_ready() => format!("{text}; nothing found blocks the install"),
        (0, _) => text,
        (affected, all) => format!("{text}; {affected} of {} not ready", counted(all, "node")),
    }
}

fn extent(results: &Results) -> String {
    let passed = results.all().filter(|(_, result)| result.verdict.status == Status::Pass).count();
    let recognised = results.snapshot.selection.recognised.as_ref().map(|what| format!(" (for {what})"));
    let recognised = recognised.unwrap_or_default();
    let text = format!(
        "{} on {} in {:.1} s, profile {}{recognised}; {} passed",
        counted(results.checks.len(), "check"),
        counted(results.snapshot.nodes.iter().flatten().count(), "node"),
        results.snapshot.seconds,
        results.snapshot.plan.profile.name,
        counted(passed, "result"),
    );
    sanitize::line(text)
}

fn gaps(results: &Results) -> Vec<(&'static str, String)> {
    let describe = |wanted: &[Grade]| {
        let is_wanted = |result: &&CheckResult| result.verdict.findings.iter().any(|it| wanted.contains(&it.grade));
        let hosts = results.hosts.iter().filter(|host| host.results.iter().any(|result| is_wanted(&result)));
        let hosts: Vec<&str> = hosts.map(|host| host.name.as_str()).collect();
        let findings = results.all().map(|(_, result)| result).filter(is_wanted);
        let checks: IndexSet<&str> = findings.map(|result| result.check).collect();
        // Each failure has already said what it blocks.
        let checks = match checks.len() {
            count @ 4.. if wanted == [Grade::Blocked] => counted(count, "check"),
            _ => some_of(checks, 8),
        };
        (!hosts.is_empty()).then(|| format!("{checks} on {}", names::counted_list(&hosts, 4)))
    };
    let gaps = [
        ("Unverified", describe(&[Grade::Unknown, Grade::Unverified])),
        ("Unverified until a failure is fixed", describe(&[Grade::Blocked])),
        ("Waived", describe(&[Grade::Waived])),
        ("Left out", left_out(results)),
        ("Not checked", beyond_reach(results)),
    ];
    gaps.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

fn left_out(results: &Results) -> Option<String> {
    let (selection, plan) = (&results.snapshot.selection, &results.snapshot.plan);
    let hosts = plan.nodes.iter().filter(|node| !node.in_scope).count();
    let members = plan.nodes.iter().filter(|node| node.in_scope && node.has_joined).count();
    let parts = [
        (members > 0).then(|| format!("the state of {} that --adding only reads", counted(members, "member"))),
        (hosts > 0).then(|| format!("{} outside --limit", counted(hosts, "host"))),
        (!selection.only.is_empty()).then(|| format!("every check but {}", selection.only.join(", "))),
        (!selection.skip.is_empty()).then(|| selection.skip.join(", ")),
    ];
    let text = parts.into_iter().flatten().collect::<Vec<_>>().join("; ");
    (!text.is_empty()).then(|| sanitize::line(text))
}

/// What lay outside the run, and the flag that would bring it in.
fn beyond_reach(results: &Results) -> Option<String> {
    let (selection, plan) = (&results.snapshot.selection, &results.snapshot.plan);
    let release = if plan.takes_no_tree {
        "the installer's own release, which this profile cannot read"
    } else {
        "the installer's own release, with all that it downloads (--installer-dir DIR)"
    };
    let parts = [
        plan.tree.is_none().then_some(release),
        selection.bundles.is_empty().then_some("the offline bundle (--bundle PATH)"),
    ];
    // A snapshot of a release that had neither flag says nothing of them.
    let is_whole_run = selection.includes(Id::DownloadFiles);
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join("; ")).filter(|text| is_whole_run && !text.is_empty())
}
