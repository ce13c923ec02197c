//! Bytes -> text, a chunk at a time: UTF-8, UTF-16 or GBK.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Read};

use encoding_rs::{Encoding, GB18030};

use crate::util::text::utf16;

const CHUNK: usize = 128 * 1024;
const PACKED: [(&[u8], &str, &str); 5] = [
    (b"\x1f\x8b", "gzip", "zcat"),
    (b"\xfd7zXZ\0", "xz", "xzcat"),
    (b"\x28\xb5\x2f\xfd", "zstd", "zstdcat"),
    (b"PK\x03\x04", "zip", "unzip -p"),
    (b"LPKSHHRH", "systemd journal", "journalctl --file"),
];

/// Hands over the whole text in order, in pieces that end between lines or words wherever there are any.
pub fn read_text(mut input: impl Read, mut take: impl FnMut(&str)) -> io::Result<()> {
    let mut read = || {
        let mut chunk = Vec::with_capacity(CHUNK);
        input.by_ref().take(CHUNK as u64).read_to_end(&mut chunk).map(|_| chunk)
    };
    let mut chunk = read()?;
    if let Some((_, format, tool)) = PACKED.iter().find(|(magic, ..)| chunk.starts_with(magic)) {
        let advice = format!("it is a {format} file; try `{tool} FILE | gapcheck explain --log -`");
        return Err(io::Error::new(ErrorKind::InvalidData, advice));
    }
    let mut wide = utf16(&chunk).map(Encoding::new_decoder);
    let mut pending = Vec::new();
    loop {
        let last = chunk.len() < CHUNK;
        if let Some(decoder) = &mut wide {
            let mut text = String::with_capacity(2 * CHUNK);
            // The output has room for the worst case, and malformed input becomes U+FFFD.
            let _ = decoder.decode_to_string(&chunk, &mut text, last);
            chunk = text.into_bytes();
        }
        pending.append(&mut chunk);
        let end = if last { pending.len() } else { safe_end(&pending) };
        take(&to_text(&pending[..end]));
        if last {
            return Ok(());
        }
        pending.drain(..end);
        chunk = read()?;
    }
}

/// A place to cut that splits no character and no escape, and leaves little over.
fn safe_end(bytes: &[u8]) -> usize {
    let from = bytes.len().saturating_sub(CHUNK / 2);
    let tail = &bytes[from..];
    let after_space = memchr::memrchr(b'\n', tail).or_else(|| memchr::memrchr(b' ', tail)).map(|at| at + 1);
    let before_character = || tail.iter().rposition(|byte| !(0x80..0xc0).contains(byte));
    after_space.or_else(before_character).map_or(bytes.len(), |at| from + at)
}

/// Nodes differ in locale, so one log can hold lines in both UTF-8 and GBK.
fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => bytes.split_inclusive(|&byte| byte == b'\n').map(line_to_text).collect::<String>().into(),
    }
}

pub fn line_to_text(line: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(line) {
        return Cow::Borrowed(text);
    }
    let damage = |text: &Cow<'_, str>| text.matches(char::REPLACEMENT_CHARACTER).count();
    std::cmp::min_by_key(String::from_utf8_lossy(line), GB18030.decode_without_bom_handling(line).0, damage)
}
