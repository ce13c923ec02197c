//! What `download.py` met.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::Deserialize;

use super::{is_over_http, server_of};
use crate::facts::dial::Fault;
use crate::facts::http::Certificate;
use crate::plan::supply::File;

#[derive(Deserialize)]
pub struct Reply {
    /// By the node's clock, in seconds since 1970.
    pub now: i64,
    /// The files that lie at their destination, and so will not be fetched.
    pub held: Vec<usize>,
    /// By the index of the file. One for which the time ran out is absent.
    pub outcomes: BTreeMap<usize, Outcome>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub fault: Option<Fault>,
    /// With a fault: the server that was dialled last, to which a redirect may have led.
    pub url: Option<String>,
    /// With a fault: that server's certificate, as DER in hexadecimal.
    certificate: Option<String>,
    pub proxy: Option<String>,
    pub status: u16,
    /// The addresses that were dialled.
    peers: Vec<String>,
    /// `None` when it was not asked for, or the time ran out.
    pub digest: Option<String>,
    pub is_web_page: bool,
    /// With `Content-Encoding: gzip`.
    pub is_encoded: bool,
    pub nearby: Option<Nearby>,
}

/// What a server lists where a missing file's path breaks off.
#[derive(Clone, Debug, Deserialize)]
pub struct Nearby {
    pub folder: String,
    pub wanted: String,
    /// Those names that differ from `wanted` only in version or architecture.
    pub found: Vec<String>,
}

impl Outcome {
    pub fn certificate(&self) -> Option<Certificate> {
        Certificate::from_hex(self.certificate.as_deref()?)
    }

    /// Whether the server was reached and let this node in, with the file or without.
    pub fn is_answer(&self) -> bool {
        self.fault.is_none() && matches!(self.status, 200 | 206 | 404 | 410 | 416)
    }
}

impl Reply {
    /// Of a reply about ways: how it went with the server of this file.
    pub fn way_to(&self, files: &[File], url: &str) -> Option<&Outcome> {
        let is_there = |index: usize| files.get(index).is_some_and(|file| server_of(&file.url) == server_of(url));
        self.outcomes.iter().find(|(index, _)| is_there(**index)).map(|(_, way)| way)
    }

    /// Of a reply about ways: equal on nodes to which a server will give the same for this file. `None` when the file
    /// will not be fetched, or its server was not reached.
    pub fn identity(&self, files: &[File], index: usize, node: &str) -> Option<String> {
        let file = files.get(index).filter(|file| !file.is_preloaded && is_over_http(&file.url))?;
        let way = self.way_to(files, &file.url).filter(|way| way.fault.is_none() && !self.held.contains(&index))?;
        // Each node's loopback is another server.
        let is_local = way.peers.iter().any(|peer| peer.parse().is_ok_and(|peer: IpAddr| peer.is_loopback()));
        let refusal = (!way.is_answer()).then_some(way.status);
        Some(format!("{:?}", (&file.url, &file.checksum, &way.peers, is_local.then_some(node), refusal)))
    }

    /// A connection that broke says nothing about the other nodes.
    pub(super) fn is_whole(&self) -> bool {
        self.outcomes.values().all(|outcome| outcome.fault.is_none())
    }
}
