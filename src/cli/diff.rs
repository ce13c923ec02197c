//! `gapcheck diff`

use std::io;
use std::path::PathBuf;

use super::exit::{CommandResult, Exit};
use super::language;
use super::output::to_stdout;
use crate::report::diff::Diff;
use crate::report::json;
use crate::report::screen::Screen;

#[derive(clap::Args)]
pub struct Args {
    /// The earlier report, written by --json
    old: PathBuf,
    /// The later report
    new: PathBuf,
}

pub fn run(args: &Args) -> CommandResult {
    let (old, new) = (json::read(&args.old)?, json::read(&args.new)?);
    let diff = Diff::between(&old, &new);
    to_stdout(|out| diff.write(language::for_people(), Screen::of(io::stdout()), out))?;
    Ok(if diff.has_new_failures() { Exit::NotReady } else { Exit::Success })
}
