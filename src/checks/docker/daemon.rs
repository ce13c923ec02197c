use super::live::Answer;
use super::{config, driver, filesystem, live, rivals};
use crate::checks::legacy::{conclude, unless_named_by};
use crate::checks::{Check, Judge, Node};
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::runtime::{Kind, Runtime};
use crate::model::{Fact, Id, Status};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::DockerDaemon,
    title: "The runtime works, or can be installed",
    doc: "\
## What it checks
Fails when the runtime's daemon is suspended or gives no answer, when its unit has failed or is masked, when its program
does not run, or when containerd's CRI plugin did not load. A daemon that is merely stopped passes, and is not started:
gapcheck connects only to one that is running. Where Docker is yet to be installed, it fails when `docker` is podman's
stand-in, or when the podman and runc packages conflict with Docker's.

## Why it matters
Every `docker` command waits for ever on a hung daemon, and the installer with it. An installer that finds podman's
`docker` takes Docker for installed.

## How to fix
Read `journalctl -u docker` or `journalctl -u containerd`, and restart the unit. Remove conflicting packages.",
    judge: Judge::Node(&judge),
    ..super::BASE
};

fn judge(node: &Node) -> Fact<Verdict> {
    let intent = PlannedRuntime::from(node);
    let serving = intent.kinds()?;
    let mut findings: Vec<_> = rivals::conflict(intent).transpose().into_iter().collect();
    findings.extend(serving.iter().map(|&kind| state(node, &intent.runtime(kind)?, true)));
    if serving == [Kind::Docker] && intent.docker_needs_containerd() {
        let containerd = state(node, &intent.runtime(Kind::Containerd)?, false);
        if containerd.as_ref().is_ok_and(|verdict| verdict.status == Status::Fail) {
            // dockerd hangs and fails with the containerd below it.
            return containerd;
        }
        findings.push(containerd);
    }
    conclude(findings, "")
}

fn state(node: &Node, runtime: &Runtime, serves_kubelet: bool) -> Fact<Verdict> {
    let (kind, readings) = (runtime.kind, node.readings);
    let (name, daemon, service) = (kind.name(), kind.daemon(), kind.service());
    let restart = format!("journalctl --no-pager -n 50 -u {service}\nsystemctl restart {service}");
    let Some(program) = &runtime.program else { return Ok(Verdict::pass(format!("{name} is not installed yet"))) };
    let trial = readings.command(&format!("version:{program}"))?;
    if trial.code != 0 && readings.root {
        let remedy = format!("# Reinstall {name} from packages for this system and architecture.");
        return Ok(Verdict::fail(format!("{program} does not run"), remedy).evidence([trial.last_line()]));
    }
    let version = runtime.version()?.unwrap_or_default();
    if runtime.unit()?.is_some_and(|unit| unit.masked) {
        return Ok(Verdict::fail(format!("{service}.service is masked"), format!("systemctl unmask {service}")));
    }
    let Some(process) = runtime.process else {
        let Some(failure) = live::unit_failure(readings, kind)? else {
            return Ok(Verdict::pass(format!("{name} {version} is installed and stopped")));
        };
        let verdict = Verdict::fail(format!("{service}.service {failure}"), restart);
        return unless_explained(node, verdict.evidence(live::last_complaint(readings, kind)));
    };
    if live::is_suspended(runtime) {
        let remedy = format!("pkill -CONT -x {}", process.name);
        return Ok(Verdict::fail(format!("{daemon} hangs: a signal has stopped it"), remedy)
            .evidence([format!("process {} is in state T", process.pid)]));
    }
    let broken = |how| Ok(Verdict::fail(format!("{daemon} {how}"), &restart));
    match kind {
        Kind::Docker => match live::docker_info(readings)? {
            Answer::Broken(how) => return broken(how),
            Answer::NotAsked => return Ok(Verdict::unverified("dockerd runs, but there is no local way to ask it")),
            Answer::Given(_) => {}
        },
        Kind::Containerd => match live::containerd_plugins(readings)? {
            Answer::Broken(how) => return broken(how),
            Answer::Given(plugins) if serves_kubelet && plugins.serves_cri() == Some(false) => {
                let verdict = Verdict::fail("containerd runs, but its CRI plugin failed to load", restart);
                return match PlannedRuntime::from(node).installer_configures()? {
                    true => Ok(verdict.repaired()),
                    false => unless_explained(node, verdict),
                };
            }
            _ => {}
        },
        Kind::Crio => {}
    }
    Ok(Verdict::pass(format!("{name} {version} is running")))
}

fn unless_explained(node: &Node, verdict: Verdict) -> Fact<Verdict> {
    let fails = |check: &Check| match check.judge {
        Judge::Node(judge) => judge.judge(node).iter().any(|found| found.grade == crate::model::Grade::Fail),
        _ => false,
    };
    match [config::CHECK, filesystem::CHECK, driver::CHECK].into_iter().find(fails) {
        Some(cause) => unless_named_by(node, cause.id, verdict),
        None => Ok(verdict),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::sample;
    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::facts::runtime::{DAEMON_JSON, Kind};
    use crate::model::{Fact, Status};
    use crate::verdict::Verdict;

    fn for_docker(readings: Readings) -> Fact<Verdict> {
        judge(&CHECK, json!({"runtime": "docker"}), readings)
    }

    /// The properties are written from systemd's documentation.
    fn unit(active: &str, sub: &str, status: u8) -> Readings {
        let properties = format!("Result=exit-code\nExecMainStatus={status}\nActiveState={active}\nSubState={sub}\n");
        sample()
            .with_runtime(Kind::Docker, "24.0.7")
            .with_listing("/run/systemd/system", &["/run/systemd/system"])
            .with("unit-state:docker", 0, &properties)
    }

    #[test]
    fn failed_differs_from_stopped() {
        expect(for_docker(unit("inactive", "dead", 0)), Status::Pass, "stopped");
        expect(for_docker(unit("failed", "failed", 143)), Status::Pass, "stopped");
        expect(for_docker(unit("activating", "auto-restart", 1)), Status::Fail, "restarting");
        let log =
            "failed to start daemon: no iptables\nlevel=warning msg=\"failed to load aufs\"\ndocker.service: Failed\n";
        expect(for_docker(unit("failed", "failed", 1).with("unit-log:docker", 0, log)), Status::Fail, "no iptables");
    }

    #[test]
    fn a_unit_that_fails_on_its_configuration_is_one_failure() {
        let verdict = for_docker(unit("failed", "failed", 1).with_file(DAEMON_JSON, "{"));
        assert_eq!(verdict.unwrap_err().blocker, Some(crate::model::Id::DockerConfig));
    }

    #[test]
    fn podman_with_runc_stops_docker_but_not_containerd() {
        let node = |packages| sample().with_tool("podman", Some("/usr/bin/podman")).with("rivals", 2, packages);
        let both = "installed podman\npackage buildah is not installed\ninstalled runc\n";
        expect(for_docker(node(both)), Status::Fail, "podman, runc");
        expect(judge(&CHECK, json!({}), node(both)), Status::Warn, "podman, runc");
        expect(for_docker(node("installed podman\n")), Status::Warn, "podman");
        expect(judge(&CHECK, json!({}), node("installed podman\n")), Status::Pass, "not installed yet");
    }
}
