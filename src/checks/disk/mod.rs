//! `disk.*`: the file systems that the install will write to.

mod latency;
mod mounts;
mod space;

use super::Check;

pub const CHECKS: &[Check] = &[mounts::CHECK, space::CHECK, latency::CHECK];
