//! yum 3, dnf 4 and dnf 5: their configuration, and the way to their repositories.

pub mod config;
mod ini;
mod metadata;
pub mod openpgp;
pub mod repository;
mod request;
pub mod survey;
mod variables;
