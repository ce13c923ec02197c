use std::collections::HashMap;

use super::traits;
use super::traits::Trait;
use crate::checks::{Check, Fleet, Judge, Need, Node, repo};
use crate::facts::runtime;
use crate::model::{Fact, Id};
use crate::plan::role;
use crate::util::humanize::counted;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::FleetDrift,
    title: "The node is like the others of its role",
    doc: "\
## What it checks
Compares the nodes of each role in operating system, kernel, architecture, container runtime, enabled repositories and
the versions of key packages such as systemd, iptables, runc and the NFS client. It warns on a node when one other
value is the most common, and at least twice as many nodes have it. Where the nodes are split more evenly, nobody is
the odd one out, and the difference is only shown as evidence.

## Why it matters
When one pod of four hangs, the cause is usually one node that was set up differently. Packages that were collected
for one release may not fit another.

## How to fix
Bring the node in line with the others. If the difference is meant, add `fleet.drift` to the node's `gapcheck_skip`.",
    needs: &[Need::Fact(&crate::facts::packages::LOCAL), Need::Fact(&runtime::PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

/// How the nodes of one role are spread over the values of one trait.
#[derive(Default)]
struct Tally {
    counts: HashMap<String, usize>,
    /// The most common value, unless two are level.
    usual: Option<(String, usize)>,
}

struct Census {
    /// By index into the plan.
    traits: HashMap<usize, Vec<Trait>>,
    tallies: HashMap<(&'static str, &'static str), Tally>,
    members: HashMap<&'static str, usize>,
}

impl Census {
    fn take(fleet: &Fleet) -> Self {
        let mut census = Self { traits: HashMap::new(), tallies: HashMap::new(), members: HashMap::new() };
        for node in fleet.nodes() {
            let traits = traits::read(node.readings);
            for role in roles(&node).filter(|_| traits.iter().any(|each| each.value.is_ok())) {
                *census.members.entry(role).or_default() += 1;
                for (name, value) in traits.iter().filter_map(|each| Some((each.name, each.value.clone().ok()?))) {
                    *census.tallies.entry((role, name)).or_default().counts.entry(value).or_default() += 1;
                }
            }
            census.traits.insert(node.index, traits);
        }
        for tally in census.tallies.values_mut() {
            let most = tally.counts.values().max().copied();
            let mut leaders = tally.counts.iter().filter(|(_, count)| Some(**count) == most);
            tally.usual =
                leaders.next().filter(|_| leaders.next().is_none()).map(|(value, count)| (value.clone(), *count));
        }
        census
    }
}

fn roles(node: &Node) -> impl Iterator<Item = &'static str> {
    role::MEMBERS.iter().copied().filter(|role| node.plan.has(role))
}

fn judge(node: &Node) -> Fact<Verdict> {
    let census = node.fleet.once(|| Census::take(node.fleet));
    let Some(traits) = census.traits.get(&node.index) else { return Ok(Verdict::not_applicable("it has no role")) };
    let shared_roles: Vec<&str> =
        roles(node).filter(|role| census.members.get(role).is_some_and(|count| *count > 1)).collect();
    if shared_roles.is_empty() {
        return Ok(Verdict::not_applicable("no other node of its role was read"));
    }
    let (mut oddities, mut evidence) = (Vec::new(), Vec::new());
    for (name, own) in traits.iter().filter_map(|each| Some((each.name, each.value.as_ref().ok()?))) {
        let tallies = || shared_roles.iter().filter_map(|role| Some((role, census.tallies.get(&(*role, name))?)));
        let outnumbered = tallies().find_map(|(role, tally)| {
            let (usual, count) = tally.usual.as_ref()?;
            (*count >= 2 * tally.counts.get(own)?).then_some((role, usual, *count))
        });
        if let Some((role, usual, count)) = outnumbered {
            oddities.push(traits::contrast(name, own, usual));
            evidence.push(format!("{name}: unlike {} of the role {role}", counted(count, "node")));
        } else if let Some((role, _)) =
            tallies().find(|(_, tally)| tally.usual.as_ref().is_none_or(|(usual, _)| usual != own))
        {
            evidence.push(format!("{name} varies within the role {role}; here it is {own}"));
        }
    }
    if !oddities.is_empty() {
        let remedy = "# Bring this node in line with the others. If it is meant to differ, add fleet.drift to its gapcheck_skip.";
        let message = format!("differs from most of its role: {}", oddities[..oddities.len().min(4)].join("; "));
        return Ok(Verdict::risk(message, remedy).evidence(oddities.into_iter().skip(4)).evidence(evidence));
    }
    if let Some(missing) = traits.iter().find_map(|each| each.value.as_ref().err()) {
        return Err(missing.clone());
    }
    Ok(Verdict::pass("it is not the odd one out in its role").evidence(evidence))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::facts::packages::samples::{GOOD, yum_node};
    use crate::model::Status;
    use crate::model::Status::{Pass, Skip, Warn};
    use crate::plan::NodePlan;
    use crate::snapshot::Snapshot;

    fn with_kernel(kernel: &str) -> Readings {
        let readings = yum_node("dnf", "", &[GOOD])
            .with_file("/etc/os-release", "ID=rocky\nVERSION_ID=9.4\n")
            .with_file("/proc/sys/kernel/osrelease", kernel);
        Readings { items: Readings::without_runtimes().items.into_iter().chain(readings.items).collect(), ..readings }
    }

    fn fleet(nodes: impl IntoIterator<Item = (&'static str, Readings)>) -> Snapshot {
        snapshot(
            nodes.into_iter().map(|(role, readings)| (NodePlan::sample("n", &[role], json!({})), readings)).collect(),
        )
    }

    fn statuses(kernels: &[&str]) -> Vec<Status> {
        let fleet = fleet(kernels.iter().map(|kernel| ("worker", with_kernel(kernel))));
        (0..kernels.len()).map(|index| judge_in(&CHECK, &fleet, index).unwrap().status).collect()
    }

    #[test]
    fn only_a_clear_minority_is_odd() {
        assert_eq!(statuses(&["a", "a", "b"]), [Pass, Pass, Warn]);
        assert_eq!(statuses(&["a", "b"]), [Pass, Pass]);
        assert_eq!(statuses(&["a", "a", "a", "b", "b"]), [Pass; 5]);
        assert_eq!(statuses(&["a", "a", "b", "b", "c"]), [Pass; 5]);
        assert_eq!(statuses(&["a"]), [Skip]);
    }

    #[test]
    fn roles_are_compared_apart_and_an_unread_trait_is_no_pass() {
        let unread = with_kernel("a").with("repo:installed", 254, "");
        let newer = with_kernel("a").with("repo:installed", 0, "= glibc 2.35-1 x86_64 ii\nexit 0\n");
        let workers = [with_kernel("a"), with_kernel("a"), unread, newer].map(|readings| ("worker", readings));
        let fleet = fleet(workers.into_iter().chain([("etcd", with_kernel("b")), ("etcd", with_kernel("b"))]));
        assert!(judge_in(&CHECK, &fleet, 2).is_err());
        expect(judge_in(&CHECK, &fleet, 3), Warn, "package glibc is 2.35-1, not 2.34-100.el9");
        expect(judge_in(&CHECK, &fleet, 4), Pass, "not the odd one");
    }
}
