use wildmatch::WildMatch;

use super::common::{self, trial_for, with_manager, yum_repositories};
use super::unfinished;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::packages::apt::output::{self, State};
use crate::facts::packages::apt::update;
use crate::facts::packages::installed::Installed;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::trial::{Filter, Outcome, Trial};
use crate::facts::packages::yum::reachability::Reachability;
use crate::facts::packages::yum::repository::{Repository, list};
use crate::facts::packages::{DOWNLOADS, unreadable};
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};
use crate::util::shell::quote;

causes!(
    PackageNotOffered,
    PackageFilteredOut,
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
The packages are the profile's, or those of `gapcheck_packages`. For the ones that are not installed, the node's own
package manager resolves the dependencies and downloads the files into a temporary folder, which is then removed.
Nothing is installed. It fails on a name that no repository offers or that `exclude=` or a module hides, a missing
dependency, a conflict, a file that the mirror lacks, and a manager that does not start.

To spare the mirror, one node does this for all that have the same configuration, metadata, architecture and installed
packages. The evidence names it. A trial that takes more than 120 s, meets a lock or runs out of room is an
error.

## Why it matters
An offline mirror is often incomplete, or made for another minor release than the node's. The installer finds out
halfway, one package at a time.

## How to fix
Add the package and its dependencies to the mirror and rebuild its metadata, or install them on the node beforehand.",
    needs: &[Need::Fact(&DOWNLOADS)],
    causes: &[Cause::CODES, common::Cause::CODES, unfinished::Cause::CODES],
    judge: Judge::Node(&|node: &Node| with_manager(node, judge)),
    ..Check::BASE
};

fn judge(node: &Node, manager: Manager) -> Fact<Findings> {
    let wanted = manager.wanted(node.fleet.plan, node.plan)?;
    if wanted.is_empty() {
        return Ok(Finding::not_applicable(msg!("no package is asked for")).into());
    }
    if let Some(python) = manager.lost_interpreter(node.readings)? {
        let message = msg!("{manager} cannot start: its Python, {python}, is missing", manager, python);
        let remedy = msg!("# Restore the distribution's own Python, with rpm and the files of its packages.");
        return Ok(Finding::fail(Cause::PackageManagerPythonMissing, message, remedy).into());
    }
    let lacking = Installed::read(node.readings)?.lacking(&wanted);
    if lacking.is_empty() {
        return Ok(Finding::pass(msg!("already installed: {names}", names = Message::some_of(&wanted, 10))).into());
    }
    let trial = trial_for(node, manager)?;
    let mut evidence = skipped_repositories(node, manager, &trial)?;
    let mut outcome = trial.outcome();
    if let (Outcome::Unmatched(unmatched), false) = (&mut outcome, manager == Manager::Apt) {
        let all = yum_repositories(node, manager)?;
        unmatched.iter_mut().for_each(|(name, filter)| *filter = filter_on(name, &all).or(*filter));
    }
    let found = judge_outcome(outcome, manager, &lacking, !evidence.is_empty());
    evidence.push(msg!("tried with {manager} on {host}", manager, host = trial.host));
    Ok(found.map(|finding| finding.evidence(&evidence)))
}

/// The option that keeps this name out of every repository. yum 3 does not say, and dnf calls both `exclude`.
fn filter_on(name: &str, all: &Reachability) -> Option<Filter> {
    let everywhere = |hides: &dyn Fn(&Repository) -> bool| {
        !all.repositories.is_empty() && all.repositories.iter().all(|each| hides(&each.repository))
    };
    let matches = |patterns: &str| list(patterns).iter().any(|pattern| WildMatch::new(pattern).matches(name));
    if everywhere(&|own| own.option("exclude").or(own.option("excludepkgs")).is_some_and(matches)) {
        Some(Filter::Exclude)
    } else {
        everywhere(&|own| own.option("includepkgs").is_some_and(|patterns| !matches(patterns)))
            .then_some(Filter::Include)
    }
}

/// What the trial had to do without. A required repository whose metadata failed only then is `repo.reachable`'s.
fn skipped_repositories(node: &Node, manager: Manager, trial: &Trial) -> Fact<Vec<Message>> {
    let mut skipped = Vec::new();
    if manager == Manager::Apt {
        for source in update::sources_as_printed(node.readings)? {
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

fn judge_outcome(outcome: Outcome, manager: Manager, lacking: &[String], some_skipped: bool) -> Findings {
    let names = Message::some_of(lacking, 10);
    let words = lacking.iter().map(|name| quote(name)).collect::<Vec<_>>().join(" ");
    let retry = match manager {
        Manager::Apt => format!("apt-get update && apt-get --simulate install {words}"),
        _ => format!("{manager} clean expire-cache && {manager} --assumeno install {words}"),
    };
    let fail = |cause: Cause, message, advice: Message| {
        Finding::fail(cause, message, msg!("# {advice} Then try it:\n{retry}", advice, retry))
    };
    let finding = match outcome {
        Outcome::Done => Finding::pass(msg!("can be installed: {names}", names)),
        Outcome::Unmatched(unmatched) => return unmatched_names(unmatched, fail),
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
            let finding = fail(Cause::PackageNotOffered, message, msg!("Repair the repositories."));
            return lacking.iter().map(|name| finding.clone().about(name)).collect();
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
    finding.into()
}

/// One finding for each name. Those that no repository offers share their words, so that the result says it once.
fn unmatched_names(
    mut names: Vec<(&str, Option<Filter>)>,
    fail: impl Fn(Cause, Message, Message) -> Finding,
) -> Findings {
    names.sort_by_key(|(_, filter)| filter.is_some());
    let absent = Message::some_of(names.iter().filter(|(_, filter)| filter.is_none()).map(|(name, _)| name), 20);
    let finding = |(name, filter): (&str, Option<Filter>)| {
        let message = match filter {
            None => {
                let advice = msg!("Add it to the mirror, with its dependencies, and rebuild the metadata.");
                return fail(Cause::PackageNotOffered, msg!("no repository offers {absent}", absent), advice)
                    .about(name);
            }
            Some(Filter::Exclude) => msg!("{name} is hidden by exclude=", name),
            Some(Filter::Include) => msg!("{name} is hidden by includepkgs=", name),
            Some(Filter::Module) => msg!("{name} is hidden by modular filtering", name),
            Some(Filter::ExcludeOrModule) => msg!("{name} is hidden by exclude= or modular filtering", name),
            Some(Filter::VersionLock) => msg!("{name} is hidden by versionlock", name),
        };
        let advice = msg!("Lift the filter in the manager's configuration or repository file.");
        fail(Cause::PackageFilteredOut, message, advice).about(name)
    };
    names.into_iter().map(finding).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge};
    use crate::facts::packages::samples::{GOOD, apt_node, yum_node};
    use crate::model::{Status, Translations};
    use crate::results::Verdict;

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
    fn a_filter_is_named_only_when_no_repository_is_free_of_it() {
        let filter = |main, second: &str| {
            let readings = yum_node("yum", main, &[GOOD, &format!("[b]\nbaseurl=http://b\n{second}")]);
            filter_on("socat", &Reachability::read(&readings, Manager::Yum).unwrap())
        };
        assert_eq!(
            [filter("exclude=kernel* soc*", ""), filter("includepkgs=a,b", "")],
            [Some(Filter::Exclude), Some(Filter::Include)]
        );
        assert_eq!(
            [filter("exclude=kernel*", ""), filter("", "exclude=socat"), filter("includepkgs=s*", "")],
            [None; 3]
        );
    }

    #[test]
    fn python_3_in_the_place_of_yums_own_is_named() {
        let found = judge_outcome(Outcome::Crashed("SyntaxError: invalid syntax"), Manager::Yum, &[], false);
        let verdict = Verdict::join(found, &Translations::default());
        assert!(verdict.message.contains("Python 3") && verdict.remedy.unwrap().ends_with("python2 /usr/bin/python"));
    }
}
