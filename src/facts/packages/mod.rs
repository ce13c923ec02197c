//! A node's package manager: its configuration, its database, and whether it can install from its repositories.

pub mod apt;
pub mod installed;
pub mod manager;
#[cfg(test)]
pub mod samples;
pub mod trial;
pub mod yum;

use manager::Manager;

use crate::facts::{Call, Probe, ProbeContext, Readings, Scope, http};
use crate::model::{Fact, Id, Missing};

/// What the node itself holds: configuration, locks and installed packages.
pub static LOCAL: Probe = Probe::new("repo", include_str!("probe.sh"), local_calls);

/// What takes the network. It builds on `LOCAL`.
static MIRRORS: Probe = Probe {
    scope: Scope::Throttled,
    uses: &[&LOCAL, &http::PROBE],
    ..Probe::new("repo-mirrors", include_str!("mirrors.sh"), mirror_calls)
};

pub static TRIAL: Probe = Probe {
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

pub fn unreadable(repository: &str) -> Missing {
    Missing::blocked_by(Id::RepoReachable, format!("repository {repository} cannot be read"))
}
