//! Bytes -> text, however an editor saved them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use encoding_rs::{Encoding, GB18030, UTF_16BE, UTF_16LE, WINDOWS_1252};

const BOM: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug, thiserror::Error)]
#[error("a NUL byte: this is not a text file")]
pub struct NotText {
    pub line: usize,
}

/// A file's text with `\n` line ends, and what had to be undone to get it.
#[derive(Default)]
pub struct Decoded {
    pub text: String,
    pub had_bom: bool,
    pub was_utf16: bool,
    /// The lines that were not UTF-8.
    pub legacy_lines: BTreeSet<usize>,
    pub legacy_encoding: &'static str,
    /// It came out of a vault.
    pub is_secret: bool,
}

impl Decoded {
    pub fn new(bytes: &[u8]) -> Result<Self, NotText> {
        let mut decoded = Self::default();
        if let Some(encoding) = utf16(bytes) {
            decoded.was_utf16 = true;
            decoded.text = encoding.decode_with_bom_removal(bytes).0.into_owned();
        } else {
            let body = bytes.strip_prefix(BOM).inspect(|_| decoded.had_bom = true).unwrap_or(bytes);
            match std::str::from_utf8(body) {
                Ok(text) => decoded.text = text.to_owned(),
                Err(_) => decoded.add_line_by_line(body),
            }
        }
        if decoded.text.contains('\r') {
            decoded.text = decoded.text.replace("\r\n", "\n").replace('\r', "\n");
        }
        match decoded.text.split_once('\0') {
            Some((before, _)) => Err(NotText { line: line_after(before) }),
            None => Ok(decoded),
        }
    }

    /// Files that were edited on two machines mix encodings.
    fn add_line_by_line(&mut self, bytes: &[u8]) {
        for (index, line) in bytes.split_inclusive(|byte| *byte == b'\n').enumerate() {
            if let Ok(line) = std::str::from_utf8(line) {
                self.text += line;
                continue;
            }
            self.legacy_lines.insert(index + 1);
            let gbk = GB18030.decode_without_bom_handling_and_without_replacement(line).filter(|_| has_gbk_pair(line));
            self.legacy_encoding = if gbk.is_some() || self.legacy_encoding == "GBK" { "GBK" } else { "CP1252" };
            self.text += &gbk.unwrap_or_else(|| WINDOWS_1252.decode_without_bom_handling(line).0);
        }
    }
}

/// For JSON, which may be too large to copy. PowerShell's `>` writes UTF-16, and Notepad adds a byte order mark.
pub fn as_utf8(bytes: &[u8]) -> Cow<'_, [u8]> {
    match utf16(bytes) {
        Some(encoding) => encoding.decode_with_bom_removal(bytes).0.into_owned().into_bytes().into(),
        None => bytes.strip_prefix(BOM).unwrap_or(bytes).into(),
    }
}

/// A lone high byte before a letter is valid GBK, but far more often a Western accent or no-break space.
fn has_gbk_pair(line: &[u8]) -> bool {
    line.windows(2).any(|pair| pair[0] > 0xa0 && pair[1] >= 0x80)
}

pub fn utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    // Without a byte order mark, ASCII shows as a zero in every other byte: at the start, or in most of a longer text.
    let start = &bytes[..bytes.len().min(1 << 16)];
    let zeros = |side: usize| start.iter().skip(side).step_by(2).filter(|&&byte| byte == 0).count();
    let mostly = |side: usize| zeros(side) > 2.max(start.len() / 8) && zeros(side) > 2 * zeros(1 - side);
    match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0xff, _, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, _, 1..=0xff, ..] => Some(UTF_16BE),
        _ if !start.contains(&0) => None,
        _ => [(1, UTF_16LE), (0, UTF_16BE)].into_iter().find(|&(side, _)| mostly(side)).map(|(_, encoding)| encoding),
    }
}

/// The number of the line on which this start of a text ends.
pub fn line_after(start: &str) -> usize {
    1 + start.matches('\n').count()
}

/// A space that is not ASCII.
pub fn is_odd_space(c: char) -> bool {
    !c.is_ascii() && c.is_whitespace()
}

pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_read_as_windows_saves_it() {
        for saved in [&b"{}"[..], b"\xef\xbb\xbf{}", b"\xff\xfe{\0}\0"] {
            assert_eq!(*as_utf8(saved), *b"{}");
        }
    }
}
