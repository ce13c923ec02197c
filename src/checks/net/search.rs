//! The part of `net.dns` that is about what pods inherit from the node's resolver.

use crate::checks::Node;
use crate::facts::resolver::Resolver;
use crate::facts::resolver::search::Inherited;
use crate::model::{Fact, Finding, Findings, causes, msg};
use crate::plan::setting;

causes!(ResolvConfMissing, SearchDomainWildcard, TooManySearchDomains, TooManyNameServers);

/// The cluster puts this many domains, of about this many characters, before the node's.
const OF_THE_CLUSTER: (usize, usize) = (3, 58);
const MOST_SERVERS: usize = 3;
const OLD_LIMITS: (usize, usize) = (6, 256);
const LIMITS: (usize, usize) = (32, 2048);

pub fn judge(node: &Node, resolver: &Resolver) -> Fact<Findings> {
    let Some(inherited) = Inherited::read(node.readings)? else { return Ok(no_file().into()) };
    let mut found = Findings::from(too_many_domains(node, &inherited));
    let (path, count) = (inherited.path, inherited.servers);
    found.add((count > MOST_SERVERS).then(|| {
        let message = msg!("{path} names {count} name servers, and the kubelet drops all after the third", path, count);
        Finding::risk(Cause::TooManyNameServers, message, msg!("# Keep three, in what writes {path}.", path))
    }));
    let wildcard = |(domain, address): (&str, std::net::IpAddr)| {
        let message = msg!(
            "the search domain {domain} answers for every name, so pods' lookups will end at {address}",
            domain,
            address = address.to_string()
        );
        let remedy = msg!("# Take {domain} off the search line, in what writes {path}.", domain, path);
        Finding::risk(Cause::SearchDomainWildcard, message, remedy).about(domain)
    };
    found.add(inherited.wildcards(resolver).map(|all| all.into_iter().map(wildcard).collect::<Findings>()));
    Ok(found)
}

fn no_file() -> Finding {
    let remedy = msg!(
        "# Write it with the site's name server, or start the service that its link leads to. An empty file will do:\n\
         test -e /etc/resolv.conf || (rm -f /etc/resolv.conf && touch /etc/resolv.conf)"
    );
    Finding::fail(
        Cause::ResolvConfMissing,
        msg!("/etc/resolv.conf does not exist, and the kubelet starts no pod without it"),
        remedy,
    )
}

fn too_many_domains(node: &Node, Inherited { path, domains, .. }: &Inherited) -> Fact<Option<Finding>> {
    let for_docker = node.settings.get(setting::DOCKER_SEARCH_DOMAINS)?;
    let (added, limits) = match (&for_docker, node.settings.kubernetes_version()) {
        (Some(added), _) => {
            let new: Vec<&str> = added.iter().map(String::as_str).filter(|it| !domains.contains(it)).collect();
            ((new.len(), new.join(" ").len() + 1), OLD_LIMITS)
        }
        (None, Some((..26, _))) => (OF_THE_CLUSTER, OLD_LIMITS),
        (None, _) => (OF_THE_CLUSTER, LIMITS),
    };
    let (room, letters) = (limits.0.saturating_sub(added.0), limits.1.saturating_sub(added.1));
    Ok((domains.len() > room || domains.join(" ").len() > letters).then(|| {
        let message = msg!(
            "{path} has more search domains than the {room}, of {letters} characters in all, that fit beside the cluster's",
            path,
            room,
            letters
        );
        let remedy = msg!("# Shorten the search line, in what writes {path}.", path);
        // The kubelet drops the rest, where the installer's task for Docker stops.
        Finding::fail(Cause::TooManySearchDomains, message, remedy).fails_only_if(for_docker.is_some())
    }))
}
