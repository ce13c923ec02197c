use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::mounts;
use crate::facts::system::mounts::{CGROUP_ROOT, Mount};
use crate::facts::{Call, Probe};
use crate::model::{Fact, Id};
use crate::plan::{role, setting};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::KernelCgroups,
    title: "The cgroup controllers are there, in a version that the kubelet accepts",
    doc: "\
## What it checks
Fails when no cgroups are mounted, or when one of the controllers cpu, cpuset, memory and pids is not available (under
cgroup v1 also cpuacct, devices and freezer). When the inventory names the Kubernetes version, it fails cgroup v1 from
1.35 on, unless `kubelet_fail_cgroup_v1` is false, and cgroup v2 before 1.19.

## Why it matters
kubeadm stops with \"missing required cgroups\", or the kubelet exits at start. Some boards and images boot with the
memory controller disabled.

## How to fix
Change the kernel's command line as the finding says, and reboot.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&PROBE)],
    causes: &[],
    judge: Judge::Node(&judge),
};

static PROBE: Probe = Probe::new("cgroups", "", |_| vec![Call::new("file").args([V1_TABLE, V2_LIST])]);

const V1_TABLE: &str = "/proc/cgroups";
const V2_LIST: &str = "/sys/fs/cgroup/cgroup.controllers";
const V2_CONTROLLERS: [&str; 4] = ["cpu", "cpuset", "memory", "pids"];
const V1_CONTROLLERS: [&str; 7] = ["cpu", "cpuacct", "cpuset", "devices", "freezer", "memory", "pids"];

fn boot_with(argument: &str) -> String {
    format!(
        "# Add {argument} to the kernel's command line, and reboot. Where there is grubby:\n\
         grubby --update-kernel=ALL --args='{argument}'"
    )
}

fn judge(node: &Node) -> Fact<Verdict> {
    let minor = node.settings.kubernetes_version().map(|(minor, _)| minor);
    let (version, mut missing) = if mounts::has_unified_cgroups(node.readings)? {
        let listed: Vec<&str> = node.readings.required_file(V2_LIST)?.split_whitespace().collect();
        (2, V2_CONTROLLERS.into_iter().filter(|name| !listed.contains(name)).collect::<Vec<_>>())
    } else {
        let mut hierarchies: Vec<Mount> = mounts::all(node.readings)?;
        hierarchies.retain(|mount| mount.file_system == "cgroup");
        if hierarchies.is_empty() {
            let remedy = "# systemd mounts them at boot. In a container, have the host provide /sys/fs/cgroup.";
            return Ok(Verdict::fail(format!("no cgroups are mounted at {CGROUP_ROOT}"), remedy));
        }
        let table = node.readings.required_file(V1_TABLE)?;
        let is_enabled = |name| table.lines().any(|row| row.split('\t').next() == Some(name) && row.ends_with('1'));
        let is_there = |name| is_enabled(name) && hierarchies.iter().any(|mount| mount.has_option(name));
        (1, V1_CONTROLLERS.into_iter().filter(|name| !is_there(*name)).collect())
    };
    // Kernels of their time lack it, and those releases do without.
    missing.retain(|name| *name != "pids" || minor.is_none_or(|minor| minor >= 14));
    let mut found = Vec::new();
    if !missing.is_empty() {
        let arguments: Vec<String> = missing.iter().map(|name| format!("cgroup_enable={name}")).collect();
        let remedy = format!("# Remove any cgroup_disable.\n{}", boot_with(&arguments.join(" ")));
        found.push(Verdict::fail(format!("cgroup v{version} lacks the controllers {}", missing.join(", ")), remedy));
    }
    match (version, minor) {
        (1, Some(minor @ 35..)) if node.settings.get(setting::REFUSES_CGROUP_V1)? != Some(false) => {
            found.push(Verdict::fail(
                format!("the node uses cgroup v1, which the kubelet of Kubernetes 1.{minor} refuses"),
                boot_with("systemd.unified_cgroup_hierarchy=1"),
            ))
        }
        (2, Some(minor @ ..19)) => found.push(Verdict::fail(
            format!("the node uses cgroup v2, which the kubelet of Kubernetes 1.{minor} does not know"),
            boot_with("systemd.unified_cgroup_hierarchy=0"),
        )),
        _ => {}
    }
    let limit = if (version, minor) == (1, None) { ", which serves up to Kubernetes 1.34" } else { "" };
    Ok(Verdict::combine(found)
        .unwrap_or_else(|| Verdict::pass(format!("cgroup v{version} with all controllers{limit}"))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass};

    const MOUNTS: &str = "/proc/self/mountinfo";

    fn v2(controllers: &str) -> Readings {
        Readings::as_root()
            .with_file(MOUNTS, "1 0 0:1 / /sys/fs/cgroup rw - cgroup2 none rw\n")
            .with_file(V2_LIST, controllers)
    }

    fn hybrid() -> Readings {
        Readings::as_root()
            .with_file(MOUNTS, include_str!("../../../tests/data/kernel/hybrid-mountinfo.txt"))
            .with_file(V1_TABLE, include_str!("../../../tests/data/kernel/hybrid-cgroups.txt"))
    }

    #[test]
    fn a_disabled_controller_fails_under_either_version() {
        expect(judge(&CHECK, json!({}), v2("cpuset cpu io memory pids\n")), Pass, "cgroup v2");
        expect(judge(&CHECK, json!({}), v2("cpuset cpu io pids\n")), Fail, "lacks the controllers memory");
        expect(judge(&CHECK, json!({}), hybrid()), Pass, "cgroup v1");
        let table: String =
            V1_CONTROLLERS.map(|name| format!("{name}\t1\t1\t{}\n", u8::from(name != "memory"))).concat();
        expect(judge(&CHECK, json!({}), hybrid().with_file(V1_TABLE, &table)), Fail, "controllers memory");
        let bare = Readings::as_root().with_file(MOUNTS, "1 0 0:1 / /sys rw - sysfs none rw\n");
        expect(judge(&CHECK, json!({}), bare), Fail, "no cgroups");
    }

    #[test]
    fn the_version_must_suit_the_kubelet() {
        expect(judge(&CHECK, json!({"kubernetes_version": "1.35.0"}), hybrid()), Fail, "1.35 refuses");
        expect(
            judge(&CHECK, json!({"kubernetes_version": "1.35.0", "refuses_cgroup_v1": false}), hybrid()),
            Pass,
            "v1",
        );
        expect(judge(&CHECK, json!({"kubernetes_version": "v1.16.7"}), v2("cpuset cpu memory pids")), Fail, "not know");
        expect(judge(&CHECK, json!({"kubernetes_version": 1.3}), v2("cpuset cpu memory pids")), Pass, "v2");
    }
}
