//! Why the API server gave no answer that can be used.

use std::io;

use serde::{Deserialize, Serialize};

use super::objects::plain;
use crate::model::{Message, msg};

/// It is saved in snapshots, so its details are text.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ApiError {
    Unreachable(String),
    Untrusted(String),
    Unauthorised(String),
    Forbidden(String),
    #[serde(rename = "unfit")]
    BadReply(String),
}

impl ApiError {
    /// A sentence whose subject is `server`.
    pub fn describe(&self, server: Message) -> Message {
        match self {
            Self::Unreachable(why) => msg!("{server} cannot be reached: {why}", server, why),
            Self::Untrusted(why) => {
                msg!("{server} has a certificate that the kubeconfig does not accept: {why}", server, why)
            }
            Self::Unauthorised(why) => {
                msg!("{server} does not accept the kubeconfig's credentials: {why}", server, why)
            }
            Self::Forbidden(why) => msg!("{server} forbids it: {why}", server, why),
            Self::BadReply(reply) => msg!("{server} answers {reply}", server, reply),
        }
    }
}

impl From<io::Error> for ApiError {
    fn from(error: io::Error) -> Self {
        Self::Unreachable(match error.kind() {
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => "timed out".into(),
            io::ErrorKind::ConnectionRefused => "connection refused".into(),
            _ => plain(&error.to_string()),
        })
    }
}
