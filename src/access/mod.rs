//! From a node's `Login` to a root shell on it, or the reason why there is none.

mod connector;
mod diagnosis;
mod escalation;
mod facts;
mod login;
mod script;
mod wording;

pub use connector::Connector;
pub use facts::{AccessFacts, Escalation, Method, Outcome, Session};
pub use login::{EscalationSettings, Login};
pub use script::listing;

pub use crate::transport::{ChannelError, Connection, Failure, HostKeyTrust, Program, Services, Stage};

/// A non-interactive `/bin/sh` on a node that reads commands from its standard input: root's if that could be had,
/// else the login user's. Its process group holds nothing else, and it sees its input end when this is dropped.
pub type Shell = crate::transport::Channel;
