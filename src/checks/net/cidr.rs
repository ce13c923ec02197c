use std::net::IpAddr;

use super::range_faults;
use crate::checks::{Check, Fleet, Judge, Node};
use crate::facts::system::network::{Network, Route};
use crate::facts::system::processes;
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};
use crate::plan::ranges::{Range, Ranges};
use crate::plan::{role, setting};

causes!(RangeHoldsNode, RangeHoldsBalancer, RangeInUse, RangeWithinRoute, ClusterRouteLeftOver, BridgeCoversNode);

pub const CHECK: Check = Check {
    id: Id::NetCidr,
    title: "The pod and service ranges are free, and large enough",
    doc: "\
## What it checks
Fails when the pod or service range holds one of the node's addresses or the API balancer's, or overlaps a network that
the node is attached to or has a route into. A wider route through a gateway, such as `10.0.0.0/8`, only warns. On a
live member the routes inside the ranges are the cluster's own. It also does the installers' arithmetic: the ranges must
be well formed and apart and, except with Calico, give each node a block that holds its pods. Warns when a Docker bridge
covers another node's address.

## Why it matters
Packets for pods go to the site's network, or the site's machines become unreachable from the cluster. The install
often succeeds, and the ranges cannot be changed afterwards.

## How to fix
Choose ranges that the site does not use, before the install.",
    roles: role::KUBELETS,
    causes: &[Cause::CODES, range_faults::Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

/// How the interfaces of network plugins and kube-proxy begin. `*` is Calico's blackhole route.
const CLUSTER_INTERFACES: [&str; 12] =
    ["cni", "flannel", "cali", "tunl", "vxlan.calico", "cilium", "lxc", "weave", "kube-", "ovn", "nodelocaldns", "*"];

struct Cluster {
    kubelets: usize,
    /// Of all members, sorted.
    addresses: Vec<(IpAddr, usize)>,
}

fn cluster(fleet: &Fleet) -> Cluster {
    let members = fleet.plan.nodes.iter().enumerate().filter(|(_, node)| node.has_any(role::MEMBERS));
    let mut addresses: Vec<(IpAddr, usize)> =
        members.filter_map(|(index, _)| Some((fleet.address(index).parse().ok()?, index))).collect();
    addresses.sort_unstable();
    Cluster { kubelets: fleet.plan.nodes.iter().filter(|node| node.runs_kubelet()).count(), addresses }
}

fn judge(node: &Node) -> Fact<Findings> {
    let ranges = Ranges::read(node.settings)?;
    if ranges.is_empty() {
        return Ok(Finding::not_applicable(msg!("the inventory names no pod or service range")).into());
    }
    let cluster = node.fleet.once(|| cluster(node.fleet));
    let mut found = range_faults::find(node, &ranges, cluster.kubelets);
    found.add(Network::read(node.readings).map(|network| {
        let mut found: Findings = ranges.valid.iter().map(|&range| conflict(node, &network, range)).collect();
        network.routes.iter().for_each(|route| found.add(hidden_node(node, &cluster, route)));
        found
    }));
    let ranges = Message::some_of(ranges.valid.iter().map(|range| range.net), 4);
    Ok(found.or_pass(msg!("nothing overlaps {ranges}", ranges)))
}

fn is_docker_bridge(route: &Route) -> bool {
    let id = route.interface.strip_prefix("br-");
    route.interface == "docker0" || id.is_some_and(|id| id.len() == 12 && id.chars().all(|c| c.is_ascii_hexdigit()))
}

fn describe(route: &Route) -> Message {
    let Route { destination, interface, .. } = route;
    match route.gateway {
        Some(gateway) => msg!("the route to {destination} via {gateway}", destination, gateway),
        None if interface == "*" => msg!("the blackhole route to {destination}", destination),
        None => msg!("the network {destination} on {interface}", destination, interface),
    }
}

/// The gravest thing that stands in this range's way.
fn conflict(node: &Node, network: &Network, range: Range) -> Fact<Option<Finding>> {
    let variable = node.fleet.plan.variable_for(range.setting);
    let remedy = msg!("# Set {variable} to a range that the site does not use.", variable);
    let balancer = node.settings.get(setting::BALANCER_ADDRESS).ok().flatten().unwrap_or_default();
    for (text, cause, message) in [
        (node.address(), Cause::RangeHoldsNode, msg!("{range} holds the node's own address", range)),
        (&balancer, Cause::RangeHoldsBalancer, msg!("{range} holds the API balancer's address", range)),
    ] {
        if text.parse().is_ok_and(|address: IpAddr| range.net.contains(&address)) {
            return Ok(Some(Finding::fail(cause, message, remedy).about(range.net).evidence([text])));
        }
    }
    // A VPN's pair of /1 routes is a default route.
    let overlaps = |route: &&Route| route.destination.prefix_len() > 1 && range.overlaps(route.destination);
    let (mut inside, around): (Vec<&Route>, Vec<&Route>) =
        network.routes.iter().filter(overlaps).partition(|route| range.net.contains(&route.destination));
    let mut addresses: Vec<IpAddr> = network.real_addresses().filter(|address| range.net.contains(address)).collect();
    if !(inside.is_empty() && addresses.is_empty()) && processes::membership(node.readings)?.is_some() {
        inside.clear();
        addresses.clear();
    }
    let is_left_over = |route: &&Route| CLUSTER_INTERFACES.iter().any(|start| route.interface.starts_with(start));
    let (left_over, foreign): (Vec<&Route>, Vec<&Route>) = inside.into_iter().partition(is_left_over);
    let (attached, wider): (Vec<&Route>, Vec<&Route>) =
        around.into_iter().partition(|route| route.gateway.is_none() && route.interface != "*");
    let said = |routes: &[&Route]| {
        msg!("{range} overlaps {routes}", range, routes = Message::some_of(routes.iter().copied().map(describe), 3))
    };
    let taken = [foreign, attached].concat();
    let finding = if !taken.is_empty() {
        let docker = msg!("# Or move Docker's bridges, with bip and default-address-pools in /etc/docker/daemon.json.");
        let docker = taken.iter().any(|route| is_docker_bridge(route)).then_some(docker);
        Finding::fail(Cause::RangeInUse, said(&taken), Message::join([remedy].into_iter().chain(docker), "\n"))
    } else if !left_over.is_empty() {
        let remedy = msg!("# An earlier install seems to have left it. A reboot removes it.");
        Finding::risk(Cause::ClusterRouteLeftOver, said(&left_over), remedy)
    } else if !addresses.is_empty() {
        Finding::fail(
            Cause::RangeHoldsNode,
            msg!("{range} holds the node's address {addresses}", range, addresses = Message::some_of(addresses, 3)),
            msg!("{remedy}\n# If an earlier install left the address, a reboot removes it.", remedy),
        )
    } else if !wider.is_empty() {
        let remedy = msg!("# This is harmless if no machine of the site is in the range.\n{remedy}", remedy);
        Finding::risk(Cause::RangeWithinRoute, said(&wider), remedy)
    } else {
        return Ok(None);
    };
    Ok(Some(finding.about(range.net)))
}

fn hidden_node(node: &Node, cluster: &Cluster, route: &Route) -> Option<Finding> {
    let bridge = Some(route.destination).filter(|_| is_docker_bridge(route))?;
    let from = cluster.addresses.partition_point(|(address, _)| *address < bridge.network());
    let mut covered = cluster.addresses[from..].iter().take_while(|(address, _)| bridge.contains(address));
    let (address, index) = covered.find(|(_, index)| *index != node.index)?;
    let (route, name) = (describe(route), node.fleet.name(*index));
    let message = msg!("{route} covers {address}, the address of {name}", route, address, name);
    let remedy = msg!("# Move Docker's bridges, with bip and default-address-pools in /etc/docker/daemon.json.");
    Some(Finding::risk(Cause::BridgeCoversNode, message, remedy).about(bridge))
}

#[cfg(test)]
mod tests {
    use ipnet::Ipv4Net;
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::NodePlan;
    use crate::results::Verdict;

    /// The verdict on a node at 192.168.0.1, beside one at 172.18.0.9. Routes are (interface, network, has a gateway).
    fn judge(settings: Value, routes: &[(&str, &str, bool)], process: &str) -> Fact<Verdict> {
        let mut readings = Readings::as_root()
            .with_network("192.168.0.1")
            .with("processes", 0, &format!("1 0 S {process}\n"))
            .with_listing(processes::KUBELET_CONF, &[]);
        for (interface, net, has_gateway) in routes {
            let net: Ipv4Net = net.parse().unwrap();
            let [to, mask] = [net.addr(), net.netmask()].map(|address| address.to_bits().swap_bytes());
            let row = format!("{interface} {to:08X} {:08X} 1 0 0 0 {mask:08X}\n", u8::from(*has_gateway));
            readings.items.get_mut("file:/proc/net/route").unwrap().text += &row;
        }
        let other = (NodePlan::sample("172.18.0.9", &["worker"], json!({})), Readings::as_root());
        judge_in(&CHECK, &snapshot(vec![(NodePlan::sample("n", &["worker"], settings), readings), other]), 0)
    }

    #[test]
    fn routes_conflict_by_their_kind() {
        for (route, process, status, words) in [
            (("docker0", "172.17.0.0/16", false), "init", Pass, "nothing overlaps"),
            (("tun0", "0.0.0.0/1", true), "init", Pass, "nothing overlaps"),
            (("eth0", "10.233.64.0/24", true), "init", Fail, "overlaps the route to 10.233.64.0/24"),
            (("eth0", "10.233.64.0/24", true), "kubelet", Pass, "nothing overlaps"),
            (("cni0", "10.233.64.0/24", false), "init", Warn, "on cni0"),
            (("eth0", "10.0.0.0/8", true), "init", Warn, "10.0.0.0/8"),
            (("eth1", "10.0.0.0/8", false), "kubelet", Fail, "the network 10.0.0.0/8 on eth1"),
            (("br-0123456789ab", "172.18.0.0/16", false), "init", Warn, "covers 172.18.0.9"),
        ] {
            expect(judge(json!({}), &[route], process), status, words);
        }
    }

    #[test]
    fn a_control_plane_without_a_kubelet_takes_no_block() {
        let node = |role, settings| (NodePlan::sample("n", &[role], settings), Readings::as_root());
        let controller = node("control-plane", json!({"control_planes_run_kubelet": false}));
        let snapshot = snapshot(vec![controller, node("worker", json!({}))]);
        assert_eq!(cluster(&Fleet::new(&snapshot)).kubelets, 1);
    }

    #[test]
    fn the_ranges_must_add_up() {
        for (settings, status, words) in [
            (json!({"pod_cidr": "192.168.0.0/16"}), Fail, "holds the node's own address"),
            (json!({"balancer_address": "10.233.0.9"}), Fail, "holds the API balancer's address"),
            (json!({"pod_cidr": "10.233.0.0/16"}), Fail, "overlaps the service range 10.233.0.0/18"),
            (json!({"pod_cidr": "10.244.1.0/16"}), Fail, "its network is 10.244.0.0/16"),
            (json!({"service_cidr": "10.96.0.0"}), Fail, "kube_service_addresses is \"10.96.0.0\""),
            (json!({"service_cidr": "10.96.0.0/12", "pod_cidr": "10.244.0.0/16,fd00::/56"}), Pass, "fd00::/56"),
            (json!({"service_cidr": "11.0.0.0/8"}), Fail, "wider than the /12"),
            (json!({"network_plugin": "flannel", "pod_cidr": "10.244.0.0/24"}), Fail, "blocks for 1 of the 2 nodes"),
            (json!({"network_plugin": "calico", "pod_cidr": "10.244.0.0/24"}), Pass, "nothing overlaps"),
            (json!({"network_plugin": "flannel", "node_prefix": 26}), Fail, "110 pods, and its /26 block has 62"),
            (json!({"network_plugin": "flannel", "node_prefix": 200}), Fail, "cannot be divided"),
        ] {
            expect(judge(settings, &[], "init"), status, words);
        }
    }
}
