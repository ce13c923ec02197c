//! What a check is.

use super::{Fleet, Node};
use crate::facts::Fact;
use crate::plan::role;
use crate::probe::Probe;
use crate::verdict::Verdict;

#[derive(Clone, Copy)]
pub struct Check {
    pub id: &'static str,
    /// What a pass means, in a few words.
    pub title: &'static str,
    /// Markdown under the headings `## What it checks`, `## Why it matters` and `## How to fix`.
    pub doc: &'static str,
    /// On other hosts it is skipped.
    pub roles: &'static [&'static str],
    /// Besides `probe::SYSTEM`, which always runs.
    pub probes: &'static [&'static Probe],
    /// Inventory variables (or dotted paths into them) that it reads as settings, besides the profile's settings.
    pub variables: &'static [&'static str],
    pub judge: Judge,
}

/// Judges are pure: they see the snapshot and nothing else.
#[derive(Clone, Copy)]
pub enum Judge {
    /// On each node that could be logged in to.
    Node(fn(&Node) -> Fact<Verdict>),
    /// On each node, logged in to or not.
    Always(fn(&Node) -> Fact<Verdict>),
    /// On the host `(control)`.
    Control(fn(&Fleet) -> Fact<Verdict>),
    /// On the host `(cluster)`.
    Cluster(fn(&Fleet) -> Fact<Verdict>),
    /// One of the profile's own.
    Site,
}

impl Check {
    /// For `..Check::BASE`.
    pub const BASE: Self =
        Self { id: "", title: "", doc: "", roles: role::MEMBERS, probes: &[], variables: &[], judge: Judge::Site };
}
