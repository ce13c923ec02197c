//! One node of each group has its package manager resolve and download the packages that are lacking.

mod outcome;
mod request;
mod transaction;

pub use outcome::{Download, Filter, Outcome, Trial};
pub use request::Request;
pub use transaction::{Transaction, transactions};

use crate::facts::Readings;

const KEY: &str = "repo:trial";
pub const SECONDS: u32 = 120;

/// Of the reading for the transaction with this index.
fn key(number: usize) -> String {
    if number == 0 { KEY.to_owned() } else { format!("{KEY}-{number}") }
}

/// A fault of this node alone, such as a held lock, a hang or a full disk, says nothing about the others.
pub fn holds_for_group(readings: &Readings) -> bool {
    let is_own =
        |trial: &Trial| matches!(trial.outcome(), Outcome::Crashed(_) | Outcome::LockedOrFull(_) | Outcome::TimedOut);
    Trial::read("", readings, 0).is_ok() && !Trial::all("", readings).iter().any(is_own)
}
