//! What must hold of every check, tried on the sample fleet and on recordings from a real kernel.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::testing::judge_in;
use super::{Check, Judge, built_in, ids};
use crate::facts::Readings;
use crate::model::Status;
use crate::snapshot::Snapshot;

/// These judge the plan, the login or the rehearsal, not what the probes read.
const NEED_NO_READINGS: [&str; 8] = [
    "ssh.connect",
    "sudo.noprompt",
    "sudo.tty",
    "sudo.latency",
    "lb.endpoint",
    "lb.reachable",
    "lb.backends",
    "net.mtu",
];

fn recordings() -> Vec<Snapshot> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = ["samples/broken-fleet.facts.json", "tests/data/vm/clean.json", "tests/data/vm/kubeadm.json"];
    paths.iter().map(|path| Snapshot::read(&root.join(path)).unwrap()).collect()
}

fn readings(snapshot: &mut Snapshot, node: usize) -> &mut Readings {
    &mut snapshot.nodes[node].as_mut().unwrap().readings
}

fn passing(snapshot: &Snapshot, node: usize) -> Vec<&'static str> {
    let applies =
        |check: &&Check| matches!(check.judge, Judge::Node(_)) && snapshot.plan.nodes[node].is_among(check.roles);
    let passes = |check: &&Check| judge_in(check, snapshot, node).is_ok_and(|verdict| verdict.status == Status::Pass);
    built_in().filter(applies).filter(passes).map(|check| check.id.as_str()).collect()
}

#[test]
fn ids_are_unique_and_the_log_patterns_name_real_ones() {
    let ids = ids();
    assert_eq!(ids.iter().collect::<std::collections::HashSet<_>>().len(), ids.len());
    for named in crate::logs::named_checks() {
        assert!(ids.iter().any(|id| crate::model::selection::names(named, id)), "{named}");
    }
}

#[test]
fn without_readings_nothing_that_needs_them_passes() {
    for mut snapshot in recordings() {
        for node in 0..snapshot.nodes.len() {
            let kept = std::mem::take(readings(&mut snapshot, node));
            let mut passes = passing(&snapshot, node);
            passes.retain(|id| !NEED_NO_READINGS.contains(id) && *id != "port.reachable");
            assert_eq!(passes, [""; 0], "on {}", snapshot.plan.nodes[node].name);
            *readings(&mut snapshot, node) = kept;
        }
    }
}

#[test]
fn losing_a_reading_never_makes_a_check_pass() {
    for mut snapshot in recordings() {
        for node in 0..snapshot.nodes.len() {
            let before = passing(&snapshot, node);
            for key in readings(&mut snapshot, node).items.keys().cloned().collect::<Vec<_>>() {
                let kept = readings(&mut snapshot, node).items.remove(&key).unwrap();
                let new: Vec<&str> = passing(&snapshot, node).into_iter().filter(|id| !before.contains(id)).collect();
                assert_eq!(new, [""; 0], "on {} without {key}", snapshot.plan.nodes[node].name);
                readings(&mut snapshot, node).items.insert(key, kept);
            }
        }
    }
}

fn damage() -> impl Strategy<Value = (Index, Index, bool, String, i32)> {
    let noise = prop_oneof!["\\PC{0,8}", "[ \n:=/\"\\[\\]{}.-]{0,4}", "-?9{20}", "0"];
    (any::<Index>(), any::<Index>(), any::<bool>(), noise, prop_oneof![8 => Just(0), 1 => 0..256])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn truncated_or_corrupt_readings_leave_every_failure_a_remedy(
        (recording, node) in any::<(Index, Index)>(),
        damages in prop::collection::vec(damage(), 1..12),
    ) {
        let mut recordings = recordings();
        let snapshot = recording.get_mut(&mut recordings);
        let node = node.index(snapshot.nodes.len());
        let mut items: Vec<_> = readings(snapshot, node).items.values_mut().filter(|item| !item.text.is_empty()).collect();
        for (item, position, truncates, noise, code) in damages {
            let item = item.get_mut(&mut items);
            let position = item.text.floor_char_boundary(position.index(item.text.len() + 1));
            item.text.replace_range(position..if truncates { item.text.len() } else { position }, &noise);
            item.code = code;
        }
        for verdict in built_in().filter_map(|check| judge_in(check, snapshot, node).ok()) {
            prop_assert!(verdict.status != Status::Fail || verdict.remedy.is_some());
        }
    }
}
