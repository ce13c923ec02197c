//! The objects here are written from the API reference; `tests/fleet/test_cluster.py` asks a real API server.

use serde_json::{Value, json};

use super::*;
use crate::checks::testing::{expect, judge_in, snapshot};
use crate::control::cluster::objects::{ApiService, Listed, Node, StorageClass, Tiller};
use crate::facts::Readings;
use crate::model::Id;
use crate::model::Status::{Fail, Pass, Skip, Warn};
use crate::plan::requirements::Cluster;
use crate::results::Verdict;

const SERVER: &str = "cluster:server";
const VERSION: &str = "cluster:version";

fn cluster<T: Listed>(version: &str, items: Value) -> Readings {
    Readings::as_root().with(SERVER, 0, "https://api:6443").with(VERSION, 0, &json!({"Ok": version}).to_string()).with(
        T::KEY,
        0,
        &json!({"Ok": items}).to_string(),
    )
}

fn verdict(check: &Check, bounds: Value, readings: Readings) -> Fact<Verdict> {
    let mut snapshot = snapshot(Vec::new());
    snapshot.plan.profile.requirements.cluster = serde_json::from_value::<Cluster>(bounds).unwrap();
    snapshot.control = readings;
    judge_in(check, &snapshot, 0)
}

#[test]
fn without_a_cluster_all_are_skipped_and_a_dead_one_fails_once() {
    let dead = || cluster::<Node>("", json!([])).with(VERSION, 0, r#"{"Err": {"unreachable": "timed out"}}"#);
    for check in CHECKS {
        expect(verdict(check, json!({}), Readings::as_root()), Skip, "--kubeconfig");
    }
    expect(verdict(&api::CHECK, json!({}), dead()), Fail, "timed out");
    for check in &CHECKS[1..] {
        assert_eq!(verdict(check, json!({}), dead()).unwrap_err().blocker, Some(Id::ClusterApi));
    }
}

#[test]
fn bounds_are_as_precise_as_written() {
    let bounds = || json!({"min_version": "1.15", "max_version": "1.17"});
    for (version, status) in [("v1.14.10", Fail), ("v1.15.0", Pass), ("v1.17.17-eks-1", Pass), ("v1.18.0+k3s1", Fail)] {
        expect(verdict(&api::CHECK, bounds(), cluster::<Node>(version, json!([]))), status, version);
    }
    assert_eq!(outside("v1.18.0", Some("1.13"), Some("1.17")).unwrap().english(), "1.13 to 1.17");
}

#[test]
fn nodes_must_be_ready_and_should_be_at_ease() {
    let node = |ready: &str, pressure: &str| {
        let conditions = json!([{"type": "Ready", "status": ready}, {"type": "DiskPressure", "status": pressure}]);
        let items = json!([{"metadata": {"name": "n1"}, "status": {"conditions": conditions}}]);
        verdict(&nodes::CHECK, json!({}), cluster::<Node>("v1.30.0", items))
    };
    expect(node("True", "False"), Pass, "1 node ready");
    expect(node("True", "True"), Warn, "DiskPressure on n1");
    expect(node("Unknown", "True"), Fail, "n1: Ready is Unknown");
}

#[test]
fn a_list_that_could_not_be_read_is_no_pass() {
    let forbidden = cluster::<Node>("v1.30.0", json!([])).with(ApiService::KEY, 0, r#"{"Err": {"forbidden": "403"}}"#);
    assert!(verdict(&apiservices::CHECK, json!({}), forbidden).unwrap_err().message.english().contains("403"));
    assert!(verdict(&apiservices::CHECK, json!({}), cluster::<ApiService>("v1.30.0", json!([]))).is_err());
}

#[test]
fn one_default_class_or_the_named_one() {
    let classes = |version, marks: &[&str], bounds| {
        let class = |(index, mark)| {
            let annotations = json!({"storageclass.kubernetes.io/is-default-class": mark});
            json!({"metadata": {"name": format!("c{index}"), "annotations": annotations}, "provisioner": "p"})
        };
        let items = marks.iter().enumerate().map(class).collect();
        verdict(&storage::CHECK, bounds, cluster::<StorageClass>(version, items))
    };
    expect(classes("v1.16.7", &["false", "true"], json!({})), Pass, "c1");
    expect(classes("v1.16.7", &["false"], json!({})), Fail, "no StorageClass is the default");
    expect(classes("v1.25.9", &["true", "true"], json!({})), Fail, "refused");
    expect(classes("v1.26.0", &["true", "true"], json!({})), Warn, "newest");
    expect(classes("v1.16.7", &["false"], json!({"storage_class": "c0"})), Pass, "c0");
    expect(classes("v1.16.7", &["true"], json!({"storage_class": "nfs"})), Fail, "no StorageClass nfs");
}

fn helm_verdict(client: Option<&str>, tiller: Option<(&str, u32)>, bounds: Value) -> Fact<Verdict> {
    let deployment = |(tag, ready)| {
        json!({
            "metadata": {"name": "tiller-deploy", "namespace": "kube-system"},
            "spec": {"template": {"spec": {"containers": [{"image": format!("10.0.0.1:5000/helm/tiller:{tag}")}]}}},
            "status": {"replicas": 1, "readyReplicas": ready},
        })
    };
    let readings = cluster::<Tiller>("v1.16.7", tiller.map(deployment).into_iter().collect())
        .with_tool("helm", client.map(|_| "/usr/bin/helm"))
        .with("helm-version", 0, client.unwrap_or_default());
    verdict(&helm::CHECK, bounds, readings)
}

#[test]
fn tiller_refuses_only_a_newer_client() {
    let client = Some("Client: v2.14.3+g0e7f3b6\n");
    expect(helm_verdict(client, Some(("v2.14.1", 1)), json!({})), Pass, "Helm v2.14.3; Tiller v2.14.1");
    expect(helm_verdict(client, Some(("v2.9.1", 1)), json!({})), Fail, "newer than Tiller v2.9.1");
    expect(helm_verdict(client, Some(("v2.16.3", 1)), json!({})), Warn, "older than Tiller");
    expect(helm_verdict(client, Some(("v2.14.3", 0)), json!({})), Fail, "no ready pod");
    expect(helm_verdict(client, Some(("canary", 1)), json!({})), Warn, "does not tell");
    expect(helm_verdict(Some("v3.19.0+conda-forge+g5a0d4fe\n"), Some(("v2.9.1", 0)), json!({})), Pass, "Helm v3.19.0");
    expect(helm_verdict(None, None, json!({})), Skip, "neither");
    assert!(helm_verdict(Some("Segmentation fault"), None, json!({})).is_err());
}

#[test]
fn the_profile_bounds_helm_and_tiller() {
    let helm_2 = || json!({"min_helm": "2.10", "max_helm": "2", "broken_helm": ["2.16.0"]});
    expect(helm_verdict(None, Some(("v2.16.3", 1)), helm_2()), Pass, "Tiller v2.16.3");
    expect(helm_verdict(None, Some(("v2.16.0", 1)), helm_2()), Fail, "known not to work");
    expect(helm_verdict(None, None, helm_2()), Fail, "no Tiller");
    expect(helm_verdict(Some("v3.2.4+g0ad800e"), Some(("v2.16.3", 1)), helm_2()), Fail, "supports 2.10 to 2");
    expect(helm_verdict(None, None, json!({"min_helm": "3.2"})), Warn, "not on this machine");
}
