//! The words that all later stages share: check ids, facts that may be missing, findings, and their messages.

mod finding;
mod fix;
mod id;
pub mod language;
mod message;
mod missing;
mod protocol;
pub mod selection;
mod status;

pub(crate) use finding::causes;
pub use finding::{Code, Finding, Findings, Grade};
pub use fix::Fix;
pub use id::Id;
pub use language::Language;
pub use message::{Message, ToMessage};
pub(crate) use message::{msg, plural};
pub use missing::{Fact, Missing};
pub use protocol::Protocol;
pub use selection::Selection;
pub use status::{Reason, Status};
