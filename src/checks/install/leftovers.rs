use indexmap::{IndexMap, IndexSet};

use super::traces;
use super::traces::{Harm, Trace};
use crate::checks::legacy::conclude;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::filesystem;
use crate::facts::system::processes;
use crate::model::{Fact, Id, Status};
use crate::plan::{role, setting};
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::InstallLeftovers,
    title: "No earlier attempt has left anything",
    doc: "\
## What it checks
Fails on etcd data, static pod manifests, kubeconfig files, certificates, CNI configuration, address leases and bridges,
and on whatever the profile lists under `leftovers`. Warns of the kubelet's state, of a lone certificate authority on a
control plane, and of `lost+found` in etcd's folder. Empty folders, `.kubelet-keep` and the CNI files of podman, nerdctl
and CRI-O do not count. A node whose Kubernetes daemons run is a live member, and its files are no fault; a control
plane that runs a kubelet and no API server gets a warning.

## Why it matters
kubeadm stops at \"/var/lib/etcd is not empty\". Other installers reuse what they find: old certificates end in
\"certificate signed by unknown authority\", and old etcd data in a member that waits for peers that are gone.

## How to fix
Run the installer's reset step, or archive and remove the files with the command given. If the node is a stopped member
of a cluster that you need, start it instead.",
    needs: &[Need::Fact(&filesystem::PROBE), Need::Fact(&traces::PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

const ARCHIVE: &str = "tar -czf /root/leftovers-$(date +%s%N).tgz --one-file-system --remove-files";

fn judge(node: &Node) -> Fact<Verdict> {
    let running: IndexSet<&str> = processes::cluster_daemons(node.readings)?.iter().map(|daemon| daemon.name).collect();
    let member = format!("a live member of a cluster (running: {})", Vec::from_iter(running.clone()).join(", "));
    let runs_only = |name: &str| running.len() == 1 && running.contains(name);
    if runs_only("kubelet") && node.plan.has(role::CONTROL_PLANE) {
        return stalled_control_plane(node, member);
    }
    if running.is_empty() {
        leftovers(node, true, "nothing of an earlier install is here".into())
    } else if runs_only("etcd") && node.plan.has_any(role::KUBELETS) {
        leftovers(node, false, member)
    } else {
        Ok(Verdict::pass(member))
    }
}

/// An install that failed half way looks like this, and so does a member whose API server is down.
fn stalled_control_plane(node: &Node, member: String) -> Fact<Verdict> {
    let found = leftovers(node, true, member.clone())?;
    if found.status != Status::Fail {
        return Ok(Verdict::pass(member));
    }
    let message = format!("this member runs a kubelet but no API server, as after a failed install: {}", found.message);
    let remedy = format!("# To install afresh:\nsystemctl stop kubelet\n{}", found.remedy.unwrap_or_default());
    Ok(Verdict::risk(message, remedy).evidence(found.evidence))
}

fn leftovers(node: &Node, with_etcd: bool, otherwise: String) -> Fact<Verdict> {
    let mut findings = Vec::new();
    let mut files = Vec::new();
    if with_etcd && node.plan.has(role::ETCD) {
        let root: String = node.settings.required(setting::ETCD_ROOT)?;
        match filesystem::entries(node.readings, &root) {
            Ok(names) if names == ["lost+found"] => findings.push(Ok(Verdict::risk(
                format!("{root} holds lost+found, and kubeadm wants it empty"),
                format!("rmdir {}/lost+found", quote(&root)),
            ))),
            Ok(names) => files.extend(names.iter().map(|name| Trace {
                what: "etcd data",
                harm: Harm::Breaks,
                name: format!("{}/{name}", root.trim_end_matches('/')),
            })),
            Err(missing) => findings.push(Err(missing)),
        }
    }
    for trace in traces::files(node.fleet.plan, node.plan, node.readings)? {
        match trace {
            Ok(trace) => files.push(trace),
            Err(missing) => findings.push(Err(missing)),
        }
    }
    findings.extend(report(&files, &traces::interfaces(node.readings)?).map(Ok));
    conclude(findings, otherwise)
}

fn report(files: &[Trace], interfaces: &[Trace]) -> Option<Verdict> {
    let all = || files.iter().chain(interfaces);
    let gravest = all().find(|trace| trace.harm == Harm::Breaks).or(all().next())?.harm;
    let mut places: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    for trace in all().filter(|trace| trace.harm == gravest) {
        places
            .entry(trace.what)
            .or_default()
            .insert(trace.name.rsplit_once('/').map_or(&trace.name, |(folder, _)| folder));
    }
    let kinds: Vec<String> =
        places.into_iter().map(|(what, at)| format!("{what} ({})", Vec::from_iter(at).join(", "))).collect();
    let message = format!("an earlier install left {}", kinds.join(", "));
    let mut remedy = vec!["# Unless this is a stopped member of a cluster that you need:".to_owned()];
    if !files.is_empty() {
        remedy
            .push(files.iter().fold(ARCHIVE.to_owned(), |command, trace| format!("{command} {}", quote(&trace.name))));
    }
    remedy.extend(interfaces.iter().map(|trace| format!("ip link delete {}", trace.name)));
    let verdict = match gravest {
        Harm::Breaks => Verdict::fail(message, remedy.join("\n")),
        Harm::Risk => Verdict::risk(message, remedy.join("\n")),
    };
    Some(verdict.evidence(all().map(|trace| format!("{}: {}", trace.what, trace.name))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use super::traces::none;
    use crate::checks::testing::{expect, judge};
    use crate::model::Status;

    #[test]
    fn a_closed_folder_is_no_pass_but_hides_no_failure() {
        let closed = || none().with("leftovers:/", 0, "/etc/kubernetes/manifests/*\t\n");
        assert!(judge(&CHECK, json!({}), closed()).is_err());
        let with_data = closed().with("entries:/var/lib/etcd", 0, "member\n");
        expect(judge(&CHECK, json!({}), with_data), Status::Fail, "etcd data (/var/lib/etcd)");
    }

    #[test]
    fn what_runs_decides_whether_data_is_left_over() {
        let running = |names: &str| {
            let processes: String = names.split(' ').map(|name| format!("9 1 S {name}\n")).collect();
            let readings = none().with("entries:/var/lib/etcd", 0, "member\n");
            judge(&CHECK, json!({}), readings.with("processes", 0, &format!("1 0 S systemd\n{processes}")))
        };
        expect(running("kubelet kube-apiserver"), Status::Pass, "live member");
        expect(running("etcd"), Status::Pass, "live member");
        expect(running("kubelet"), Status::Warn, "no API server");
        expect(running("sshd"), Status::Fail, "/var/lib/etcd/member");
    }
}
