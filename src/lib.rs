//! gapcheck, the preflight checker for air-gapped Kubernetes nodes.
//!
//! The command line and the report formats are the public interface; this library only serves the binary.

mod access;
mod checks;
mod cli;
mod collect;
mod control;
mod facts;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod interrupt;
mod inventory;
mod location;
mod logs;
mod plan;
mod presentable;
mod probe;
mod random;
mod rehearsal;
mod report;
mod results;
mod secret;
mod selection;
mod snapshot;
mod suggest;
mod text;
mod threads;
mod transport;
mod verdict;
mod version;
mod words;

pub use cli::main;
