//! `fleet.*`: how the nodes compare with each other.

mod attributes;
mod drift;
mod version;

use super::Check;

pub const CHECKS: &[Check] = &[drift::CHECK, version::CHECK];
