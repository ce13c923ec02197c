//! `gapcheck inventory`

use super::exit::{CommandResult, Exit};
use super::language::{for_people, say};
use super::output::{to_stderr, to_stdout};
use super::sources::Sources;
use crate::input::ClusterFile;
use crate::model::msg;
use crate::util::sanitize;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    sources: Sources,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct View {
    /// Print groups, hosts and variables as JSON, passwords included
    #[arg(long)]
    list: bool,
    /// Print the tree of groups and hosts
    #[arg(long)]
    graph: bool,
    /// Print the names of the hosts, one on each line
    #[arg(long)]
    list_hosts: bool,
}

/// For standard error. It may quote names from the inventory.
fn remark(is_warning: bool, english: impl ToString) -> String {
    let text = for_people().own_text(&english.to_string());
    sanitize::commands(say(if is_warning { msg!("warning: {text}", text) } else { msg!("note: {text}", text) }))
}

pub fn run(args: &Args) -> CommandResult {
    ClusterFile::refuse(&args.sources.inventory)?;
    let inventory = args.sources.load_as_ansible()?;
    for problem in inventory.unread() {
        to_stderr(&remark(true, problem));
    }
    for note in inventory.notes() {
        to_stderr(&remark(note.fatal, note));
    }
    let (hosts, unmatched) = match &args.sources.limit {
        Some(pattern) => inventory.limit_leniently(pattern)?,
        None => (inventory.host_names(), Vec::new()),
    };
    for problem in unmatched {
        to_stderr(&remark(true, problem));
    }
    if hosts.is_empty() && args.sources.limit.is_some() {
        return Err(anyhow::anyhow!("--limit leaves no host").into());
    }
    to_stdout(|out| match args.view {
        View { list: true, .. } => inventory.write_list(&hosts, out),
        View { graph: true, .. } => inventory.write_graph(&hosts, out),
        _ => hosts.iter().try_for_each(|host| writeln!(out, "{host}")),
    })?;
    Ok(Exit::Success)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_remark_shows_no_escape_code_and_no_login() {
        let shown = super::remark(true, "\u{1b}[2J http://me:sesame@mirror/");
        assert!(!shown.contains('\u{1b}') && !shown.contains("sesame"), "{shown}");
    }
}
