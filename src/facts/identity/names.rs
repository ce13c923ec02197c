//! A node's names, and the lookups that show where they lead.

use indexmap::IndexSet;

use crate::facts::resolver::{self, Resolver};
use crate::facts::system::os;
use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::Fact;
use crate::plan::endpoint::HostPort;
use crate::plan::{NodePlan, Plan, role, setting};
use crate::util::location::authority_of;
use crate::util::placeholder;

pub static AT_BOOT_PROBE: Probe = Probe::new("hostname", "", |_| vec![Call::new("file").arg(HOSTNAME_FILE)]);
/// Lets `Resolver::resolve` answer for the node's own name, for `localhost`, for the names that are `dialled` and,
/// where they count, for its `peers`.
pub static LOOKUP_PROBE: Probe = Probe { uses: &[&resolver::PROBE], ..Probe::new("own-name", "", lookups) };
/// Lets it answer for the balancer's name.
pub static BALANCER_PROBE: Probe = Probe {
    uses: &[&resolver::PROBE],
    ..Probe::new("balancer-name", "", |context| {
        let (name, resolver) = (context.node.balancer_name().ok().flatten(), Resolver::read(context.readings).ok());
        Vec::from_iter(name.zip(resolver).and_then(|(name, resolver)| resolver.call_for(&name)))
    })
};

const HOSTNAME_FILE: &str = "/etc/hostname";
/// Each may cost a lookup on every node.
const MAX_PEERS: usize = 7;

/// What a node is called now, and what it will be called.
pub struct Names<'a> {
    pub hostname: &'a str,
    /// The name that the installer gives the Node object, where it does not leave that to the kubelet.
    pub assigned: Option<String>,
    /// Whether the installer makes that the host name too.
    pub renames: bool,
}

impl<'a> Names<'a> {
    pub fn read(plan: &NodePlan, readings: &'a Readings) -> Fact<Self> {
        let renames = plan.settings.is_on(setting::SETS_HOSTNAME)?;
        let assigned = plan.settings.get(setting::NODE_NAME)?.or_else(|| renames.then(|| plan.name.clone()));
        Ok(Self { hostname: os::hostname(readings)?, assigned, renames })
    }

    /// The kubelet puts the host name in lower case.
    pub fn node_name(&self) -> String {
        self.assigned.clone().unwrap_or_else(|| self.hostname.to_lowercase())
    }

    pub fn hostname_after_install(&self) -> &str {
        self.assigned.as_deref().filter(|_| self.renames).unwrap_or(self.hostname)
    }
}

pub fn is_localhost(name: &str) -> bool {
    name.split('.').next() == Some("localhost")
}

/// The host name that systemd will set at the next boot.
pub fn at_boot(readings: &Readings) -> Fact<Option<&str>> {
    let mut lines = readings.file(HOSTNAME_FILE)?.unwrap_or_default().lines().map(str::trim);
    let Some(name) = lines.find(|line| !line.is_empty() && !line.starts_with('#')) else { return Ok(None) };
    Ok(os::runs_systemd(readings)?.then_some(name))
}

/// The control planes whose names are looked up, with their indexes into the plan.
pub fn peers(plan: &Plan) -> impl Iterator<Item = (usize, &NodePlan)> {
    plan.nodes.iter().enumerate().filter(|(_, node)| node.has(role::CONTROL_PLANE)).take(MAX_PEERS)
}

/// The hosts among the addresses that the installer will have the node dial. An address may be a URL, and be followed
/// by options.
pub fn dialled(plan: &NodePlan) -> Fact<IndexSet<String>> {
    let addresses = plan.settings.get(setting::DIALLED_NAMES)?.unwrap_or_default();
    let filled = addresses.iter().filter(|address| placeholder::in_text(address).is_none());
    let hosts = filled.filter_map(|address| HostPort::parse(authority_of(address.split_whitespace().next()?), 1).ok());
    Ok(hosts.filter(|it| it.ip().is_none() && !it.is_loopback()).map(|it| it.host).collect())
}

fn lookups(context: &ProbeContext) -> Vec<Call> {
    let (Ok(names), Ok(resolver)) = (Names::read(context.node, context.readings), Resolver::read(context.readings))
    else {
        return Vec::new();
    };
    let mut wanted = vec![names.hostname_after_install(), "localhost"];
    let dialled = dialled(context.node).unwrap_or_default();
    wanted.extend(dialled.iter().map(String::as_str));
    if context.node.settings.is_on(setting::NEEDS_PEER_NAMES) == Ok(true) {
        wanted.extend(peers(context.plan).map(|(_, peer)| peer.name.as_str()));
    }
    wanted.into_iter().filter_map(|name| resolver.call_for(name)).collect()
}
