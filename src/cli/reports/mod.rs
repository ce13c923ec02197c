//! The flags that ask for reports, and the writing of them.

mod destination;
mod invocation;
mod secret_vars;
mod steps;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use destination::{Destination, ensure_apart};
use invocation::Invocation;

use super::exit::{CommandResult, Exit, Stop};
use super::language;
use super::output::{self, to_stdout};
use crate::report::openings::Site;
use crate::report::screen::Screen;
use crate::report::terminal::Step;
use crate::report::{html, json, junit, playbook, terminal};
use crate::results::Results;
use crate::snapshot::Snapshot;

#[derive(clap::Args)]
pub struct ReportFlags {
    /// Write the results as JSON (one FILE may be "-", standard output)
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write JUnit XML, for Jenkins or GitLab
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write one self-contained page to hand over
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write an Ansible playbook of the safe repairs, for you to read and run
    #[arg(long, value_name = "FILE")]
    fix_playbook: Option<PathBuf>,
    /// Write the firewall request as CSV, with what is still closed marked
    #[arg(long, value_name = "FILE")]
    openings: Option<PathBuf>,
    /// Save what was read, for `gapcheck replay`
    #[arg(long, value_name = "FILE")]
    save_facts: Option<PathBuf>,
}

type Writer = fn(&Results, &mut dyn Write) -> io::Result<()>;

/// One report that was asked for.
struct Request<'a> {
    flag: &'static str,
    path: &'a Path,
    write: Writer,
}

const SAVE_FACTS: &str = "--save-facts";
const FIX_PLAYBOOK: &str = "--fix-playbook";

impl ReportFlags {
    /// The facts come first: every other report can be made from them again.
    fn requests(&self) -> impl Iterator<Item = Request<'_>> {
        let known: [(_, _, Writer); _] = [
            (SAVE_FACTS, &self.save_facts, |results, out| results.snapshot.write(out)),
            ("--json", &self.json, json::write),
            ("--junit", &self.junit, junit::write),
            ("--html", &self.html, html::write),
            ("--openings", &self.openings, |results, out| Site::checked(results).write_csv(results.language, out)),
            (FIX_PLAYBOOK, &self.fix_playbook, playbook::write),
        ];
        known.into_iter().filter_map(|(flag, path, write)| Some(Request { flag, path: path.as_deref()?, write }))
    }

    /// Refuses a path that cannot be written, before any node is contacted.
    pub fn ensure_writable(&self) -> Result<()> {
        let destination = |request: Request| Ok((request.flag, Destination::for_flag(request.flag, request.path)?));
        let all: Vec<_> = self.requests().map(destination).collect::<Result<_>>()?;
        ensure_apart(all.iter().map(|(flag, destination)| (*flag, destination)))
    }

    /// Judges the snapshot, and writes the terminal report and those asked for.
    pub fn deliver(&self, snapshot: &Snapshot) -> CommandResult {
        let results = Results::judge(snapshot, language::for_people());
        let differs = language::for_programs() != results.language && self.json.is_some() | self.junit.is_some();
        let for_programs = differs.then(|| Results::judge(snapshot, language::for_programs()));
        let mut requests: Vec<_> =
            self.requests().map(|request| (Destination::resolve(request.path), request)).collect();
        // A pager or a slow reader must not hold up the files.
        requests.sort_by_key(|(destination, _)| !matches!(destination, Ok(Destination::File(_))));
        let stdout_is_taken = requests.iter().any(|(destination, _)| matches!(destination, Ok(Destination::Stdout)));
        let (mut failures, mut playbook) = (Vec::new(), None);
        for (destination, request) in requests {
            let is_file = matches!(destination, Ok(Destination::File(_)));
            let own = for_programs.as_ref().filter(|_| ["--json", "--junit"].contains(&request.flag));
            match destination.and_then(|destination| request.send(own.unwrap_or(&results), &destination)) {
                Ok(()) if is_file && request.flag == FIX_PLAYBOOK => playbook = Some(request.path),
                Ok(()) => {}
                Err(error) => failures.push(error.context(request.failure())),
            }
        }
        let steps = steps::after(&results, &Invocation::current(), playbook);
        failures.extend(show(&results, &steps, stdout_is_taken).err());
        if let Some(last) = failures.pop() {
            failures.iter().for_each(output::error);
            return Err(Stop::Internal(last));
        }
        Ok(match (snapshot.interrupted, results.is_ready()) {
            (true, _) => Exit::Interrupted,
            (false, true) => Exit::Success,
            (false, false) => Exit::NotReady,
        })
    }
}

impl Request<'_> {
    fn failure(&self) -> String {
        format!("{}: cannot write {}", self.flag, self.path.display())
    }

    fn send(&self, results: &Results, destination: &Destination) -> Result<()> {
        destination.send(self.flag == SAVE_FACTS, |out| (self.write)(results, out))
    }
}

/// A CI server would take the report of an earlier run for this one's, whatever keeps this one from writing its own.
pub fn replace_old_junit(message: &str) {
    if let Some(Ok(Destination::File(path))) =
        language::early_value("--junit").map(|path| Destination::resolve(path.as_ref()))
        && junit::is_ours(&path)
    {
        // A file that cannot be written is refused when the flags are checked.
        let _ = Destination::File(path).send(false, |out| junit::write_error(message, out));
    }
}

/// The terminal report.
fn show(results: &Results, steps: &[Step], stdout_is_taken: bool) -> Result<()> {
    if !stdout_is_taken {
        return to_stdout(|out| terminal::write(results, steps, Screen::of(io::stdout()), out)).map_err(Stop::cause);
    }
    let mut out = BufWriter::new(io::stderr().lock());
    // There is nowhere left to report that this failed.
    let _ = terminal::write(results, steps, Screen::of(io::stderr()), &mut out).and_then(|()| out.flush());
    Ok(())
}
