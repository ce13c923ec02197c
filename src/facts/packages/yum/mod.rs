//! yum 3, dnf 4 and dnf 5: their configuration, and the way to their repositories.

pub mod config;
pub mod edits;
mod ini;
pub mod keys;
mod metadata;
mod openpgp;
pub mod reachability;
pub mod repository;
mod request;
mod variables;
