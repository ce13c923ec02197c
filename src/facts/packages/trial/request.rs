//! What a node's package manager is asked in the trial, and which nodes would get the same answer.

use super::{KEY, SECONDS};
use crate::facts::dial::FaultKind;
use crate::facts::packages::apt::output::State;
use crate::facts::packages::apt::sources::Source;
use crate::facts::packages::apt::update;
use crate::facts::packages::installed::Installed;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::mirrors::unreadable;
use crate::facts::packages::yum::reachability::Reachability;
use crate::facts::system::os;
use crate::facts::{Call, ProbeContext, Readings};
use crate::model::{Fact, Id, Missing, msg};

pub struct Request<'a> {
    readings: &'a Readings,
    manager: Manager,
    architecture: &'a str,
    installed: Installed<'a>,
    repositories: Repositories,
    lacking: Vec<String>,
}

enum Repositories {
    Apt(Vec<Source>),
    Yum(Reachability),
}

impl<'a> Request<'a> {
    /// `None` where a trial is not possible, or would show nothing new.
    pub fn plan(context: &ProbeContext<'a>, with_downloads: bool) -> Option<Self> {
        let manager = Manager::read(context.readings).ok()??;
        let mut request = Self::for_metadata(context.readings, manager).ok()?;
        if with_downloads {
            let wanted = manager.wanted(context.plan, context.node).unwrap_or_default();
            request.lacking = request.installed.lacking(&wanted);
        }
        let is_needed = match &request.repositories {
            // apt's indexes are fetched by the trial alone.
            Repositories::Apt(_) => true,
            Repositories::Yum(all) => !request.lacking.is_empty() || all.needs_own_trial(),
        };
        is_needed.then_some(request)
    }

    /// A request for no package, or the reason why no trial can be made on this node.
    pub fn for_metadata(readings: &'a Readings, manager: Manager) -> Fact<Self> {
        let (architecture, installed) = (os::architecture(readings)?, Installed::read(readings)?);
        let repositories = match manager {
            Manager::Apt => Repositories::Apt(working_sources(readings)?),
            _ => Repositories::Yum(working_repositories(readings, manager)?),
        };
        Ok(Self { readings, manager, architecture, installed, repositories, lacking: Vec::new() })
    }

    pub fn call(&self) -> Option<Call> {
        let program = Manager::program(self.readings).ok()?;
        Some(Call::run(SECONDS, KEY, "repo_trial").arg(self.manager).arg(program).args(self.arguments()))
    }

    /// Everything that can change the answer.
    pub fn group_key(&self, node_name: &str) -> String {
        let node = (self.manager, self.readings.root, self.architecture, self.installed.digest, self.arguments());
        match &self.repositories {
            Repositories::Apt(sources) => format!("{node:?} {sources:?} {}", update::identity(self.readings)),
            Repositories::Yum(all) => {
                let working = all.repositories.iter().filter(|each| each.failure().is_none());
                let metadata: Vec<_> = working
                    .map(|each| (&each.repository, each.outcome.as_ref().map(|reached| &reached.identity)))
                    .collect();
                let is_setting = |key: &str| {
                    key == "repo:interpreter"
                        || key.starts_with("file:/etc/dnf/")
                        || key.starts_with("file:/etc/yum/plugin")
                };
                let settings: Vec<_> = self.readings.items.iter().filter(|(key, _)| is_setting(key)).collect();
                let alone = all.needs_own_trial().then_some(node_name);
                format!("{node:?} {metadata:?} {:?} {settings:?} {alone:?}", all.config.main)
            }
        }
    }

    /// As `repo_trial` takes them: the repositories to leave out, the timeout, and the packages.
    fn arguments(&self) -> Vec<String> {
        let repositories = match &self.repositories {
            Repositories::Yum(all) => &all.repositories[..],
            Repositories::Apt(_) => &[],
        };
        let dead = repositories.iter().filter(|each| each.failure().is_some()).map(|each| each.repository.id.as_str());
        let mut failures = repositories.iter().flat_map(|each| &each.failed_addresses);
        // The manager waits for a silent address again with every file.
        let timeout = if failures.any(|failure| failure.kind == FaultKind::Timeout) { "3" } else { "20" };
        [Vec::from_iter(dead).join(","), timeout.to_owned()].into_iter().chain(self.lacking.clone()).collect()
    }
}

fn working_sources(readings: &Readings) -> Fact<Vec<Source>> {
    let working = |(source, state): (Source, State)| match state {
        State::Unreachable(_) => Err(unreadable(&source.name())),
        _ if source.is_disc() && !source.is_trusted => Err(unreadable(&source.name())),
        State::Untrusted(_) => {
            Err(Missing::new(msg!("apt does not trust {source}", source = source.name())).explained_by(Id::RepoGpg))
        }
        _ => Ok(source),
    };
    update::states(readings)?.into_iter().map(working).collect()
}

fn working_repositories(readings: &Readings, manager: Manager) -> Fact<Reachability> {
    let all = Reachability::read(readings, manager)?;
    match all.repositories.iter().find(|each| each.failure().is_some() && !each.repository.is_optional()) {
        Some(dead) => Err(unreadable(&dead.repository.id)),
        None if !readings.root => Err(readings.denied(msg!("cannot try {manager}", manager))),
        None => Ok(all),
    }
}
