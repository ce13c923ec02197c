"""Routes, addresses, ranges, name servers, proxies and NetworkManager."""

from lab import GATEWAY, MASTER, Host
from recipes import DOCKER, await_port, file, firewall, pose_as, sudoers, touch

CHECKS = "net.route,net.address,net.cidr,net.dns,net.proxy"
NOPASSWD = "deploy ALL=(ALL) NOPASSWD: ALL"
# It refuses every query, as a server without a way out may.
NAME_SERVER = """
import socket
server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
server.bind(("", 53))
while True:
    query, client = server.recvfrom(512)
    assert query[12:] == b"\\x09localhost\\0\\0\\1\\0\\1" or b"localhost" not in query
    server.sendto(query[:2] + b"\\x80\\x05" + query[4:], client)
"""
WILDCARD_SERVER = """
import socket
server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
server.bind(("", 53))
while True:
    query, client = server.recvfrom(512)
    answer = bytes.fromhex("c00c 0001 0001 0000003c 0004 0a090909") * query.endswith(b"wild\\4test\\0\\0\\1\\0\\1")
    header = bytes([0x81, 0x80 if b"wild" in query else 0x83, 0, 1, 0, bool(answer), 0, 0, 0, 0])
    server.sendto(query[:2] + header + query[12:] + answer, client)
"""


def interface(name, address):
    return f"ip link add {name} type bridge; ip addr add {address} dev {name}; ip link set {name} up; "


def test_routes_addresses_and_ranges(lab):
    pod_route = f"ip route add 10.233.65.0/24 via {GATEWAY}; "
    no_default = "ip route del default; "
    lab.boot(
        Host("cp", interface("docker0", "172.17.0.1/16"), groups=MASTER, ip="@cp@"),
        Host("no-route", no_default),
        Host("blackhole", no_default + "ip route add blackhole default"),
        Host("dummy", no_default + interface("dummy0", "169.254.255.254/31") + "ip route add default dev dummy0"),
        Host("two-networks", no_default + interface("nat0", "10.0.2.15/24") + "ip route add default via 10.0.2.2"),
        Host("wrong-ip", ip="10.77.200.9"),
        Host("behind-nat", ip="@behind-nat@", access_ip="192.0.2.7"),
        Host("routed", pod_route),
        Host("member", pod_route + interface("cni0", "10.233.64.1/24") + file("/etc/kubernetes/kubelet.conf", "x")),
        Host("site-route", f"ip route add 10.0.0.0/8 via {GATEWAY}"),
        Host("inside", kube_service_addresses="10.77.0.0/17"),
        Host("bridge", interface("docker0", "172.17.0.1/16"), kube_pods_subnet="172.16.0.0/12"),
    )
    run = lab.check("--only", CHECKS)
    run.expect("blackhole", "net.route", "fail")
    run.expect("dummy", "net.address", "pass")
    run.expect("two-networks", "net.address", "warn", says="10.0.2.15", remedy="Set ip")
    run.expect("wrong-ip", "net.address", "fail", says="10.77.200.9")
    run.expect("routed", "net.cidr", "fail", says="10.233.65.0/24", remedy="kube_pods_subnet")
    run.expect("member", "net.cidr", "pass")
    run.expect("site-route", "net.cidr", "warn", says="10.0.0.0/8")
    run.expect("inside", "net.cidr", "fail", says="own address")
    run.expect("bridge", "net.cidr", "fail", says="docker0", remedy="bip")
    run.expect_healthy("cp", "dummy", "two-networks", "behind-nat", "member", "site-route")
    lab.nodes["no-route"].sh(run.expect("no-route", "net.route", "fail", says="default route")["remedy"])
    lab.check("--only", "net.route", "-l", "no-route").expect("no-route", "net.route", "pass")


def test_name_servers(lab):
    def using(*servers):
        return file("/etc/resolv.conf", *(f"nameserver {server}" for server in servers))

    serve = "(python3 /opt/dns.py >/dev/null 2>&1 &); " + await_port(53)
    lab.give("/opt/dns.py", NAME_SERVER)
    lab.boot(
        Host("dns", using("127.0.0.1") + serve, groups=MASTER),
        Host("hole", firewall("udp dport 53 drop")),
        Host("served", using("@dns@")),
        Host("silent", using("@hole@", "@dns@")),
        Host("none", using()),
        Host("upstream", using(), upstream_dns_servers=["@dns@"]),
    )
    run = lab.check("--only", "net.dns")
    run.expect("served", "net.dns", "pass", says="answered")
    run.expect("silent", "net.dns", "warn", says=lab.expand("@hole@ does not answer"))
    run.expect("hole", "net.dns", "warn", says="does not run")
    run.expect("dns", "net.dns", "warn", says="the pod itself")
    run.expect("none", "net.dns", "warn", says="no name server")
    run = lab.check("--only", "net.dns", "--profile", "kubespray")
    run.expect("none", "net.dns", "fail", remedy="upstream_dns_servers")
    run.expect("upstream", "net.dns", "warn")


def test_what_pods_inherit_from_the_resolver(lab):
    def searching(*domains):
        return file("/etc/resolv.conf", "nameserver @dns@", f"search {' '.join(domains)}")

    lab.give("/opt/dns.py", WILDCARD_SERVER)
    lab.boot(
        Host("dns", "(python3 /opt/dns.py >/dev/null 2>&1 &); " + await_port(53), groups=MASTER),
        Host("plain", searching("site.test")),
        Host("wildcard", searching("site.test", "wild.test")),
        Host("many", searching(*(f"d{number}.test" for number in range(30)))),
        Host("dangling", "ln -sf /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf"),
    )
    run = lab.check("--only", "net.dns")
    run.expect("plain", "net.dns", "pass")
    run.expect("wildcard", "net.dns", "warn", says="wild.test answers for every name.*10.9.9.9")
    run.expect("many", "net.dns", "warn", says="more search domains")
    lab.nodes["dangling"].sh(run.expect("dangling", "net.dns", "fail", says="does not exist")["remedy"])
    lab.check("--only", "net.dns", "-l", "dangling").expect("dangling", "net.dns", "warn", says="no name server")


def test_network_manager(lab):
    running = pose_as("NetworkManager") + "mkdir -p /etc/NetworkManager/conf.d; "
    lab.boot(
        Host("managed", running),
        Host("flannel", running, kube_network_plugin="flannel"),
        Host("stopped"),
        Host("cloud", touch("/etc/systemd/system/timers.target.wants/nm-cloud-setup.timer")),
    )
    run = lab.check("--only", "net.manager")
    run.expect("flannel", "net.manager", "pass")
    run.expect("stopped", "net.manager", "pass")
    run.expect("cloud", "net.manager", "warn", says="nm-cloud-setup")
    lab.nodes["managed"].sh(run.expect("managed", "net.manager", "warn", says="cali")["remedy"].splitlines()[0])
    lab.check("--only", "net.manager").expect("managed", "net.manager", "pass", says="leaves")


def test_proxies(lab):
    proxy = f"https_proxy=http://{GATEWAY}:3128"
    drop_in = "/etc/systemd/system/docker.service.d/proxy.conf"
    kept = sudoers(NOPASSWD, "Defaults env_keep += https_proxy")
    lab.boot(
        Host("cp", file("/etc/profile.d/old.sh", f"# export {proxy}", "my_http_proxy=1"), groups=MASTER),
        Host("captured", file("/etc/environment", f"https_proxy=me:hunter2-hunter2@{GATEWAY}:3128")),
        Host("through-sudo", file("/etc/environment", proxy) + kept, groups=MASTER),
        Host("exempt", file("/etc/environment", proxy, 'no_proxy="localhost, 10.0.0.0/8"')),
        Host("wildcard", file("/etc/profile.d/proxy.sh", f"export {proxy} no_proxy='10.*'")),
        Host("unit", DOCKER + file(drop_in, "[Service]", f'Environment="{proxy.upper()}" "NO_PROXY=10.77.0.0/16"')),
        Host("installer", https_proxy=f"http://{GATEWAY}:3128", no_proxy="localhost"),
    )
    run = lab.check("--only", "net.proxy", "--profile", "kubespray", "--save-facts", "facts.json")
    run.expect("cp", "net.proxy", "pass", says="no proxy is set")
    run.expect("captured", "net.proxy", "warn", says="/etc/environment.*no_proxy", remedy=lab.nodes["cp"].address)
    run.expect("exempt", "net.proxy", "pass", says="exempts")
    run.expect("wildcard", "net.proxy", "warn", says="/etc/profile.d/proxy.sh")
    run.expect("unit", "net.proxy", "warn", says="docker.service.*misses 10.233.64.0/18, 10.233.0.0/18$")
    run.expect("installer", "net.proxy", "warn", says="the inventory")
    run.expect("through-sudo", "net.proxy", "warn")
    assert "hunter2" not in (lab.home / "facts.json").read_text() + run.output
    run = lab.check("--only", "net.proxy")
    run.expect("through-sudo", "net.proxy", "fail", says="sudo lets it through")
    run.expect("captured", "net.proxy", "warn")


def test_only_a_proxy_that_is_in_effect_counts(lab):
    on = "export https_proxy=http://proxy:3128"
    function = ["proxy_on() {", '  test -n "${PS1}"', f"  {on}", "}"]
    scripts = {
        "function": (function, "pass"),
        "one-liner": ([f"function proxy_on {{ {on}; }}"], "pass"),
        "alias": ([f"alias proxy_on='{on}'"], "pass"),
        "unset": ([on, "unset http_proxy https_proxy"], "pass"),
        "called": ([*function, 'test -z "$X" && proxy_on'], "warn"),
        "branch": (["if true; then", f"  {on}", "else", "  unset https_proxy", "fi"], "warn"),
        "banner": (['banner() { echo "### hello ###"; }', on], "warn"),
        "subshell": (["tidy() (", "  :", ")", on], "warn"),
        "after-alias": ([f"alias ll='ls -l'; {on}"], "warn"),
        "after": (["other() { :; }", "more()", "{", "  :", "}", on], "warn"),
    }
    hosts = [Host(name, file("/etc/profile.d/p.sh", *lines)) for name, (lines, _) in scripts.items()]
    lab.boot(*hosts, Host("closed", file("/etc/profile.d/p.sh", on) + "chmod 600 /etc/profile.d/p.sh;" + sudoers("")))
    run = lab.check("--only", "sudo.noprompt,net.proxy")
    run.expect("closed", "net.proxy", "skip", reason="blocked")
    for name, (_, status) in scripts.items():
        run.expect(name, "net.proxy", status)
        is_set = "3128" in lab.nodes[name].sh("bash -lc 'echo $https_proxy'").stdout
        assert is_set == (status == "warn")
