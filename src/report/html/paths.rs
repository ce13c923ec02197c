//! The tried paths as pictures, one for each port: who dials on the left, who listens on the right.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use minijinja::{Value, context};

use super::list;
use crate::model::{Id, Message, Status, msg, plural};
use crate::plan::endpoint::Endpoint;
use crate::rehearsal::record::{Outcome, Path, PathState};
use crate::report::names;
use crate::results::Results;

use crate::util::sanitize;

const ROW_HEIGHT: usize = 28;
const MAX_LABEL_CHARS: usize = 17;
/// Up to this many ends that fare alike get a box each; more share one.
const FEW_ENDS: usize = 4;

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Works,
    Unknown,
    Lossy,
    Broken,
}

impl State {
    fn of(path: &Path) -> Self {
        match path.state() {
            _ if matches!(path.outcome, Outcome::LosesLargePackets(_)) => Self::Lossy,
            PathState::Works => Self::Works,
            PathState::Unknown => Self::Unknown,
            PathState::Broken => Self::Broken,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Works => "works",
            Self::Unknown => "unknown",
            Self::Lossy => "lossy",
            Self::Broken => "broken",
        }
    }
}

/// Its ends are indices into a list of names.
struct Line {
    from: usize,
    to: usize,
    state: State,
}

pub fn panels(results: &Results) -> Value {
    let (plan, record) = (&results.snapshot.plan, &results.snapshot.rehearsal);
    let mut names: Vec<String> = plan.nodes.iter().map(|node| sanitize::line(&node.name)).collect();
    let mut ports: BTreeMap<_, Vec<Line>> = BTreeMap::new();
    for path in &record.paths {
        let line = Line { from: path.from, to: path.to, state: State::of(path) };
        ports.entry((path.port, path.protocol)).or_default().push(line);
    }
    let titled = ports.into_iter().map(|((port, protocol), lines)| {
        let purpose = plan.nodes[lines[0].to].port(port, protocol).map_or("", |port| &port.purpose);
        (sanitize::line(format!("{port}/{protocol} {}", results.language.exactly(purpose))), lines)
    });
    let mut panels: Vec<(String, Vec<Line>)> = titled.collect();
    panels.push((results.say(msg!("API endpoint")), endpoint_lines(results, &mut names)));
    panels.retain(|(_, lines)| !lines.is_empty());
    panels.sort_by_key(|(_, lines)| Reverse(lines.iter().map(|line| line.state).max()));
    list(panels.iter().map(|(title, lines)| panel(results, title, lines, &names)))
}

/// Whether silence at the endpoint is a fault depends on who provides it, so the check's verdict gives the state.
fn endpoint_lines(results: &Results, names: &mut Vec<String>) -> Vec<Line> {
    let mut endpoints = HashMap::new();
    let mut lines = Vec::new();
    for (host, result) in results.all().filter(|(_, result)| result.check == Id::LbReachable.as_str()) {
        let Some(from) = host.node.filter(|index| results.snapshot.rehearsal.endpoint_dials.contains_key(index)) else {
            continue;
        };
        let Ok(Endpoint::Balanced { target, .. }) = results.snapshot.plan.nodes[from].endpoint() else { continue };
        let state = match result.verdict.status {
            Status::Pass => State::Works,
            Status::Fail => State::Broken,
            Status::Skip => continue,
            Status::Warn | Status::Error => State::Unknown,
        };
        let to = *endpoints.entry(target).or_insert_with_key(|target| {
            names.push(sanitize::line(target.to_string()));
            names.len() - 1
        });
        lines.push(Line { from, to, state });
    }
    lines
}

/// One column of boxes.
struct Side {
    /// The ends in each box, and whether all their paths are broken.
    boxes: Vec<(Vec<usize>, bool)>,
    box_of: HashMap<usize, usize>,
}

impl Side {
    fn of(lines: &[Line], end: fn(&Line) -> usize) -> Self {
        let mut ranges: BTreeMap<usize, (State, State)> = BTreeMap::new();
        for line in lines {
            let (best, worst) = ranges.entry(end(line)).or_insert((line.state, line.state));
            (*best, *worst) = (line.state.min(*best), line.state.max(*worst));
        }
        let is_small = ranges.len() <= FEW_ENDS + 2;
        let mut alike: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, range) in ranges {
            alike.entry(Reverse(range)).or_default().push(index);
        }
        let mut boxes = Vec::new();
        for (Reverse((best, _)), ends) in alike {
            let together = if is_small || ends.len() <= FEW_ENDS { 1 } else { ends.len() };
            boxes.extend(ends.chunks(together).map(|ends| (ends.to_vec(), best == State::Broken)));
        }
        boxes.sort();
        let box_of =
            boxes.iter().zip(0..).flat_map(|((ends, _), row)| ends.iter().map(move |end| (*end, row))).collect();
        Self { boxes, box_of }
    }

    fn middle(&self, row: usize, height: usize) -> usize {
        (height - self.boxes.len() * ROW_HEIGHT + ROW_HEIGHT) / 2 + row * ROW_HEIGHT
    }

    fn drawn(&self, results: &Results, names: &[String], height: usize) -> Value {
        list(self.boxes.iter().enumerate().map(|(row, (ends, is_cut_off))| {
            let hosts: Vec<&str> = ends.iter().map(|end| names[*end].as_str()).collect();
            let label = if let [host] = hosts[..] { shortened(host) } else { results.say(names::nodes(hosts.len())) };
            context! { label, title => results.say(names::list(&hosts, 40)), y => self.middle(row, height), cut_off => *is_cut_off }
        }))
    }
}

/// Names differ at their start or at their end.
fn shortened(name: &str) -> String {
    let (chars, half) = (Vec::from_iter(name.chars()), MAX_LABEL_CHARS / 2);
    if chars.len() <= MAX_LABEL_CHARS {
        return name.to_owned();
    }
    chars[..half].iter().chain(&['…']).chain(&chars[chars.len() - half..]).collect()
}

fn panel(results: &Results, title: &str, lines: &[Line], names: &[String]) -> Value {
    let (left, right) = (Side::of(lines, |line| line.from), Side::of(lines, |line| line.to));
    let height = left.boxes.len().max(right.boxes.len()) * ROW_HEIGHT;
    let mut bundles: BTreeMap<(usize, usize), Vec<State>> = BTreeMap::new();
    for line in lines {
        bundles.entry((left.box_of[&line.from], right.box_of[&line.to])).or_default().push(line.state);
    }
    let mut edges: Vec<_> = bundles.into_iter().map(|(rows, states)| (worst(&states), rows)).collect();
    edges.sort_by_key(|((state, _), _)| *state);
    let edges = edges.into_iter().map(|((state, note), (from, to))| {
        context! { state => state.name(), note => results.say(note), from => left.middle(from, height), to => right.middle(to, height) }
    });
    let (state, note) = worst(&lines.iter().map(|line| line.state).collect::<Vec<_>>());
    context! {
        title, height,
        note => results.say(note),
        state => state.name(),
        edges => list(edges),
        sides => list([left, right].map(|side| side.drawn(results, names, height))),
    }
}

/// The worst state, and how many paths are in it.
fn worst(states: &[State]) -> (State, Message) {
    let worst = states.iter().copied().max().unwrap_or(State::Unknown);
    let (some, paths) = (
        states.iter().filter(|state| **state == worst).count(),
        plural!(states.len(), "{count} path", "{count} paths"),
    );
    let note = match worst {
        State::Works => msg!("{some} of {paths} open", some, paths),
        State::Unknown => msg!("{some} of {paths} unverified", some, paths),
        State::Lossy => msg!("{some} of {paths} losing large packets", some, paths),
        State::Broken => msg!("{some} of {paths} broken", some, paths),
    };
    (worst, note)
}
