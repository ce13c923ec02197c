//! `repo.*`: whether yum, dnf or apt can install what the installer will ask for.

mod config;
mod gpg;
mod lock;
mod packages;
mod reachable;
mod signing;

use super::{Check, Node};
use crate::facts::packages::manager::{self, Manager};
use crate::model::{Fact, Id, Missing};
use crate::verdict::Verdict;

pub const CHECKS: &[Check] = &[config::CHECK, reachable::CHECK, gpg::CHECK, lock::CHECK, packages::CHECK];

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
