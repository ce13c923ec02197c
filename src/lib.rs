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
mod input;
mod logs;
mod model;
mod plan;
mod rehearsal;
mod report;
mod results;
mod snapshot;
mod transport;
mod util;

pub use cli::main;
