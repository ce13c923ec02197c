use std::collections::HashMap;

use crate::checks::{Check, Fleet, Judge, Need, Node};
use crate::control::Part;
use crate::control::cluster::{self, objects};
use crate::facts::identity::identifiers;
use crate::facts::identity::names::Names;
use crate::facts::system::network::Network;
use crate::facts::system::processes;
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};
use crate::plan::{role, setting};
use crate::util::shell::quote;

causes!(
    MachineListedTwice,
    NodeNameShared,
    HostnameShared,
    AddressShared,
    MacAddressShared,
    ProductUuidShared,
    MachineIdShared,
    MachineIdMissing,
);

pub const CHECK: Check = Check {
    id: Id::HostUnique,
    title: "No other node has the same name, address or hardware identity",
    doc: "\
## What it checks
Fails when two nodes share the name under which they will register, the address by which the cluster will know one of
them, the MAC address of the interface that has it, or the product UUID. Warns about a shared or missing
`/etc/machine-id`, and about a shared host name that Kubernetes will not use. Other interfaces, such as `docker0`, do not count, and neither
does a missing UUID or a firmware's filler value. With `--adding` and `--kubeconfig`, a new node is also held against
the cluster's own list of nodes.

## Why it matters
Cloned machines overwrite each other's Node object, or take each other's packets. systemd derives the MAC address of a
VXLAN interface, and the DHCP identity, from the machine ID.

## How to fix
Give each clone its own name and machine ID, and let the hypervisor generate a new MAC address and UUID.",
    needs: &[Need::Fact(&identifiers::PROBE), Need::Control(Part::Cluster), Need::Control(Part::Nodes)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

/// What no two nodes should share.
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
        let names = || Names::read(node.plan, node.readings);
        match self {
            Self::NodeName => Ok(Some(names()?.node_name())),
            Self::Hostname => Ok(Some(names()?.hostname.to_lowercase())),
            Self::Address => Ok(Some(node.address().to_owned())),
            Self::Mac => {
                let network = Network::read(node.readings)?;
                let subnet = node.address().parse().ok().and_then(|address| network.subnet_of(address));
                let Some(route) = subnet.or(network.default_route(false)) else { return Ok(None) };
                identifiers::mac_address(node.readings, &route.interface)
            }
            Self::ProductUuid => identifiers::product_uuid(node.readings),
            Self::MachineId => identifiers::machine_id(node.readings),
        }
    }
}

/// The nodes that have each value.
struct Holders(HashMap<(Mark, String), Vec<usize>>);

/// The node's other addresses. On a live member kube-proxy adds those of other nodes.
fn further_addresses(node: &Node) -> Fact<Vec<String>> {
    let network = Network::read(node.readings)?;
    let addresses = network.real_addresses().map(|address| address.to_string());
    let further: Vec<String> = addresses.filter(|address| address != node.address()).collect();
    Ok(if further.is_empty() || processes::membership(node.readings)?.is_some() { Vec::new() } else { further })
}

fn holders(fleet: &Fleet) -> Holders {
    let mut holders: HashMap<_, Vec<usize>> = HashMap::new();
    let members = || {
        fleet.nodes().filter(|node| node.plan.has_any(role::MEMBERS) && Names::read(node.plan, node.readings).is_ok())
    };
    for node in members() {
        for (mark, value) in Mark::ALL.into_iter().filter_map(|mark| Some((mark, mark.of(&node).ok()??))) {
            holders.entry((mark, value)).or_default().push(node.index);
        }
    }
    // Any address may repeat, as docker0's does, unless the cluster knows a node by it.
    for node in members() {
        for address in further_addresses(&node).unwrap_or_default() {
            holders.entry((Mark::Address, address)).and_modify(|nodes| nodes.push(node.index));
        }
    }
    Holders(holders)
}

fn judge(node: &Node) -> Fact<Findings> {
    let (holders, names) = (node.fleet.once(|| holders(node.fleet)), Names::read(node.plan, node.readings)?);
    if let Some(other) = node.other_name() {
        let machine = node.plan.login.machine();
        let message = msg!("two inventory names share the login address {machine}", machine);
        let remedy = msg!("# Give each machine one inventory name, and list that name in all of its groups.");
        let finding = Finding::fail(Cause::MachineListedTwice, message, remedy).about(machine);
        return Ok(finding.evidence([msg!("it is the same machine as {other}", other)]).into());
    }
    let if_shared = |mark, value: String| {
        let nodes = holders.0.get(&(mark, value.clone())).filter(|nodes| nodes.len() > 1)?;
        // The first few stand for all, so that a fleet of clones costs no more than any other.
        let first = Message::join(nodes.iter().take(5).map(|&index| node.fleet.name(index)), ", ");
        let nodes =
            if nodes.len() > 5 { msg!("{first} and {more} more", first, more = nodes.len() - 5) } else { first };
        Some(shared(node, &names, mark, &value, nodes).about(value))
    };
    // Where the host name is the node name, it is one fault.
    let marks = Mark::ALL.into_iter().filter(|mark| *mark != Mark::Hostname || names.assigned.is_some());
    let mut found: Findings =
        marks.map(|mark| mark.of(node).map(|value| value.and_then(|value| if_shared(mark, value)))).collect();
    let if_any_shared =
        |all: Vec<String>| all.into_iter().map(|one| if_shared(Mark::Address, one)).collect::<Findings>();
    found.add(further_addresses(node).map(if_any_shared));
    found.add(node.is_new().then(|| taken_in_cluster(node, &names)));
    found.add(identifiers::machine_id(node.readings).ok().filter(Option::is_none).map(|_| no_machine_id()));
    Ok(found.or_pass(msg!("no other node that was checked has the same name, address or identifiers")))
}

/// The running cluster may have nodes that the inventory lacks.
fn taken_in_cluster(node: &Node, names: &Names) -> Fact<Findings> {
    let registered = node.fleet.once(|| -> Fact<Vec<objects::Node>> {
        let control = &node.fleet.snapshot.control;
        if cluster::server(control)?.is_some() { cluster::list(control) } else { Ok(Vec::new()) }
    });
    let (name, address) = (names.node_name(), node.address());
    let clash = |other: &objects::Node| {
        let (theirs, is_at) = (&other.metadata.name, other.internal_addresses().any(|own| own == address));
        let addresses = Message::join(other.internal_addresses(), ", ");
        let (cause, message) = match *theirs == name {
            true => {
                (Cause::NodeNameShared, msg!("the cluster has a node {name} already, at {addresses}", name, addresses))
            }
            false if is_at => {
                (Cause::AddressShared, msg!("the cluster's node {theirs} has {address}", theirs, address))
            }
            false => return None,
        };
        let remedy = msg!(
            "# Give the new node another name and address. Only if the old node is gone for good, on a control plane:\n\
             #   kubectl delete node {theirs}",
            theirs = quote(theirs)
        );
        Some(Finding::fail(cause, message, remedy).about(theirs).fails_only_if(other.status.conditions.hold("Ready")))
    };
    Ok((*registered).as_ref().map_err(Clone::clone)?.iter().map(clash).collect())
}

fn no_machine_id() -> Finding {
    let message = msg!("there is no machine ID in /etc/machine-id, so the journal and the kubelet have none to go by");
    Finding::risk(Cause::MachineIdMissing, message, "systemd-machine-id-setup && systemctl restart systemd-journald")
}

fn shared(node: &Node, names: &Names, mark: Mark, value: &str, nodes: Message) -> Finding {
    let hostname_is_shared = msg!("the host name {value} is shared by {nodes}", value, nodes);
    let rename = msg!("# Give each node a name of its own, in place of NAME:\n#   hostnamectl set-hostname NAME");
    match mark {
        Mark::NodeName if names.assigned.is_some() => Finding::fail(
            Cause::NodeNameShared,
            msg!("the node name {value} is shared by {nodes}", value, nodes),
            msg!("# Give each node a name of its own in the inventory."),
        ),
        Mark::NodeName => Finding::fail(Cause::NodeNameShared, hostname_is_shared, rename),
        Mark::Hostname => Finding::risk(Cause::HostnameShared, hostname_is_shared, rename).repaired_if(names.renames),
        Mark::Address => Finding::fail(
            Cause::AddressShared,
            msg!("the address {value} is shared by {nodes}", value, nodes),
            msg!(
                "# Give each node an address of its own. If another interface has one, name that in the variable {variable}.",
                variable = node.fleet.plan.variable_for(setting::ADDRESS)
            ),
        ),
        Mark::Mac => Finding::fail(
            Cause::MacAddressShared,
            msg!("the MAC address {value} is shared by {nodes}", value, nodes),
            msg!(
                "# Have the hypervisor generate a new MAC address, and remove any that the network configuration sets."
            ),
        ),
        Mark::ProductUuid => Finding::fail(
            Cause::ProductUuidShared,
            msg!("the product UUID {value} is shared by {nodes}", value, nodes),
            msg!(
                "# Have the hypervisor generate a new UUID (VMware: uuid.bios; libvirt: <uuid>), and restart the machine."
            ),
        ),
        Mark::MachineId => Finding::risk(
            Cause::MachineIdShared,
            msg!("the machine ID {value} is shared by {nodes}", value, nodes),
            msg!(
                "# Run this on all of these nodes but one, and then reboot them:\n\
                 rm -f /etc/machine-id /var/lib/dbus/machine-id && systemd-machine-id-setup"
            ),
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::NodePlan;
    use crate::results::Verdict;

    const PRODUCT_UUID: &str = "/sys/class/dmi/id/product_uuid";
    const MACHINE_ID: &str = "/etc/machine-id";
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
            .with_files("/sys/class/net/*/address", &macs)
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
        for filler in
            ["03000200-0400-0500-0006-000700080009", "00000000-0000-0000-0000-000000000000", "Not Settable", ""]
        {
            expect(both_with(PRODUCT_UUID, filler, false), Pass, "no other node");
        }
    }

    #[test]
    fn only_the_kernels_refusal_means_that_there_is_no_uuid() {
        let with = |key: &str, code| judge(&CHECK, json!({}), machine(1).with(key, code, ""));
        let uuid = format!("file:{PRODUCT_UUID}");
        expect(with(&uuid, 13), Pass, "no other node");
        assert!(with(&uuid, 254).is_err() && with("processes", 254).is_err());
    }

    #[test]
    fn without_root_the_uuid_is_not_taken_for_unique() {
        let readings = Readings { root: false, ..machine(1).with(&format!("file:{PRODUCT_UUID}"), 13, "") };
        let lone = snapshot(vec![(NodePlan::sample("a", &["worker"], json!({})), readings)]);
        assert_eq!(judge_in(&CHECK, &lone, 0).unwrap_err().blocker, Some(Id::SudoNoprompt));
    }

    #[test]
    fn a_template_may_have_left_no_machine_id() {
        expect(judge(&CHECK, json!({}), machine(1).without_file(MACHINE_ID)), Warn, "no machine ID");
        expect(judge(&CHECK, json!({}), machine(1).with_file(MACHINE_ID, "uninitialized\n")), Warn, "no machine ID");
    }

    #[test]
    fn a_cluster_that_gave_no_list_of_nodes_may_have_the_new_ones_name() {
        let mut run = snapshot(vec![(NodePlan::sample("a", &["worker"], json!({})), machine(1))]);
        run.selection.adding = Some("a".into());
        expect(judge_in(&CHECK, &run, 0), Pass, "no other node");
        run.control.insert("cluster:server", 0, "https://api:6443");
        run.control.insert("cluster:version", 0, r#"{"Err": {"unreachable": "timed out"}}"#);
        assert_eq!(judge_in(&CHECK, &run, 0).unwrap_err().blocker, Some(Id::ClusterApi));
    }
}
