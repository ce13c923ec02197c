//! apt: its sources, and what `apt-get update` says about them.

pub mod output;
pub mod sources;
mod staging;
pub mod update;
