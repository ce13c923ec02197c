//! `fleet.*`: how the nodes compare with each other.

mod attributes;
mod drift;

use super::Check;

pub const CHECKS: &[Check] = &[drift::CHECK];
