//! What yum, apt and the trial share when they turn to the repositories.

use crate::model::{Id, Message, Missing, ToMessage, msg};

/// The exit code of a function of `mirrors.sh` that has nowhere to write.
pub const NO_SCRATCH: i32 = 125;

const LOCKED_OR_FULL: [&str; 7] = [
    "Existing lock",
    "holding the yum lock",
    "No space left",
    "Insufficient space",
    "enough free space",
    "Read-only file system",
    "Disk quota exceeded",
];

/// The line in which a manager says that a lock or a lack of room stopped it. What it then says about a repository is
/// not that repository's fault.
pub fn locked_or_full(output: &str) -> Option<&str> {
    let mut errors = output.lines().map(str::trim).filter(|line| !line.starts_with("W: "));
    errors.find(|line| LOCKED_OR_FULL.iter().any(|phrase| line.contains(phrase)))
}

pub fn unreadable(repository: &str) -> Missing {
    Missing::new(msg!("repository {repository} cannot be read", repository)).explained_by(Id::RepoReachable)
}

/// `repository a`, `repositories a, b`
pub fn repositories_named(names: impl IntoIterator<Item: ToMessage, IntoIter: ExactSizeIterator>) -> Message {
    let names = names.into_iter();
    match (names.len(), Message::some_of(names, 12)) {
        (1, name) => msg!("repository {name}", name),
        (_, names) => msg!("repositories {names}", names),
    }
}
