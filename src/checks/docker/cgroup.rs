use toml::Value;

use super::answer;
use crate::checks::preflight::uses_kubeadm;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::runtime::{CONFIG_TOML, ContainerdConfig, DAEMON_JSON, Dockerd, Kind, daemons, kubelet};
use crate::facts::system::{mounts, os};
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};
use crate::plan::{role, setting};

causes!(RuntimeLacksCgroupV2, CgroupDriversDiffer, CgroupDriverNotSystemd);

pub const CHECK: Check = Check {
    id: Id::DockerCgroup,
    title: "The runtime and the kubelet use one cgroup driver",
    doc: "\
## What it checks
Compares the cgroup driver of the running or configured runtime with `kubelet_cgroup_driver`, or with that of a kubelet
that runs on the node, and fails when they differ. When the kubelet's is not known, `cgroupfs` gets a warning, because
kubeadm chooses `systemd` from Kubernetes 1.22. That fails when the inventory names such a release, with containerd on
cgroup v2 or with Docker before Kubernetes 1.24. Also fails when the runtime is too old for the node's cgroup v2.

## Why it matters
With Docker the kubelet exits: its driver \"is different from docker cgroup driver\". With containerd it starts, and
the control plane's pods are killed every few minutes.

## How to fix
Set `\"exec-opts\": [\"native.cgroupdriver=systemd\"]` in `daemon.json`, or `SystemdCgroup = true` among runc's options in
`config.toml`, and restart the runtime.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&daemons::PROBE), Need::Fact(&kubelet::PROBE)],
    causes: &[Cause::CODES, answer::Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Findings> {
    if let Some(found) = super::embedded(node)? {
        return Ok(found);
    }
    let planned = super::planned(node);
    let is_chosen = || ContainerdConfig::read(node.readings).and_then(|config| systemd_cgroup(&config));
    let kind = match planned.kinds()?[..] {
        [only] => only,
        // Of the two, the kubelet will use containerd if somebody has chosen a driver for it.
        [_, Kind::Containerd] if is_chosen() != Ok(None) => Kind::Containerd,
        _ => Kind::Docker,
    };
    let release = planned.release(kind)?;
    let needs_v1 = release.before(1, 4) || (kind == Kind::Docker && release.before(20, 0));
    if needs_v1 && mounts::has_unified_cgroups(node.readings)? {
        let message = msg!("{release} cannot start containers on this node's cgroup v2", release);
        let remedy =
            msg!("# Install Docker 20.10 or containerd 1.4 or later, or boot with systemd.unified_cgroup_hierarchy=0.");
        return Ok(Finding::fail(Cause::RuntimeLacksCgroupV2, message, remedy).about(kind.name()).into());
    }
    let mut found = Findings::default();
    let own = match kind {
        Kind::Docker => match answer::given(kind, daemons::docker_info(node.readings), &mut found) {
            Some(info) => Ok(Some(info.cgroup_driver)),
            None => docker_driver(planned),
        },
        Kind::Containerd => containerd_driver(planned),
        Kind::Crio => return Ok(Finding::not_applicable(msg!("CRI-O's cgroup manager is not judged")).into()),
    };
    found.add(compare(planned, kind, own));
    Ok(found)
}

/// Holds the runtime's own driver against the kubelet's.
fn compare(planned: PlannedRuntime, kind: Kind, own: Fact<Option<String>>) -> Fact<Finding> {
    let (runtime, rewritten) = (kind.name(), planned.installer_configures()?);
    let own = match own {
        Err(missing) if rewritten && missing.blocker == Some(Id::DockerConfig) => None,
        own => own?,
    };
    let Some(own) = own else {
        return Ok(Finding::not_applicable(msg!("the install will choose {runtime}'s cgroup driver", runtime)));
    };
    let kubelets = match planned.settings.get(setting::KUBELET_CGROUP_DRIVER)? {
        None => kubelet::cgroup_driver(planned.readings)?,
        named => named,
    };
    let kubelet_asks =
        kind == Kind::Containerd && planned.release(kind)?.since(2, 0) && planned.kubernetes_since(31) == Some(true);
    let uses = msg!("{runtime} uses the {own} cgroup driver", runtime, own);
    let finding = match kubelets {
        Some(kubelets) if kubelets == own => Finding::pass(msg!("{uses}, as the kubelet does", uses)),
        _ if kubelet_asks => Finding::pass(msg!("{uses}, and the kubelet will follow it", uses)),
        Some(kubelets) => {
            let message = msg!("{uses}, and the kubelet uses {kubelets}; pods need both to agree", uses, kubelets);
            Finding::fail(Cause::CgroupDriversDiffer, message, remedy(kind, &kubelets))
                .about(format!("{runtime} {own}"))
        }
        None if own == "systemd" || planned.kubernetes_since(22) == Some(false) => Finding::pass(uses),
        None => {
            let message = msg!("{uses}, and kubeadm gives the kubelet systemd", uses);
            let failure = Finding::fail(Cause::CgroupDriverNotSystemd, message, remedy(kind, "systemd")).about(runtime);
            failure.fails_only_if(kubeadms_choice_breaks(planned, kind)?)
        }
    };
    Ok(finding.repaired_if(rewritten))
}

/// Under cgroup v1 containerd gets by with a driver of its own, and only the dockershim refused Docker's.
fn kubeadms_choice_breaks(planned: PlannedRuntime, kind: Kind) -> Fact<bool> {
    let is_kubeadms = uses_kubeadm(planned.settings)? && planned.kubernetes_since(22) == Some(true);
    Ok(is_kubeadms
        && match kind {
            Kind::Docker => planned.kubernetes_since(24) == Some(false),
            _ => mounts::has_unified_cgroups(planned.readings)?,
        })
}

fn docker_driver(planned: PlannedRuntime) -> Fact<Option<String>> {
    let is_unified = mounts::has_unified_cgroups(planned.readings)?;
    let dockerd = Dockerd::read(planned.readings)?;
    let default = if is_unified && os::runs_systemd(planned.readings)? { "systemd" } else { "cgroupfs" };
    let default = planned.runtime(Kind::Docker)?.is_installed().then_some(default);
    Ok(dockerd.option("exec-opts", "native.cgroupdriver")?.or(default).map(String::from))
}

fn containerd_driver(planned: PlannedRuntime) -> Fact<Option<String>> {
    let default = planned.runtime(Kind::Containerd)?.is_installed().then_some(false);
    let chosen = systemd_cgroup(&ContainerdConfig::read(planned.readings)?)?;
    Ok(chosen.or(default).map(|is_systemd| if is_systemd { "systemd" } else { "cgroupfs" }.to_owned()))
}

fn systemd_cgroup(config: &ContainerdConfig) -> Fact<Option<bool>> {
    let runtime = config.cri_text(&["containerd", "default_runtime_name"])?.unwrap_or("runc");
    let option = config.cri(&["containerd", "runtimes", runtime, "options", "SystemdCgroup"])?.and_then(Value::as_bool);
    // The spelling for the first shim, which default files list as false.
    Ok(config.cri(&["systemd_cgroup"])?.and_then(Value::as_bool).filter(|is_on| *is_on).or(option))
}

fn remedy(kind: Kind, driver: &str) -> Message {
    match kind {
        Kind::Docker => msg!(
            "# In {path} set \"exec-opts\": [\"native.cgroupdriver={driver}\"], then:\nsystemctl restart docker",
            path = DAEMON_JSON,
            driver
        ),
        _ => msg!(
            "# In {path} set SystemdCgroup = {value} among runc's options, then:\nsystemctl restart containerd",
            path = CONFIG_TOML,
            value = driver == "systemd"
        ),
    }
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
        let with = |version: f64, cgroups| {
            let node = sample().with_runtime(Kind::Containerd, "1.7.2").with_place("/sys/fs/cgroup", cgroups, 0);
            judge(&CHECK, json!({"kubernetes_version": version}), node)
        };
        expect(with(1.30, "cgroup2 none rw"), Status::Fail, "kubeadm gives the kubelet systemd");
        expect(with(1.30, "tmpfs none ro"), Status::Warn, "kubeadm gives the kubelet systemd");
        expect(with(1.21, "cgroup2 none rw"), Status::Pass, "cgroupfs");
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
