//! `host.*`: a node's name and identity.

mod name;
mod resolves;
mod unique;

use super::{Check, Node};
use crate::facts::Readings;
use crate::facts::system::os;
use crate::model::Fact;
use crate::plan::{NodePlan, setting};

pub const CHECKS: &[Check] = &[name::CHECK, unique::CHECK, resolves::CHECK];

/// What a node is called now, and what it will be called.
struct Names<'a> {
    hostname: &'a str,
    /// The name that the installer gives the Node object, where it does not leave that to the kubelet.
    assigned: Option<String>,
    /// Whether the installer makes that the host name too.
    renames: bool,
}

impl<'a> Names<'a> {
    fn read(plan: &NodePlan, readings: &'a Readings) -> Fact<Self> {
        let renames = plan.settings.is_on(setting::SETS_HOSTNAME)?;
        let assigned = plan.settings.get(setting::NODE_NAME)?.or_else(|| renames.then(|| plan.name.clone()));
        Ok(Self { hostname: os::hostname(readings)?, assigned, renames })
    }

    fn of(node: &Node<'a>) -> Fact<Self> {
        Self::read(node.plan, node.readings)
    }

    /// The kubelet puts the host name in lower case.
    fn node_name(&self) -> String {
        self.assigned.clone().unwrap_or_else(|| self.hostname.to_lowercase())
    }

    fn hostname_after_install(&self) -> &str {
        self.assigned.as_deref().filter(|_| self.renames).unwrap_or(self.hostname)
    }
}

fn is_localhost(name: &str) -> bool {
    name.split('.').next() == Some("localhost")
}
