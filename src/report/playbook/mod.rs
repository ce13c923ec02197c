//! An Ansible playbook of the safe repairs.
//!
//! Its tasks are fixed text. What comes from a node or an inventory appears only as `!unsafe` data, as an escaped host
//! name, or in a comment.

mod repair;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};

use indexmap::IndexMap;
use repair::Repair;

use super::causes::{Cause, Member, Severity};
use super::recheck::is_plain;
use super::{causes, names};
use crate::model::{Id, Message, Status, msg};
use crate::results::{CheckResult, HostResults, Results, Verdict};

/// Ansible cannot work on a host where one of these fails.
const NEEDED_BY_ANSIBLE: [Id; 4] = [Id::SshConnect, Id::SudoNoprompt, Id::SudoTty, Id::OsPython];

const NOTHING_TO_REPAIR: &str = "\
- name: Nothing that gapcheck found can be repaired safely
  hosts: all:!all
  gather_facts: false
  tasks: []
";
const PLAY_SETTINGS: &str = "  become: true
  gather_facts: false
  environment:
    PATH: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  vars:
    repair: \"{{ repairs | selectattr('hosts', 'contains', inventory_hostname) | first | default({}) }}\"
    repairs:
";

/// The inventory name of a host on which Ansible can become root.
fn reachable_name<'a>(results: &Results<'a>, host: &HostResults) -> Option<&'a str> {
    let (index, snapshot) = (host.node?, results.snapshot);
    let is_barred = |result: &CheckResult| {
        result.verdict.status == Status::Fail && NEEDED_BY_ANSIBLE.map(Id::as_str).contains(&result.check)
    };
    let name = &snapshot.plan.nodes[index].name;
    // A name that had to be masked or escaped for the reports stays out of this one.
    (snapshot.nodes[index].as_ref()?.access.is_root() && !host.results.iter().any(is_barred) && *name == host.name)
        .then_some(name)
}

fn repairs_of(verdict: &Verdict) -> impl Iterator<Item = Repair> {
    let is_due = matches!(verdict.status, Status::Fail | Status::Warn | Status::Error);
    verdict.fixes.iter().filter(move |_| is_due).filter_map(Repair::of)
}

/// Each distinct set of repairs, with the hosts that get it.
fn assignments<'a>(results: &Results<'a>) -> IndexMap<BTreeSet<Repair>, Vec<&'a str>> {
    let mut assignments: IndexMap<_, Vec<&str>> = IndexMap::new();
    for host in &results.hosts {
        let repairs: BTreeSet<Repair> = host.results.iter().flat_map(|result| repairs_of(&result.verdict)).collect();
        if let Some(name) = reachable_name(results, host).filter(|_| !repairs.is_empty()) {
            assignments.entry(repairs).or_default().push(name);
        }
    }
    assignments
}

pub fn repaired_hosts(results: &Results) -> usize {
    assignments(results).values().map(Vec::len).sum()
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let assignments = assignments(results);
    let head = msg!(
        "Repairs for what gapcheck found. Read them first; --check --diff shows what would change.\n\
         Run this with the inventory and the login flags of the check. A second run changes nothing,\n\
         and a file that is edited gets a backup beside it."
    );
    comment("", &head.render(results.language), out)?;
    describe(results, &assignments.values().flatten().copied().collect(), out)?;
    writeln!(out, "---")?;
    if assignments.is_empty() {
        return write!(out, "{NOTHING_TO_REPAIR}");
    }
    // One play, because Ansible runs no further play once every host of one has failed.
    writeln!(out, "- name: Repair what gapcheck found\n  hosts:")?;
    assignments.values().flatten().try_for_each(|name| writeln!(out, "    - {}", quoted(&host_pattern(name))))?;
    write!(out, "{PLAY_SETTINGS}")?;
    for (repairs, hosts) in &assignments {
        write_assignment(&Vec::from_iter(repairs), hosts, out)?;
    }
    write!(out, "\n  tasks:")?;
    for kind in assignments.keys().flatten().map(|repair| repair.kind).collect::<BTreeSet<_>>() {
        writeln!(out)?;
        kind.parts().1.lines().try_for_each(|line| writeln!(out, "{}", format!("    {line}").trim_end()))?;
    }
    Ok(())
}

/// The tag goes on flat lists and maps: on a lone "1", Ansible 2.19 gives a number, and older ones lose what is nested.
fn write_assignment(repairs: &[&Repair], hosts: &[&str], out: &mut dyn Write) -> io::Result<()> {
    let rows: Vec<String> =
        hosts.chunks(6).map(|row| Vec::from_iter(row.iter().map(|name| quoted(name))).join(", ")).collect();
    writeln!(out, "      - hosts: !unsafe [{}]", rows.join(",\n          "))?;
    for of_kind in repairs.chunk_by(|one, next| one.kind == next.kind) {
        let (variable, _) = of_kind[0].kind.parts();
        writeln!(out, "        {variable}:{}", if of_kind[0].fields.is_empty() { " true" } else { "" })?;
        for Repair { fields, .. } in of_kind.iter().filter(|repair| !repair.fields.is_empty()) {
            let fields: Vec<String> = fields.iter().map(|(name, value)| format!("{name}: {}", quoted(value))).collect();
            writeln!(out, "          - !unsafe {{{}}}", fields.join(", "))?;
        }
    }
    Ok(())
}

/// Lists what the play repairs, then what it leaves to the user.
fn describe(results: &Results, in_play: &HashSet<&str>, out: &mut dyn Write) -> io::Result<()> {
    let (mut repaired, mut left) = (Vec::new(), Vec::new());
    let is_repaired =
        |member: &Member| in_play.contains(member.host.name.as_str()) && repairs_of(&member.verdict).next().is_some();
    for cause in causes::find(results).into_iter().filter(|cause| cause.severity != Severity::Unverified) {
        let (done, undone) = cause.members.iter().cloned().partition(is_repaired);
        repaired.push(Cause { members: done, ..cause.clone() });
        repaired.extend(cause.effects.iter().filter(|effect| effect.members.iter().all(is_repaired)).cloned());
        left.push(Cause { members: undone, ..cause });
    }
    for (heading, mut causes, with_remedy) in
        [(msg!("Repaired here, wholly or in part:"), repaired, false), (msg!("Left to you:"), left, true)]
    {
        causes.retain(|cause| !cause.members.is_empty());
        if !causes.is_empty() {
            writeln!(out, "#\n# {}", results.say(heading))?;
        }
        causes.iter().try_for_each(|cause| describe_cause(results, cause, with_remedy, out))?;
    }
    Ok(())
}

fn describe_cause(results: &Results, cause: &Cause, with_remedy: bool, out: &mut dyn Write) -> io::Result<()> {
    let say = |message: Message| message.render(results.language);
    let place = msg!(
        "{checks} on {hosts}",
        checks = Message::some_of(&cause.checks, 3),
        hosts = names::list(&cause.hosts(), 12)
    );
    comment("  ", &format!("{} {}: {}", say(cause.severity.label()), say(place), cause.headline()), out)?;
    if !with_remedy {
        return Ok(());
    }
    if cause.members.iter().any(|member| repairs_of(&member.verdict).next().is_some()) {
        comment("    ", &say(msg!("Once Ansible can work there, a new playbook will repair this.")), out)?;
    }
    for (remedy, hosts) in cause.remedies() {
        if hosts.len() < cause.hosts().len() {
            comment("    ", &say(msg!("For {hosts}:", hosts = names::list(&hosts, usize::MAX))), out)?;
        }
        comment("      ", remedy, out)?;
    }
    Ok(())
}

/// YAML 1.1 ends a line, and so a comment, at more characters than most formats do.
fn comment(indent: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    let ends_line =
        |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}');
    text.split(ends_line).try_for_each(|line| writeln!(out, "{}", format!("# {indent}{line}").trim_end()))
}

fn quoted(text: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        _ => code_point(c),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

/// An escape that both YAML and Python's regular expressions read.
fn code_point(c: char) -> String {
    match u32::from(c) {
        code @ ..=0xFF => format!("\\x{code:02x}"),
        code => format!("\\U{code:08x}"),
    }
}

/// Ansible takes a host's exact name for that host. A name with a character that means something in a pattern or a
/// template is spelt as a regular expression in which none is left.
fn host_pattern(name: &str) -> String {
    if is_plain(name) {
        return name.to_owned();
    }
    let escaped = |c: char| if c.is_ascii_alphanumeric() { c.to_string() } else { code_point(c) };
    format!("~^{}$", name.chars().map(escaped).collect::<String>())
}
