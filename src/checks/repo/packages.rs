use super::common::{self, setup, trial_for, with_manager, yum_repositories};
use super::{unfinished, unmatched};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::packages::apt::output::{self, State};
use crate::facts::packages::apt::update;
use crate::facts::packages::installed::Installed;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::trial::{Outcome, Transaction, Trial, transactions};
use crate::facts::packages::wanted::supply_for;
use crate::facts::packages::{DOWNLOADS, unreadable};
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};
use crate::plan::supply::{Gap, Package, PackageSetup};

causes!(
    /// A package task of the installer names a variable that is undefined, or a value that it cannot use.
    PackageTaskFails,
    PackageTaskUnread,
    PackageRivalToBeRemoved,
    PackageDependenciesUnmet,
    PackageFileMissing,
    MetadataNotLoaded,
    PackageManagerPythonMissing,
    YumOnWrongPython,
    PackageManagerCrashes,
);

pub const CHECK: Check = Check {
    id: Id::RepoPackages,
    title: "The needed packages are installed or installable",
    doc: "\
## What it checks
The packages are those that the installer asks for on this node, at the versions that it pins. Without
`--installer-dir` they are the profile's. `gapcheck_packages` replaces either list. For the ones that are not installed,
the node's own package manager resolves the dependencies and downloads the files into a temporary folder, which is then
removed. It uses the repositories and the proxy that the installer will set. Nothing is installed.

It fails on a name that no repository offers or that `exclude=` or a module hides, a missing dependency, a conflict, a
file that the mirror lacks, and a manager that does not start. For a missing version it names the nearest on offer.

To spare the mirror, one node does this for all that have the same configuration, metadata, architecture and installed
packages. The evidence names it. A download that takes more than 120 s, meets a lock or runs out of room is an
error.

## Why it matters
An offline mirror is often incomplete, or made for another minor release than the node's. The installer finds out
halfway, one package at a time.

## How to fix
Add the package and its dependencies to the mirror and rebuild its metadata, or install them on the node beforehand.",
    needs: &[Need::Fact(&DOWNLOADS)],
    causes: &[Cause::CODES, unmatched::Cause::CODES, common::Cause::CODES, unfinished::Cause::CODES],
    judge: Judge::Node(&|node: &Node| with_manager(node, judge)),
    ..Check::BASE
};

fn judge(node: &Node, manager: Manager) -> Fact<Findings> {
    let gaps = supply_for(node.supply(), manager).map_or(&[][..], |supply| &supply.package_gaps);
    let mut found: Findings = gaps.iter().map(package_gap).collect();
    let wanted = common::wanted(node, manager)?;
    if wanted.is_empty() && found.is_empty() {
        return Ok(Finding::not_applicable(msg!("no package is asked for")).into());
    } else if !wanted.is_empty() {
        found.add(judge_wanted(node, manager, &wanted));
    }
    Ok(found)
}

pub fn package_gap(Gap { name, place, cause, stops_installer, .. }: &Gap) -> Finding {
    let finding = if *stops_installer {
        let message = msg!("the installer will stop at {name}: {cause}", name, cause);
        Finding::fail(Cause::PackageTaskFails, message, msg!("# Correct the variables that this task reads."))
    } else {
        Finding::unverified(Cause::PackageTaskUnread, msg!("not tried: {name}: {cause}", name, cause))
    };
    finding.about(name).evidence(place)
}

fn judge_wanted(node: &Node, manager: Manager, wanted: &[Package]) -> Fact<Findings> {
    if let Some(python) = manager.lost_interpreter(node.readings)? {
        let message = msg!("{manager} cannot start: its Python, {python}, is missing", manager, python);
        let remedy = msg!("# Restore the distribution's own Python, by reinstalling its .rpm files with rpm.");
        return Ok(Finding::fail(Cause::PackageManagerPythonMissing, message, remedy).into());
    }
    let lacking = Installed::read(node.readings)?.lacking(wanted);
    if lacking.is_empty() {
        let names = Message::some_of(wanted.iter().map(|package| &package.spec), 10);
        return Ok(Finding::pass(msg!("already installed: {names}", names)).into());
    }
    let mut found = Findings::default();
    for (number, transaction) in transactions(&lacking, manager).iter().enumerate() {
        let trial = trial_for(node, manager, number)?;
        let mut evidence = skipped_repositories(node, manager, &trial)?;
        let own = judge_trial(node, manager, &trial, transaction, !evidence.is_empty())?;
        evidence.push(msg!("tried with {manager} on {host}", manager, host = trial.host));
        found.add(own.map(|finding| finding.evidence(&evidence)));
    }
    Ok(found)
}

/// An installed package that stands in the way, and will be gone when the installer gets that far.
fn removed_rival<'a>(lines: &[&str], setup: &'a PackageSetup) -> Option<&'a str> {
    let names = |word: &str, name: &str| {
        let word =
            word.rsplit_once(':').filter(|(epoch, _)| epoch.parse::<u32>().is_ok()).map_or(word, |(_, rest)| rest);
        word.strip_prefix(name)
            .and_then(|rest| rest.strip_prefix('-'))
            .is_some_and(|rest| rest.starts_with(char::is_numeric))
    };
    if lines.iter().any(|line| line.contains("nothing provides")) {
        return None;
    }
    let words = || lines.iter().flat_map(|line| line.split(' '));
    setup.removed.iter().map(String::as_str).find(|name| words().any(|word| names(word, name)))
}

/// What the trial had to do without. A required repository whose metadata failed only then is `repo.reachable`'s.
fn skipped_repositories(node: &Node, manager: Manager, trial: &Trial) -> Fact<Vec<Message>> {
    let mut skipped = Vec::new();
    if manager == Manager::Apt {
        for source in update::sources_as_printed(node.readings, setup(node, manager))? {
            if source.is_disc() {
                skipped.push(msg!("tried without {disc}", disc = source.uri));
            } else if matches!(output::state(&source, trial.update_output()), State::Unreachable(_)) {
                return Err(unreadable(&source.name()));
            }
        }
        return Ok(skipped);
    }
    for each in &yum_repositories(node, manager)?.repositories {
        let id = &each.repository.id;
        match each.failure().is_some() || trial.complaint_about(id).is_some() {
            true if each.repository.is_optional() => skipped.push(msg!("tried without {id}, which cannot be read", id)),
            true => return Err(unreadable(id)),
            false => {}
        }
    }
    Ok(skipped)
}

fn judge_trial(
    node: &Node,
    manager: Manager,
    trial: &Trial,
    transaction: &Transaction,
    some_skipped: bool,
) -> Fact<Findings> {
    let lacking = transaction.specs();
    let (names, retry) = (Message::some_of(&lacking, 10), unmatched::retry(manager, transaction));
    let fail =
        |cause: Cause, message, advice| Finding::fail(cause, message, unmatched::remedy(advice, transaction, manager));
    let finding = match trial.outcome() {
        Outcome::Done => Finding::pass(msg!("can be installed: {names}", names)),
        Outcome::Unmatched(names) => return unmatched::judge(node, manager, trial, transaction, names),
        Outcome::Unsolvable(lines) if let Some(name) = removed_rival(&lines, setup(node, manager)) => {
            let message =
                msg!("the dependencies were not tried without {name}, which the installer removes first", name);
            Finding::unverified(Cause::PackageRivalToBeRemoved, message).about(name).evidence(lines.iter().take(6))
        }
        Outcome::Unsolvable(lines) => {
            let is_root = |line: &&&str| line.contains("nothing provides") || line.starts_with("Requires: ");
            let said = lines.iter().find(is_root).unwrap_or(&lines[0]);
            let advice = msg!("Add the missing dependency to the mirror, or remove the package that conflicts.");
            fail(Cause::PackageDependenciesUnmet, msg!("the dependencies cannot be met: {said}", said), advice)
                .about(said)
                .evidence(lines.iter().filter(|line| *line != said).take(12))
        }
        Outcome::Undownloadable(lines) => {
            let said = lines[0];
            let message = msg!("a package is in the metadata, but its file is missing or damaged: {said}", said);
            fail(
                Cause::PackageFileMissing,
                message,
                msg!("Copy the file to the mirror again, or rebuild the metadata."),
            )
            .about(said)
            .evidence(lines.iter().skip(1).take(12))
        }
        Outcome::NoMetadata(said) => {
            let message = msg!("{manager} cannot load the metadata: {said}", manager, said);
            fail(Cause::MetadataNotLoaded, message, msg!("Rebuild the mirror's metadata.")).about(said)
        }
        Outcome::Crashed(said) if some_skipped && said.contains("no enabled repo") => {
            let message = msg!("no repository that can be read offers {names}", names);
            let finding = Finding::fail(
                unmatched::Cause::PackageNotOffered,
                message,
                unmatched::remedy(msg!("Repair the repositories."), transaction, manager),
            );
            return Ok(lacking.iter().map(|name| finding.clone().about(name)).collect());
        }
        Outcome::Crashed(said) if manager == Manager::Yum && said.starts_with("SyntaxError") => {
            let message = msg!("yum is written for Python 2, and is started by Python 3");
            let remedy = msg!("# Python 3 stays at hand as python3.\nln -sf python2 /usr/bin/python");
            Finding::fail(Cause::YumOnWrongPython, message, remedy).evidence([said])
        }
        Outcome::Crashed(said) => {
            let advice = msg!("Repair {manager} on this node.", manager);
            fail(Cause::PackageManagerCrashes, msg!("{manager} fails: {said}", manager, said), advice).about(said)
        }
        Outcome::LockedOrFull(said) => unfinished::locked_or_full(manager, said),
        Outcome::TimedOut => {
            let remedy = msg!("# See what it waits for:\n{retry}", retry);
            unfinished::timed_out(manager).remedy(remedy).evidence([msg!("it was asked for {names}", names)])
        }
    };
    Ok(finding.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge};
    use crate::facts::packages::samples::{GOOD, apt_node, yum_node};
    use crate::model::Status;

    #[test]
    fn a_trial_that_hangs_or_has_no_room_is_an_error_with_a_remedy() {
        for (code, said, words) in [
            (254, "Downloading Packages:", "did not finish"),
            (125, "no temporary folder can be written", "could not be tried"),
            (1, "Failed to download metadata for repo 'a': No space left on device", "could not be tried"),
        ] {
            for node in [yum_node("dnf", "", &[GOOD]), apt_node()] {
                let verdict = judge(&CHECK, json!({"packages": ["socat"]}), node.with("repo:trial", code, said));
                assert!(expect(verdict, Status::Error, words).remedy.is_some());
            }
        }
    }

    #[test]
    fn python_3_in_the_place_of_yums_own_is_named() {
        let node = yum_node("yum", "", &[GOOD]).with("repo:trial", 1, "SyntaxError: invalid syntax");
        let verdict = expect(judge(&CHECK, json!({"packages": ["socat"]}), node), Status::Fail, "Python 3");
        assert!(verdict.remedy.unwrap().ends_with("python2 /usr/bin/python"));
    }
}
