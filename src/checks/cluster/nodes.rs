use crate::checks::{Check, Judge, Need};
use crate::control::Part;
use crate::control::cluster::objects::Node;
use crate::model::Id;
use crate::util::humanize::{counted, some_of};
use crate::util::shell::quote;
use crate::verdict::Verdict;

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
    judge: Judge::Cluster(&|fleet: &crate::checks::Fleet| super::judge_list(fleet, |nodes| Ok(judge(nodes)))),
    ..Check::BASE
};

const STRAINS: [&str; 4] = ["DiskPressure", "MemoryPressure", "PIDPressure", "NetworkUnavailable"];

fn judge(nodes: &[Node]) -> Verdict {
    let names = |nodes: &[&Node]| some_of(nodes.iter().map(|node| &node.metadata.name), 5);
    let describe = |node: &Node| format!("kubectl describe node {}", quote(&node.metadata.name));
    let (ready, down): (Vec<&Node>, Vec<&Node>) = nodes.iter().partition(|node| node.status.hold("Ready"));
    let mut findings = Vec::new();
    if let Some(first) = down.first() {
        let message = format!("{} of {} not ready: {}", down.len(), counted(nodes.len(), "node"), names(&down));
        let remedy = format!("{}\n# On that node, read: journalctl -u kubelet -n 50", describe(first));
        let reasons = down.iter().map(|node| format!("{}: {}", node.metadata.name, node.status.explain("Ready")));
        findings.push(Verdict::fail(message, remedy).evidence(reasons));
    }
    for strain in STRAINS {
        let strained: Vec<&Node> = ready.iter().copied().filter(|node| node.status.hold(strain)).collect();
        if let Some(first) = strained.first() {
            findings.push(Verdict::risk(format!("{strain} on {}", names(&strained)), describe(first)));
        }
    }
    match nodes.first() {
        None => findings.push(Verdict::risk("the cluster has no node, so no pod can run", "# Join a node first.")),
        Some(first) if nodes.iter().all(|node| node.spec.unschedulable) => {
            let remedy = format!("kubectl uncordon {}", quote(&first.metadata.name));
            findings.push(Verdict::risk("every node is cordoned, so no new pod can run", remedy));
        }
        Some(_) => {}
    }
    Verdict::combine(findings).unwrap_or_else(|| Verdict::pass(format!("{} ready", counted(nodes.len(), "node"))))
}
