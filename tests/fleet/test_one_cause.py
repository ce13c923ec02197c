"""Faults that show in several places are named where they are, and what only looks like one is not named."""

from lab import MASTER, Host, masters
from recipes import DOCKER, firewall, haproxy, touch

API = ["@m1@:6443", "@m2@:6443", "@m3@:6443"]


def named_like(daemon, *namespaces):
    start = f"cp /bin/sleep /root/{daemon}; unshare --pid --fork {' '.join(namespaces)} /root/{daemon} 600 &"
    return f"({start}) >/dev/null 2>&1; until pgrep -x {daemon}; do sleep .05; done; "


def test_a_daemon_in_a_container_is_not_the_nodes(lab):
    old_install = touch("/etc/kubernetes/pki/ca.crt")
    lab.boot(
        Host("kind", named_like("kubelet", "--net") + old_install),
        Host("member", named_like("kubelet") + old_install),
        Host("nested", DOCKER + named_like("dockerd", "--net"), container_manager="docker"),
    )
    run = lab.check("--only", "install,docker.daemon")
    run.expect("kind", "install.leftovers", "fail")
    run.expect("member", "install.leftovers", "pass", says="live member")
    run.expect("nested", "docker.daemon", "pass", says="stopped")


def test_the_firewall_that_was_seen_gets_the_blame(lab):
    lab.boot(*masters(m3=firewall("ip saddr @m1@ tcp dport 2380 drop")))
    run = lab.check("--only", "port")
    run.expect("m3", "port.reachable", "fail", says="2380")
    run.expect_healthy("m1", "m2")


def test_without_a_witness_the_remedy_points_at_the_firewall(lab):
    lab.boot(Host("cp", firewall("tcp dport 6443 drop"), MASTER), "w1")
    lab.check("--only", "port").expect("w1", "port.reachable", "fail", remedy="open that of cp")


def test_an_interface_that_is_down_and_a_ban_on_forwarding(lab):
    second = "ip link add eth1 type bridge; ip addr add {} dev eth1; ".format
    lab.boot(
        Host("cp", groups=MASTER),
        Host("down", second("10.88.0.5/24"), ip="10.88.0.5"),
        Host("banned", firewall("drop", "forward")),
        Host("calico", firewall("accept", "forward") + "nft 'add chain inet lab cali-from-wl { drop; }'"),
    )
    run = lab.check("--only", "port,net")
    run.expect("down", "net.address", "fail", says="interface that is down")
    run.expect("down", "port.reachable", "skip", reason="blocked")
    run.expect("banned", "net.firewall", "fail", says="drops what pods")
    run.expect("calico", "net.firewall", "pass")
    run.expect_healthy("cp", "banned", but="net.firewall")
    lab.nodes["down"].sh("ip link del eth1; " + second("10.88.0.5/32") + "ip link set eth1 up")
    lab.check("--only", "net.address").expect("down", "net.address", "pass")
    lab.nodes["down"].sh("rm -f /usr/bin/ip /usr/sbin/ip")
    lab.check("--only", "net.address").expect("down", "net.address", "warn", reason="unverified")


def test_two_names_for_one_machine(lab):
    lab.boot(Host("cp", groups=MASTER), "w1", Host("again", ansible_host="@w1@"))
    run = lab.check("--only", "host.unique,port")
    for name in ("w1", "again"):
        run.expect(name, "host.unique", "fail", says="share the login address", remedy="one inventory name")
        run.expect_healthy(name, but="host.unique")


def test_a_placeholder_is_named_once_for_all_nodes(lab):
    lab.vars.update(registry_host="CHANGEME:5000", gapcheck_nfs="your-server:/data")
    lab.boot(Host("cp", groups=MASTER))
    run = lab.check("--only", "inventory,registry,nfs.export")
    run.expect("(control)", "inventory.roles", "fail", says="CHANGEME.*your-server|your-server.*CHANGEME")
    run.expect_healthy("cp", but="inventory.roles")
    lab.check("--only", "registry").expect("cp", "registry.reachable", "fail")


def test_what_a_balancer_lacks_or_has_too_much_of(lab):
    lab.vars["loadbalancer_apiserver"] = {"address": "@lb@", "port": 6443}
    no_backend = haproxy(API, start=False) + "sed -i /default_backend/d /etc/haproxy/haproxy.cfg"
    lab.boot(*masters(), Host("lb", no_backend, "haproxy"))
    run = lab.check("--only", "lb")
    run.expect("lb", "lb.config", "fail", says="not running.*names no backend$|not running.*names no backend ")
    lab.nodes["lb"].sh(lab.expand(haproxy(API, start=False)))
    run = lab.check("--only", "lb")
    run.expect("m1", "lb.reachable", "fail", says="refused")
    run.expect("m1", "lb.backends", "skip", reason="blocked")
    lab.nodes["lb"].sh(lab.expand(haproxy([*API, "@lb@:7443"], check="")))
    lab.check("--only", "lb.config").expect("lb", "lb.config", "warn", says="also forwards to s3")


def test_a_run_that_judges_nothing_says_so(lab):
    lab.boot("w1")
    assert "nothing was judged" in lab.check("--only", "cluster").output
