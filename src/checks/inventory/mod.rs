//! `inventory.*`: what is wrong before any node is asked.

mod roles;
mod syntax;
mod variables;

use super::Check;

pub use variables::broken_asserts;

pub const CHECKS: &[Check] = &[syntax::CHECK, roles::CHECK];
