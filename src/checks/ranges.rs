//! The cluster's pod and service ranges, and whether they add up.

use std::fmt;

use ipnet::IpNet;

use super::preflight::{assert_error, uses_kubeadm};
use crate::model::Fact;
use crate::plan::{Plan, Settings, setting};
use crate::verdict::Verdict;

/// kube-controller-manager hands out at most 2^16 node blocks.
const MAX_BLOCK_BITS: u8 = 16;
/// Before Kubernetes 1.33 a service range has at most 2^20 addresses.
const MAX_SERVICE_BITS: u8 = 20;
/// The tenth address is the cluster's name server.
const MIN_SERVICE_BITS: u8 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Pods,
    Services,
}

#[derive(Clone, Copy)]
pub struct Range {
    pub net: IpNet,
    pub purpose: Purpose,
    pub setting: crate::plan::Setting<Vec<String>>,
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} range {}", if self.purpose == Purpose::Pods { "pod" } else { "service" }, self.net)
    }
}

#[derive(Default)]
pub struct Ranges {
    pub valid: Vec<Range>,
    /// Each setting whose text is no network range.
    malformed: Vec<(crate::plan::Setting<Vec<String>>, String)>,
}

pub fn overlap(a: IpNet, b: IpNet) -> bool {
    a.contains(&b) || b.contains(&a)
}

pub fn uses_ipv6(settings: &Settings) -> Fact<bool> {
    Ok(settings.is_on(setting::IPV6_STACK)?
        || Ranges::read(settings)?.valid.iter().any(|range| range.net.addr().is_ipv6()))
}

impl Ranges {
    pub fn read(settings: &Settings) -> Fact<Self> {
        let mut sources = Vec::new();
        if settings.get(setting::IPV4_STACK)? != Some(false) {
            sources.extend([(setting::POD_CIDR, Purpose::Pods), (setting::SERVICE_CIDR, Purpose::Services)]);
        }
        if settings.is_on(setting::IPV6_STACK)? {
            sources.extend([(setting::POD_CIDR_IPV6, Purpose::Pods), (setting::SERVICE_CIDR_IPV6, Purpose::Services)]);
        }
        let mut ranges = Self::default();
        for (setting, purpose) in sources {
            for text in settings.get(setting)?.unwrap_or_default() {
                match text.parse::<IpNet>() {
                    Ok(net) if net == net.trunc() => ranges.valid.push(Range { net, purpose, setting }),
                    _ => ranges.malformed.push((setting, text)),
                }
            }
        }
        Ok(ranges)
    }

    pub fn is_empty(&self) -> bool {
        self.valid.is_empty() && self.malformed.is_empty()
    }

    /// What is wrong with the ranges on any machine. `nodes` is the number of kubelets.
    pub fn flaws(&self, plan: &Plan, settings: &Settings, nodes: usize) -> Fact<Vec<Verdict>> {
        let change = |setting| format!("# Change {} in the inventory.", plan.variable_for(setting));
        let mut found = Vec::new();
        for (setting, text) in &self.malformed {
            let meant =
                text.parse::<IpNet>().map(|net| format!("; its network is {}", net.trunc())).unwrap_or_default();
            let message = format!("{} is \"{text}\", which is no network range{meant}", plan.variable_for(*setting));
            found.push(Verdict::fail(message, change(*setting)));
        }
        for (position, range) in self.valid.iter().enumerate() {
            for other in self.valid[position + 1..].iter().filter(|other| overlap(range.net, other.net)) {
                found.push(Verdict::fail(format!("{range} overlaps {other}"), change(other.setting)));
            }
            let remedy = change(range.setting);
            found.extend(match range.purpose {
                Purpose::Pods => node_blocks(range, settings, nodes, &remedy)?,
                Purpose::Services => service_size(range, settings)?.map(|flaw| Verdict::fail(flaw, remedy)),
            });
        }
        Ok(found)
    }
}

fn service_size(range: &Range, settings: &Settings) -> Fact<Option<String>> {
    let bits = range.net.max_prefix_len() - range.net.prefix_len();
    let is_capped =
        settings.kubernetes_version().map_or_else(|| uses_kubeadm(settings), |(minor, _)| Ok(minor < 33))?;
    let widest = range.net.max_prefix_len() - MAX_SERVICE_BITS;
    Ok(match bits {
        ..MIN_SERVICE_BITS => Some(format!("{range} is too small to hold the cluster's name server")),
        _ if bits > MAX_SERVICE_BITS && is_capped => {
            Some(format!("{range} is wider than the /{widest} that is allowed"))
        }
        _ => None,
    })
}

fn node_blocks(range: &Range, settings: &Settings, nodes: usize, remedy: &str) -> Fact<Option<Verdict>> {
    // Calico hands out addresses by itself, in blocks that a node can have several of.
    if settings.get(setting::NETWORK_PLUGIN)?.is_none_or(|plugin| plugin == "calico" || plugin == "none") {
        return Ok(None);
    }
    let is_ipv6 = range.net.addr().is_ipv6();
    if is_ipv6 && range.setting == setting::POD_CIDR {
        return Ok(None);
    }
    let setting = if is_ipv6 { setting::NODE_PREFIX_IPV6 } else { setting::NODE_PREFIX };
    let Some(prefix) = settings.get(setting)? else { return Ok(None) };
    let remedy = format!("{remedy} Or change the prefix of each node's block.");
    let bits = (prefix.checked_sub(range.net.prefix_len()), range.net.max_prefix_len().checked_sub(prefix));
    let (Some(block_bits @ ..=MAX_BLOCK_BITS), Some(host_bits)) = bits else {
        return Ok(Some(Verdict::fail(format!("{range} cannot be divided into node blocks of /{prefix}"), remedy)));
    };
    let (blocks, addresses) = (1_usize << block_bits, (1_u64 << host_bits.min(32)).saturating_sub(2));
    match settings.get(setting::MAX_PODS)? {
        _ if blocks < nodes => {
            Ok(Some(Verdict::fail(format!("{range} has /{prefix} blocks for {blocks} of the {nodes} nodes"), remedy)))
        }
        Some(pods) if pods > addresses => {
            let message = format!("a node may run {pods} pods, and its /{prefix} block has {addresses} addresses");
            assert_error(settings, message, &remedy).map(Some)
        }
        _ => Ok(None),
    }
}
