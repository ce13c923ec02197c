//! Follows each repository from its address to its package list. The same walk names the requests that are still
//! to be made and, once they are answered, gives the outcome.

use std::sync::Arc;

use super::config::Config;
use super::curl::Method::{Get, Head, Peek};
use super::fetch::Fetcher;
pub use super::fetch::Trouble;
use super::metadata::Repomd;
use super::repository::Repository;
use super::variables::{Variables, unresolved};
use super::{config, metadata};
use crate::checks::Node;
use crate::facts::packages::manager::Manager;
use crate::facts::{Call, ProbeContext, Readings};
use crate::model::{Fact, Id};

/// How many of a repository's base URLs, and of its listed mirrors, are tried.
const MAX_MIRRORS: usize = 6;

#[derive(Debug)]
pub struct Reached {
    pub base_url: String,
    /// Equal for equal metadata.
    pub identity: String,
}

#[derive(Debug)]
pub struct Surveyed {
    pub repository: Repository,
    pub outcome: Result<Reached, Trouble>,
    /// Why other addresses of it failed.
    pub detours: Vec<String>,
    /// The text at each `gpgkey` URL, where signatures are checked.
    pub keys: Vec<(String, Result<String, Trouble>)>,
    /// `repomd.xml.asc`, where `repo_gpgcheck` is on.
    pub signature: Option<Result<String, Trouble>>,
}

impl Surveyed {
    pub fn failure(&self) -> Option<&str> {
        match &self.outcome {
            Err(Trouble::Failed(reason)) => Some(reason),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Survey {
    pub config: Config,
    pub repositories: Vec<Surveyed>,
}

impl Survey {
    pub fn of(node: &Node, manager: Manager) -> Fact<Arc<Self>> {
        node.once(|| Self::read(node.readings, manager))
    }

    pub fn read(readings: &Readings, manager: Manager) -> Fact<Self> {
        Self::walk(readings, manager, &mut Fetcher::new(readings, manager, None), true)
    }

    fn walk(readings: &Readings, manager: Manager, fetcher: &mut Fetcher, with_keys: bool) -> Fact<Self> {
        let mut config = Config::usable(readings, manager)?;
        let survey = |repository| survey(repository, &config.variables, fetcher, with_keys);
        let repositories = std::mem::take(&mut config.repositories).into_iter().map(survey).collect();
        Ok(Self { config, repositories })
    }

    /// Whether only a run of the manager on this very node can tell if its repositories answer.
    pub fn needs_own_trial(&self) -> bool {
        self.config.has_includes || self.repositories.iter().any(|each| matches!(each.outcome, Err(Trouble::Beyond)))
    }
}

pub fn calls(context: &ProbeContext, manager: Manager) -> Vec<Call> {
    let mut fetcher = Fetcher::new(context.readings, manager, Some(context.cache));
    let is_configured = config::further_calls(context.readings, manager).is_empty();
    if is_configured && Survey::walk(context.readings, manager, &mut fetcher, context.wants(Id::RepoGpg)).is_ok() {
        return fetcher.into_calls();
    }
    Vec::new()
}

fn survey(repository: Repository, variables: &Variables, fetcher: &mut Fetcher, with_keys: bool) -> Surveyed {
    let mut troubles = Vec::new();
    let reached = reach(&repository, variables, fetcher, &mut troubles);
    let (mut keys, mut signature) = (Vec::new(), None);
    if with_keys && (repository.checks_packages() || repository.checks_metadata()) {
        for (number, url) in repository.key_urls.iter().enumerate() {
            keys.push((url.clone(), fetcher.fetch(&repository, &format!("key{number}"), url, Get)));
        }
    }
    if let Some(reached) = reached.as_ref().filter(|_| with_keys && repository.checks_metadata()) {
        let url = join(&reached.base_url, "repodata/repomd.xml.asc");
        signature = Some(fetcher.fetch(&repository, "signature", &url, Get));
    }
    // The repository has failed only when every address has.
    troubles.sort_by_key(|trouble| matches!(trouble, Trouble::Failed(_)));
    troubles.dedup();
    let outcome = reached.ok_or_else(|| if troubles.is_empty() { Trouble::Beyond } else { troubles.remove(0) });
    let reason = |trouble| if let Trouble::Failed(reason) = trouble { Some(reason) } else { None };
    Surveyed { repository, outcome, detours: troubles.into_iter().filter_map(reason).collect(), keys, signature }
}

fn reach(
    repository: &Repository,
    variables: &Variables,
    fetcher: &mut Fetcher,
    troubles: &mut Vec<Trouble>,
) -> Option<Reached> {
    let named = |kind: &str, urls: Vec<String>| -> Vec<(String, String)> {
        urls.into_iter().take(MAX_MIRRORS).enumerate().map(|(number, url)| (format!("{kind}{number}"), url)).collect()
    };
    let mut bases = named("base", repository.base_urls.clone());
    if let Some(url) = &repository.mirror_list {
        match fetcher.fetch(repository, "list", url, Get).map(|text| metadata::mirrors(&text)) {
            Ok(mirrors) if mirrors.is_empty() => troubles.push(Trouble::Failed(format!("{url} lists no mirror"))),
            Ok(mirrors) => bases.extend(named("mirror", mirrors.iter().map(|url| variables.expand(url)).collect())),
            Err(trouble) => troubles.push(trouble),
        }
    }
    for (name, base_url) in bases {
        match try_base(repository, variables.manager, fetcher, &name, &base_url) {
            Ok(identity) => return Some(Reached { base_url, identity }),
            Err(Trouble::Failed(reason)) => troubles.push(Trouble::Failed(match unresolved(&base_url) {
                Some(variable) => format!("{reason} ({variable} has no value on this node)"),
                None => reason,
            })),
            Err(trouble) => troubles.push(trouble),
        }
    }
    None
}

fn try_base(
    repository: &Repository,
    manager: Manager,
    fetcher: &mut Fetcher,
    name: &str,
    base: &str,
) -> Result<String, Trouble> {
    let index_url = join(base, "repodata/repomd.xml");
    let ahead = |href: &str| format!("{name}-ahead-{}", hex::encode(&openssl::sha::sha256(href.as_bytes())[..8]));
    // The primary file that other nodes saw is asked for at once. The answer counts if this node's index names it too.
    let hints = fetcher.hints;
    let text = fetcher.fetch(repository, name, &index_url, Get).inspect_err(|trouble| {
        if let (Trouble::Unread(_), Some(href)) = (trouble, hints.and_then(|hints| hints.get(&index_url))) {
            fetcher.ask_ahead(repository, name, &ahead(&href), &join(base, &href));
        }
    })?;
    let repomd = Repomd::parse(&text).map_err(|what| Trouble::Failed(format!("{index_url} {what}")))?;
    let primary =
        repomd.primary(manager).ok_or_else(|| Trouble::Failed(format!("{index_url} names no primary file")))?;
    let url = join(if primary.base.is_empty() { base } else { &primary.base }, &primary.href);
    if manager == Manager::Yum && primary.href.ends_with(".zst") {
        return Err(Trouble::Failed(format!("yum 3 cannot unpack the zstd file {url}")));
    }
    if let Some(hints) = hints.filter(|_| primary.base.is_empty()) {
        hints.insert(&index_url, &primary.href);
    }
    let asked_ahead =
        Some(ahead(&primary.href)).filter(|key| primary.base.is_empty() && fetcher.has_answer(repository, key));
    let mut ask = |what: &str, method| {
        let key = asked_ahead.clone().filter(|_| method == Head).unwrap_or_else(|| format!("{name}-{what}"));
        let headers = fetcher.fetch(repository, &key, &url, method)?;
        match (metadata::announced_size(&headers), primary.size) {
            (Some(found), Some(named)) if found != named => {
                Err(Trouble::Failed(format!("{url} has {found} bytes, not {named}")))
            }
            _ => Ok(repomd.identity()),
        }
    };
    match ask("head", Head) {
        Err(Trouble::Failed(_)) => ask("peek", Peek).map_err(|trouble| match trouble {
            Trouble::Failed(reason) => Trouble::Failed(format!("its primary file is missing or damaged: {reason}")),
            other => other,
        }),
        outcome => outcome,
    }
}

/// A query stays at the end.
fn join(base: &str, path: &str) -> String {
    let (folder, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    format!("{}/{path}{query}", folder.trim_end_matches('/'))
}
