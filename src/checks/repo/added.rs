//! Findings about the repositories that the installer adds and the proxy that it sets. Their remedies lie in the
//! inventory, since the node does not have them yet.

use super::signing;
use crate::facts::packages::apt::output::Distrust;
use crate::facts::packages::repositories_named;
use crate::facts::packages::yum::reachability::Reachability;
use crate::model::{Finding, Findings, Message, causes, msg};
use crate::plan::supply::{AddedRepository, PackageSetup};
use crate::util::location::proxy_authority;

causes!(
    AddedRepositoryUnreachable,
    /// The inventory names no address for it, so the installer takes its default on the internet.
    AddedRepositoryPublic,
    /// The repositories answer with the node's proxy settings, and not with those that the installer gives it.
    PackageProxyReplaced,
);

fn remedy(repository: &AddedRepository) -> Message {
    match &repository.variable {
        Some(variable) => msg!("# Point {variable} at the site's mirror of this repository.", variable),
        None => msg!("# Point the inventory at the site's mirror of this repository, or turn off what needs it."),
    }
}

pub fn dead(repository: &AddedRepository, name: &str, reason: Message) -> Finding {
    let message = msg!("repository {name}, which the installer adds, cannot be read: {reason}", name, reason);
    Finding::fail(Cause::AddedRepositoryUnreachable, message, remedy(repository)).about(name)
}

pub fn untried(setup: &PackageSetup) -> Findings {
    let public: Vec<_> = setup.repositories.iter().filter(|repository| repository.address.is_none()).collect();
    let repositories = repositories_named(public.iter().map(|repository| &repository.id));
    let variables = Vec::from_iter(public.iter().filter_map(|repository| repository.variable.as_ref()));
    let variables =
        if variables.is_empty() { msg!("the installer's settings") } else { Message::some_of(variables, 6) };
    let message = msg!("not tried: the installer will add the {repositories} from the internet", repositories);
    let remedy = msg!("# Unless the nodes reach the internet, give the site's mirror in {variables}.", variables);
    let finding = Finding::unverified(Cause::AddedRepositoryPublic, message).remedy(remedy);
    public.iter().map(|repository| finding.clone().about(&repository.id)).collect()
}

pub fn lost_proxy(all: &Reachability, setup: &PackageSetup) -> Option<Finding> {
    let cut_off: Vec<_> =
        all.repositories.iter().filter_map(|it| Some((&it.repository, it.proxy_failure.as_ref()?))).collect();
    let (repositories, reason) = (repositories_named(cut_off.iter().map(|(it, _)| &it.id)), &cut_off.first()?.1.reason);
    let line = setup.proxy_line.as_ref().filter(|line| line.url != all.config.own_proxy);
    let change = match line.map(|line| &line.url) {
        Some(Some(url)) => msg!("sets the proxy to {proxy}", proxy = proxy_authority(url)),
        Some(None) => msg!("removes the proxy line of {manager}", manager = all.config.variables.manager),
        None => msg!("overrides the proxy of the node's environment"),
    };
    let message = msg!(
        "the installer {change}, and the {repositories} can then not be read: {reason}",
        change,
        repositories,
        reason
    );
    let variable = setup.proxy_variable.as_deref().unwrap_or("the inventory's proxy");
    let remedy = match line.and_then(|line| line.kept_by.as_ref()) {
        Some(switch) => {
            msg!("# Set {switch} to true, or {variable} to a proxy that reaches the mirror.", switch, variable)
        }
        None => msg!("# Set {variable} to a proxy that reaches the mirror.", variable),
    };
    let depends_on_release = line.is_some_and(|line| line.depends_on_release);
    let doubt = depends_on_release.then(|| msg!("some releases do not do so on this system; --installer-dir tells"));
    let is_needed = cut_off.iter().any(|(repository, _)| !repository.is_optional());
    let finding = Finding::fail(Cause::PackageProxyReplaced, message, remedy).evidence(doubt);
    Some(finding.fails_only_if(is_needed && !depends_on_release))
}

/// apt's complaints do not say where its proxy came from.
pub fn apt_proxy_notes(setup: &PackageSetup) -> Vec<Message> {
    let note = |(scheme, url): (&String, &String)| {
        msg!(
            "unless apt has a proxy for {scheme}, the installer gives it {proxy}",
            scheme,
            proxy = proxy_authority(url)
        )
    };
    let environment = setup
        .environment
        .as_ref()
        .map(|_| msg!("tried without the proxy of the node's environment, as the installer will"));
    setup.apt_proxies.iter().map(note).chain(environment).collect()
}

/// `key_failure` says why the node could not fetch the key.
pub fn untrusted(repository: &AddedRepository, name: &str, why: &Distrust, key_failure: Option<String>) -> Finding {
    let finding = match (key_failure, &repository.key) {
        (Some(reason), Some(url)) => {
            let message =
                msg!("the installer cannot fetch the key of repository {name} from {url}: {reason}", name, url, reason);
            Finding::fail(signing::Cause::MetadataKeyMissing, message, signing::key_remedy(repository))
        }
        _ => {
            let message = msg!(
                "apt will not trust repository {name}, which the installer adds: {why}",
                name,
                why = why.message()
            );
            match why {
                Distrust::Unsigned => {
                    Finding::fail(signing::Cause::MetadataUnsigned, message, msg!("# Sign the mirror's Release file."))
                }
                _ => Finding::fail(signing::Cause::MetadataKeyMissing, message, signing::key_remedy(repository)),
            }
        }
    };
    finding.about(name)
}
