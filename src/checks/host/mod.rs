//! `host.*`: a node's name and identity.

mod name;
mod resolves;
mod unique;

use super::Check;

pub const CHECKS: &[Check] = &[name::CHECK, unique::CHECK, resolves::CHECK];
