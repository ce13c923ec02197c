//! No pass without evidence: each reading that a check looked at is spoilt in turn, and the check must then not be
//! content. `TOPICS=lb,port cargo test --lib unearned` tries only those topics.

use std::collections::{BTreeMap, HashSet};

use wildmatch::WildMatch;

use super::excused::EXCUSED;
use super::recordings;
use crate::checks::testing::judge_in;
use crate::checks::{Check, Judge, built_in};
use crate::facts::{Reading, Readings};
use crate::model::Status;
use crate::model::selection::topic;
use crate::snapshot::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Damage {
    /// It never arrived, which is also how a file's time-out shows.
    Lost,
    TimedOut,
    ToolMissing,
    Empty,
}

/// A reading on which a pass does not rest. `check` and `key` are patterns.
pub struct Excuse {
    pub check: &'static str,
    pub key: &'static str,
    pub damages: &'static [Damage],
}

impl Damage {
    const ALL: [Self; 4] = [Self::Lost, Self::TimedOut, Self::ToolMissing, Self::Empty];

    fn done_to(self, reading: &Reading) -> Option<Reading> {
        match self {
            Self::Lost => None,
            // What a command printed before it hung arrives too.
            Self::TimedOut => Some(Reading { code: Reading::TIMED_OUT, ..reading.clone() }),
            Self::ToolMissing => Some(Reading { code: Reading::NO_PROGRAM, text: "sh: 1: tool: not found".into() }),
            Self::Empty => Some(Reading { text: String::new(), ..reading.clone() }),
        }
    }
}

/// Those of a node, or with `None` of the control machine.
fn readings(snapshot: &mut Snapshot, owner: Option<usize>) -> &mut Readings {
    match owner {
        Some(node) => &mut snapshot.nodes[node].as_mut().unwrap().readings,
        None => &mut snapshot.control,
    }
}

/// The check's message, if it passes or finds that it does not apply.
fn content(check: &Check, snapshot: &Snapshot, node: usize) -> Result<String, String> {
    match judge_in(check, snapshot, node) {
        Ok(verdict) if matches!(verdict.status, Status::Pass | Status::Skip) => Ok(verdict.message),
        Ok(verdict) => Err(verdict.message),
        Err(missing) => Err(missing.message.english()),
    }
}

type Case = (&'static str, String, Damage);

/// Each damage after which the check is content, with what it then says. `tried` saves repeating a case.
fn survivors(check: &Check, snapshot: &mut Snapshot, node: usize, tried: &mut HashSet<String>) -> Vec<(Case, String)> {
    let (before, read) = Readings::watch(|| content(check, snapshot, node));
    let mut found = Vec::new();
    for (address, key) in read {
        let holds = |index: &usize| snapshot.nodes[*index].as_ref().is_some_and(|it| it.readings.address() == address);
        let owner = (0..snapshot.nodes.len()).find(holds);
        // Another node's reading is that node's evidence, unless it answers for this one.
        let represents = |other| snapshot.nodes[node].iter().any(|it| it.representatives.values().any(|i| *i == other));
        if owner.is_some_and(|other| other != node && !represents(other)) {
            continue;
        }
        let Some(kept) = readings(snapshot, owner).items.get(&key).cloned() else { continue };
        if !tried.insert(format!("{:?}", (check.id, &key, kept.code, kept.text.is_empty(), &before))) {
            continue;
        }
        for damage in Damage::ALL {
            let items = &mut readings(snapshot, owner).items;
            match damage.done_to(&kept) {
                Some(spoilt) if spoilt.code == kept.code && (kept.code != 0 || spoilt == kept) => continue,
                Some(spoilt) => items.insert(key.clone(), spoilt),
                None => items.remove(&key),
            };
            found.extend(content(check, snapshot, node).map(|said| ((check.id.as_str(), key.clone(), damage), said)));
            readings(snapshot, owner).items.insert(key.clone(), kept.clone());
        }
    }
    found
}

#[test]
fn no_pass_outlives_a_reading_that_it_rests_on() {
    let topics = std::env::var("TOPICS").ok();
    let is_chosen = |check: &&Check| topics.iter().all(|list| list.split(',').any(|it| it == topic(check.id.as_str())));
    let (mut found, mut tried) = (BTreeMap::new(), HashSet::new());
    for (name, mut snapshot) in recordings() {
        for check in built_in().filter(is_chosen) {
            for node in 0..snapshot.nodes.len() {
                let applies = match check.judge {
                    Judge::Control(_) | Judge::Cluster(_) | Judge::ControlAndImporters(..) => node == 0,
                    _ => snapshot.nodes[node].is_some() && snapshot.plan.nodes[node].is_among(check.roles),
                };
                if applies && snapshot.selection.includes(check.id) {
                    for (case, said) in survivors(check, &mut snapshot, node, &mut tried) {
                        found.entry(case).or_insert_with(|| format!("{name}: {said}"));
                    }
                }
            }
        }
    }
    assert!(!tried.is_empty(), "no check read anything");
    let covers = |excuse: &Excuse, (check, key, damage): &Case| {
        let matches = |pattern, text| WildMatch::new(pattern).matches(text);
        excuse.damages.contains(damage) && matches(excuse.check, check) && matches(excuse.key, key.as_str())
    };
    let unearned = found.iter().filter(|(case, _)| !EXCUSED.iter().any(|excuse| covers(excuse, case)));
    let mut faults: Vec<String> = unearned.map(|(case, said)| format!("{case:?} in {said}")).collect();
    let idle = EXCUSED.iter().filter(|excuse| topics.is_none() && !found.keys().any(|case| covers(excuse, case)));
    faults.extend(idle.map(|excuse| format!("the excuse of {} for {} is not needed", excuse.check, excuse.key)));
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
