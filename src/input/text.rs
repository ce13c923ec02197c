//! Reads an input's file, and says what Ansible makes of the way it was saved.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nix::unistd::User;

use super::notes::{Fault, Remark, Remarks};
use crate::util::text::NotText;
pub use crate::util::text::{Decoded, is_invisible, is_odd_space, line_after};

pub const MAX_BYTES: u64 = 64 << 20;
pub const TOO_LARGE: &str = "is over the limit of 64 MiB";

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let name = path.display();
    let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
    ensure!(file.metadata().map_or(0, |about| about.len()) <= MAX_BYTES, "{name} {TOO_LARGE}");
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "{name} {TOO_LARGE}");
    Ok(bytes)
}

/// `~` as Python reads it, going by `$HOME`.
pub fn expand_home(path: &str) -> PathBuf {
    let in_home = path.strip_prefix('~').and_then(|rest| {
        let (user, rest) = rest.split_once('/').unwrap_or((rest, ""));
        let home = if user.is_empty() { std::env::home_dir()? } else { User::from_name(user).ok()??.dir };
        Some(if rest.is_empty() { home } else { home.join(rest) })
    });
    in_home.unwrap_or_else(|| path.into())
}

pub fn decode(bytes: &[u8]) -> Result<Decoded, Fault> {
    Decoded::new(bytes).map_err(|error: NotText| Fault::new(error.line, error))
}

/// `read` and `decode`, for a file that no vault can hold.
pub fn read_decoded(path: &Path) -> Result<Decoded> {
    decode(&read(path)?).map_err(|fault| fault.in_file(&path.display().to_string()))
}

impl Decoded {
    /// The remarks for a format that Ansible reads only as UTF-8 without a byte order mark.
    pub fn remarks_on_marks(&self) -> Remarks {
        let bom = Remark::fatal(
            "the file starts with a UTF-8 byte order mark (BOM), which Ansible takes as part of the first line",
            save_without_bom(r"sed -i '1s/^\xEF\xBB\xBF//' FILE"),
        );
        self.had_bom.then_some((1, bom)).into_iter().chain(self.utf16_remark()).collect()
    }

    pub fn utf16_remark(&self) -> Option<(usize, Remark)> {
        let remedy = save_without_bom("iconv -f UTF-16 -t UTF-8 FILE");
        self.was_utf16.then(|| (1, Remark::fatal("the file is UTF-16, which Ansible refuses", remedy)))
    }

    pub fn legacy_remark(&self, consequence: &str) -> Remark {
        let encoding = self.legacy_encoding;
        Remark::fatal(
            format!("the text is not UTF-8 (it looks like {encoding}), so Ansible {consequence}"),
            save_as_utf8(encoding),
        )
    }
}

pub fn save_as_utf8(encoding: impl std::fmt::Display) -> String {
    let command = format!("iconv -f {encoding} -t UTF-8 FILE");
    format!("save the file as UTF-8: {command}")
}

fn save_without_bom(command: &str) -> String {
    format!("save it as UTF-8 without BOM: {command}")
}

pub fn odd_character_remark(c: char) -> Remark {
    let name = match c {
        '\u{3000}' => "a full-width space",
        '\u{a0}' | '\u{202f}' => "a no-break space",
        '\u{feff}' => "a byte order mark (BOM)",
        _ if is_invisible(c) => "a zero-width character",
        _ => "a typographic space",
    };
    Remark::fatal(
        format!("{name} (U+{:04X}), which Ansible takes as part of a name or value", u32::from(c)),
        if is_invisible(c) { "delete it" } else { "replace it with an ordinary space" },
    )
}
