//! Which of these checks gets the blame when several see one fault.

use serde_json::json;

use super::sample;
use crate::checks::testing::snapshot;
use crate::facts::runtime::{DAEMON_JSON, Kind};
use crate::facts::{Reading, Readings};
use crate::model::Language;
use crate::model::Status::{self, Error, Fail, Skip, Warn};
use crate::plan::NodePlan;
use crate::plan::profile::Level;
use crate::results::Results;
use crate::snapshot::Snapshot;

/// A node that was logged in to, with only these checks selected.
fn run(checks: &[&str], runtime: Kind, readings: Readings) -> Snapshot {
    let recorded: Snapshot = serde_json::from_str(include_str!("../../../tests/data/vm/clean.json")).unwrap();
    let mut run =
        snapshot(vec![(NodePlan::sample("n1", &["worker"], json!({"runtime": runtime.service()})), readings)]);
    run.nodes[0].as_mut().unwrap().access = recorded.nodes[0].as_ref().unwrap().access.clone();
    run.selection.checks = checks.iter().map(|id| id.to_string()).collect();
    run
}

fn outcome(run: &Snapshot, check: &str) -> (Status, Option<&'static str>) {
    let results = Results::judge(run, Language::En);
    let (_, result) = results.all().find(|(_, result)| result.check == check).unwrap();
    (result.verdict.status, result.blocked_by)
}

fn failed_docker() -> Readings {
    sample().with_runtime(Kind::Docker, "24.0.7").with_listing("/run/systemd/system", &["/run/systemd/system"]).with(
        "unit-state:docker",
        0,
        "Result=exit-code\nExecMainStatus=1\nActiveState=failed\nSubState=failed\n",
    )
}

#[test]
fn a_failed_unit_is_not_put_down_to_sudo() {
    let mut readings = failed_docker().with("driver-data:/var/lib/docker", 13, "");
    readings.root = false;
    let mut run = run(&["sudo.noprompt", "docker.config", "docker.driver", "docker.daemon"], Kind::Docker, readings);
    run.nodes[0].as_mut().unwrap().access.login.as_mut().unwrap().escalation = Default::default();
    assert_eq!(outcome(&run, "docker.driver"), (Skip, Some("sudo.noprompt")));
    assert_eq!(outcome(&run, "docker.daemon"), (Fail, None));
}

#[test]
fn a_unit_that_fails_on_its_configuration_is_one_failure() {
    let readings = failed_docker().with_file(DAEMON_JSON, "{");
    let among = |checks: &[&str]| outcome(&run(checks, Kind::Docker, readings.clone()), "docker.daemon");
    assert_eq!(among(&["docker.config", "docker.daemon"]), (Skip, Some("docker.config")));
    assert_eq!(among(&["docker.daemon"]), (Fail, None));
}

#[test]
fn the_driver_fails_for_the_file_system_when_its_own_check_cannot() {
    let with = |level| {
        let readings = sample().with_place("/var/lib/docker", "nfs4 nas:/ rw", 60);
        let mut run = run(&["docker.filesystem", "docker.driver"], Kind::Docker, readings);
        run.plan.profile.levels.insert("docker.filesystem".into(), level);
        outcome(&run, "docker.driver")
    };
    assert_eq!(with(Level::Default), (Skip, Some("docker.filesystem")));
    assert_eq!([Level::Warn, Level::Off].map(with), [(Fail, None); 2]);
}

#[test]
fn no_check_passes_on_a_daemon_that_gave_no_answer() {
    let running = |kind, version| sample().with_runtime(kind, version).with_running_runtime(kind, &[]);
    let hung = running(Kind::Docker, "24.0.7")
        .with_file(DAEMON_JSON, r#"{"insecure-registries": ["r:5000"], "exec-opts": ["native.cgroupdriver=systemd"]}"#)
        .with("docker-info", Reading::TIMED_OUT, "");
    for check in ["docker.config", "docker.driver", "docker.cgroup"] {
        let among = |checks: &[&str]| outcome(&run(checks, Kind::Docker, hung.clone()), check);
        assert_eq!(among(&[check, "docker.daemon"]), (Skip, Some("docker.daemon")), "{check}");
        assert_eq!(among(&[check]), (Error, None), "{check}");
    }
    for check in ["docker.config", "docker.driver", "docker.daemon"] {
        let without_ctr = run(&[check], Kind::Containerd, running(Kind::Containerd, "1.7.2"));
        assert_eq!(outcome(&without_ctr, check), (Warn, None), "{check}");
    }
}
