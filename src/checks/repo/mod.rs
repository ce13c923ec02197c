//! `repo.*`: whether yum, dnf or apt can install what the installer will ask for.

mod apt;
mod config;
mod gpg;
pub mod installed;
mod lock;
mod manager;
mod packages;
mod reachable;
#[cfg(test)]
pub mod samples;
mod trial;
mod yum;

use manager::Manager;

use super::{Check, Node};
use crate::facts::{Call, Probe, ProbeContext, Readings, Scope};
use crate::model::{Fact, Id, Missing};
use crate::verdict::Verdict;

pub const CHECKS: &[Check] = &[config::CHECK, reachable::CHECK, gpg::CHECK, lock::CHECK, packages::CHECK];

/// What the node itself holds: configuration, locks and installed packages.
pub static LOCAL: Probe = Probe::new("repo", include_str!("../../../checks/probes/repo.sh"), local_calls);

/// What takes the network. It builds on `LOCAL`.
static MIRRORS: Probe = Probe {
    scope: Scope::Throttled,
    uses: &[&LOCAL],
    ..Probe::new("repo-mirrors", include_str!("../../../checks/probes/repo_mirrors.sh"), mirror_calls)
};

static TRIAL: Probe = Probe {
    scope: Scope::PerGroup { key: |context| Some(trial::plan(context)?.0), holds_for_group: trial::holds_for_group },
    uses: &[&MIRRORS],
    ..Probe::new("package-trial", "", |context| trial::plan(context).map(|(_, calls)| calls).unwrap_or_default())
};

fn local_calls(context: &ProbeContext) -> Vec<Call> {
    let mut names: Vec<String> = installed::KEY_PACKAGES.iter().map(|name| (*name).to_owned()).collect();
    for manager in [Manager::Dnf, Manager::Apt] {
        names.extend(manager.wanted(context.plan, context.node).into_iter().flatten());
    }
    let mut calls = vec![Call::new("probe_repo").arg(names.join(" "))];
    if let Ok(Some(manager)) = Manager::read(context.readings)
        && manager != Manager::Apt
    {
        calls.extend(yum::config::further_calls(context.readings, manager));
    }
    calls
}

fn mirror_calls(context: &ProbeContext) -> Vec<Call> {
    match Manager::read(context.readings) {
        Ok(Some(Manager::Apt)) => apt::update::calls(context.readings, context.cache),
        Ok(Some(manager)) => yum::survey::calls(context, manager),
        _ => Vec::new(),
    }
}

/// The address of each enabled repository, for comparing nodes.
pub fn enabled_addresses(readings: &Readings) -> Fact<Vec<String>> {
    Ok(match Manager::read(readings)? {
        None => Vec::new(),
        Some(Manager::Apt) => apt::sources::read(readings)?.sources.iter().map(apt::sources::Source::name).collect(),
        Some(manager) => {
            let config = yum::config::Config::read(readings, manager)?;
            config.repositories.iter().filter_map(|repository| repository.addresses().next().cloned()).collect()
        }
    })
}

/// Runs a judge on a node that has a package manager.
fn with_manager(node: &Node, judge: fn(&Node, Manager) -> Fact<Verdict>) -> Fact<Verdict> {
    let judged = match Manager::read(node.readings)? {
        Some(manager) => judge(node, manager),
        None if manager::is_expected(node.readings)? => Err(Missing::blocked_by(Id::RepoConfig, manager::ABSENT)),
        None => Ok(Verdict::not_applicable(manager::ABSENT)),
    };
    // A cause that the profile or the user has excused must not come back as an error of the checks behind it.
    let is_excused = |id: Id| id.as_str().starts_with("repo.") && !node.fleet.plan.level_on(node.plan, id).lets_fail();
    match judged {
        Err(Missing { why, blocker: Some(id), .. }) if is_excused(id) => {
            Ok(Verdict::unverified(format!("not tried: {why}")))
        }
        judged => judged,
    }
}

/// `repository a`, `repositories a, b`
pub fn repositories_named<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let noun = if names.len() == 1 { "repository" } else { "repositories" };
    format!("{noun} {}", crate::util::humanize::some_of(names, 12))
}

fn unreadable(repository: &str) -> Missing {
    Missing::blocked_by(reachable::CHECK.id, format!("repository {repository} cannot be read"))
}
