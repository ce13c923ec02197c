//! The terminal report: each cause in full, and then a last screen that is enough to act on.

mod overview;
pub(super) mod remedy;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

use super::causes::{self, Cause, Severity};
use super::names;
use super::screen::{BAD, COMMAND, DOUBTFUL, GOOD, STRONG, Screen};
use super::summary::Summary;
use crate::model::{Message, ToMessage, msg};
use crate::results::Results;

const HOSTS_SHOWN: usize = 12;
const VARIANTS_SHOWN: usize = 5;
const EVIDENCE_LINES: usize = 8;
const EVIDENCE_CHARS: usize = 400;

/// Something for the user to do next: a sentence, and the command if there is one.
pub struct Step {
    pub advice: Message,
    pub command: Option<String>,
}

pub fn write(results: &Results, steps: &[Step], screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let causes = causes::find(results);
    let summary = Summary::of(results, &causes);
    let style = if summary.is_good {
        GOOD
    } else if results.is_ready() {
        DOUBTFUL
    } else {
        BAD
    };
    let colon = results.language.exactly(": ");
    let verdict =
        format!("{}{colon}{}", screen.paint(style, &results.say(&summary.verdict)), results.say(&summary.findings));
    let mut printer = Printer { results, screen, out };
    if !causes.is_empty() {
        printer.paragraph(&verdict)?;
        causes.iter().zip(1..).try_for_each(|(cause, number)| printer.cause(cause, number))?;
        writeln!(printer.out)?;
        printer.overview(&causes)?;
    }
    printer.paragraph(&verdict)?;
    printer.paragraph(&results.say(&summary.extent))?;
    for (label, text) in &summary.gaps {
        let label = results.say(label);
        let gap = if label.ends_with('：') { "" } else { " " };
        printer.paragraph(&format!("{}{gap}{}", screen.paint(STRONG, &label), results.say(text)))?;
    }
    if !steps.is_empty() {
        writeln!(printer.out)?;
    }
    for Step { advice, command } in steps {
        printer.paragraph(&results.say(advice))?;
        command.iter().try_for_each(|command| writeln!(printer.out, "  {}", screen.paint(COMMAND, command)))?;
    }
    Ok(())
}

struct Printer<'a> {
    results: &'a Results<'a>,
    screen: Screen,
    out: &'a mut dyn Write,
}

impl Printer<'_> {
    fn paragraph(&mut self, text: &str) -> io::Result<()> {
        self.screen.write(self.out, "", "  ", text)
    }

    fn detail(&mut self, text: impl ToMessage) -> io::Result<()> {
        self.screen.write(self.out, "  ", "    ", &self.results.say(text))
    }

    fn label(&self, severity: Severity) -> String {
        let style = if severity <= Severity::Error { BAD } else { DOUBTFUL };
        self.screen.paint(style, &self.results.say(severity.label()))
    }

    fn cause(&mut self, cause: &Cause, number: usize) -> io::Result<()> {
        let place = cause.heading(HOSTS_SHOWN);
        let heading = format!(
            "{} {}  [{number}]",
            self.label(cause.severity),
            self.screen.paint(STRONG, &self.results.say(place))
        );
        writeln!(self.out)?;
        self.screen.write(self.out, "", "     ", &heading)?;
        self.message(cause)?;
        self.evidence(cause)?;
        for effect in &cause.effects {
            self.detail(effect.as_effect(3))?;
        }
        if !cause.blocked.is_empty() {
            let (count, checks) = (names::checks(cause.blocked.len()), Message::some_of(&cause.blocked, 3));
            self.detail(msg!("It blocks {count}: {checks}.", count, checks))?;
        }
        self.remedies(cause)
    }

    fn message(&mut self, cause: &Cause) -> io::Result<()> {
        if let Some(message) = &cause.message {
            return self.screen.write(self.out, "  ", "  ", message);
        }
        let messages = cause.variants(|verdict| Some(&verdict.message));
        for (message, hosts) in messages.iter().take(VARIANTS_SHOWN) {
            self.screen.write(
                self.out,
                "  ",
                "    ",
                &format!("{}: {message}", self.results.say(names::list(hosts, 3))),
            )?;
        }
        match messages.values().skip(VARIANTS_SHOWN).map(Vec::len).sum::<usize>() {
            0 => Ok(()),
            more => self.detail(msg!("and the like on {more} more; see --html or --json", more)),
        }
    }

    fn evidence(&mut self, cause: &Cause) -> io::Result<()> {
        let variants = cause.variants(|verdict| Some(&verdict.evidence).filter(|lines| !lines.is_empty()));
        let Some((evidence, hosts)) = variants.first() else { return Ok(()) };
        if hosts.len() < cause.hosts().len() {
            self.detail(msg!("On {host}, for example:", host = hosts[0]))?;
        }
        // A note that one line is left out would take as much room as that line.
        let shown = if evidence.len() > EVIDENCE_LINES + 1 { EVIDENCE_LINES } else { evidence.len() };
        for line in &evidence[..shown] {
            let cut = line.char_indices().nth(EVIDENCE_CHARS).map(|(end, _)| format!("{}...", &line[..end]));
            self.screen.write(self.out, "  | ", "  |   ", cut.as_ref().unwrap_or(line))?;
        }
        match evidence.len() - shown {
            0 => Ok(()),
            more => {
                writeln!(self.out, "  | {}", self.results.say(msg!("({more} more lines; see --html or --json)", more)))
            }
        }
    }

    fn remedies(&mut self, cause: &Cause) -> io::Result<()> {
        let remedies = cause.remedies();
        let all = cause.hosts().len();
        let shown = if remedies.len() > VARIANTS_SHOWN { 1 } else { remedies.len() };
        for (remedy, hosts) in remedies.iter().take(shown) {
            let heading = match hosts.len() == all {
                true => msg!("Fix:"),
                false => msg!("Fix for {hosts}:", hosts = names::list(hosts, HOSTS_SHOWN)),
            };
            self.screen.write(self.out, "  ", "  ", &self.screen.paint(STRONG, &self.results.say(heading)))?;
            remedy::write(remedy, self.screen, self.out)?;
        }
        match remedies.values().skip(shown).map(Vec::len).sum::<usize>() {
            0 => Ok(()),
            more => self.detail(msg!("The fix differs for the other {more}; see --html or --json.", more)),
        }
    }
}
