use crate::checks::preflight::uses_kubeadm;
use crate::checks::{Check, Fleet, Judge, Need, Node};
use crate::control::{Part, cluster};
use crate::facts::version;
use crate::model::{Fact, Finding, Id, Missing, causes, msg};
use crate::plan::{role, setting};
use crate::util::version::numbers;

causes!(VersionSkewUnsupported, VersionDiffers, VersionUnknown);

pub const CHECK: Check = Check {
    id: Id::FleetVersion,
    title: "A new node gets the cluster's version of Kubernetes",
    doc: "\
## What it checks
With `--adding`, holds the version that the inventory names against that of the API server on the control planes, or
of the cluster in `--kubeconfig`. Fails when the new node would be a minor release ahead, or more than three behind;
with kubeadm, when the minor release differs at all. Any other difference warns.

## Why it matters
The inventory or the installer has often moved on since the cluster was built. A kubelet that is newer than its API
server is unsupported, and kubeadm joins only a cluster of its own minor release.

## How to fix
Set the inventory to the cluster's version, and upgrade afterwards.",
    needs: &[Need::Fact(&version::PROBE), Need::Control(Part::Cluster)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

/// How many minor releases a kubelet may lag its API server.
const MOST_BEHIND: u64 = 3;

/// The oldest that runs on a control plane.
struct Running(Option<String>);

fn running(fleet: &Fleet) -> Option<String> {
    let members = fleet.nodes().filter(|node| node.plan.has_joined && node.plan.has(role::CONTROL_PLANE));
    let read = members.filter_map(|node| version::running(node.readings).ok().flatten().map(String::from));
    let of_api = || cluster::version(&fleet.snapshot.control).ok();
    read.min_by_key(|version| numbers(version)).or_else(of_api)
}

fn judge(node: &Node) -> Fact<Finding> {
    if !node.is_new() {
        return Ok(Finding::not_applicable(msg!("no node is added to a running cluster (--adding)")));
    }
    let variable = node.fleet.plan.variable_for(setting::KUBERNETES_VERSION);
    let Some(running) = node.fleet.once(|| Running(running(node.fleet))).0.clone() else {
        let message = msg!("no control plane told its version; give --kubeconfig to ask the cluster");
        return Ok(Finding::unverified(Cause::VersionUnknown, message));
    };
    let &[_, theirs, their_patch, ..] = &numbers(&running)[..] else {
        let unread = Missing::garbled(msg!("the version of Kubernetes"), &running);
        return Ok(Finding::unverified(Cause::VersionUnknown, unread.message));
    };
    let remedy = msg!("# Set {variable} to the cluster's release, {running}.", variable, running);
    let Some((minor, patch)) = node.settings.kubernetes_version() else {
        let message = msg!("the cluster runs {running}, and the inventory names no version", running);
        return Ok(Finding::unverified(Cause::VersionUnknown, message).remedy(remedy));
    };
    let planned = patch.map_or(format!("1.{minor}"), |patch| format!("1.{minor}.{patch}"));
    let message = msg!("the cluster runs {running}, and this node would get {planned}", running, planned);
    let most_behind = if uses_kubeadm(node.settings)? { 0 } else { MOST_BEHIND };
    Ok(if minor > theirs || minor.saturating_add(most_behind) < theirs {
        Finding::fail(Cause::VersionSkewUnsupported, message, remedy)
    } else if minor < theirs || patch.is_some_and(|patch| patch != their_patch) {
        Finding::risk(Cause::VersionDiffers, message, remedy)
    } else {
        Finding::pass(msg!("the node will get the cluster's {running}", running))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status;
    use crate::plan::NodePlan;

    #[test]
    fn a_clusters_odd_version_is_not_blamed_on_the_inventory() {
        let node = NodePlan::sample("n", &["worker"], json!({"kubernetes_version": "1.32.0"}));
        let mut run = snapshot(vec![(node, Readings::as_root())]);
        run.selection.adding = Some("n".into());
        run.control.insert("cluster:version", 0, r#"{"Ok": "custom"}"#);
        expect(judge_in(&CHECK, &run, 0), Status::Warn, "cannot understand the version of Kubernetes");
    }
}
