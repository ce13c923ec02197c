//! Whose fault a broken path is.

use std::collections::HashMap;
use std::hash::Hash;

use super::record::Path;

#[derive(Clone, Copy, Default)]
struct Tally {
    working: usize,
    broken: usize,
}

/// Node -> the positions in `paths` of the broken ones that are charged to it.
///
/// `works` says whether a path works, or `None` when it shows nothing. `class` says which paths are alike, seen from
/// one end (true for the dialling end). An end with a working path of the same class is cleared. If both are, the one
/// with more broken paths is charged, or else the one that `is_suspect`; if neither is, or they are level, both are.
pub fn charge<K: Eq + Hash>(
    paths: &[Path],
    works: impl Fn(&Path) -> Option<bool>,
    class: impl Fn(&Path, bool) -> K,
    is_suspect: impl Fn(usize) -> bool,
) -> HashMap<usize, Vec<usize>> {
    let ends = |path: &Path| [(path.from, class(path, true)), (path.to, class(path, false))];
    let mut tallies: HashMap<(usize, K), Tally> = HashMap::new();
    for (path, works) in paths.iter().filter_map(|path| Some((path, works(path)?))) {
        for end in ends(path) {
            let tally = tallies.entry(end).or_default();
            *(if works { &mut tally.working } else { &mut tally.broken }) += 1;
        }
    }
    let mut charged: HashMap<usize, Vec<usize>> = HashMap::new();
    for (position, path) in paths.iter().enumerate().filter(|(_, path)| works(path) == Some(false)) {
        let [from, to] = ends(path).map(|end| (tallies[&end], is_suspect(end.0)));
        let is_guilty = |(own, suspect): (Tally, bool), (other, other_suspect): (Tally, bool)| {
            own.working == 0 || (other.working > 0 && (own.broken, suspect) >= (other.broken, other_suspect))
        };
        let never_left = path.is_stopped_at_its_source() || path.to == path.from;
        let guilty = [(path.from, never_left || is_guilty(from, to)), (path.to, !never_left && is_guilty(to, from))];
        for (node, _) in guilty.into_iter().filter(|(_, is_guilty)| *is_guilty) {
            charged.entry(node).or_default().push(position);
        }
    }
    charged
}

#[cfg(test)]
mod tests {
    use super::super::record::{Listener, Outcome, PathState};
    use super::*;
    use crate::model::Protocol;

    /// Nodes 0 to 2 listen, and nodes 0 to 5 dial them. Node 2 is suspect.
    fn guilty(listeners: usize, is_broken: impl Fn(usize, usize) -> bool) -> Vec<usize> {
        let pairs = (0..6).flat_map(|from| (0..listeners).map(move |to| (from, to))).filter(|(from, to)| from != to);
        let path = |(from, to)| {
            let outcome = if is_broken(from, to) { Outcome::TimedOut } else { Outcome::Answered };
            Path { from, to, port: 6443, protocol: Protocol::Tcp, listener: Listener::StandIn, outcome }
        };
        let paths: Vec<Path> = pairs.map(path).collect();
        let charged = charge(
            &paths,
            |path| Some(path.state() == PathState::Works),
            |path, dials| (path.port, dials),
            |node| node == 2,
        );
        let mut nodes: Vec<usize> = charged.into_keys().collect();
        nodes.sort_unstable();
        nodes
    }

    #[test]
    fn two_rules_blame_two_nodes() {
        assert_eq!(guilty(3, |from, to| to == 1 || from == 4), [1, 4]);
    }

    #[test]
    fn without_a_witness_both_ends_fail() {
        assert_eq!(guilty(1, |_, _| true), [0, 1, 2, 3, 4, 5]);
    }

    #[test]
    fn a_rule_against_some_sources_is_charged_to_its_owner() {
        assert_eq!(guilty(3, |from, to| to == 1 && from >= 3), [1]);
        assert_eq!(guilty(3, |from, to| to == 1 && from == 3), [1, 3]);
        assert_eq!(guilty(3, |from, to| to == 2 && from == 3), [2]);
    }
}
