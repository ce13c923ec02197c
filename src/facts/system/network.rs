//! A node's addresses and main routing table, from `/proc`, since `ip` may be missing.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use crate::facts::Readings;
use crate::model::{Fact, Missing};
use crate::plan::{NodePlan, setting};

const ADDRESS_TRIE: &str = "/proc/net/fib_trie";
const ROUTE_TABLE: &str = "/proc/net/route";
const ROUTE_REJECTS: u32 = 0x200;
/// The reading of `ip address show up`, which is taken only when in doubt.
pub(super) const ADDRESSES_UP: &str = "addresses-up";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub destination: IpNet,
    pub gateway: Option<IpAddr>,
    /// `*` for a blackhole or unreachable route.
    pub interface: String,
    pub metric: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Network {
    /// Loopback and link-local ones included.
    pub addresses: Vec<IpAddr>,
    /// Those known to be on an interface that is down. They are not among `addresses`.
    pub down: Vec<IpAddr>,
    pub routes: Vec<Route>,
    /// The declared address may be on an interface that is down, and `ip` did not tell.
    pub is_link_state_unknown: bool,
}

impl Network {
    pub fn read(readings: &Readings) -> Fact<Self> {
        let (trie, table) = (readings.required_file(ADDRESS_TRIE)?, readings.required_file(ROUTE_TABLE)?);
        // Both are empty until an interface comes up, but they show the same routes.
        if table.is_empty() && !trie.is_empty() {
            return Err(Missing::garbled(ROUTE_TABLE, table));
        } else if trie.is_empty() && table.lines().count() > 1 {
            return Err(Missing::garbled(ADDRESS_TRIE, trie));
        }
        let mut addresses = local_ipv4(trie);
        // These two files are absent when IPv6 is off.
        let ipv6 = |path| readings.file(path).map(|text| text.unwrap_or("").lines());
        addresses.extend(ipv6("/proc/net/if_inet6")?.filter_map(|line| plain_ipv6(line.split(' ').next()?)));
        let route = |line| ipv4_route(line).ok_or_else(|| Missing::garbled(ROUTE_TABLE, line));
        let mut routes: Vec<Route> = table.lines().skip(1).map(route).collect::<Fact<_>>()?;
        routes.extend(ipv6("/proc/net/ipv6_route")?.filter_map(ipv6_route));
        let up = readings.output(ADDRESSES_UP).ok();
        let is_listed = |text: &str, address: &IpAddr| text.split([' ', '/']).any(|word| word.parse() == Ok(*address));
        let (addresses, down) =
            addresses.into_iter().partition(|address| up.is_none_or(|text| is_listed(text, address)));
        let is_link_state_unknown = up.is_none() && readings.items.contains_key(ADDRESSES_UP);
        Ok(Self { addresses, down, routes, is_link_state_unknown })
    }

    /// The default route of one family that the kernel prefers.
    pub fn default_route(&self, ipv6: bool) -> Option<&Route> {
        let defaults = self.routes.iter().filter(|route| route.destination.prefix_len() == 0 && route.interface != "*");
        defaults.filter(|route| route.destination.addr().is_ipv6() == ipv6).min_by_key(|route| route.metric)
    }

    /// The route to the directly attached subnet that holds this address.
    pub fn subnet_of(&self, address: IpAddr) -> Option<&Route> {
        let attached = self.routes.iter().filter(|route| route.gateway.is_none() && route.destination.prefix_len() > 0);
        let holding = attached.filter(|route| route.interface != "*" && route.destination.contains(&address));
        holding
            .filter(|route| route.destination.prefix_len() < route.destination.max_prefix_len())
            .max_by_key(|route| route.destination.prefix_len())
    }

    /// The addresses by which other machines could know this one.
    pub fn real_addresses(&self) -> impl Iterator<Item = IpAddr> {
        self.addresses.iter().copied().filter(|address| match address {
            IpAddr::V4(v4) => !v4.is_loopback() && !v4.is_link_local(),
            IpAddr::V6(v6) => !v6.is_loopback() && !v6.is_unicast_link_local(),
        })
    }

    /// The address that an installer detects: the one on the default route's interface.
    pub fn primary_address(&self) -> Option<IpAddr> {
        let interface = self.default_route(false).or(self.default_route(true)).map(|route| &route.interface);
        let on_it =
            |address: &IpAddr| interface.is_some() && self.subnet_of(*address).map(|r| &r.interface) == interface;
        self.real_addresses().find(on_it).or_else(|| self.real_addresses().next())
    }
}

/// An address as `/proc/net` prints it on a little-endian machine: in hexadecimal, each 32-bit word reversed.
pub(super) fn kernel_address(hexadecimal: &str) -> Option<IpAddr> {
    let mut bytes = hex::decode(hexadecimal).ok()?;
    bytes.chunks_mut(4).for_each(<[u8]>::reverse);
    let ipv4 = <[u8; 4]>::try_from(&bytes[..]).map(IpAddr::from);
    ipv4.or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from)).ok()
}

fn plain_ipv6(hexadecimal: &str) -> Option<IpAddr> {
    Some(Ipv6Addr::from(u128::from_str_radix(hexadecimal, 16).ok()?).into())
}

fn local_ipv4(trie: &str) -> Vec<IpAddr> {
    let mut addresses = Vec::new();
    let mut leaf = None;
    for line in trie.lines().map(str::trim) {
        if let Some(address) = line.strip_prefix("|-- ") {
            leaf = address.parse::<Ipv4Addr>().ok().map(IpAddr::from);
        } else if line == "/32 host LOCAL" {
            addresses.extend(leaf.filter(|address| !addresses.contains(address)));
        }
    }
    addresses
}

fn ipv4_route(line: &str) -> Option<Route> {
    let [interface, destination, gateway, _, _, _, metric, mask, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    Some(Route {
        destination: IpNet::with_netmask(kernel_address(destination)?, kernel_address(mask)?).ok()?,
        gateway: Some(kernel_address(gateway)?).filter(|gateway| !gateway.is_unspecified()),
        interface: interface.to_owned(),
        // Older kernels print large metrics as negative numbers.
        metric: metric.parse::<i64>().ok()? as u32,
    })
}

fn ipv6_route(line: &str) -> Option<Route> {
    let [destination, prefix, _, _, gateway, metric, _, _, flags, interface] =
        line.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    if u32::from_str_radix(flags, 16).ok()? & ROUTE_REJECTS != 0 {
        return None;
    }
    Some(Route {
        destination: IpNet::new(plain_ipv6(destination)?, u8::from_str_radix(prefix, 16).ok()?).ok()?,
        gateway: Some(plain_ipv6(gateway)?).filter(|gateway| !gateway.is_unspecified()),
        interface: interface.to_owned(),
        metric: u32::from_str_radix(metric, 16).ok()?,
    })
}

#[cfg(test)]
impl Readings {
    /// One interface, eth0, with this address in a /16 and a default route.
    pub fn with_network(self, address: &str) -> Self {
        let [a, b, ..] = address.parse::<Ipv4Addr>().unwrap().octets();
        let routes = format!(
            "Iface Destination Gateway Flags RefCnt Use Metric Mask\n\
             eth0 00000000 0100{b:02X}{a:02X} 0003 0 0 0 00000000\neth0 0000{b:02X}{a:02X} 00000000 0001 0 0 0 0000FFFF\n"
        );
        self.with_file("/proc/net/fib_trie", &format!("|-- 127.0.0.1\n/32 host LOCAL\n|-- {address}\n/32 host LOCAL\n"))
            .with_file("/proc/net/route", &routes)
            .without_file("/proc/net/if_inet6")
            .without_file("/proc/net/ipv6_route")
    }
}

/// The address at which the other nodes will reach this one: the declared one, else the login address if the node
/// holds it, else the one that an installer would detect. A declared `address` that the node lacks is passed over.
pub fn cluster_address(node: &NodePlan, readings: Option<&Readings>) -> String {
    let declared = |name| node.settings.get(name).ok().flatten();
    if let Some(address) = declared(setting::ACCESS_ADDRESS) {
        return address;
    }
    let mut candidates = declared(setting::ADDRESS).into_iter().chain([node.login.address.clone()]);
    let held = readings.and_then(|readings| Network::read(readings).ok()).and_then(|network| {
        let holds = |ip: &IpAddr| network.real_addresses().any(|own| own == *ip);
        candidates.clone().filter_map(|text| text.parse().ok()).find(holds).or(network.primary_address())
    });
    held.map(|ip| ip.to_string()).or_else(|| candidates.next()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_primary_address_and_its_subnet() {
        let network = Network::read(&Readings::as_root().with_network("10.77.1.10")).unwrap();
        let primary = network.primary_address().unwrap();
        assert_eq!(primary.to_string(), "10.77.1.10");
        assert_eq!(network.subnet_of(primary).unwrap().destination.to_string(), "10.77.0.0/16");
        assert_eq!(network.default_route(false).unwrap().gateway, "10.77.0.1".parse().ok());
        assert_eq!(network.default_route(true), None);
    }

    #[test]
    fn a_blackhole_is_no_attached_subnet() {
        let mut network = Network::read(&Readings::as_root().with_network("10.77.1.10")).unwrap();
        let destination = "10.0.0.0/8".parse().unwrap();
        network.routes.push(Route { destination, gateway: None, interface: "*".into(), metric: 0 });
        assert_eq!(network.subnet_of([10, 9, 9, 9].into()), None);
    }

    #[test]
    fn one_empty_table_is_no_evidence_and_two_are_a_node_without_a_network() {
        let emptied = |paths: &[&str]| {
            let whole = Readings::as_root().with_network("10.77.1.10");
            Network::read(&paths.iter().fold(whole, |readings, path| readings.with_file(path, "")))
        };
        assert!(emptied(&[ROUTE_TABLE]).is_err() && emptied(&[ADDRESS_TRIE]).is_err());
        assert_eq!(emptied(&[ROUTE_TABLE, ADDRESS_TRIE]).unwrap().routes, []);
    }
}
