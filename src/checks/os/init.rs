use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::{os, processes};
use crate::facts::units;
use crate::model::{Fact, Finding, Findings, Id, causes, msg};
use crate::plan::setting;
use crate::util::shell::quote;

causes!(SystemdNotRunning, StartedUnitMasked, SystemdTooOld);

pub const CHECK: Check = Check {
    id: Id::OsInit,
    title: "systemd runs the node",
    doc: "\
## What it checks
Fails unless the node was booted with systemd, and when a unit that the installer starts is masked. Also fails the
systemd of RHEL and CentOS before 7.4 when the kubelet will use the `systemd` cgroup driver, and warns when it may.

## Why it matters
Installers start etcd, the container runtime and the kubelet as systemd units. A container or a chroot may have
`systemctl` and still no systemd to talk to. With the old one the kubelet exits: \"Cannot set property TasksAccounting\".

## How to fix
Use a machine that boots with systemd. Unmask the unit named, or update systemd.",
    needs: &[Need::Fact(&units::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Findings {
    let mut found = Findings::from(systemd(node));
    found.add(masked(node));
    found.add(node.readings.since(1, || too_old(node)));
    found
}

fn too_old(node: &Node) -> Fact<Option<Finding>> {
    let minor = node.settings.kubernetes_version().map(|(minor, _)| minor);
    let uses_systemd = match node.settings.get(setting::KUBELET_CGROUP_DRIVER)? {
        Some(driver) => Some(driver == "systemd"),
        // kubeadm's choice. Before that it followed Docker's, which may be either.
        None => minor.filter(|minor| *minor >= 22).map(|_| true),
    };
    if uses_systemd == Some(false) || !node.plan.runs_kubelet() || minor.is_some_and(|minor| minor < 14) {
        return Ok(None);
    }
    Ok(units::release_without_task_accounting(node.readings)?.map(|release| {
        let message = msg!("systemd {release} lacks TasksAccounting, which the systemd cgroup driver needs", release);
        Finding::fail(Cause::SystemdTooOld, message, "yum update -y systemd").fails_only_if(uses_systemd.is_some())
    }))
}

fn masked(node: &Node) -> Fact<Findings> {
    if node.settings.get(setting::STARTED_UNITS)?.is_none() {
        return Ok(Findings::default());
    }
    let finding = |unit: &str| {
        let message = msg!("{unit} is masked, and the installer needs it", unit);
        Finding::fail(Cause::StartedUnitMasked, message, format!("systemctl unmask {}", quote(unit))).about(unit)
    };
    Ok(units::masked(node.readings)?.into_iter().map(finding).collect())
}

fn systemd(node: &Node) -> Fact<Finding> {
    if os::runs_systemd(node.readings)? {
        return Ok(Finding::pass(msg!("systemd is running")));
    }
    let first = processes::all(node.readings).into_iter().flatten().find(|process| process.pid == 1);
    let remedy = msg!("# Use a machine that boots with systemd.");
    Ok(Finding::fail(Cause::SystemdNotRunning, msg!("the node was not booted with systemd"), remedy)
        .evidence(first.map(|process| msg!("process 1 is {name}", name = process.name))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};

    #[test]
    fn systemd_counts_under_any_process_name() {
        let start = Readings::as_root().with("processes", 0, "1 0 S init\n").with("masked-units", 0, "");
        let node = |run| start.clone().with_listing("/run/systemd/system", run);
        expect(judge(&CHECK, json!({}), node(&["/run/systemd/system"])), Pass, "systemd");
        expect(judge(&CHECK, json!({}), node(&[])), Fail, "process 1 is init");
    }

    #[test]
    fn a_unit_that_the_installer_starts_must_not_be_masked() {
        let verdict = |masked| {
            let readings = Readings::as_root().with_listing("/run/systemd/system", &["/run/systemd/system"]);
            judge(&CHECK, json!({"started_units": ["kubelet.service"]}), readings.with("masked-units", 0, masked))
        };
        expect(verdict("kubelet.service\n"), Fail, "kubelet.service is masked");
        expect(verdict(""), Pass, "systemd");
    }

    #[test]
    fn the_systemd_driver_needs_a_systemd_that_counts_tasks() {
        let verdict = |settings, release| {
            let readings = Readings::as_root().of_this_release().with_listing("/run/systemd/system", &["x"]);
            let readings =
                readings.with_file("/etc/os-release", "ID=centos\nVERSION_ID=7\n").with("masked-units", 0, "");
            judge(&CHECK, settings, readings.with("systemd-release", 0, release))
        };
        let (old, new) = ("219-30.el7_3.9\n", "219-42.el7\n");
        expect(verdict(json!({"kubernetes_version": "1.23.1"}), old), Fail, "systemd 219-30");
        expect(verdict(json!({"kubernetes_version": "1.23.1"}), new), Pass, "is running");
        expect(verdict(json!({"kubelet_cgroup_driver": "cgroupfs"}), old), Pass, "is running");
        expect(verdict(json!({}), old), Warn, "TasksAccounting");
        assert!(verdict(json!({}), "error: rpmdb open failed").is_err());
        let closed = "error: cannot open Packages database\npackage systemd is not installed\n";
        let without_database = "error: cannot open Packages database\npackage systemd is not installed\nno\n";
        assert!(verdict(json!({}), closed).is_err());
        expect(verdict(json!({}), without_database), Pass, "is running");
        expect(verdict(json!({}), "package systemd is not installed\n"), Pass, "is running");
    }
}
