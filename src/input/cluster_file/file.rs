//! The text of one cluster file.

use std::path::{Path, PathBuf};

use crate::input::text;

pub struct File {
    pub path: PathBuf,
    pub name: String,
    pub text: String,
    /// The first line that was not UTF-8, and what it seemed to be.
    pub legacy: Option<(usize, &'static str)>,
}

impl File {
    /// `None` for whatever is no readable text; the reader of Ansible's inventories will say why.
    pub fn read(path: &Path) -> Option<Self> {
        let decoded = path.is_file().then(|| text::read_decoded(path))?.ok()?;
        let legacy = decoded.legacy_lines.first().map(|line| (*line, decoded.legacy_encoding));
        Some(Self { path: path.into(), name: path.display().to_string(), text: decoded.text, legacy })
    }
}
