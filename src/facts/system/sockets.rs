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
    let continues = |line: &str| line.starts_with(char::is_whitespace) && !line.contains(" ino:");
    let lines = text.lines().filter(|line| !line.contains("Recv-Q") && !continues(line));
    lines
        .map(|line| parse(line).or_else(|| parse_from_ss(line)).ok_or_else(|| Missing::garbled("/proc/net/tcp", line)))
        .collect()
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

/// An old ss writes `*` for IPv4's any address, and a new one for that of a socket which takes both families.
/// Saved facts may also have its lines for UDP, which only their state tells apart.
fn parse_from_ss(line: &str) -> Option<Socket> {
    let protocol = if line.contains(" UNCONN ") { Protocol::Udp } else { Protocol::Tcp };
    let (host, port) = line.split_whitespace().find_map(|word| word.rsplit_once(':'))?;
    let address = match host.split('%').next()?.trim_matches(['[', ']']) {
        "*" if line.contains("v6only:") => "::",
        "*" => "0.0.0.0",
        address => address,
    };
    let inode = line.split_once(" ino:")?.1.split(' ').next()?.parse().ok()?;
    Some(Socket { protocol, address: address.parse::<IpAddr>().ok()?.to_canonical(), port: port.parse().ok()?, inode })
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

    #[test]
    fn an_unconnected_socket_is_udp_whatever_ss_calls_it() {
        let sockets = parse_all("tcp UNCONN 0 0 *:8472 *:* ino:77 sk:1 <->\n").unwrap();
        assert_eq!(sockets[0].protocol, Protocol::Udp);
    }

    #[test]
    fn ss_may_name_the_state_or_pad_its_first_column() {
        for start in ["Netid State Recv-Q Send-Q Local Peer\ntcp LISTEN 0", "Recv-Q Send-Q Local Peer\n     0"] {
            let sockets = parse_all(&format!("{start} 128 *:22 *:* ino:77 sk:1\n\t <->\n")).unwrap();
            assert_eq!(Vec::from_iter(sockets.iter().map(|it| (it.protocol, it.port))), [(Protocol::Tcp, 22)]);
        }
    }

    #[test]
    fn ss_writes_an_address_in_many_ways() {
        let of = |local: &str, rest: &str| {
            let text = format!("Recv-Q Send-Q Local Peer\n0      128 {local} *:* ino:77 sk:1{rest} <->\n");
            Vec::from_iter(
                parse_all(&text).unwrap().iter().map(|it| format!("{} {} {}", it.address, it.port, it.inode)),
            )
            .concat()
        };
        assert_eq!(
            [of("*:22", ""), of("*:22", " v6only:0"), of(":::22", "")],
            ["0.0.0.0 22 77", ":: 22 77", ":: 22 77"]
        );
        assert_eq!([of("127.0.0.53%lo:53", ""), of("[fe80::1]%eth0:1", "")], ["127.0.0.53 53 77", "fe80::1 1 77"]);
        assert_eq!(of("[::ffff:10.0.0.1]:6443", ""), "10.0.0.1 6443 77");
    }
}
