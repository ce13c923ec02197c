//! One two-way byte channel to a command on a node, under a deadline.
//!
//! libssh2 makes the connection when it can. OpenSSH's client reads ssh configuration files, carries jump hosts,
//! and takes over where libssh2 lacks an algorithm or an option, or gets in only with a `legacy` one.

mod askpass;
mod attempt;
mod auth;
mod channel;
mod client;
mod dial;
mod failure;
mod greeting;
mod host_key;
mod jump;
mod keys;
mod known_hosts;
mod legacy;
mod libssh;
mod local;
mod openssh;
mod options;
mod process;
mod public_key;
mod quoting;
mod shared;
mod ssh_args;
mod ssh_config;
#[cfg(test)]
mod tests;
mod watchdog;

pub use channel::{Channel, ChannelError, Heard, Transcript};
pub use client::{Client, Connection, Destination, Program, Request, Target};
pub use failure::{Failure, Stage};
pub use host_key::HostKeyTrust;
pub use quoting::{quote, quote_all};
pub use ssh_args::SshArgs;

/// A panic on one node's thread must not cost the other nodes their shared state.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

fn random_bytes<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    openssl::rand::rand_bytes(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// Random hexadecimal digits, two for each byte.
pub fn random_hex<const BYTES: usize>() -> String {
    hex::encode(random_bytes::<BYTES>())
}
