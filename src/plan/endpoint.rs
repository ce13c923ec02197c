//! The address by which a node's kubelet will reach the API server, and who provides it.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};

use super::{NodePlan, role, setting};
use crate::model::{Fact, Message, msg};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostPort {
    pub host: String,
    pub port: u16,
}

impl HostPort {
    /// `host`, `host:port` or `[ipv6]:port`.
    pub fn parse(text: &str, default_port: u16) -> Result<Self, Message> {
        let (host, port) = match text.rsplit_once(':') {
            _ if text.parse::<Ipv6Addr>().is_ok() || text.ends_with(']') => (text, default_port),
            Some((host, port)) => (host, port.parse().map_err(|_| msg!("its port is not a number up to 65535"))?),
            None => (text, default_port),
        };
        let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
        let is_label =
            |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let is_name =
            host.trim_end_matches('.').split('.').all(is_label) && host.contains(|c: char| c.is_ascii_alphabetic());
        if port == 0 {
            Err(msg!("its port is 0"))
        } else if is_name || host.parse::<IpAddr>().is_ok() {
            Ok(Self { host: host.to_owned(), port })
        } else {
            Err(msg!("its host is neither an IP address nor a host name"))
        }
    }

    pub fn ip(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    pub fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.ip().is_some_and(|ip| ip.is_loopback())
    }
}

impl fmt::Display for HostPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host.contains(':') {
            write!(f, "[{}]:{}", self.host, self.port)
        } else {
            write!(f, "{}:{}", self.host, self.port)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// It must work before the install.
    User,
    /// The installer starts a balancer there.
    Installer,
    /// The installer claims this address, and moves it between machines.
    VirtualAddress,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Endpoint {
    /// The node goes straight to a control plane.
    Direct,
    Balanced {
        target: HostPort,
        provider: Provider,
    },
    Malformed {
        text: String,
        why: Message,
    },
}

impl NodePlan {
    pub fn api_port(&self) -> Fact<u16> {
        self.settings.required(setting::API_PORT)
    }

    pub fn endpoint(&self) -> Fact<Endpoint> {
        let Some(text) = self.named_endpoint()? else {
            let target = self.local_balancer_port()?.map(|port| HostPort { host: "127.0.0.1".into(), port });
            return Ok(
                target.map_or(Endpoint::Direct, |target| Endpoint::Balanced { target, provider: Provider::Installer })
            );
        };
        let target = match HostPort::parse(text.trim_start_matches("https://").trim_end_matches('/'), self.api_port()?)
        {
            Ok(target) => target,
            Err(why) => return Ok(Endpoint::Malformed { text, why }),
        };
        let provider = if self.virtual_address()?.as_ref() == Some(&target.host) {
            Provider::VirtualAddress
        } else if self.settings.is_on(if target.is_loopback() {
            setting::LOCAL_BALANCER
        } else {
            setting::DEPLOYS_BALANCER
        })? {
            Provider::Installer
        } else {
            Provider::User
        };
        Ok(Endpoint::Balanced { target, provider })
    }

    fn named_endpoint(&self) -> Fact<Option<String>> {
        if let Some(endpoint) = self.settings.get(setting::API_ENDPOINT)? {
            return Ok(Some(endpoint));
        }
        let Some(host) = self.settings.get(setting::BALANCER_ADDRESS)?.or(self.virtual_address()?) else {
            return Ok(None);
        };
        Ok(Some(match self.settings.get(setting::BALANCER_PORT)? {
            Some(port) if host.parse::<Ipv6Addr>().is_ok() => format!("[{host}]:{port}"),
            Some(port) => format!("{host}:{port}"),
            None => host,
        }))
    }

    /// The name by which nodes will dial the balancer, where the inventory gives one beside its address.
    pub fn balancer_name(&self) -> Fact<Option<String>> {
        if self.settings.get(setting::API_ENDPOINT)?.is_some() {
            return Ok(None);
        }
        let Some(address) = self.settings.get(setting::BALANCER_ADDRESS)? else { return Ok(None) };
        let is_a_name = |name: &String| {
            HostPort::parse(name, 1).is_ok_and(|it| it.host == *name && it.ip().is_none() && !it.is_loopback())
        };
        Ok(self.settings.get(setting::BALANCER_NAME)?.filter(|name| *name != address && is_a_name(name)))
    }

    /// The address that the installer will claim, if it claims one.
    pub fn virtual_address(&self) -> Fact<Option<String>> {
        if self.settings.is_on(setting::USES_VIRTUAL_ADDRESS)? {
            self.settings.get(setting::VIRTUAL_ADDRESS)
        } else {
            Ok(None)
        }
    }

    /// Whether the installer starts a proxy on the loopback of the nodes that need one.
    pub fn uses_local_balancer(&self) -> Fact<bool> {
        self.settings.get(setting::LOCAL_BALANCER)?.map_or_else(|| Ok(self.named_endpoint()?.is_none()), Ok)
    }

    /// The port of that proxy, if this node gets one.
    pub fn local_balancer_port(&self) -> Fact<Option<u16>> {
        let gets_one = match self.has(role::CONTROL_PLANE) {
            true => self.settings.is_on(setting::LOCAL_BALANCER_ON_CONTROL_PLANES)?,
            false => self.has(role::WORKER),
        };
        if !gets_one || !self.uses_local_balancer()? {
            return Ok(None);
        }
        self.settings.get(setting::LOCAL_BALANCER_PORT)?.map_or_else(|| self.api_port(), Ok).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn endpoint(roles: &[&str], settings: serde_json::Value) -> String {
        match NodePlan::sample("n", roles, settings).endpoint().unwrap() {
            Endpoint::Balanced { target, provider } => format!("{target} {provider:?}"),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn workers_get_a_loopback_proxy_unless_an_endpoint_is_named() {
        assert_eq!(endpoint(&["worker"], json!({})), "127.0.0.1:6443 Installer");
        assert_eq!(endpoint(&["control-plane", "worker"], json!({})), "Direct");
        assert_eq!(endpoint(&["worker"], json!({"local_balancer": false})), "Direct");
        assert_eq!(
            endpoint(&["worker"], json!({"balancer_address": "fd00::9", "balancer_port": 8443})),
            "[fd00::9]:8443 User"
        );
        assert_eq!(endpoint(&["worker"], json!({"api_endpoint": "127.0.0.1:6443"})), "127.0.0.1:6443 User");
    }

    #[test]
    fn kube_vip_provides_the_address_even_when_it_is_named_as_the_balancer() {
        let settings =
            json!({"balancer_address": "10.0.0.9", "virtual_address": "10.0.0.9", "uses_virtual_address": true});
        assert_eq!(endpoint(&["worker"], settings), "10.0.0.9:6443 VirtualAddress");
    }

    #[test]
    fn malformed_endpoints_are_named() {
        for text in ["10.0.0.256:6443", "lb:64430000", "lb:0", "a b:1", ":6443", "<LB_IP>:6443", "10.0.0.1:6443/24"] {
            assert!(HostPort::parse(text, 6443).is_err(), "{text}");
        }
    }
}
