use wildmatch::WildMatch;

use super::with_manager;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::packages::installed::Installed;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::trial::{Outcome, Trial};
use crate::facts::packages::yum::repository::{Repository, list};
use crate::facts::packages::yum::survey::Survey;
use crate::facts::packages::{apt, trial, unreadable};
use crate::model::{Fact, Id};
use crate::util::humanize::some_of;
use crate::util::shell::quote;
use crate::verdict::Verdict;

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
packages. The evidence names it. After 120 s the result is an unverified warning.

## Why it matters
An offline mirror is often incomplete, or made for another minor release than the node's. The installer finds out
halfway, one package at a time.

## How to fix
Add the package and its dependencies to the mirror and rebuild its metadata, or install them on the node beforehand.",
    needs: &[Need::Fact(&crate::facts::packages::TRIAL)],
    judge: Judge::Node(&|node: &Node| with_manager(node, judge)),
    ..Check::BASE
};

fn judge(node: &Node, manager: Manager) -> Fact<Verdict> {
    let wanted = manager.wanted(node.fleet.plan, node.plan)?;
    if wanted.is_empty() {
        return Ok(Verdict::not_applicable("no package is asked for"));
    }
    if manager != Manager::Apt
        && let Ok(interpreter) = node.readings.raw("repo:interpreter")
        && interpreter.code != 0
    {
        let message = format!("{manager} cannot start: its Python, {}, is missing", interpreter.text);
        return Ok(Verdict::fail(
            message,
            "# Restore the distribution's own Python, with rpm and the files of its packages.",
        ));
    }
    let lacking = Installed::read(node.readings)?.lacking(&wanted);
    if lacking.is_empty() {
        return Ok(Verdict::pass(format!("already installed: {}", some_of(&wanted, 10))));
    }
    let trial = trial::required_for(node, manager)?;
    let skipped = skipped_repositories(node, manager, &trial)?;
    let mut outcome = trial.outcome();
    if let (Outcome::Unmatched(unmatched), false) = (&mut outcome, manager == Manager::Apt) {
        let survey = Survey::of(node, manager)?;
        unmatched.iter_mut().for_each(|(name, filter)| *filter = filter_on(name, &survey).or(*filter));
    }
    let verdict = conclude(outcome, manager, &lacking, !skipped.is_empty());
    Ok(verdict.evidence(skipped).evidence([format!("tried with {manager} on {}", trial.host)]))
}

/// The option that keeps this name out of every repository. yum 3 does not say, and dnf calls both `exclude`.
fn filter_on(name: &str, survey: &Survey) -> Option<&'static str> {
    let everywhere = |hides: &dyn Fn(&Repository) -> bool| {
        !survey.repositories.is_empty() && survey.repositories.iter().all(|each| hides(&each.repository))
    };
    let matches = |patterns: &str| list(patterns).iter().any(|pattern| WildMatch::new(pattern).matches(name));
    if everywhere(&|own| own.option("exclude").or(own.option("excludepkgs")).is_some_and(matches)) {
        Some("exclude=")
    } else {
        everywhere(&|own| own.option("includepkgs").is_some_and(|patterns| !matches(patterns)))
            .then_some("includepkgs=")
    }
}

/// What the trial had to do without. A required repository whose metadata failed only then is `repo.reachable`'s.
fn skipped_repositories(node: &Node, manager: Manager, trial: &Trial) -> Fact<Vec<String>> {
    let mut skipped = Vec::new();
    if manager == Manager::Apt {
        for source in apt::update::sources_as_printed(node.readings)? {
            if source.is_disc() {
                skipped.push(format!("tried without {}", source.uri));
            } else if matches!(apt::update::state(&source, trial.update_output()), apt::update::State::Unreachable(_)) {
                return Err(unreadable(&source.name()));
            }
        }
        return Ok(skipped);
    }
    for each in &Survey::of(node, manager)?.repositories {
        let id = &each.repository.id;
        match each.failure().map(drop).or(trial.complaint_about(id).map(drop)) {
            Some(_) if each.repository.is_optional() => {
                skipped.push(format!("tried without {id}, which cannot be read"))
            }
            Some(_) => return Err(unreadable(id)),
            None => {}
        }
    }
    Ok(skipped)
}

fn conclude(outcome: Outcome, manager: Manager, lacking: &[String], some_skipped: bool) -> Verdict {
    let names = some_of(lacking, 10);
    let words: Vec<String> = lacking.iter().map(|name| quote(name)).collect();
    let retry = match manager {
        Manager::Apt => format!("apt-get update && apt-get --simulate install {}", words.join(" ")),
        _ => format!("{manager} clean expire-cache && {manager} --assumeno install {}", words.join(" ")),
    };
    let fail = |message: String, advice: &str| Verdict::fail(message, format!("# {advice} Then try it:\n{retry}"));
    let add = "Add it to the mirror, with its dependencies, and rebuild the metadata.";
    match outcome {
        Outcome::Done => Verdict::pass(format!("can be installed: {names}")),
        Outcome::Unmatched(unmatched) => {
            let absent: Vec<&str> =
                unmatched.iter().filter(|(_, filter)| filter.is_none()).map(|(name, _)| *name).collect();
            let mut findings: Vec<String> = unmatched
                .iter()
                .filter_map(|(name, filter)| Some(format!("{name} is hidden by {}", (*filter)?)))
                .collect();
            if !absent.is_empty() {
                findings.insert(0, format!("no repository offers {}", some_of(&absent, 20)));
            }
            let advice = if absent.is_empty() {
                "Lift the filter in the manager's configuration or repository file."
            } else {
                add
            };
            fail(findings.join("; "), advice)
        }
        Outcome::Unsolvable(lines) => {
            let advice = "Add the missing dependency to the mirror, or remove the package that conflicts.";
            let cause = lines
                .iter()
                .find(|line| line.contains("nothing provides") || line.starts_with("Requires: "))
                .unwrap_or(&lines[0]);
            fail(format!("the dependencies cannot be met: {cause}"), advice)
                .evidence(lines.iter().copied().filter(|line| line != cause).take(12))
        }
        Outcome::Undownloadable(lines) => {
            let advice = "Copy the file to the mirror again, or rebuild the metadata.";
            fail(format!("a package is in the metadata, but its file is missing or damaged: {}", lines[0]), advice)
                .evidence(lines.into_iter().skip(1).take(12))
        }
        Outcome::NoMetadata(said) => {
            fail(format!("{manager} cannot load the metadata: {said}"), "Rebuild the mirror's metadata.")
        }
        Outcome::Crashed(said) if some_skipped && said.contains("no enabled repo") => {
            fail(format!("no repository that can be read offers {names}"), "Repair the repositories.")
        }
        Outcome::Crashed(said) if manager == Manager::Yum && said.starts_with("SyntaxError") => Verdict::fail(
            "yum is written for Python 2, and is started by Python 3",
            "# Python 3 stays at hand as python3.\nln -sf python2 /usr/bin/python",
        )
        .evidence([said]),
        Outcome::Crashed(said) => fail(format!("{manager} fails: {said}"), &format!("Repair {manager} on this node.")),
        Outcome::Hindered(said) => Verdict::unverified(format!("{manager} could not be tried: {said}")),
        Outcome::TimedOut => {
            Verdict::unverified(format!("{manager} did not finish with {names} in {} s", trial::SECONDS))
                .remedy(retry.as_str())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::packages::samples::{GOOD, yum_node};

    #[test]
    fn a_filter_is_named_only_when_no_repository_is_free_of_it() {
        let filter = |main, second: &str| {
            let readings = yum_node("yum", main, &[GOOD, &format!("[b]\nbaseurl=http://b\n{second}")]);
            filter_on("socat", &Survey::read(&readings, Manager::Yum).unwrap())
        };
        assert_eq!(
            [filter("exclude=kernel* soc*", ""), filter("includepkgs=a,b", "")],
            [Some("exclude="), Some("includepkgs=")]
        );
        assert_eq!(
            [filter("exclude=kernel*", ""), filter("", "exclude=socat"), filter("includepkgs=s*", "")],
            [None; 3]
        );
    }

    #[test]
    fn python_3_in_the_place_of_yums_own_is_named() {
        let verdict = conclude(Outcome::Crashed("SyntaxError: invalid syntax"), Manager::Yum, &[], false);
        assert!(verdict.message.contains("Python 3") && verdict.remedy.unwrap().ends_with("python2 /usr/bin/python"));
    }
}
