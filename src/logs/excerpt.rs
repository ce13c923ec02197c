//! Makes a log's text fit to show: short, free of secrets, and harmless to a terminal.

use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;

use super::pattern::Folded;
use crate::util::{sanitize, secret};

const CHARACTERS_BEFORE: usize = 140;
const CHARACTERS_AFTER: usize = 160;

/// Credentials that gapcheck was never told: the value of a telling key or flag.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?xi)(
            (?:pass(?:word|wd|phrase)?|pwd|token|secret|(?:access|secret|private|api)[_-]?key)\b
                ["'”]? (?:=|\x20=\x20|:\x20?)
            | "auth":\x20? | authorization["']?:\x20?["']?(?:bearer|basic)\x20
            | --(?:[a-z]+-)*(?:passw(?:or)?d|token|certificate-key|creds) [=\x20]
            | \b(?:sshpass|login\b.*?)\x20-p\x20? | \b(?:curl|ctr|nerdctl)\b.*?\x20(?:-u|--user)\x20
        )("[^"]*"|u?'[^']*'|“[^”]*”|[^\s&]+)"#,
    )
    .expect("the pattern is valid")
});

/// The part of a statement around its anchor, on one line.
pub fn excerpt(statement: &str, anchor: &str) -> String {
    let text = printable(&matching_lines(statement, anchor));
    let found = locate(&text, anchor);
    let start = text[..found.start].char_indices().nth_back(CHARACTERS_BEFORE).map_or(0, |(at, _)| at);
    let end = text[found.end..].char_indices().nth(CHARACTERS_AFTER).map_or(text.len(), |(at, _)| found.end + at);
    let cut = |is_cut: bool| if is_cut { "..." } else { "" };
    [cut(start > 0), &text[start..end], cut(end < text.len())].concat()
}

/// Leaves out the neighbouring lines, which may only seem to be wrapped, after masking what spans them.
fn matching_lines(statement: &str, anchor: &str) -> String {
    let text = masked(statement);
    let found = locate(&text, anchor);
    let start = text[..found.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[found.end..].find('\n').map_or(text.len(), |at| found.end + at);
    text[start..end].to_owned()
}

fn locate(text: &str, anchor: &str) -> std::ops::Range<usize> {
    let folded = Folded::of(text);
    memmem::find(&folded.bytes, anchor.as_bytes())
        .map_or(0..0, |at| folded.origin(at)..text.ceil_char_boundary(folded.origin(at + anchor.len() - 1) + 1))
}

fn masked(text: &str) -> String {
    let text = secret::redact(text);
    let mask = |found: &regex::Captures<'_>| {
        // As in "Invalid/incorrect password: Permission denied" and "failed to fetch token: unexpected status".
        let prose = ["Permission", "Warning:", "unexpected", "Get", "Post", "failed"].contains(&&found[2]);
        format!("{}{}", &found[1], if prose { &found[2] } else { secret::MASK })
    };
    CREDENTIAL.replace_all(&text, mask).into_owned()
}

/// One line without secrets or control characters.
pub fn printable(text: &str) -> String {
    // As a remedy it is not cut short.
    sanitize::commands(masked(&text.split_whitespace().collect::<Vec<_>>().join(" ")))
}
