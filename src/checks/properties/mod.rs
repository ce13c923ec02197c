//! What must hold of every check, tried on the sample fleet and on recordings from a real kernel.

mod excused;
mod unearned;

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::testing::judge_in;
use super::{Check, built_in, ids};
use crate::snapshot::Snapshot;

const SAMPLE: &str = "samples/broken-fleet.facts.json";
const TRIAL: &str = "tests/data/trials/join.facts.json";

fn recording(path: &str) -> Snapshot {
    Snapshot::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// The saved snapshots, with their paths. One trial stands for all.
fn recordings() -> impl Iterator<Item = (String, Snapshot)> {
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/vm")).unwrap();
    let names = entries.map(|entry| format!("tests/data/vm/{}", entry.unwrap().file_name().display()));
    let mut paths: Vec<String> = names.filter(|name| !name.ends_with(".verdicts.json")).collect();
    paths.sort();
    paths.into_iter().chain([SAMPLE, TRIAL].map(String::from)).map(|path| (path.clone(), recording(&path)))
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
fn a_cause_code_cannot_be_taken_for_a_check_or_topic() {
    for code in built_in().flat_map(Check::codes) {
        assert!(code.contains('-') && !code.contains('.'), "{code}");
    }
}

fn damage() -> impl Strategy<Value = (Index, Index, bool, String, i32)> {
    let noise = prop_oneof!["\\PC{0,8}", "[ \n:=/\"\\[\\]{}.-]{0,4}", "-?9{20}", "0"];
    (any::<Index>(), any::<Index>(), any::<bool>(), noise, prop_oneof![8 => Just(0), 1 => 0..256])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// `judge_in` panics where a judge does, or finds nothing, or uses a code that its check does not list.
    #[test]
    fn truncated_or_corrupt_readings_panic_no_judge(
        path in prop::sample::select(&[SAMPLE, "tests/data/vm/clean.json", "tests/data/vm/kubeadm.json"][..]),
        node in any::<Index>(),
        damages in prop::collection::vec(damage(), 1..24),
    ) {
        let mut snapshot = recording(path);
        let node = node.index(snapshot.nodes.len());
        let items = snapshot.nodes[node].as_mut().unwrap().readings.items.values_mut();
        let mut items: Vec<_> = items.filter(|item| !item.text.is_empty()).collect();
        for (item, position, truncates, noise, code) in damages {
            let item = item.get_mut(&mut items);
            let position = item.text.floor_char_boundary(position.index(item.text.len() + 1));
            item.text.replace_range(position..if truncates { item.text.len() } else { position }, &noise);
            item.code = code;
        }
        built_in().for_each(|check| drop(judge_in(check, &snapshot, node)));
    }
}
