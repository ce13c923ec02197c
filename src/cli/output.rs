//! Standard output and error, without the panics of `println!`.

use std::io::{self, BufWriter, ErrorKind, Write};

use super::exit::Stop;
use super::language;
use crate::model::msg;
use crate::util::sanitize;

/// Streams to standard output. A reader that has gone away is no error: the verdict still decides the exit code.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Stop> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Stop::Internal(anyhow::Error::new(error).context("cannot write to standard output")))
        }
        _ => Ok(()),
    }
}

pub fn to_stderr(line: &str) {
    // There is nowhere left to report that this failed.
    let _ = writeln!(io::stderr(), "{line}");
}

/// `text` is English of our own.
pub fn note(text: &str) {
    to_stderr(&sanitize::line(language::say(msg!("note: {text}", text = language::for_people().own_text(text)))));
}

pub fn error(error: &anyhow::Error) {
    let translated = |cause: &(dyn std::error::Error + 'static)| {
        Vec::from_iter(cause.to_string().lines().map(|line| language::for_people().own_text(line))).join("\n")
    };
    to_stderr(&sanitize::commands(format!("gapcheck: {}", Vec::from_iter(error.chain().map(translated)).join(": "))));
}
