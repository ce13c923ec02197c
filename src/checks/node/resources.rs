use std::collections::BTreeMap;

use crate::checks::preflight::{assert_error, kubeadm_error, uses_kubeadm};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::{Call, Probe, Readings};
use crate::model::{Fact, Id, Missing};
use crate::plan::{role, setting};
use crate::util::humanize::counted;
use crate::verdict::Verdict;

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
    needs: &[Need::Fact(&PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

static PROBE: Probe = Probe::new("resources", "", |_| vec![Call::new("file").args([MEMINFO, ONLINE_CPUS, STATUS])]);

const MEMINFO: &str = "/proc/meminfo";
const ONLINE_CPUS: &str = "/sys/devices/system/cpu/online";
const STATUS: &str = "/proc/self/status";
const MEMORY_VARIABLES: [(&str, crate::plan::Setting<u64>); 2] =
    [(role::CONTROL_PLANE, setting::CONTROL_PLANE_MEMORY_MIB), (role::WORKER, setting::WORKER_MEMORY_MIB)];
const KUBEADM_CPUS: u64 = 2;
const KUBEADM_MIB: u64 = 1700;

fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next())
}

fn memory_mib(readings: &Readings) -> Fact<u64> {
    let text = readings.required_file(MEMINFO)?;
    let kib = field(text, "MemTotal:").and_then(|kib| kib.parse::<u64>().ok());
    kib.map(|kib| kib >> 10).ok_or_else(|| Missing::garbled(MEMINFO, text))
}

/// `0-3,8` as inclusive ranges.
fn cpu_ranges(list: &str) -> Option<Vec<(u32, u32)>> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some((first.parse().ok()?, last.parse().ok()?))
    };
    list.trim().split(',').map(range).collect()
}

/// As Go counts them: those that are online and that a process may run on.
fn cpus(readings: &Readings) -> Fact<u64> {
    let text = readings.required_file(ONLINE_CPUS)?;
    let online = cpu_ranges(text).ok_or_else(|| Missing::garbled(ONLINE_CPUS, text))?;
    let allowed = field(readings.required_file(STATUS)?, "Cpus_allowed_list:").and_then(cpu_ranges);
    let allowed = allowed.unwrap_or_else(|| online.clone());
    let shared = |a: &(u32, u32), b: &(u32, u32)| (u64::from(a.1.min(b.1)) + 1).saturating_sub(a.0.max(b.0).into());
    Ok(online.iter().flat_map(|online| allowed.iter().map(move |allowed| shared(online, allowed))).sum())
}

fn judge(node: &Node) -> Fact<Verdict> {
    let (cpus, mib, settings) = (cpus(node.readings)?, memory_mib(node.readings)?, node.settings);
    let needs = &node.fleet.plan.profile.requirements;
    let mut memory_by_role = needs.memory_mib.clone();
    for (role, variable) in MEMORY_VARIABLES {
        memory_by_role.extend(settings.get(variable)?.map(|mib| (role.to_owned(), mib)));
    }
    let has_kubeadm = node.plan.has(role::CONTROL_PLANE) && uses_kubeadm(settings)?;
    let checks_memory = has_kubeadm && settings.kubernetes_version().is_none_or(|(minor, _)| minor >= 20);
    let shortfall =
        |has: u64, by_role: &BTreeMap<String, u64>, kubeadm: Option<(&str, u64)>, say: fn(u64) -> String| {
            let of_profile = by_role.iter().filter(|(role, _)| node.plan.has(role)).max_by_key(|(_, needed)| **needed);
            let text = |role: &str, needed: u64| {
                (
                    format!("has {}, and the role {role} needs {needed}", say(has)),
                    format!("# Give it {} or more.", say(needed)),
                )
            };
            let mut found = Vec::new();
            if let Some((role, &needed)) = of_profile.filter(|(_, needed)| has < **needed) {
                let (message, remedy) = text(role, needed);
                found.push((needed, assert_error(settings, message, &remedy)?));
            }
            if let Some((preflight, needed)) = kubeadm.filter(|(_, needed)| has < *needed) {
                let (message, remedy) = text(role::CONTROL_PLANE, needed);
                found.push((needed, kubeadm_error(settings, preflight, message, &remedy)?));
            }
            let gravest = found.into_iter().max_by_key(|(needed, verdict)| (verdict.reason.is_none(), *needed));
            Fact::Ok(gravest.map(|(_, verdict)| verdict))
        };
    let say_cpus = |count| counted(count as usize, "CPU");
    let say_memory = |mib| format!("{mib} MiB of memory");
    let found = [
        shortfall(cpus, &needs.cpus, has_kubeadm.then_some(("NumCPU", KUBEADM_CPUS)), say_cpus)?,
        shortfall(mib, &memory_by_role, checks_memory.then_some(("Mem", KUBEADM_MIB)), say_memory)?,
    ];
    let enough = || Verdict::pass(format!("{} and {}", say_cpus(cpus), say_memory(mib)));
    Ok(Verdict::combine(found.into_iter().flatten()).unwrap_or_else(enough))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::NodePlan;

    fn judge(role: &str, settings: Value, online: &str, mib: u64) -> Fact<Verdict> {
        let readings = Readings::as_root()
            .with_file(MEMINFO, &format!("MemTotal:  {} kB\n", mib << 10))
            .with_file(ONLINE_CPUS, online)
            .with_file(STATUS, "Cpus_allowed_list:\t0-127\n");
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
}
