//! A first, short visit to each node, for a profile whose settings depend on what is there. Its readings are not saved.

use super::descriptors::Budget;
use super::is_visited;
use super::protocol::ShellProtocol;
use crate::access::{Connector, Login};
use crate::facts::{Readings, on_node};
use crate::plan::on_node::Found;
use crate::plan::{NodePlan, Plan};
use crate::util::threads;

/// In the order of the plan's nodes.
pub fn read(plan: &Plan, logins: &[Result<Login, String>], connector: &Connector, budget: Budget) -> Vec<Found> {
    let visit = |node: &NodePlan, login: &Login| {
        let (access, shell) = connector.open(login);
        let mut protocol = ShellProtocol::new(shell?, Readings { root: access.is_root(), ..Readings::default() });
        on_node::PROBE.uses.iter().for_each(|probe| protocol.load(probe));
        protocol.start(&Vec::from_iter(on_node::calls(plan, node).iter().map(|call| on_node::PROBE.line(call))));
        Some(protocol.close())
    };
    // Where this visit fails and the next works, the files must count as unread, not as absent.
    let found = |(node, login): (&NodePlan, &Result<Login, String>)| match login {
        Ok(login) if is_visited(node) => on_node::found(plan, node, &visit(node, login).unwrap_or_default()),
        _ => Found::default(),
    };
    threads::map(budget.forks, plan.nodes.iter().zip(logins), found)
}
