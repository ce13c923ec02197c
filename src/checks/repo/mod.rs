//! `repo.*`: whether yum, dnf or apt can install what the installer will ask for.

mod added;
mod certainty;
mod common;
mod config;
mod gpg;
mod hindered;
mod lock;
mod packages;
mod reachable;
mod signing;
mod unfinished;
mod unmatched;

use super::Check;

pub const CHECKS: &[Check] = &[config::CHECK, reachable::CHECK, gpg::CHECK, lock::CHECK, packages::CHECK];

pub use packages::package_gap;
