//! `gapcheck explain`

use std::path::PathBuf;

use indexmap::IndexSet;

use super::exit::{CommandResult, Exit};
use super::explain_log;
use super::language::{for_people, say};
use super::output::to_stdout;
use super::profile_flag::ProfileFlag;
use crate::checks;
use crate::checks::{Check, Judge};
use crate::model::selection::names;
use crate::model::{Language, Message, msg};
use crate::results::{CLUSTER, CONTROL};
use crate::util::wrap;

const WIDTH: usize = 80;

#[derive(clap::Args)]
pub struct Args {
    /// A check's id, or a topic
    #[arg(required_unless_present = "log", conflicts_with = "log")]
    id: Option<String>,
    /// An installer's log or a pasted post ("-" is standard input): name its likely causes
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    #[command(flatten)]
    profile: ProfileFlag,
}

pub fn run(args: &Args) -> CommandResult {
    if let Some(log) = &args.log {
        return explain_log::run(log);
    }
    let term = args.id.as_deref().unwrap_or_default();
    let catalogue = checks::catalogue(&args.profile.load()?);
    checks::ensure_known(term, &catalogue, "explain")?;
    let entries: Vec<String> = catalogue.iter().filter(|check| names(term, check.id.as_str())).map(entry).collect();
    to_stdout(|out| writeln!(out, "{}", entries.join("\n\n")))?;
    Ok(Exit::Success)
}

pub fn scope_of(check: &Check) -> Message {
    match check.judge {
        Judge::Control(_) => msg!("Reported on `{host}`.", host = CONTROL),
        Judge::ControlAndImporters(..) => {
            msg!("Reported on `{host}`, and on the nodes that import archives.", host = CONTROL)
        }
        Judge::Cluster(_) => msg!("Reported on `{host}`.", host = CLUSTER),
        Judge::Fetcher(_) => msg!("Runs on the hosts that will fetch, which can be `{host}`.", host = CONTROL),
        _ if check.roles.is_empty() => msg!("Runs on every node."),
        _ => msg!("Runs on the roles {roles}.", roles = check.roles.join(", ")),
    }
}

/// With the codes by which single causes can be waived or given a level.
pub fn page_of(check: &Check, language: Language) -> String {
    let codes: IndexSet<String> = check.codes().map(|code| format!("`{code}`")).collect();
    let codes = wrap::fill(&Vec::from_iter(codes).join(", "), 120, "", "");
    format!("{}\n\n## {}\n{codes}", language.page(check.doc).trim_end(), msg!("Causes").render(language))
}

fn entry(check: &Check) -> String {
    let mut blocks: Vec<String> = Vec::new();
    let mut continues = false;
    for line in page_of(check, for_people()).lines() {
        let stands_alone =
            line.is_empty() || line.starts_with("## ") || line.starts_with("    ") || line.starts_with('|');
        match blocks.last_mut() {
            Some(block) if continues && !stands_alone && !line.starts_with("- ") => {
                *block = format!("{block} {}", line.trim())
            }
            _ => blocks.push(line.to_owned()),
        }
        continues = !stands_alone;
    }
    let show = |block: &String| match block.strip_prefix("## ") {
        Some(heading) => heading.to_owned(),
        None if block.is_empty() || block.starts_with("    ") => block.clone(),
        None => {
            let hanging = if block.starts_with("- ") { "    " } else { "  " };
            wrap::fill(block, WIDTH, "  ", hanging)
        }
    };
    format!(
        "{}: {}\n{}\n\n{}",
        check.id,
        for_people().exactly(check.title),
        say(scope_of(check)),
        blocks.iter().map(show).collect::<Vec<_>>().join("\n")
    )
}
