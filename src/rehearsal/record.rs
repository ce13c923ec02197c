//! What happened in the rehearsal. Nodes are indices into the plan.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::Protocol;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// False with `--no-rehearsal`: then nothing listens, and dials are only passive evidence.
    pub listeners_allowed: bool,
    /// What shows that a cluster is already running, so that no API or etcd listener was opened.
    pub live_cluster: Option<String>,
    /// Why a node that was logged in to could neither listen nor dial.
    pub absent: BTreeMap<usize, String>,
    /// The control planes on whose API port a stand-in listened.
    pub api_stand_ins: Vec<usize>,
    /// How long a balancer was given to find them.
    pub timeout_seconds: u64,
    pub paths: Vec<Path>,
    pub endpoint_dials: BTreeMap<usize, EndpointDial>,
    /// For a node that asked whether its virtual address is in use: how that address answered.
    pub virtual_address_dials: BTreeMap<usize, Outcome>,
    #[serde(default)]
    pub round_trips: Vec<RoundTrip>,
}

/// The quickest of a few connections from one etcd member to another.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RoundTrip {
    pub from: usize,
    pub to: usize,
    pub milliseconds: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Path {
    pub from: usize,
    pub to: usize,
    pub port: u16,
    pub protocol: Protocol,
    /// What waited at the far end.
    pub listener: Listener,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Listener {
    StandIn,
    /// Another program has the port.
    Real,
    /// The node is up and nothing listens, so an open path ends in "refused".
    Closed,
    /// The node takes no part, and may even be down.
    None,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// The far node's stand-in answered.
    Answered,
    /// It answered, but packets as large as the interface allows (this many bytes) are lost.
    LosesLargePackets(u32),
    /// A TCP connection was accepted.
    Connected,
    /// Another node's stand-in answered at this address.
    AnsweredBy(usize),
    /// Accepted, then closed or answered by a stranger.
    Intercepted,
    Refused,
    /// ICMP said prohibited or unreachable, or the node's own firewall refused to send.
    Rejected(String),
    TimedOut,
    Unresolved,
    /// A datagram proves nothing without a stand-in to hear it.
    Untried,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathState {
    Works,
    Broken,
    /// Nothing listened, and the dial showed no obstacle.
    Unknown,
}

impl Path {
    /// These errors come from the dialler's own kernel: a blackhole route, or its firewall's refusal to send.
    pub fn is_stopped_at_its_source(&self) -> bool {
        matches!(&self.outcome, Outcome::Rejected(why) if why == "invalid argument" || why == "operation not permitted")
    }

    pub fn state(&self) -> PathState {
        match (&self.outcome, self.listener) {
            (Outcome::Answered | Outcome::LosesLargePackets(_) | Outcome::Connected, _) => PathState::Works,
            (Outcome::Rejected(_), _) => PathState::Broken,
            (Outcome::Untried, _) | (_, Listener::None) | (Outcome::Refused, Listener::Closed) => PathState::Unknown,
            _ => PathState::Broken,
        }
    }
}

/// One node's dials to the API endpoint.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EndpointDial {
    /// The control planes whose stand-ins answered.
    pub answers: Vec<usize>,
    /// Whether those then answered in turn for so long that another would have had its turn too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rotation_settled: bool,
    /// How the last dial without such an answer ended.
    pub other: Option<EndpointOutcome>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EndpointOutcome {
    ApiServer,
    /// Accepted and closed, as HAProxy does without a backend.
    Closed,
    /// Accepted, and nothing came back.
    Silent,
    /// It spoke something else than TLS, or was no API server.
    Stranger(String),
    NoConnection(Outcome),
    /// The node's Python could not try.
    Untried(String),
}

impl Record {
    /// Whether every index is one of `count` nodes.
    pub fn fits(&self, count: usize) -> bool {
        let answerer = |path: &Path| if let Outcome::AnsweredBy(other) = path.outcome { other } else { path.to };
        let in_paths = self.paths.iter().flat_map(|path| [path.from, path.to, answerer(path)]);
        let in_dials = self.endpoint_dials.iter().flat_map(|(node, dial)| dial.answers.iter().chain([node]).copied());
        in_paths
            .chain(in_dials)
            .chain(self.round_trips.iter().flat_map(|trip| [trip.from, trip.to]))
            .chain(self.absent.keys().chain(&self.api_stand_ins).chain(self.virtual_address_dials.keys()).copied())
            .all(|index| index < count)
    }
}
