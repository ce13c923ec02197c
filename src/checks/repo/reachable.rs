use indexmap::{IndexMap, IndexSet};

use super::certainty;
use super::common::{self, made_trials, setup, trial_for, with_manager, yum_repositories};
use super::{added, unfinished};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::http::FetchError;
use crate::facts::packages::apt::output::{self, Failure, State};
use crate::facts::packages::apt::sources::Source;
use crate::facts::packages::apt::update;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::trial::{Outcome, Trial};
use crate::facts::packages::yum::reachability::RepositoryStatus;
use crate::facts::packages::yum::repository::Repository;
use crate::facts::packages::{TRIAL, repositories_named};
use crate::model::{Fact, Finding, Findings, Fix, Id, Message, Missing, ToMessage, causes, msg};

causes!(RepositoryUnreachable, ReleaseFileOutOfDate, AptSourceIsDisc, MetadataNotLoaded);

pub const CHECK: Check = Check {
    id: Id::RepoReachable,
    title: "Every enabled repository answers",
    doc: "\
## What it checks
Each node fetches `repomd.xml` of every enabled repository, and asks for the size of the `primary` file that it names.
It uses the repository's own variables, mirror list, proxy, certificates and password, and no cache. One working
address is enough; up to six base URLs and six listed mirrors are tried. A dead repository fails, or warns if it has
`skip_if_unavailable`. A server that is busy or hangs up is asked four times, and a silent one twice if it has answered
another node. Of the nodes that have the same repositories and packages, one then has yum or dnf load all the metadata,
with its checksums.

With apt, each node runs `apt-get update` for the Release files into a temporary folder, and of the nodes that have the
same sources and packages, one fetches the indexes too. An expired Release file and a `cdrom:` source also fail. It is
an error when the indexes do not come in time, or there is no room for them.

The repositories are those that the installer will meet: with the ones that it adds, without the ones that it sets
aside, and through the proxy that it sets. A repository that answers only through a proxy that the installer removes
fails too. Nothing on the node is changed for this.

## Why it matters
One dead repository stops every package task, even when the package is in another. In an air gap it is usually one of
the distribution's public repositories, and a cache can hide it until the day of the install.

## How to fix
Disable the repository, or point it at the site's mirror. For a `file://` address, mount the disc or image.",
    needs: &[Need::Fact(&TRIAL)],
    causes: &[Cause::CODES, added::Cause::CODES, common::Cause::CODES, unfinished::Cause::CODES],
    judge: Judge::Node(&|node: &Node| with_manager(node, judge)),
    ..Check::BASE
};

fn judge(node: &Node, manager: Manager) -> Fact<Findings> {
    let mut found = if manager == Manager::Apt { judge_apt(node)? } else { judge_yum(node, manager)? };
    found.add(added::untried(setup(node, manager)));
    Ok(found)
}

fn judge_yum(node: &Node, manager: Manager) -> Fact<Findings> {
    let (all, trials) = (yum_repositories(node, manager)?, made_trials(node));
    let mut dead: IndexMap<(bool, Message), Vec<&RepositoryStatus>> = IndexMap::new();
    let (mut found, mut alive) = (Findings::default(), Vec::new());
    for each in &all.repositories {
        let repository = &each.repository;
        let complaint = || trials.iter().find_map(|trial| trial.complaint_about(&repository.id)).map(Message::verbatim);
        match (each.failure().map(|failure| failure.reason.clone()).or_else(complaint), &each.outcome) {
            (Some(reason), _) if let Some(own) = &repository.added => {
                let finding = added::dead(own, &repository.id, reason).evidence(repository.addresses());
                found.add(finding.fails_only_if(!repository.is_optional()));
            }
            (Some(reason), _) => dead.entry((repository.is_optional(), reason)).or_default().push(each),
            (None, Err(FetchError::Unread(missing))) => found.add(Finding::from(missing.clone())),
            (None, _) => alive.push(&repository.id),
        }
    }
    for ((is_optional, reason), repositories) in &dead {
        found.add(dead_yum_repositories(node, repositories, reason, *is_optional, !alive.is_empty()));
    }
    found.add(added::lost_proxy(&all, setup(node, manager)));
    if dead.keys().all(|(is_optional, _)| *is_optional) {
        if all.needs_own_trial() {
            found.add(trial_for(node, manager, 0).and_then(|trial| asked_by_manager(&trial, manager)));
        } else if found.is_empty()
            && let Some(trial) = trials.first()
        {
            // Where it has come as far as the packages, what stopped it is for repo.packages to say.
            found.add(asked_by_manager(trial, manager).ok().flatten().filter(|_| !trial.has_loaded_metadata()));
        }
    }
    let mut failed_addresses = Vec::new();
    for each in &all.repositories {
        let line = |reason: Message| msg!("another address of {id}: {reason}", id = each.repository.id, reason);
        failed_addresses.extend(each.failed_addresses.iter().map(|failure| line(failure.reason.clone())));
    }
    let alive = alive.into_iter().collect::<IndexSet<_>>().into_iter().collect();
    Ok(found.or_pass(all_answer(alive)).map(|finding| finding.evidence(&failed_addresses)))
}

fn all_answer(names: Vec<impl ToMessage>) -> Message {
    msg!("the {repositories} can be read", repositories = repositories_named(names))
}

fn asked_by_manager(trial: &Trial, manager: Manager) -> Fact<Option<Finding>> {
    match trial.outcome() {
        Outcome::NoMetadata(said) => {
            let remedy = msg!("# Disable that repository, or point it at the site's mirror.");
            Ok(Some(Finding::fail(Cause::MetadataNotLoaded, Message::verbatim(said), remedy).about(said)))
        }
        Outcome::Crashed(_) => Err(did_not_finish(manager)),
        outcome => Ok(unfinished::finding(&outcome, manager)),
    }
}

fn did_not_finish(manager: Manager) -> Missing {
    Missing::new(msg!("only {manager} itself can test the repositories, and it did not finish", manager))
        .explained_by(Id::RepoPackages)
}

/// One finding for each. Those that fail for one reason share their words, so that the result says it once.
fn dead_yum_repositories(
    node: &Node,
    dead: &[&RepositoryStatus],
    reason: &Message,
    is_optional: bool,
    others_work: bool,
) -> Findings {
    let repositories = repositories_named(dead.iter().map(|each| &each.repository.id));
    let message = match is_optional {
        true => msg!("{repositories} will be skipped: {reason}", repositories, reason),
        false => msg!("{repositories} cannot be read: {reason}", repositories, reason),
    };
    let advice = match dead.iter().flat_map(|each| each.repository.addresses()).all(|url| url.starts_with("file:")) {
        true => msg!("Mount the disc or copy the repository there"),
        false => msg!("Point it at the site's mirror"),
    };
    let commands = dead.iter().map(|each| each.repository.command_to_disable()).collect();
    let remedy = repair_or_disable(advice, commands, others_work);
    let finding = |each: &&RepositoryStatus| {
        let repository = &each.repository;
        let Repository { id, file, section, .. } = repository;
        // A dead server is one fault, however many repositories it has.
        Finding::fail(Cause::RepositoryUnreachable, message.clone(), &remedy)
            .about(reason.english())
            .fails_only_if(!is_optional)
            .evidence(repository.addresses().map(|url| format!("{file}: [{id}] {url}")))
            .fixes(
                (others_work && certainty::yum_is_gone(node, each))
                    .then(|| Fix::DisableYumRepository { file: file.clone(), id: section.clone() }),
            )
    };
    dead.iter().map(finding).collect()
}

/// Disabling a node's last repository repairs nothing.
fn repair_or_disable(advice: Message, mut commands: Vec<String>, others_work: bool) -> Message {
    commands.dedup();
    match others_work {
        true => {
            msg!("# {advice}. If it is not needed, disable it:\n{commands}", advice, commands = commands.join("\n"))
        }
        false => msg!("# {advice}; this node has no other repository that works.", advice),
    }
}

fn judge_apt(node: &Node) -> Fact<Findings> {
    let setup = setup(node, Manager::Apt);
    let (states, trial) = (update::states(node.readings, setup)?, trial_for(node, Manager::Apt, 0));
    let mut dead: IndexMap<Option<Failure>, Vec<&Source>> = IndexMap::new();
    let (mut found, mut alive, mut unproven) = (Findings::default(), Vec::new(), None);
    for (source, state) in &states {
        let with_indexes = trial.as_ref().map(|trial| output::state(source, trial.update_output()));
        match (state, &with_indexes) {
            _ if source.is_disc() && source.is_trusted => {
                let (disc, disable) = (&source.uri, source.command_to_disable());
                let remedy = msg!("# Keep the disc in the drive, or disable it:\n{disable}", disable);
                let message = msg!("apt will ask for the disc {disc}", disc);
                found.add(Finding::risk(Cause::AptSourceIsDisc, message, remedy).about(source.name()));
            }
            _ if source.is_disc() => dead.entry(None).or_default().push(source),
            (State::Unreachable(why), _) | (_, Ok(State::Unreachable(why))) => {
                dead.entry(Some(why.clone())).or_default().push(source);
            }
            (State::Unproven, _) if source.has_binaries => unproven = Some(source.name()),
            _ => alive.push(source.name()),
        }
    }
    for (failure, sources) in &dead {
        let (new, own): (Vec<&Source>, Vec<&Source>) = sources.iter().partition(|source| source.added.is_some());
        let mut of_failure = dead_apt_sources(node, &own, failure.as_ref(), !alive.is_empty());
        let finding = |it: &Source| Some(added::dead(it.added.as_ref()?, &it.name(), failure.as_ref()?.message()));
        of_failure.add(new.into_iter().map(finding).collect::<Findings>());
        found.add(of_failure.map(|finding| finding.evidence(added::apt_proxy_notes(setup))));
    }
    // After one source has failed, apt may be silent about the others, and no trial is made.
    if dead.is_empty() {
        let silence = |source| Missing::new(msg!("apt-get update says nothing about {source}", source));
        found.add(unproven.map(|source| Finding::from(silence(source))));
        found.add(match trial {
            // The user has left signatures out of this run, and apt fetches no index that it does not trust.
            Err(missing) if missing.blocker == Some(Id::RepoGpg) && !node.can_fail(Id::RepoGpg) => {
                Ok(Some(common::not_tried(missing.message)))
            }
            trial => trial.and_then(|trial| unfetched_indexes(&trial)),
        });
    }
    alive.dedup();
    Ok(found.or_pass(all_answer(alive)))
}

/// A Release file says nothing about the indexes that it names, and only the trial fetches those.
fn unfetched_indexes(trial: &Trial) -> Fact<Option<Finding>> {
    if trial.has_updated() {
        return Ok(None);
    }
    unfinished::finding(&trial.outcome(), Manager::Apt).map(Some).ok_or_else(|| did_not_finish(Manager::Apt))
}

/// As `dead_yum_repositories`. Without a `failure` they are discs.
fn dead_apt_sources(node: &Node, dead: &[&Source], failure: Option<&Failure>, others_work: bool) -> Findings {
    let mut names: Vec<String> = dead.iter().map(|source| source.name()).collect();
    names.dedup();
    let reason = failure.map_or_else(|| msg!("apt-get update fails on a cdrom: source"), Failure::message);
    let message = msg!("{repositories} cannot be read: {reason}", repositories = repositories_named(&names), reason);
    let (cause, advice) = match failure {
        Some(Failure::Expired | Failure::NotValidYet) => {
            (Cause::ReleaseFileOutOfDate, msg!("Check the clock, and refresh the mirror"))
        }
        Some(_) => (Cause::RepositoryUnreachable, msg!("Point it at the site's mirror")),
        None => (Cause::AptSourceIsDisc, msg!("Point it at the site's mirror")),
    };
    // From the last line up, because an added line moves those below it.
    let remedy =
        repair_or_disable(advice, dead.iter().rev().map(|each| each.command_to_disable()).collect(), others_work);
    let finding = |source: &&Source| {
        Finding::fail(cause, message.clone(), &remedy)
            .about(source.name())
            .evidence([source.place()])
            .fixes(source.fix_to_disable().filter(|_| others_work && certainty::apt_is_gone(node, source, failure)))
    };
    dead.iter().map(finding).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{codes, expect, judge};
    use crate::facts::packages::samples::{APT_UPDATE, GOOD, apt_node, yum_node};
    use crate::model::Status;

    const REPOMD: &str = include_str!("../../../tests/data/repo/repomd.xml");

    #[test]
    fn metadata_without_an_answer_about_its_primary_is_no_pass() {
        let answer = format!("\n@@asked a/base0\n{REPOMD}\n@@answered 200 0\n");
        let node = yum_node("dnf", "", &[GOOD]).with("repo:fetch a/base0", 0, &answer);
        assert!(judge(&CHECK, json!({}), node.clone()).is_err());
        let node = node.with("repo:fetch a/base0-head", 0, "\n@@asked a/base0-head\nHTTP/1.1 200\n@@answered 200 0\n");
        expect(judge(&CHECK, json!({}), node), Status::Pass, "repository a");
    }

    #[test]
    fn apt_passes_only_when_the_indexes_came() {
        let after = |code, text: &str| judge(&CHECK, json!({}), apt_node().with("repo:trial", code, text));
        expect(after(254, &format!("{APT_UPDATE}@@install\n")), Status::Pass, "can be read");
        assert_eq!(codes(after(254, APT_UPDATE)), ["package-trial-timed-out"]);
        let full = "Err:2 http://mirror stable/main amd64 Packages\n  write (28: No space left on device)\n@@install\n";
        assert_eq!(codes(after(0, full)), ["package-manager-locked-or-full"]);
        assert!(after(0, "").is_err() && judge(&CHECK, json!({}), apt_node()).is_err());
    }

    #[test]
    fn two_repositories_that_are_dead_for_one_reason_are_one_fault() {
        let node = yum_node("dnf", "", &["[a]\nbaseurl=x\n[b]\nbaseurl=x\n"]);
        let verdict = expect(judge(&CHECK, json!({}), node), Status::Fail, "repositories a, b cannot be read");
        assert_eq!(verdict.findings[0].subject, verdict.findings[1].subject);
        assert_eq!(verdict.message.matches("cannot be read").count(), 1);
    }

    #[test]
    fn yum_3_cannot_use_what_a_new_createrepo_makes() {
        let answer = format!("\n@@asked a/base0\n{}\n@@answered 200 0\n", REPOMD.replace(".bz2", ".zst"));
        let node = yum_node("yum", "", &[GOOD]).with("repo:fetch a/base0", 0, &answer);
        expect(judge(&CHECK, json!({}), node), Status::Fail, "zstd file http://mirror/9/x86_64/repodata/");
    }
}
