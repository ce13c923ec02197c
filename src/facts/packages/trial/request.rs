//! What a node's package manager is asked in the trial, and which nodes would get the same answer.

use super::transaction::{Transaction, transactions};
use super::{SECONDS, key};
use crate::facts::dial::FaultKind;
use crate::facts::packages::apt::output::State;
use crate::facts::packages::apt::sources::Source;
use crate::facts::packages::apt::update;
use crate::facts::packages::installed::Installed;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::mirrors::unreadable;
use crate::facts::packages::staging::Staging;
use crate::facts::packages::wanted::{setup, wanted};
use crate::facts::packages::yum::reachability::Reachability;
use crate::facts::system::os;
use crate::facts::{Call, ProbeContext, Readings};
use crate::model::{Fact, Id, Missing, msg};
use crate::plan::supply::{Package, PackageSetup};
use crate::util::patience;

pub struct Request<'a> {
    readings: &'a Readings,
    manager: Manager,
    setup: &'a PackageSetup,
    architecture: &'a str,
    installed: Installed<'a>,
    repositories: Repositories,
    lacking: Vec<Package>,
}

enum Repositories {
    Apt(Vec<Source>),
    Yum(Box<Reachability>),
}

impl<'a> Request<'a> {
    /// `None` where a trial is not possible. Even without packages it is made: only it loads all the metadata.
    pub fn plan(context: &ProbeContext<'a>, with_downloads: bool) -> Option<Self> {
        let manager = Manager::read(context.readings).ok()??;
        let mut request = Self::for_metadata(context.readings, manager, setup(context.supply, manager)).ok()?;
        if with_downloads {
            let wanted = wanted(manager, context.plan, context.node, context.supply).unwrap_or_default();
            request.lacking = request.installed.lacking(&wanted);
        }
        Some(request)
    }

    /// A request for no package, or the reason why no trial can be made on this node.
    pub fn for_metadata(readings: &'a Readings, manager: Manager, setup: &'a PackageSetup) -> Fact<Self> {
        let (architecture, installed) = (os::architecture(readings)?, Installed::read(readings)?);
        let repositories = match manager {
            Manager::Apt => Repositories::Apt(working_sources(readings, setup)?),
            _ => Repositories::Yum(Box::new(working_repositories(readings, manager, setup)?)),
        };
        Ok(Self { readings, manager, setup, architecture, installed, repositories, lacking: Vec::new() })
    }

    /// One for each transaction.
    pub fn calls(&self) -> Vec<Call> {
        let all = transactions(&self.lacking, self.manager);
        all.iter().enumerate().filter_map(|(number, transaction)| self.call(number, transaction).ok()).collect()
    }

    fn call(&self, number: usize, transaction: &Transaction) -> Fact<Call> {
        let (program, pinned) = (Manager::program(self.readings)?, transaction.pinned_names().join(" "));
        let call = match &self.repositories {
            Repositories::Apt(sources) => {
                let call = Call::run(SECONDS, &key(number), "repo_trial_apt")
                    .arg(program)
                    .arg(pinned)
                    .arg(patience::TRIES - 1);
                let call = call
                    .arg(patience::PAUSES_S.map(|it| it.to_string()).join(" "))
                    .arg(patience::BUSY.map(|it| it.to_string()).join("|"));
                call.args(Staging::for_apt(self.setup, sources).arguments())
            }
            Repositories::Yum(all) => {
                let staging = Staging::for_yum(self.readings, self.setup, all, transaction.is_later)?;
                let call = Call::run(SECONDS, &key(number), "repo_trial_yum").arg(format!("trial-{number}"));
                call.arg(self.manager)
                    .arg(program)
                    .args(yum_options(all, transaction))
                    .arg(pinned)
                    .args(staging.arguments())
            }
        };
        Ok(call.args(transaction.specs()))
    }

    /// Everything that can change the answer.
    pub fn group_key(&self, node_name: &str) -> String {
        let node = (self.manager, self.readings.root, self.architecture, self.installed.digest(), self.calls());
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
}

/// As `repo_trial_yum` takes them: the timeout, the repositories to leave out, and those to enable.
fn yum_options(all: &Reachability, transaction: &Transaction) -> [String; 3] {
    let (mut dead, mut enabled) = (Vec::new(), Vec::new());
    for each in all.repositories.iter().filter(|each| transaction.is_later || !each.repository.is_later) {
        let id = each.repository.id.as_str();
        match each.failure() {
            Some(_) => dead.push(id),
            None if transaction.repositories.iter().any(|wanted| wanted == id) => enabled.push(id),
            None => {}
        }
    }
    let mut failures = all.repositories.iter().flat_map(|each| &each.failed_addresses);
    // The manager waits for a silent address again with every file.
    let timeout = if failures.any(|failure| failure.kind == FaultKind::Timeout) { 3 } else { 30 };
    [(timeout * patience::slowness()).to_string(), dead.join(","), enabled.join(",")]
}

fn working_sources(readings: &Readings, setup: &PackageSetup) -> Fact<Vec<Source>> {
    let working = |(source, state): (Source, State)| match state {
        State::Unreachable(_) => Err(unreadable(&source.name())),
        _ if source.is_disc() && !source.is_trusted => Err(unreadable(&source.name())),
        State::Untrusted(_) => {
            Err(Missing::new(msg!("apt does not trust {source}", source = source.name())).explained_by(Id::RepoGpg))
        }
        _ => Ok(source),
    };
    update::states(readings, setup)?.into_iter().map(working).collect()
}

fn working_repositories(readings: &Readings, manager: Manager, setup: &PackageSetup) -> Fact<Reachability> {
    let all = Reachability::read(readings, manager, setup)?;
    match all.repositories.iter().find(|each| each.failure().is_some() && !each.repository.is_optional()) {
        Some(dead) => Err(unreadable(&dead.repository.id)),
        None if !readings.root => Err(readings.denied(msg!("cannot try {manager}", manager))),
        None => Ok(all),
    }
}
