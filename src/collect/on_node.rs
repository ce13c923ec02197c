//! A first, short visit to each node, for a profile whose settings depend on what is there. Its readings are not saved.

use anyhow::Result;
use rayon::prelude::*;

use super::descriptors::Budget;
use super::protocol::ShellProtocol;
use super::{is_visited, pool};
use crate::access::{Connector, Login};
use crate::facts::{Readings, on_node};
use crate::plan::on_node::Found;
use crate::plan::{NodePlan, Plan};

/// In the order of the plan's nodes.
pub fn read(
    plan: &Plan,
    logins: &[Result<Login, String>],
    connector: &Connector,
    budget: Budget,
) -> Result<Vec<Found>> {
    let visit = |(node, login): (&NodePlan, &Result<Login, String>)| {
        let (access, shell) = connector.open(login.as_ref().ok().filter(|_| is_visited(node))?);
        let mut protocol = ShellProtocol::new(shell?, Readings { root: access.is_root(), ..Readings::default() });
        on_node::PROBE.uses.iter().for_each(|probe| protocol.load(probe));
        protocol.start(&Vec::from_iter(on_node::calls(plan, node).iter().map(|call| on_node::PROBE.line(call))));
        protocol.finish();
        Some(on_node::found(plan, node, &protocol.close()))
    };
    let nodes = plan.nodes.par_iter().zip(logins).with_max_len(1);
    Ok(pool(budget.forks.min(plan.nodes.len()))?.install(|| nodes.map(|it| visit(it).unwrap_or_default()).collect()))
}
