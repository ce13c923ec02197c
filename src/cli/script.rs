//! `gapcheck script`

use std::collections::HashSet;
use std::io::{self, Write};

use super::exit::{CommandResult, Exit};
use super::output::to_stdout;
use super::profile_flag::ProfileFlag;
use crate::facts::PRELUDE;
use crate::{access, checks};

const INTRODUCTION: &str = "\
# Everything that gapcheck can run on a node. This text is for reading; running it does nothing useful.
#
# gapcheck logs in and starts /bin/sh as root the way the installer would, as the first section shows. It
# sends that shell the functions of the other sections, and calls them with values from the inventory,
# each quoted as one word. The Python programs are passed to the node's own interpreter through a pipe.
#
# Nothing is installed, and no setting, package or service is changed. A private temporary folder is made
# only where a program needs one. When the connection closes, for whatever reason, leave_nothing stops
# every process of the run and removes that folder.";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    profile: ProfileFlag,
}

pub fn run(args: &Args) -> CommandResult {
    let profile = args.profile.load()?;
    let catalogue = checks::catalogue(&profile);
    to_stdout(|out| {
        writeln!(out, "{INTRODUCTION}")?;
        section(out, "login (sh), for every run", &access::listing())?;
        section(out, "prelude (sh)", PRELUDE)?;
        let mut printed = HashSet::new();
        for probe in checks::all_probes(&catalogue).into_iter().filter(|it| printed.insert((it.script, it.python))) {
            let uses_it = |check: &&checks::Check| {
                check.probes().iter().any(|own| (own.script, own.python) == (probe.script, probe.python))
            };
            let users: Vec<&str> = catalogue.iter().filter(uses_it).map(|check| check.id.as_str()).collect();
            let users = if users.is_empty() { "every run".into() } else { users.join(", ") };
            section(out, &format!("{} (sh), for {users}", probe.name), probe.script)?;
            section(out, &format!("{} (Python), for {users}", probe.name), probe.python.unwrap_or(""))?;
        }
        let mut site_checks = profile.site_checks.iter();
        site_checks
            .try_for_each(|(name, site)| section(out, &format!("site.{name} (sh), from the profile"), &site.command))
    })?;
    Ok(Exit::Success)
}

fn section(out: &mut dyn Write, title: &str, text: &str) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    let rule = "#".repeat(100);
    let title = textwrap::fill(title, textwrap::Options::new(100).initial_indent("# ").subsequent_indent("#   "));
    writeln!(out, "\n{rule}\n{title}\n{rule}\n{}", text.trim_end())
}
