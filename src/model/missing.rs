//! Facts, and why one could not be had.

use super::{Id, Message, ToMessage, msg};

/// A value, or the reason why it could not be had. Judges pass the reason on with `?`; it never becomes a default.
pub type Fact<T> = Result<T, Missing>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing {
    pub message: Message,
    /// The check whose failure on the same host, or on `(control)`, would explain this.
    pub blocker: Option<Id>,
}

impl Missing {
    pub fn new(message: Message) -> Self {
        Self { message, blocker: None }
    }

    pub fn explained_by(self, check: Id) -> Self {
        Self { blocker: Some(check), ..self }
    }

    /// A reading that is there but makes no sense. `what` is a path, a command or a message.
    pub fn garbled(what: impl ToMessage, text: &str) -> Self {
        let start = format!("{:?}", text.chars().take(120).collect::<String>());
        Self::new(msg!("cannot understand {what}: {start}", what, start))
    }
}
