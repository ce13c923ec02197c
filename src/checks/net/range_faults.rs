//! Whether the pod and service ranges add up, on any machine.

use ipnet::IpNet;

use crate::checks::Node;
use crate::checks::preflight::{enforced_by_assert, uses_kubeadm};
use crate::model::{Fact, Finding, Findings, Message, causes, msg};
use crate::plan::ranges::{Purpose, Range, Ranges};
use crate::plan::{Settings, setting};

causes!(
    RangeMalformed,
    RangesOverlap,
    ServiceRangeTooSmall,
    ServiceRangeTooWide,
    PodRangeIndivisible,
    PodRangeTooSmall,
    NodeBlockTooSmall,
);

/// kube-controller-manager hands out at most 2^16 node blocks.
const MAX_BLOCK_BITS: u8 = 16;
/// Before Kubernetes 1.33 a service range has at most 2^20 addresses.
const MAX_SERVICE_BITS: u8 = 20;
/// The tenth address is the cluster's name server.
const MIN_SERVICE_BITS: u8 = 4;

pub fn find(node: &Node, ranges: &Ranges, kubelets: usize) -> Findings {
    let plan = node.fleet.plan;
    let change = |setting| msg!("# Change {variable} in the inventory.", variable = plan.variable_for(setting));
    let mut found = Findings::default();
    for (setting, text) in &ranges.malformed {
        let variable = plan.variable_for(*setting);
        let message = match text.parse::<IpNet>().map(|net| net.trunc()) {
            Ok(net) => {
                msg!("{variable} is \"{text}\", which is no network range; its network is {net}", variable, text, net)
            }
            Err(_) => msg!("{variable} is \"{text}\", which is no network range", variable, text),
        };
        found.add(Finding::fail(Cause::RangeMalformed, message, change(*setting)).about(text));
    }
    for (position, &range) in ranges.valid.iter().enumerate() {
        for &other in ranges.valid[position + 1..].iter().filter(|other| range.overlaps(other.net)) {
            let message = msg!("{range} overlaps {other}", range, other);
            let both = format!("{} {}", range.net, other.net);
            found.add(Finding::fail(Cause::RangesOverlap, message, change(other.setting)).about(both));
        }
        let fault = match range.purpose {
            Purpose::Pods => node_blocks(range, node.settings, kubelets, change(range.setting)),
            Purpose::Services => service_size(range, node.settings, change(range.setting)),
        };
        found.add(fault.map(|fault| fault.map(|fault| fault.about(range.net))));
    }
    found
}

fn service_size(range: Range, settings: &Settings, remedy: Message) -> Fact<Option<Finding>> {
    let bits = range.net.max_prefix_len() - range.net.prefix_len();
    let is_capped =
        || settings.kubernetes_version().map_or_else(|| uses_kubeadm(settings), |(minor, _)| Ok(minor < 33));
    Ok(if bits < MIN_SERVICE_BITS {
        let message = msg!("{range} is too small to hold the cluster's name server", range);
        Some(Finding::fail(Cause::ServiceRangeTooSmall, message, remedy))
    } else if bits > MAX_SERVICE_BITS && is_capped()? {
        let widest = range.net.max_prefix_len() - MAX_SERVICE_BITS;
        let message = msg!("{range} is wider than the /{widest} that is allowed", range, widest);
        Some(Finding::fail(Cause::ServiceRangeTooWide, message, remedy))
    } else {
        None
    })
}

fn node_blocks(range: Range, settings: &Settings, nodes: usize, change: Message) -> Fact<Option<Finding>> {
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
    let remedy = msg!("{change} Or change the prefix of each node's block.", change);
    let bits = (prefix.checked_sub(range.net.prefix_len()), range.net.max_prefix_len().checked_sub(prefix));
    let (Some(block_bits @ ..=MAX_BLOCK_BITS), Some(host_bits)) = bits else {
        let message = msg!("{range} cannot be divided into node blocks of /{prefix}", range, prefix);
        return Ok(Some(Finding::fail(Cause::PodRangeIndivisible, message, remedy)));
    };
    let (blocks, addresses) = (1_usize << block_bits, (1_u64 << host_bits.min(32)).saturating_sub(2));
    if blocks < nodes {
        let message =
            msg!("{range} has /{prefix} blocks for {blocks} of the {nodes} nodes", range, prefix, blocks, nodes);
        return Ok(Some(Finding::fail(Cause::PodRangeTooSmall, message, remedy)));
    }
    let Some(pods) = settings.get(setting::MAX_PODS)?.filter(|pods| *pods > addresses) else { return Ok(None) };
    let message =
        msg!("a node may run {pods} pods, and its /{prefix} block has {addresses} addresses", pods, prefix, addresses);
    enforced_by_assert(settings, Finding::fail(Cause::NodeBlockTooSmall, message, remedy)).map(Some)
}
