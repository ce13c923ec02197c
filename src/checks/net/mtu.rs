//! `net.mtu`

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::checks::{Check, Fleet, Judge, Need, Node};
use crate::model::{Fact, Finding, Id, Message, Protocol, causes, msg};
use crate::plan::role;
use crate::rehearsal::record::{Outcome, Path};
use crate::rehearsal::{self, blame};

causes!(LargePacketsLost, LargePacketsUntried);

pub const CHECK: Check = Check {
    id: Id::NetMtu,
    title: "Full-size packets get through",
    doc: "\
## What it checks
On each path that works in the connection test between nodes (`port.reachable`), sends one packet as large as the node's
interface allows: a full TCP segment in each direction, or a full datagram on the overlay's UDP port. It uses no ICMP,
so a network that drops pings passes.

## Why it matters
When something between the nodes carries less than their MTU and says nothing, small requests work and large ones
hang. TLS handshakes stall, image pulls stop half way, and pods on different nodes cannot exchange data.

## How to fix
Give every node's interface the MTU that the network really carries, and set the network plugin's MTU below that.",
    roles: role::MEMBERS,
    needs: &[Need::Rehearsal(rehearsal::Part::Ports), Need::Rehearsal(rehearsal::Part::LargePackets)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

struct Account {
    /// Positions in the record's paths, by node.
    charged: HashMap<usize, Vec<usize>>,
    tried: HashSet<usize>,
}

fn carries_large_packets(path: &Path) -> Option<bool> {
    match path.outcome {
        Outcome::Answered => Some(true),
        Outcome::LosesLargePackets(_) => Some(false),
        _ => None,
    }
}

fn account(fleet: &Fleet) -> Account {
    let paths = &fleet.snapshot.rehearsal.paths;
    Account {
        // A datagram goes one way and a segment both, so only the former's direction tells anything.
        charged: blame::charge(
            paths,
            carries_large_packets,
            |path, dials| (path.protocol, dials && path.protocol == Protocol::Udp),
            |_| false,
        ),
        tried: paths
            .iter()
            .filter(|path| carries_large_packets(path).is_some())
            .flat_map(|path| [path.from, path.to])
            .collect(),
    }
}

fn judge(node: &Node) -> Fact<Finding> {
    let (fleet, record) = (node.fleet, &node.fleet.snapshot.rehearsal);
    if fleet.plan.nodes.iter().filter(|other| other.has_any(role::MEMBERS)).nth(1).is_none() {
        return Ok(Finding::not_applicable(msg!("the cluster has one node")));
    }
    match node.took_part_in_rehearsal() {
        // One cause, one failure: `port.reachable` has the error.
        Err(missing) if node.readings.lost.is_none() && fleet.snapshot.selection.includes(Id::PortReachable) => {
            return Ok(Finding::unverified(Cause::LargePacketsUntried, missing.message).explained_by(missing.blocker));
        }
        took_part => took_part?,
    }
    let account = fleet.once(|| account(fleet));
    let Some(charged) = account.charged.get(&node.index) else {
        return Ok(match account.tried.contains(&node.index) {
            true => Finding::pass(msg!("full-size packets get through")),
            false => Finding::unverified(
                Cause::LargePacketsUntried,
                msg!("full-size packets were not tried: no path to or from this node reached a test listener"),
            ),
        });
    };
    let paths: Vec<&Path> = charged.iter().map(|&position| &record.paths[position]).collect();
    let size = |path: &Path| if let Outcome::LosesLargePackets(size) = path.outcome { size } else { 0 };
    let others: BTreeSet<usize> =
        paths.iter().map(|path| if path.to == node.index { path.from } else { path.to }).collect();
    let smallest = paths.iter().map(|path| size(path)).min().unwrap_or(0);
    let message = msg!(
        "small packets get through, but packets of {smallest} bytes (the sender's MTU) are lost between this node and {others}",
        smallest,
        others = Message::some_of(others.into_iter().map(|other| fleet.name(other)), 3),
    );
    let remedy = msg!(
        "# Compare the nodes' MTUs, then give all the one that the network carries: ip link set dev NAME mtu BYTES\n\
         # Put it in the network configuration too, or it is gone after a reboot.\n\
         ip link show"
    );
    let line = |path: &&Path| {
        let (from, to) = (fleet.name(path.from), fleet.name(path.to));
        let way = format!("{from} -> {to} {}/{}", path.port, path.protocol);
        msg!("{way}: packets of {size} bytes are lost", way, size = size(path))
    };
    Ok(Finding::fail(Cause::LargePacketsLost, message, remedy).about(smallest).evidence(paths.iter().map(line)))
}
