//! A node's package manager: its configuration, its database, and whether it can install from its repositories.

pub mod apt;
pub mod hindrances;
pub mod installed;
pub mod locks;
pub mod manager;
mod mirrors;
#[cfg(test)]
pub mod samples;
mod staging;
pub mod trial;
pub mod wanted;
pub mod yum;

use manager::Manager;
pub use mirrors::{repositories_named, unreadable};
use trial::Request;
use wanted::{setup, wanted};

use crate::facts::{Call, Probe, ProbeContext, Readings, Scope, http};
use crate::model::Fact;
use crate::plan::supply::Supply;
use crate::plan::{NodePlan, Plan};

/// What the node itself holds: configuration, locks and installed packages.
pub static LOCAL: Probe = Probe::new("repo", include_str!("probe.sh"), local_calls);

/// What takes the network. It builds on `LOCAL`.
static MIRRORS: Probe = Probe {
    scope: Scope::Throttled,
    uses: &[&LOCAL, &http::PROBE],
    ..Probe::new("repo-mirrors", include_str!("mirrors.sh"), mirror_calls)
};

/// The manager's own run. By itself it only loads the metadata. Snapshots know it by its name.
pub static TRIAL: Probe = Probe {
    scope: Scope::PerGroup {
        key: |context| Some(trial_request(context)?.group_key(&context.node.name)),
        holds_for_group: trial::holds_for_group,
    },
    uses: &[&MIRRORS],
    ..Probe::new("package-trial", "", |context| trial_request(context).map(|it| it.calls()).unwrap_or_default())
};

/// Has `TRIAL` download the packages that are lacking.
pub static DOWNLOADS: Probe = Probe { uses: &[&TRIAL], ..Probe::new("package-downloads", "", |_| Vec::new()) };

/// Has `MIRRORS` fetch each repository's keys and signature too, in the same round trips.
pub static SIGNING_KEYS: Probe = Probe { uses: &[&MIRRORS], ..Probe::new("repo-keys", "", |_| Vec::new()) };

fn trial_request<'a>(context: &ProbeContext<'a>) -> Option<Request<'a>> {
    Request::plan(context, context.runs(&DOWNLOADS))
}

fn local_calls(context: &ProbeContext) -> Vec<Call> {
    let mut calls = vec![Call::new("probe_repo")];
    if let Ok(Some(manager)) = Manager::read(context.readings)
        && manager != Manager::Apt
    {
        calls.extend(yum::config::further_calls(context.readings, manager));
    }
    calls
}

fn mirror_calls(context: &ProbeContext) -> Vec<Call> {
    match Manager::read(context.readings) {
        Ok(Some(Manager::Apt)) => {
            apt::update::calls(context.readings, setup(context.supply, Manager::Apt), context.cache)
        }
        Ok(Some(manager)) => yum::reachability::calls(context, manager, context.runs(&SIGNING_KEYS)),
        _ => Vec::new(),
    }
}

/// The node lists all of its packages, since the installer's own list rests on facts of the same round.
pub fn forget_unwanted(readings: &mut Readings, plan: &Plan, node: &NodePlan, supply: Option<&Supply>) {
    let Ok(Some(manager)) = Manager::read(readings) else { return };
    let mut packages = wanted(manager, plan, node, supply).unwrap_or_default();
    packages.extend(supply.iter().flat_map(|supply| supply.packages.clone()));
    installed::cut(readings, &packages);
}

/// The address of each enabled repository, for comparing nodes.
pub fn enabled_addresses(readings: &Readings) -> Fact<Vec<String>> {
    Ok(match Manager::read(readings)? {
        None => Vec::new(),
        Some(Manager::Apt) => apt::sources::read(readings, setup(None, Manager::Apt))?
            .sources
            .iter()
            .map(apt::sources::Source::name)
            .collect(),
        Some(manager) => {
            let config = yum::config::Config::read(readings, manager)?;
            config.repositories.iter().filter_map(|repository| repository.addresses().next().cloned()).collect()
        }
    })
}
