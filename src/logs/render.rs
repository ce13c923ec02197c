//! A diagnosis as plain text.

use std::io::{self, Write};

use super::catalogue::Level;
use super::confirm::command;
use super::excerpt::{excerpt, printable};
use super::tally::MOST_HOSTS;
use super::{Diagnosis, FoundSymptom};
use crate::util::humanize::{counted, some_of};

const WIDTH: usize = 80;
const CAUSES_IN_FULL: usize = 6;
const HOSTS_SHOWN: usize = 12;

pub fn render(diagnosis: &Diagnosis, out: &mut dyn Write) -> io::Result<()> {
    let Diagnosis { lines, installer, causes, harmless, first_failure, passed_over } = diagnosis;
    let lines = counted(*lines as usize, "line");
    if causes.is_empty() {
        writeln!(out, "No match: no known cause of failure in {lines}.")?;
        if let Some(failure) = first_failure {
            writeln!(out, "The first failure:")?;
            evidence(failure, out)?;
        }
        writeln!(out, "If the install failed, check the nodes themselves: gapcheck check -i INVENTORY")?;
    } else {
        writeln!(out, "{} in {lines}:", counted(causes.len(), "likely cause"))?;
    }
    for (rank, cause) in (1..).zip(causes) {
        let doubt = match cause.symptom.level {
            Level::Warning => " (only a warning)",
            Level::Vague => " (vague: it has many causes)",
            _ => "",
        };
        writeln!(out, "\n{rank}. {}{doubt}", cause.symptom.title)?;
        evidence(cause, out)?;
        if rank <= CAUSES_IN_FULL {
            wrapped(&cause.symptom.why, out)?;
        }
        writeln!(out, "   confirm: {}", command(cause.symptom, *installer))?;
    }
    for finding in harmless {
        writeln!(out, "\n{}: harmless (line {})", finding.symptom.title, finding.matched.first.line)?;
        wrapped(&finding.symptom.why, out)?;
    }
    if let Some((count, first)) = passed_over {
        let count = counted(*count as usize, "message");
        writeln!(out, "\nPassed over {count}, from line {first} on, that the installer ignored or got past.")?;
    }
    Ok(())
}

fn evidence(FoundSymptom { matched, .. }: &FoundSymptom, out: &mut dyn Write) -> io::Result<()> {
    let more = if matched.lines > 1 { format!(" and {} more", matched.lines - 1) } else { String::new() };
    writeln!(out, "   line {}{more}: {}", matched.first.line, excerpt(&matched.statement, matched.anchor))?;
    if matched.hosts.is_empty() {
        return Ok(());
    }
    let capped = if matched.hosts.len() == MOST_HOSTS { " at least" } else { "" };
    writeln!(out, "   hosts: {}{capped}", some_of(matched.hosts.iter().map(|host| printable(host)), HOSTS_SHOWN))
}

fn wrapped(text: &str, out: &mut dyn Write) -> io::Result<()> {
    let options = textwrap::Options::new(WIDTH).initial_indent("   ").subsequent_indent("   ");
    let options = options
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    writeln!(out, "{}", textwrap::fill(text, options))
}
