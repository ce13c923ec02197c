use std::net::IpAddr;

use crate::checks::{Check, Judge, Node};
use crate::facts::system::network::{ADDRESSES_UP, Network};
use crate::model::{Fact, Id};
use crate::plan::setting;
use crate::util::humanize::some_of;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::NetAddress,
    title: "The node has the address that the inventory gives it",
    doc: "\
## What it checks
The address that the node's daemons will bind (`ip` and `ip6`, or what the profile's installer takes for them) must be
on an interface that is up. `access_ip` must be an address, and may be one that NAT forwards. Where the inventory names
none, it warns when the default route would make the installer pick another address than the one gapcheck logged in to.

## Why it matters
kubespray stops with \"ip in ansible_all_ipv4_addresses\", and etcd with \"cannot assign requested address\". On
machines with two networks, the detected address is often the one on which the nodes cannot reach each other.

## How to fix
Set `ip` to the address that the node has on the cluster's network. Put a public or NAT address in `access_ip`.",
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Verdict> {
    let network = Network::read(node.readings)?;
    let held: Vec<IpAddr> = network.real_addresses().collect();
    let mut found = Vec::new();
    for setting in [setting::ADDRESS, setting::ADDRESS_IPV6, setting::ACCESS_ADDRESS] {
        let Some(text) = node.settings.get(setting)? else { continue };
        let remedy = "# Put one of the node's own addresses in the inventory, or give the node this one.";
        let verdict = match text.parse::<IpAddr>() {
            Ok(address)
                if setting == setting::ADDRESS
                    && held.contains(&address)
                    && node.readings.raw(ADDRESSES_UP).is_ok_and(|ip| ip.code != 0) =>
            {
                Verdict::unverified(format!(
                    "{address} has no subnet, and without ip there is no telling whether its interface is up"
                ))
            }
            Ok(address) if held.contains(&address) => Verdict::pass(format!("{address} is on the node")),
            Ok(address) if address.is_loopback() => Verdict::fail(format!("{address} is a loopback address"), remedy),
            Ok(_) if setting == setting::ACCESS_ADDRESS => continue,
            Ok(address) if network.down.contains(&address) => Verdict::fail(
                format!("{address} is on an interface that is down"),
                format!(
                    "# Bring it up, and have the network configuration do so at boot. To find it:\nip -o address show to {address}"
                ),
            ),
            Ok(address) => Verdict::fail(format!("{address} is on none of the node's interfaces"), remedy),
            Err(_) => Verdict::fail(format!("\"{text}\" stands where the installer needs an IP address"), remedy),
        };
        let variable = node.fleet.plan.variable_for(setting);
        found.push(verdict.evidence([format!("{variable} is {text}; the node has {}", some_of(&held, 8))]));
    }
    if node.settings.get(setting::ADDRESS)?.is_none() {
        found.push(detected(node, &network, &held));
    }
    Ok(Verdict::combine(found).unwrap_or_else(|| Verdict::not_applicable("the inventory names no address")))
}

fn detected(node: &Node, network: &Network, held: &[IpAddr]) -> Verdict {
    let Some(first) = held.first() else {
        return Verdict::fail(
            "the node has only loopback and link-local addresses",
            "# Give the node a fixed address.",
        );
    };
    let login = node.plan.login.address.parse::<IpAddr>().ok().filter(|address| held.contains(address));
    let interface_of = |address: IpAddr| network.subnet_of(address).map(|route| &route.interface);
    let uplink = network.default_route(login.unwrap_or(*first).is_ipv6()).map(|route| &route.interface);
    let on_uplink = held.iter().find(|address| uplink.is_some() && interface_of(**address) == uplink);
    match (login, on_uplink, uplink) {
        (Some(login), Some(other), Some(uplink)) if interface_of(login).is_some_and(|own| own != uplink) => {
            let variable = node.fleet.plan.variable_for(setting::ADDRESS);
            Verdict::risk(
                format!(
                    "the default route is on {uplink}, so the installer will pick that address and not the login's"
                ),
                format!("# Set {variable} for each node to its address on the cluster's network."),
            )
            .evidence([format!("it will pick {other}; gapcheck logged in to {login}")])
        }
        _ => Verdict::pass(format!("the installer will detect {}", login.or(on_uplink.copied()).unwrap_or(*first))),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass};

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
}
