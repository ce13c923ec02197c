"""The probes on each shell, awk and set of base tools that a node may have."""

import pytest

from lab import MASTER, MIRROR, Host
from recipes import SWAP_ON, await_port, daemon_json, file, firewall, haproxy, listen, pose_as, repo, touch
from shell import need

APPLETS = "sh awk cat cksum date env grep gzip head ls mkdir od readlink rm sed sleep sort stat tr uname"
# Something for each probe to find.
FAULTS = (
    SWAP_ON
    + listen(10250)
    + firewall("tcp dport 9 drop")
    + daemon_json("{")
    + touch("/etc/kubernetes/manifests/etcd.yaml")
    + "ln -s /data/kubelet /var/lib/kubelet; "
    + file("/etc/profile.d/proxy.sh", "export ftp_proxy=x no_proxy='localhost, .lab' # https_proxy=x")
    + file("/etc/systemd/system.conf", 'DefaultEnvironment="HTTPS_PROXY=http://proxy.invalid" "NO_PROXY=.lab"')
    + repo("gone", f"baseurl={MIRROR}/gone/", "skip_if_unavailable=1")
    + haproxy(["@cp@:6443"], bind="127.0.0.1:8443", mode="http")
)
EXPECTED = {
    "swap.active": ("fail", "2.0 GiB"),
    "port.free": ("fail", r"10250/tcp.*python3.*pid \d"),
    "net.firewall": ("warn", "dport 9 drop"),
    "docker.config": ("fail", "daemon.json"),
    "install.leftovers": ("fail", "etcd.yaml"),
    "disk.mounts": ("fail", "/var/lib/kubelet"),
    "net.proxy": ("warn", "/etc/systemd/system.conf"),
    "repo.reachable": ("warn", "404"),
    "repo.packages": ("pass", "without gone"),
    "lb.config": ("fail", "mode http"),
    "time.skew": ("pass", ""),
    "port.reachable": ("pass", ""),
}


def using(program, names):
    return "".join(f"ln -sf {need(program)} /usr/bin/{name}; " for name in names.split())


@pytest.mark.parametrize(
    "tools",
    [{"dash": "sh", "mawk": "awk"}, {"bash": "sh", "gawk": "awk"}, {"busybox": APPLETS}],
    ids="-".join,
)
def test_every_probe_finds_its_fault(lab, tools):
    swap_in = "".join(using(program, names) for program, names in tools.items())
    _, node = lab.boot(
        Host("cp", groups=MASTER), Host("node", FAULTS + swap_in, gapcheck_api_endpoint="127.0.0.1:8443")
    )
    before = node.picture()
    run = lab.check("--rehearsal-timeout", "2")
    for check, (status, says) in EXPECTED.items():
        run.expect("node", check, status, says)
    assert [result for result in run.results.values() if result["status"] == "error"] == []
    node.expect_unchanged(before)


def test_a_process_that_ends_as_it_is_read_does_not_cost_the_list(lab):
    # The file then opens and cannot be read, as the first bytes of a process's memory cannot.
    vanishing = pose_as("vanishing") + "mount --bind /proc/1/mem /proc/$(pgrep -x vanishing)/stat; "
    lab.boot(Host("cp", pose_as("firewalld") + vanishing + using("mawk", "awk"), MASTER))
    lab.check("--only", "net.firewall").expect("cp", "net.firewall", "warn", says="firewalld")


@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_a_udp_port_is_found_among_few_sockets_and_among_many(lab, shell):
    def holding(count):
        binds = "[s.bind(('', 4789 - n)) for n, s in reversed(list(enumerate(a)))] and time.sleep(600)"
        program = f"import socket, time; a = [socket.socket(type=2) for _ in range({count})]; {binds}"
        return f'(python3 -c "{program}" &); ' + await_port(4789) + using(shell, "sh")

    lab.boot(Host("cp", using(shell, "sh"), MASTER), Host("few", holding(3)), Host("many", holding(300)))
    run = lab.check("--only", "port.free")
    run.expect("cp", "port.free", "pass")
    for host in ("few", "many"):
        run.expect(host, "port.free", "fail", says="4789/udp.*python3")
