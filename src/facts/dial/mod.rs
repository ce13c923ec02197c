//! Reaching a service from a node: the Python that other probes' programs start with, and the faults that it reports.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::facts::{Reading, Readings};
use crate::model::{Fact, Id, Message, Missing, ToMessage, msg};
use crate::util::patience;
use crate::util::shell::quote;

/// `program!(include_str!("nfs.py"))`: `service_dial.py` and then these parts, as one constant.
macro_rules! program {
    ($($part:expr),+ $(,)?) => {
        concat!(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/facts/dial/service_dial.py")), $($part),+)
    };
}

pub(crate) use program;

/// The `kind` of the Python class `Fault`. Saved facts hold these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FaultKind {
    // Of any connection.
    Unresolved,
    Refused,
    Timeout,
    NoRoute,
    Closed,
    // Of Sun RPC.
    NotRpc,
    Denied,
    NotOffered,
    // Of TLS, and the files that it needs.
    Untrusted,
    Misnamed,
    Handshake,
    ClientCertificate,
    BadClientPair,
    AbsentFile,
    StrayKey,
    BadAuthority,
    Unreadable,
    // Of HTTP.
    SpeaksHttp,
    SpeaksHttps,
    ProxyKind,
    ProxyRefuses,
    BadAddress,
    Status,
    NotFound,
    /// Still, after every try.
    Busy,
    Login,
    NoGrant,
    WebPage,
    /// One that a later version saved.
    #[serde(other)]
    Other,
}

impl FaultKind {
    /// How often a request that fails so is made in all. `has_answered` says that the server lives.
    pub fn tries(self, has_answered: bool) -> usize {
        match self {
            Self::Busy | Self::Closed => patience::TRIES,
            Self::Refused | Self::Unresolved if has_answered => patience::TRIES,
            Self::Timeout if has_answered => 2,
            _ => 1,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    #[serde(default)]
    pub detail: String,
}

impl Fault {
    /// Whether nothing answered at all.
    pub fn is_silence(&self) -> bool {
        use FaultKind::{Closed, NoRoute, Refused, Timeout, Unresolved};
        matches!(self.kind, Unresolved | Refused | Timeout | NoRoute | Closed)
    }

    /// A sentence whose subject is `place`: an address, or a noun phrase as a message.
    pub fn of(&self, place: impl ToMessage) -> Message {
        let Self { kind, detail } = self;
        match kind {
            FaultKind::Unresolved if detail.is_empty() => msg!("{place} has a name that does not resolve", place),
            FaultKind::Unresolved => msg!("{place} has a name that does not resolve: {detail}", place, detail),
            FaultKind::Refused => msg!("{place} refused the connection", place),
            FaultKind::Timeout => msg!("{place} does not answer (timed out)", place),
            FaultKind::NoRoute => msg!("{place} is unreachable: there is no route, or a firewall rejects it", place),
            FaultKind::Closed => msg!("{place} accepts the connection and closes it", place),
            _ => msg!("{place} cannot be used ({kind}): {detail}", place, kind, detail),
        }
    }
}

/// The JSON on the program's last line; the interpreter may have warned before it.
pub fn answer<T: DeserializeOwned>(readings: &Readings, key: &str) -> Fact<T> {
    let reading = readings.command(key)?;
    let said = reading.last_line();
    match reading.code {
        0 => serde_json::from_str(said).map_err(|_| Missing::garbled(super::subjects::of(key), said)),
        Reading::NO_PROGRAM => Err(Missing::new(msg!("the node has no Python to ask with")).explained_by(Id::OsPython)),
        _ => {
            Err(Missing::new(msg!("the node's Python failed in {what}: {said}", what = super::subjects::of(key), said)))
        }
    }
}

/// The remedy for a name that does not resolve.
pub fn add_to_hosts(name: &str) -> Message {
    let command = format!("printf '\\n%s\\n' {} >>/etc/hosts", quote(&format!("ADDRESS {name}")));
    msg!("# Add the name to DNS, or with the right address run: {command}", command)
}
