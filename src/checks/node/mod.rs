//! `node.*`: the size of the machine.

mod resources;

use super::Check;

pub const CHECKS: &[Check] = &[resources::CHECK];
