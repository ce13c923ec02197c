//! `port.free`

use std::net::SocketAddr;

use crate::checks::{Check, Judge, Need, Node};
use crate::facts::haproxy;
use crate::facts::port::{self, Holder, NeededPort, Service};
use crate::facts::system::processes;
use crate::facts::system::sockets::Socket;
use crate::model::{Fact, Finding, Findings, Id, Message, Protocol, causes, msg};
use crate::plan::{role, setting};

causes!(PortTaken, PortAssignedTwice);

pub const CHECK: Check = Check {
    id: Id::PortFree,
    title: "The ports of the node's roles are free",
    doc: "\
## What it checks
Fails when another program holds a port that the node's roles or its network plugin will listen on, or the port of a
loopback balancer that the installer will start there. It names the port and the process. On a live member of a
cluster, the cluster's own programs are no fault, and a holder that cannot be found is an error. Also fails when the
inventory gives two of the node's services one port. A port that only serves metrics warns.

## Why it matters
kubeadm stops with \"Port 6443 is in use\"; other installers start the service, which then crashes in a loop. The usual
holders are HAProxy on a control plane and the remains of an earlier attempt.

## How to fix
Stop and disable the named service, or move it to another port.",
    roles: role::ANY,
    needs: &[Need::Fact(&port::PROBE), Need::Fact(&haproxy::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

/// Beginnings of the names of what a cluster runs, as the kernel shortens them.
const CLUSTER_PROGRAMS: [&str; 21] = [
    "k0s",
    "konnectivity",
    "containerd",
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
    "node-cache",
    "node_exporter",
    "speaker",
    "metrics-server",
];

fn judge(node: &Node) -> Fact<Findings> {
    let needed = port::needed(node.plan)?;
    if needed.is_empty() {
        return Ok(Finding::not_applicable(msg!("the node's roles have no ports")).into());
    }
    let conflicts = port::conflicts(node.plan, node.readings)?;
    let mut found: Findings = conflicts.iter().map(|(port, socket)| judge_conflict(node, port, socket)).collect();
    // A balancer that shares its port with the API server is `lb.endpoint`'s finding.
    found.add((!node.plan.has(role::BALANCER)).then(|| assigned_twice(&needed)));
    Ok(found.or_pass(msg!("free: {ports}", ports = Message::some_of(needed.iter().map(label), 20))))
}

fn assigned_twice(needed: &[NeededPort]) -> Findings {
    let clash = |(position, port): (usize, &NeededPort)| {
        let first = needed[..position].iter().find(|first| {
            let services = [first.service, port.service];
            let binds_apart = services == [Service::Api, Service::LocalBalancer]
                || first.address.zip(port.address).is_some_and(|(one, other)| one != other);
            (first.number, first.protocol) == (port.number, port.protocol) && !binds_apart
        })?;
        let message = msg!(
            "{port} is the port of both {one} and {other}",
            port = label(port),
            one = first.purpose,
            other = port.purpose
        );
        let remedy = msg!("# Give one of them another port in the inventory.");
        Some(Finding::fail(Cause::PortAssignedTwice, message, remedy).about(label(port)))
    };
    needed.iter().enumerate().map(clash).collect()
}

fn label(port: &NeededPort) -> String {
    format!("{}/{}", port.number, port.protocol)
}

/// `None` when the socket has gone since it was first seen.
fn judge_conflict(node: &Node, port: &NeededPort, socket: &Socket) -> Fact<Option<Finding>> {
    if !port::stays_taken(node.readings, socket)? {
        return Ok(None);
    }
    let what = msg!("{port} ({purpose})", port = label(port), purpose = port.purpose);
    let address = SocketAddr::new(socket.address, socket.port);
    let holder = port::holder(node.readings, socket);
    let (name, evidence) = match &holder {
        Ok(Holder::Process(process)) => {
            (Message::verbatim(process.name), vec![msg!("pid {pid} listens on {address}", pid = process.pid, address)])
        }
        Ok(Holder::Kernel) => (msg!("the kernel"), vec![msg!("listens on {address}", address)]),
        Err(missing) => (
            if node.readings.root { msg!("an unknown process") } else { msg!("another user's process") },
            vec![msg!("listens on {address}", address), missing.message.clone()],
        ),
    };
    if is_the_clusters_own(node, port, &holder)? {
        return Ok(Some(Finding::pass(msg!("{what} is the cluster's own ({name})", what, name))));
    }
    let (flag, number) = (if port.protocol == Protocol::Udp { "u" } else { "t" }, port.number);
    let remedy = match holder {
        Ok(Holder::Process(process)) if process.name.starts_with("haproxy") && port.service == Service::Api => msg!(
            "# HAProxy and the API server cannot share {number}: bind HAProxy to another port, such as 8443, and name that in the endpoint",
            number
        ),
        Ok(Holder::Kernel) => msg!(
            "# A tunnel device most likely holds it. Find it and, if an earlier cluster left it: ip link delete NAME\nip -details link show"
        ),
        _ => msg!(
            "# Find the service that owns the process, with systemctl status PID\n\
             # If nothing needs it: systemctl disable --now SERVICE\n\
             {command}",
            command = format!("ss -l{flag}np sport = :{number}")
        ),
    };
    let message = msg!("port {what} is taken by {name}", what, name);
    let failure = Finding::fail(Cause::PortTaken, message, remedy).about(label(port)).evidence(evidence);
    Ok(Some(failure.fails_only_if(!port.warn_only)))
}

/// The holder need be known only where it could be the cluster's: on a live member, or beside the installer's balancer.
fn is_the_clusters_own(node: &Node, port: &NeededPort, holder: &Fact<Holder>) -> Fact<bool> {
    if matches!(holder, Ok(Holder::Process(process)) if port.held_by.iter().any(|name| name == process.name)) {
        return Ok(true);
    }
    let is_foreign = processes::foreign_daemon(node.settings, node.readings)?.is_some();
    let is_live = !is_foreign && !processes::cluster_daemons(node.readings)?.is_empty();
    let is_local_balancer = port.service == Service::LocalBalancer;
    let could_be = is_live || (is_local_balancer && runs_installers_haproxy(node)?);
    if !could_be {
        return Ok(false);
    }
    let Holder::Process(process) = holder.clone()? else { return Ok(is_live) };
    let name = process.name;
    let is_balancer = is_local_balancer && (name.starts_with("haproxy") || name == "nginx" || name == "kube-lb");
    let is_cluster_program = CLUSTER_PROGRAMS.iter().any(|start| name.starts_with(start));
    // What a profile adds, such as TOS's ZooKeeper, runs in pods on the host's network.
    let is_service_of_the_cluster =
        !matches!(port.service, Service::Api | Service::Etcd) && matches!(name, "java" | "registry");
    let is_ingress = port.service == Service::Other && (name.starts_with("nginx") || name == "traefik");
    Ok(is_balancer || (is_live && (is_cluster_program || is_service_of_the_cluster || is_ingress)))
}

/// The stock path is anybody's; another one marks the balancer that this installer started on an earlier run.
fn runs_installers_haproxy(node: &Node) -> Fact<bool> {
    let own = node.settings.get(setting::HAPROXY_CONFIG)?.filter(|path| !path.starts_with("/etc/haproxy/"));
    let Some(own) = own else { return Ok(false) };
    let has_it = |&pid: &u32| haproxy::config_paths(node.readings, pid).is_ok_and(|paths| paths.contains(&own));
    Ok(haproxy::instances(node.readings)?.iter().any(has_it))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing;
    use crate::checks::testing::expect;
    use crate::facts::{Reading, Readings};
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
    fn a_holder_that_was_not_found_is_not_the_kernel() {
        for (code, found) in [(Reading::TIMED_OUT, ""), (1, ""), (0, ""), (0, "77 999\n")] {
            let judge = |processes| {
                testing::judge(&CHECK, json!({}), holding("00000000:192B", processes).with("port-holders", code, found))
            };
            assert!(judge("51 1 S kubelet\n").is_err(), "{code} {found}");
            expect(judge(""), Status::Fail, "taken by an unknown process");
        }
    }

    #[test]
    fn the_kernel_holds_a_tunnels_port_only_if_the_search_was_complete() {
        let judge = |processes, code, root| {
            let vxlan = "udp 00000000:12B5 77\n";
            let readings = holding("", processes).with("sockets", 0, vxlan).with("sockets-again", 0, vxlan);
            let readings = Readings { root, ..readings.with("port-holders", code, "") };
            testing::judge(&CHECK, json!({"calico_backend": "vxlan"}), readings)
        };
        expect(judge("51 1 S kubelet\n", 0, true), Status::Pass, "own (the kernel)");
        expect(judge("", 0, true), Status::Fail, "taken by the kernel");
        assert!(judge("51 1 S kubelet\n", Reading::TIMED_OUT, true).is_err());
        assert_eq!(judge("51 1 S kubelet\n", 0, false).unwrap_err().blocker, Some(Id::SudoNoprompt));
    }

    #[test]
    fn different_bind_addresses_do_not_clash() {
        let readings = holding("0900000A:192B", "50 1 S haproxy\n");
        expect(testing::judge(&CHECK, json!({"api_bind_address": "10.0.0.1"}), readings), Status::Pass, "free");
    }

    #[test]
    fn another_runs_stand_in_is_no_busy_port() {
        let readings = holding("00000000:192B", "50 1 S python3\n").with("rehearsal-lock", 0, "1\n");
        assert!(
            testing::judge(&CHECK, json!({}), readings).unwrap_err().message.english().contains("another gapcheck")
        );
    }

    #[test]
    fn two_services_cannot_have_one_port() {
        let with_api_on = |port: u16| testing::judge(&CHECK, json!({"api_port": port}), holding("00000000:0016", ""));
        expect(with_api_on(10250), Status::Fail, "10250/tcp is the port of both API server and kubelet");
        expect(with_api_on(8443), Status::Pass, "8443/tcp");
    }

    #[test]
    fn calico_needs_its_health_port_and_kube_proxy_does_without_its_metrics() {
        let taken = |socket, settings| testing::judge(&CHECK, settings, holding(socket, "50 1 S agent\n"));
        expect(taken("00000000:238B", json!({})), Status::Fail, "9099/tcp (Calico health)");
        expect(taken("00000000:238B", json!({"network_plugin": "flannel"})), Status::Pass, "free");
        expect(taken("00000000:2809", json!({})), Status::Warn, "10249/tcp");
    }
}
