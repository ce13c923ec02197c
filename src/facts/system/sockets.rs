//! The sockets on which a node waits for peers.

use std::net::IpAddr;

use super::network::kernel_address;
use crate::facts::Readings;
use crate::model::{Fact, Missing, Protocol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Socket {
    pub protocol: Protocol,
    pub address: IpAddr,
    pub port: u16,
    pub inode: u64,
}

impl Socket {
    /// Whether it takes what is sent to this address and port.
    pub fn covers(&self, protocol: Protocol, address: Option<IpAddr>, port: u16) -> bool {
        (self.protocol, self.port) == (protocol, port)
            && (self.address.is_unspecified() || Some(self.address) == address)
    }
}

pub fn listening(readings: &Readings) -> Fact<Vec<Socket>> {
    parse_all(readings.output("sockets")?)
}

/// The output of the probe's `list_sockets`.
pub fn parse_all(text: &str) -> Fact<Vec<Socket>> {
    let lines = text.lines();
    lines.map(|line| parse(line).ok_or_else(|| Missing::garbled("/proc/net/tcp", line))).collect()
}

fn parse(line: &str) -> Option<Socket> {
    let [protocol, local, inode] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
    let (address, port) = local.split_once(':')?;
    Some(Socket {
        protocol: if protocol == "udp" { Protocol::Udp } else { Protocol::Tcp },
        address: kernel_address(address)?.to_canonical(),
        port: u16::from_str_radix(port, 16).ok()?,
        inode: inode.parse().ok()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_families() {
        let text = "tcp 0100007F:192B 11\nudp 00000000000000000000000001000000:12B5 12\n";
        let sockets = listening(&Readings::as_root().with("sockets", 0, text)).unwrap();
        let seen: Vec<String> = sockets.iter().map(|s| format!("{} {} {}", s.protocol, s.address, s.port)).collect();
        assert_eq!(seen, ["tcp 127.0.0.1 6443", "udp ::1 4789"]);
    }
}
