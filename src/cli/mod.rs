//! The command line: one file per subcommand, and the one place where the exit code is decided.

mod check;
mod checks;
mod diff;
mod exit;
mod explain;
mod explain_log;
mod init;
mod installer;
mod inventory;
mod language;
mod manual;
mod output;
mod plan;
mod playbook_flags;
mod profile_flag;
mod progress;
mod replay;
mod reports;
mod script;
mod sources;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use exit::{CommandResult, Exit, Stop};

use crate::model::Language;
use crate::util::threads;

/// Preflight checker for air-gapped Kubernetes nodes
#[derive(Parser)]
#[command(name = "gapcheck", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// en or zh [default: the locale's; English for JSON and JUnit]
    #[arg(
        long,
        global = true,
        value_name = "LANGUAGE",
        ignore_case = true,
        hide_possible_values = true,
        display_order = 100
    )]
    lang: Option<Language>,
}

#[derive(Subcommand)]
enum Command {
    /// Check every node of an inventory
    Check(Box<check::Args>),
    /// List the files, images and packages that the install will need, with no connection
    Plan(Box<plan::Args>),
    /// Write a small inventory from a few addresses
    Init(init::Args),
    /// Show an inventory as Ansible reads it
    Inventory(inventory::Args),
    /// List the checks
    Checks(checks::Args),
    /// Explain a check, or an installer's log
    Explain(explain::Args),
    /// Print everything that can run on a node, for a security review
    Script(script::Args),
    /// Judge again what --save-facts saved, with no connection
    Replay(replay::Args),
    /// Compare two JSON reports
    Diff(diff::Args),
    /// Write the man pages and shell completions, for packaging
    #[command(hide = true)]
    Manual { folder: std::path::PathBuf },
}

fn dispatch(command: Command) -> CommandResult {
    match command {
        Command::Check(args) => check::run(&args),
        Command::Plan(args) => plan::run(&args),
        Command::Init(args) => init::run(&args),
        Command::Inventory(args) => inventory::run(&args),
        Command::Checks(args) => checks::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Script(args) => script::run(&args),
        Command::Replay(args) => replay::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Manual { folder } => manual::run(&folder, Cli::command()),
    }
}

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    reports::replace_old_junit("gapcheck did not finish; see its own output");
    let matches = language::translate_help(Cli::command()).get_matches();
    let command = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command;
    rayon::ThreadPoolBuilder::new().stack_size(threads::STACK).build_global().ok();
    let (exit, error) = match std::panic::catch_unwind(|| dispatch(command)) {
        Ok(Ok(exit)) => (exit, None),
        Ok(Err(Stop::BadInput(error))) => (Exit::BadInput, Some(error)),
        Ok(Err(Stop::Internal(error))) => (Exit::Internal, Some(error)),
        Err(_) => (Exit::Internal, None),
    };
    if let Some(error) = error {
        output::error(&error);
        if exit == Exit::BadInput {
            reports::replace_old_junit(&format!("{error:#}"));
        }
    }
    ExitCode::from(exit as u8)
}
