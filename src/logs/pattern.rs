//! The pattern language of `checks/symptoms.yaml`, and the folded text that it is matched against.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem::Finder;
use regex::bytes::Regex;

/// Each ASCII character's folded form; zero for those that wrapping, quoting or Markdown may add or remove.
const FOLDED_ASCII: [u8; 128] = {
    let mut table = [0; 128];
    let mut byte = b'!';
    while byte <= b'~' {
        if !matches!(byte, b'"' | b'\'' | b'`' | b'\\' | b'-' | b'_' | b'*' | b'|' | b'<' | b'>') {
            table[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    table
};

/// Text in lower case and without spaces, line breaks, quotes and dashes.
#[derive(Default)]
pub struct Folded {
    pub bytes: Vec<u8>,
    /// For each byte, where its character starts in the text.
    origins: Vec<u32>,
}

impl Folded {
    pub fn of(text: &str) -> Self {
        let mut folded = Self::default();
        folded.refill(text);
        folded
    }

    pub fn refill(&mut self, text: &str) {
        self.bytes.resize(text.len(), 0);
        self.origins.resize(text.len(), 0);
        let (bytes, origins) = (&mut self.bytes[..], &mut self.origins[..]);
        let mut length = 0;
        let mut push = |byte: u8, origin: usize| {
            // Always writing, and stepping on only for a byte that is kept, saves a branch that cannot be predicted.
            bytes[length] = byte;
            origins[length] = origin as u32;
            length += usize::from(byte != 0);
        };
        for (at, c) in text.char_indices() {
            match c {
                '\0'..='\x7f' => push(FOLDED_ASCII[c as usize], at),
                '！'..='～' => push(FOLDED_ASCII[c as usize - 0xfee0], at),
                '…' => b"...".iter().for_each(|&byte| push(byte, at)),
                '\u{a0}' | '\u{ad}' | '\u{2000}'..='\u{201f}' | '\u{202f}' | '\u{3000}' | '\u{feff}' => {}
                _ => text.as_bytes()[at..at + c.len_utf8()].iter().for_each(|&byte| push(byte, at)),
            }
        }
        self.bytes.truncate(length);
        self.origins.truncate(length);
    }

    pub fn origin(&self, index: usize) -> usize {
        self.origins[index] as usize
    }

    /// The index of the first byte that comes from this place in the text, or from a later one.
    pub fn index(&self, origin: usize) -> usize {
        self.origins.partition_point(|&earlier| (earlier as usize) < origin)
    }

    pub fn part(&self, text: &Range<usize>) -> &[u8] {
        &self.bytes[self.index(text.start)..self.index(text.end)]
    }
}

fn fold(text: &str) -> String {
    String::from_utf8_lossy(&Folded::of(text).bytes).into_owned()
}

/// Text in which `*` stands for anything and `#` for a number.
pub struct Pattern {
    pub source: String,
    /// The longest fixed part, folded. Only where that occurs is the rest looked at.
    pub anchor: String,
    anchor_finder: Finder<'static>,
    other_parts: Vec<Finder<'static>>,
    regex: OnceLock<Regex>,
}

impl Pattern {
    /// One pattern for each line, and for each choice in a line's `{this|that}`.
    pub fn list(lines: &str) -> Vec<Self> {
        lines.lines().flat_map(choices).map(Self::new).collect()
    }

    fn new(source: String) -> Self {
        let mut parts: Vec<_> = source.split(['*', '#']).map(fold).collect();
        parts.sort_by_key(String::len);
        let anchor = parts.pop().unwrap_or_default();
        let other_parts = parts.iter().map(|part| Finder::new(part).into_owned()).collect();
        Self { source, anchor_finder: Finder::new(&anchor).into_owned(), anchor, other_parts, regex: OnceLock::new() }
    }

    /// Whether it has no wildcard, and so occurs wherever its anchor does.
    pub fn is_plain(&self) -> bool {
        self.other_parts.is_empty()
    }

    /// A quick test of an anchor's surroundings, which spares most of the slow ones.
    pub fn may_occur_in(&self, folded: &[u8]) -> bool {
        self.other_parts.iter().all(|part| part.find(folded).is_some())
    }

    fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| {
            let fixed = |text: &str| regex::escape(&fold(text));
            let numbers = |text: &str| text.split('#').map(fixed).collect::<Vec<_>>().join("([0-9]+)");
            let expression = self.source.split('*').map(numbers).collect::<Vec<_>>().join("(?s-u:.)*");
            Regex::new(&expression).expect("everything but the wildcards is escaped")
        })
    }

    pub fn occurs_in(&self, folded: &[u8]) -> bool {
        self.anchor_finder.find(folded).is_some()
            && (self.is_plain() || self.may_occur_in(folded) && self.regex().is_match(folded))
    }

    /// Whether it occurs with its first two numbers unequal.
    pub fn differs_in(&self, folded: &[u8]) -> bool {
        let number = |found: &regex::bytes::Captures<'_>, n| found.get(n).map(|digits| &folded[digits.range()]);
        self.regex().captures(folded).is_some_and(|found| number(&found, 1) != number(&found, 2))
    }
}

fn choices(line: &str) -> Vec<String> {
    let group = line.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
    match group {
        Some((head, (group, tail))) => group.split('|').flat_map(|one| choices(&[head, one, tail].concat())).collect(),
        None => vec![line.to_owned()],
    }
}
