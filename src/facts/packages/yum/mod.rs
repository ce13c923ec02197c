//! yum 3, dnf 4 and dnf 5: their configuration, and the way to their repositories.

pub mod config;
mod curl;
mod fetch;
mod ini;
mod metadata;
pub mod openpgp;
pub mod repository;
pub mod survey;
mod variables;
