//! Text from a node or an inventory, made safe for a terminal and for XML: no secrets, no control characters.

use std::borrow::Cow;

use crate::util::credentials;
use crate::util::secret::redact;

const MAX_LINE_CHARS: usize = 2000;

/// One line of bounded length.
pub fn line(text: impl Into<String>) -> String {
    let mut line = escaped(text.into(), ' ');
    if let Some((end, _)) = line.char_indices().nth(MAX_LINE_CHARS) {
        line.replace_range(end.., "...");
    }
    line
}

/// With its line ends, and whole: half a command is worse than a long one.
pub fn commands(text: impl Into<String>) -> String {
    escaped(text.into(), '\n')
}

fn escaped(text: String, line_end: char) -> String {
    let text = match credentials::removed(&redact(&text)) {
        Cow::Owned(clean) => clean,
        Cow::Borrowed(redacted) if redacted != text => redacted.to_owned(),
        Cow::Borrowed(_) => text,
    };
    if !text.contains(is_unsafe) {
        return text;
    }
    let mut safe = String::new();
    for c in text.chars() {
        match c {
            '\n' => safe.push(line_end),
            '\t' | '\r' => safe.push(' '),
            _ if is_unsafe(c) => safe.extend(c.escape_unicode()),
            _ => safe.push(c),
        }
    }
    safe
}

fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_become_text() {
        assert_eq!(line("\u{1b}[2Ja\tb\n\u{FFFF}"), r"\u{1b}[2Ja b \u{ffff}");
        assert_eq!(commands("a\nb"), "a\nb");
    }

    #[test]
    fn only_lines_are_cut() {
        let long = "é".repeat(MAX_LINE_CHARS + 1);
        assert_eq!(line(&long), "é".repeat(MAX_LINE_CHARS) + "...");
        assert_eq!(commands(&long), long);
    }
}
