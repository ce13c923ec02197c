//! What tells one node from another: its names, and the identifiers that a clone shares.

pub mod identifiers;
pub mod names;
