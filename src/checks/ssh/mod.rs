//! `ssh.*`: everything else needs a login.

mod connect;
mod failure;
mod services;

use super::Check;

pub const CHECKS: &[Check] = &[connect::CHECK];
