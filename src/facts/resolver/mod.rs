//! How a node turns names into addresses, without waiting for a name server that will not answer.

pub mod search;

use std::collections::HashMap;
use std::net::IpAddr;

use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, Id, Message, Missing, msg};

pub static PROBE: Probe = Probe::new("names", include_str!("probe.sh"), calls);

/// Where no check is about the name servers, they are asked only once a name has to be looked up.
fn calls(context: &ProbeContext) -> Vec<Call> {
    let is_foreseen = [Id::NetDns, Id::HostResolves].into_iter().any(|check| context.wants(check));
    [Call::new("probe_names")].into_iter().chain(is_foreseen.then(|| Call::new("probe_name_servers"))).collect()
}

pub const HOSTS: &str = "/etc/hosts";
pub const RESOLV_CONF: &str = "/etc/resolv.conf";
const RESOLVED_UPSTREAMS: &str = "/run/systemd/resolve/resolv.conf";
const RESOLVED_STUB: &str = "127.0.0.53";
/// The C library ignores the rest.
const MAX_SERVERS: usize = 3;
const NOT_FOUND: i32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Answered,
    /// Nothing listens there, or no route leads there. That costs a lookup no time.
    Refused,
    Silent,
    NotAsked,
}

pub struct Resolver<'a> {
    readings: &'a Readings,
    hosts: HashMap<String, Vec<IpAddr>>,
    hosts_come_first: bool,
    /// `nsswitch.conf` names no source that reads it.
    pub ignores_hosts_file: bool,
    /// Whether `/etc/resolv.conf` names any server, even if only systemd-resolved's stub.
    pub is_configured: bool,
    /// In order. Behind the stub, those that systemd-resolved asks.
    pub servers: Vec<(&'a str, Reply)>,
}

fn name_servers(conf: Option<&str>) -> Vec<&str> {
    let lines = conf.into_iter().flat_map(str::lines);
    let words = lines.filter_map(|line| line.strip_prefix("nameserver")?.split_whitespace().next());
    words
        .filter(|word| word.split('%').next().is_some_and(|ip| ip.parse::<IpAddr>().is_ok()))
        .take(MAX_SERVERS)
        .collect()
}

fn hosts_table(text: &str) -> HashMap<String, Vec<IpAddr>> {
    let mut table: HashMap<String, Vec<IpAddr>> = HashMap::new();
    for mut words in text.lines().map(|line| line.split('#').next().unwrap_or(line).split_whitespace()) {
        if let Some(Ok(address)) = words.next().map(str::parse) {
            words.for_each(|name| table.entry(name.to_lowercase()).or_default().push(address));
        }
    }
    table
}

impl<'a> Resolver<'a> {
    pub fn read(readings: &'a Readings) -> Fact<Self> {
        let switch = readings.file("/etc/nsswitch.conf")?.unwrap_or_default();
        let sources = switch.lines().find_map(|line| line.trim().strip_prefix("hosts:"));
        let hosts_come_first = sources.is_none_or(|sources| sources.split_whitespace().next() == Some("files"));
        let ignores_hosts_file = sources
            .is_some_and(|sources| !sources.split_whitespace().any(|source| matches!(source, "files" | "resolve")));
        let mut servers = name_servers(readings.file(RESOLV_CONF)?);
        let is_configured = !servers.is_empty();
        if let Some(upstreams) = readings.file(RESOLVED_UPSTREAMS)?.filter(|_| servers == [RESOLVED_STUB]) {
            servers = name_servers(Some(upstreams));
        }
        // Without bash no server is asked.
        let replies = readings.output("name-servers").unwrap_or_default();
        let reply = |server: &str| match replies
            .lines()
            .find_map(|line| line.strip_prefix(server)?.strip_prefix(' ')?.parse::<u8>().ok())
        {
            Some(0) => Reply::Answered,
            Some(..=128) => Reply::Refused,
            Some(_) => Reply::Silent,
            None => Reply::NotAsked,
        };
        let servers = servers.into_iter().map(|server| (server, reply(server))).collect();
        let hosts = hosts_table(readings.file(HOSTS)?.unwrap_or_default());
        Ok(Self { readings, hosts, hosts_come_first, ignores_hosts_file, is_configured, servers })
    }

    /// Each name of the hosts file, in lower case, with its addresses in the file's order.
    pub fn hosts(&self) -> impl Iterator<Item = (&str, &[IpAddr])> {
        self.hosts.iter().map(|(name, addresses)| (name.as_str(), addresses.as_slice()))
    }

    fn would_wait_in_vain(&self) -> bool {
        let any = |wanted| self.servers.iter().any(|(_, reply)| *reply == wanted);
        any(Reply::Silent) && !any(Reply::Answered)
    }

    /// The answer, where it is known without asking the node's resolver.
    fn known(&self, name: &str) -> Option<Vec<IpAddr>> {
        let listed = self.hosts.get(&name.to_lowercase()).filter(|_| !self.ignores_hosts_file).cloned();
        match name.parse() {
            Ok(address) => Some(vec![address]),
            Err(_) if self.would_wait_in_vain() => Some(listed.unwrap_or_default()),
            Err(_) => listed.filter(|_| self.hosts_come_first),
        }
    }

    /// What a probe must call, so that `resolve` can answer for this name.
    pub fn call_for(&self, name: &str) -> Option<Call> {
        self.known(name).is_none().then(|| match self.readings.raw("name-servers") {
            Ok(_) => Call::new("resolve_name").arg(name),
            Err(_) => Call::new("probe_name_servers"),
        })
    }

    pub fn resolve(&self, name: &str) -> Fact<Vec<IpAddr>> {
        if let Some(addresses) = self.known(name) {
            return Ok(addresses);
        }
        let answer = self.readings.raw(&format!("resolve:{name}"))?;
        if !matches!(answer.code, 0 | NOT_FOUND) && !answer.timed_out() {
            return Err(Missing::new(msg!("getent cannot look up {name}: {said}", name, said = answer.last_line())));
        }
        let addresses = answer.text.lines().filter_map(|line| line.split_whitespace().next()?.parse().ok());
        // nss-myhostname offers link-local addresses first.
        Ok(addresses.filter(|address| !matches!(address, IpAddr::V6(v6) if v6.is_unicast_link_local())).collect())
    }

    pub fn why_unresolved(&self, name: &str) -> Message {
        let is_heard = self.servers.iter().any(|(_, reply)| matches!(reply, Reply::Answered | Reply::NotAsked));
        match is_heard {
            true => msg!("{name} is not in /etc/hosts, and no name server knows it", name),
            false => msg!("{name} is not in /etc/hosts, and no name server answers", name),
        }
    }
}

#[cfg(test)]
impl Readings {
    pub fn with_resolver(self, hosts: &str, resolv_conf: &str, replies: &str) -> Self {
        self.with_file(HOSTS, hosts)
            .with_file("/etc/nsswitch.conf", "hosts:  files dns myhostname\n")
            .with_file(RESOLV_CONF, resolv_conf)
            .without_file(RESOLVED_UPSTREAMS)
            .with("name-servers", 0, replies)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lookup_is_made_only_when_it_can_tell_more_and_will_end() {
        let asks = |name, replies| {
            let readings = Readings::as_root().with_resolver("10.0.0.1 listed\n", "nameserver 10.0.0.53\n", replies);
            Resolver::read(&readings).unwrap().call_for(name).is_some()
        };
        assert!(asks("other", "10.0.0.53 0\n") && asks("other", "10.0.0.53 1\n"));
        assert!(!asks("listed", "10.0.0.53 0\n") && !asks("other", "10.0.0.53 142\n") && !asks("10.0.0.9", ""));
    }

    #[test]
    fn the_stub_stands_for_the_servers_behind_it() {
        let readings = Readings::as_root()
            .with_resolver("", "nameserver 127.0.0.53\n", "127.0.0.53 0\n8.8.8.8 142\n")
            .with_file(RESOLVED_UPSTREAMS, "nameserver 8.8.8.8\n");
        assert_eq!(Resolver::read(&readings).unwrap().servers, [("8.8.8.8", Reply::Silent)]);
    }
}
