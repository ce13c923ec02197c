//! `ipaddr` and its kin, from the `ansible.utils` collection.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use minijinja::value::ValueKind;
use minijinja::{Environment, Error, Value as Jinja};

use super::scope::invalid;
use super::{defined, items};

pub fn add_to(environment: &mut Environment<'_>) {
    for (name, wants_v6) in [("ipaddr", None), ("ipv4", Some(false)), ("ipv6", Some(true))] {
        environment
            .add_filter(name, move |value: Jinja, query: Option<Jinja>| ipaddr(&value, query.as_ref(), wants_v6));
    }
    for (name, wants_v6) in [("ip", None), ("ipv4", Some(false)), ("ipv6", Some(true))] {
        environment.add_test(name, move |value: Jinja| ipaddr(&value, None, wants_v6).map(|it| it.is_true()));
    }
    // For profiles.
    environment.add_test("_contains", |range: &str, address: &str| {
        range.parse::<IpNet>().ok().zip(address.parse::<IpAddr>().ok()).is_some_and(|(range, it)| range.contains(&it))
    });
    environment.add_filter("ipwrap", |value: Jinja| match defined(&value)?.kind() {
        ValueKind::Seq | ValueKind::Iterable => items(&value).map(|items| items.iter().map(wrap).collect()),
        _ => Ok(wrap(&value)),
    });
    environment.add_filter("nthhost", |value: Jinja, index: i128| {
        let host = parse(defined(&value)?).and_then(|net| nth(net, index));
        Ok::<_, Error>(host.map_or(false.into(), |host| Jinja::from(host.to_string())))
    });
    environment.add_filter("ipmath", |value: Jinja, amount: i128| {
        let sum = parse(defined(&value)?).and_then(|net| offset(net.addr(), amount));
        sum.map(|address| address.to_string()).ok_or_else(|| invalid("ipmath needs an IP address"))
    });
}

/// An address, with or without a prefix length or netmask.
fn parse(value: &Jinja) -> Option<IpNet> {
    let Some((address, mask)) = value.as_str()?.split_once('/') else {
        return value.as_str()?.parse::<IpAddr>().ok().map(IpNet::from);
    };
    let length = mask.parse().ok().or_else(|| ipnet::ip_mask_to_prefix(mask.parse().ok()?).ok())?;
    IpNet::new(address.parse().ok()?, length).ok()
}

fn offset(address: IpAddr, amount: i128) -> Option<IpAddr> {
    Some(match address {
        IpAddr::V4(v4) => Ipv4Addr::from_bits(v4.to_bits().checked_add_signed(amount.try_into().ok()?)?).into(),
        IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits().checked_add_signed(amount)?).into(),
    })
}

/// A negative index counts from the end of the network.
fn nth(net: IpNet, index: i128) -> Option<IpAddr> {
    let address = if index < 0 { offset(net.broadcast(), index + 1) } else { offset(net.network(), index) };
    address.filter(|address| net.contains(address))
}

fn wrap(value: &Jinja) -> Jinja {
    match parse(value) {
        Some(IpNet::V6(net)) if net.prefix_len() == 128 => format!("[{}]", net.addr()).into(),
        Some(IpNet::V6(net)) => format!("[{}]/{}", net.addr(), net.prefix_len()).into(),
        _ => value.clone(),
    }
}

/// False for what is no address; null for an address to which the query does not apply. A list is filtered.
fn ipaddr(value: &Jinja, query: Option<&Jinja>, wants_v6: Option<bool>) -> Result<Jinja, Error> {
    if matches!(defined(value)?.kind(), ValueKind::Seq | ValueKind::Iterable) {
        let answers: Result<Vec<_>, _> = items(value)?.iter().map(|item| ipaddr(item, query, wants_v6)).collect();
        return Ok(answers?.into_iter().filter(Jinja::is_true).collect());
    }
    let Some(net) = parse(value).filter(|net| wants_v6.is_none_or(|v6| v6 == net.addr().is_ipv6())) else {
        return Ok(false.into());
    };
    let host_bits = net.max_prefix_len() - net.prefix_len();
    let is_network = host_bits > 0 && net.addr() == net.network();
    let is_host = !is_network || host_bits == 1;
    let usable = |index| (host_bits > 0).then(|| nth(net, index)).flatten().map(|address| address.to_string());
    let query = query.map(Jinja::to_string).unwrap_or_default();
    let answer = match query.as_str() {
        "" => return Ok(value.clone()),
        "bool" => return Ok(true.into()),
        "prefix" => return Ok(net.prefix_len().into()),
        "version" => return Ok(if net.addr().is_ipv6() { 6 } else { 4 }.into()),
        "size" => return Ok(1_u128.checked_shl(host_bits.into()).unwrap_or(u128::MAX).into()),
        "wrap" => return Ok(wrap(value)),
        "address" | "ip" => (is_host || net.addr().is_ipv6()).then(|| net.addr().to_string()),
        "host" => is_host.then(|| net.to_string()),
        "net" => is_network.then(|| net.to_string()),
        "cidr" => Some(net.to_string()),
        "subnet" | "network/prefix" => Some(net.trunc().to_string()),
        "network" | "network_id" => Some(net.network().to_string()),
        "netmask" => Some(net.netmask().to_string()),
        "broadcast" => (host_bits > 1).then(|| net.broadcast().to_string()),
        "first_usable" => usable(i128::from(host_bits > 1)),
        "last_usable" => usable(-1 - i128::from(host_bits > 1)),
        other => {
            let found = match (other.parse(), parse(&other.into())) {
                (Ok(_), _) if host_bits == 0 => Some(value.clone()),
                (Ok(index), _) => nth(net, index).map(|address| format!("{address}/{}", net.prefix_len()).into()),
                (_, Some(outer)) => Some(if outer.contains(&net) { value.clone() } else { ().into() }),
                _ => return Err(invalid(format!("gapcheck does not know ipaddr('{other}')"))),
            };
            return Ok(found.unwrap_or(false.into()));
        }
    };
    Ok(answer.map_or(().into(), Jinja::from))
}
