//! What the judges of this topic share.

use std::sync::Arc;

use crate::checks::{Check, Node};
use crate::facts::packages::installed::Installed;
use crate::facts::packages::manager::{self, Manager};
use crate::facts::packages::trial::{Request, Trial};
use crate::facts::packages::yum::reachability::Reachability;
use crate::facts::packages::{TRIAL, wanted};
use crate::model::{Code, Fact, Finding, Findings, Grade, Id, Message, Missing, causes, msg};
use crate::plan::supply::{Package, PackageSetup};

causes!(
    /// A fault that the profile or the user has excused or left out kept the check from running.
    PackageCheckNotTried,
);

pub fn no_manager() -> Message {
    msg!("the node has none of dnf, yum and apt-get")
}

pub fn not_tried(why: Message) -> Finding {
    Finding::unverified(Cause::PackageCheckNotTried, msg!("not tried: {why}", why))
}

/// Runs a judge on a node that has a package manager.
pub fn with_manager<R: Into<Findings>>(node: &Node, judge: fn(&Node, Manager) -> R) -> Fact<Findings> {
    let found = match Manager::read(node.readings)? {
        Some(manager) => judge(node, manager).into(),
        None if manager::is_expected(node.readings)? => {
            Finding::from(Missing::new(no_manager()).explained_by(Id::RepoConfig)).into()
        }
        None => Findings::from(Finding::not_applicable(no_manager())),
    };
    // A fault that is excused must not come back as an error of the checks behind it.
    let excuses = |check: &Check| {
        let profile = &node.fleet.plan.profile;
        let is_lowered = |code| node.plan.waives(code) || !profile.level_of_cause(check.id, Code(code)).lets_fail();
        node.plan.waives(check.id.as_str()) || check.codes().any(is_lowered)
    };
    let is_excused = |id: &Id| super::CHECKS.iter().any(|check| check.id == *id && excuses(check));
    Ok(found.map(|finding| match finding.grade {
        Grade::Unknown if finding.explained_by.iter().any(is_excused) => {
            not_tried(finding.message).explained_by(finding.explained_by)
        }
        _ => finding,
    }))
}

pub fn setup<'a>(node: &Node<'a>, manager: Manager) -> &'a PackageSetup {
    wanted::setup(node.supply(), manager)
}

pub fn wanted(node: &Node, manager: Manager) -> Fact<Vec<Package>> {
    wanted::wanted(manager, node.fleet.plan, node.plan, node.supply())
}

pub fn lacking(node: &Node, manager: Manager) -> Fact<Vec<Package>> {
    Ok(Installed::read(node.readings)?.lacking(&wanted(node, manager)?))
}

pub fn yum_repositories(node: &Node, manager: Manager) -> Fact<Arc<Reachability>> {
    node.once(|| Reachability::read(node.readings, manager, setup(node, manager)))
}

/// The trial that answers for this transaction of the node, or the reason why there is none.
pub fn trial_for<'a>(node: &Node<'a>, manager: Manager, number: usize) -> Fact<Trial<'a>> {
    let representative = node.representative(&TRIAL);
    Trial::read(&representative.plan.name, representative.readings, number)
        .or_else(|missing| Request::for_metadata(node.readings, manager, setup(node, manager)).and(Err(missing)))
}

/// As `trial_for`, for all transactions, where the reason does not matter.
pub fn made_trials<'a>(node: &Node<'a>) -> Vec<Trial<'a>> {
    let representative = node.representative(&TRIAL);
    Trial::all(&representative.plan.name, representative.readings)
}
