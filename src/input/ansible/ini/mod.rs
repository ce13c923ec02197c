//! INI inventories. No message quotes a line, because any line may hold a password.

pub mod words;

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use regex::Regex;
use words::Word;

use super::graph::{Graph, GroupId};
use super::{address, literal};
use crate::input::lints::Spot;
use crate::input::notes::{Fault, Remark, Remarks};
use crate::input::text::{Decoded, is_invisible, is_odd_space, odd_character_remark};
use crate::input::value::{Map, Value};
use crate::input::{compiled, lints};
use crate::util::suggest::did_you_mean;

static HEADER: LazyLock<Regex> = LazyLock::new(|| compiled(r"^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$"));
static CHILD: LazyLock<Regex> = LazyLock::new(|| compiled(r"^([^:\]\s]+)\s*(?:#.*)?$"));

/// Besides `\n`, Python ends a line at each of these.
const RARE_LINE_ENDS: [char; 8] = ['\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Hosts,
    Children,
    Vars,
}

/// A group that has been used and not yet declared. Without parents, it was used by a `:vars` section.
struct Undeclared {
    line: usize,
    parents: Vec<GroupId>,
}

struct Parser<'a> {
    graph: &'a mut Graph,
    file: &'a Decoded,
    line: usize,
    group: GroupId,
    section: Section,
    undeclared: IndexMap<String, Undeclared>,
    remarks: Remarks,
}

/// Adds a file to the graph. As in Ansible, what stands above a bad line stays.
pub fn parse(file: &Decoded, graph: &mut Graph) -> Result<Remarks, Fault> {
    let group = graph.add_group("ungrouped").map_err(|error| Fault::new(0, error))?;
    let (undeclared, remarks) = (IndexMap::new(), file.remarks_on_marks());
    let mut parser = Parser { graph, file, line: 0, group, section: Section::Hosts, undeclared, remarks };
    for line in file.text.lines() {
        parser.line += 1;
        for part in line.split(RARE_LINE_ENDS) {
            parser.read_line(part).map_err(|error| Fault::new(parser.line, error))?;
        }
    }
    parser.finish()
}

impl Parser<'_> {
    fn remark(&mut self, remark: impl Into<Option<Remark>>) {
        self.remarks.extend(remark.into().map(|remark| (self.line, remark)));
    }

    fn read_line(&mut self, line: &str) -> Result<()> {
        let line = line.trim();
        if line.is_empty() || line.starts_with(['#', ';']) {
            return Ok(());
        }
        // In a value of a :vars section, or in a comment, such a character does no harm.
        let structure = line.split(if self.section == Section::Vars { &['#', '='][..] } else { &['#', '"', '\''] });
        if let Some(invisible) = structure.take(1).flat_map(str::chars).find(|c| is_invisible(*c)) {
            self.remark(odd_character_remark(invisible));
            return self.read_line(&line.replace(is_invisible, ""));
        }
        if let Some(header) = line.starts_with('[').then(|| HEADER.captures(line)).flatten() {
            self.check_encoding(&header[1]);
            return self.start_section(&header[1], header.get(2).map_or("hosts", |kind| kind.as_str()));
        }
        let is_bad_header = line.starts_with('[') && line.ends_with(']');
        ensure!(!is_bad_header, "a section header must be [group], [group:vars] or [group:children], without spaces");
        match self.section {
            Section::Hosts => self.read_hosts(line),
            Section::Children => self.read_child(line),
            Section::Vars => self.read_variable(line),
        }
    }

    /// Ansible lets bytes that are not UTF-8 pass in a comment.
    fn check_encoding(&mut self, kept: &str) {
        if !kept.is_ascii() && self.file.legacy_lines.contains(&self.line) {
            self.remark(self.file.legacy_remark("garbles this name or value"));
        }
    }

    fn start_section(&mut self, name: &str, kind: &str) -> Result<()> {
        self.section = match kind {
            "hosts" => Section::Hosts,
            "children" => Section::Children,
            "vars" => Section::Vars,
            _ => bail!("section [{name}:{kind}] has an unknown type{}", did_you_mean(kind, ["vars", "children"])),
        };
        let name = self.graph.safe_name(name);
        if self.section == Section::Vars && !self.graph.groups.contains_key(name.as_str()) {
            self.undeclared.entry(name.clone()).or_insert(Undeclared { line: self.line, parents: Vec::new() });
        }
        self.group = self.graph.add_group(&name)?;
        if self.section != Section::Vars
            && let Some(awaited) = self.undeclared.swap_remove(&name)
        {
            awaited.parents.into_iter().try_for_each(|parent| self.graph.add_child(parent, self.group))?;
        }
        Ok(())
    }

    fn read_child(&mut self, line: &str) -> Result<()> {
        let child = CHILD.captures(line).context("a :children section takes one group name on each line")?;
        let name = &child[1];
        self.check_encoding(name);
        if let Some(child) = self.graph.groups.get_index_of(name) {
            return self.graph.add_child(self.group, child);
        }
        let awaited = self.undeclared.entry(name.into()).or_insert(Undeclared { line: self.line, parents: Vec::new() });
        awaited.parents.push(self.group);
        Ok(())
    }

    fn read_variable(&mut self, line: &str) -> Result<()> {
        let (name, written) = line.split_once('=').context("a :vars section takes name=value on each line")?;
        let (name, written) = (name.trim(), written.trim());
        let value = self.read_value(name, written, Spot::VarsSection)?;
        self.graph.set_group_var(self.group, &name.into(), &value)
    }

    fn read_value(&mut self, name: &str, written: &str, spot: Spot) -> Result<Value> {
        let value = literal::parse(written)?;
        self.check_encoding(value.as_str().unwrap_or(name));
        self.remark(lints::in_value(name, written, &value, spot));
        if self.file.is_secret {
            value.remember_secrets(name);
        }
        Ok(value)
    }

    /// Splits at full-width and no-break spaces too, unless that would tear a value apart.
    fn split_as_meant(&mut self, line: &str) -> Result<Vec<Word>> {
        let as_ansible = words::split(line, words::is_separator)?;
        let Some(odd) = line.chars().find(|c| is_odd_space(*c)) else { return Ok(as_ansible) };
        let as_meant = words::split(line, char::is_whitespace)?;
        let is_sound = as_meant.iter().skip(1).all(|word| word.text.contains('='));
        let spoils_name = as_ansible.first().is_some_and(|name| name.text.contains(is_odd_space));
        if as_meant == as_ansible || !(is_sound || spoils_name) {
            return Ok(as_ansible);
        }
        self.remark(odd_character_remark(odd));
        Ok(as_meant)
    }

    fn read_hosts(&mut self, line: &str) -> Result<()> {
        let words = self.split_as_meant(line)?;
        let Some((Word { text: entry, .. }, assignments)) = words.split_first() else { return Ok(()) };
        ensure!(entry != "---", "\"---\" starts YAML, but Ansible reads this file as INI; name it *.yml");
        ensure!(!entry.ends_with(':'), "a host's name ends in \":\"; if this is YAML, name the file *.yml");
        let (names, port) = address::expand(entry)?;
        self.check_encoding(entry);
        self.remark(lints::in_host(entry, &names));

        let mut vars = Map::with_capacity(assignments.len());
        for (index, word) in assignments.iter().enumerate() {
            let Some((name, written)) = word.text.split_once('=') else { bail!(stray_word(&word.text, index + 2)) };
            if word.cut_at_hash {
                self.remark(lints::cut_at_hash(name));
            } else if word.lost_backslash {
                self.remark(lints::lost_backslash(name));
            }
            vars.insert(name.into(), self.read_value(name, written, Spot::HostLine)?);
        }
        let vars = Arc::new(vars);
        for name in names {
            let host = self.graph.add_host(&name, self.group, port)?;
            self.graph.set_host_vars(host, &vars)?;
        }
        Ok(())
    }

    fn finish(self) -> Result<Remarks, Fault> {
        let Some((name, used)) = self.undeclared.iter().min_by_key(|(_, used)| used.line) else {
            return Ok(self.remarks);
        };
        let declared = self.graph.groups.keys().map(|name| &**name).filter(|name| !self.undeclared.contains_key(*name));
        let hint = did_you_mean(name, declared);
        let cause = match used.parents.first().map(|parent| self.graph.group_name(*parent)) {
            None => format!("[{name}:vars] is for a group that is not declared{hint}"),
            Some(parent) if name.contains('=') => format!("[{parent}:children] holds a variable, not a group"),
            Some(parent) => format!("[{parent}:children] names the group \"{name}\", which is not declared{hint}"),
        };
        Err(Fault::new(used.line, cause))
    }
}

fn stray_word(word: &str, position: usize) -> String {
    let hint = if word.starts_with(';') {
        "\";\" starts a comment only at the start of a line, so use \"#\""
    } else if word.contains('＝') {
        "it has a full-width \"＝\""
    } else {
        "quote a value that has spaces, and put none around \"=\""
    };
    format!("word {position} of the host line is not name=value: {hint}")
}
