//! What is read from a node. Each folder owns one subject: the script that runs there, the keys of its readings, and
//! the parser that makes typed facts of them. Checks see those facts and never a reading.

pub mod agents;
pub mod archive;
pub mod commands;
pub mod destinations;
pub mod dial;
pub mod download;
pub mod edits;
pub mod excerpt;
pub mod filesystem;
pub mod firewall;
pub mod fsync;
pub mod haproxy;
pub mod http;
pub mod identity;
pub mod imports;
pub mod kernel;
pub mod leftovers;
pub mod needs;
pub mod network_manager;
pub mod nfs;
pub mod on_node;
pub mod packages;
pub mod port;
mod probe;
pub mod programs;
pub mod proxy;
pub mod python;
pub mod reach;
mod readings;
pub mod registry;
pub mod resolver;
pub mod resources;
pub mod runtime;
pub mod selinux;
pub mod site;
mod subjects;
pub mod swap;
pub mod system;
pub mod time;
pub mod units;
pub mod version;

pub use probe::{Call, PRELUDE, Probe, ProbeCache, ProbeContext, Scope};
pub use readings::{ClockWindow, Reading, Readings};
