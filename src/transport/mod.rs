//! One two-way byte channel to a command on a node, under a deadline.
//!
//! libssh2 makes the connection when it can. OpenSSH's client reads ssh configuration files, carries jump hosts,
//! and takes over where libssh2 lacks an algorithm or an option, or gets in only with a `legacy` one.

mod askpass;
mod attempt;
mod auth;
mod channel;
mod client;
mod connection;
mod destination;
mod dial;
mod failure;
mod greeting;
mod host_key;
mod jump;
mod keep_alive;
mod keys;
mod known_hosts;
mod legacy;
mod libssh;
mod local;
mod openssh;
mod options;
mod process;
mod public_key;
mod services;
mod shared;
mod ssh_args;
mod ssh_config;
#[cfg(test)]
mod tests;
mod watchdog;

pub use channel::{Channel, ChannelError, Heard, Transcript};
pub use client::Client;
pub use connection::{Connection, Program, REMOTE_SHELL, Request};
pub use destination::{Destination, Target, ensure_host};
pub use failure::{Failure, Stage};
pub use host_key::HostKeyTrust;
pub use local::OPEN_LOCAL_TERMINAL;
pub use services::Services;
pub use ssh_args::SshArgs;
