//! The replies of node programs that build on `checks/node/service_dial.py`.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::facts::{Reading, Readings};
use crate::model::{Fact, Id, Missing};
use crate::util::shell::quote;

#[derive(Clone, Debug, Deserialize)]
pub struct Fault {
    pub kind: String,
    #[serde(default)]
    pub detail: String,
}

impl Fault {
    /// Whether nothing answered at all.
    pub fn is_silence(&self) -> bool {
        matches!(self.kind.as_str(), "unresolved" | "refused" | "timeout" | "no-route" | "closed")
    }

    /// A sentence whose subject is `place`.
    pub fn of(&self, place: &str) -> String {
        match (self.kind.as_str(), self.detail.as_str()) {
            ("unresolved", "") => format!("{place} has a name that does not resolve"),
            ("unresolved", detail) => format!("{place} has a name that does not resolve: {detail}"),
            ("refused", _) => format!("{place} refused the connection"),
            ("timeout", _) => format!("{place} does not answer (timed out)"),
            ("no-route", _) => format!("{place} is unreachable: there is no route, or a firewall rejects it"),
            ("closed", _) => format!("{place} accepts the connection and closes it"),
            (kind, detail) => format!("{place} cannot be used ({kind}): {detail}"),
        }
    }
}

/// The JSON on the program's last line; the interpreter may have warned before it.
pub fn answer<T: DeserializeOwned>(readings: &Readings, key: &str) -> Fact<T> {
    let reading = readings.command(key)?;
    match reading.code {
        0 => serde_json::from_str(reading.last_line())
            .map_err(|_| Missing::garbled(&format!("the reply about {key}"), reading.last_line())),
        Reading::NO_PROGRAM => Err(Missing::blocked_by(Id::OsPython, "the node has no Python to ask with")),
        _ => Err(Missing::because(format!("the node's Python failed to ask about {key}: {}", reading.last_line()))),
    }
}

pub fn add_to_hosts(name: &str) -> String {
    format!(
        "# Add the name to DNS, or with the right address run: echo {} >>/etc/hosts",
        quote(&format!("ADDRESS {name}"))
    )
}
