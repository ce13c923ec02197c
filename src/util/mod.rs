//! Small tools that know nothing of nodes or checks.

pub mod credentials;
pub mod humanize;
pub mod interrupt;
pub mod location;
pub mod memory;
pub mod patience;
pub mod placeholder;
pub mod random;
pub mod sanitize;
pub mod secret;
pub mod shell;
pub mod suggest;
pub mod text;
pub mod threads;
pub mod version;
pub mod wrap;
