//! The exit codes, and the errors that lead to them.

/// How a command ended. The numbers are contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    NotReady = 1,
    BadInput = 2,
    Internal = 3,
    Interrupted = 130,
}

/// Why a command stopped early. `?` on any error gives `BadInput`.
#[derive(Debug)]
pub enum Stop {
    BadInput(anyhow::Error),
    Internal(anyhow::Error),
}

impl Stop {
    pub fn cause(self) -> anyhow::Error {
        let (Self::BadInput(error) | Self::Internal(error)) = self;
        error
    }
}

impl<E: Into<anyhow::Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::BadInput(error.into())
    }
}

pub type CommandResult = Result<Exit, Stop>;
