use std::collections::HashMap;

use super::Names;
use crate::checks::{Check, Fleet, Judge, Need, Node};
use crate::facts::system::network::Network;
use crate::facts::system::processes;
use crate::facts::{Call, Probe};
use crate::model::{Fact, Id};
use crate::plan::role;
use crate::util::humanize::some_of;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::HostUnique,
    title: "No other node has the same name, address or hardware identity",
    doc: "\
## What it checks
Fails when two nodes share the name under which they will register, the address by which the cluster will know one of
them, the MAC address of the interface that has it, or the product UUID. Warns about a shared `/etc/machine-id`, and
about a shared host name that Kubernetes will not use. Other interfaces, such as `docker0`, do not count, and neither
does a missing UUID or a firmware's filler value.

## Why it matters
Cloned machines overwrite each other's Node object, or take each other's packets. systemd derives the MAC address of a
VXLAN interface, and the DHCP identity, from the machine ID.

## How to fix
Give each clone its own name and machine ID, and let the hypervisor generate a new MAC address and UUID.",
    needs: &[Need::Fact(&PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

static PROBE: Probe = Probe::new("identity", "", |_| {
    vec![Call::new("file").args([PRODUCT_UUID, MACHINE_ID]), Call::new("files").arg(MAC_ADDRESSES)]
});

const PRODUCT_UUID: &str = "/sys/class/dmi/id/product_uuid";
const MACHINE_ID: &str = "/etc/machine-id";
const MAC_ADDRESSES: &str = "/sys/class/net/*/address";
/// What many boards report in place of a UUID, in both byte orders.
const FILLER_UUIDS: [&str; 2] = ["03000200-0400-0500-0006-000700080009", "00020003-0004-0005-0006-000700080009"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mark {
    NodeName,
    Hostname,
    Address,
    Mac,
    ProductUuid,
    MachineId,
}

impl Mark {
    const ALL: [Self; 6] =
        [Self::NodeName, Self::Hostname, Self::Address, Self::Mac, Self::ProductUuid, Self::MachineId];

    fn of(self, node: &Node) -> Fact<Option<String>> {
        let identifier = |path: &str| -> Fact<Option<String>> {
            let text = node.readings.file(path)?.map(|text| text.trim().to_lowercase());
            Ok(text.filter(|text| is_real(text)))
        };
        match self {
            Self::NodeName => Ok(Some(Names::of(node)?.node_name())),
            Self::Hostname => Ok(Some(Names::of(node)?.hostname.to_lowercase())),
            Self::Address => Ok(Some(node.address().to_owned())),
            Self::Mac => {
                let network = Network::read(node.readings)?;
                let subnet = node.address().parse().ok().and_then(|address| network.subnet_of(address));
                let Some(route) = subnet.or(network.default_route(false)) else { return Ok(None) };
                let path = MAC_ADDRESSES.replace('*', &route.interface);
                if node.readings.listing(MAC_ADDRESSES)?.contains(&path.as_str()) {
                    identifier(&path)
                } else {
                    Ok(None)
                }
            }
            // Older kernels answer with an error where the firmware has none.
            Self::ProductUuid if node.readings.root => Ok(identifier(PRODUCT_UUID).unwrap_or_default()),
            Self::ProductUuid => identifier(PRODUCT_UUID),
            Self::MachineId => identifier(MACHINE_ID),
        }
    }
}

fn is_real(identifier: &str) -> bool {
    let digits = || identifier.chars().filter(|c| !"-:".contains(*c));
    let is_blank = digits().all(|c| c == '0') || digits().all(|c| c == 'f');
    !is_blank && digits().all(|c| c.is_ascii_hexdigit()) && !FILLER_UUIDS.contains(&identifier)
}

/// The nodes that have each value.
struct Holders(HashMap<(Mark, String), Vec<usize>>);

/// The node's other addresses. On a live member kube-proxy adds those of other nodes.
fn further_addresses(node: &Node) -> Vec<String> {
    let network = Network::read(node.readings).ok().filter(|_| processes::membership(node.readings) == Ok(None));
    let addresses = network.iter().flat_map(Network::real_addresses).map(|address| address.to_string());
    addresses.filter(|address| address != node.address()).collect()
}

fn holders(fleet: &Fleet) -> Holders {
    let mut holders: HashMap<_, Vec<usize>> = HashMap::new();
    let members = || fleet.nodes().filter(|node| node.plan.has_any(role::MEMBERS) && Names::of(node).is_ok());
    for node in members() {
        for (mark, value) in Mark::ALL.into_iter().filter_map(|mark| Some((mark, mark.of(&node).ok()??))) {
            holders.entry((mark, value)).or_default().push(node.index);
        }
    }
    // Any address may repeat, as docker0's does, unless the cluster knows a node by it.
    for node in members() {
        for address in further_addresses(&node) {
            holders.entry((Mark::Address, address)).and_modify(|nodes| nodes.push(node.index));
        }
    }
    Holders(holders)
}

fn judge(node: &Node) -> Fact<Verdict> {
    let (holders, names) = (node.fleet.once(|| holders(node.fleet)), Names::of(node)?);
    if let Some(other) = node.other_name() {
        let message = format!("two inventory names share the login address {}", node.plan.login.machine());
        let remedy = "# Give each machine one inventory name, and list that name in all of its groups.";
        return Ok(Verdict::fail(message, remedy).evidence([format!("it is the same machine as {other}")]));
    }
    let (mut values, mut unread) = (Vec::new(), None);
    for mark in Mark::ALL {
        match mark.of(node) {
            _ if mark == Mark::Hostname && names.assigned.is_none() => {}
            Ok(value) => values.extend(value.map(|value| (mark, value))),
            Err(missing) => unread = Some(missing),
        }
    }
    values.extend(further_addresses(node).into_iter().map(|address| (Mark::Address, address)));
    let shared = values.iter().filter_map(|key| {
        let nodes = holders.0.get(key).filter(|nodes| nodes.len() > 1)?;
        // The first few stand for all, so that a fleet of clones costs no more than any other.
        let shown = some_of(nodes.iter().take(5).map(|&index| node.fleet.name(index)), 5);
        let more = if nodes.len() > 5 { format!(" and {} more", nodes.len() - 5) } else { String::new() };
        Some(finding(key.0, &format!("{} is shared by {shown}{more}", key.1), &names))
    });
    match (Verdict::combine(shared), unread) {
        (Some(verdict), None) => Ok(verdict),
        (Some(verdict), Some(_)) if verdict.reason.is_none() => Ok(verdict),
        (_, Some(missing)) => Err(missing),
        (None, None) => Ok(Verdict::pass("no other node that was checked has the same name, address or identifiers")),
    }
}

fn finding(mark: Mark, shared: &str, names: &Names) -> Verdict {
    let rename = "# Give each node a name of its own:\nhostnamectl set-hostname NAME";
    match mark {
        Mark::NodeName if names.assigned.is_some() => {
            Verdict::fail(format!("the node name {shared}"), "# Give each node a name of its own in the inventory.")
        }
        Mark::NodeName => Verdict::fail(format!("the host name {shared}"), rename),
        Mark::Hostname if names.renames => Verdict::installer_repairs(format!("the host name {shared}"), rename),
        Mark::Hostname => Verdict::risk(format!("the host name {shared}"), rename),
        Mark::Address => Verdict::fail(
            format!("the address {shared}"),
            "# Give each node an address of its own. If another interface has one, name that in the variable ip.",
        ),
        Mark::Mac => Verdict::fail(
            format!("the MAC address {shared}"),
            "# Have the hypervisor generate a new MAC address, and remove any that the network configuration sets.",
        ),
        Mark::ProductUuid => Verdict::fail(
            format!("the product UUID {shared}"),
            "# Have the hypervisor generate a new UUID (VMware: uuid.bios; libvirt: <uuid>), and restart the machine.",
        ),
        Mark::MachineId => Verdict::risk(
            format!("the machine ID {shared}"),
            "# On all but one, and then reboot:\n\
             rm -f /etc/machine-id /var/lib/dbus/machine-id && systemd-machine-id-setup",
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::NodePlan;

    const ETH0: &str = "/sys/class/net/eth0/address";

    fn machine(number: u8) -> Readings {
        let macs =
            [(ETH0, &*format!("52:54:00:00:00:0{number}\n")), ("/sys/class/net/docker0/address", "02:42:0a:0a:0a:0a")];
        let trie = format!("|-- 10.0.0.{number}\n/32 host LOCAL\n|-- 172.17.0.1\n/32 host LOCAL\n");
        Readings::as_root()
            .with_network("10.0.0.1")
            .with_file("/proc/net/fib_trie", &trie)
            .with_file("/proc/sys/kernel/hostname", &format!("host{number}\n"))
            .with_file(MACHINE_ID, &format!("abc{number}\n"))
            .without_file(PRODUCT_UUID)
            .with_files(MAC_ADDRESSES, &macs)
            .with("processes", 0, "1 0 S systemd\n")
            .with_listing(processes::KUBELET_CONF, &[])
    }

    /// The verdict on the first of two machines, after both got this file.
    fn both_with(path: &str, text: &str, renames: bool) -> Fact<Verdict> {
        let node = |name, number| {
            (
                NodePlan::sample(name, &["worker"], json!({"sets_hostname": renames})),
                machine(number).with_file(path, text),
            )
        };
        judge_in(&CHECK, &snapshot(vec![node("a", 1), node("b", 2)]), 0)
    }

    #[test]
    fn clones_are_found_by_each_mark() {
        let hostname = "/proc/sys/kernel/hostname";
        let verdict = expect(both_with(hostname, "Twin", false), Fail, "the host name twin is shared by a, b");
        assert!(verdict.evidence.is_empty());
        expect(both_with(hostname, "twin", true), Warn, "twin is shared");
        expect(both_with(ETH0, "52:54:00:AA:00:00", true), Fail, "MAC address 52:54:00:aa:00:00");
        expect(both_with(PRODUCT_UUID, "4C4C4544-0042-3510-8054-B4C04F4E3232", true), Fail, "product UUID");
        expect(both_with(MACHINE_ID, "abc", true), Warn, "machine ID");
        expect(both_with("/proc/net/fib_trie", "|-- 10.0.0.7\n/32 host LOCAL\n", true), Fail, "address 10.0.0.7");
    }

    #[test]
    fn bridges_and_filler_values_may_repeat() {
        for filler in [FILLER_UUIDS[0], "00000000-0000-0000-0000-000000000000", "Not Settable", ""] {
            expect(both_with(PRODUCT_UUID, filler, false), Pass, "no other node");
        }
    }

    #[test]
    fn without_root_the_uuid_is_not_taken_for_unique() {
        let readings = Readings { root: false, ..machine(1).with(&format!("file:{PRODUCT_UUID}"), 13, "") };
        let lone = snapshot(vec![(NodePlan::sample("a", &["worker"], json!({})), readings)]);
        assert_eq!(judge_in(&CHECK, &lone, 0).unwrap_err().blocker, Some(Id::SudoNoprompt));
    }
}
