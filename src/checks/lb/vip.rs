//! `lb.vip`

use std::collections::HashMap;
use std::net::IpAddr;

use crate::checks::{Check, Fleet, Judge, Need, Node};
use crate::facts::system::network::Network;
use crate::facts::system::processes;
use crate::model::{Fact, Finding, Id, Missing, causes, msg};
use crate::plan::{role, setting};
use crate::rehearsal;
use crate::rehearsal::record::Outcome;

causes!(VirtualAddressMalformed, VirtualAddressTaken, VirtualAddressOffSubnet);

pub const CHECK: Check = Check {
    id: Id::LbVip,
    title: "The virtual address is free and on the nodes' subnet",
    doc: "\
## What it checks
When the installer will claim a virtual address (kube-vip, keepalived), each node that may hold it asks the network
for it by ARP, which a firewall on the holder cannot hide. Fails when something answers, when it is a node's own
address, or when it is on none of the node's subnets. An address that a live cluster or the balancers' keepalived
already holds is fine, and with kube-vip's BGP mode it may be on any subnet.

## Why it matters
Two machines with one address take turns in the neighbours' ARP caches, so the API server comes and goes. An address
off the subnet is never routed to the nodes.

## How to fix
Have an unused address of the control planes' subnet reserved, and name it in the inventory.",
    roles: &[role::CONTROL_PLANE, role::BALANCER],
    needs: &[Need::Rehearsal(rehearsal::Part::VirtualAddress)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

/// Every address of every node that was read.
struct Holders(HashMap<IpAddr, usize>);

fn holders(fleet: &Fleet) -> Holders {
    let addresses = |node: Node| {
        Network::read(node.readings)
            .into_iter()
            .flat_map(|network| network.addresses)
            .map(move |address| (address, node.index))
    };
    Holders(fleet.nodes().flat_map(addresses).collect())
}

fn judge(node: &Node) -> Fact<Finding> {
    let fleet = node.fleet;
    let on_balancers =
        node.settings.is_on(setting::DEPLOYS_BALANCER)? && fleet.plan.with_role(role::BALANCER).next().is_some();
    let may_hold_it = node.plan.has(if on_balancers { role::BALANCER } else { role::CONTROL_PLANE });
    let Some(text) = node.plan.virtual_address()?.filter(|_| may_hold_it) else {
        return Ok(Finding::not_applicable(msg!("the installer claims no virtual address here")));
    };
    let variable = fleet.plan.variable_for(setting::VIRTUAL_ADDRESS);
    let remedy = msg!("# Set {variable} to an unused address of the nodes' subnet", variable);
    let fail = |cause: Cause, message| Finding::fail(cause, message, &remedy).about(&text);
    let Ok(address) = text.parse::<IpAddr>() else {
        return Ok(fail(
            Cause::VirtualAddressMalformed,
            msg!("the virtual address \"{text}\" is not an IP address", text),
        ));
    };
    if let Some(holder) = fleet.once(|| holders(fleet)).0.get(&address).and_then(|&index| fleet.node(index)) {
        let is_floating = holder.plan.login.address != text && holder.address() != text;
        let is_managed = !processes::named(holder.readings, &["keepalived", "kube-vip", "kubelet"])?.is_empty();
        let name = &holder.plan.name;
        return Ok(match is_floating && is_managed {
            true => Finding::pass(msg!("{address} already floats, and is on {name}", address, name)),
            false => fail(
                Cause::VirtualAddressTaken,
                msg!("the virtual address {address} is in use: it is an address of {name}", address, name),
            ),
        });
    }
    let network = Network::read(node.readings)?;
    if network.subnet_of(address).is_none() && !node.settings.is_on(setting::VIRTUAL_ADDRESS_BY_BGP)? {
        let subnets = network
            .real_addresses()
            .filter_map(|own| network.subnet_of(own))
            .map(|route| msg!("{interface} is on {subnet}", interface = route.interface, subnet = route.destination));
        let message = msg!("the virtual address {address} is off the node's subnet", address);
        return Ok(fail(Cause::VirtualAddressOffSubnet, message).evidence(subnets));
    }
    node.took_part_in_rehearsal()?;
    let record = &fleet.snapshot.rehearsal;
    match record.virtual_address_dials.get(&node.index) {
        Some(Outcome::Connected | Outcome::Refused) => Ok(match &record.live_cluster {
            Some(sign) => Finding::pass(msg!("{address} belongs to the live cluster ({sign})", address, sign)),
            None => fail(
                Cause::VirtualAddressTaken,
                msg!("the virtual address {address} is in use: another machine answers for it", address),
            ),
        }),
        Some(Outcome::TimedOut | Outcome::Rejected(_)) => {
            Ok(Finding::pass(msg!("nothing answers for {address}", address)))
        }
        _ => Err(Missing::new(msg!("could not ask the network for {address}", address))),
    }
}
