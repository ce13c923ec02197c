//! The openings from the nodes to the site's own servers.

use indexmap::IndexSet;
use url::Url;

use super::{Opening, Outbound, Party, Site, State};
use crate::facts::nfs::Share;
use crate::facts::packages;
use crate::facts::registry::is_public_registry;
use crate::facts::resolver::Resolver;
use crate::model::{Id, Message, msg};
use crate::plan::supply::Fetcher;
use crate::plan::{NodePlan, role, setting};

pub fn openings(site: &Site) -> Vec<Opening> {
    let (mut all, mut from_control) = (Outbound::default(), Outbound::default());
    for (index, node) in site.nodes().filter(|(_, node)| node.has_any(role::MEMBERS)) {
        let fetcher = site.supplies[index].map(|supply| &supply.fetcher);
        let mut host = Host { site, index, node, all: &mut all };
        host.mirrors();
        host.names_and_time();
        host.nfs();
        if fetcher == Some(&Fetcher::Control) {
            host.all = &mut from_control;
        }
        host.downloads();
    }
    let from_control =
        from_control.finish().map(|it| Opening { from: Party::Other(msg!("the control machine")), ..it });
    all.finish().chain(from_control).collect()
}

struct Host<'a, 'b> {
    site: &'a Site<'a>,
    index: usize,
    node: &'a NodePlan,
    all: &'b mut Outbound,
}

impl Host<'_, '_> {
    /// False for an address that is none, or needs no opening.
    fn add_web(&mut self, address: &str, purpose: Message, check: Id, codes: &[&str]) -> bool {
        let url = Url::parse(&if address.contains("://") { address.to_owned() } else { format!("https://{address}") });
        let Some((host, port)) = url.as_ref().ok().and_then(|url| url.host_str().zip(url.port_or_known_default()))
        else {
            return false;
        };
        if host == "localhost" || host.starts_with("127.") {
            return false;
        }
        let state = self.site.state(self.index, check, (host, port), codes);
        self.all.add(self.index, Message::verbatim(host), ("tcp", port), purpose, state);
        true
    }

    /// The node's own repositories are known only after a check.
    fn mirrors(&mut self) {
        let own = self.site.readings(self.index).and_then(|readings| packages::enabled_addresses(readings).ok());
        let added = self.site.supplies[self.index].iter().flat_map(|supply| &supply.package_setup.repositories);
        let added = added.filter(|repository| repository.is_used).filter_map(|repository| repository.address.as_ref());
        let mut is_known = own.is_some();
        for address in
            own.iter().flatten().chain(added).filter_map(|it| it.split(' ').find(|word| word.contains("://")))
        {
            is_known |= self.add_web(address, msg!("package mirror"), Id::RepoReachable, &["repository-unreachable"]);
        }
        for port in [80, 443].into_iter().filter(|_| !is_known) {
            let to = msg!("the mirror in the nodes' repository files");
            self.all.add(self.index, to, ("tcp", port), msg!("package mirror"), State::Unverified);
        }
    }

    fn downloads(&mut self) {
        let (settings, supply) = (&self.node.settings, self.site.supplies[self.index]);
        let text = |setting| settings.get(setting).ok().flatten();
        let fetches = |is_for_others| is_for_others || supply.is_some_and(|it| !matches!(it.fetcher, Fetcher::Host(_)));
        let files = supply
            .iter()
            .flat_map(|it| &it.files)
            .filter(|it| it.is_set && !it.is_preloaded && fetches(it.is_for_others));
        let servers: IndexSet<String> =
            files.map(|file| file.url.splitn(4, '/').take(3).collect::<Vec<_>>().join("/")).collect();
        for address in servers.into_iter().chain(text(setting::FILE_SERVER).filter(|_| fetches(false))) {
            self.add_web(&address, msg!("file server"), Id::DownloadFiles, &["file-server-unreachable"]);
        }
        let named = supply.iter().flat_map(|it| &it.registries).filter(|it| it.is_set).map(|it| it.address.as_str());
        let of_images = supply.iter().flat_map(|it| &it.images).filter_map(|image| image.reference.split_once('/'));
        let of_images =
            of_images.map(|(host, _)| host).filter(|host| host.contains(['.', ':']) && !is_public_registry(host));
        let own = text(setting::REGISTRY);
        for address in named.chain(of_images).chain(own.as_deref()).collect::<IndexSet<_>>() {
            self.add_web(address, msg!("image registry"), Id::RegistryReachable, &["registry-unreachable"]);
        }
        for proxy in [setting::HTTP_PROXY, setting::HTTPS_PROXY].into_iter().filter_map(text) {
            let address = if proxy.contains("://") { proxy } else { format!("http://{proxy}") };
            self.add_web(&address, msg!("web proxy"), Id::NetProxy, &[]);
        }
    }

    fn names_and_time(&mut self) {
        let listed = |setting| self.node.settings.get(setting).ok().flatten().unwrap_or_default();
        let resolver = self.site.readings(self.index).and_then(|readings| Resolver::read(readings).ok());
        let mut name_servers: Vec<String> = listed(setting::UPSTREAM_DNS_SERVERS);
        name_servers.extend(resolver.iter().flat_map(|it| &it.servers).map(|(address, _)| (*address).to_owned()));
        name_servers.retain(|address| !address.starts_with("127."));
        let or_words = |servers: Vec<String>, words| {
            let named = servers.iter().filter_map(|server| server.split([' ', '#']).next()).map(Message::verbatim);
            Some(named.collect::<Vec<_>>()).filter(|named| !named.is_empty()).unwrap_or(vec![words])
        };
        for to in or_words(name_servers, msg!("the site's name servers")) {
            for protocol in ["udp", "tcp"] {
                self.all.add(self.index, to.clone(), (protocol, 53), Message::verbatim("DNS"), State::Unverified);
            }
        }
        for to in or_words(listed(setting::TIME_SERVERS), msg!("the site's time servers")) {
            self.all.add(self.index, to, ("udp", 123), Message::verbatim("NTP"), State::Unverified);
        }
    }

    fn nfs(&mut self) {
        let Ok(Some(Share { server, .. })) = self.node.settings.parsed(setting::NFS) else { return };
        let state = self.site.state(self.index, Id::NfsExport, (&server, 2049), &["nfs-server-unreachable"]);
        self.all.add(self.index, Message::verbatim(&server), ("tcp", 2049), Message::verbatim("NFS"), state);
        for way in [("tcp", 111), ("udp", 111), ("tcp", 20048)] {
            self.all.add(
                self.index,
                Message::verbatim(&server),
                way,
                msg!("NFS version 3 only: rpcbind and mountd"),
                State::Unverified,
            );
        }
    }
}
