//! What the kernel lets HAProxy bind and connect to, which `haproxy -c` does not try.

use std::net::IpAddr;

use super::instance::NOT_RUNNING;
use crate::facts::kernel::sysctl;
use crate::facts::{Call, Readings, selinux};
use crate::model::Fact;

const NONLOCAL_BIND: [&str; 2] = ["net.ipv4.ip_nonlocal_bind", "net.ipv6.ip_nonlocal_bind"];
const CONNECT_ANY: &str = "/sys/fs/selinux/booleans/haproxy_connect_any";
const OWN_PORTS: [&str; 2] =
    ["/etc/selinux/targeted/active/ports.local", "/var/lib/selinux/targeted/active/ports.local"];
/// The stock policy's `http_port_t`, `http_cache_port_t` and `commplex_main_port_t`, but for 10001 to 10010.
const STOCK_PORTS: [u16; 12] = [80, 81, 443, 488, 5000, 8008, 8009, 8080, 8118, 8123, 8443, 9000];

pub(super) fn calls(readings: &Readings, pid: u32) -> Vec<Call> {
    let mut calls = vec![Call::new("file").args(NONLOCAL_BIND.map(sysctl::path_of)).arg(selinux::ENFORCE)];
    if selinux::mode(readings) == Ok(selinux::Mode::Enforcing) {
        calls.push(
            Call::new("file").arg(CONNECT_ANY).args(OWN_PORTS).args((pid != NOT_RUNNING).then(|| domain_file(pid))),
        );
    }
    calls
}

fn domain_file(pid: u32) -> String {
    format!("/proc/{pid}/attr/current")
}

/// The setting that would let it bind an address that the node does not hold, if that is off.
pub fn nonlocal_bind_if_off(readings: &Readings, address: IpAddr) -> Fact<Option<&'static str>> {
    let key = NONLOCAL_BIND[usize::from(address.is_ipv6())];
    Ok((sysctl::value(readings, key)? == Some(0)).then_some(key))
}

/// Those of the ports that SELinux's stock policy keeps from it.
pub fn ports_denied_by_selinux(readings: &Readings, pid: u32, ports: &[u16]) -> Fact<Vec<u16>> {
    if selinux::mode(readings)? != selinux::Mode::Enforcing
        || readings.file(CONNECT_ANY)?.is_some_and(|on| on.starts_with('1'))
    {
        return Ok(Vec::new());
    }
    // One that was started by hand, or in a container, has another domain.
    let is_foreign = |label: &str| label.contains("_t:") && !label.contains(":haproxy_t:");
    if pid != NOT_RUNNING && readings.file(&domain_file(pid)).is_ok_and(|label| label.is_some_and(is_foreign)) {
        return Ok(Vec::new());
    }
    let mut allowed: Vec<(u16, u16)> = STOCK_PORTS.iter().map(|&port| (port, port)).chain([(10001, 10010)]).collect();
    for path in OWN_PORTS {
        let entry = |line: &str| {
            let range = line.split(' ').nth(2).filter(|_| line.contains(":http_") || line.contains(":commplex_"))?;
            let (low, high) = range.split_once('-').unwrap_or((range, range));
            low.parse().ok().zip(high.parse().ok())
        };
        allowed.extend(readings.file(path)?.unwrap_or_default().lines().filter_map(entry));
    }
    Ok(ports.iter().copied().filter(|port| !allowed.iter().any(|(low, high)| (low..=high).contains(&port))).collect())
}
