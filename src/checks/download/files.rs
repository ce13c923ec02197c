use std::collections::HashMap;

use indexmap::IndexMap;

use super::{faults, gaps};
use crate::checks::{Check, Fleet, Judge, Need, Node};
use crate::facts::dial::FaultKind;
use crate::facts::download::{self, Outcome, Reply, server_of};
use crate::model::{Fact, Finding, Findings, Id, Message, Missing, causes, msg, plural};
use crate::plan::supply::{Fetcher, File, Supply};
use crate::plan::{role, setting};

causes!(DownloadsUnlisted, FileNotTried, ChecksumsOff, FileNotPreloaded);

pub const CHECK: Check = Check {
    id: Id::DownloadFiles,
    title: "Every file that the installer downloads can be had",
    doc: "\
## What it checks
From the host that will fetch it, with the installer's proxy, certificates and login: that each file is on its server,
and has the checksum that the installer demands. Each host tries its own way to each server; each file is read once,
on one host, and not stored. One that already lies at its destination with the right checksum is not asked for.

Also fails when the installer cannot work out its own list, as for a version that it has no checksum for, and when the
inventory names a file server that no download uses.

Without `--installer-dir`, only the addresses that the inventory gives in full are tried, and the best result is a
warning. `--no-checksums` asks for each file's first bytes only.

## Why it matters
kubespray hides the output of its download task, so the log of the failed install does not even name the address.

## How to fix
`gapcheck plan` lists the addresses and checksums that this inventory needs.",
    roles: role::ANY,
    needs: &[Need::Fact(&download::FILES)],
    causes: &[Cause::CODES, faults::Cause::CODES, gaps::Cause::CODES],
    judge: Judge::Fetcher(&judge),
};

fn judge(node: &Node) -> Fact<Findings> {
    let supply = node.supply().ok_or_else(|| Missing::new(msg!("the list of downloads could not be worked out")))?;
    let mut findings = Findings::default();
    let gaps = supply.gaps.iter().filter(|gap| gap.stops_installer || !gap.is_image);
    let is_member = node.plan.has_any(role::MEMBERS);
    if supply.is_complete || node.fleet.plan.tree.is_some() || node.fleet.plan.takes_no_tree {
        findings.add(gaps::findings(gaps.filter(|_| is_member), node.fleet.plan));
    } else if is_member && !(supply.files.is_empty() && supply.unset_addresses.is_empty() && supply.gaps.is_empty()) {
        findings.add(without_tree(
            node,
            supply,
            gaps.map(|gap| msg!("{name}: {cause}", name = gap.name, cause = gap.cause)),
        ));
    }
    let files = download::fetched(supply, node.settings);
    if files.is_empty() {
        let idle = elsewhere(node, supply);
        findings.add(Some(idle).filter(|idle| findings.is_empty() || idle.code.is_some()));
        return Ok(findings);
    }
    findings.add(try_all(node, &files));
    let verified = files.iter().filter(|file| file.checksum.is_some()).count();
    if node.fleet.snapshot.selection.checksums_off && verified > 0 {
        findings.add(Finding::unverified(Cause::ChecksumsOff, msg!("no checksum was compared (--no-checksums)")));
    }
    let count = plural!(files.len(), "{count} file can be had", "{count} files can be had");
    Ok(findings.or_pass(msg!("{count}; checksums compared: {verified}", count, verified)))
}

/// For a host that contacts no server.
fn elsewhere(node: &Node, supply: &Supply) -> Finding {
    match &supply.fetcher {
        Fetcher::Itself => Finding::not_applicable(msg!("the profile knows of no file that this host downloads")),
        Fetcher::Control => Finding::not_applicable(msg!("the control machine fetches its files")),
        Fetcher::Host(name) if node.fleet.nodes().any(|other| other.plan.name == *name) => {
            Finding::not_applicable(msg!("{name} fetches its files", name))
        }
        Fetcher::Host(name) => {
            Finding::unverified(Cause::FileNotTried, msg!("{name} fetches its files, and is no part of this run", name))
        }
    }
}

fn without_tree(node: &Node, supply: &Supply, unknown: impl Iterator<Item = Message>) -> Fact<Finding> {
    if let Some(server) = node.settings.get(setting::FILE_SERVER)?.filter(|_| !supply.sets_addresses) {
        let variable = node.fleet.plan.variable_for(setting::FILE_SERVER);
        let message = msg!(
            "{variable} is {server}, but no download uses it: all files would come from the internet",
            variable,
            server
        );
        let unset = Message::some_of(&supply.unset_addresses, 4);
        let remedy = msg!(
            "# Setting {variable} alone changes no download address. Build each address from it: {unset}.",
            variable,
            unset
        );
        return Ok(Finding::fail(faults::Cause::FileServerUnused, message, remedy));
    }
    let unset = Some(&supply.unset_addresses).filter(|unset| supply.sets_addresses && !unset.is_empty());
    let unset = unset.map(|unset| msg!("not set in the inventory: {unset}", unset = Message::join(unset, ", ")));
    let message = msg!("without the installer's folder, its full list of files and their checksums are unknown");
    Ok(Finding::unverified(Cause::DownloadsUnlisted, message)
        .remedy(gaps::name_the_tree())
        .evidence(unknown.chain(unset)))
}

fn try_all(node: &Node, files: &[File]) -> Fact<Findings> {
    let mut findings = Findings::default();
    let (tried, untried): (Vec<_>, Vec<_>) =
        files.iter().enumerate().partition(|(_, it)| download::is_over_http(&it.url));
    if !untried.is_empty() {
        let names = faults::names(untried.iter().map(|(_, file)| *file));
        findings.add(Finding::unverified(Cause::FileNotTried, msg!("{names}: only HTTP addresses are tried", names)));
    }
    if tried.is_empty() {
        return Ok(findings);
    }
    for setting in [setting::HTTP_PROXY, setting::HTTPS_PROXY, setting::DOWNLOAD_AUTHORITY] {
        node.settings.get(setting)?;
    }
    let ways = download::ways(node.readings)?;
    let answers = node.fleet.once(|| Answers::of(node.fleet));
    let mut faulty: IndexMap<_, (faults::Cause, Vec<(&File, &Outcome)>)> = IndexMap::new();
    let (mut public, mut absent, mut late) = (Vec::new(), Vec::new(), Vec::new());
    for (index, file) in tried.into_iter().filter(|(index, _)| !ways.held.contains(index)) {
        if file.is_preloaded {
            absent.push(file);
            continue;
        }
        let outcome = match ways.way_to(files, &file.url) {
            Some(way) if way.fault.is_some() => Some(way),
            // Only the server is known, and it answers.
            Some(_) if file.name.is_empty() => continue,
            Some(_) => answers.for_file(node, &ways, files, index)?,
            None => None,
        };
        let is_unread = |outcome: &Outcome| {
            file.checksum.is_some() && outcome.digest.is_none() && !node.fleet.snapshot.selection.checksums_off
        };
        // A proxy of a kind that gapcheck cannot use may well lead to the internet.
        let is_out_of_reach = |outcome: &Outcome| {
            !outcome.is_answer() && outcome.fault.as_ref().is_none_or(|fault| fault.kind != FaultKind::ProxyKind)
        };
        match outcome.map(|outcome| (faults::of_file(file, outcome), outcome)) {
            Some((Some(_), outcome)) if !file.is_set && is_out_of_reach(outcome) => public.push((file, outcome)),
            Some((Some(cause), outcome)) => {
                let key = (server_of(&file.url), <&str>::from(cause));
                faulty.entry(key).or_insert((cause, Vec::new())).1.push((file, outcome));
            }
            Some((None, outcome)) if !is_unread(outcome) => {}
            _ => late.push(file),
        }
    }
    findings.add((!public.is_empty()).then(|| faults::still_public(node, &public)));
    for ((server, _), (cause, files)) in &faulty {
        findings.add(faults::finding(node, server, *cause, files, ways.now));
    }
    findings.add((!absent.is_empty()).then(|| not_preloaded(&absent)));
    if !late.is_empty() {
        let message = msg!("the time ran out before {names} had arrived", names = faults::names(late));
        let remedy = msg!("# For a slow server, --no-checksums asks only whether each file is there.");
        findings.add(Finding::unknown(Cause::FileNotTried, message).remedy(remedy));
    }
    Ok(findings)
}

fn not_preloaded(files: &[&File]) -> Finding {
    let message = msg!(
        "the installer is told to skip its downloads, but this host has no verified copy of {names}",
        names = faults::names(files.iter().copied())
    );
    Finding::risk(Cause::FileNotPreloaded, message, msg!("# Put each at its place, or let the installer download."))
        .evidence(files.iter().filter_map(|file| file.destination.as_ref()))
}

/// What any host was told about each file, by `Reply::identity`.
struct Answers {
    outcomes: HashMap<String, Outcome>,
    /// Why some host's answer could not be read.
    lost: Option<Missing>,
}

impl Answers {
    fn of(fleet: &Fleet) -> Self {
        let mut answers = Self { outcomes: HashMap::new(), lost: None };
        let hosts = fleet.nodes().chain(fleet.control_fetcher());
        for host in hosts.filter(|host| download::has_asked_for_files(host.readings)) {
            let (Some(supply), Ok(ways)) = (host.supply(), download::ways(host.readings)) else { continue };
            let reply = download::files(host.readings).inspect_err(|why| answers.lost = Some(why.clone()));
            for (index, outcome) in reply.into_iter().flat_map(|reply| reply.outcomes) {
                let Some(identity) = ways.identity(&supply.files, index, &host.plan.name) else { continue };
                // A connection that broke was tried again from another host.
                if answers.outcomes.get(&identity).is_none_or(|known| known.fault.is_some()) {
                    answers.outcomes.insert(identity, outcome);
                }
            }
        }
        answers
    }

    fn for_file(&self, node: &Node, ways: &Reply, files: &[File], index: usize) -> Fact<Option<&Outcome>> {
        let outcome = ways.identity(files, index, &node.plan.name).and_then(|identity| self.outcomes.get(&identity));
        match (outcome, &self.lost) {
            (None, Some(why)) => Err(why.clone()),
            _ => Ok(outcome),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status;
    use crate::plan::NodePlan;

    #[test]
    fn a_public_address_is_not_out_of_reach_behind_a_proxy_that_was_not_tried() {
        let verdict = |kind: &str| {
            let ways = json!({"now": 0, "held": [], "outcomes": {"0": {"fault": {"kind": kind, "detail": "https"}}}});
            let readings = Readings::as_root().with("download-ways", 0, &ways.to_string());
            let mut run = snapshot(vec![(NodePlan::sample("n", &["worker"], json!({})), readings)]);
            let file = File { name: "kubelet".into(), url: "https://dl.example/kubelet".into(), ..File::default() };
            run.nodes[0].as_mut().unwrap().supply =
                Some(Supply { files: vec![file], is_complete: true, ..Supply::default() });
            judge_in(&CHECK, &run, 0)
        };
        expect(verdict("timeout"), Status::Fail, "would still come from");
        expect(verdict("proxy-kind"), Status::Warn, "cannot use a https proxy");
    }
}
