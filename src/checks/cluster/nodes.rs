use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::Part;
use crate::control::cluster::objects::Node;
use crate::model::{Finding, Findings, Id, Message, causes, msg, plural};
use crate::util::shell::quote;

causes!(NodesNotReady, NodesUnderPressure, ClusterWithoutNodes, AllNodesCordoned);

pub const CHECK: Check = Check {
    id: Id::ClusterNodes,
    title: "The existing cluster's nodes are ready",
    doc: "\
## What it checks
With `--kubeconfig`, fails when a node is not Ready. Warns when a node is short of disk, memory or process ids or has no
pod network, and when the cluster has no node that takes new pods.

## Why it matters
Installers wait until every pod of their DaemonSets runs, so one dead node stalls them. A node under pressure evicts pods
and deletes the images that were loaded onto it.

## How to fix
`kubectl describe node NAME` and the kubelet's journal on that node give the cause. Remove a node that is gone for good
with `kubectl delete node NAME`.",
    needs: &[Need::Control(Part::Cluster), Need::Control(Part::Nodes)],
    causes: &[Cause::CODES],
    judge: Judge::Cluster(&|fleet: &Fleet| super::judge_list(fleet, judge)),
    ..Check::BASE
};

const PRESSURES: [&str; 4] = ["DiskPressure", "MemoryPressure", "PIDPressure", "NetworkUnavailable"];

fn judge(nodes: &[Node]) -> Findings {
    let names = |nodes: &[&Node]| Message::some_of(nodes.iter().map(|node| &node.metadata.name), 5);
    let describe = |node: &Node| format!("kubectl describe node {}", quote(&node.metadata.name));
    let (ready, down): (Vec<&Node>, Vec<&Node>) = nodes.iter().partition(|node| node.status.conditions.hold("Ready"));
    let all = plural!(nodes.len(), "{count} node", "{count} nodes");
    let mut found = Findings::default();
    if let Some(first) = down.first() {
        let message = msg!("{count} of {all} not ready: {names}", count = down.len(), all, names = names(&down));
        let remedy = msg!("{describe}\n# On that node, read: journalctl -u kubelet -n 50", describe = describe(first));
        let state = |node: &&Node| {
            msg!("{name}: {state}", name = node.metadata.name, state = node.status.conditions.explain("Ready"))
        };
        found.add(Finding::fail(Cause::NodesNotReady, message, remedy).evidence(down.iter().map(state)));
    }
    for condition in PRESSURES {
        let affected: Vec<&Node> =
            ready.iter().copied().filter(|node| node.status.conditions.hold(condition)).collect();
        if let Some(first) = affected.first() {
            let message = msg!("{condition} on {names}", condition, names = names(&affected));
            found.add(Finding::risk(Cause::NodesUnderPressure, message, describe(first)).about(condition));
        }
    }
    match nodes.first() {
        None => found.add(Finding::risk(
            Cause::ClusterWithoutNodes,
            msg!("the cluster has no node, so no pod can run"),
            msg!("# Join a node first."),
        )),
        Some(first) if nodes.iter().all(|node| node.spec.unschedulable) => found.add(Finding::risk(
            Cause::AllNodesCordoned,
            msg!("every node is cordoned, so no new pod can run"),
            format!("kubectl uncordon {}", quote(&first.metadata.name)),
        )),
        Some(_) => {}
    }
    found.or_pass(msg!("{all} ready", all))
}
