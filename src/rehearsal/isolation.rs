//! Keeps a fault of ours, set off by one node's odd output, from ending the rehearsal of the others.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs code that parses one node's readings or replies. `None` if it panics.
pub fn isolated<T>(parse: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(parse)).ok()
}
