//! Follows each repository from its address to its package list. The same walk names the requests that are still
//! to be made and, once they are answered, gives the outcome.

use super::config::Config;
use super::metadata::Repomd;
use super::repository::Repository;
use super::request::request;
use super::variables::{Variables, unresolved};
use super::{config, metadata};
use crate::facts::dial::FaultKind;
use crate::facts::http::Wanted::{Body, Size, SizeByRange};
use crate::facts::http::{FIRST_CURL_TO_BATCH, Failure, FetchError, Fetcher, Response};
use crate::facts::packages::installed::Installed;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::wanted::setup;
use crate::facts::{Call, ProbeContext, Readings};
use crate::model::{Fact, Message, msg};
use crate::plan::supply::PackageSetup;
use crate::util::version;

/// How many of a repository's base URLs, and of its listed mirrors, are tried.
const MAX_MIRRORS: usize = 6;

#[derive(Debug)]
pub struct Reached {
    pub base_url: String,
    /// Equal for equal metadata.
    pub identity: String,
    /// The text of `repomd.xml`.
    pub index: String,
}

/// What the node found at one repository.
#[derive(Debug)]
pub struct RepositoryStatus {
    pub repository: Repository,
    pub outcome: Result<Reached, FetchError>,
    /// Why other addresses of it failed.
    pub failed_addresses: Vec<Failure>,
    /// The text at each `gpgkey` URL, where signatures are checked.
    pub keys: Vec<(String, Result<Response, FetchError>)>,
    /// `repomd.xml.asc`, where `repo_gpgcheck` is on.
    pub signature: Option<Result<Response, FetchError>>,
    /// Why it fails with the installer's proxy settings, though it answers with the node's own. The other fields then
    /// tell of the latter.
    pub proxy_failure: Option<Failure>,
}

impl RepositoryStatus {
    pub fn failure(&self) -> Option<&Failure> {
        self.outcome.as_ref().err()?.failure()
    }
}

/// The enabled repositories, as the node finds them.
#[derive(Debug)]
pub struct Reachability {
    pub config: Config,
    pub repositories: Vec<RepositoryStatus>,
}

impl Reachability {
    pub fn read(readings: &Readings, manager: Manager, setup: &PackageSetup) -> Fact<Self> {
        Self::walk(readings, manager, setup, &mut Fetcher::new(readings), true)
    }

    fn walk(
        readings: &Readings,
        manager: Manager,
        setup: &PackageSetup,
        fetcher: &mut Fetcher,
        with_keys: bool,
    ) -> Fact<Self> {
        let mut config = Config::usable(readings, manager, setup)?;
        let mut all = std::mem::take(&mut config.repositories);
        if !setup.later_edits.is_empty() {
            let mut later = Config::planned(readings, manager, setup, true)?.repositories;
            later.retain(|new| !all.iter().any(|old| old.id == new.id && old.options == new.options));
            all.extend(later.into_iter().map(|it| Repository {
                is_later: true,
                owner: format!("{}+later", it.id),
                ..it
            }));
        }
        let has_environment = readings.output("repo:environment-proxy").is_ok_and(|names| !names.trim().is_empty());
        let follow = |repository: Repository| {
            let status = follow(repository, &config.variables, fetcher, with_keys);
            let Some(failure) = status.failure() else { return status };
            let Some(as_now) = with_own_proxy(&status.repository, &config, has_environment) else { return status };
            match follow(as_now, &config.variables, fetcher, with_keys) {
                now if now.outcome.is_ok() => RepositoryStatus { proxy_failure: Some(failure.clone()), ..now },
                _ => status,
            }
        };
        let repositories = all.into_iter().map(follow).collect();
        Ok(Self { config, repositories })
    }

    /// Whether a repository answers only as long as the installer has not changed the proxy.
    pub fn needs_own_proxy(&self) -> bool {
        self.repositories.iter().any(|each| each.proxy_failure.is_some())
    }

    /// Whether only a run of the manager on this very node can tell if its repositories answer.
    pub fn needs_own_trial(&self) -> bool {
        self.config.has_includes
            || self.repositories.iter().any(|each| matches!(each.outcome, Err(FetchError::Unsupported)))
    }
}

pub fn calls(context: &ProbeContext, manager: Manager, with_keys: bool) -> Vec<Call> {
    let curl = Installed::read(context.readings).ok().and_then(|installed| installed.version("curl"));
    let can_batch = curl.map_or(manager != Manager::Yum, |curl| version::numbers(curl)[..] >= FIRST_CURL_TO_BATCH[..]);
    let mut fetcher = Fetcher::probing(context.readings, context.cache, can_batch);
    let is_configured = config::further_calls(context.readings, manager).is_empty();
    let setup = setup(context.supply, manager);
    if is_configured && Reachability::walk(context.readings, manager, setup, &mut fetcher, with_keys).is_ok() {
        return fetcher.into_calls();
    }
    Vec::new()
}

/// The repository under the proxy settings that the node has now, if they are not the installer's.
fn with_own_proxy(planned: &Repository, config: &Config, has_environment: bool) -> Option<Repository> {
    let mut own = Repository { environment: None, owner: format!("{}+now", planned.owner), ..planned.clone() };
    if own.inherits_proxy {
        own.options.remove("proxy");
        own.options.extend(config.own_proxy.clone().map(|url| ("proxy".to_owned(), url)));
    }
    (own.option("proxy") != planned.option("proxy") || (has_environment && planned.environment.is_some()))
        .then_some(own)
}

fn follow(repository: Repository, variables: &Variables, fetcher: &mut Fetcher, with_keys: bool) -> RepositoryStatus {
    let mut errors = Vec::new();
    let reached = reach(&repository, variables, fetcher, &mut errors);
    let (mut keys, mut signature) = (Vec::new(), None);
    let mut fetch =
        |purpose: &str, url: &str| fetcher.fetch(request(&repository, variables.manager, purpose, url, Body));
    if with_keys && (repository.checks_packages() || repository.checks_metadata()) {
        for (number, url) in repository.key_urls.iter().enumerate() {
            keys.push((url.clone(), fetch(&format!("key{number}"), url)));
        }
    }
    if let Some(reached) = reached.as_ref().filter(|_| with_keys && repository.checks_metadata()) {
        let url = join(&reached.base_url, "repodata/repomd.xml.asc");
        signature = Some(fetch("signature", &url));
    }
    // The repository has failed only when every address has.
    errors.sort_by_key(|error| matches!(error, FetchError::Failed(_)));
    errors.dedup();
    let outcome = reached.ok_or_else(|| if errors.is_empty() { FetchError::Unsupported } else { errors.remove(0) });
    let failed_addresses = errors.iter().filter_map(FetchError::failure).cloned().collect();
    RepositoryStatus { repository, outcome, failed_addresses, keys, signature, proxy_failure: None }
}

fn reach(
    repository: &Repository,
    variables: &Variables,
    fetcher: &mut Fetcher,
    errors: &mut Vec<FetchError>,
) -> Option<Reached> {
    let named = |kind: &str, urls: Vec<String>, errors: &mut Vec<FetchError>| -> Vec<(String, String)> {
        // The manager tries them all, so only it can tell that none answers.
        errors.extend((urls.len() > MAX_MIRRORS).then_some(FetchError::Unsupported));
        urls.into_iter().take(MAX_MIRRORS).enumerate().map(|(number, url)| (format!("{kind}{number}"), url)).collect()
    };
    let mut bases = named("base", repository.base_urls.clone(), errors);
    if let Some(url) = &repository.mirror_list {
        let list = fetcher.fetch(request(repository, variables.manager, "list", url, Body));
        match list.map(|list| metadata::mirrors(&list.text)) {
            Ok(mirrors) if mirrors.is_empty() => errors.push(unfit(msg!("{url} lists no mirror", url))),
            Ok(mirrors) => {
                bases.extend(named("mirror", mirrors.iter().map(|url| variables.expand(url)).collect(), errors));
            }
            Err(error) => errors.push(error),
        }
    }
    for (name, base_url) in bases {
        match try_base(repository, variables.manager, fetcher, &name, &base_url) {
            Ok(reached) => return Some(reached),
            Err(error) => errors.push(error.map_reason(|reason| match unresolved(&base_url) {
                Some(variable) => msg!("{reason} ({variable} has no value on this node)", reason, variable),
                None => reason,
            })),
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
) -> Result<Reached, FetchError> {
    let index_url = join(base, "repodata/repomd.xml");
    let ahead = |href: &str| format!("{name}-ahead-{}", hex::encode(&openssl::sha::sha256(href.as_bytes())[..8]));
    // The primary file that other nodes saw is asked for at once. The answer counts if this node's index names it too.
    let cache = fetcher.cache;
    let request = |purpose: &str, url: &str, wanted| request(repository, manager, purpose, url, wanted);
    let index = fetcher.fetch(request(name, &index_url, Body)).inspect_err(|error| {
        if let (FetchError::Unread(_), Some(href)) = (error, cache.and_then(|cache| cache.get(&index_url))) {
            fetcher.ask_ahead(name, request(&ahead(&href), &join(base, &href), Size));
        }
    })?;
    let repomd = Repomd::parse(&index_url, &index.text).map_err(unfit)?;
    let primary = repomd.primary(manager).ok_or_else(|| unfit(msg!("{index_url} names no primary file", index_url)))?;
    let url = join(if primary.base.is_empty() { base } else { &primary.base }, &primary.href);
    if manager == Manager::Yum && primary.href.ends_with(".zst") {
        return Err(unfit(msg!("yum 3 cannot unpack the zstd file {url}", url)));
    }
    if let Some(cache) = cache.filter(|_| primary.base.is_empty()) {
        cache.insert(&index_url, &primary.href);
    }
    let head = Some(request(&ahead(&primary.href), &url, Size))
        .filter(|ahead| primary.base.is_empty() && fetcher.has_answer(ahead))
        .unwrap_or_else(|| request(&format!("{name}-head"), &url, Size));
    let mut ask = |request| match (fetcher.fetch(request)?.size(), primary.size) {
        (Some(found), Some(named)) if found != named => {
            Err(unfit(msg!("{url} has {found} bytes, not {named}", url, found, named)))
        }
        _ => Ok(Reached { base_url: base.to_owned(), identity: repomd.identity(), index: index.text.clone() }),
    };
    match ask(head) {
        Err(FetchError::Failed(failure)) if failure.kind != FaultKind::Busy => {
            ask(request(&format!("{name}-peek"), &url, SizeByRange)).map_err(|error| {
                error.map_reason(|reason| msg!("its primary file is missing or damaged: {reason}", reason))
            })
        }
        outcome => outcome,
    }
}

fn unfit(reason: Message) -> FetchError {
    FetchError::failed(FaultKind::Other, reason)
}

/// A query stays at the end.
fn join(base: &str, path: &str) -> String {
    let (folder, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    format!("{}/{path}{query}", folder.trim_end_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::packages::samples::yum_node;

    #[test]
    fn a_repository_with_an_untried_address_is_left_to_the_manager() {
        for (count, is_dead) in [(MAX_MIRRORS, true), (MAX_MIRRORS + 1, false)] {
            let file = format!("[a]\nbaseurl={}\n", "no-url ".repeat(count));
            let node = yum_node("dnf", "", &[file.as_str()]);
            let all = Reachability::read(&node, Manager::Dnf, &PackageSetup::default()).unwrap();
            assert_eq!((all.repositories[0].failure().is_some(), all.needs_own_trial()), (is_dead, !is_dead));
        }
    }
}
