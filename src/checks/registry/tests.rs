//! The replies here are written by hand; `tests/fleet/test_registry*.py` ask real registries.

use serde_json::{Value, json};

use super::{CHECKS, images, reachable, sandbox};
use crate::checks::testing::{codes, expect, judge, judge_in, snapshot};
use crate::facts::registry::IMAGES;
use crate::facts::registry::samples::{REPLY_KEYS, node};
use crate::facts::runtime::{CONFIG_TOML, DAEMON_JSON, Kind};
use crate::facts::{Reading, Readings};
use crate::model::Status::{Fail, Pass, Skip};
use crate::model::{Fact, Id};
use crate::plan::NodePlan;
use crate::results::Verdict;

/// As older snapshots have it: in the node's own reply.
fn images_verdict(reply: Value) -> Fact<Verdict> {
    let settings = json!({"registry": "hub:5000", "images": ["a:1", "b:2"]});
    judge(&images::CHECK, settings, node().with_registry_reply(&reply))
}

fn one_image() -> Value {
    json!({"registry": "hub:5000", "images": ["a:1"]})
}

/// A node that reaches the registry, which has its pause image.
fn in_contact() -> Readings {
    let config = "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nsandbox_image = 'hub:5000/pause:3.9'";
    let reply = json!({"now": 0, "visits": [{}], "images": [], "pause": "ok"});
    node().with_runtime(Kind::Containerd, "1.7.24").with_file(CONFIG_TOML, config).with_registry_reply(&reply)
}

fn having_asked(states: &[&str]) -> Readings {
    in_contact().with_image_list_reply(&json!({"now": 0, "visits": [{}], "images": states}))
}

#[test]
fn a_representative_answers_for_the_images_but_not_for_the_way() {
    let cut_off = json!({"now": 0, "visits": [{"fault": {"kind": "timeout"}}], "images": []});
    let nodes = [having_asked(&["missing"]), in_contact(), node().with_registry_reply(&cut_off)];
    let mut fleet = snapshot(nodes.map(|own| (NodePlan::sample("n", &["worker"], one_image()), own)).into());
    for facts in fleet.nodes[1..].iter_mut().flatten() {
        facts.representatives.insert(IMAGES.name.into(), 0);
    }
    assert_eq!(codes(judge_in(&images::CHECK, &fleet, 1)), ["image-missing"]);
    assert_eq!(judge_in(&images::CHECK, &fleet, 2).unwrap_err().blocker, Some(Id::RegistryReachable));
    assert_eq!(codes(judge_in(&reachable::CHECK, &fleet, 2)), ["registry-path-blocked"]);
}

/// No recording has a registry, so the test of all checks for unearned passes never gets this far.
#[test]
fn no_pass_outlives_a_reply() {
    for check in CHECKS {
        expect(judge(check, one_image(), having_asked(&["ok"])), Pass, "hub:5000");
    }
    assert!(judge(&images::CHECK, one_image(), in_contact()).is_err(), "the pause image is not the listed one");
    let [own, list] = REPLY_KEYS;
    for (check, key) in [(reachable::CHECK, own), (sandbox::CHECK, own), (images::CHECK, own), (images::CHECK, list)] {
        let whole = &having_asked(&["ok"]).items[key].text;
        for (code, text) in [(Reading::TIMED_OUT, whole.as_str()), (Reading::NO_PROGRAM, ""), (0, "")] {
            let readings = having_asked(&["ok"]).with(key, code, text);
            assert!(judge(&check, one_image(), readings).is_err(), "{} with code {code} for {key}", check.id);
        }
    }
}

#[test]
fn older_snapshots_have_the_pause_image_after_the_listed_ones() {
    let readings = in_contact().with_registry_reply(&json!({"now": 0, "visits": [{}], "images": ["missing", "ok"]}));
    expect(judge(&images::CHECK, one_image(), readings.clone()), Fail, "lacks a:1");
    expect(judge(&sandbox::CHECK, one_image(), readings), Pass, "can be pulled");
}

#[test]
fn each_kind_of_fault_in_the_images_is_a_finding() {
    let settings = json!({"registry": "hub:5000", "images": ["a", "b", "c", "d"]});
    let readings = having_asked(&["missing", "platforms linux/amd64", "denied", ""]);
    let expected = ["image-missing", "image-architecture-missing", "registry-login-missing", "fact-missing"];
    assert_eq!(codes(judge(&images::CHECK, settings, readings)), expected);
}

#[test]
fn a_list_that_cannot_be_read_may_have_named_the_registry() {
    assert!(judge(&reachable::CHECK, json!({"images": ["Not a name"]}), node()).is_err());
}

#[test]
fn an_image_that_was_not_asked_about_is_no_pass() {
    let states = |states: Value| images_verdict(json!({"now": 0, "visits": [{}], "images": states}));
    expect(states(json!(["ok", "ok"])), Pass, "2 images for linux/arm64");
    expect(states(json!(["missing", ""])), Fail, "cannot tell about b:2");
    for unfit in [json!(["ok", ""]), json!(["ok", "unknown HTTP 500"]), json!(["ok"])] {
        assert!(states(unfit).is_err());
    }
    assert!(images_verdict(json!({"now": 0, "visits": [], "images": ["ok", "ok"]})).is_err());
}

#[test]
fn a_broken_runtime_configuration_is_named_once() {
    for (runtime, path) in [("docker", DAEMON_JSON), ("containerd", CONFIG_TOML)] {
        let settings = json!({"registry": "hub:5000", "runtime": runtime});
        let missing = judge(&reachable::CHECK, settings, node().with_file(path, "{,")).unwrap_err();
        assert_eq!(missing.blocker, Some(Id::DockerConfig));
    }
}

#[test]
fn without_a_registry_all_are_skipped() {
    for check in CHECKS {
        expect(judge(check, json!({}), Readings::as_root()), Skip, "gapcheck_registry");
    }
}
