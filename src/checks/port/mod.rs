//! `port.*`: the ports on which the cluster will listen.

mod free;
mod reachable;

use super::Check;

pub const CHECKS: &[Check] = &[free::CHECK, reachable::CHECK];
