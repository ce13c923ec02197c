//! Everything that a run learnt. Checks see only this, so a saved one replays to the same results.

mod file;
mod migration;
mod scrub;

use serde::{Deserialize, Serialize};

use crate::collect::NodeFacts;
use crate::collect::control_fetcher::ControlFetcher;
use crate::facts::Readings;
use crate::model::Selection;
use crate::plan::Plan;
use crate::rehearsal::record::Record;

pub const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Snapshot {
    pub format: u32,
    /// Of the gapcheck that took it.
    pub version: String,
    /// Seconds since 1970, by the control machine's clock.
    pub started_at: u64,
    pub seconds: f64,
    pub interrupted: bool,
    pub selection: Selection,
    pub plan: Plan,
    /// In the order of `plan.nodes`; `None` for a host that is not logged in to.
    pub nodes: Vec<Option<NodeFacts>>,
    /// From the control machine, and from an existing cluster.
    pub control: Readings,
    /// The control machine, where the installer fetches there.
    #[serde(default)]
    pub control_fetcher: Option<ControlFetcher>,
    pub rehearsal: Record,
}
