//! One node of each group has its package manager resolve and download the packages that are lacking.

mod outcome;

use std::fmt::Write;

pub use outcome::{Download, Outcome, Trial};

use super::apt::update;
use super::apt::update::State;
use super::installed::Installed;
use super::manager::Manager;
use super::unreadable;
use super::yum::survey::Survey;
use crate::checks::Node;
use crate::facts::dial::FaultKind;
use crate::facts::system::os;
use crate::facts::{Call, ProbeContext, Readings};
use crate::model::{Fact, Id, Missing};

const KEY: &str = "repo:trial";
pub const SECONDS: u32 = 120;
/// The exit code of a probe that has nowhere to write.
pub const NO_SCRATCH: i32 = 125;

/// Why no trial is made, or else what sets this node's group apart and the manager's arguments.
fn prepare(readings: &Readings, manager: Manager, lacking: &[String], node_name: &str) -> Fact<(String, Vec<String>)> {
    let mut likeness = format!("{:?}", (readings.root, os::architecture(readings)?, Installed::read(readings)?.digest));
    let mut arguments = Vec::new();
    if manager == Manager::Apt {
        for (source, state) in update::survey(readings)? {
            match state {
                State::Unreachable(_) => return Err(unreadable(&source.name())),
                _ if source.is_disc() && !source.is_trusted => return Err(unreadable(&source.name())),
                State::Untrusted(_) => {
                    return Err(Missing::blocked_by(Id::RepoGpg, format!("apt does not trust {}", source.name())));
                }
                _ => drop(write!(likeness, "{source:?}")),
            }
        }
        likeness += &update::identity(readings);
    } else {
        let survey = Survey::read(readings, manager)?;
        for each in &survey.repositories {
            match each.failure() {
                Some(_) if each.repository.is_optional() => {
                    arguments.push(format!("--disablerepo={}", each.repository.id))
                }
                Some(_) => return Err(unreadable(&each.repository.id)),
                None => drop(write!(
                    likeness,
                    "{:?}",
                    (&each.repository, each.outcome.as_ref().map(|reached| &reached.identity))
                )),
            }
        }
        // The manager waits for a silent address again with every file.
        if survey.repositories.iter().flat_map(|each| &each.detours).any(|detour| detour.kind == FaultKind::Timeout) {
            arguments.push("--setopt=timeout=3".to_owned());
        }
        if !readings.root {
            return Err(readings.denied(format!("cannot try {manager}")));
        }
        let bears_on_it = |key: &str| {
            key == "repo:interpreter"
                || ["file:/etc/dnf/", "file:/etc/yum/plugin"].iter().any(|start| key.starts_with(start))
        };
        let settings: Vec<_> = readings.items.iter().filter(|(key, _)| bears_on_it(key)).collect();
        let _ =
            write!(likeness, "{:?}", (&survey.config.main, settings, survey.needs_own_trial().then_some(node_name)));
        let action: &[&str] = if lacking.is_empty() { &["makecache"] } else { &["install", "--downloadonly"] };
        arguments.extend(action.iter().map(|word| (*word).to_owned()));
    }
    arguments.extend(lacking.iter().cloned());
    Ok((format!("{manager} {likeness} {arguments:?}"), arguments))
}

pub fn plan(context: &ProbeContext) -> Option<(String, Vec<Call>)> {
    let readings = context.readings;
    let manager = Manager::read(readings).ok()??;
    let wanted = manager.wanted(context.plan, context.node).unwrap_or_default();
    let mut lacking = Installed::read(readings).ok()?.lacking(&wanted);
    lacking.retain(|_| context.wants(Id::RepoPackages) || context.wants(Id::RepoGpg));
    // apt's indexes are fetched by the trial alone.
    if lacking.is_empty() && manager != Manager::Apt && !Survey::read(readings, manager).ok()?.needs_own_trial() {
        return None;
    }
    let (likeness, arguments) = prepare(readings, manager, &lacking, &context.node.name).ok()?;
    let call = Call::run(SECONDS, KEY, "repo_trial").arg(manager).arg(Manager::program(readings).ok()?);
    Some((likeness, vec![call.args(arguments)]))
}

/// A fault of this node alone, such as a held lock or a full disk, says nothing about the others.
pub fn holds_for_group(readings: &Readings) -> bool {
    let trial = readings.raw(KEY).map(|reading| Trial::new("", reading));
    trial.is_ok_and(|trial| !matches!(trial.outcome(), Outcome::Crashed(_) | Outcome::Hindered(_)))
}

/// The trial that answers for this node, if one was made.
pub fn made_for<'a>(node: &Node<'a>) -> Option<Trial<'a>> {
    let delegate = node.representative(&super::TRIAL);
    Some(Trial::new(&delegate.plan.name, delegate.readings.raw(KEY).ok()?))
}

/// The same, or the reason why there is none.
pub fn required_for<'a>(node: &Node<'a>, manager: Manager) -> Fact<Trial<'a>> {
    made_for(node).ok_or_else(|| match prepare(node.readings, manager, &[], "") {
        Err(missing) => missing,
        Ok(_) => {
            node.representative(&super::TRIAL).readings.raw(KEY).err().unwrap_or(Missing::because("no trial was made"))
        }
    })
}
