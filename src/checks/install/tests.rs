//! `tests/fleet/test_leftovers.py` runs the remedy.

use serde_json::json;

use super::leftovers::CHECK;
use crate::checks::testing::{codes, expect, judge, judge_in, snapshot};
use crate::facts::Readings;
use crate::facts::leftovers::none;
use crate::facts::system::processes::KUBELET_CONF;
use crate::model::Fact;
use crate::model::Status::{Fail, Pass, Warn};
use crate::plan::NodePlan;
use crate::results::Verdict;

fn running(readings: Readings, names: &str) -> Readings {
    let processes: String = names.split(' ').map(|name| format!("9 1 S {name}\n")).collect();
    readings.with("processes", 0, &format!("1 0 S systemd\n{processes}"))
}

fn with_kubeconfig(path: &str) -> Readings {
    none().with("leftovers:/", 0, &format!("/etc/kubernetes/*kubelet.conf\t{path}\n"))
}

fn joined(names: &str) -> Readings {
    running(with_kubeconfig(KUBELET_CONF).with_listing(KUBELET_CONF, &[KUBELET_CONF]), names)
}

/// The verdict on a node beside one control plane, which runs these programs or was not seen.
fn beside(control_plane: Option<&str>, role: &str, readings: Readings) -> Fact<Verdict> {
    let plan = |name, role| NodePlan::sample(name, &[role], json!({}));
    let other = control_plane.map(joined).unwrap_or_default();
    judge_in(&CHECK, &snapshot(vec![(plan("n", role), readings), (plan("cp", "control-plane"), other)]), 0)
}

const SERVING: Option<&str> = Some("kubelet kube-apiserver");
const DOWN: Option<&str> = Some("kubelet etcd");

#[test]
fn a_closed_folder_is_no_pass_but_hides_no_failure() {
    let closed = || none().with("leftovers:/", 0, "/etc/kubernetes/manifests/*\t\n");
    assert!(judge(&CHECK, json!({}), closed()).is_err());
    let with_data = closed().with("entries:/var/lib/etcd", 0, "member\n");
    expect(judge(&CHECK, json!({}), with_data), Fail, "etcd data (/var/lib/etcd)");
}

#[test]
fn what_runs_decides_whether_data_is_left_over() {
    let lone = |names| judge(&CHECK, json!({}), running(none().with("entries:/var/lib/etcd", 0, "member\n"), names));
    expect(lone("kubelet kube-apiserver"), Pass, "live member");
    expect(lone("etcd"), Pass, "live member");
    expect(lone("kubelet"), Fail, "no API server");
    expect(lone("kubelet etcd"), Fail, "no API server");
    expect(lone("sshd"), Fail, "/var/lib/etcd/member");
}

#[test]
fn a_worker_is_as_live_as_its_control_planes() {
    expect(beside(SERVING, "worker", joined("kubelet")), Pass, "live member");
    assert_eq!(codes(beside(DOWN, "worker", joined("kubelet kube-proxy"))), ["install-unfinished"]);
    expect(beside(None, "worker", joined("kubelet kube-proxy")), Pass, "live member");
    assert_eq!(codes(beside(None, "worker", joined("kubelet"))), ["membership-unconfirmed"]);
}

#[test]
fn a_control_plane_without_its_api_server_only_warns_in_a_cluster_that_came_up() {
    expect(beside(SERVING, "control-plane", joined("kubelet etcd")), Warn, "no API server");
    expect(beside(None, "control-plane", joined("kubelet etcd kube-proxy")), Warn, "no API server");
    expect(beside(None, "control-plane", joined("kubelet etcd")), Fail, "no API server");
    expect(beside(DOWN, "control-plane", joined("kubelet etcd")), Fail, "no API server");
}

#[test]
fn an_external_etcd_needs_no_api_server() {
    for (control_plane, names) in [(SERVING, "etcd"), (DOWN, "etcd"), (None, "kubelet etcd")] {
        expect(beside(control_plane, "etcd", joined(names)), Pass, "live member");
    }
}

#[test]
fn only_kubeadms_own_files_show_a_join_that_failed() {
    let joining = running(with_kubeconfig("/etc/kubernetes/bootstrap-kubelet.conf"), "kubelet");
    expect(beside(SERVING, "worker", joining), Fail, "never joined");
    let by_binaries = none().with("leftovers:/var/lib/kubelet", 0, "/var/lib/kubelet/pki/*\t/var/lib/kubelet/pki/a\n");
    expect(beside(SERVING, "worker", running(by_binaries, "kubelet")), Pass, "live member");
}

#[test]
fn the_kubelet_of_a_fresh_package_is_no_leftover() {
    expect(judge(&CHECK, json!({}), running(none(), "kubelet")), Pass, "nothing");
}

#[test]
fn kubeadms_etcd_is_left_over_when_its_kubelet_is_gone_and_is_not_removed_while_it_runs() {
    let manifest = "/etc/kubernetes/manifests/*\t/etc/kubernetes/manifests/etcd.yaml\n";
    let node = none().with("entries:/var/lib/etcd", 0, "member\n").with("leftovers:/", 0, manifest);
    let remedy = expect(judge(&CHECK, json!({}), running(node, "etcd")), Fail, "etcd data").remedy.unwrap();
    assert!(remedy.contains("! grep -qsx etcd /proc/[0-9]*/comm && (set -- /var/lib/etcd/member"), "{remedy}");
}

#[test]
fn an_api_server_needs_a_kubelet_or_a_supervisor_beside_it() {
    assert_eq!(codes(beside(None, "control-plane", joined("etcd kube-apiserver"))), ["api-server-without-kubelet"]);
    for names in ["k0s etcd kube-apiserver", "k3s-server"] {
        expect(beside(None, "control-plane", joined(names)), Pass, "live member");
    }
}
