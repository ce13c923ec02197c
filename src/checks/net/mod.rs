//! `net.*`: a node's routes, addresses, name servers, proxies, packet size and firewall.

mod address;
mod cidr;
mod dns;
mod firewall;
mod mtu;
mod proxy;
mod range_faults;
mod reach;
mod route;

use super::Check;

pub const CHECKS: &[Check] =
    &[route::CHECK, address::CHECK, cidr::CHECK, dns::CHECK, proxy::CHECK, mtu::CHECK, firewall::CHECK];
