use std::net::IpAddr;

use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::sockets::Socket;
use crate::facts::system::{processes, sockets};
use crate::facts::{Call, Probe, ProbeContext, Readings, haproxy};
use crate::model::{Fact, Id, Missing, Protocol};
use crate::plan::{NodePlan, Port, role, setting};
use crate::util::humanize::some_of;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::PortFree,
    title: "The ports of the node's roles are free",
    doc: "\
## What it checks
Fails when another program holds a port that the node's roles or its network plugin will listen on, or the port of a
loopback balancer that the installer will start there. It names the port and the process. On a live member of a
cluster, the cluster's own programs are no fault.

## Why it matters
kubeadm stops with \"Port 6443 is in use\"; other installers start the service, which then crashes in a loop. The usual
holders are HAProxy on a control plane and the remains of an earlier attempt.

## How to fix
Stop and disable the named service, or move it to another port.",
    roles: role::ANY,
    needs: &[Need::Fact(&PROBE), Need::Fact(&crate::facts::haproxy::PROBE)],
    causes: &[],
    judge: Judge::Node(&judge),
};

static PROBE: Probe = Probe::new("port", include_str!("../../../checks/probes/port.sh"), calls);

const LOCAL_BALANCER: &str = "local-balancer";
/// Beginnings of the names of what a cluster runs, as the kernel shortens them.
const CLUSTER_PROGRAMS: [&str; 14] = [
    "kube",
    "hyperkube",
    "etcd",
    "k3s",
    "rke2",
    "calico",
    "bird",
    "flannel",
    "cilium",
    "weave",
    "ovs",
    "ovn",
    "docker-proxy",
    "l4lb",
];

fn needed_ports(node: &NodePlan) -> Fact<Vec<Port>> {
    let mut ports = node.ports()?.to_vec();
    if let Some(number) = node.local_balancer_port()? {
        let health = node.settings.get(setting::LOCAL_BALANCER_HEALTH_PORT)?;
        let port = |number, purpose: &str| Port {
            name: LOCAL_BALANCER.into(),
            number,
            protocol: Protocol::Tcp,
            purpose: purpose.into(),
            from: Vec::new(),
        };
        ports.push(port(number, "the installer's loopback balancer"));
        ports.extend(health.map(|number| port(number, "the loopback balancer's health check")));
    }
    Ok(ports)
}

fn conflicts(node: &NodePlan, readings: &Readings) -> Fact<Vec<(Port, Socket)>> {
    let listening = sockets::listening(readings)?;
    let mut found: Vec<(Port, Socket)> = Vec::new();
    for port in needed_ports(node)? {
        let own_address: Option<IpAddr> = match port.name.as_str() {
            LOCAL_BALANCER => Some([127, 0, 0, 1].into()),
            _ if port.is_api() => {
                node.settings.parsed(setting::API_BIND_ADDRESS)?.filter(|address: &IpAddr| !address.is_unspecified())
            }
            _ => None,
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

fn calls(context: &ProbeContext) -> Vec<Call> {
    let taken = conflicts(context.node, context.readings).unwrap_or_default();
    (!taken.is_empty())
        .then(|| Call::new("port_holders").args(taken.iter().map(|(_, socket)| socket.inode)))
        .into_iter()
        .collect()
}

fn judge(node: &Node) -> Fact<Verdict> {
    let needed = needed_ports(node.plan)?;
    if needed.is_empty() {
        return Ok(Verdict::not_applicable("the node's roles have no ports"));
    }
    let mut verdicts = Vec::new();
    for (port, socket) in conflicts(node.plan, node.readings)? {
        verdicts.extend(judge_conflict(node, &port, &socket)?);
    }
    let all_free = || {
        Verdict::pass(format!(
            "free: {}",
            some_of(needed.iter().map(|port| format!("{}/{}", port.number, port.protocol)), 20)
        ))
    };
    Ok(Verdict::combine(verdicts).unwrap_or_else(all_free))
}

/// `None` when the socket has gone since it was first seen.
fn judge_conflict(node: &Node, port: &Port, socket: &Socket) -> Fact<Option<Verdict>> {
    let readings = node.readings;
    if readings.command("rehearsal-lock")?.code == 0 {
        return Err(Missing::because("another gapcheck run is rehearsing on this node"));
    }
    if !sockets::parse_all(readings.output("sockets-again")?)?
        .iter()
        .any(|later| later.covers(socket.protocol, Some(socket.address), socket.port))
    {
        return Ok(None);
    }
    let holds = |line: &str| line.strip_prefix(&format!("{} ", socket.inode))?.parse::<u32>().ok();
    let pids: Vec<u32> = readings.output("port-holders").unwrap_or("").lines().filter_map(holds).collect();
    let holder = processes::all(readings)
        .unwrap_or_default()
        .into_iter()
        .filter(|process| pids.contains(&process.pid))
        .max_by_key(|process| process.pid != 1);
    let name =
        holder.map_or(if readings.root { "the kernel" } else { "another user's process" }, |process| process.name);
    let what = format!("{}/{} ({})", port.number, port.protocol, port.purpose);
    if is_the_clusters_own(node, port, holder.map(|process| process.name))? {
        return Ok(Some(Verdict::pass(format!("{what} is the cluster's own ({name})"))));
    }
    let (flag, number) = (if port.protocol == Protocol::Udp { "u" } else { "t" }, port.number);
    let remedy = match holder {
        Some(process) if process.name.starts_with("haproxy") && port.is_api() => {
            format!("# HAProxy and the API server cannot share {number}: bind HAProxy to another port, such as 8443, and name that in the endpoint")
        }
        None if readings.root => "# A tunnel device of an earlier cluster holds it; find it, then: ip link delete NAME\nip -details link show".into(),
        _ => format!("# Find the service that owns the process, then stop and disable it\nss -l{flag}np sport = :{number}"),
    };
    let pid = holder.map(|process| format!("pid {} ", process.pid)).unwrap_or_default();
    let evidence = format!("{pid}listens on {}", std::net::SocketAddr::new(socket.address, socket.port));
    Ok(Some(Verdict::fail(format!("port {what} is taken by {name}"), remedy).evidence([evidence])))
}

fn is_the_clusters_own(node: &Node, port: &Port, holder: Option<&str>) -> Fact<bool> {
    let is_live = !processes::cluster_daemons(node.readings)?.is_empty();
    let Some(holder) = holder else { return Ok(is_live) };
    let is_balancer =
        port.name == LOCAL_BALANCER && (holder.starts_with("haproxy") || holder == "nginx" || holder == "kube-lb");
    // The stock path is anybody's; another one marks the balancer that this installer started on an earlier run.
    let own_config = node.settings.get(setting::HAPROXY_CONFIG)?.filter(|path| !path.starts_with("/etc/haproxy/"));
    let has_own_config = |&pid: &u32| {
        let arguments = processes::command_line(node.readings, pid).unwrap_or_default();
        own_config.as_deref().is_some_and(|path| arguments.contains(&path))
    };
    let runs_own_config = || haproxy::instances(node.readings).is_ok_and(|pids| pids.iter().any(has_own_config));
    let is_cluster_program = CLUSTER_PROGRAMS.iter().any(|start| holder.starts_with(start));
    // What a profile adds, such as TOS's ZooKeeper, runs in pods on the host's network.
    let is_service_of_the_cluster = !port.is_api() && !port.is_etcd() && matches!(holder, "java" | "registry");
    Ok((is_live && (is_cluster_program || is_balancer || is_service_of_the_cluster))
        || (is_balancer && runs_own_config()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing;
    use crate::checks::testing::expect;
    use crate::model::Status;

    fn holding(socket: &str, processes: &str) -> Readings {
        let sockets = format!("tcp {socket} 77\n");
        Readings::as_root()
            .with("sockets", 0, &sockets)
            .with("sockets-again", 0, &sockets)
            .with("rehearsal-lock", 1, "0\n")
            .with("port-holders", 0, "77 50\n")
            .with("processes", 0, &format!("1 0 S systemd\n{processes}"))
    }

    #[test]
    fn names_the_port_and_its_holder() {
        let verdict = testing::judge(&CHECK, json!({}), holding("00000000:192B", "50 1 S haproxy\n"));
        expect(verdict, Status::Fail, "port 6443/tcp (API server) is taken by haproxy");
        expect(testing::judge(&CHECK, json!({}), holding("00000000:0016", "50 1 S sshd\n")), Status::Pass, "6443/tcp");
    }

    #[test]
    fn a_live_member_owns_its_ports_but_not_a_strangers() {
        expect(
            testing::judge(&CHECK, json!({}), holding("00000000:192B", "50 1 S kube-apiserver\n")),
            Status::Pass,
            "own",
        );
        expect(
            testing::judge(&CHECK, json!({}), holding("00000000:192B", "50 1 S nginx\n51 1 S kubelet\n")),
            Status::Fail,
            "nginx",
        );
    }

    #[test]
    fn different_bind_addresses_do_not_clash() {
        let readings = holding("0900000A:192B", "50 1 S haproxy\n");
        expect(testing::judge(&CHECK, json!({"api_bind_address": "10.0.0.1"}), readings), Status::Pass, "free");
    }

    #[test]
    fn another_runs_stand_in_is_no_busy_port() {
        let readings = holding("00000000:192B", "50 1 S python3\n").with("rehearsal-lock", 0, "1\n");
        assert!(testing::judge(&CHECK, json!({}), readings).unwrap_err().why.contains("another gapcheck"));
    }
}
