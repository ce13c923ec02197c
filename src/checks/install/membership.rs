//! Tells a live member of a cluster from a node whose install stopped half way. Both run a kubelet.

use crate::checks::{Fleet, Node};
use crate::facts::leftovers;
use crate::facts::system::processes;
use crate::model::Fact;
use crate::plan::role;

/// Programs that hold the API server, or can.
const API_SERVERS: [&str; 6] = ["kube-apiserver", "hyperkube", "k3s", "k3s-server", "rke2", "k0s"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Membership {
    NothingRuns,
    Live,
    /// Installers start etcd first, and take it as it is when run again. The kubelet is still to come.
    OnlyEtcd,
    Stalled(Stall),
}

/// Why a running kubelet does not show a live member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    NeverJoined,
    /// On any control plane that was seen.
    NoApiServer,
    /// On this control plane, in a cluster that works or once did.
    OwnApiServerDown,
    /// A worker that runs none of the cluster's pods, and whose control planes were not all seen.
    Unconfirmed,
}

/// What the inventory's control planes show.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Api {
    Serving,
    Down,
    /// None serves of those that were seen, but some were not.
    Unseen,
    NotInInventory,
}

/// `running` names the Kubernetes daemons of the node.
pub fn of(node: &Node, running: &[&str]) -> Fact<Membership> {
    let runs = |name| running.contains(&name);
    let is_for_kubelet = node.plan.runs_kubelet();
    if running.is_empty() {
        return Ok(Membership::NothingRuns);
    } else if running == ["etcd"] && is_for_kubelet {
        return Ok(Membership::OnlyEtcd);
    }
    // kubeadm runs an external etcd under a kubelet that joins nothing, before there is any API server.
    if !runs("kubelet") || API_SERVERS.into_iter().any(runs) || (runs("etcd") && !is_for_kubelet) {
        return Ok(Membership::Live);
    }
    let has_pods = processes::runs_cluster_pods(node.readings)?;
    let stall = match (*node.fleet.once(|| api_of(node.fleet)), node.plan.has(role::CONTROL_PLANE)) {
        (Api::Down, _) => Stall::NoApiServer,
        _ if leftovers::has_unfinished_join(node.fleet.plan, node.plan, node.readings)? => Stall::NeverJoined,
        (Api::Unseen, true) if !has_pods => Stall::NoApiServer,
        (_, true) => Stall::OwnApiServerDown,
        (Api::Unseen, false) if !has_pods => Stall::Unconfirmed,
        (_, false) => return Ok(Membership::Live),
    };
    Ok(Membership::Stalled(stall))
}

/// An API server's container outlives a kubelet that was stopped or reset. k0s, k3s and RKE2 need no kubelet for it.
pub fn is_orphaned_api_server(node: &Node, running: &[&str]) -> bool {
    node.plan.runs_kubelet() && running.iter().copied().filter(|name| *name != "etcd").eq(["kube-apiserver"])
}

fn api_of(fleet: &Fleet) -> Api {
    let control_planes = (0..fleet.plan.nodes.len()).filter(|&index| fleet.plan.nodes[index].has(role::CONTROL_PLANE));
    let serves = |index| Some(!processes::named(fleet.node(index)?.readings, &API_SERVERS).ok()?.is_empty());
    match control_planes.map(serves).collect::<Vec<Option<bool>>>() {
        seen if seen.is_empty() => Api::NotInInventory,
        seen if seen.contains(&Some(true)) => Api::Serving,
        seen if seen.contains(&None) => Api::Unseen,
        _ => Api::Down,
    }
}
