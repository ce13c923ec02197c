//! Works out a host's system packages, and the repositories and proxy with which they are installed.

mod draft;
mod from_profile;
mod from_tree;

pub use draft::Draft;
pub use from_profile::from_profile;
pub use from_tree::{TASKS, from_tree};
