//! What a server answered, or why it did not.

use crate::facts::dial::FaultKind;
use crate::model::{Message, Missing};

#[derive(Clone, Debug)]
pub struct Response {
    /// The body, or where only the size was wanted, the headers that give it.
    pub text: String,
}

impl Response {
    /// The file's whole size, by the last response of a chain of redirects.
    pub fn size(&self) -> Option<u64> {
        let last = self.text.rsplit("HTTP/").next()?.to_ascii_lowercase();
        let value = |name| last.lines().find_map(|line| line.strip_prefix(name));
        value("content-range:").map_or(value("content-length:"), |range| range.rsplit('/').next())?.trim().parse().ok()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FetchError {
    /// The request was made, and the program that it stands in for would fail too.
    Failed(Failure),
    /// Not asked yet, or its answer was lost.
    Unread(Missing),
    /// Only that program itself can ask: there is no curl, or the scheme is a plug-in's.
    Unsupported,
}

impl FetchError {
    pub fn failed(kind: FaultKind, reason: Message) -> Self {
        Self::Failed(Failure { kind, reason })
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Self::Failed(failure) = self { Some(failure) } else { None }
    }

    /// Rewords a failure, and leaves the other errors as they are.
    pub fn map_reason(self, change: impl FnOnce(Message) -> Message) -> Self {
        match self {
            Self::Failed(Failure { kind, reason }) => Self::failed(kind, change(reason)),
            other => other,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: FaultKind,
    /// In words that are the same on every node that has it.
    pub reason: Message,
}

#[cfg(test)]
mod tests {
    use super::Response;

    #[test]
    fn the_size_is_that_of_the_last_response() {
        let size = |headers: &str| Response { text: headers.into() }.size();
        assert_eq!(size("HTTP/1.1 302\nContent-Length: 0\nHTTP/2 200\ncontent-length: 9\r\n"), Some(9));
        assert_eq!(size("HTTP/1.1 206\nContent-Length: 1\nContent-Range: bytes 0-0/70\n"), Some(70));
        assert_eq!(size("HTTP/1.1 302\nContent-Length: 0\nHTTP/1.1 200\n"), None);
    }
}
