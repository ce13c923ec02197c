//! What was read from a node, and the typed facts that several topics share.

pub mod firewall;
pub mod haproxy;
pub mod mounts;
pub mod network;
pub mod os;
pub mod processes;
mod readings;
pub mod sockets;

pub use readings::{ClockWindow, Reading, Readings};

/// A value, or the reason why it could not be had. Checks pass the reason on with `?`; it never becomes a default.
pub type Fact<T> = Result<T, Missing>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing {
    pub why: String,
    /// The check whose failure on the same host, or on `(control)`, would explain this.
    pub blocker: Option<&'static str>,
}

impl Missing {
    pub fn because(why: impl Into<String>) -> Self {
        Self { why: why.into(), blocker: None }
    }

    pub fn blocked_by(check: &'static str, why: impl Into<String>) -> Self {
        Self { why: why.into(), blocker: Some(check) }
    }

    /// A reading that is there but makes no sense.
    pub fn garbled(what: &str, text: &str) -> Self {
        Self::because(format!("cannot understand {what}: {:?}", text.chars().take(120).collect::<String>()))
    }
}
