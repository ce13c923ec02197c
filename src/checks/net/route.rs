use std::net::IpAddr;

use crate::checks::{Check, Judge, Node};
use crate::facts::system::network::{Network, Route};
use crate::model::{Fact, Finding, Id, causes, msg};
use crate::util::shell::quote;

causes!(DefaultRouteMissing);

pub const CHECK: Check = Check {
    id: Id::NetRoute,
    title: "There is a default route",
    doc: "\
## What it checks
The main routing table must have a default route for the family of the node's address. It need not lead anywhere: one
through a dummy interface or a gateway that does not exist will do. A blackhole route will not.

## Why it matters
kubeadm, the API server, flannel and Ansible find the node's address by that route, and stop with \"no default routes
found\". Without it the kernel also refuses connections to service addresses before kube-proxy's rules see them.

## How to fix
Add a default route with a high metric, and put it in the node's network configuration so that it survives a reboot.",
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Finding> {
    let network = Network::read(node.readings)?;
    let address = node.address().parse::<IpAddr>().ok();
    let is_ipv6 = address.is_some_and(|address| address.is_ipv6());
    if let Some(Route { gateway, interface, .. }) = network.default_route(is_ipv6) {
        return Ok(Finding::pass(match gateway {
            Some(gateway) => msg!("default route via {gateway} on {interface}", gateway, interface),
            None => msg!("default route on {interface}", interface),
        }));
    }
    let interface = address.and_then(|address| network.subnet_of(address)).map_or("INTERFACE", |own| &own.interface);
    let (family, ip) = if is_ipv6 { ("IPv6", "ip -6") } else { ("IPv4", "ip") };
    let remedy = msg!(
        "{command}\n# It need not lead anywhere. Add it to the network configuration too, or it is gone after a reboot.",
        command = format!("{ip} route replace default dev {} metric 1000", quote(interface))
    );
    Ok(Finding::fail(Cause::DefaultRouteMissing, msg!("there is no {family} default route", family), remedy)
        .about(family))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass};

    #[test]
    fn a_dummy_route_counts_and_a_blackhole_does_not() {
        let default_on = |interface| {
            let table = format!(
                "Iface\n{interface} 00000000 00000000 1 0 0 0 00000000\neth0 0000000A 00000000 1 0 0 0 0000FFFF"
            );
            judge(&CHECK, json!({}), Readings::as_root().with_network("10.0.0.1").with_file("/proc/net/route", &table))
        };
        expect(default_on("dummy0"), Pass, "on dummy0");
        let remedy = expect(default_on("*"), Fail, "no IPv4 default route").remedy.unwrap();
        assert!(remedy.starts_with("ip route replace default dev eth0 "));
    }
}
