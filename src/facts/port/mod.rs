//! The ports that a node needs and finds taken, and who holds them.

use std::net::IpAddr;

use crate::facts::system::processes::{self, Process};
use crate::facts::system::sockets::{self, Socket};
use crate::facts::{Call, Probe, ProbeContext, Readings, system};
use crate::model::{Fact, Message, Missing, Protocol, msg};
use crate::plan::{NodePlan, setting};

pub static PROBE: Probe = Probe { uses: &[&system::PROBE], ..Probe::new("port", include_str!("probe.sh"), calls) };

fn calls(context: &ProbeContext) -> Vec<Call> {
    let taken = conflicts(context.node, context.readings).unwrap_or_default();
    let inodes = taken.iter().map(|(_, socket)| socket.inode);
    Vec::from_iter((!taken.is_empty()).then(|| Call::new("port_holders").args(inodes)))
}

/// A port of the node's roles, or of the loopback balancer that the installer will start there.
pub struct NeededPort {
    pub number: u16,
    pub protocol: Protocol,
    pub purpose: Message,
    pub service: Service,
    /// The one address that it binds.
    pub address: Option<IpAddr>,
    /// Programs that may hold it already.
    pub held_by: Vec<String>,
    pub warn_only: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Api,
    Etcd,
    LocalBalancer,
    Other,
}

pub fn needed(node: &NodePlan) -> Fact<Vec<NeededPort>> {
    let planned = node.ports()?.iter().map(|port| NeededPort {
        number: port.number,
        protocol: port.protocol,
        purpose: Message::verbatim(&port.purpose),
        service: match () {
            () if port.is_api() => Service::Api,
            () if port.is_etcd() => Service::Etcd,
            () => Service::Other,
        },
        address: port.address,
        held_by: port.held_by.clone(),
        warn_only: port.warn_only,
    });
    let mut ports: Vec<NeededPort> = planned.collect();
    if let Some(number) = node.local_balancer_port()? {
        let health = node.settings.get(setting::LOCAL_BALANCER_HEALTH_PORT)?;
        let port = |number, purpose| NeededPort {
            number,
            protocol: Protocol::Tcp,
            purpose,
            service: Service::LocalBalancer,
            address: Some([127, 0, 0, 1].into()),
            held_by: Vec::new(),
            warn_only: false,
        };
        ports.push(port(number, msg!("the installer's loopback balancer")));
        ports.extend(health.map(|number| port(number, msg!("the loopback balancer's health check"))));
    }
    Ok(ports)
}

/// Each needed port that was taken when the node was first read, with the socket in its way.
pub fn conflicts(node: &NodePlan, readings: &Readings) -> Fact<Vec<(NeededPort, Socket)>> {
    let listening = sockets::listening(readings)?;
    let mut found: Vec<(NeededPort, Socket)> = Vec::new();
    for port in needed(node)? {
        let own_address: Option<IpAddr> = match port.service {
            Service::Api => {
                node.settings.parsed(setting::API_BIND_ADDRESS)?.filter(|address: &IpAddr| !address.is_unspecified())
            }
            Service::LocalBalancer | Service::Etcd | Service::Other => port.address,
        };
        let clashes =
            |socket: &&Socket| socket.covers(port.protocol, own_address.or(Some(socket.address)), port.number);
        let is_new = |socket: &&Socket| {
            !found.iter().any(|(_, known)| (known.protocol, known.port) == (socket.protocol, socket.port))
        };
        if let Some(socket) = listening.iter().filter(clashes).find(is_new) {
            found.push((port, *socket));
        }
    }
    Ok(found)
}

/// Whether a conflict's socket is still there at a second look, and is no stand-in of another run.
pub fn stays_taken(readings: &Readings, socket: &Socket) -> Fact<bool> {
    // grep has found the socket that a rehearsal holds as its lock.
    if readings.command("rehearsal-lock")?.code == 0 {
        return Err(Missing::new(msg!("another gapcheck run is testing this node's ports")));
    }
    match &sockets::parse_all(readings.output("sockets-again")?)?[..] {
        [] => Err(Missing::new(msg!("a second look showed no listening socket at all"))),
        later => Ok(later.iter().any(|later| later.covers(socket.protocol, Some(socket.address), socket.port))),
    }
}

#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Process(Process<'a>),
    /// On behalf of a tunnel device, such as VXLAN's.
    Kernel,
}

/// Who holds a conflict's socket. It is the kernel only if a full search found no process, and only for UDP.
pub fn holder<'a>(readings: &'a Readings, socket: &Socket) -> Fact<Holder<'a>> {
    let holds = |line: &str| line.strip_prefix(&format!("{} ", socket.inode))?.parse::<u32>().ok();
    let pids: Vec<u32> = readings.output("port-holders")?.lines().filter_map(holds).collect();
    let holders = processes::all(readings)?.into_iter().filter(|process| pids.contains(&process.pid));
    // systemd keeps a copy of the socket of a service that it activates.
    match holders.max_by_key(|process| process.pid != 1) {
        Some(process) => Ok(Holder::Process(process)),
        None if readings.root && pids.is_empty() && socket.protocol == Protocol::Udp => Ok(Holder::Kernel),
        None => Err(readings.denied(msg!(
            "cannot find the process that holds {port}/{protocol}",
            port = socket.port,
            protocol = socket.protocol
        ))),
    }
}
