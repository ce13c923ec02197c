//! `lb.*`: the way from a kubelet to the API servers.

mod backends;
mod balancing;
mod config;
mod endpoint;
mod health_check;
mod name;
mod reachable;
mod route_faults;
mod sockets;
#[cfg(test)]
mod tests;
mod vip;

use super::Check;

pub const CHECKS: &[Check] = &[endpoint::CHECK, reachable::CHECK, backends::CHECK, config::CHECK, vip::CHECK];
