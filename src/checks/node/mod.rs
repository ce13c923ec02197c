//! `node.*`: the size and the processor of the machine.

mod cpu;
mod resources;

use super::Check;

pub const CHECKS: &[Check] = &[resources::CHECK, cpu::CHECK];
