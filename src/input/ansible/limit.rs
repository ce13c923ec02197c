//! The `--limit` language.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, anyhow, ensure};
use regex::Regex;

use super::address;
use super::graph::{ALL, Graph, HostId};
use crate::input::{Patterns, compiled, text};
use crate::util::suggest::did_you_mean;

static TERM: LazyLock<Regex> = LazyLock::new(|| compiled(r"(?:[^\s:\[\]]|\[[^\]]*\])+"));
static SUBSCRIPT: LazyLock<Regex> = LazyLock::new(|| compiled(r"^(.+)\[(?:(-?[0-9]+)|([0-9]+)[:-]([0-9]*))\]$"));

pub struct Selection {
    pub hosts: BTreeSet<HostId>,
    /// A message for each term that names neither a host nor a group.
    pub unmatched: Vec<String>,
}

/// The names that `--limit` and `--adding` select, where they are given. A term that matches nothing is an error.
pub fn of_flags(graph: &Graph, patterns: Patterns) -> Result<[Option<HashSet<String>>; 2]> {
    let names = |flag: &str, pattern: &str| {
        let reworded = |problem: String| anyhow!(problem.replacen("--limit", flag, 1));
        let selection = select(graph, pattern).map_err(|error| reworded(format!("{error:#}")))?;
        selection.unmatched.into_iter().next().map(reworded).map_or(Ok(()), Err)?;
        ensure!(!selection.hosts.is_empty(), "{flag} \"{pattern}\" leaves no host");
        Ok(graph.host_names(selection.hosts).into_iter().map(String::from).collect())
    };
    let of = |flag, pattern: Option<&str>| pattern.map(|pattern| names(flag, pattern)).transpose();
    Ok([of("--limit", patterns.limit)?, of("--adding", patterns.adding)?])
}

/// As `of_flags`, for the hosts of another kind of input, each with its groups.
pub fn select_among<'a>(
    hosts: impl Iterator<Item = (&'a str, &'a [Arc<str>])>,
    patterns: Patterns,
) -> Result<[Option<HashSet<String>>; 2]> {
    let mut graph = Graph::default();
    for (name, groups) in hosts {
        graph.add_host(name, ALL, None)?;
        for group in groups.iter().filter(|group| !group.is_empty()) {
            let group = graph.add_group(group)?;
            graph.add_host(name, group, None)?;
        }
    }
    of_flags(&graph, patterns)
}

pub fn select(graph: &Graph, limit: &str) -> Result<Selection> {
    let terms = terms(limit)?;
    let mut selection = Selection { hosts: BTreeSet::new(), unmatched: Vec::new() };
    if terms.is_empty() {
        selection.unmatched.push(format!("--limit \"{limit}\" names no host or group"));
    }
    let (mut filters, plain): (Vec<_>, Vec<_>) = terms.iter().partition(|term| term.starts_with(['&', '!']));
    if plain.is_empty() {
        selection.hosts.extend(graph.members(ALL));
    }
    for term in plain {
        match graph.hosts.get_index_of(term.as_str()) {
            Some(host) => selection.hosts.extend([host]),
            None => selection.hosts.extend(matches(graph, term, &mut selection.unmatched)?),
        }
    }
    filters.sort_by_key(|term| term.starts_with('!'));
    for term in filters {
        let named = BTreeSet::from_iter(matches(graph, &term[1..], &mut selection.unmatched)?);
        selection.hosts.retain(|host| named.contains(host) == term.starts_with('&'));
    }
    Ok(selection)
}

fn terms(limit: &str) -> Result<Vec<String>> {
    let written: Vec<_> = if limit.contains(',') || address::split_port(limit).is_some() {
        limit.split(',').map(str::trim).collect()
    } else {
        TERM.find_iter(limit).map(|term| term.as_str()).collect()
    };
    let mut terms = Vec::new();
    for term in written {
        match term.strip_prefix('@') {
            Some(path) => {
                let file = text::read_decoded(Path::new(path))?;
                terms.extend(file.text.lines().map(|line| line.trim().to_owned()));
            }
            None => terms.push(term.to_owned()),
        }
    }
    terms.retain(|term| !term.is_empty());
    Ok(terms)
}

fn matches(graph: &Graph, term: &str, unmatched: &mut Vec<String>) -> Result<Vec<HostId>> {
    let subscript = SUBSCRIPT.captures(term).filter(|_| !term.starts_with('~'));
    let name = subscript.as_ref().and_then(|parts| parts.get(1)).map_or(term, |name| name.as_str());
    let Some(hosts) = enumerate(graph, name)? else {
        // Suggestions cost a pass over all names, and a file of terms can be long.
        let known = graph.groups.keys().chain(graph.hosts.keys()).filter(|_| unmatched.len() < 3);
        let hint = did_you_mean(name, known.map(|name| &**name));
        unmatched.push(format!("--limit: \"{term}\" matches no host or group{hint}"));
        return Ok(Vec::new());
    };
    let Some(parts) = subscript.filter(|_| !hosts.is_empty()) else { return Ok(hosts) };
    let number = |index| parts.get(index).and_then(|digits| digits.as_str().parse::<isize>().ok());
    let single = match (number(3), number(4)) {
        // Ansible takes an end of 0 for no end at all, and gives the one host at the start.
        (Some(start), Some(0)) => Some(start),
        (Some(start), end) => {
            let taken = hosts.iter().take(end.map_or(hosts.len(), |end| end.unsigned_abs() + 1));
            let slice: Vec<_> = taken.skip(start.unsigned_abs()).copied().collect();
            unmatched.extend(slice.is_empty().then(|| format!("--limit: \"{term}\" matches no host")));
            return Ok(slice);
        }
        (None, _) => number(2),
    };
    let index = single.and_then(|at| if at < 0 { hosts.len().checked_add_signed(at) } else { Some(at.unsigned_abs()) });
    let host = index.and_then(|index| hosts.get(index));
    Ok(vec![*host.with_context(|| format!("--limit: \"{term}\" is past the end of {} hosts", hosts.len()))?])
}

/// `None` when nothing has such a name; a group that is empty gives an empty list.
fn enumerate(graph: &Graph, name: &str) -> Result<Option<Vec<HostId>>> {
    let (groups, hosts): (Vec<_>, Vec<_>) = if name.starts_with('~') || name.contains(['*', '?', '[']) {
        let source = name.strip_prefix('~').map_or_else(|| wildcard_to_regex(name), String::from);
        let regex =
            Regex::new(&format!("^(?:{source})")).with_context(|| format!("--limit: cannot read \"{name}\""))?;
        (
            (0..graph.groups.len()).filter(|group| regex.is_match(graph.group_name(*group))).collect(),
            (0..graph.hosts.len()).filter(|host| regex.is_match(graph.host_name(*host))).collect(),
        )
    } else {
        let group = graph.groups.get_index_of(name);
        let host = graph.hosts.get_index_of(name).filter(|_| group.is_none() || name.contains('.'));
        (group.into_iter().collect(), host.into_iter().collect())
    };
    let is_known = !groups.is_empty() || !hosts.is_empty();
    Ok(is_known.then(|| groups.into_iter().flat_map(|group| graph.members(group)).chain(hosts).collect()))
}

/// Python's `fnmatch`.
fn wildcard_to_regex(wildcard: &str) -> String {
    let (mut chars, mut regex) = (wildcard.chars(), String::new());
    while let Some(c) = chars.next() {
        match (c, chars.as_str().split_once(']')) {
            ('*', _) => regex += ".*",
            ('?', _) => regex += ".",
            ('[', Some((class, rest))) if !matches!(class, "" | "!") => {
                let (open, members) = class.strip_prefix('!').map_or(("[", class), |members| ("[^", members));
                regex += &format!("{open}{}]", members.split('-').map(regex::escape).collect::<Vec<_>>().join("-"));
                chars = rest.chars();
            }
            _ => regex += &regex::escape(c.encode_utf8(&mut [0; 4])),
        }
    }
    regex + "$"
}
