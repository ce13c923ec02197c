//! Finds the one message that a match is part of.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// How far a statement reaches on either side of a match.
pub const REACH: usize = 700;
/// No terminal or mail program wraps lines to less.
const NARROWEST_WRAP: usize = 50;
const FIELD_SEPARATOR: &[u8] = b"\", \"";

/// What starts a message, rather than continues one: a time, a level, a prompt, a result or a table's row.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?x-u)^[>\x20\t]*(?:
            [\r\n{] | \[(?:\D|\d{4}) | \x20"\w+":
            | \d{4}[-/]\d\d[-/] | \d\d:\d\d:\d\d | \d+(?u:月) | [A-Z][a-z]{2}\x20+\d+\x20\d\d:
            | [IWEF]\d{4}\x20 | time= | level= | INFO | WARN | ERRO | FATA | DEBU | Error | Warning | Normal
            | (?:fatal|failed|ok|changed|error|sudo|[EW]):\x20 | TASK | PLAY | FAILED | root@
            | \S+\x20{3,}\S )"#,
    )
    .expect("the pattern is valid")
});

/// What starts a message in the middle of a line, after a paste has lost its line breaks.
static INLINE_OPENING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)[ \t](?:\[(?:ERROR|WARNING) |fatal: \[|[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d )")
        .expect("the pattern is valid")
});

/// How a program marks the message that it stops with. modprobe's FATAL is not among them: callers often go on.
static FATAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?x-u)
            \bF\d{4}\x20\d\d: | level"?[=:]\x20?"?(?:fatal|panic) | \bFATA[\[\x20] | \x20C\x20\|\x20 | \bpanic:\x20
            | \[(?:ERROR\x20[A-Z]|ALERT\]) | error\x20execution\x20phase | command\x20failed"?\x20err=
            | (?i:failed\x20to\x20(?:run\x20kubelet|start\x20(?:ContainerManager|cAdvisor|daemon)))
            | Error\x20starting\x20daemon | (?:FAILED|UNREACHABLE)! | \]\x20exec(?:ute)?\x20failed | \)\x20run\x20failed
            | Applied\x20to\x20cluster\x20error | ExecStartPre=[^\n]*status=[1-9] | Failed\x20at\x20step | OCI\x20runtime\x20create\x20failed
            | \A\s*(?:Error:|ERROR!|E:)\x20"#,
    )
    .expect("the pattern is valid")
});

pub fn is_fatal(statement: &str) -> bool {
    FATAL.is_match(statement.as_bytes())
}

/// A line with the lines that it was wrapped onto, or one line or field of a JSON string.
pub fn around(text: &str, found: &Range<usize>) -> Range<usize> {
    let bytes = text.as_bytes();
    let low = text.ceil_char_boundary(found.start.saturating_sub(REACH));
    let high = text.floor_char_boundary(found.end + REACH);
    let breaks = |range: Range<usize>| memchr::memchr3_iter(b'\n', b'\r', b',', &bytes[range]);
    let start = breaks(low..found.start).rev().map(|at| low + at).find(|&at| divides(bytes, at));
    let end = breaks(found.end..high).map(|at| found.end + at).find(|&at| divides(bytes, at));
    let line = start.map_or(low, |at| at + 1)..end.unwrap_or(high);
    let openings =
        |from: usize, to: usize| INLINE_OPENING.find_iter(&bytes[from..to]).map(move |at| from + at.start() + 1);
    // An opening may be the match itself. Looking near first keeps the cost in step with the message's length.
    let last_since = |from| openings(from, line.end.min(found.end + 20)).take_while(|&at| at <= found.start).last();
    let near = line.start.max(found.start.saturating_sub(REACH / 5));
    let start = last_since(near).or_else(|| (near > line.start).then(|| last_since(line.start))?);
    start.unwrap_or(line.start)..openings(found.end, line.end).next().unwrap_or(line.end)
}

fn divides(text: &[u8], at: usize) -> bool {
    match text[at] {
        b',' => at > 0 && text[at - 1..].starts_with(FIELD_SEPARATOR),
        b'\r' => text.get(at + 1) != Some(&b'\n'),
        _ => {
            let short = at < NARROWEST_WRAP || memchr::memchr(b'\n', &text[at - NARROWEST_WRAP..at]).is_some();
            short || OPENING.is_match(&text[at + 1..text.len().min(at + 60)])
        }
    }
}
