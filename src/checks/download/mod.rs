//! The files that the installer downloads.

mod faults;
mod files;
pub mod gaps;
mod nearby;

use super::Check;

pub const CHECKS: &[Check] = &[files::CHECK];
