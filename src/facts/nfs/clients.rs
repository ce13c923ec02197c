//! Whether a client of an export list, as `exports(5)` writes them, stands for this node.

use std::collections::HashMap;
use std::net::IpAddr;

use ipnet::IpNet;
use wildmatch::WildMatch;

/// Ordered so that the best of several is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Admission {
    No,
    /// It depends on names or netgroups that only the server can look up.
    Unknown,
    Yes,
}

pub struct Client<'a> {
    pub address: IpAddr,
    pub names: Vec<&'a str>,
    /// What the listed names resolve to on the node.
    pub resolved: &'a HashMap<String, Vec<String>>,
}

impl Client<'_> {
    pub fn among(&self, entries: &[String]) -> Admission {
        entries.iter().map(|entry| self.is(entry)).max().unwrap_or(Admission::Yes)
    }

    fn is(&self, entry: &str) -> Admission {
        let certain = |matches| if matches { Admission::Yes } else { Admission::No };
        // Some appliances put @ before a network, where Linux means a netgroup.
        if let Some(network) = network(entry.trim_start_matches('@')) {
            return certain(network.contains(&self.address));
        }
        if matches!(entry, "*" | "(everyone)" | "everyone" | "") {
            return Admission::Yes;
        }
        let address = self.address.to_string();
        if let Some(addresses) = self.resolved.get(entry).filter(|addresses| !addresses.is_empty()) {
            // A node's own name often resolves to loopback there, and to its real address on the server.
            return certain(addresses.contains(&address) || self.names.contains(&entry));
        }
        let pattern = WildMatch::new_case_insensitive(entry);
        if entry.chars().all(|c| c.is_ascii_digit() || ".*?".contains(c)) {
            // Linux compares such a pattern with the address only when the address has no name.
            return if pattern.matches(&address) { Admission::Unknown } else { Admission::No };
        }
        if self.names.iter().any(|name| pattern.matches(name)) { Admission::Yes } else { Admission::Unknown }
    }
}

fn network(entry: &str) -> Option<IpNet> {
    let Some((address, mask)) = entry.split_once('/') else { return entry.parse::<IpAddr>().ok().map(IpNet::from) };
    entry.parse().ok().or_else(|| IpNet::with_netmask(address.parse().ok()?, mask.parse().ok()?).ok())
}

#[cfg(test)]
mod tests {
    use super::Admission::{No, Unknown, Yes};
    use super::*;

    #[test]
    fn every_form_of_client() {
        let resolved = [("alias", "10.1.2.3"), ("other", "10.1.2.4")];
        let resolved = resolved.map(|(name, address)| (name.to_owned(), vec![address.to_owned()])).into();
        let client = Client { address: [10, 1, 2, 3].into(), names: vec!["n1.example.org"], resolved: &resolved };
        for (entries, expected) in [
            ("", Yes),
            ("*", Yes),
            ("10.1.2.3", Yes),
            ("10.1.2.30", No),
            ("10.9.0.0/16 10.1.0.0/16", Yes),
            ("10.1.2.0/255.255.255.0", Yes),
            ("10.1.3.0/255.255.255.0 fd00::/8", No),
            ("10.1.2.*", Unknown),
            ("10.1.3.*", No),
            ("alias", Yes),
            ("other", No),
            ("*.EXAMPLE.org", Yes),
            ("*.example.com", Unknown),
            ("other @trusted", Unknown),
        ] {
            let entries: Vec<String> = entries.split_whitespace().map(String::from).collect();
            assert_eq!(client.among(&entries), expected, "{entries:?}");
        }
    }
}
