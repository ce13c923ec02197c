//! Which hosts to check again, as a `--limit`.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;

use crate::checks::{self, Need};
use crate::collect::is_persistent;
use crate::model::Id;
use crate::model::selection::topic;
use crate::rehearsal::record::{Outcome, PathState};
use crate::results::Results;
use crate::util::sanitize;

/// These compare a node with the rest, so the odd one would pass on its own.
const NEED_ALL: [Id; 2] = [Id::TimeSkew, Id::FleetDrift];
/// A terminal takes no longer line than 4,096 bytes.
const LONGEST: usize = 3500;
const SHORT: usize = 60;
const FEW_NAMES: usize = 12;

/// `None` when the run cannot be narrowed.
pub fn limit(results: &Results) -> Option<String> {
    let nodes = &results.snapshot.plan.nodes;
    // New nodes are held against all the members.
    let chosen = hosts(results).filter(|_| results.snapshot.selection.adding.is_none())?;
    let (inside, outside): (Vec<_>, Vec<_>) = nodes.iter().zip(0..).partition(|(_, index)| chosen.contains(index));
    if inside.is_empty() || outside.iter().all(|(node, _)| node.is_outside()) {
        return None;
    }
    let [inside, outside] =
        [inside, outside].map(|part| Vec::from_iter(part.iter().map(|(node, _)| node.name.as_str())));
    // Without a comma, a pattern is split at colons and spaces.
    let listed = inside.iter().all(|name| is_literal(name)).then(|| terms(&inside, &outside).join(","));
    let listed = listed.map(|list| if list.contains([':', ' ']) { list + "," } else { list });
    let excepted =
        outside.iter().all(|name| is_no_group(name)).then(|| format!("all,!{}", terms(&outside, &inside).join(",!")));
    let limit = match (listed, excepted) {
        (Some(listed), Some(excepted)) if listed.len() > SHORT && excepted.len() < listed.len() => excepted,
        (listed, excepted) => listed.or(excepted)?,
    };
    (limit.len() <= LONGEST).then_some(limit)
}

/// The names; when there are many, `w04?` stands for those that it matches, unless it matches one of the others.
fn terms(names: &[&str], others: &[&str]) -> Vec<String> {
    let wildcards = |name| (1..=3).rev().filter_map(move |width| wildcard(name, width));
    let mut counts: HashMap<String, usize> = HashMap::new();
    for pattern in names.iter().filter(|_| names.len() > FEW_NAMES).flat_map(|name| wildcards(*name)) {
        *counts.entry(pattern).or_default() += 1;
    }
    for pattern in others.iter().flat_map(|name| wildcards(*name)) {
        counts.remove(&pattern);
    }
    let is_worthwhile = |pattern: &String| counts.get(pattern).is_some_and(|count| *count > 1);
    let terms = names.iter().map(|name| wildcards(*name).find(is_worthwhile).unwrap_or_else(|| (*name).to_owned()));
    Vec::from_iter(terms.collect::<IndexSet<String>>())
}

/// With `?` for the end of the name's first label. A digit must stay, or `node?` would match the group `nodes`.
fn wildcard(name: &str, width: usize) -> Option<String> {
    let end = name.find('.').unwrap_or(name.len());
    let stem = name.get(..end.checked_sub(width)?)?;
    let fits = is_plain(name) && stem.ends_with(|c: char| c.is_ascii_digit());
    fits.then(|| format!("{stem}{}{}", "?".repeat(width), &name[end..]))
}

/// Whether it is rehearsed against, or compared with, hosts that must be inside the limit too.
fn needs_peers(id: &str) -> bool {
    let mut needs = checks::built_in().filter(|check| check.id.as_str() == id).flat_map(|check| check.needs);
    topic(id) == topic(Id::LbConfig.as_str()) || needs.any(|need| matches!(need, Need::Rehearsal(_)))
}

fn hosts(results: &Results) -> Option<BTreeSet<usize>> {
    let (mut chosen, mut rehearsed) = (BTreeSet::new(), BTreeSet::new());
    for (host, result) in results.all().filter(|(_, result)| results.blocks(result)) {
        let Some(index) = host.node else { continue };
        // What a failure blocked has yet to run.
        let blocked = host.results.iter().filter(|other| other.blocked_by == Some(result.check));
        if blocked.chain([result]).any(|due| needs_peers(due.check)) {
            rehearsed.insert(index);
        }
        if NEED_ALL.iter().any(|id| id.as_str() == result.check) {
            return None;
        }
        chosen.insert(index);
    }
    if !rehearsed.is_empty() {
        let nodes = results.snapshot.plan.nodes.iter().enumerate();
        chosen.extend(nodes.filter(|(_, node)| is_persistent(&results.snapshot.plan, node)).map(|(index, _)| index));
        chosen.extend(witnesses(results, &rehearsed, &chosen));
    }
    Some(chosen)
}

/// For each faulty port and direction of a blamed host, one host at the other end: a chosen one if there is any.
fn witnesses(results: &Results, blamed: &BTreeSet<usize>, chosen: &BTreeSet<usize>) -> Vec<usize> {
    let faulty = results
        .snapshot
        .rehearsal
        .paths
        .iter()
        .filter(|path| path.state() == PathState::Broken || matches!(path.outcome, Outcome::LosesLargePackets(_)));
    let mut ends: Vec<_> = faulty
        .flat_map(|path| [(path.from, true, path.to), (path.to, false, path.from)].map(|end| (path.port, end)))
        .filter(|(_, (own, ..))| blamed.contains(own))
        .map(|(port, (own, dials, other))| ((own, dials, port), !chosen.contains(&other), other))
        .collect();
    ends.sort_unstable();
    ends.dedup_by_key(|(fault, ..)| *fault);
    ends.into_iter().map(|(.., other)| other).collect()
}

/// A term that is exactly a host's name means that host, unless the pattern's own syntax gets in the way.
fn is_literal(name: &str) -> bool {
    !name.starts_with(['!', '&', '@']) && !name.contains(',') && name.trim() == name && sanitize::line(name) == name
}

/// After `!`, a group of the same name would win. Groups are not saved, but hosts are numbered and groups seldom are.
fn is_no_group(name: &str) -> bool {
    let is_numbered = name.split('.').next().is_some_and(|label| label.ends_with(|c: char| c.is_ascii_digit()));
    is_numbered && is_plain(name)
}

pub(super) fn is_plain(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Protocol;
    use crate::rehearsal::record::{Listener, Path};
    use crate::report::testing::{Sample, fail, found};

    fn after(sample: &Sample, check: &'static str, failing: impl IntoIterator<Item = usize>) -> Option<String> {
        limit(
            &sample
                .results(failing.into_iter().map(|index| (index, found(check, fail("x-fault", "x", "y")))).collect()),
        )
    }

    #[test]
    fn the_limit_holds_what_the_check_needs() {
        let mut sample = Sample::of(6);
        assert_eq!(after(&sample, "swap.active", [1, 3]).unwrap(), "n2,n4");
        assert_eq!(after(&sample, "lb.reachable", [3]).unwrap(), "n1,n4");
        assert_eq!(after(&sample, "time.skew", [3]), None);
        assert_eq!(after(&sample, "swap.active", 0..6), None);
        let (protocol, listener) = (Protocol::Udp, Listener::StandIn);
        let dropped = |from| Path { from, to: 3, port: 4789, protocol, listener, outcome: Outcome::TimedOut };
        sample.0.rehearsal.paths = vec![dropped(4), dropped(5)];
        assert_eq!(after(&sample, "port.reachable", [3]).unwrap(), "n1,n4,n5");
    }

    #[test]
    fn a_long_list_is_turned_round_and_a_name_never_becomes_a_pattern() {
        let mut sample = Sample::of(200);
        assert_eq!(after(&sample, "swap.active", 2..200).unwrap(), "all,!n1,!n2");
        assert_eq!(after(&sample, "swap.active", 18..41).unwrap(), "n19,n2?,n3?,n40,n41");
        sample.0.plan.nodes[0].name = "@/etc/passwd".into();
        sample.0.plan.nodes[1].name = "fd00::1".into();
        assert_eq!(after(&sample, "swap.active", [0]), None);
        assert_eq!(after(&sample, "swap.active", [1]).unwrap(), "fd00::1,");
    }
}
