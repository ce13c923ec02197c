//! The keys that a repository offers, the key that signed its metadata, and those that rpm has.

use super::openpgp;
use super::reachability::RepositoryStatus;
use crate::facts::dial::FaultKind;
use crate::facts::http::{Failure, FetchError, Response};
use crate::facts::packages::installed::Installed;
use crate::model::{Fact, Message, msg};

/// What is at a repository's `gpgkey` URLs.
#[derive(Default)]
pub struct OfferedKeys {
    pub ids: Vec<String>,
    /// Why one of them cannot be imported.
    pub fault: Option<Message>,
    /// A key that only the manager can fetch or decode.
    pub is_partly_unknown: bool,
}

impl OfferedKeys {
    pub fn of(status: &RepositoryStatus) -> Fact<Self> {
        let mut offered = Self { fault: status.keys.is_empty().then(|| msg!("it names no gpgkey")), ..Self::default() };
        for (url, text) in &status.keys {
            match text.as_ref().map(|Response { text }| (text, openpgp::key_ids(text))) {
                Ok((_, ids)) if !ids.is_empty() => offered.ids.extend(ids),
                Ok((text, _)) if text.contains('\0') => offered.is_partly_unknown = true,
                Ok(_) => offered.fault = Some(msg!("{url} holds no public key", url)),
                Err(FetchError::Failed(Failure { kind, reason })) => {
                    let names_url = url.starts_with("file:")
                        || matches!(
                            kind,
                            FaultKind::Status | FaultKind::NotFound | FaultKind::Busy | FaultKind::BadAddress
                        );
                    let fault =
                        if names_url { reason.clone() } else { msg!("{url} cannot be fetched: {reason}", url, reason) };
                    offered.fault = Some(fault);
                }
                Err(FetchError::Unsupported) => offered.is_partly_unknown = true,
                Err(FetchError::Unread(missing)) => return Err(missing.clone()),
            }
        }
        Ok(offered)
    }
}

/// What is at `repomd.xml.asc`.
pub enum Signature {
    /// The key's id.
    By(String),
    /// Why it cannot be fetched.
    Absent(Message),
    OtherText,
    /// It was made of another `repomd.xml`.
    Stale,
    /// Only the manager can fetch or decode it.
    Unknown,
}

impl Signature {
    pub fn of(status: &RepositoryStatus) -> Fact<Self> {
        Ok(match &status.signature {
            Some(Ok(Response { text })) => match openpgp::signer(text) {
                Some(_) if is_stale(status, text) => Self::Stale,
                Some(signer) => Self::By(signer),
                None if text.contains('\0') => Self::Unknown,
                None => Self::OtherText,
            },
            Some(Err(FetchError::Failed(failure))) => Self::Absent(failure.reason.clone()),
            Some(Err(FetchError::Unread(missing))) => return Err(missing.clone()),
            Some(Err(FetchError::Unsupported)) | None => Self::Unknown,
        })
    }
}

fn is_stale(status: &RepositoryStatus, signature: &str) -> bool {
    // Earlier releases saved only a part of the index, and a masked one is not the one that was signed.
    let index = status.outcome.as_ref().map_or("", |reached| &reached.index);
    let is_whole = index.contains("filelists") && !index.contains(['*', '\u{fffd}']);
    is_whole && openpgp::is_made_of(signature, index) == Some(false)
}

/// rpm names a key by its short id; a subkey shows only in the key itself.
pub fn is_imported(signer: &str, installed: &Installed) -> bool {
    let is_it = |(short, key): &(&str, String)| {
        signer.ends_with(short) || openpgp::key_ids_of_base64(key).iter().any(|id| id == signer)
    };
    installed.keys.iter().any(is_it)
}
