use toml::Value;

use super::live;
use super::live::Answer;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::runtime::{CONFIG_TOML, ContainerdConfig, DAEMON_JSON, Dockerd, Kind};
use crate::facts::system::processes::flag;
use crate::facts::system::{mounts, os, processes};
use crate::facts::{Call, Probe, ProbeContext, filesystem, runtime};
use crate::model::{Fact, Id};
use crate::plan::setting;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::DockerCgroup,
    title: "The runtime and the kubelet use one cgroup driver",
    doc: "\
## What it checks
Compares the cgroup driver of the running or configured runtime with `kubelet_cgroup_driver`, or with that of a kubelet
that runs on the node, and fails when they differ. When the kubelet's is not known, `cgroupfs` gets a warning, because
kubeadm chooses `systemd` from Kubernetes 1.22. Also fails when the runtime is too old for the node's cgroup v2.

## Why it matters
With Docker the kubelet exits: its driver \"is different from docker cgroup driver\". With containerd it starts, and
the control plane's pods are killed every few minutes.

## How to fix
Set `\"exec-opts\": [\"native.cgroupdriver=systemd\"]` in `daemon.json`, or `SystemdCgroup = true` among runc's options in
`config.toml`, and restart the runtime.",
    needs: &[Need::Fact(&runtime::PROBE), Need::Fact(&live::PROBE), Need::Fact(&PROBE)],
    judge: Judge::Node(&judge),
    ..super::BASE
};

const KUBELET_CONFIG: &str = "kubelet-cgroup-driver";

static PROBE: Probe =
    Probe { uses: &[&live::PROBE, &crate::facts::filesystem::PROBE], ..Probe::new("kubelet-cgroup", "", calls) };

fn calls(context: &ProbeContext) -> Vec<Call> {
    let Some(kubelet) = processes::named(context.readings, &["kubelet"]).unwrap_or_default().pop() else {
        return vec![];
    };
    let arguments = processes::command_line(context.readings, kubelet.pid).unwrap_or_default();
    let search = |path| Call::run(5, KUBELET_CONFIG, "kubelet_cgroup_driver").arg(path);
    [Call::new("command_line").arg(kubelet.pid)].into_iter().chain(flag(&arguments, &["config"]).map(search)).collect()
}

fn kubelet_driver(node: &Node) -> Fact<Option<String>> {
    let named = node.settings.get(setting::KUBELET_CGROUP_DRIVER)?;
    let (None, Some(kubelet)) = (&named, processes::named(node.readings, &["kubelet"])?.pop()) else {
        return Ok(named);
    };
    let arguments = processes::command_line(node.readings, kubelet.pid)?;
    let driver = match (flag(&arguments, &["cgroup-driver"]), flag(&arguments, &["config"])) {
        (None, Some(path)) => {
            filesystem::guarded(node.readings, KUBELET_CONFIG, path)?.trim().trim_matches(['"', '\''])
        }
        (driver, _) => driver.unwrap_or_default(),
    };
    Ok((!driver.is_empty()).then(|| driver.to_owned()))
}

fn judge(node: &Node) -> Fact<Verdict> {
    let intent = PlannedRuntime::from(node);
    let is_chosen = || ContainerdConfig::read(node.readings).and_then(|config| systemd_cgroup(&config));
    let kind = match intent.kinds()?[..] {
        [only] => only,
        // Of the two, the kubelet will use containerd if somebody has chosen a driver for it.
        [_, Kind::Containerd] if is_chosen() != Ok(None) => Kind::Containerd,
        _ => Kind::Docker,
    };
    let release = intent.release(kind)?;
    let is_unified = mounts::has_unified_cgroups(node.readings)?;
    if is_unified && (release.before(1, 4) || (kind == Kind::Docker && release.before(20, 0))) {
        let remedy =
            "# Install Docker 20.10 or containerd 1.4 or later, or boot with systemd.unified_cgroup_hierarchy=0.";
        return Ok(Verdict::fail(format!("{release} cannot start containers on this node's cgroup v2"), remedy));
    }
    let rewritten = intent.installer_configures()?;
    let own = match kind {
        Kind::Docker => docker_driver(intent, is_unified),
        Kind::Containerd => containerd_driver(intent),
        Kind::Crio => return Ok(Verdict::not_applicable("CRI-O's cgroup manager is not judged")),
    };
    let own = match own {
        Err(missing) if rewritten && missing.blocker == Some(Id::DockerConfig) => None,
        own => own?,
    };
    let Some(own) = own else {
        return Ok(Verdict::not_applicable(format!("the install will choose {}'s cgroup driver", kind.name())));
    };
    let uses = format!("{} uses the {own} cgroup driver", kind.name());
    let verdict = match kubelet_driver(node)? {
        Some(kubelets) if kubelets == own => Verdict::pass(format!("{uses}, as the kubelet does")),
        _ if kind == Kind::Containerd && release.since(2, 0) && intent.kubernetes_since(31) == Some(true) => {
            Verdict::pass(format!("{uses}, and the kubelet will follow it"))
        }
        Some(kubelets) => Verdict::fail(format!("{uses}, and the kubelet uses {kubelets}"), remedy(kind, &kubelets)),
        None if own == "systemd" || intent.kubernetes_since(22) == Some(false) => Verdict::pass(uses),
        None => Verdict::risk(format!("{uses}, and kubeadm gives the kubelet systemd"), remedy(kind, "systemd")),
    };
    Ok(if rewritten { verdict.repaired() } else { verdict })
}

fn docker_driver(intent: PlannedRuntime, is_unified: bool) -> Fact<Option<String>> {
    if let Answer::Given(info) = live::docker_info(intent.readings)? {
        return Ok(Some(info.cgroup_driver));
    }
    let dockerd = Dockerd::read(intent.readings)?;
    let default = if is_unified && os::runs_systemd(intent.readings)? { "systemd" } else { "cgroupfs" };
    let default = intent.runtime(Kind::Docker)?.is_installed().then_some(default);
    Ok(dockerd.option("exec-opts", "native.cgroupdriver")?.or(default).map(String::from))
}

fn containerd_driver(intent: PlannedRuntime) -> Fact<Option<String>> {
    let default = intent.runtime(Kind::Containerd)?.is_installed().then_some(false);
    let chosen = systemd_cgroup(&ContainerdConfig::read(intent.readings)?)?;
    Ok(chosen.or(default).map(|is_systemd| if is_systemd { "systemd" } else { "cgroupfs" }.to_owned()))
}

fn systemd_cgroup(config: &ContainerdConfig) -> Fact<Option<bool>> {
    let runtime = config.cri_text(&["containerd", "default_runtime_name"])?.unwrap_or("runc");
    let option = config.cri(&["containerd", "runtimes", runtime, "options", "SystemdCgroup"])?.and_then(Value::as_bool);
    // The spelling for the first shim, which default files list as false.
    Ok(config.cri(&["systemd_cgroup"])?.and_then(Value::as_bool).filter(|is_on| *is_on).or(option))
}

fn remedy(kind: Kind, driver: &str) -> String {
    let edit = match kind {
        Kind::Docker => format!("In {DAEMON_JSON} set \"exec-opts\": [\"native.cgroupdriver={driver}\"]"),
        _ => format!("In {CONFIG_TOML} set SystemdCgroup = {} among runc's options", driver == "systemd"),
    };
    format!("# {edit}, then:\nsystemctl restart {}", kind.service())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::sample;
    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::runtime::{CONFIG_TOML, Kind};
    use crate::model::Status;

    #[test]
    fn dockers_default_follows_the_cgroup_version() {
        let wanted = || json!({"runtime": "docker", "kubelet_cgroup_driver": "systemd"});
        let node = |version, cgroups| {
            let readings = sample().with_runtime(Kind::Docker, version).with_place("/sys/fs/cgroup", cgroups, 0);
            readings.with_listing("/run/systemd/system", &["/run/systemd/system"])
        };
        expect(judge(&CHECK, wanted(), node("24.0.7", "cgroup2 none rw")), Status::Pass, "systemd");
        expect(judge(&CHECK, wanted(), node("24.0.7", "tmpfs none ro")), Status::Fail, "cgroupfs");
        expect(judge(&CHECK, wanted(), node("19.03.15", "cgroup2 none rw")), Status::Fail, "cgroup v2");
    }

    #[test]
    fn containerd_uses_cgroupfs_until_it_is_told() {
        let node = |version| sample().with_runtime(Kind::Containerd, version);
        let told = "version = 3\n[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc.options]\nSystemdCgroup = true";
        expect(judge(&CHECK, json!({}), node("1.7.2")), Status::Warn, "kubeadm");
        expect(judge(&CHECK, json!({}), node("2.0.4").with_file(CONFIG_TOML, told)), Status::Pass, "systemd");
        expect(judge(&CHECK, json!({"kubernetes_version": "v1.32.0"}), node("2.0.4")), Status::Pass, "follow");
        expect(judge(&CHECK, json!({}), sample()), Status::Skip, "will choose");
    }

    #[test]
    fn an_unquoted_1_30_is_not_kubernetes_1_3() {
        let with = |version: f64| {
            judge(&CHECK, json!({"kubernetes_version": version}), sample().with_runtime(Kind::Containerd, "1.7.2"))
        };
        expect(with(1.30), Status::Warn, "kubeadm gives the kubelet systemd");
        expect(with(1.21), Status::Pass, "cgroupfs");
    }

    #[test]
    fn a_running_kubelet_says_its_own_driver() {
        let readings = sample()
            .with_runtime(Kind::Containerd, "1.7.2")
            .with("processes", 0, "1 0 S systemd\n7 1 S kubelet\n")
            .with("command-line:7", 0, "kubelet\n--config=/var/lib/kubelet/config.yaml\n")
            .with("kubelet-cgroup-driver", 0, "systemd\n");
        expect(judge(&CHECK, json!({}), readings), Status::Fail, "the kubelet uses systemd");
    }
}
