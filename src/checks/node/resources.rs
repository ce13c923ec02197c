use std::collections::BTreeMap;

use crate::checks::preflight::{enforced_by_assert, enforced_by_kubeadm, uses_kubeadm};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::resources;
use crate::model::{Fact, Finding, Findings, Grade, Id, Message, causes, msg, plural};
use crate::plan::{Setting, role, setting};

causes!(TooFewCpus, TooLittleMemory);

pub const CHECK: Check = Check {
    id: Id::NodeResources,
    title: "There are enough CPUs and memory for the role",
    doc: "\
## What it checks
A control plane needs kubeadm's 2 CPUs and 1700 MiB. The profile adds its installer's minimums by role, which
kubespray's `minimal_master_memory_mb` and `minimal_node_memory_mb` replace. A minimum that the inventory tells the
installer to ignore gives a warning.

## Why it matters
The installer refuses the node, often after it has prepared all the others. Memory counts as the kernel reports it,
which is less than the machine's nominal size.

## How to fix
Give the machine more CPUs or memory.",
    needs: &[Need::Fact(&resources::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

const MEMORY_SETTINGS: [(&str, Setting<u64>); 2] =
    [(role::CONTROL_PLANE, setting::CONTROL_PLANE_MEMORY_MIB), (role::WORKER, setting::WORKER_MEMORY_MIB)];

struct Resource {
    cause: Cause,
    amount: fn(u64) -> Message,
    /// The name of kubeadm's check on a control plane, and its minimum.
    preflight: (&'static str, u64),
}

const CPUS: Resource = Resource {
    cause: Cause::TooFewCpus,
    amount: |count| plural!(count, "{count} CPU", "{count} CPUs"),
    preflight: ("NumCPU", 2),
};
const MEMORY: Resource = Resource {
    cause: Cause::TooLittleMemory,
    amount: |mib| msg!("{mib} MiB of memory", mib),
    preflight: ("Mem", 1700),
};

fn judge(node: &Node) -> Fact<Findings> {
    let (cpus, mib) = (resources::cpus(node.readings), resources::memory_mib(node.readings));
    let cpus_by_role = &node.fleet.plan.profile.requirements.cpus;
    let mut found = Findings::from(cpus.clone().and_then(|cpus| CPUS.shortfall(node, cpus, cpus_by_role, true)));
    found.add(mib.clone().and_then(|mib| memory_shortfall(node, mib)));
    if found.is_empty() {
        let seen = msg!("{cpus} and {memory}", cpus = (CPUS.amount)(cpus?), memory = (MEMORY.amount)(mib?));
        found.add(Finding::pass(seen));
    }
    Ok(found)
}

fn memory_shortfall(node: &Node, mib: u64) -> Fact<Option<Finding>> {
    let mut by_role = node.fleet.plan.profile.requirements.memory_mib.clone();
    for (role, setting) in MEMORY_SETTINGS {
        by_role.extend(node.settings.get(setting)?.map(|mib| (role.to_owned(), mib)));
    }
    let has_preflight = node.settings.kubernetes_version().is_none_or(|(minor, _)| minor >= 20);
    MEMORY.shortfall(node, mib, &by_role, has_preflight)
}

impl Resource {
    /// The installer and kubeadm each have a minimum. Missing both is one fault, so only the stricter is named.
    fn shortfall(
        &self,
        node: &Node,
        has: u64,
        by_role: &BTreeMap<String, u64>,
        has_preflight: bool,
    ) -> Fact<Option<Finding>> {
        let failure = |role: &str, needed: u64| {
            let message = msg!("has {has}, and the role {role} needs {needed}", has = (self.amount)(has), role, needed);
            Finding::fail(self.cause, message, msg!("# Give it {amount} or more.", amount = (self.amount)(needed)))
        };
        let mut found = Vec::new();
        let of_installer = by_role.iter().filter(|(role, _)| node.plan.has(role)).max_by_key(|(_, needed)| **needed);
        if let Some((role, &needed)) = of_installer.filter(|(_, needed)| has < **needed) {
            found.push((needed, enforced_by_assert(node.settings, failure(role, needed))?));
        }
        let (preflight, needed) = self.preflight;
        if has_preflight && has < needed && node.plan.has(role::CONTROL_PLANE) && uses_kubeadm(node.settings)? {
            found.push((needed, enforced_by_kubeadm(node.settings, preflight, failure(role::CONTROL_PLANE, needed))?));
        }
        let strictest = found.into_iter().max_by_key(|(needed, finding)| (finding.grade == Grade::Fail, *needed));
        Ok(strictest.map(|(_, finding)| finding))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::NodePlan;
    use crate::results::Verdict;

    fn judge(role: &str, settings: Value, online: &str, mib: u64) -> Fact<Verdict> {
        let readings = Readings::as_root()
            .with_file("/proc/meminfo", &format!("MemTotal:  {} kB\n", mib << 10))
            .with_file("/sys/devices/system/cpu/online", online)
            .with_file("/proc/self/status", "Cpus_allowed_list:\t0-127\n");
        judge_in(&CHECK, &snapshot(vec![(NodePlan::sample("n", &[role], settings), readings)]), 0)
    }

    #[test]
    fn what_is_too_small_for_a_control_plane_can_be_a_worker() {
        expect(judge("control-plane", json!({}), "0\n", 1699), Fail, "has 1 CPU, and the role control-plane needs 2");
        expect(judge("control-plane", json!({}), "0,2\n", 1400), Fail, "1400 MiB of memory, and the role");
        expect(judge("control-plane", json!({}), "0-1\n", 1700), Pass, "2 CPUs and 1700 MiB");
        expect(judge("worker", json!({}), "0\n", 1024), Pass, "1 CPU");
        expect(judge("worker", json!({}), "0\n", 990), Fail, "needs 1024");
    }

    #[test]
    fn the_inventory_can_lower_or_waive_a_minimum() {
        expect(judge("worker", json!({"worker_memory_mib": 900}), "0", 990), Pass, "990 MiB");
        expect(judge("control-plane", json!({"ignored_preflights": ["numcpu"]}), "0", 2000), Warn, "1 CPU");
        expect(judge("control-plane", json!({"ignored_preflights": ["all"]}), "0-1", 1400), Fail, "needs 1500");
        expect(judge("control-plane", json!({"kubernetes_version": "v1.16.7"}), "0-1", 1600), Pass, "1600 MiB");
    }

    #[test]
    fn unread_cpus_are_no_pass_and_hide_no_lack_of_memory() {
        assert!(judge("worker", json!({}), "", 2000).is_err());
        expect(judge("worker", json!({}), "", 990), Fail, "needs 1024");
    }
}
