"""net.firewall and net.iptables, on real rules."""

from lab import MASTER, Host
from recipes import APT_NODE, file, firewall

PODS = "10.233.64.0/18"
POD = "10.233.64.2"
ONLY_SSH = """
iptables -A INPUT -i lo -j ACCEPT
iptables -A INPUT -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT
iptables -A INPUT -p tcp --dport 22 -j ACCEPT
iptables -P INPUT DROP
"""
# A pod as a bridge plugin makes it, which dials a listener on the node's API port.
POD_DIALS = f"""
ip netns add pod; ip link add cni0 type veth peer eth0 netns pod
ip address add 10.233.64.1/24 dev cni0; ip link set cni0 up
ip -n pod address add {POD}/24 dev eth0; ip -n pod link set eth0 up
python3 - <<'END'
import socket, subprocess
server = socket.create_server(("", 6443))
dial = "import socket; socket.create_connection(('10.233.64.1', 6443), 2)"
exit(subprocess.call(["nsenter", "--net=/run/netns/pod", "python3", "-c", dial]))
END
"""


def test_a_firewall_fails_only_where_a_pod_really_cannot_connect(lab):
    rules = {
        "only-ssh": (ONLY_SSH, "fail"),
        "nodes-only": (ONLY_SSH + "iptables -A INPUT -s 10.77.0.0/16 -j ACCEPT", "fail"),
        "api-open": (ONLY_SSH + "iptables -A INPUT -p tcp --dport 6443 -j ACCEPT", "warn"),
        "pods-trusted": (ONLY_SSH + f"iptables -A INPUT -s {PODS} -j ACCEPT", "warn"),
        "nft": (firewall("ct state new tcp dport != 22 reject"), "fail"),
        "nft-other-port": (firewall("tcp dport 23 reject"), "warn"),
    }
    lab.vars["kube_network_plugin"] = "flannel"
    lab.boot(*(Host(name, setup, MASTER) for name, (setup, _) in rules.items()))
    run = lab.check("--only", "net.firewall")
    for name, (_, status) in rules.items():
        run.expect(name, "net.firewall", status)
        assert (lab.nodes[name].sh(POD_DIALS, check=False).returncode == 0) == (status == "warn"), name

    lab.nodes["only-ssh"].sh(run.expect("only-ssh", "net.firewall", "fail", says="pods")["remedy"])
    run = lab.check("--only", "net.firewall", "-e", "kube_network_plugin=calico")
    run.expect("nodes-only", "net.firewall", "warn")
    run.expect("nft", "net.firewall", "fail")
    lab.check("--only", "net.firewall").expect("only-ssh", "net.firewall", "warn")


def test_a_drop_counts_in_a_chain_that_input_jumps_to(lab):
    site = "iptables -N site; iptables -A site -p tcp --dport 23 -j DROP; "
    nft = "nft add table inet lab; nft add chain inet lab site; nft add rule inet lab site tcp dport 23 drop; "
    lab.boot(
        Host("iptables", site + "iptables -A INPUT -j site"),
        Host("nft", nft + firewall("jump site")),
        Host("forwarded", site + "iptables -A FORWARD -j site"),
    )
    run = lab.check("--only", "net.firewall")
    run.expect("iptables", "net.firewall", "warn", says=r"active \(iptables")
    run.expect("nft", "net.firewall", "warn", says="input: site: tcp dport 23 drop")
    run.expect("forwarded", "net.firewall", "pass")


def test_iptables(lab):
    accept = "{} -A INPUT -p tcp --dport 80 -j ACCEPT; ".format
    legacy = lab.boot(
        Host("legacy"),
        Host("one-back-end", accept("iptables-nft")),
        Host("missing", "rm /usr/sbin/iptables"),
        Host("brought", "rm /usr/sbin/iptables", gapcheck_packages=["iptables"]),
    )[0]
    has_legacy = legacy.path("/proc/1/net/ip_tables_names").exists()
    if has_legacy:
        legacy.sh(accept("iptables-nft") + accept("iptables-legacy"))
    run = lab.check("--only", "net.iptables")
    run.expect("one-back-end", "net.iptables", "pass")
    run.expect("missing", "net.iptables", "warn", says="hostPort", remedy="install -y iptables")
    run.expect("brought", "net.iptables", "pass", says="will install")
    run.expect("legacy", "net.iptables", "warn" if has_legacy else "pass")


def test_an_iptables_that_cannot_find_its_own_rules_matters_to_k3s(lab):
    def installed(version):
        fields = "Package: iptables", "Status: install ok installed", "Architecture: all", f"Version: {version}"
        return APT_NODE + file("/var/lib/dpkg/status", *fields, "Maintainer: none", "Description: rules")

    legacy = "ln -sf xtables-legacy-multi /usr/sbin/iptables"
    lab.boot(
        Host("faulty", installed("1.8.4-3ubuntu2"), "kube_node k3s_cluster"),
        Host("mended", installed("1.8.7-1"), "kube_node k3s_cluster"),
        Host("legacy", installed("1.8.4-3ubuntu2") + legacy, "kube_node k3s_cluster"),
    )
    run = lab.check("--only", "net.iptables")
    run.expect("faulty", "net.iptables", "warn", says="1.8.4.*duplicates")
    run.expect("mended", "net.iptables", "pass")
    run.expect("legacy", "net.iptables", "pass")
