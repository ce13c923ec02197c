use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::{os, processes};
use crate::facts::units;
use crate::model::{Fact, Finding, Findings, Id, causes, msg};
use crate::plan::setting;
use crate::util::shell::quote;

causes!(SystemdNotRunning, StartedUnitMasked);

pub const CHECK: Check = Check {
    id: Id::OsInit,
    title: "systemd runs the node",
    doc: "\
## What it checks
Fails unless the node was booted with systemd, and when a unit that the installer starts is masked.

## Why it matters
Installers start etcd, the container runtime and the kubelet as systemd units. A container or a chroot may have
`systemctl` and still no systemd to talk to.

## How to fix
Use a machine that boots with systemd. Unmask the unit named.",
    needs: &[Need::Fact(&units::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Findings {
    let mut found = Findings::from(systemd(node));
    found.add(masked(node));
    found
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
    use crate::model::Status::{Fail, Pass};

    #[test]
    fn systemd_counts_under_any_process_name() {
        let node =
            |run| Readings::as_root().with("processes", 0, "1 0 S init\n").with_listing("/run/systemd/system", run);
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
}
