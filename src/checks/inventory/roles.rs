use indexmap::IndexMap;

use super::variables;
use crate::checks::{Check, Fleet, Judge};
use crate::model::{Fact, Id};
use crate::plan::{NodePlan, Plan, profile_file, role, setting};
use crate::util::humanize::{counted, some_of};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::InventoryRoles,
    title: "The inventory describes a cluster that can be built",
    doc: "\
## What it checks
Fails when no host is a control plane, when etcd has an even number of members, when two nodes have one login address
or one `ip`, when a variable that is used still holds a sample's placeholder, or when one of the profile's asserts on
variables is false. Warns about hosts that no group gives a role. The whole inventory counts, whatever `--limit` says.

## Why it matters
The installer stops at its first asserts, or sets one machine up twice under two names. A host in a mistyped group is
left out of the cluster without a word.

## How to fix
Correct the inventory. If your groups have names of their own, map them to roles in a profile.",
    judge: Judge::Control(&judge),
    ..Check::BASE
};

const SHOWN: usize = 5;

fn judge(fleet: &Fleet) -> Fact<Verdict> {
    let plan = fleet.plan;
    let mut found = roles(plan);
    found.extend(shared_addresses(plan));
    found.extend(variables::placeholders(plan));
    found.extend(variables::broken_asserts(plan)?);
    let count = |role, noun| counted(plan.with_role(role).count(), noun);
    let sound = || {
        let (planes, members) = (count(role::CONTROL_PLANE, "control plane"), count(role::ETCD, "etcd member"));
        Verdict::pass(format!("{planes}, {members}, {}", count(role::WORKER, "worker")))
    };
    Ok(Verdict::combine(found).unwrap_or_else(sound))
}

fn names<'a>(nodes: impl Iterator<Item = &'a NodePlan>) -> String {
    some_of(nodes.map(|node| &node.name), SHOWN)
}

fn roles(plan: &Plan) -> Vec<Verdict> {
    let groups = |role: &str| some_of(plan.profile.roles.get(role).into_iter().flatten(), 3);
    let advice = format!(
        "# Put control planes in one of the groups {}, and workers in one of {}.\n\
         # Or give your own groups those roles in a profile.",
        groups(role::CONTROL_PLANE),
        groups(role::WORKER)
    );
    if !plan.has_roles {
        // A bare list of machines is a fair thing to check, but no installer takes one.
        let grade = if plan.profile.name == profile_file::DEFAULT { Verdict::risk } else { Verdict::fail };
        return vec![grade(
            "no group names a control plane or any other role, so every host is checked as a worker",
            advice,
        )];
    }
    let mut found = Vec::new();
    if plan.with_role(role::CONTROL_PLANE).next().is_none() {
        found.push(Verdict::fail("no host is a control plane", &advice));
    }
    let members = plan.with_role(role::ETCD).count();
    if members > 0 && members.is_multiple_of(2) {
        let message = format!("etcd has an even number of members ({members}): {}", names(plan.with_role(role::ETCD)));
        found.push(Verdict::fail(
            message,
            format!("# List {} or {} hosts in the group etcd.", members - 1, members + 1),
        ));
    }
    let idle = names(plan.nodes.iter().filter(|node| node.roles.is_empty()));
    if !idle.is_empty() {
        found.push(Verdict::risk(format!("no group gives a role to {idle}"), advice));
    }
    found
}

fn shared_addresses(plan: &Plan) -> Vec<Verdict> {
    // A balancer or registry may well be a second name for one of the nodes.
    let members = || plan.nodes.iter().filter(|node| node.has_any(role::MEMBERS));
    let mut holders: IndexMap<String, Vec<&NodePlan>> = IndexMap::new();
    for node in members() {
        let (login, declared) = (node.login.machine(), node.settings.get(setting::ADDRESS).ok().flatten());
        for address in declared.filter(|declared| *declared != login).into_iter().chain([login]) {
            holders.entry(address).or_default().push(node);
        }
    }
    let shared = holders.into_iter().filter(|(_, nodes)| nodes.len() > 1).take(SHOWN);
    let finding = |(address, nodes): (String, Vec<&NodePlan>)| {
        let remedy = "# Give each machine one inventory name, and list that name in all of its groups.";
        Verdict::fail(format!("{} are the same address, {address}", names(nodes.into_iter())), remedy)
    };
    shared.map(finding).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};

    fn node(name: &str, roles: &[&str]) -> NodePlan {
        NodePlan::sample(name, roles, json!({}))
    }

    fn judge(others: Vec<NodePlan>) -> Fact<Verdict> {
        let nodes = [node("m1", &["control-plane", "etcd"])].into_iter().chain(others);
        judge_in(&CHECK, &snapshot(nodes.map(|node| (node, Readings::as_root())).collect()), 0)
    }

    #[test]
    fn roles_must_add_up() {
        expect(judge(vec![node("w", &["worker"])]), Pass, "1 control plane, 1 etcd member, 1 worker");
        expect(judge(vec![node("m2", &["etcd"])]), Fail, "even number of members (2): m1, m2");
        expect(judge(vec![node("stray", &[]), node("bastion", &["outside"])]), Warn, "a role to stray");
        let workers_only = snapshot(vec![(node("w", &["worker"]), Readings::as_root())]);
        expect(judge_in(&CHECK, &workers_only, 0), Fail, "no host is a control plane");
    }

    #[test]
    fn one_address_is_one_node_unless_ports_differ() {
        let at_m1 = |roles, port| {
            let mut twin = node("twin", roles);
            (twin.login.address, twin.login.port) = ("m1".into(), port);
            judge(vec![twin])
        };
        expect(at_m1(&["worker"], Some(22)), Fail, "m1, twin are the same address, m1");
        expect(at_m1(&["worker"], Some(2222)), Pass, "1 worker");
        expect(at_m1(&["balancer"], None), Pass, "0 workers");
        let with_ip = |name| NodePlan::sample(name, &["worker"], json!({"address": "192.0.2.1"}));
        expect(judge(vec![with_ip("a"), with_ip("b")]), Fail, "a, b are the same address, 192.0.2.1");
    }

    #[test]
    fn a_placeholder_fails_and_a_look_alike_does_not() {
        let with = |nfs| judge(vec![NodePlan::sample("w", &["worker"], json!({"nfs": nfs}))]);
        expect(with("SHOULD_BE_REPLACED:/data"), Fail, "(gapcheck_nfs) still holds a sample's SHOULD_BE");
        expect(with("<nfs-server>:/data"), Fail, "<nfs-server>");
        expect(with("x.x.x.x:/data"), Fail, "x.x.x.x");
        expect(with("exchangemedia.example.com:/x.x"), Pass, "worker");
    }
}
