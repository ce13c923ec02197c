//! Hosts by topics. Hosts with the same results share a row, which keeps a large fleet on a page.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use minijinja::{Value, context};

use super::list;
use crate::model::selection::topic;
use crate::model::{Reason, Status};
use crate::report::causes::Cause;
use crate::report::names;
use crate::results::{CheckResult, HostResults, Results};
use crate::util::sanitize;

/// Up to this many hosts, each has a row of its own.
const FEW_HOSTS: usize = 16;

/// From the least to the most worth showing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Mark {
    #[default]
    Skip,
    Pass,
    Blocked,
    Warn,
    Error,
    Fail,
}

impl Mark {
    fn of(result: &CheckResult) -> Self {
        match result.verdict.status {
            Status::Pass => Self::Pass,
            Status::Warn => Self::Warn,
            Status::Fail => Self::Fail,
            Status::Error => Self::Error,
            Status::Skip if result.verdict.reason == Some(Reason::Blocked) => Self::Blocked,
            Status::Skip => Self::Skip,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Skip => "skip",
            Self::Pass => "pass",
            Self::Blocked => "blocked",
            Self::Warn => "warn",
            Self::Error => "error",
            Self::Fail => "fail",
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Cell {
    mark: Mark,
    /// The number of the cause to which it leads, from 1.
    cause: Option<usize>,
}

pub fn of(results: &Results, causes: &[Cause]) -> Value {
    let judged = results.all().filter(|(_, result)| Mark::of(result) != Mark::Skip);
    let judged: IndexSet<&str> = judged.map(|(_, result)| topic(result.check)).collect();
    let topics: IndexSet<&str> =
        results.checks.iter().map(|check| topic(check.id.as_str())).filter(|t| judged.contains(t)).collect();
    let numbers = cause_numbers(causes);
    let mut rows: IndexMap<_, Vec<&str>> = IndexMap::new();
    for host in &results.hosts {
        let roles = host.node.map(|index| &results.snapshot.plan.nodes[index].roles);
        let apart = (results.hosts.len() <= FEW_HOSTS || host.node.is_none()).then_some(&host.name);
        rows.entry((cells(host, &topics, &numbers), roles, apart)).or_default().push(&host.name);
    }
    rows.retain(|(cells, roles, _), _| roles.is_some() || cells.iter().any(|cell| cell.mark != Mark::Skip));
    if results.hosts.len() > FEW_HOSTS {
        rows.sort_by_cached_key(|(cells, ..), hosts| Reverse((cells.iter().map(|cell| cell.mark).max(), hosts.len())));
    }
    let rows = rows.iter().map(|((cells, roles, _), hosts)| {
        context! {
            label => names::counted_list(hosts, if hosts.len() <= 3 { 3 } else { 1 }),
            hosts => hosts.join(" "),
            roles => sanitize::line(roles.map(|roles| roles.join(", ")).unwrap_or_default()),
            cells => list(cells.iter().map(|cell| context! { mark => cell.mark.name(), cause => cell.cause.unwrap_or(0) })),
        }
    });
    context! { topics => list(topics.iter().copied()), rows => list(rows) }
}

/// The gravest cause of each result, by host and check.
fn cause_numbers<'a>(causes: &'a [Cause]) -> HashMap<(&'a str, &'a str), usize> {
    let mut numbers = HashMap::new();
    for (cause, number) in causes.iter().zip(1..) {
        for member in &cause.members {
            numbers.entry((member.host.name.as_str(), member.result.check)).or_insert(number);
        }
    }
    numbers
}

fn cells(host: &HostResults, topics: &IndexSet<&str>, numbers: &HashMap<(&str, &str), usize>) -> Vec<Cell> {
    let mut cells = vec![Cell::default(); topics.len()];
    for result in &host.results {
        let Some(column) = topics.get_index_of(topic(result.check)) else { continue };
        let mark = Mark::of(result);
        if mark > cells[column].mark {
            let cause = numbers.get(&(host.name.as_str(), result.blocked_by.unwrap_or(result.check))).copied();
            cells[column] = Cell { mark, cause };
        }
    }
    cells
}
