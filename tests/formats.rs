//! Files of every released format still open. Those in `tests/data/formats` are never regenerated.

mod common;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Output;

use serde_json::{Value, json};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/broken-fleet.facts.json");
const REPORT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/formats/report-1.json");
const PROFILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/formats/profile-1.yaml");

fn gapcheck(folder: &Path, arguments: &[&str]) -> Output {
    common::gapcheck(folder).args(arguments).output().unwrap()
}

fn read(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// `host check`, for each result of this status.
fn having(status: &str, report: &Value) -> BTreeSet<String> {
    let rows = report["results"].as_array().unwrap().iter().filter(|row| row["status"] == status);
    rows.map(|row| format!("{} {}", row["host"].as_str().unwrap(), row["check"].as_str().unwrap())).collect()
}

#[test]
fn a_snapshot_of_format_1_replays_to_its_known_failures() {
    assert_eq!(read(SAMPLE)["format"], 1);
    let folder = tempfile::tempdir().unwrap();
    let output = gapcheck(folder.path(), &["replay", SAMPLE, "--json", "report.json"]);
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    let report = read(folder.path().join("report.json"));
    // Seven failures, one of them on two hosts.
    let known = [
        "lb1 lb.config",
        "master2 port.reachable",
        "master3 lb.backends",
        "node1 swap.active",
        "node2 swap.active",
        "node2 repo.reachable",
        "node3 sudo.noprompt",
        "node4 docker.driver",
    ];
    assert_eq!(having("fail", &report), known.map(String::from).into());
    assert_eq!(having("error", &report), BTreeSet::new());
    assert!(having("pass", &report).contains("node5 swap.active"));
}

#[test]
fn a_report_of_schema_1_opens_on_either_side_of_a_diff() {
    let folder = tempfile::tempdir().unwrap();
    let mut cured = read(REPORT);
    assert_eq!(cured["schema"], 1);
    let rows = cured["results"].as_array_mut().unwrap();
    rows.iter_mut().find(|row| row["host"] == "node4" && row["check"] == "docker.driver").unwrap()["status"] =
        "pass".into();
    fs::write(folder.path().join("cured.json"), cured.to_string()).unwrap();
    for (old, new, code) in [(REPORT, "cured.json", 0), ("cured.json", REPORT, 1)] {
        let output = gapcheck(folder.path(), &["diff", old, new]);
        let said = String::from_utf8_lossy(&output.stdout);
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        assert!(said.contains("docker.driver") && said.contains("node4"), "{said}");
    }
}

#[test]
fn a_profile_of_format_1_loads_and_shapes_the_plan() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text| fs::write(folder.path().join(name), text).unwrap();
    write("hosts.ini", "[kube_control_plane]\nn1\n[etcd]\nn1\n[kube_node]\nn1\n[ceph_osds]\nn1\n");
    write("site.yml", "acme_site: unnamed\nansible_connection: none\n");
    fs::create_dir(folder.path().join("group_vars")).unwrap();
    write("group_vars/ceph.yml", "acme_pods: 10.201.0.0/16\n");
    let flags = "check -i hosts.ini --only inventory --json report.json --save-facts facts.json --profile";
    let output = gapcheck(folder.path(), &Vec::from_iter(flags.split(' ').chain([PROFILE])));
    assert_eq!(output.status.code(), Some(0), "{output:?}");
    let report = read(folder.path().join("report.json"));
    assert!(having("warn", &report).contains("(control) inventory.roles"));
    assert!(report.to_string().contains("acme_site is still unnamed"));

    let plan = &read(folder.path().join("facts.json"))["plan"];
    let (profile, node) = (&plan["profile"], &plan["nodes"][0]);
    assert_eq!(node["settings"]["values"]["pod_cidr"], "10.201.0.0/16");
    let gossip =
        json!({"name": "gossip", "number": 7946, "protocol": "udp", "purpose": "storage gossip", "from": ["worker"]});
    assert!(node["ports"]["Ok"].as_array().unwrap().contains(&gossip), "{node}");
    assert_eq!(profile["requirements"]["cluster"]["storage_class"], "ceph-block");
    assert_eq!(profile["levels"]["nfs"], "off");
    assert_eq!(profile["site_checks"]["agent"]["timeout"], 20);
}
