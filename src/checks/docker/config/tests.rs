//! Versions that neither the fleet tests nor the recordings cover. Their rules are read from upstream's source.

use serde_json::json;

use super::super::sample;
use super::CHECK;
use crate::checks::testing::{expect, judge};
use crate::facts::runtime::{CONFIG_TOML, DAEMON_JSON, Kind};
use crate::model::Reason;
use crate::model::Status::{Fail, Pass, Warn};

#[test]
fn daemon_json_by_version() {
    for (version, text, status, words) in [
        ("20.10", "", Fail, "is empty"),
        ("23.0", "", Pass, "accepts"),
        ("latest", "", Warn, "before version 23"),
        ("23.0", "\u{feff}{}", Pass, "accepts"),
        ("23.0", "\u{fffd}\u{fffd}{\0}\0", Pass, "accepts"),
        ("20.10", "{}\n{}", Warn, "ignored"),
        ("23.0", "{}\n{}", Fail, "line 2"),
        ("23.0", "{\n“debug”: true}", Fail, "typographic"),
        ("20.10", r#"{"graph": "/d"}"#, Pass, "accepts"),
        ("23.0", r#"{"graph": "/d"}"#, Fail, "refused from Docker 23"),
        ("23.0", r#"{"cluster-store": "etcd://e"}"#, Fail, "refused from Docker 23"),
        ("28.1", r#"{"allow-direct-routing": true}"#, Fail, "newer than Docker 28.1"),
        ("17.03", r#"{"data-root": "/d"}"#, Fail, "newer than Docker 17.03"),
        ("23.0", r#"{"proxies": {"http-proxy": "http://p"}}"#, Pass, "accepts"),
        ("25.0", r#"{"registry-mirrors": ["https://h/path"]}"#, Pass, "accepts"),
        ("24.0", r#"{"live-restor": true}"#, Fail, "live-restore"),
        ("31.0", r#"{"of-the-future": true}"#, Warn, "no option"),
    ] {
        let settings = json!({"runtime": "docker", "docker_version": version});
        expect(judge(&CHECK, settings, sample().with_file(DAEMON_JSON, text)), status, words);
    }
}

#[test]
fn a_removed_flag_stops_a_newer_docker() {
    let node = |version| {
        sample().with_runtime(Kind::Docker, version).with_runtime_unit(Kind::Docker, "ExecStart=/usr/bin/dockerd -g /d")
    };
    expect(judge(&CHECK, json!({}), node("24.0.7")), Fail, "flag -g");
    expect(judge(&CHECK, json!({}), node("20.10.24")), Pass, "there is no");
}

#[test]
fn a_mirror_may_have_a_path_from_docker_24_0_8() {
    let node = |version| {
        sample().with_runtime(Kind::Docker, version).with_file(DAEMON_JSON, r#"{"registry-mirrors": ["https://h/p"]}"#)
    };
    expect(judge(&CHECK, json!({}), node("24.0.7")), Fail, "not a URL like");
    expect(judge(&CHECK, json!({}), node("24.0.8")), Pass, "accepts");
}

#[test]
fn config_toml_by_version() {
    let cri = "[plugins.'io.containerd.grpc.v1.cri']\nsandbox_image = 'p'";
    for (version, text, status, words) in [
        ("1.7.17", "version = 3".to_owned(), Fail, "newest that it understands is 2"),
        ("2.0.4", "version = 3".to_owned(), Pass, "accepts"),
        ("2.0.4", "disabled_plugins = ['cri']".to_owned(), Fail, "disables the CRI"),
        ("2.0.4", "version = 3\ndisabled_plugins = ['io.containerd.cri.v1.runtime']".to_owned(), Fail, "disables"),
        ("2.0.4", format!("version = 3\n{cri}"), Warn, "ignores"),
        ("2.0.4", cri.to_owned(), Warn, "ignores"),
        ("2.3.0", cri.to_owned(), Pass, "accepts"),
        ("1.7.2", cri.to_owned(), Warn, "ignores"),
    ] {
        let readings = sample().with_runtime(Kind::Containerd, version).with_file(CONFIG_TOML, &text);
        expect(judge(&CHECK, json!({}), readings), status, words);
    }
}

#[test]
fn a_disabled_cri_matters_only_when_the_kubelet_will_use_it() {
    let node = || {
        sample()
            .with_runtime(Kind::Docker, "24.0.7")
            .with_runtime(Kind::Containerd, "1.6.24")
            .with_runtime_unit(Kind::Docker, "ExecStart=/usr/bin/dockerd --containerd=/run/containerd/containerd.sock")
            .with_file(CONFIG_TOML, "disabled_plugins = [\"cri\"]")
    };
    let unsaid = expect(judge(&CHECK, json!({}), node()), Fail, "CRI");
    assert!(unsaid.remedy.unwrap().contains("container_manager=docker"));
    expect(judge(&CHECK, json!({"runtime": "docker"}), node()), Pass, "accepts");
    expect(judge(&CHECK, json!({"kubernetes_version": "v1.21.5"}), node()), Pass, "accepts");
    let rewritten = expect(judge(&CHECK, json!({"rewrites_runtime_config": true}), node()), Warn, "CRI");
    assert_eq!(rewritten.reason, Some(Reason::InstallerRepairs));
}

#[test]
fn kubespray_keeps_daemon_json_and_adds_flags() {
    let kubespray = || json!({"runtime": "docker", "rewrites_runtime_config": true, "passes_docker_flags": true});
    expect(judge(&CHECK, kubespray(), sample().with_file(DAEMON_JSON, "{")), Fail, "syntax");
    expect(judge(&CHECK, kubespray(), sample().with_file(DAEMON_JSON, r#"{"data-root": "/d"}"#)), Warn, "as flags");
}
