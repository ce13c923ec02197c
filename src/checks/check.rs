//! What a check is.

use super::{Fleet, Node};
use crate::facts::Probe;
use crate::model::{Findings, Id};
use crate::plan::{NodePlan, role, setting};
use crate::{control, rehearsal};

#[derive(Clone, Copy)]
pub struct Check {
    pub id: Id,
    /// What a pass means, in a few words.
    pub title: &'static str,
    /// Markdown under the headings `## What it checks`, `## Why it matters` and `## How to fix`.
    pub doc: &'static str,
    /// On other hosts it is skipped.
    pub roles: &'static [&'static str],
    /// All that must be gathered for it, besides the facts of `system`, which always are.
    pub needs: &'static [Need],
    /// The `Cause::CODES` of all that it can find.
    pub causes: &'static [&'static [&'static str]],
    pub judge: Judge,
}

#[derive(Clone, Copy)]
pub enum Need {
    Fact(&'static Probe),
    Rehearsal(rehearsal::Part),
    Control(control::Part),
}

/// Judges are pure: they see the snapshot and nothing else. One returns anything that `Findings` can be made from.
#[derive(Clone, Copy)]
pub enum Judge {
    /// On each node that could be logged in to.
    Node(&'static dyn NodeJudge),
    /// On each node, logged in to or not.
    Always(&'static dyn NodeJudge),
    /// As `Node`, and on `(control)` too where the installer fetches there: see `Fleet::control_fetcher`.
    Fetcher(&'static dyn NodeJudge),
    /// On the host `(control)`.
    Control(&'static dyn FleetJudge),
    /// As `Control`, and on each node that will import image archives of its own.
    ControlAndImporters(&'static dyn FleetJudge, &'static dyn NodeJudge),
    /// On the host `(cluster)`.
    Cluster(&'static dyn FleetJudge),
    /// One of the profile's own.
    Site,
}

pub trait NodeJudge: Sync {
    fn judge(&self, node: &Node) -> Findings;
}

impl<R: Into<Findings>, F: Fn(&Node) -> R + Sync> NodeJudge for F {
    fn judge(&self, node: &Node) -> Findings {
        self(node).into()
    }
}

pub trait FleetJudge: Sync {
    fn judge(&self, fleet: &Fleet) -> Findings;
}

impl<R: Into<Findings>, F: Fn(&Fleet) -> R + Sync> FleetJudge for F {
    fn judge(&self, fleet: &Fleet) -> Findings {
        self(fleet).into()
    }
}

impl Check {
    /// For `..Check::BASE`.
    pub const BASE: Self = Self {
        id: Id::Site(""),
        title: "",
        doc: "",
        roles: role::MEMBERS,
        needs: &[],
        causes: &[],
        judge: Judge::Site,
    };

    pub fn is_for(&self, node: &NodePlan) -> bool {
        node.is_among(self.roles) && (self.roles != role::KUBELETS || node.runs_kubelet())
    }

    /// Whether this node has a result of it, if only a skipped one.
    pub fn is_reported_on(&self, node: &NodePlan) -> bool {
        match self.judge {
            Judge::Control(_) | Judge::Cluster(_) => false,
            Judge::ControlAndImporters(..) => node.settings.value(setting::IMAGE_FOLDERS) != Ok(None),
            _ => true,
        }
    }

    pub fn codes(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.causes.iter().copied().flatten().copied()
    }

    /// With those that they use.
    pub fn probes(&self) -> Vec<&'static Probe> {
        Probe::with_used(self.needs.iter().filter_map(|need| match need {
            Need::Fact(probe) => Some(*probe),
            Need::Rehearsal(_) => Some(&rehearsal::PROBE),
            Need::Control(_) => None,
        }))
    }
}
