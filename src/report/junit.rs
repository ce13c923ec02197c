//! JUnit XML, one suite per host, as Jenkins and GitLab read it.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::model::msg;
use crate::model::{Reason, Status};
use crate::results::{CheckResult, HostResults, Results, Verdict};
use crate::util::sanitize;

/// GitLab refuses large files; the JSON report has the rest.
const MAX_EVIDENCE_LINES: usize = 12;

static IS_FOR_GITLAB: LazyLock<bool> = LazyLock::new(|| std::env::var_os("GITLAB_CI").is_some());
const START: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gapcheck\"";

type Xml<'a> = Writer<&'a mut dyn Write>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Case {
    Passed,
    PassedWithText,
    Failure,
    Error,
    Skipped,
}

impl Case {
    fn of(results: &Results, result: &CheckResult) -> Self {
        match result.verdict.status {
            Status::Error => Self::Error,
            Status::Skip => Self::Skipped,
            _ if results.blocks(result) => Self::Failure,
            Status::Pass => Self::Passed,
            // GitLab shows no text of a case that has passed.
            _ if *IS_FOR_GITLAB => Self::Skipped,
            _ => Self::PassedWithText,
        }
    }
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(out, ' ', 1);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let [tests, failures, errors, _] = tally(results, &results.hosts);
    let time = format!("{:.3}", results.snapshot.seconds.abs());
    let totals =
        [("name", "gapcheck"), ("tests", &tests), ("failures", &failures), ("errors", &errors), ("time", &time)];
    let classes = class_names(results.hosts.iter().map(|host| host.name.as_str()));
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        results.hosts.iter().zip(&classes).try_for_each(|(host, class)| write_suite(xml, results, host, class))
    })?;
    writeln!(xml.into_inner())
}

/// Tests, failures, errors and skipped.
fn tally(results: &Results, hosts: &[HostResults]) -> [String; 4] {
    let cases = || hosts.iter().flat_map(|host| &host.results).map(|result| Case::of(results, result));
    let count = |wanted| cases().filter(|case| *case == wanted).count();
    [cases().count(), count(Case::Failure), count(Case::Error), count(Case::Skipped)].map(|count| count.to_string())
}

/// Jenkins splits a class name at its dots, and GitLab drops a case whose names differ from another's only in
/// punctuation, so `a.b` beside `a_b` gets a number.
fn class_names<'a>(hosts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = HashSet::new();
    let class = |host: &str| {
        let plain = host.replace('.', "_");
        let mut class = plain.clone();
        for number in 2.. {
            if seen.insert(class.replace(|c: char| !c.is_alphanumeric(), "_")) {
                break;
            }
            class = format!("{plain}_{number}");
        }
        class
    };
    hosts.map(class).collect()
}

fn write_suite(xml: &mut Xml, results: &Results, host: &HostResults, class: &str) -> io::Result<()> {
    let counts = tally(results, std::slice::from_ref(host));
    xml.create_element("testsuite")
        .with_attribute(("name", host.name.as_str()))
        .with_attributes(["tests", "failures", "errors", "skipped"].into_iter().zip(counts.iter().map(String::as_str)))
        .write_inner_content(|xml| {
            host.results.iter().try_for_each(|result| write_case(xml, results, result, class))
        })?;
    Ok(())
}

fn write_case(xml: &mut Xml, results: &Results, result: &CheckResult, class: &str) -> io::Result<()> {
    let (verdict, case) = (&result.verdict, Case::of(results, result));
    let element = xml.create_element("testcase").with_attributes([("classname", class), ("name", result.check)]);
    let child = match case {
        Case::Passed => return element.write_empty().map(drop),
        Case::PassedWithText => "system-out",
        Case::Failure => "failure",
        Case::Error => "error",
        Case::Skipped => "skipped",
    };
    element.write_inner_content(|xml| {
        let (child, kind) = (xml.create_element(child), verdict.reason.map_or("fail", super::reason_name));
        let attributes = [("type", kind), ("message", verdict.message.as_str())];
        match case {
            Case::PassedWithText => child.write_text_content(BytesText::new(&body(results, verdict, true))),
            // These are most of the cases on a large fleet.
            _ if verdict.reason == Some(Reason::NotApplicable) => child.with_attributes(attributes).write_empty(),
            _ => child.with_attributes(attributes).write_text_content(BytesText::new(&body(
                results,
                verdict,
                case == Case::Skipped && verdict.status == Status::Warn,
            ))),
        }
        .map(drop)
    })?;
    Ok(())
}

/// GitLab shows only this, so it repeats the message.
fn body(results: &Results, verdict: &Verdict, is_warning: bool) -> String {
    let start = if is_warning { format!("{} ", results.say(msg!("warning:"))) } else { String::new() };
    let mut lines = vec![start + &verdict.message];
    lines.extend(verdict.evidence.iter().take(MAX_EVIDENCE_LINES).map(|line| format!("  {line}")));
    if verdict.evidence.len() > MAX_EVIDENCE_LINES {
        lines.push(format!("  {}", results.say(msg!("(the JSON report has more)"))));
    }
    lines.extend(verdict.remedy.iter().map(|remedy| format!("{}\n{remedy}", results.say(msg!("Remedy:")))));
    lines.join("\n")
}

pub fn is_ours(path: &Path) -> bool {
    let mut start = [0; START.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == START.as_bytes()
}

/// A report of a run that gave no results, with one error.
pub fn write_error(message: &str, out: &mut dyn Write) -> io::Result<()> {
    let (counts, message) =
        (r#"tests="1" failures="0" errors="1""#, quick_xml::escape::escape(sanitize::line(message)));
    writeln!(out, "{START} {counts}>\n <testsuite name=\"gapcheck\" {counts}>")?;
    writeln!(
        out,
        "  <testcase classname=\"gapcheck\" name=\"run\"><error message=\"{message}\">{message}</error></testcase>"
    )?;
    writeln!(out, " </testsuite>\n</testsuites>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn class_names_have_no_dots_and_stay_distinct() {
        let hosts = ["10.0.0.5", "a.b", "a_b", "a-b", "a_b_2"];
        assert_eq!(class_names(hosts.into_iter()), ["10_0_0_5", "a_b", "a_b_2", "a-b_3", "a_b_2_2"]);
    }
}
