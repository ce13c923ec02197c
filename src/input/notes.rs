//! What Ansible would stumble over in a file that gapcheck could read.

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A file saved with the wrong spaces has the same fault on every line.
const MAX_REPEATS: usize = 10;

/// Never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SyntaxNote {
    pub file: String,
    pub line: usize,
    pub cause: String,
    pub remedy: String,
    /// Ansible refuses or misreads the file. Otherwise the line is merely suspicious.
    pub fatal: bool,
}

impl SyntaxNote {
    pub fn place(&self) -> String {
        place(&self.file, self.line)
    }
}

impl fmt::Display for SyntaxNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}; {}", self.place(), self.cause, self.remedy)
    }
}

/// `file, line 3`, or only the file when the line is not known.
pub fn place(file: &str, line: usize) -> String {
    if line == 0 { file.to_owned() } else { format!("{file}, line {line}") }
}

/// Why a file cannot be read. Whoever knows the file's name adds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub line: usize,
    pub cause: String,
}

impl Fault {
    pub fn new(line: usize, cause: impl fmt::Display) -> Self {
        Self { line, cause: cause.to_string() }
    }

    pub fn in_file(self, file: &str) -> anyhow::Error {
        anyhow::Error::msg(self.cause).context(place(file, self.line))
    }
}

/// A note before it has a place.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub cause: String,
    pub remedy: String,
    pub fatal: bool,
}

impl Remark {
    pub fn fatal(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into(), fatal: true }
    }

    pub fn suspicious(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { fatal: false, ..Self::fatal(cause, remedy) }
    }
}

/// One file's remarks, each with its line.
pub type Remarks = Vec<(usize, Remark)>;

#[derive(Clone, Default)]
pub struct Notes(Vec<SyntaxNote>);

impl Notes {
    pub fn as_slice(&self) -> &[SyntaxNote] {
        &self.0
    }

    pub fn add(&mut self, file: &str, mut remarks: Remarks) {
        if remarks.is_empty() || self.0.iter().any(|note| note.file == file) {
            return;
        }
        remarks.sort_by_key(|(line, _)| *line);
        let mut repeats: HashMap<&str, (usize, usize)> = HashMap::new();
        for (line, Remark { cause, remedy, fatal }) in &remarks {
            let (count, last_shown) = repeats.entry(cause).or_default();
            *count += 1;
            if *count <= MAX_REPEATS {
                *last_shown = self.0.len();
                let (cause, remedy) = (cause.clone(), remedy.clone());
                self.0.push(SyntaxNote { file: file.into(), line: *line, cause, remedy, fatal: *fatal });
            }
        }
        for (count, last_shown) in repeats.into_values().filter(|(count, _)| *count > MAX_REPEATS) {
            let note = &mut self.0[last_shown];
            note.cause = format!("{} (likewise on {} later lines)", note.cause, count - MAX_REPEATS);
        }
    }
}
