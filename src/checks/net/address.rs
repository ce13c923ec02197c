use std::net::IpAddr;

use super::reach;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::network::Network;
use crate::model::{Fact, Finding, Findings, Grade, Id, Message, causes, msg};
use crate::plan::{Setting, setting};

causes!(
    AddressMalformed,
    AddressIsLoopback,
    AddressNotOnNode,
    InterfaceDown,
    InterfaceStateUnknown,
    NodeWithoutAddress,
    OtherAddressDetected,
);

pub const CHECK: Check = Check {
    id: Id::NetAddress,
    title: "The node has the address that the inventory gives it",
    doc: "\
## What it checks
The address that the node's daemons will bind (`ip` and `ip6`, or what the profile's installer takes for them) must be
on an interface that is up. `access_ip` must be an address, and may be one that NAT forwards. Where the inventory names
none, it warns when the default route would make the installer pick another address than the one gapcheck logged in to.
An interface that the inventory names, as for kube-vip, must exist. Where the installer pings the node's address from
the node, as kubespray does, that must be answered, and `ping` must be there or among the packages that it installs.

## Why it matters
kubespray stops with \"ip in ansible_all_ipv4_addresses\", and etcd with \"cannot assign requested address\". On
machines with two networks, the detected address is often the one on which the nodes cannot reach each other.

## How to fix
Set `ip` to the address that the node has on the cluster's network. Put a public or NAT address in `access_ip`.",
    needs: &[Need::Fact(&crate::facts::reach::PROBE)],
    causes: &[Cause::CODES, reach::Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Findings> {
    let network = Network::read(node.readings)?;
    let held: Vec<IpAddr> = network.real_addresses().collect();
    let settings = [setting::ADDRESS, setting::ADDRESS_IPV6, setting::ACCESS_ADDRESS];
    let mut found: Findings = settings.into_iter().map(|setting| declared(node, &network, &held, setting)).collect();
    if node.settings.get(setting::ADDRESS) == Ok(None) {
        found.add(detected(node, &network, &held));
    }
    found.add(reach::missing_interfaces(node));
    // An address that is not the node's will hardly answer, and that is no second fault.
    if found.iter().all(|finding| finding.grade != Grade::Fail) {
        found.add(reach::unanswered_ping(node));
    }
    Ok(found)
}

fn declared(node: &Node, network: &Network, held: &[IpAddr], setting: Setting<String>) -> Fact<Option<Finding>> {
    let Some(text) = node.settings.get(setting)? else { return Ok(None) };
    let remedy = msg!("# Put one of the node's own addresses in the inventory, or give the node this one.");
    let fail = |cause, message| Finding::fail(cause, message, remedy);
    let finding = match text.parse::<IpAddr>() {
        Ok(address) if held.contains(&address) && setting == setting::ADDRESS && network.is_link_state_unknown => {
            Finding::unverified(
                Cause::InterfaceStateUnknown,
                msg!(
                    "{address} has no subnet, and without the ip command there is no telling whether its interface is up",
                    address
                ),
            )
        }
        Ok(address) if held.contains(&address) => Finding::pass(msg!("{address} is on the node", address)),
        Ok(address) if address.is_loopback() => {
            fail(Cause::AddressIsLoopback, msg!("{address} is a loopback address", address))
        }
        Ok(_) if setting == setting::ACCESS_ADDRESS => return Ok(None),
        Ok(address) if network.down.contains(&address) => Finding::fail(
            Cause::InterfaceDown,
            msg!("{address} is on an interface that is down", address),
            msg!(
                "# Bring it up, and have the network configuration do so at boot. To find it:\n{command}",
                command = format!("ip -o address show to {address}")
            ),
        ),
        Ok(address) => fail(Cause::AddressNotOnNode, msg!("{address} is on none of the node's interfaces", address)),
        Err(_) => {
            fail(Cause::AddressMalformed, msg!("\"{text}\" stands where the installer needs an IP address", text))
        }
    };
    let (variable, held) = (node.fleet.plan.variable_for(setting), Message::some_of(held, 8));
    Ok(Some(finding.about(variable).evidence([msg!(
        "{variable} is {text}; the node has {held}",
        variable,
        text,
        held
    )])))
}

fn detected(node: &Node, network: &Network, held: &[IpAddr]) -> Finding {
    let Some(first) = held.first() else {
        return Finding::fail(
            Cause::NodeWithoutAddress,
            msg!("the node has only loopback and link-local addresses"),
            msg!("# Give the node a fixed address."),
        );
    };
    let login = node.plan.login.address.parse::<IpAddr>().ok().filter(|address| held.contains(address));
    let interface_of = |address: IpAddr| network.subnet_of(address).map(|route| &route.interface);
    let uplink = network.default_route(login.unwrap_or(*first).is_ipv6()).map(|route| &route.interface);
    let on_uplink = held.iter().find(|address| uplink.is_some() && interface_of(**address) == uplink);
    match (login, on_uplink, uplink) {
        (Some(login), Some(other), Some(uplink)) if interface_of(login).is_some_and(|own| own != uplink) => {
            let variable = node.fleet.plan.variable_for(setting::ADDRESS);
            Finding::risk(
                Cause::OtherAddressDetected,
                msg!(
                    "the default route is on {uplink}, so the installer will pick its address, not the one used for SSH",
                    uplink
                ),
                msg!("# Set {variable} for each node to its address on the cluster's network.", variable),
            )
            .evidence([msg!("it will pick {other}; gapcheck logged in to {login}", other, login)])
        }
        _ => {
            let address = login.or(on_uplink.copied()).unwrap_or(*first);
            Finding::pass(msg!("the installer will detect {address}", address))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{self, expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::{NodePlan, role};

    #[test]
    fn only_the_access_address_may_be_elsewhere() {
        for (settings, status, words) in [
            (json!({}), Pass, "will detect 10.0.0.1"),
            (json!({"address": "10.0.0.1", "access_address": "192.0.2.1"}), Pass, "10.0.0.1 is on the node"),
            (json!({"address": "192.0.2.1"}), Fail, "ip is 192.0.2.1; the node has 10.0.0.1"),
            (json!({"address": "10.0.0.1/24"}), Fail, "needs an IP address"),
            (json!({"address": "127.0.0.1"}), Fail, "loopback"),
            (json!({"address_ipv6": "fd00::1"}), Fail, "fd00::1 is on none"),
        ] {
            expect(judge(&CHECK, settings, Readings::as_root().with_network("10.0.0.1")), status, words);
        }
    }

    #[test]
    fn an_interface_that_the_inventory_names_must_exist() {
        let verdict = |name| {
            let readings =
                Readings::as_root().with_network("10.0.0.1").with_file("/proc/net/dev", "face |\n ens3: 1 2\n");
            judge(&CHECK, json!({"address": "10.0.0.1", "interfaces": [name]}), readings)
        };
        expect(verdict("eth0"), Fail, "interface eth0, which the node lacks");
        expect(verdict("ens3"), Pass, "10.0.0.1");
    }

    #[test]
    fn the_installers_ping_must_be_answered() {
        let verdict = |pings, ignores, code| {
            let readings = Readings::as_root().with_network("10.0.0.1").with_tool("ping", Some("/bin/ping"));
            let readings =
                readings.with_file(crate::facts::reach::IGNORES_PINGS, ignores).with("own-ping", code, "lost");
            judge(&CHECK, json!({"address": "10.0.0.1", "pings_itself": pings}), readings)
        };
        expect(verdict("true", "1\n", 1), Fail, "icmp_echo_ignore_all");
        expect(verdict("true", "0\n", 1), Fail, "pings 10.0.0.1");
        expect(verdict("maybe", "0\n", 1), Warn, "lost");
        expect(verdict("false", "1\n", 1), Pass, "10.0.0.1");
        expect(verdict("true", "0\n", 0), Pass, "10.0.0.1");
    }

    #[test]
    fn ping_must_be_there_unless_the_playbook_installs_it() {
        let verdict = |package: &str| {
            let readings = Readings::as_root().with_network("10.0.0.1").with_tool("ping", None);
            let readings = readings.with_file(crate::facts::reach::IGNORES_PINGS, "0\n");
            let node = NodePlan::sample("n1", &[role::WORKER], json!({"address": "10.0.0.1", "pings_itself": true}));
            let mut snapshot = testing::snapshot(vec![(node, readings)]);
            let supply = json!({"objections": [], "packages": [{"name": package}]});
            snapshot.nodes[0].as_mut().unwrap().supply = Some(serde_json::from_value(supply).unwrap());
            testing::judge_in(&CHECK, &snapshot, 0)
        };
        expect(verdict("socat"), Fail, "neither finds nor installs ping");
        expect(verdict("iputils-ping"), Pass, "10.0.0.1");
    }
}
