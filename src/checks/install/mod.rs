//! `install.*`: what lies on a node already, and what the cluster's configuration needs there.

mod config;
mod kubelet;
mod leftovers;
mod membership;
mod remedy;
#[cfg(test)]
mod tests;

use super::Check;

pub const CHECKS: &[Check] = &[config::CHECK, leftovers::CHECK];
