//! `gapcheck explain --log`

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::Context;

use super::exit::{CommandResult, Exit};
use super::{language, output};
use crate::logs;

pub fn run(log: &Path) -> CommandResult {
    let diagnosis = if log == Path::new("-") {
        logs::diagnose(io::stdin().lock()).context("cannot read standard input")?
    } else {
        File::open(log).and_then(logs::diagnose).with_context(|| format!("cannot read {}", log.display()))?
    };
    output::to_stdout(|out| logs::render(&diagnosis, language::for_people(), out))?;
    Ok(Exit::Success)
}
