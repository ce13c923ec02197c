//! `gapcheck checks`

use std::io::{self, Write};

use super::exit::{CommandResult, Exit};
use super::language::for_people;
use super::output::to_stdout;
use super::profile_flag::ProfileFlag;
use crate::checks;
use crate::checks::Check;
use crate::model::Language;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    profile: ProfileFlag,
    /// Print the reference page of docs/
    #[arg(long, hide = true)]
    markdown: bool,
}

pub fn run(args: &Args) -> CommandResult {
    let catalogue = checks::catalogue(&args.profile.load()?);
    let width = catalogue.iter().map(|check| check.id.as_str().len()).max().unwrap_or(0);
    to_stdout(|out| match args.markdown {
        true => reference_page(&catalogue, out),
        false => catalogue
            .iter()
            .try_for_each(|check| writeln!(out, "{:width$}  {}", check.id, for_people().exactly(check.title))),
    })?;
    Ok(Exit::Success)
}

fn reference_page(catalogue: &[Check], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "# Checks\n")?;
    writeln!(
        out,
        "Generated from the checks' own text by `gapcheck checks --markdown`; `gapcheck explain ID` prints one entry."
    )?;
    writeln!(out, "The levels are those of the default profile; see [profiles](profiles.md) for the others.\n")?;
    writeln!(out, "| id | passes when |\n|---|---|")?;
    for check in catalogue {
        writeln!(out, "| [`{}`](#{}) | {} |", check.id, check.id.as_str().replace('.', ""), check.title)?;
    }
    for check in catalogue {
        writeln!(out, "\n## {}\n{}. {}\n", check.id, check.title, super::explain::scope_of(check).english())?;
        for line in super::explain::page_of(check, Language::En).lines() {
            match line.strip_prefix("## ") {
                Some(heading) => writeln!(out, "**{heading}.**")?,
                None => writeln!(out, "{line}")?,
            }
        }
    }
    Ok(())
}
