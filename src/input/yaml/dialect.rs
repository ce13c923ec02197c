//! Ansible parses with libyaml, whose safe binding hides whether a scalar was quoted. So saphyr gives the events,
//! libyaml says whether the text is valid, and what only libyaml accepts is respelled for saphyr.

use serde::de::IgnoredAny;

use super::compose::{Document, Failure, compose};
use crate::input::notes::Fault;

/// Each respelling parses the text again.
const MAX_REPARSED_BYTES: usize = 256 << 20;

pub fn parse(text: &str) -> Result<Document, Fault> {
    // saphyr goes first, because it stops at the limits.
    let mut attempt = match compose(text) {
        Err(Failure::Content(fault)) => return Err(fault),
        other => other,
    };
    if let Err(error) = serde_yaml::from_str::<IgnoredAny>(text) {
        return Err(refusal(text, &error));
    }
    let mut respelled = text.to_owned();
    let mut retries = 0;
    loop {
        match attempt {
            Ok(document) => return Ok(document),
            Err(Failure::Content(fault)) => return Err(fault),
            Err(Failure::Syntax(fault, column)) => {
                retries += 1;
                let is_affordable = retries <= 2_000 && retries * text.len() <= MAX_REPARSED_BYTES;
                respelled = is_affordable.then(|| respell(&respelled, &fault, column)).flatten().ok_or(fault)?;
                attempt = compose(&respelled);
            }
        }
    }
}

fn refusal(text: &str, error: &serde_yaml::Error) -> Fault {
    let line = error.location().map_or(0, |place| place.line());
    let written = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let indentation = &written[..written.len() - written.trim_start_matches([' ', '\t', '-']).len()];
    if indentation.contains('\t') {
        return Fault::new(line, "a tab in the indentation, where YAML allows only spaces");
    }
    let hint = if written.contains(": {{") || written.contains("- {{") {
        "; quote a value that starts with \"{{\""
    } else if written.contains('：') {
        "; the line has a full-width \"：\""
    } else {
        ""
    };
    Fault::new(line, format!("not valid YAML: {error}{hint}"))
}

/// The same document with the same line numbers, past the place at which saphyr stopped.
fn respell(text: &str, fault: &Fault, column: usize) -> Option<String> {
    let mut lines: Vec<_> = text.split('\n').map(String::from).collect();
    let at = fault.line.checked_sub(1).filter(|at| *at < lines.len())?;
    let cause = fault.cause.as_str();
    if cause.starts_with("':' must be followed") {
        // The rest of the file is likely to have the same habit.
        for line in &mut lines[at..] {
            if let Some((key, value)) = line.split_once(":\t").filter(|(key, _)| !key.contains(": ")) {
                *line = format!("{key}: {value}");
            }
        }
    } else if cause.contains("comment") || cause.contains("trailing content") {
        let (offset, _) = lines[at].char_indices().skip(column).find(|(_, c)| *c == '#')?;
        lines[at].insert(offset, ' ');
    } else {
        // A line inside brackets or quotes, which YAML 1.2 wants indented deeper than the key that holds it.
        let indent = |line: &String| line.len() - line.trim_start().len();
        let deepest = lines[..=at].iter().rev().take(1_000).map(indent).max()?.min(200);
        let in_quotes = cause.contains("quoted scalar");
        let is_shallow = |line: &String| indent(line) < deepest + 4 && !line.trim().is_empty();
        let starts_here = in_quotes && lines[at].chars().nth(column).is_some_and(|c| c == '"' || c == '\'');
        let line = lines.iter_mut().skip(at + usize::from(starts_here)).find(|line| is_shallow(line))?;
        *line = " ".repeat(deepest + 4) + line.trim_start();
    }
    Some(lines.join("\n")).filter(|respelled| respelled != text)
}
