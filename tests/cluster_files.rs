//! The files of KubeKey, sealos and k0sctl, as people save them and as they get them wrong. No node is contacted.

mod common;

use std::fs;

use serde_json::{Value, json};

const KUBEKEY: &str = include_str!("../inventory/kubekey/config-sample.yaml");
const KUBEKEY4: &str = include_str!("../inventory/kubekey4/inventory.yaml");
const SEALOS: &str = include_str!("../inventory/sealos/Clusterfile");
const K0SCTL: &str = include_str!("../inventory/k0s/k0sctl.yaml");

/// The plan, or what was said on standard error with exit code 2.
fn plan_with(bytes: impl AsRef<[u8]>, environment: &[(&str, &str)]) -> Result<Value, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("c.yaml"), bytes).unwrap();
    let mut command = common::gapcheck(&folder);
    let output = command.args(["plan", "-i", "c.yaml", "--json", "-"]).envs(environment.to_vec()).output().unwrap();
    match output.status.code() {
        Some(2) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => Ok(serde_json::from_slice(&output.stdout).unwrap()),
    }
}

fn hosts(bytes: impl AsRef<[u8]>) -> Value {
    plan_with(bytes, &[]).unwrap()["hosts"].clone()
}

#[test]
fn each_file_chooses_its_profile() {
    for (text, profile) in [(KUBEKEY, "kubekey"), (KUBEKEY4, "kubekey4"), (SEALOS, "sealos"), (K0SCTL, "k0s")] {
        assert_eq!(plan_with(text, &[]).unwrap()["profile"], profile);
    }
}

#[test]
fn a_file_as_people_save_it_reads_as_a_clean_one() {
    let in_gbk = |text: &str| encoding_rs::GBK.encode(&format!("# 生产环境的集群，请勿修改\n{text}")).0.into_owned();
    for text in [KUBEKEY, KUBEKEY4, SEALOS, K0SCTL] {
        let further = format!("---\n{text}\n---\napiVersion: v1\nkind: Namespace\nmetadata: {{name: a}}\n---\n");
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [text.replace('\n', "\r\n").into(), format!("\u{feff}{text}").into(), further.into(), utf16] {
            assert_eq!(hosts(saved), hosts(text));
        }
        assert_eq!(hosts(in_gbk(text)), hosts(text));
    }
}

#[test]
fn anchors_and_keys_in_another_case_are_read_as_kubekey_reads_them() {
    let text = KUBEKEY
        .replace(
            "- {name: node1, address: 192.0.2.11, user: deploy}",
            "- &a {name: node1, address: 192.0.2.11, PORT: 2222}",
        )
        .replace("address: 192.0.2.21, user: deploy}", "<<: *a, internalAddress: 192.0.2.21}");
    assert_eq!(
        hosts(text)["node2"],
        json!({"address": "192.0.2.11", "port": 2222, "user": "root", "roles": ["worker"]})
    );
}

#[test]
fn k0sctl_takes_values_from_the_environment() {
    let user = |environment| plan_with(K0SCTL, environment).unwrap()["hosts"]["192.0.2.11"]["user"].clone();
    assert_eq!([user(&[]), user(&[("K0S_USER", "ops")]), user(&[("K0S_USER", "")])], ["deploy", "ops", "deploy"]);
}

#[test]
fn a_mistake_is_told_with_its_file_line_and_cause() {
    for (text, right, wrong, cause) in [
        (KUBEKEY, "etcd: [node1]", "etcd: [node01]", "node01, which is not in spec.hosts"),
        (KUBEKEY, "192.0.2.21, user: deploy", "192.0.2.21, password: 123456", "password"),
        (KUBEKEY, "name: node3", "name: node2", "earlier host"),
        (KUBEKEY, "    containerManager: containerd", "\tcontainerManager: containerd", "tab"),
        (KUBEKEY4, "kube_worker: {hosts: [node2]}", "kube_worker: {hosts: [node3]}", "not in spec.hosts"),
        (SEALOS, "192.0.2.11:22", "192.0.2.11-192.0.2.13", "only sealos's flags take a range"),
        (K0SCTL, "role: worker", "role: agent", "none of controller"),
        (K0SCTL, "  k0s:\n", "  k0z:\n", "k0z"),
    ] {
        let line = text[..text.find(right).unwrap()].lines().count().max(1);
        let error = plan_with(text.replace(right, wrong), &[]).unwrap_err();
        let names_line = [line, line + 1]
            .iter()
            .any(|line| error.contains(&format!("c.yaml:{line}")) || error.contains(&format!("line {line}")));
        assert!(error.contains("c.yaml") && names_line && error.contains(cause), "{wrong}: {error}");
        assert!(!error.contains("123456"), "{error}");
    }
}

#[test]
fn the_files_of_other_installers_are_refused_by_name() {
    let rke = "nodes:\n  - {address: 192.0.2.1, user: rke, role: [controlplane, etcd]}\n";
    assert!(plan_with(rke, &[]).unwrap_err().contains("RKE"));
    assert!(
        plan_with(SEALOS.replace("apps.sealos.io/v1beta1", "sealer.cloud/v2"), &[]).unwrap_err().contains("sealer")
    );
}
