//! The terminal report. It opens with the verdict and the gravest cause, and ends with what to run next.

pub(super) mod remedy;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

use indexmap::IndexMap;

use super::causes::{Cause, Severity};
use super::screen::{BAD, COMMAND, DOUBTFUL, GOOD, STRONG, Screen};
use super::summary::Summary;
use super::{causes, names};
use crate::results::Results;
use crate::util::humanize::{counted, some_of};

const HOSTS_SHOWN: usize = 12;
const VARIANTS_SHOWN: usize = 5;
const EVIDENCE_LINES: usize = 8;
const EVIDENCE_CHARS: usize = 400;
/// With more causes than this, the top of the report has scrolled away by the time it ends.
const FEW_CAUSES: usize = 2;
const ELSEWHERE: &str = "see --html or --json";

/// Something for the user to do next: a sentence, and the command if there is one.
pub struct Step {
    pub advice: String,
    pub command: Option<String>,
}

pub fn write(results: &Results, steps: &[Step], screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let causes = causes::find(results);
    let summary = Summary::of(results, &causes);
    let style = if results.is_ready() { GOOD } else { BAD };
    let verdict = format!("{}: {}", screen.paint(style, summary.verdict), summary.findings);
    let mut printer = Printer { screen, out };
    printer.paragraph(&verdict)?;
    for cause in &causes {
        printer.cause(cause)?;
    }
    if !causes.is_empty() {
        writeln!(printer.out)?;
    }
    if causes.len() > FEW_CAUSES {
        printer.paragraph(&verdict)?;
        printer.recap(results, &causes)?;
    }
    printer.paragraph(&format!("Ran {}.", summary.extent))?;
    for (label, text) in &summary.gaps {
        printer.paragraph(&format!("{} {text}.", screen.paint(STRONG, &format!("{label}:"))))?;
    }
    if !steps.is_empty() {
        writeln!(printer.out)?;
    }
    for Step { advice, command } in steps {
        printer.paragraph(advice)?;
        command.iter().try_for_each(|command| writeln!(printer.out, "  {}", screen.paint(COMMAND, command)))?;
    }
    Ok(())
}

struct Printer<'a> {
    screen: Screen,
    out: &'a mut dyn Write,
}

impl Printer<'_> {
    fn paragraph(&mut self, text: &str) -> io::Result<()> {
        self.screen.write(self.out, "", "  ", text)
    }

    fn detail(&mut self, text: &str) -> io::Result<()> {
        self.screen.write(self.out, "  ", "  ", text)
    }

    fn label(&self, severity: Severity) -> String {
        let style = if severity <= Severity::Error { BAD } else { DOUBTFUL };
        self.screen.paint(style, &severity.status().to_uppercase())
    }

    fn cause(&mut self, cause: &Cause) -> io::Result<()> {
        let (label, checks) = (self.label(cause.severity), self.screen.paint(STRONG, &some_of(&cause.checks, 3)));
        let remark = cause.severity.remark().map(|remark| format!(" ({remark})")).unwrap_or_default();
        writeln!(self.out)?;
        let hosts = names::counted_list(&cause.hosts(), HOSTS_SHOWN);
        self.screen.write(self.out, "", "     ", &format!("{label} {checks} on {hosts}{remark}"))?;
        self.message(cause)?;
        self.evidence(cause)?;
        if !cause.blocked.is_empty() {
            self.detail(&format!(
                "It blocks {}: {}.",
                counted(cause.blocked.len(), "check"),
                some_of(&cause.blocked, 3)
            ))?;
        }
        self.remedies(cause)
    }

    fn message(&mut self, cause: &Cause) -> io::Result<()> {
        if let Some(message) = &cause.message {
            return self.detail(message);
        }
        let messages = cause.variants(|verdict| Some(&verdict.message));
        for (message, hosts) in messages.iter().take(VARIANTS_SHOWN) {
            self.screen.write(self.out, "  ", "    ", &format!("{}: {message}", names::list(hosts, 3)))?;
        }
        match messages.values().skip(VARIANTS_SHOWN).map(Vec::len).sum() {
            0 => Ok(()),
            more => self.detail(&format!("and the like on {more} more; {ELSEWHERE}")),
        }
    }

    fn evidence(&mut self, cause: &Cause) -> io::Result<()> {
        let variants = cause.variants(|verdict| Some(&verdict.evidence).filter(|lines| !lines.is_empty()));
        let Some((evidence, hosts)) = variants.first() else { return Ok(()) };
        if hosts.len() < cause.hosts().len() {
            self.detail(&format!("On {}, for example:", hosts[0]))?;
        }
        // A note that one line is left out would take as much room as that line.
        let shown = if evidence.len() > EVIDENCE_LINES + 1 { EVIDENCE_LINES } else { evidence.len() };
        for line in &evidence[..shown] {
            let cut = line.char_indices().nth(EVIDENCE_CHARS).map(|(end, _)| format!("{}...", &line[..end]));
            self.screen.write(self.out, "  | ", "  |   ", cut.as_ref().unwrap_or(line))?;
        }
        match evidence.len() - shown {
            0 => Ok(()),
            more => writeln!(self.out, "  | ({more} more lines; {ELSEWHERE})"),
        }
    }

    fn remedies(&mut self, cause: &Cause) -> io::Result<()> {
        let remedies = cause.variants(|verdict| verdict.remedy.as_deref());
        let all = cause.hosts().len();
        let shown = if remedies.len() > VARIANTS_SHOWN { 1 } else { remedies.len() };
        for (remedy, hosts) in remedies.iter().take(shown) {
            let heading = match hosts.len() == all {
                true => "Fix:".to_owned(),
                false => format!("Fix for {}:", names::list(hosts, HOSTS_SHOWN)),
            };
            self.detail(&self.screen.paint(STRONG, &heading))?;
            remedy::write(remedy, self.screen, self.out)?;
        }
        match remedies.values().skip(shown).map(Vec::len).sum() {
            0 => Ok(()),
            more => self.detail(&format!("The fix differs for the other {more}; {ELSEWHERE}.")),
        }
    }

    /// One line for each check that stands in the way.
    fn recap(&mut self, results: &Results, causes: &[Cause]) -> io::Result<()> {
        let mut lines: IndexMap<(Severity, String), Vec<_>> = IndexMap::new();
        for cause in
            causes.iter().filter(|cause| cause.severity <= Severity::Error || results.snapshot.selection.strict)
        {
            let hosts = cause.members.iter().map(|member| (member.host.node, member.host.name.as_str()));
            lines.entry((cause.severity, some_of(&cause.checks, 2))).or_default().extend(hosts);
        }
        let width = lines.keys().map(|(severity, check)| severity.status().len() + check.len()).max().unwrap_or(0);
        for ((severity, check), mut hosts) in lines {
            hosts.sort_unstable();
            hosts.dedup();
            let hosts: Vec<&str> = hosts.into_iter().map(|(_, name)| name).collect();
            let (label, width) = (self.label(severity), width - severity.status().len());
            self.screen.write(
                self.out,
                "  ",
                "      ",
                &format!("{label} {check:width$}  {}", names::counted_list(&hosts, 3)),
            )?;
        }
        Ok(())
    }
}
