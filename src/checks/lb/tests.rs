//! `lb.config`, `lb.backends` and `lb.reachable` on a balancer in front of two control planes.

use serde_json::json;

use super::{backends, config, reachable};
use crate::checks::testing::{codes, expect, judge_in, snapshot};
use crate::facts::{Reading, Readings};
use crate::model::{Id, Status};
use crate::plan::NodePlan;
use crate::rehearsal::record::EndpointDial;
use crate::snapshot::Snapshot;

const BALANCER: usize = 2;
const ONLY_M1: &str = "listen api\n bind *:8443\n server m1 10.0.0.1:6443\n";
const BOTH: &str = "listen api\n bind *:8443\n server m1 10.0.0.1:6443\n server m2 10.0.0.2:6443\n";

fn balancer(config: &str) -> Readings {
    Readings::as_root()
        .with_network("10.0.0.9")
        .with("processes", 0, "1 0 S systemd\n50 1 S haproxy\n")
        .with("sockets", 0, "tcp 00000000:20FB 77\n")
        .with("command-line:50", 0, "haproxy\n-f\n/opt/lb.cfg\n")
        .with("haproxy-config:50", 0, config)
        .with("haproxy-validation:50", 0, "")
}

fn behind(balancer: Readings) -> Snapshot {
    behind_all(vec![("lb", balancer)])
}

fn behind_all(balancers: Vec<(&'static str, Readings)>) -> Snapshot {
    let node = |name, role| NodePlan::sample(name, &[role], json!({"api_endpoint": "10.0.0.9:8443"}));
    let plane = |name, address| (node(name, "control-plane"), Readings::as_root().with_network(address));
    let mut nodes = vec![plane("m1", "10.0.0.1"), plane("m2", "10.0.0.2")];
    nodes.extend(balancers.into_iter().map(|(name, readings)| (node(name, "balancer"), readings)));
    snapshot(nodes)
}

#[test]
fn a_missing_backend_is_one_cause_in_both_checks() {
    let snapshot = behind(balancer(ONLY_M1));
    for (check, node) in [(config::CHECK, BALANCER), (backends::CHECK, 1)] {
        let [found] = &judge_in(&check, &snapshot, node).unwrap().findings[..] else { panic!("{}", check.id) };
        assert_eq!((found.code.unwrap().0, found.subject.as_str()), ("backend-missing", "m2"));
    }
}

#[test]
fn a_missing_frontend_names_the_ports_that_are_bound() {
    let text = format!("{}listen status\n bind *:8404\n", BOTH.replace("8443", "9443"));
    let readings = balancer(&text).with("sockets", 0, "tcp 00000000:24E3 77\n");
    let verdict = judge_in(&config::CHECK, &behind(readings), BALANCER);
    expect(verdict, Status::Fail, "no frontend on port 8443; it binds 8404, 9443");
}

#[test]
fn only_a_validated_configuration_passes() {
    let judge = |code, said| {
        judge_in(&config::CHECK, &behind(balancer(BOTH).with("haproxy-validation:50", code, said)), BALANCER)
    };
    expect(judge(0, ""), Status::Pass, "every control plane");
    expect(judge(1, "[ALERT] (7) : unknown keyword"), Status::Fail, "unknown keyword");
    for (code, said) in
        [(Reading::TIMED_OUT, ""), (127, "sh: 1: exec: haproxy: not found"), (125, "chroot: no"), (2, "")]
    {
        assert!(judge(code, said).is_err(), "{code}");
    }
    for declined in [3, 13, 127] {
        assert_eq!(codes(judge(declined, "")), ["haproxy-config-unvalidated"]);
    }
}

#[test]
fn a_health_check_that_needs_anonymous_access_does_not_pass_while_that_is_unknown() {
    let judge = |option: &str| {
        let text = format!("{BOTH} {option}\n").replace(":6443", ":6443 check check-ssl verify none");
        let mut snapshot = behind(balancer(&text));
        snapshot.plan.nodes[0].settings.values.insert("api_admits_anonymous".into(), json!("perhaps"));
        judge_in(&config::CHECK, &snapshot, BALANCER)
    };
    assert!(judge("option httpchk GET /healthz").is_err());
    expect(judge("option tcp-check"), Status::Pass, "every control plane");
}

#[test]
fn an_answer_through_an_unseen_balancer_does_not_pass_while_anonymous_access_is_unknown() {
    let judge = |balancers, admits| {
        let mut snapshot = behind_all(balancers);
        snapshot.plan.nodes[0].settings.values.insert("api_admits_anonymous".into(), admits);
        snapshot.rehearsal.endpoint_dials.insert(1, EndpointDial { answers: vec![0], ..Default::default() });
        judge_in(&reachable::CHECK, &snapshot, 1)
    };
    assert!(judge(Vec::new(), json!("perhaps")).is_err());
    expect(judge(Vec::new(), json!(false)), Status::Pass, "leads to a control plane");
    expect(judge(vec![("lb", balancer(BOTH))], json!("perhaps")), Status::Pass, "leads to a control plane");
}

#[test]
fn a_validation_that_hangs_hides_no_other_fault() {
    let readings = balancer(ONLY_M1).with("haproxy-validation:50", Reading::TIMED_OUT, "");
    assert_eq!(codes(judge_in(&config::CHECK, &behind(readings), BALANCER)), ["backend-missing", "fact-missing"]);
}

#[test]
fn a_file_that_the_process_may_not_read_is_unverified_or_down_to_sudo() {
    let judge = |root| {
        let readings = Readings { root, ..balancer("").with("haproxy-config:50", 13, "") };
        judge_in(&config::CHECK, &behind(readings), BALANCER)
    };
    assert_eq!(codes(judge(true)), ["haproxy-config-unread"]);
    assert_eq!(judge(false).unwrap_err().blocker, Some(Id::SudoNoprompt));
}

#[test]
fn a_standby_whose_configuration_was_not_read_is_not_passed_over() {
    let mut snapshot = behind(balancer(BOTH).with_network("10.0.0.8").with("haproxy-config:50", 254, ""));
    snapshot.plan.nodes[BALANCER].roles = vec!["worker".into()];
    assert!(judge_in(&config::CHECK, &snapshot, BALANCER).is_err());
}

#[test]
fn a_connection_through_one_balancer_does_not_vouch_for_another_that_was_not_read() {
    let judge = |balancers| {
        let mut snapshot = behind_all(balancers);
        snapshot.rehearsal.endpoint_dials.insert(0, EndpointDial { answers: vec![0, 1], ..Default::default() });
        judge_in(&backends::CHECK, &snapshot, 1)
    };
    expect(judge(vec![("lb", balancer(BOTH)), ("standby", balancer(BOTH))]), Status::Pass, "arrive here");
    for code in [Reading::TIMED_OUT, 13] {
        let unread = || balancer("").with("haproxy-config:50", code, "");
        expect(judge(vec![("lb", unread())]), Status::Pass, "arrive here");
        expect(judge(vec![("lb", balancer(BOTH)), ("standby", unread())]), Status::Warn, "on standby was not read");
    }
}

/// The dials of m1 settle on m1 alone, although both control planes listen.
fn rotating_past_m2(mut snapshot: Snapshot) -> Snapshot {
    let record = &mut snapshot.rehearsal;
    (record.listeners_allowed, record.api_stand_ins) = (true, vec![0, 1]);
    record.endpoint_dials.insert(0, EndpointDial { answers: vec![0], rotation_settled: true, other: None });
    snapshot
}

#[test]
fn only_a_rotation_through_the_same_balancer_leaves_a_node_out() {
    let found = |endpoints: [&str; 2]| {
        let plane = |(name, endpoint): (&str, &str)| {
            (NodePlan::sample(name, &["control-plane"], json!({"api_endpoint": endpoint})), Readings::as_root())
        };
        let planes = ["m1", "m2"].into_iter().zip(endpoints).map(plane).collect();
        codes(judge_in(&backends::CHECK, &rotating_past_m2(snapshot(planes)), 1))
    };
    assert_eq!(found(["10.0.0.9:8443"; 2]), ["backend-missing"]);
    assert_eq!(found(["10.0.0.8:8443", "10.0.0.9:8443"]), ["no-backend-answered"]);
    assert_eq!(found(["127.0.0.1:8443"; 2]), ["backend-unproved"]);
}

#[test]
fn a_connection_through_another_endpoint_does_not_vouch_for_this_one() {
    let mut snapshot = rotating_past_m2(behind_all(Vec::new()));
    snapshot.plan.nodes[1] = NodePlan::sample("m2", &["control-plane"], json!({"api_endpoint": "10.0.0.8:8443"}));
    snapshot.rehearsal.endpoint_dials.insert(0, EndpointDial { answers: vec![0, 1], ..Default::default() });
    expect(judge_in(&backends::CHECK, &snapshot, 0), Status::Pass, "arrive here");
    assert_eq!(codes(judge_in(&backends::CHECK, &snapshot, 1)), ["no-backend-answered"]);
}

#[test]
fn a_node_without_a_turn_may_be_a_backup_in_a_configuration_that_was_not_read() {
    let mut snapshot = rotating_past_m2(behind(balancer("").with("haproxy-config:50", 13, "")));
    expect(judge_in(&backends::CHECK, &snapshot, 1), Status::Warn, "on lb was not read");
    snapshot.nodes[BALANCER] = None;
    expect(judge_in(&backends::CHECK, &snapshot, 1), Status::Warn, "on lb was not read");
}
