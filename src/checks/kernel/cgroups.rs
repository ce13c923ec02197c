use crate::checks::{Check, Judge, Need, Node};
use crate::facts::kernel::cgroups::{self, Version};
use crate::facts::system::mounts::CGROUP_ROOT;
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};
use crate::plan::{role, setting};

causes!(CgroupsNotMounted, CgroupControllersMissing, CgroupVersionRefused);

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
    needs: &[Need::Fact(&cgroups::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

const V2_CONTROLLERS: [&str; 4] = ["cpu", "cpuset", "memory", "pids"];
const V1_CONTROLLERS: [&str; 7] = ["cpu", "cpuacct", "cpuset", "devices", "freezer", "memory", "pids"];

fn judge(node: &Node) -> Fact<Findings> {
    let Some(version) = cgroups::version(node.readings)? else {
        let message = msg!("no cgroups are mounted at {root}", root = CGROUP_ROOT);
        let remedy = msg!("# systemd mounts them at boot. In a container, have the host provide /sys/fs/cgroup.");
        return Ok(Finding::fail(Cause::CgroupsNotMounted, message, remedy).into());
    };
    let minor = node.settings.kubernetes_version().map(|(minor, _)| minor);
    let found = Findings::from(vec![missing_controllers(node, version, minor), refused_version(node, version, minor)]);
    Ok(found.or_pass(match (version, minor) {
        (Version::V1, None) => msg!("cgroup v1 with all controllers, which serves up to Kubernetes 1.34"),
        _ => msg!("cgroup {version} with all controllers", version),
    }))
}

fn missing_controllers(node: &Node, version: Version, minor: Option<u64>) -> Fact<Option<Finding>> {
    let available = cgroups::controllers(node.readings, version)?;
    let mut missing = if version == Version::V1 { V1_CONTROLLERS.to_vec() } else { V2_CONTROLLERS.to_vec() };
    // Before 1.14 Kubernetes does without pids, which the kernels of its time lack.
    missing.retain(|name| !available.contains(name) && (*name != "pids" || minor.is_none_or(|minor| minor >= 14)));
    if missing.is_empty() {
        return Ok(None);
    }
    let arguments: Vec<String> = missing.iter().map(|name| format!("cgroup_enable={name}")).collect();
    let remedy = Message::join([msg!("# Remove any cgroup_disable."), boot_with(&arguments.join(" "))], "\n");
    let names = missing.join(", ");
    let message = msg!("cgroup {version} lacks the controllers {names}", version, names);
    Ok(Some(Finding::fail(Cause::CgroupControllersMissing, message, remedy).about(names)))
}

fn refused_version(node: &Node, version: Version, minor: Option<u64>) -> Fact<Option<Finding>> {
    let (message, unified) = match (version, minor) {
        (Version::V1, Some(minor @ 35..)) if node.settings.get(setting::REFUSES_CGROUP_V1)? != Some(false) => {
            (msg!("the node uses cgroup v1, which the kubelet of Kubernetes 1.{minor} refuses", minor), 1)
        }
        (Version::V2, Some(minor @ ..19)) => {
            (msg!("the node uses cgroup v2, which the kubelet of Kubernetes 1.{minor} does not know", minor), 0)
        }
        _ => return Ok(None),
    };
    let remedy = boot_with(&format!("systemd.unified_cgroup_hierarchy={unified}"));
    Ok(Some(Finding::fail(Cause::CgroupVersionRefused, message, remedy).about(version)))
}

fn boot_with(argument: &str) -> Message {
    msg!(
        "# Add {argument} to the kernel's command line, and reboot. Where there is grubby:\n\
         grubby --update-kernel=ALL --args='{argument}'",
        argument
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass};

    const MOUNTS: &str = "/proc/self/mountinfo";
    const V1_TABLE: &str = "/proc/cgroups";
    const V2_LIST: &str = "/sys/fs/cgroup/cgroup.controllers";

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

    #[test]
    fn an_unread_table_hides_no_refused_version() {
        let unread = || hybrid().with_file(V1_TABLE, "");
        assert!(judge(&CHECK, json!({}), unread()).is_err());
        expect(judge(&CHECK, json!({"kubernetes_version": "1.35.0"}), unread()), Fail, "not judged");
    }
}
