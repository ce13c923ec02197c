//! Facts, and why one could not be had.

use super::{Id, Message, ToMessage, msg};

/// A value, or the reason why it could not be had. Judges pass the reason on with `?`; it never becomes a default.
pub type Fact<T> = Result<T, Missing>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing {
    #[deprecated = "use `message`"]
    pub why: String,
    pub message: Message,
    /// The check whose failure on the same host, or on `(control)`, would explain this.
    pub blocker: Option<Id>,
}

#[allow(deprecated)]
impl Missing {
    pub fn new(message: Message) -> Self {
        Self { why: message.english(), message, blocker: None }
    }

    pub fn explained_by(self, check: Id) -> Self {
        Self { blocker: Some(check), ..self }
    }

    /// A reading that is there but makes no sense. `what` is a path, a command or a message.
    pub fn garbled(what: impl ToMessage, text: &str) -> Self {
        let start = format!("{:?}", text.chars().take(120).collect::<String>());
        Self::new(msg!("cannot understand {what}: {start}", what, start))
    }

    #[deprecated = "use `Missing::new(msg!(..))`"]
    pub fn because(why: impl Into<String>) -> Self {
        Self::new(Message::verbatim(why))
    }

    #[deprecated = "use `Missing::new(msg!(..)).explained_by(id)`"]
    pub fn blocked_by(check: Id, why: impl Into<String>) -> Self {
        Self::because(why).explained_by(check)
    }
}
