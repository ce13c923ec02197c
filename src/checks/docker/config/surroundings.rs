//! Values that are well formed, and do not fit the node: a program, file or account that is not there, or a range in use.

use ipnet::IpNet;
use serde_json::Value;

use super::values::Faults;
use crate::checks::Node;
use crate::facts::runtime::{Dockerd, named};
use crate::facts::system::network::Network;
use crate::model::{Fact, Message, msg};
use crate::plan::ranges::Ranges;

pub fn refused(node: &Node, dockerd: &Dockerd) -> Fact<Faults> {
    let (readings, mut faults) = (node.readings, tls(node, dockerd)?);
    if let Some((name, program)) = named::default_runtime(dockerd)
        && !named::has_default_runtime(readings)?
    {
        faults.push(("default-runtime", msg!("{name} runs {program}, which is not on this node", name, program)));
    }
    if let Some(account) = dockerd.value("userns-remap")?
        && let Some(table) = named::table_without_remap_account(readings)?
    {
        faults.push(("userns-remap", msg!("{account} is not in /etc/{table}", account, table)));
    }
    if let Some(path) = named::absent_file(readings, dockerd, "seccomp-profile")? {
        faults.push(("seccomp-profile", msg!("{path} does not exist", path)));
    }
    if let Some(bridge) = dockerd.value("bip")?.and_then(|bip| bip.parse().ok()) {
        faults.extend(overlap(node, bridge)?.map(|why| ("bip", why)));
    }
    Ok(faults)
}

/// The key `tlsverify` turns TLS on even when it is false. Flags have default files, which are not looked for.
fn tls(node: &Node, dockerd: &Dockerd) -> Fact<Faults> {
    let keys = dockerd.keys()?;
    let is_in_file =
        keys.get("tls") == Some(&Value::Bool(true)) || keys.get("tlsverify").is_some_and(Value::is_boolean);
    let is_flag = dockerd.flags.iter().any(|flag| flag.key.starts_with("tls") && flag.value == "true");
    let verifies = keys.get("tlsverify") != Some(&Value::Bool(false));
    let mut faults = Vec::new();
    for key in
        ["tlscert", "tlskey"].into_iter().chain(verifies.then_some("tlscacert")).filter(|_| is_in_file || is_flag)
    {
        match named::absent_file(node.readings, dockerd, key)? {
            Some(path) => faults.push((key, msg!("{path} does not exist", path))),
            None if !is_flag && key == "tlscert" && dockerd.value(key)?.and(dockerd.value("tlskey")?).is_none() => {
                let option = if keys.contains_key("tlsverify") { "tlsverify" } else { "tls" };
                faults.push((option, msg!("TLS needs a certificate and its key, in tlscert and tlskey")));
            }
            _ => {}
        }
    }
    Ok(faults)
}

fn overlap(node: &Node, bridge: IpNet) -> Fact<Option<Message>> {
    let network = Network::read(node.readings)?;
    let gateways = network.routes.iter().filter_map(|route| route.gateway);
    let peers = (0..node.fleet.plan.nodes.len()).filter_map(|index| node.fleet.address(index).parse().ok());
    if let Some(address) = gateways.chain(peers).find(|address| bridge.contains(address) && *address != bridge.addr()) {
        return Ok(Some(msg!(
            "{bridge} overlaps the site's network, and Docker's bridge would cut this node off from {address}",
            bridge,
            address
        )));
    }
    let ranges = Ranges::read(node.settings).map(|ranges| ranges.valid).unwrap_or_default();
    let taken = ranges.iter().find(|range| range.overlaps(bridge.trunc()));
    Ok(taken.map(|range| msg!("{bridge} overlaps the cluster's range {range}", bridge, range = range.net)))
}
