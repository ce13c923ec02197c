//! `gapcheck replay`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::exit::CommandResult;
use super::output;
use super::reports::ReportFlags;
use crate::checks;
use crate::snapshot::Snapshot;
use crate::util::humanize::some_of;
use crate::util::sanitize;

#[derive(clap::Args)]
pub struct Args {
    /// A file written by `gapcheck check --save-facts`
    facts: PathBuf,
    /// Treat warnings as failures, even if the saved run did not
    #[arg(long)]
    strict: bool,
    #[command(flatten, next_help_heading = "Reports")]
    reports: ReportFlags,
}

pub fn run(args: &Args) -> CommandResult {
    args.reports.ensure_writable()?;
    let mut snapshot = Snapshot::read(&args.facts)?;
    ensure_judgeable(&snapshot, args)?;
    snapshot.selection.strict |= args.strict;
    if snapshot.version != env!("CARGO_PKG_VERSION") {
        output::note(&format!("gapcheck {} saved these facts, and may have judged them otherwise", snapshot.version));
    }
    args.reports.deliver(&snapshot)
}

/// A replay that judged less than the saved run could call a broken fleet ready.
fn ensure_judgeable(snapshot: &Snapshot, args: &Args) -> Result<()> {
    let (name, saved) = (args.facts.display(), &snapshot.selection.checks);
    let catalogue = checks::catalogue(&snapshot.plan.profile);
    let unknown = some_of(saved.iter().filter(|id| !catalogue.iter().any(|check| check.id.as_str() == *id)), 5);
    ensure!(
        unknown.is_empty(),
        "{name} has checks that this gapcheck lacks ({}): use a newer gapcheck",
        sanitize::line(unknown)
    );
    ensure!(!saved.is_empty() && snapshot.nodes.iter().any(Option::is_some), "{name} is damaged: it checks nothing");
    Ok(())
}
