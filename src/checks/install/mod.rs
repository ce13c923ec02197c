//! `install.*`: what an earlier attempt left behind.

mod kubelet;
mod leftovers;
mod membership;
mod remedy;
#[cfg(test)]
mod tests;

use super::Check;

pub const CHECKS: &[Check] = &[leftovers::CHECK];
