//! What keeps HAProxy from binding or connecting, though its configuration is valid.

use std::net::IpAddr;

use super::route_faults::start;
use crate::checks::Node;
use crate::facts::haproxy::{Config, confinement};
use crate::facts::kernel::sysctl;
use crate::facts::system::network::Network;
use crate::model::{Fact, Finding, Message, causes, msg};
use crate::rehearsal::balancers::Route;

causes!(BindAddressNotLocal, SelinuxDeniesHaproxy);

/// One such line ends the process, whichever section it is in.
pub fn foreign_bind(node: &Node, config: &Config, path: &str, is_running: bool) -> Fact<Option<Finding>> {
    let own = Network::read(node.readings)?.addresses;
    let binds = config.proxies.iter().flat_map(|proxy| &proxy.binds).filter(|bind| !bind.is_transparent);
    let mut addresses = binds.filter_map(|bind| bind.host.parse::<IpAddr>().ok());
    let Some(address) = addresses.find(|address| !address.is_loopback() && !own.contains(address)) else {
        return Ok(None);
    };
    let Some(key) = confinement::nonlocal_bind_if_off(node.readings, address)? else { return Ok(None) };
    let message =
        msg!("HAProxy cannot start: it binds {address}, which this node does not hold, and {key} is 0", address, key);
    let remedy = format!("{}\n{}", sysctl::lasting_change(key, 1), start(path));
    Ok(Some(Finding::fail(Cause::BindAddressNotLocal, message, remedy).about(address).fails_only_if(!is_running)))
}

/// A module of the site's own may allow more than the stock policy, so what was seen to work counts first.
pub fn selinux_denial(
    node: &Node,
    route: &Route,
    path: &str,
    pid: u32,
    binds: bool,
    forwards: bool,
) -> Fact<Option<Finding>> {
    let mut ports = Vec::from_iter((!binds).then_some(route.endpoint.port));
    ports.extend(route.backend.servers.iter().filter(|_| !forwards).map(|server| route.port_of(server)));
    ports.sort_unstable();
    ports.dedup();
    let denied = confinement::ports_denied_by_selinux(node.readings, pid, &ports)?;
    let message = msg!(
        "SELinux keeps HAProxy from using port {ports}, since haproxy_connect_any is off",
        ports = Message::some_of(&denied, 3)
    );
    let remedy = format!("setsebool -P haproxy_connect_any 1\n{}", start(path));
    Ok((!denied.is_empty()).then(|| Finding::fail(Cause::SelinuxDeniesHaproxy, message, remedy)))
}
