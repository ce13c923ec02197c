//! `net.*`: a node's routes, addresses, name servers, proxies, packet size, delay, firewall and network manager.

mod address;
mod cidr;
mod dns;
mod firewall;
mod iptables;
mod latency;
mod manager;
mod mtu;
mod proxy;
mod range_faults;
mod reach;
mod route;
mod search;

use super::Check;

pub const CHECKS: &[Check] = &[
    route::CHECK,
    address::CHECK,
    cidr::CHECK,
    dns::CHECK,
    proxy::CHECK,
    mtu::CHECK,
    latency::CHECK,
    firewall::CHECK,
    iptables::CHECK,
    manager::CHECK,
];
