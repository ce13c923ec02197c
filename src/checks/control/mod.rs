//! `control.*`: the machine that will run the installer.

mod ansible;
mod disk;
mod tools;

use super::Check;

pub const CHECKS: &[Check] = &[tools::CHECK, disk::CHECK];
