//! Hosts by topics. Hosts with the same results share a row, which keeps a large fleet on a page.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use crate::model::selection::topic;
use crate::model::{Message, msg};
use crate::model::{Reason, Status};
use crate::report::causes::Cause;
use crate::results::{CheckResult, HostResults, Results};

/// Up to this many hosts, each has a row of its own.
const FEW_HOSTS: usize = 16;

/// From the least to the most worth showing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mark {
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

    pub fn label(self) -> Message {
        match self {
            Self::Skip => Message::verbatim("-"),
            Self::Pass => msg!("ok"),
            Self::Blocked => msg!("blocked"),
            Self::Warn => msg!("warn"),
            Self::Error => msg!("ERROR"),
            Self::Fail => msg!("FAIL"),
        }
    }

    pub fn name(self) -> &'static str {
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
pub struct Cell {
    pub mark: Mark,
    /// The number of the cause to which it leads, from 1.
    pub cause: Option<usize>,
}

pub struct Grid<'a> {
    pub topics: Vec<&'a str>,
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub hosts: Vec<&'a str>,
    pub roles: &'a [String],
    /// One for each topic.
    pub cells: Vec<Cell>,
}

pub fn of<'a>(results: &'a Results, causes: &[Cause]) -> Grid<'a> {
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
    let rows = rows.into_iter().map(|((cells, roles, _), hosts)| Row {
        hosts,
        roles: roles.map_or(&[], Vec::as_slice),
        cells,
    });
    Grid { topics: Vec::from_iter(topics), rows: rows.collect() }
}

/// The gravest cause of each result, by host and check.
fn cause_numbers<'a>(causes: &'a [Cause]) -> HashMap<(&'a str, &'a str), usize> {
    let mut numbers = HashMap::new();
    for (cause, number) in causes.iter().zip(1..) {
        for member in cause.all_members() {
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
