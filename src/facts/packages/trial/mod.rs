//! One node of each group has its package manager resolve and download the packages that are lacking.

mod outcome;
mod request;

pub use outcome::{Download, Filter, Outcome, Trial};
pub use request::Request;

use crate::facts::Readings;

const KEY: &str = "repo:trial";
pub const SECONDS: u32 = 120;

/// A fault of this node alone, such as a held lock, a hang or a full disk, says nothing about the others.
pub fn holds_for_group(readings: &Readings) -> bool {
    Trial::read("", readings).is_ok_and(|trial| {
        !matches!(trial.outcome(), Outcome::Crashed(_) | Outcome::LockedOrFull(_) | Outcome::TimedOut)
    })
}
