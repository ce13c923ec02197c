use crate::checks::preflight::{SYSTEM_VERIFICATION, enforced_by_kubeadm};
use crate::checks::remedies::append_once;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::kernel::cgroups::{self, Version};
use crate::facts::system::mounts::CGROUP_ROOT;
use crate::facts::system::os::{self, Distribution, Family};
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};
use crate::plan::{role, setting};
use crate::util::version::is_older;

causes!(CgroupsNotMounted, CgroupControllersMissing, CgroupVersionRefused);

pub const CHECK: Check = Check {
    id: Id::KernelCgroups,
    title: "The cgroup controllers are there, in a version that the kubelet accepts",
    doc: "\
## What it checks
Fails when no cgroups are mounted, or when one of the controllers cpu, cpuset, memory and pids is not available (under
cgroup v1 also cpuacct, devices and freezer). When the inventory names the Kubernetes version, it fails cgroup v2 before
1.19, cgroup v2 without a freezer from 1.32, and cgroup v1 from 1.35. The last only warns when `kubelet_fail_cgroup_v1`
is false and kubeadm ignores `SystemVerification`; either alone is not enough. Under the `kubespray` profile, cgroup v1
warns when no version is named.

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
    let mut found =
        Findings::from(vec![missing_controllers(node, version, minor), refused_version(node, version, minor)]);
    found.add(node.readings.since(1, || (version == Version::V2).then(|| missing_freezer(node, minor))));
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
    let removal = msg!("# Remove any cgroup_disable from the kernel's command line.");
    let remedy = Message::join([removal, boot_with(node, &arguments.join(" "))], "\n");
    let names = missing.join(", ");
    let message = msg!("cgroup {version} lacks the controllers {names}", version, names);
    Ok(Some(Finding::fail(Cause::CgroupControllersMissing, message, remedy).about(names)))
}

fn missing_freezer(node: &Node, minor: Option<u64>) -> Fact<Option<Finding>> {
    if minor.is_some_and(|minor| minor < 32) || !cgroups::lacks_v2_freezer(node.readings)? {
        return Ok(None);
    }
    let message = msg!("cgroup v2 lacks the freezer, which came with Linux 5.2");
    let failure = Finding::fail(Cause::CgroupControllersMissing, message, msg!("# Install and boot a newer kernel."));
    Ok(Some(
        enforced_by_kubeadm(node.settings, SYSTEM_VERIFICATION, failure.about("freezer"))?
            .fails_only_if(minor.is_some()),
    ))
}

fn refused_version(node: &Node, version: Version, minor: Option<u64>) -> Fact<Option<Finding>> {
    let refusal = |message, remedy| Finding::fail(Cause::CgroupVersionRefused, message, remedy).about(version);
    Ok(Some(match (version, minor) {
        (Version::V1, Some(minor @ 35..)) if node.settings.get(setting::REFUSES_CGROUP_V1)? != Some(false) => {
            let message = msg!("the node uses cgroup v1, which the kubelet of Kubernetes 1.{minor} refuses", minor);
            refusal(message, way_to_v2(node)?)
        }
        // kubeadm goes by the kubelet's version, whatever the kubelet is told.
        (Version::V1, Some(minor @ 35..)) => {
            let message =
                msg!("the node uses cgroup v1, which kubeadm 1.{minor} refuses unless it is told not to", minor);
            enforced_by_kubeadm(node.settings, SYSTEM_VERIFICATION, refusal(message, way_to_v2(node)?))?
        }
        (Version::V1, None) if node.settings.is_on(setting::DEFAULTS_TO_NEW_KUBERNETES)? => {
            let variable = node.fleet.plan.variable_for(setting::KUBERNETES_VERSION);
            let message = msg!(
                "the node uses cgroup v1, and without {variable} the installer may choose a Kubernetes that refuses it",
                variable
            );
            refusal(message, way_to_v2(node)?).fails_only_if(false)
        }
        (Version::V2, Some(minor @ ..19)) => {
            let message =
                msg!("the node uses cgroup v2, which the kubelet of Kubernetes 1.{minor} does not know", minor);
            refusal(message, boot_with(node, "systemd.unified_cgroup_hierarchy=0"))
        }
        _ => return Ok(None),
    }))
}

fn way_to_v2(node: &Node) -> Fact<Message> {
    Ok(match is_older(os::kernel_release(node.readings)?, "4.5") {
        true => msg!("# This kernel has no cgroup v2. Install a newer system, or Kubernetes 1.34 or earlier."),
        false => boot_with(node, "systemd.unified_cgroup_hierarchy=1"),
    })
}

fn boot_with(node: &Node, argument: &str) -> Message {
    let command = match Distribution::read(node.readings).map(|system| system.family()) {
        Ok(Family::Deb) => {
            let line = format!("'GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX {argument}\"'");
            let add = append_once(&line, "/etc/default/grub.d/99-kubernetes.cfg");
            format!("mkdir -p /etc/default/grub.d\n{add}\nupdate-grub")
        }
        Ok(Family::Other) => return msg!("# Add {argument} to the kernel's command line, and reboot.", argument),
        _ => format!("grubby --update-kernel=ALL --args='{argument}'"),
    };
    msg!("# Add {argument} to the kernel's command line, and reboot. With GRUB:\n{command}", argument, command)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};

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
            .with_file("/proc/sys/kernel/osrelease", "4.18.0-553.el8_10.x86_64\n")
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
        expect(judge(&CHECK, json!({"kubernetes_version": "v1.16.7"}), v2("cpuset cpu memory pids")), Fail, "not know");
        expect(judge(&CHECK, json!({"kubernetes_version": 1.3}), v2("cpuset cpu memory pids")), Pass, "v2");
    }

    #[test]
    fn an_unread_table_hides_no_refused_version() {
        let unread = || hybrid().with_file(V1_TABLE, "");
        assert!(judge(&CHECK, json!({}), unread()).is_err());
        expect(judge(&CHECK, json!({"kubernetes_version": "1.35.0"}), unread()), Fail, "not judged");
    }

    #[test]
    fn both_the_kubelet_and_kubeadm_must_be_told_to_take_v1() {
        let told = |refuses: bool, ignored: &[&str]| {
            let settings =
                json!({"kubernetes_version": "1.35.0", "refuses_cgroup_v1": refuses, "ignored_preflights": ignored});
            judge(&CHECK, settings, hybrid())
        };
        expect(told(false, &[]), Fail, "[ERROR SystemVerification]");
        expect(told(true, &["SystemVerification"]), Fail, "the kubelet");
        expect(told(false, &["SystemVerification"]), Warn, "cgroup v1");
        expect(judge(&CHECK, json!({"defaults_to_new_kubernetes": true}), hybrid()), Warn, "without kube_version");
    }

    #[test]
    fn a_kernel_without_v2_is_not_told_to_boot_with_it() {
        let remedy = |release| {
            let readings = hybrid().with_file("/proc/sys/kernel/osrelease", release);
            judge(&CHECK, json!({"kubernetes_version": "1.35.0"}), readings).unwrap().remedy.unwrap()
        };
        assert!(remedy("3.10.0-1160.el7").contains("1.34") && remedy("4.18.0").contains("grubby"));
    }

    #[test]
    fn v2_needs_its_freezer_from_1_32() {
        let verdict = |version, freezers: &[&str]| {
            let readings = v2("cpuset cpu memory pids").of_this_release();
            let readings =
                readings.with_listing("/sys/fs/cgroup/*/cgroup.procs", &["/sys/fs/cgroup/init.scope/cgroup.procs"]);
            judge(
                &CHECK,
                json!({"kubernetes_version": version}),
                readings.with_listing("/sys/fs/cgroup/*/cgroup.freeze", freezers),
            )
        };
        expect(verdict("1.32.0", &[]), Fail, "freezer");
        expect(verdict("1.31.0", &[]), Pass, "v2");
        expect(verdict("1.32.0", &["/sys/fs/cgroup/init.scope/cgroup.freeze"]), Pass, "v2");
    }
}
