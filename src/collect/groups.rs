//! Gives a probe to one representative of each group of like nodes, as `Scope::PerGroup` asks.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use indexmap::IndexMap;

use super::NodeConnection;
use crate::facts::{Probe, Readings, Scope};
use crate::util::threads::{self, lock};

/// How many members of a group are tried before the last one's answer stands.
const MAX_ATTEMPTS: usize = 3;

/// The digest of a group's key, which may be long.
type Key = [u8; 32];

struct GroupsOfProbe {
    probe: &'static Probe,
    holds_for_group: fn(&Readings) -> bool,
    /// Each group's members, as indices into the plan. The first has been asked.
    members: HashMap<Key, Vec<usize>>,
}

/// By the probe's name.
#[derive(Default)]
pub struct Groups(Mutex<IndexMap<&'static str, GroupsOfProbe>>);

impl Groups {
    /// Puts a node in its groups. Gives the lines that it must run for those in which it is the first.
    pub fn join(&self, node: &mut NodeConnection) -> Vec<String> {
        let mut lines = Vec::new();
        for probe in node.probes.clone() {
            let Scope::PerGroup { key, holds_for_group } = probe.scope else { continue };
            let Some(key) = node.consult(key).flatten() else { continue };
            let mut all = lock(&self.0);
            let groups =
                all.entry(probe.name).or_insert(GroupsOfProbe { probe, holds_for_group, members: HashMap::new() });
            let members = groups.members.entry(openssl::sha::sha256(key.as_bytes())).or_default();
            members.push(node.index);
            let is_first = members.len() == 1;
            drop(all);
            if is_first {
                lines.extend(node.new_lines(probe));
            }
        }
        lines
    }

    /// Waits for the answers, and tells each node who answers for it.
    pub fn settle(self, nodes: &mut [NodeConnection], forks: usize) {
        let mut all = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut candidates = HashSet::new();
        for members in all.values_mut().flat_map(|groups| groups.members.values_mut()) {
            members[1..].sort_unstable();
            candidates.extend(members.iter().take(MAX_ATTEMPTS).copied());
        }
        // An answer can take minutes, for which the other nodes need not stay logged in.
        let idle = Vec::from_iter(nodes.iter_mut().filter(|node| node.is_open() && !candidates.contains(&node.index)));
        threads::map(forks, idle.into_iter(), NodeConnection::log_out);
        for groups in all.values() {
            let mut by_index: HashMap<_, _> = nodes.iter_mut().map(|node| (node.index, node)).collect();
            let members =
                groups.members.values().map(|group| group.iter().filter_map(|i| by_index.remove(i)).collect());
            threads::map(forks, members, |members| groups.settle(members));
        }
    }
}

impl GroupsOfProbe {
    fn settle(&self, mut members: Vec<&mut NodeConnection>) {
        let mut last = 0;
        for (position, member) in members.iter_mut().enumerate().take(MAX_ATTEMPTS) {
            if position > 0 {
                let lines = member.new_lines(self.probe);
                member.start(&lines);
            }
            member.finish();
            last = position;
            if member.consult(|context| (self.holds_for_group)(context.readings)) == Some(true) {
                break;
            }
        }
        // Those that were tried in vain keep their own answer: the fault is theirs.
        let representative = members[last].index;
        for member in &mut members[last + 1..] {
            member.representatives.insert(self.probe.name.to_owned(), representative);
        }
    }
}
