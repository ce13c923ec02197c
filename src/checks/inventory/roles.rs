use indexmap::IndexMap;

use super::variables;
use crate::checks::{Check, Fleet, Judge, objections};
use crate::model::{Finding, Findings, Id, Message, causes, msg, plural};
use crate::plan::{NodePlan, Plan, profile_file, role, setting};

causes!(RolesMissing, ControlPlaneMissing, EtcdCountEven, HostWithoutRole, MachineListedTwice);

pub const CHECK: Check = Check {
    id: Id::InventoryRoles,
    title: "The inventory describes a cluster that can be built",
    doc: "\
## What it checks
Fails when no host is a control plane, when etcd has an even number of members, when two nodes have one login address
or one `ip`, when a variable that is used still holds a sample's placeholder, or when one of the profile's asserts on
variables is false. With the installer's folder (`--installer-dir`), its own assertions take their place, and a host
must be in the groups that its playbook uses. Warns about hosts that no group gives a role, and about options whose
switch is off. The whole inventory counts, whatever `--limit` says.

## Why it matters
The installer stops at its first asserts, or sets one machine up twice under two names. A host in a mistyped group is
left out of the cluster without a word.

## How to fix
Correct the inventory. If your groups have names of their own, map them to roles in a profile.",
    causes: &[Cause::CODES, variables::Cause::CODES, objections::Cause::CODES],
    judge: Judge::Control(&judge),
    ..Check::BASE
};

const SHOWN: usize = 5;

fn judge(fleet: &Fleet) -> Findings {
    let plan = fleet.plan;
    let mut found = roles(plan);
    found.add(shared_addresses(plan));
    found.add(variables::placeholders(plan));
    found.add(variables::broken_asserts(plan));
    found.add(objections::to_inventory(plan));
    let count = |role| plan.with_role(role).count();
    let counts = [
        plural!(count(role::CONTROL_PLANE), "{count} control plane", "{count} control planes"),
        plural!(count(role::ETCD), "{count} etcd member", "{count} etcd members"),
        plural!(count(role::WORKER), "{count} worker", "{count} workers"),
    ];
    found.or_pass(Message::join(counts, ", "))
}

fn names<'a>(nodes: impl Iterator<Item = &'a NodePlan>) -> Message {
    Message::some_of(nodes.map(|node| &node.name), SHOWN)
}

fn roles(plan: &Plan) -> Findings {
    let groups = |role: &str| Message::some_of(plan.profile.roles.get(role).into_iter().flatten(), 3);
    let advice = msg!(
        "# Put control planes in one of the groups {control_planes}, and workers in one of {workers}.\n\
         # Or give your own groups those roles in a profile.",
        control_planes = groups(role::CONTROL_PLANE),
        workers = groups(role::WORKER)
    );
    if !plan.has_roles {
        let message = msg!("no group names a control plane or any other role, so every host is checked as a worker");
        // A bare list of machines is a fair thing to check, but no installer takes one.
        let has_installer = plan.profile.name != profile_file::DEFAULT;
        return Finding::fail(Cause::RolesMissing, message, advice).fails_only_if(has_installer).into();
    }
    let mut found = Findings::default();
    if plan.with_role(role::CONTROL_PLANE).next().is_none() {
        found.add(Finding::fail(Cause::ControlPlaneMissing, msg!("no host is a control plane"), &advice));
    }
    let count = plan.with_role(role::ETCD).count();
    if count > 0 && count.is_multiple_of(2) {
        let members = names(plan.with_role(role::ETCD));
        let message = msg!("etcd has an even number of members ({count}): {members}", count, members);
        let remedy = msg!("# List {fewer} or {more} hosts in the group etcd.", fewer = count - 1, more = count + 1);
        found.add(Finding::fail(Cause::EtcdCountEven, message, remedy));
    }
    let idle = || plan.nodes.iter().filter(|node| node.roles.is_empty());
    if idle().next().is_some() {
        found.add(Finding::risk(
            Cause::HostWithoutRole,
            msg!("no group gives a role to {hosts}", hosts = names(idle())),
            advice,
        ));
    }
    found
}

fn shared_addresses(plan: &Plan) -> Findings {
    // A balancer or registry may well be a second name for one of the nodes.
    let members = || plan.nodes.iter().filter(|node| node.has_any(role::MEMBERS));
    let mut holders: IndexMap<String, Vec<&NodePlan>> = IndexMap::new();
    for node in members() {
        // An address that only the node can tell is compared by `host.unique`.
        let (login, declared) = (node.login.machine(), node.settings.get(setting::ADDRESS).ok().flatten());
        for address in declared.filter(|declared| *declared != login).into_iter().chain([login]) {
            holders.entry(address).or_default().push(node);
        }
    }
    let shared = holders.into_iter().filter(|(_, nodes)| nodes.len() > 1).take(SHOWN);
    let finding = |(address, nodes): (String, Vec<&NodePlan>)| {
        let message = msg!("{hosts} are the same address, {address}", hosts = names(nodes.into_iter()), address);
        let remedy = msg!("# Give each machine one inventory name, and list that name in all of its groups.");
        Finding::fail(Cause::MachineListedTwice, message, remedy).about(address)
    };
    shared.map(finding).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{codes, expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Fact;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::results::Verdict;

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
    fn each_fault_is_a_finding() {
        let unfilled = NodePlan::sample("m2", &["etcd"], json!({"nfs": "CHANGEME:/data"}));
        let found = codes(judge(vec![unfilled, node("stray", &[])]));
        assert_eq!(found, ["etcd-count-even", "placeholder-left", "host-without-role"]);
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
