use indexmap::IndexMap;

use super::{repositories_named, with_manager};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::http::FetchError;
use crate::facts::packages::apt::sources::Source;
use crate::facts::packages::apt::update;
use crate::facts::packages::apt::update::State;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::trial;
use crate::facts::packages::trial::Outcome;
use crate::facts::packages::yum::repository::Repository;
use crate::facts::packages::yum::survey::Survey;
use crate::model::{Fact, Fix, Id, Missing};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::RepoReachable,
    title: "Every enabled repository answers",
    doc: "\
## What it checks
Each node fetches `repomd.xml` of every enabled repository, and asks for the size of the `primary` file that it names.
It uses the repository's own variables, mirror list, proxy, certificates and password, and no cache. One working
address is enough; up to six base URLs and six listed mirrors are tried. A dead repository fails, or warns if it has
`skip_if_unavailable`. A connection that times out is tried a second time if the server has answered another node.

With apt, each node runs `apt-get update` for the Release files into a temporary folder, and one node of each group of
like nodes fetches the indexes too. An expired Release file and a `cdrom:` source also fail.

## Why it matters
One dead repository stops every package task, even when the package is in another. In an air gap it is usually one of
the distribution's public repositories, and a cache can hide it until the day of the install.

## How to fix
Disable the repository, or point it at the site's mirror. For a `file://` address, mount the disc or image.",
    needs: &[Need::Fact(&crate::facts::packages::TRIAL)],
    judge: Judge::Node(&|node: &Node| with_manager(node, judge)),
    ..Check::BASE
};

fn judge(node: &Node, manager: Manager) -> Fact<Verdict> {
    if manager == Manager::Apt { judge_apt(node) } else { judge_yum(node, manager) }
}

fn judge_yum(node: &Node, manager: Manager) -> Fact<Verdict> {
    let survey = Survey::of(node, manager)?;
    let trial = trial::made_for(node);
    let mut dead: IndexMap<(bool, String), Vec<&Repository>> = IndexMap::new();
    let (mut alive, mut unread) = (Vec::new(), None);
    for each in &survey.repositories {
        let complaint = trial.as_ref().and_then(|trial| trial.complaint_about(&each.repository.id));
        match (each.failure().map(|failure| failure.reason.english()).or(complaint.map(String::from)), &each.outcome) {
            (Some(reason), _) => {
                dead.entry((each.repository.is_optional(), reason)).or_default().push(&each.repository)
            }
            (None, Err(FetchError::Unread(missing))) => unread = Some(missing),
            (None, _) => alive.push(each.repository.id.as_str()),
        }
    }
    let finding = |((is_optional, reason), repositories): (&(bool, String), &Vec<&Repository>)| {
        dead_yum_repositories(repositories, reason, *is_optional, !alive.is_empty())
    };
    let verdict = Verdict::combine(dead.iter().map(finding));
    if dead.keys().all(|(is_optional, _)| *is_optional) {
        unread.map_or(Ok(()), |missing| Err(missing.clone()))?;
        if survey.needs_own_trial() {
            match trial::required_for(node, manager)?.outcome() {
                Outcome::NoMetadata(said) => {
                    return Ok(Verdict::fail(said, "# Disable that repository, or point it at the site's mirror."));
                }
                Outcome::Crashed(_) | Outcome::Hindered(_) | Outcome::TimedOut => {
                    return Err(Missing::blocked_by(
                        Id::RepoPackages,
                        format!("only {manager} can ask, and it did not finish"),
                    ));
                }
                _ => {}
            }
        }
    }
    let detours = survey.repositories.iter().flat_map(|each| {
        each.detours
            .iter()
            .map(|detour| format!("another address of {}: {}", each.repository.id, detour.reason.english()))
    });
    Ok(verdict
        .unwrap_or_else(|| Verdict::pass(format!("the {} can be read", repositories_named(alive.into_iter()))))
        .evidence(detours))
}

fn dead_yum_repositories(repositories: &[&Repository], reason: &str, is_optional: bool, others_work: bool) -> Verdict {
    let named = repositories_named(repositories.iter().map(|repository| repository.id.as_str()));
    let is_local = repositories.iter().all(|repository| repository.addresses().all(|url| url.starts_with("file:")));
    let advice = if is_local { "Mount the disc or copy the repository there" } else { "Point it at the site's mirror" };
    let remedy =
        repair_or_disable(advice, repositories.iter().map(|repository| repository.command_to_disable()), others_work);
    let verdict = if is_optional {
        Verdict::risk(format!("{named} will be skipped: {reason}"), remedy)
    } else {
        Verdict::fail(format!("{named} cannot be read: {reason}"), remedy)
    };
    let places = repositories.iter().flat_map(|repository| {
        repository.addresses().map(move |url| format!("{}: [{}] {url}", repository.file, repository.id))
    });

    let fixes = repositories.iter().filter(|_| others_work);
    let fix = |repository: &&Repository| Fix::DisableYumRepository {
        file: repository.file.clone(),
        id: repository.section.clone(),
    };
    verdict.evidence(places).fixes(fixes.map(fix))
}

/// Disabling a node's last repository repairs nothing.
fn repair_or_disable(advice: &str, commands: impl Iterator<Item = String>, others_work: bool) -> String {
    match others_work {
        true => commands
            .fold(format!("# {advice}. If it is not needed, disable it:"), |remedy, command| remedy + "\n" + &command),
        false => format!("# {advice}; this node has no other repository that works."),
    }
}

fn judge_apt(node: &Node) -> Fact<Verdict> {
    let surveyed = update::survey(node.readings)?;
    let trial = trial::made_for(node);
    let mut dead: IndexMap<String, Vec<&Source>> = IndexMap::new();
    let (mut alive, mut verdicts, mut unproven) = (Vec::new(), Vec::new(), None);
    for (source, state) in &surveyed {
        let with_indexes = trial.as_ref().map(|trial| update::state(source, trial.update_output()));
        match (state, &with_indexes) {
            _ if source.is_disc() && source.is_trusted => {
                let remedy = format!("# Keep the disc in the drive, or disable it:\n{}", source.command_to_disable());
                verdicts.push(Verdict::risk(format!("apt will ask for the disc {}", source.uri), remedy));
            }
            _ if source.is_disc() => {
                dead.entry("apt-get update fails on a cdrom: source".into()).or_default().push(source)
            }
            (State::Unreachable(reason), _) | (_, Some(State::Unreachable(reason))) => {
                dead.entry(reason.clone()).or_default().push(source);
            }
            (State::Unproven, _) if source.has_binaries => unproven = Some(source),
            _ => alive.push(source.name()),
        }
    }
    for (reason, sources) in &dead {
        let mut names: Vec<String> = sources.iter().map(|source| source.name()).collect();
        names.dedup();
        // From the last line up, because an added line moves those below it.
        let mut commands: Vec<String> = sources.iter().rev().map(|source| source.command_to_disable()).collect();
        commands.dedup();
        let advice = if reason.contains("Release file") {
            "Check the clock, and refresh the mirror"
        } else {
            "Point it at the site's mirror"
        };
        let remedy = repair_or_disable(advice, commands.into_iter(), !alive.is_empty());
        let message = format!("{} cannot be read: {reason}", repositories_named(names.iter().map(String::as_str)));
        let fixes = sources.iter().filter(|_| !alive.is_empty()).filter_map(|source| source.fix_to_disable());
        verdicts
            .push(Verdict::fail(message, remedy).evidence(sources.iter().map(|source| source.place())).fixes(fixes));
    }
    if let Some(source) = unproven.filter(|_| dead.is_empty()) {
        return Err(Missing::because(format!("apt-get update says nothing about {}", source.name())));
    }
    alive.dedup();
    let all_answer =
        || Verdict::pass(format!("the {} can be read", repositories_named(alive.iter().map(String::as_str))));
    Ok(Verdict::combine(verdicts).unwrap_or_else(all_answer))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::packages::samples::{GOOD, yum_node};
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
    fn yum_3_cannot_use_what_a_new_createrepo_makes() {
        let answer = format!("\n@@asked a/base0\n{}\n@@answered 200 0\n", REPOMD.replace(".bz2", ".zst"));
        let node = yum_node("yum", "", &[GOOD]).with("repo:fetch a/base0", 0, &answer);
        expect(judge(&CHECK, json!({}), node), Status::Fail, "zstd file http://mirror/9/x86_64/repodata/");
    }
}
