use crate::checks::{Check, Judge, Node};
use crate::facts::system::{os, processes};
use crate::model::{Fact, Finding, Id, causes, msg};

causes!(SystemdNotRunning);

pub const CHECK: Check = Check {
    id: Id::OsInit,
    title: "systemd runs the node",
    doc: "\
## What it checks
Fails unless the node was booted with systemd.

## Why it matters
Installers start etcd, the container runtime and the kubelet as systemd units. A container or a chroot may have
`systemctl` and still no systemd to talk to.

## How to fix
Use a machine that boots with systemd.",
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Finding> {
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
}
