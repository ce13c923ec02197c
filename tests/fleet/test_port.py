"""port.*, net.mtu and net.firewall, and through them the rehearsal."""

import json

import pytest

from lab import BINARY, GATEWAY, MASTER, Host, masters
from recipes import ONLY_PYTHON2, STOP_SSHD, await_port, file, firewall, haproxy, listen, pose_as, slowed
from services import cluster

ONLY = ("--only", "ssh,port,net.mtu,net.firewall")


def test_taken_ports_are_named_with_their_holders(lab):
    udp = "(python3 -c 'import socket,time; s=socket.socket(type=2); s.bind((\"\",4789)); time.sleep(600)' &); "
    lab.boot(
        Host("m1", listen(6443), MASTER),
        Host("ipv6", listen(10250, "::")),
        Host("loopback", listen(10248, "127.0.0.1")),
        Host("udp", udp + await_port(4789)),
        Host("proxy-port", listen(6443)),
        Host("no-proxy", listen(6443), loadbalancer_apiserver_localhost=False),
        Host("other-role", listen(2379)),
        Host("other-protocol", listen(4789)),
    )
    run = lab.check(*ONLY)
    run.expect("m1", "port.free", "fail", says="6443/tcp.*python3.*pid")
    run.expect("ipv6", "port.free", "fail", says="10250")
    run.expect("loopback", "port.free", "fail", says="10248")
    run.expect("udp", "port.free", "fail", says="4789/udp")
    run.expect("proxy-port", "port.free", "fail", says="loopback balancer")
    run.expect_healthy("no-proxy", "other-role", "other-protocol")
    run.expect("udp", "port.reachable", "warn", reason="unverified")
    run.expect_healthy(*(set(lab.nodes) - {"udp"}), but="port.free")
    run.expect("m1", "port.reachable", "pass")


@pytest.mark.slow
def test_each_rule_is_charged_to_its_own_node(lab):
    lab.boot(
        *masters(m2=pose_as("firewalld") + firewall("tcp dport 2380 reject with icmp type host-prohibited")),
        Host("reset", firewall("tcp dport 10250 reject with tcp reset")),
        Host("outbound", firewall("tcp dport 6443 drop", "output")),
        Host("vxlan", "iptables -A INPUT -p udp --dport 4789 -j DROP"),
        Host("no-ping", firewall("icmp type echo-request drop")),
        Host("one-way-udp", firewall("udp dport != 4789 drop")),
        "clean",
    )
    run = lab.check(*ONLY)
    run.expect("m2", "port.reachable", "fail", says="2380/tcp.*m1.*firewalld", remedy="--add-port=2380/tcp")
    run.expect("reset", "port.reachable", "fail", says="10250.*refused.*nftables")
    run.expect("outbound", "port.reachable", "fail", says="cannot reach 6443")
    run.expect("vxlan", "port.reachable", "fail", says="4789/udp", remedy="iptables -I INPUT -p udp")
    run.expect("no-ping", "net.firewall", "warn", says="echo-request")
    run.expect("clean", "net.firewall", "pass")
    for host in ("m1", "m3", "no-ping", "one-way-udp", "clean"):
        run.expect(host, "port.reachable", "pass")

    lab.vars |= {"calico_ipip_mode": "Always"}
    lab.nodes["clean"].sh(firewall("tcp dport 179 drop"))
    run = lab.check(*ONLY, "--forks", "2")
    run.expect("clean", "port.reachable", "fail", says="179/tcp .Calico BGP")
    run.expect("vxlan", "port.reachable", "pass")


def test_lost_full_size_packets(lab):
    lab.boot(*masters(), Host("filtered", firewall("meta length gt 1400 drop")), "narrow", "clean", "cleaner")
    # The login must get through, so only traffic between the nodes is limited.
    lab.nodes["filtered"].sh(f"nft insert rule inet lab input ip saddr {GATEWAY} accept")
    lab.nodes["narrow"].sh("ip link set eth0 mtu 1300")
    run = lab.check(*ONLY)
    run.expect("filtered", "net.mtu", "fail", says="1500 bytes")
    run.expect("narrow", "net.mtu", "fail")
    run.expect_healthy("m1", "m2", "m3", "clean", "cleaner")
    run.expect_healthy(but="net.mtu")


def test_what_was_not_rehearsed_never_passes(lab):
    lab.boot(*masters(m3=firewall("tcp dport 6443 drop")), "w1", "w2")
    run = lab.check(*ONLY, "--no-rehearsal")
    run.expect("m3", "port.reachable", "fail", says="6443")
    run.expect_healthy(but="port.reachable net.mtu")
    for host in ("m1", "m2", "w1", "w2"):
        run.expect(host, "net.mtu", "warn", reason="unverified")
        run.expect(host, "port.reachable", "warn", reason="unverified")

    logins = lab.nodes["m1"].path("/run/sshd.log").read_text()
    run = lab.check(*ONLY, "--limit", "w1")
    run.expect("w1", "port.reachable", "warn", says="--limit", reason="unverified")
    assert lab.nodes["m1"].path("/run/sshd.log").read_text() == logins

    lab.nodes["m3"].sh(STOP_SSHD)
    run = lab.check(*ONLY)
    run.expect("m3", "port.reachable", "skip", reason="blocked")
    run.expect("w1", "port.reachable", "pass")


def test_a_lone_node_and_an_ipv6_fleet(lab):
    lab.boot(Host("m1", groups=MASTER))
    run = lab.check(*ONLY)
    run.expect("m1", "port.reachable", "pass")
    run.expect("m1", "net.mtu", "skip")
    lab.boot("w1", "w2")
    for number, (name, node) in enumerate(lab.nodes.items(), 1):
        node.sh(f"ip addr add fd00::{number}/64 dev eth0 nodad")
        lab.hosts[name].vars["ip"] = f"fd00::{number}"
    lab.nodes["w2"].sh(firewall("meta nfproto ipv6 tcp dport 10250 drop"))
    run = lab.check(*ONLY)
    run.expect("w1", "port.reachable", "pass")
    run.expect("w2", "port.reachable", "fail", says="fd00::3")


def test_no_stand_in_opens_near_a_live_cluster(lab):
    # Counts every connection that this node accepts on the API and etcd ports.
    watch = firewall("tcp sport { 6443, 2379, 2380 } tcp flags == 'syn|ack' counter", "output")
    member = file("/etc/kubernetes/kubelet.conf") + firewall("tcp sport 10250 tcp flags == 'syn|ack' counter", "output")
    lab.boot(Host("m1", watch, MASTER), Host("m2", watch, MASTER), Host("member", member), "w1")

    def accepted(name):
        return "packets 0 " not in lab.nodes[name].sh("nft list ruleset").stdout

    run = lab.check("--only", "port,lb")
    run.expect("m1", "port.reachable", "warn", says="live cluster.*kubelet.conf", reason="unverified")
    assert not any(map(accepted, ("m1", "m2", "member")))

    lab.nodes["member"].sh("rm /etc/kubernetes/kubelet.conf")
    cluster(lab)
    run = lab.check("--only", "port,lb", "-e", f"gapcheck_api_endpoint={GATEWAY}:6443")
    run.expect("w1", "lb.reachable", "pass", says="API server answers")
    run.expect("m1", "lb.backends", "skip")
    assert not any(map(accepted, ("m1", "m2")))

    lab.check("--only", "port").expect("m1", "port.reachable", "pass")
    assert accepted("m1")


def test_many_waves_under_a_low_descriptor_limit(lab):
    lab.boot(*masters(), *(f"w{n}" for n in range(7)), Host("bad", firewall("tcp dport 10250 drop")))
    lab.write_inventory()
    command = "ulimit -n {}; exec {} check -i hosts.ini --only port --json -"
    narrow = lab.control(["bash", "-c", command.format(64, BINARY)])
    assert "ulimit -n" in narrow.stdout
    assert "1 of 11 nodes not ready" in narrow.stdout and narrow.stdout.count('"status": "pass"') == 21
    hopeless = lab.control(["bash", "-c", command.format(40, BINARY)])
    assert hopeless.returncode == 2 and "limit on open files is 40" in hopeless.stdout


def test_the_listener_runs_on_python_2(lab, python2):
    lab.vars["loadbalancer_apiserver"] = {"address": "@lb@", "port": 6443}
    servers = ["@m1@:6443", "@m2@:6443", "@m3@:6443"]
    lab.boot(
        *masters(m1=ONLY_PYTHON2, m2=ONLY_PYTHON2),
        Host("w1", ONLY_PYTHON2),
        Host("w2", ONLY_PYTHON2 + firewall("udp dport 4789 drop")),
        Host("lb", haproxy(servers, "option httpchk GET /healthz", check="check check-ssl verify none"), "haproxy"),
    )
    run = lab.check("--only", "port,lb,net.mtu")
    run.expect("w2", "port.reachable", "fail", says="4789")
    for check in ("port.reachable", "net.mtu", "lb.reachable", "lb.backends"):
        run.expect("m1", check, "pass")
    run.expect_healthy("m1", "m2", "m3", "w1", "lb")


def test_a_node_with_no_working_path_does_not_pass(lab):
    lab.boot(Host("m1", groups=MASTER), Host("w1", firewall("ip daddr @m1@ meta l4proto udp drop", "output")))
    (lab.home / "udp-only.yaml").write_text(
        "format: 1\nports:\n  api: null\n  kubelet: null\n  calico-vxlan: {roles: [control-plane], from: [worker]}\n"
    )
    run = lab.check("--only", "port.reachable", "--profile", "udp-only.yaml")
    run.expect("w1", "port.reachable", "fail", says="4789")
    run.expect("m1", "port.reachable", "warn", reason="unverified")


def test_rules_that_cannot_be_listed_are_no_pass(lab):
    def nft_says(words):
        return file("/usr/sbin/nft", "#!/bin/sh", f"echo '{words}' >&2; exit 1")

    lab.boot(
        Host("broken", nft_says("Error: unknown expression"), MASTER),
        Host("no-nf-tables", nft_says("Unable to initialize Netlink socket: Protocol not supported")),
    )
    run = lab.check("--only", "net.firewall")
    run.expect("broken", "net.firewall", "error", says="unknown expression")
    run.expect("no-nf-tables", "net.firewall", "pass")


def test_a_search_for_the_holder_that_hangs_clears_no_stranger(lab):
    hang = file("/usr/local/sbin/ls", "#!/bin/sh", 'case $* in */fd/*) sleep 60 ;; esac; exec /bin/ls "$@"')
    hang += "chmod +x /usr/local/sbin/ls; "
    lab.boot(Host("member", listen(6443) + pose_as("kubelet") + hang, MASTER), Host("new", listen(10250) + hang))
    run = lab.check("--only", "port.free")
    run.expect("member", "port.free", "error", says="timed out")
    run.expect("new", "port.free", "fail", says="10250.*unknown process")


def test_a_second_role_adds_only_the_paths_of_its_own_ports(lab):
    lab.boot(Host("m1", groups=MASTER), *(f"w{n}" for n in range(6)))

    def paths(*options):
        assert lab.check("--only", "port.reachable", "--strict", "--save-facts", "facts.json", *options).code == 0
        return json.loads((lab.home / "facts.json").read_text())["rehearsal"]["paths"]

    plain = paths()
    role = "format: 1\nroles:\n  storage: [kube_node]\nports:\n  store: {port: 6800, purpose: disks, roles: [storage]"
    (lab.home / "roles.yaml").write_text(role + "}\n")
    assert len(paths("--profile", "roles.yaml")) == len(plain)
    (lab.home / "roles.yaml").write_text(role + ", from: [storage]}\n")
    assert len({path["to"] for path in paths("--profile", "roles.yaml") if path["port"] == 6800}) >= 6


def test_the_round_trip_between_etcds_members(lab):
    lab.boot(*masters(m3=slowed("connect", 120)))
    lab.hosts["m1"].vars["etcd_heartbeat_interval"] = 1000
    run = lab.check("--only", "port,net.latency")
    run.expect("m1", "net.latency", "pass", says=r"takes \d+ ms")
    run.expect("m3", "net.latency", "warn", says="heartbeat of 100 ms", remedy="etcd_heartbeat_interval")
