//! `NO_PROXY` as Go reads it, since kubeadm, the kubelet and the runtimes are Go programs.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::plan::endpoint::HostPort;

/// Whether a connection goes past the proxy. Go never uses one for the loopback.
pub fn exempts(list: &str, target: &HostPort) -> bool {
    target.is_loopback() || lists(list, target)
}

pub fn lists(list: &str, target: &HostPort) -> bool {
    list.split(',').any(|entry| covers(&entry.trim().to_lowercase(), target))
}

fn covers(entry: &str, target: &HostPort) -> bool {
    if let Ok(net) = entry.parse::<IpNet>() {
        return target.ip().is_some_and(|address| net.contains(&address));
    }
    let host = match entry.rsplit_once(':').filter(|_| entry.parse::<IpAddr>().is_err()) {
        Some((host, port)) if port.parse() == Ok(target.port) => host.trim_matches(['[', ']']),
        Some(_) => return false,
        None => entry,
    };
    if entry == "*" || target.ip().is_some() {
        return entry == "*" || host.parse().ok() == target.ip();
    }
    let name = target.host.to_lowercase();
    match host.strip_prefix("*.").or(host.strip_prefix('.')) {
        Some(domain) => name.ends_with(&format!(".{domain}")),
        None => !host.is_empty() && (name == host || name.ends_with(&format!(".{host}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_and_suffixes_count_and_wildcards_in_addresses_do_not() {
        for (list, target, expected) in [
            ("*", "10.0.0.1", true),
            ("", "127.0.0.1", true),
            ("localhost, 10.0.0.0/8", "10.0.0.1", true),
            ("10.0.0.1:6443", "10.0.0.1", true),
            ("10.0.0.1:80", "10.0.0.1", false),
            ("10.0.*,10.0.0.,10.0.0.10", "10.0.0.1", false),
            ("fd00::1", "fd00::1", true),
            ("Example.com", "lb.example.com", true),
            (".example.com", "example.com", false),
            ("ample.com,", "example.com", false),
        ] {
            assert_eq!(exempts(list, &HostPort::parse(target, 6443).unwrap()), expected, "{list} {target}");
        }
    }
}
