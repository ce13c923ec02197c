use std::collections::HashMap;

use super::attributes::{self, Attribute, Value};
use crate::checks::{Check, Fleet, Judge, Need, Node};
use crate::facts::{packages, runtime};
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};
use crate::plan::role;

causes!(NodeUnlikeItsRole);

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
    needs: &[Need::Fact(&packages::LOCAL), Need::Fact(&runtime::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

/// How the nodes of one role are spread over the values of one attribute.
#[derive(Default)]
struct Spread {
    counts: HashMap<Value, usize>,
    /// The most common value, unless two are level.
    usual: Option<(Value, usize)>,
}

#[derive(Default)]
struct FleetAttributes {
    /// By index into the plan.
    of_node: HashMap<usize, Vec<(Attribute, Fact<Value>)>>,
    spreads: HashMap<(&'static str, Attribute), Spread>,
    /// How many nodes of each role could be read at all.
    members: HashMap<&'static str, usize>,
}

impl FleetAttributes {
    fn read(fleet: &Fleet) -> Self {
        let mut all = Self::default();
        for node in fleet.nodes() {
            let own = attributes::read(node.readings);
            for role in roles(&node).filter(|_| own.iter().any(|(_, value)| value.is_ok())) {
                *all.members.entry(role).or_default() += 1;
                for (attribute, value) in &own {
                    let Ok(value) = value else { continue };
                    *all.spreads.entry((role, *attribute)).or_default().counts.entry(value.clone()).or_default() += 1;
                }
            }
            all.of_node.insert(node.index, own);
        }
        for spread in all.spreads.values_mut() {
            let most = spread.counts.values().max().copied();
            let mut leaders = spread.counts.iter().filter(|(_, count)| Some(**count) == most);
            spread.usual =
                leaders.next().filter(|_| leaders.next().is_none()).map(|(value, count)| (value.clone(), *count));
        }
        all
    }
}

fn roles(node: &Node) -> impl Iterator<Item = &'static str> {
    role::MEMBERS.iter().copied().filter(|role| node.plan.has(role))
}

/// An attribute in which the node is the odd one out.
struct Difference {
    attribute: Attribute,
    subject: String,
    contrast: Message,
    evidence: Message,
}

fn judge(node: &Node) -> Findings {
    let alone = || Finding::not_applicable(msg!("no other node of its role was read")).into();
    if !node.fleet.nodes().any(|other| other.index != node.index && roles(node).any(|role| other.plan.has(role))) {
        return alone();
    }
    let all = node.fleet.once(|| FleetAttributes::read(node.fleet));
    let Some(own) = all.of_node.get(&node.index) else { return alone() };
    let shared_roles: Vec<&str> =
        roles(node).filter(|role| all.members.get(role).is_some_and(|count| *count > 1)).collect();
    if shared_roles.is_empty() {
        return alone();
    }
    let (mut found, mut differences, mut variations) = (Findings::default(), Vec::new(), Vec::new());
    for &(attribute, ref value) in own {
        let value = match value {
            Ok(value) => value,
            Err(missing) => {
                found.add(Finding::from(missing.clone()));
                continue;
            }
        };
        let spreads = || shared_roles.iter().filter_map(|role| Some((role, all.spreads.get(&(*role, attribute))?)));
        let outnumbered = spreads().find_map(|(role, spread)| {
            let (usual, count) = spread.usual.as_ref()?;
            (*count >= 2 * spread.counts.get(value)?).then_some((role, usual, count))
        });
        let is_unusual = |(_, spread): &(_, &Spread)| spread.usual.as_ref().is_none_or(|(usual, _)| usual != value);
        if let Some((role, usual, count)) = outnumbered {
            differences.push(Difference {
                attribute,
                subject: attribute.subject(value),
                contrast: attribute.contrast(value, usual),
                evidence: msg!("{name}: unlike {count} nodes of the role {role}", name = attribute.name(), count, role),
            });
        } else if let Some((role, _)) = spreads().find(is_unusual) {
            let (name, value) = (attribute.name(), attribute.show(value));
            variations.push(msg!("{name} varies within the role {role}; here it is {value}", name, role, value));
        }
    }
    // Packages are upgraded together, so their versions are one fault.
    let is_package = |difference: &Difference| matches!(difference.attribute, Attribute::Package(_));
    found.add(differences.chunk_by(|a, b| is_package(a) && is_package(b)).map(odd_one_out).collect::<Findings>());
    found.or_pass(msg!("it is not the odd one out in its role")).map(|finding| finding.evidence(&variations))
}

fn odd_one_out(differences: &[Difference]) -> Finding {
    const SHOWN: usize = 4;
    let contrasts = || differences.iter().map(|difference| &difference.contrast);
    let message = msg!("differs from most of its role: {how}", how = Message::join(contrasts().take(SHOWN), "; "));
    let remedy = msg!(
        "# Bring this node in line with the others. If it is meant to differ, add fleet.drift to its gapcheck_skip."
    );
    Finding::risk(Cause::NodeUnlikeItsRole, message, remedy)
        .about(differences.iter().map(|difference| &*difference.subject).collect::<Vec<_>>().join(", "))
        .evidence(contrasts().skip(SHOWN))
        .evidence(differences.iter().map(|difference| &difference.evidence))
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
    fn roles_are_compared_apart_and_an_unread_attribute_is_no_pass() {
        let unread = with_kernel("a").with("repo:installed", 254, "");
        let newer = with_kernel("a").with("repo:installed", 0, "= glibc 2.35-1 x86_64 ii\nexit 0\n");
        let workers = [with_kernel("a"), with_kernel("a"), unread, newer].map(|readings| ("worker", readings));
        let fleet = fleet(workers.into_iter().chain([("etcd", with_kernel("b")), ("etcd", with_kernel("b"))]));
        assert!(judge_in(&CHECK, &fleet, 2).is_err());
        expect(judge_in(&CHECK, &fleet, 3), Warn, "package glibc is 2.35-1, not 2.34-100.el9");
        expect(judge_in(&CHECK, &fleet, 4), Pass, "not the odd one");
    }
}
