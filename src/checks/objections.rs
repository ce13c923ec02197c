//! The installer's own assertions, as its playbook has them.

use crate::checks::Node;
use crate::model::{Finding, Findings, Id, Message, causes, msg};
use crate::plan::Plan;
use crate::plan::supply::Objection;
use crate::plan::tasks::Misplaced;

causes!(InstallerAssertFalse, InstallerAssertUnevaluated, HostOutsideGroup);

const HOSTS_SHOWN: usize = 5;

/// Those that the inventory alone decides, and that no check puts better.
pub fn to_inventory(plan: &Plan) -> Findings {
    let Some(review) = plan.review() else { return Findings::default() };
    let of_hosts = |objection: &Objection| {
        let hosts = Some(&objection.hosts).filter(|hosts| !hosts.is_empty());
        finding(objection).evidence(hosts.map(|hosts| msg!("on {hosts}", hosts = Message::some_of(hosts, HOSTS_SHOWN))))
    };
    let own = review.objections.iter().filter(|objection| objection.judged_by.is_none());
    review.misplaced.iter().map(misplaced).chain(own.map(of_hosts)).collect()
}

/// The others. One that a check puts better counts only where that check does not fail.
pub fn to_node(node: &Node) -> Findings {
    let of_inventory = node.fleet.plan.review().map_or(&[][..], |review| &review.objections);
    let is_told = |own: &Objection| own.judged_by.is_none() && of_inventory.iter().any(|it| it.place == own.place);
    let all = node.supply().and_then(|supply| supply.objections.as_ref()).into_iter().flatten();
    let with_check =
        |objection: &Objection| finding(objection).explained_by(objection.judged_by.as_deref().and_then(Id::built_in));
    all.filter(|objection| !is_told(objection)).map(with_check).collect()
}

fn finding(objection: &Objection) -> Finding {
    let Objection { place, message, condition, values, .. } = objection;
    if let Some(doubt) = &objection.doubt {
        let message = msg!("cannot tell whether the installer stops at {place}: {doubt}", place, doubt);
        return Finding::unverified(Cause::InstallerAssertUnevaluated, message).about(place);
    }
    let remedy = match objection.is_reversed {
        true => msg!("# Change the inventory or the node so that this is false: {condition}", condition),
        false => msg!("# Change the inventory or the node so that this is true: {condition}", condition),
    };
    Finding::fail(Cause::InstallerAssertFalse, msg!("the installer will stop: {message}", message), remedy)
        .about(place)
        .evidence(values.iter().map(|(name, value)| msg!("{name} is {value}", name, value)))
        .evidence([place])
}

fn misplaced(Misplaced { group, role, hosts, listed_in, place }: &Misplaced) -> Finding {
    let (hosts, listed_in) = (Message::some_of(hosts, HOSTS_SHOWN), Message::join(listed_in, ", "));
    let message =
        msg!("this release will leave {hosts} out of the group {group}, which a {role} needs", hosts, group, role);
    let remedy =
        msg!("# List the hosts of {listed_in} in {group} too, or use this release's group names.", listed_in, group);
    Finding::fail(Cause::HostOutsideGroup, message, remedy).about(group).evidence([place])
}
