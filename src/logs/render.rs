//! A diagnosis as plain text.

use std::io::{self, Write};

use super::catalogue::Level;
use super::confirm::command;
use super::excerpt::{excerpt, printable};
use super::tally::MOST_HOSTS;
use super::{Diagnosis, FoundSymptom};
use crate::model::{Language, Message, msg, plural};
use crate::util::wrap;

const WIDTH: usize = 80;
const CAUSES_IN_FULL: usize = 6;
const HOSTS_SHOWN: usize = 12;

pub fn render(diagnosis: &Diagnosis, language: Language, out: &mut dyn Write) -> io::Result<()> {
    let Diagnosis { lines, installer, causes, harmless, first_failure, passed_over } = diagnosis;
    let say = |message: Message| message.render(language);
    let why = |found: &FoundSymptom| wrap::fill(language.exactly(found.symptom.why.trim_end()), WIDTH, "   ", "   ");
    let lines = plural!(*lines, "{count} line", "{count} lines");
    if causes.is_empty() {
        writeln!(out, "{}", say(msg!("No match: no known cause of failure in {lines}.", lines)))?;
        if let Some(failure) = first_failure {
            writeln!(out, "{}\n{}", say(msg!("The first failure:")), say(evidence(failure)))?;
        }
        writeln!(
            out,
            "{}",
            say(msg!("If the install failed, check the nodes themselves: gapcheck check -i INVENTORY"))
        )?;
    } else {
        writeln!(
            out,
            "{}",
            say(plural!(causes.len(), "{count} likely cause in {lines}:", "{count} likely causes in {lines}:", lines))
        )?;
    }
    for (rank, cause) in (1..).zip(causes) {
        let title = language.exactly(&cause.symptom.title);
        let title = match cause.symptom.level {
            Level::Warning => msg!("{title} (only a warning)", title),
            Level::Vague => msg!("{title} (vague: it has many causes)", title),
            _ => Message::verbatim(title),
        };
        writeln!(out, "\n{rank}. {}\n{}", say(title), say(evidence(cause)))?;
        if rank <= CAUSES_IN_FULL {
            writeln!(out, "{}", why(cause))?;
        }
        writeln!(out, "   {}", say(msg!("confirm: {command}", command = command(cause.symptom, *installer))))?;
    }
    for found in harmless {
        let (title, line) = (language.exactly(&found.symptom.title), found.matched.first.line);
        writeln!(out, "\n{}\n{}", say(msg!("{title}: harmless (line {line})", title, line)), why(found))?;
    }
    if let Some((count, first)) = passed_over {
        let messages = plural!(*count, "{count} message", "{count} messages");
        writeln!(
            out,
            "\n{}",
            say(msg!(
                "Passed over {messages}, from line {first} on, that the installer ignored or got past.",
                messages,
                first
            ))
        )?;
    }
    Ok(())
}

fn evidence(FoundSymptom { matched, .. }: &FoundSymptom) -> Message {
    let (line, text) = (matched.first.line, excerpt(&matched.statement, matched.anchor));
    let place = match matched.lines.saturating_sub(1) {
        0 => msg!("   line {line}: {text}", line, text),
        more => msg!("   line {line} and {more} more: {text}", line, more, text),
    };
    let hosts = Message::some_of(matched.hosts.iter().map(|host| printable(host)), HOSTS_SHOWN);
    match matched.hosts.len() {
        0 => place,
        MOST_HOSTS => msg!("{place}\n   hosts: {hosts} at least", place, hosts),
        _ => msg!("{place}\n   hosts: {hosts}", place, hosts),
    }
}
