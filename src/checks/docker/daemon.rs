use super::answer;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::runtime::daemons::{self, Answer, Fault};
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::runtime::unit_state::{self, Failure};
use crate::facts::runtime::{Kind, conflicts, helpers};
use crate::facts::system::os::package_command;
use crate::facts::system::processes;
use crate::model::{Fact, Finding, Findings, Grade, Id, causes, msg};
use crate::plan::role;
use crate::util::shell::quote_all;

causes!(
    RuntimeProgramBroken,
    RuntimeHelperMissing,
    RuntimeUnitMasked,
    RuntimeUnitFailed,
    RuntimeSuspended,
    RuntimeHangs,
    RuntimeSocketNotServed,
    CriNotLoaded,
    DockerIsPodman,
    DockerIsSnap,
    RuntimePackagesConflict,
    RuntimeRefused,
);

pub const CHECK: Check = Check {
    id: Id::DockerDaemon,
    title: "The runtime works, or can be installed",
    doc: "\
## What it checks
Fails when the runtime's daemon is suspended or gives no answer, when its unit has failed or is masked, when its program
does not run, or when containerd's CRI plugin did not load. A containerd that the installer keeps must find its shim
and runc. A daemon that is merely stopped passes, and is not started:
gapcheck connects only to one that is running. One that runs and cannot be asked, such as CRI-O or containerd without
`ctr`, is unverified. Where Docker is yet to be installed, it fails when `docker` only starts podman, or when the
podman and runc packages conflict with Docker's. Docker from a snap warns. Under sealos, a containerd or Docker that is
already there fails.

## Why it matters
Every `docker` command waits for ever on a hung daemon, and the installer with it. An installer that finds podman's
`docker` takes Docker for installed.

## How to fix
Read `journalctl -u docker` or `journalctl -u containerd`, and restart the unit. Remove conflicting packages.",
    roles: role::KUBELETS,
    needs: &[
        Need::Fact(&daemons::PROBE),
        Need::Fact(&unit_state::PROBE),
        Need::Fact(&conflicts::PROBE),
        Need::Fact(&helpers::PROBE),
    ],
    causes: &[Cause::CODES, answer::Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Findings> {
    if let Some(found) = super::embedded(node)? {
        return Ok(found);
    }
    if let Some(refusal) = refused(node)? {
        return Ok(refusal.into());
    }
    let planned = super::planned(node);
    let serving = planned.kinds()?;
    let mut found = Findings::from(conflict(planned));
    found.add(node.readings.since(1, || snap(planned, &serving)));
    found.add(node.readings.since(1, || missing_helpers(planned)));
    let below = Findings::from(containerd_below_docker(planned, &serving));
    // dockerd hangs and fails with the containerd below it.
    if below.iter().all(|finding| finding.grade != Grade::Fail) {
        serving.iter().for_each(|&kind| found.add(state(planned, kind, true)));
    }
    found.add(below);
    Ok(found)
}

/// On a live member, the runtime is the one that the installer put there.
fn refused(node: &Node) -> Fact<Option<Finding>> {
    let paths = conflicts::refused_programs(node.settings, node.readings)?;
    if paths.is_empty() || !processes::working_daemons(node.readings)?.is_empty() {
        return Ok(None);
    }
    let message = msg!("the installer brings its own runtime, and stops beside {paths}", paths = paths.join(", "));
    let remedy = msg!(
        "# Remove the packages that this names, or else the programs; their containers stop.\n\
         rpm -qf {paths} || dpkg -S {paths}",
        paths = quote_all(&paths)
    );
    Ok(Some(Finding::fail(Cause::RuntimeRefused, message, remedy)))
}

fn containerd_below_docker(planned: PlannedRuntime, serving: &[Kind]) -> Fact<Option<Finding>> {
    let is_needed = serving == [Kind::Docker] && planned.docker_needs_containerd()?;
    is_needed.then(|| state(planned, Kind::Containerd, false)).transpose()
}

fn state(planned: PlannedRuntime, kind: Kind, serves_kubelet: bool) -> Fact<Finding> {
    let (runtime, readings) = (planned.runtime(kind)?, planned.readings);
    let (name, service) = (kind.name(), kind.service());
    let Some(program) = &runtime.program else { return Ok(Finding::pass(msg!("{name} is not installed yet", name))) };
    if let Some(complaint) = runtime.failure_to_run()? {
        let message = msg!("{program} does not run", program);
        let remedy = msg!("# Reinstall {name} from packages for this system and architecture.", name);
        return Ok(Finding::fail(Cause::RuntimeProgramBroken, message, remedy).about(service).evidence([complaint]));
    }
    let version = runtime.version()?.unwrap_or_default();
    if runtime.unit()?.is_some_and(|unit| unit.masked) {
        let message = msg!("{service}.service is masked, so it cannot be started", service);
        let remedy = format!("systemctl unmask {service}");
        return Ok(Finding::fail(Cause::RuntimeUnitMasked, message, remedy).about(service));
    }
    if runtime.process.is_none() {
        let message = match unit_state::failure(readings, kind)? {
            None => return Ok(Finding::pass(msg!("{name} {version} is installed and stopped", name, version))),
            Some(Failure::Restarting) => msg!("{service}.service keeps failing and restarting", service),
            Some(Failure::Failed(result)) => msg!("{service}.service has failed ({result})", service, result),
        };
        let failure = Finding::fail(Cause::RuntimeUnitFailed, message, restart(kind)).about(service);
        return Ok(failure.evidence(unit_state::last_complaint(readings, kind)).explained_by(start_checks(planned)));
    }
    let works = match kind {
        Kind::Docker => daemons::docker_info(readings)?.map(|_| true),
        Kind::Containerd => {
            daemons::containerd_plugins(readings)?.map(|plugins| !serves_kubelet || plugins.serves_cri() != Some(false))
        }
        Kind::Crio => daemons::suspension(&runtime).map_or(Answer::CannotAsk, Answer::Broken),
    };
    let running = msg!("{name} {version} is running", name, version);
    Ok(match works {
        Answer::Given(true) => Finding::pass(running),
        Answer::Given(false) => {
            let message = msg!("containerd runs, but its CRI plugin failed to load");
            let failure = Finding::fail(Cause::CriNotLoaded, message, restart(kind));
            if planned.installer_configures()? {
                failure.repaired_if(true)
            } else {
                failure.explained_by(start_checks(planned))
            }
        }
        Answer::Broken(fault) => broken(kind, &fault).about(service),
        Answer::CannotAsk | Answer::NotRunning => answer::not_asked(kind).evidence([running]),
    })
}

/// The checks that name why a daemon does not start. Without root, those of its storage are often blocked by sudo,
/// which would then get the blame.
fn start_checks(planned: PlannedRuntime) -> impl Iterator<Item = Id> {
    let of_storage = planned.readings.root.then_some([Id::DockerFilesystem, Id::DockerDriver]);
    [Id::DockerConfig].into_iter().chain(of_storage.into_iter().flatten())
}

fn broken(kind: Kind, fault: &Fault) -> Finding {
    let message = answer::describe(kind, fault);
    match fault {
        Fault::Suspended { pid, name } => {
            Finding::fail(Cause::RuntimeSuspended, message, format!("pkill -CONT -x {name}"))
                .evidence([msg!("process {pid} is in state T (stopped)", pid)])
        }
        Fault::Hangs { .. } => Finding::fail(Cause::RuntimeHangs, message, restart(kind)),
        Fault::Refuses { .. } => Finding::fail(Cause::RuntimeSocketNotServed, message, restart(kind)),
    }
}

fn restart(kind: Kind) -> String {
    format!("journalctl --no-pager -n 50 -u {0}\nsystemctl restart {0}", kind.service())
}

fn missing_helpers(planned: PlannedRuntime) -> Fact<Option<Finding>> {
    let names = helpers::missing(planned)?.join(", ");
    Ok((!names.is_empty()).then(|| {
        let message = msg!("containerd can start no container without {names}", names);
        let remedy = msg!("# Install {names}. containerd's archive has the shim, and runc is released apart.", names);
        Finding::fail(Cause::RuntimeHelperMissing, message, remedy).about(names)
    }))
}

fn snap(planned: PlannedRuntime, serving: &[Kind]) -> Fact<Option<Finding>> {
    Ok((serving.contains(&Kind::Docker) && conflicts::has_docker_snap(planned.readings)?).then(|| {
        let message = msg!("Docker is a snap, which is confined and ignores /etc/docker");
        let remedy = msg!("# This removes its images too. Then install Docker from packages.\nsnap remove docker");
        Finding::risk(Cause::DockerIsSnap, message, remedy)
    }))
}

fn conflict(planned: PlannedRuntime) -> Fact<Option<Finding>> {
    let wants_docker = Kind::planned(planned.settings)? == Kind::Docker;
    if wants_docker && let Some(path) = conflicts::podman_as_docker(planned.readings)? {
        let remedy = package_command(planned.readings, "remove", ["podman-docker"; 3]);
        let message = msg!("{path} is not Docker: it starts podman", path);
        return Ok(Some(Finding::fail(Cause::DockerIsPodman, message, remedy)));
    }
    let installed = conflicts::packages(planned)?;
    let names = installed.join(", ");
    let remedy = msg!(
        "# If other packages need these, this names them and removes nothing. Add those that you can spare.\n\
         rpm -e --test {packages} && yum remove -y {packages} --setopt=clean_requirements_on_remove=0",
        packages = installed.join(" ")
    );
    // containerd.io replaces runc, which dnf refuses while another package needs it.
    let holds_runc = installed.contains(&"runc") && installed.len() > 1;
    Ok(if wants_docker && (holds_runc || installed.contains(&"podman-docker")) {
        let message = msg!("installed packages conflict with docker-ce and containerd.io: {names}", names);
        Some(Finding::fail(Cause::RuntimePackagesConflict, message, remedy).about(names))
    } else if holds_runc || (wants_docker && !installed.is_empty()) {
        let message = msg!("installed packages can conflict with containerd.io: {names}", names);
        Some(Finding::risk(Cause::RuntimePackagesConflict, message, remedy).about(names))
    } else {
        None
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::sample;
    use super::CHECK;
    use crate::checks::testing::{codes, expect, judge};
    use crate::facts::runtime::Kind;
    use crate::facts::{Reading, Readings};
    use crate::model::{Fact, Status};
    use crate::results::Verdict;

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
    fn a_daemon_that_was_not_asked_is_unverified() {
        for kind in Kind::ALL {
            let running = sample().with_runtime(kind, "1.7.2").with_running_runtime(kind, &[]);
            let readings = running.with("docker-info", Reading::NO_PROGRAM, "docker: not found");
            assert_eq!(codes(judge(&CHECK, json!({"runtime": kind.service()}), readings)), ["runtime-not-asked"]);
        }
    }

    #[test]
    fn only_a_whole_list_of_plugins_is_an_answer() {
        let answering = |code, text| {
            let running = sample().with_runtime(Kind::Containerd, "1.7.2").with_running_runtime(Kind::Containerd, &[]);
            let readings = running.with_tool("ctr", Some("/usr/bin/ctr")).with("containerd-plugins", code, text);
            judge(&CHECK, json!({}), readings)
        };
        let row = "io.containerd.grpc.v1 cri linux/amd64 ok\n";
        expect(answering(0, row), Status::Pass, "is running");
        expect(answering(Reading::TIMED_OUT, row), Status::Fail, "hangs");
        expect(answering(1, "ctr: unknown service io.containerd.introspection"), Status::Fail, "does not serve");
        expect(answering(Reading::NO_PROGRAM, ""), Status::Warn, "no local way");
        assert!(answering(0, "").is_err());
    }

    #[test]
    fn packages_that_were_not_looked_up_may_conflict() {
        for (code, text) in [(0, ""), (Reading::NO_PROGRAM, "rpm: not found"), (Reading::TIMED_OUT, "")] {
            assert!(for_docker(sample().with("rivals", code, text)).is_err(), "{code}");
        }
        assert!(for_docker(sample().with("file:/etc/os-release", 13, "")).is_err());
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

    #[test]
    fn a_snap_counts_only_where_docker_is_used() {
        let node = |found| sample().of_this_release().with_listing("/snap/bin/docker", found);
        expect(for_docker(node(&["/snap/bin/docker"])), Status::Warn, "is a snap");
        expect(for_docker(node(&[])), Status::Pass, "not installed yet");
        expect(judge(&CHECK, json!({}), node(&["/snap/bin/docker"])), Status::Pass, "not installed yet");
    }
}
