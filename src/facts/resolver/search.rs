//! What the kubelet will copy from the node's resolver into each pod.

use std::net::IpAddr;

use super::{RESOLV_CONF, RESOLVED_STUB, RESOLVED_UPSTREAMS, Reply, Resolver, name_servers};
use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::Fact;

pub static PROBE: Probe = Probe { uses: &[&super::PROBE], ..Probe::new("search-domains", "", calls) };

/// Each may cost a second.
const MOST_TRIED: usize = 6;

fn calls(context: &ProbeContext) -> Vec<Call> {
    let (Ok(resolver), Ok(Some(inherited))) = (Resolver::read(context.readings), Inherited::read(context.readings))
    else {
        return Vec::new();
    };
    inherited.tried(&resolver).filter_map(|domain| resolver.call_for(&unknown_name(domain))).collect()
}

/// The last dot keeps the resolver from trying the other domains.
fn unknown_name(domain: &str) -> String {
    format!("no-such-host-7f3k.{domain}.")
}

pub struct Inherited<'a> {
    /// Behind systemd-resolved's stub, installers give the kubelet the file with the real servers.
    pub path: &'static str,
    pub domains: Vec<&'a str>,
    pub servers: usize,
}

impl<'a> Inherited<'a> {
    /// `None` when there is no such file.
    pub fn read(readings: &'a Readings) -> Fact<Option<Self>> {
        let own = readings.file(RESOLV_CONF)?;
        let upstreams = readings.file(RESOLVED_UPSTREAMS)?.filter(|_| name_servers(own) == [RESOLVED_STUB]);
        let file = upstreams.map(|text| (RESOLVED_UPSTREAMS, text)).or(own.map(|text| (RESOLV_CONF, text)));
        Ok(file.map(|(path, text)| {
            let lines = |key| {
                text.lines()
                    .map(str::split_whitespace)
                    .filter_map(move |mut words| (words.next() == Some(key)).then_some(words))
            };
            let domains = lines("search").next_back().into_iter().flatten().map(|domain| domain.trim_end_matches('.'));
            Self {
                path,
                domains: domains.filter(|domain| !domain.is_empty()).collect(),
                servers: lines("nameserver").count(),
            }
        }))
    }

    fn tried(&self, resolver: &Resolver) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        let is_answered = resolver.servers.iter().any(|(_, reply)| *reply == Reply::Answered);
        self.domains.iter().copied().take(if is_answered { MOST_TRIED } else { 0 })
    }

    /// The domains that answer for any name, each with the address that it gives.
    pub fn wildcards(&self, resolver: &Resolver) -> Fact<Vec<(&'a str, IpAddr)>> {
        let answer = |domain| Ok(resolver.resolve(&unknown_name(domain))?.first().map(|address| (domain, *address)));
        self.tried(resolver).filter_map(|domain| answer(domain).transpose()).collect()
    }
}
