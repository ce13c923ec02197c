"""lb.*, against the real HAProxy."""

import pytest

from lab import GATEWAY, MASTER, Host, masters
from recipes import file, firewall, haproxy, listen

API = ["@m1@:6443", "@m2@:6443", "@m3@:6443"]
CONFIG = "/etc/haproxy/haproxy.cfg"
STOP = "pkill -x haproxy || true; while pgrep -x haproxy; do sleep .05; done; "
FAST = "check inter 200 rise 1"


def boot_behind(lab, balancer, **setups):
    lab.vars["loadbalancer_apiserver"] = {"address": "@lb@", "port": 6443}
    lab.boot(*masters(**setups), Host("w1", setups.get("w1", "")), Host("lb", balancer, "haproxy"))


def restart(lab, snippet):
    lab.nodes["lb"].sh(lab.expand(STOP + snippet))


@pytest.mark.slow
def test_every_kind_of_health_check_finds_the_stand_ins(lab):
    boot_behind(lab, "")
    by_name = [f"{name}:6443" for name in ("m1", "m2", "m3")]
    for snippet in (
        haproxy(API, "option ssl-hello-chk", check=FAST),
        haproxy(
            API, "option httpchk GET /readyz", "http-check expect string ok", check=f"{FAST} check-ssl verify none"
        ),
        haproxy(by_name, "balance leastconn", check=""),
        haproxy(API, "balance source", check=FAST),
        haproxy(API[:2], f"server spare @m3@:6443 {FAST} backup", check=FAST),
        haproxy(API, check=FAST, path="/opt/lb/conf.d/10-api.cfg", start=False) + "cd /opt/lb; haproxy -f conf.d",
        haproxy(API, check=FAST, start=False)
        + f"mkdir /etc/haproxy/conf.d; haproxy -f {CONFIG} -f /etc/haproxy/conf.d",
    ):
        restart(lab, snippet)
        run = lab.check("--only", "lb", "--strict")
        assert run.code == 0, snippet
        run.expect("lb", "lb.config", "pass")
        run.expect("m3", "lb.backends", "pass")


@pytest.mark.slow
def test_faults_of_the_configuration(lab):
    boot_behind(lab, "")
    ends_tls = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lb -keyout /root/lb.pem -out - >>/root/lb.pem; "
    for snippet, cause, symptom in (
        (haproxy(API, mode="http", check=FAST), "mode http", "does not speak TLS"),
        (haproxy(API, bind="*:8443"), "no frontend on port 6443", "refused"),
        (haproxy(API, bind="127.0.0.1:6443"), "binds 127.0.0.1", "refused"),
        (haproxy(API, "balance sideways", start=False), "not running.*invalid.*balance", "refused"),
        (haproxy(API, bind="*:8443") + f"sed -i s/8443/6443/ {CONFIG}", "has not loaded", "refused"),
        (haproxy([s.replace("6443", "8080") for s in API], check=FAST), "port 8080 of m1", "EOF"),
        (ends_tls + haproxy(API, bind="*:6443 ssl crt /root/lb.pem", check="ssl verify none"), "TLS", "ends TLS"),
        (f"rm {CONFIG}", "not running.*does not exist", "refused"),
    ):
        restart(lab, snippet)
        run = lab.check("--only", "lb", "--rehearsal-timeout", "3")
        run.expect("lb", "lb.config", "fail", says=cause)
        run.expect("w1", "lb.reachable", "fail", says=symptom)


def test_one_node_or_one_backend_is_cut_off(lab):
    boot_behind(
        lab,
        haproxy(API, check=FAST),
        m3=firewall("ip saddr @lb@ tcp dport 6443 reject"),
        w1=firewall("ip daddr @lb@ drop", "output"),
    )
    run = lab.check("--only", "lb", "--rehearsal-timeout", "4")
    run.expect("m3", "lb.backends", "fail", says="lb cannot reach")
    run.expect("w1", "lb.reachable", "fail", says="timed out")
    run.expect_healthy("m1", "m2", "lb")
    run = lab.check("--only", "lb", "--no-rehearsal")
    run.expect("m1", "lb.reachable", "warn", reason="unverified")
    run.expect("m1", "lb.backends", "warn", reason="unverified")


@pytest.mark.parametrize(("balance", "status"), [("roundrobin", "fail"), ("source", "warn")])
def test_a_balancer_outside_the_inventory(lab, balance, status):
    boot_behind(lab, haproxy(API[:2], f"balance {balance}", check=FAST))
    del lab.hosts["lb"]
    run = lab.check("--only", "lb", "--rehearsal-timeout", "9")
    run.expect("m3", "lb.backends", status)
    run.expect_healthy("m1", "m2", "w1")


def test_slow_health_checks_are_no_failure(lab):
    slow = haproxy(API[:1], check="check inter 60s rise 2 fall 1", start=False)
    status_page = rf"printf 'listen status\n bind *:8404\n mode http\n stats uri /\n' >>{CONFIG}; "
    marked_down = "until curl -s 'localhost:8404/;csv' | grep -q ,DOWN,; do sleep .05; done"
    boot_behind(lab, f"{slow}{status_page} haproxy -f {CONFIG}; {marked_down}")
    run = lab.check("--only", "lb.reachable", "--rehearsal-timeout", "2")
    run.expect("w1", "lb.reachable", "warn", says="120 s", remedy="--rehearsal-timeout")


def test_haproxy_on_a_control_plane_needs_another_port(lab):
    lab.vars["loadbalancer_apiserver"] = {"address": "@m1@", "port": 6443}
    lab.boot(*masters(m1=haproxy(API[1:])), "w1")
    run = lab.check("--only", "lb.endpoint,port.free")
    run.expect("m1", "lb.endpoint", "fail", says="collides")
    run.expect("m1", "port.free", "fail", says="haproxy", remedy="8443")
    lab.nodes["m1"].sh(lab.expand(STOP + haproxy(API, bind="*:8443", check=FAST)))
    lab.vars["loadbalancer_apiserver"]["port"] = 8443
    assert lab.check("--only", "lb,port", "--strict").code == 0


def test_a_virtual_address(lab):
    hidden = "ip addr add 10.77.9.9/16 dev eth0; " + firewall("ip daddr 10.77.9.9 drop")
    lab.boot(Host("m1", groups=MASTER), "w1", Host("stranger", hidden))
    del lab.hosts["stranger"]
    lab.vars |= {"kube_vip_enabled": True, "kube_vip_controlplane_enabled": True}
    for address, status, says in (
        ("10.77.9.8", "pass", "nothing answers"),
        ("10.77.9.9", "fail", "in use"),
        (GATEWAY, "fail", "in use"),
        ("@w1@", "fail", "address of w1"),
        ("192.0.2.7", "fail", "subnet"),
    ):
        run = lab.check("--only", "lb", "-e", f"kube_vip_address={address}")
        run.expect("m1", "lb.vip", status, says=says)
        run.expect("w1", "lb.reachable", "skip")


def test_an_endpoint_that_is_no_balancer(lab):
    lab.boot(Host("m1", groups=MASTER), Host("web", listen(6443)))
    del lab.hosts["web"]
    for endpoint, status, says in (
        ("@m1@:6443", "pass", "control plane"),
        ("@web@:6443", "fail", "TLS|clos|never answers"),
        ("lb.invalid:6443", "fail", "does not resolve"),
        ("10.77.1.999:6443", "skip", "malformed"),
    ):
        run = lab.check("--only", "lb", "--rehearsal-timeout", "2", "-e", f"gapcheck_api_endpoint={endpoint}")
        run.expect("m1", "lb.reachable", status, says=says)


def test_odd_configurations_that_work(lab):
    boot_behind(lab, "ip addr add 10.77.9.9/16 dev eth0")
    plain, written = haproxy(API, check=FAST), haproxy(API, check=FAST, start=False)
    start = f"API_PORT=6443 haproxy -f {CONFIG}"
    ingress = haproxy([f"{GATEWAY}:80"], bind="*:80", path="/etc/haproxy/ingress.cfg")
    other_address = r"sed -i 's/^frontend api/frontend other\n bind 10.77.9.9:6443\n&/; s/[*]:6443/@lb@:6443/'"
    rule = "use_backend dr if { nbsrv(masters) eq 0 }"
    spare_backend = rf"sed -i 's/^ *default_backend.*/&\n {rule}/; s/^ *server s2/backend dr\n&/'"
    for snippet, status in (
        (ingress + plain, "pass"),
        (f"{written}{other_address} {CONFIG}; {start}", "pass"),
        (f"{written}{spare_backend} {CONFIG}; {start}", "pass"),
        (haproxy(API, check=FAST, bind='"*:${API_PORT}"', start=False) + start, "warn"),
        (haproxy(API, ".if 1", "mode tcp", ".else", "mode http", ".endif", check=FAST), "warn"),
    ):
        restart(lab, snippet)
        run = lab.check("--only", "lb")
        run.expect("lb", "lb.config", status)
        run.expect_healthy(but="lb.config" if status == "warn" else "")


def test_blame_where_only_some_nodes_get_through(lab):
    turn_away = r"sed -i 's/^ *bind.*/&\n tcp-request connection reject if { src @m2@ }/'"
    balancer = f"{haproxy(API, check='', start=False)}{turn_away} {CONFIG}; haproxy -f {CONFIG}"
    boot_behind(lab, balancer, m3=firewall("ip daddr @lb@ tcp dport 6443 reject", "output"))
    run = lab.check("--only", "lb", "--rehearsal-timeout", "2")
    run.expect("m2", "lb.reachable", "fail", says="turns this one away")
    run.expect("m3", "lb.reachable", "fail", says="other nodes connect")
    run = lab.check("--only", "lb", "--rehearsal-timeout", "1", "--limit", "m1,w1,lb")
    # Two control planes have no stand-in now, and HAProxy may send a dial to one of them.
    for host in ("m1", "w1"):
        run.expect(host, "lb.reachable", "pass|warn")
    run.expect("m1", "lb.backends", "pass|warn")
    run.expect_healthy("lb")


def test_haproxy_is_expected_only_where_it_must_serve(lab):
    lab.vars |= {"gapcheck_api_endpoint": "127.0.0.1:8443"}
    proxy = haproxy(["@m1@:6443"], bind="127.0.0.1:8443", path="/opt/lb.cfg", check=FAST)
    lab.boot(Host("m1", haproxy([f"{GATEWAY}:80"], bind="*:80") + proxy, MASTER), "stopped")
    run = lab.check("--only", "lb")
    run.expect("m1", "lb.config", "pass")
    run.expect("stopped", "lb.config", "fail", says="not running")
    lab.check("--only", "lb", "-e", "gapcheck_api_endpoint=@m1@:6443").expect_healthy()


def test_haproxy_validates_its_files_with_the_rights_of_its_process(lab):
    # A configuration can load Lua, which `haproxy -c` runs too.
    lua = file("/tmp/mark.lua", 'io.open("/run/ran-as-root", "w")')
    written = haproxy(API, check=FAST, start=False) + f"sed -i '1a lua-load /tmp/mark.lua' {CONFIG}; "
    boot_behind(lab, lua + written + f"runuser -u deploy -- /usr/sbin/haproxy -f {CONFIG}")
    mark = lab.nodes["lb"].path("/run/ran-as-root")
    lab.check("--only", "lb.config").expect("lb", "lb.config", "pass")
    assert not mark.exists()

    restart(lab, f"haproxy -f {CONFIG}; rm /run/ran-as-root")
    lab.check("--only", "lb.config").expect("lb", "lb.config", "pass")
    assert mark.exists()

    restart(lab, haproxy(API, start=False) + f"sed -i '1a user haproxy' {CONFIG}; haproxy -f {CONFIG}")
    lab.nodes["lb"].sh(f"chmod 600 {CONFIG}")
    lab.check("--only", "lb.config").expect("lb", "lb.config", "pass")
    lab.nodes["lb"].sh(f"chmod 644 {CONFIG}; echo '  nonsense' >>{CONFIG}")
    lab.check("--only", "lb.config").expect("lb", "lb.config", "fail", says="invalid")


def test_haproxy_is_validated_in_a_private_mount_namespace(lab):
    # As under Debian's unit, whose BindReadOnlyPaths gives the process a mount namespace on the node's own root.
    unit = f"unshare --mount sh -c 'mount --bind /tmp /var/lib/haproxy; exec haproxy -W -f {CONFIG}'"
    jailed = f"sed -i '1a chroot /var/lib/haproxy' {CONFIG}; unshare --mount haproxy -f {CONFIG}"
    boot_behind(lab, "")
    for start in (jailed, unit):
        restart(lab, haproxy(API, start=False) + start)
        lab.check("--only", "lb.config").expect("lb", "lb.config", "pass")
        lab.nodes["lb"].sh(f"echo '  nonsense' >>{CONFIG}")
        lab.check("--only", "lb.config").expect("lb", "lb.config", "fail", says="invalid.*nonsense")


def test_a_validation_that_should_have_run_is_an_error(lab):
    boot_behind(lab, haproxy(API) + "rm /usr/sbin/haproxy")
    lab.check("--only", "lb.config").expect("lb", "lb.config", "error", says="could not run")
    lab.nodes["lb"].sh(file("/usr/sbin/haproxy", "#!/bin/sh", "sleep 60") + "chmod +x /usr/sbin/haproxy")
    lab.check("--only", "lb.config").expect("lb", "lb.config", "error", says="timed out")


def test_haproxy_in_a_container_is_read_but_not_validated(lab):
    inside = "/run/box/conf/lb.cfg"
    container = file(
        "/root/container",
        "set -e; mount --bind /run/box /run/box; cd /run/box; mkdir usr dev old; ln -s usr/lib usr/lib64 usr/sbin .",
        "mount --rbind /usr usr; mount --rbind /dev dev; pivot_root . old; exec /usr/sbin/haproxy -f /conf/lb.cfg",
    )
    boot_behind(lab, haproxy(API, path=inside, start=False) + container + "unshare --mount sh /root/container")
    lab.check("--only", "lb.config").expect("lb", "lb.config", "warn", says="container", reason="unverified")
    lab.nodes["lb"].sh(f"sed -i '/server s2/d' {inside}")
    lab.check("--only", "lb.config").expect("lb", "lb.config", "fail", says="m3 is missing")
    lab.nodes["lb"].sh(f"chmod 600 {inside}")
    lab.check("--only", "lb.config").expect("lb", "lb.config", "warn", says="not read", reason="unverified")


def test_a_file_is_not_read_as_root_because_a_users_process_names_it(lab):
    path = "/home/deploy/lb.cfg"
    private = file("/opt/private.txt", "only-for-root") + "chmod 600 /opt/private.txt; "
    start = f"runuser -u deploy -- /usr/sbin/haproxy -f {path}"
    boot_behind(lab, private + haproxy(API, path=path, start=False) + start)
    lab.check("--only", "lb.config").expect("lb", "lb.config", "pass")
    lab.nodes["lb"].sh(f"ln -sf /opt/private.txt {path}")
    run = lab.check("--only", "lb.config", "--save-facts", "facts.json")
    run.expect("lb", "lb.config", "warn", says="not read", reason="unverified")
    assert "only-for-root" not in (lab.home / "facts.json").read_text()


def test_a_health_check_is_judged_as_the_api_server_would(lab):
    boot_behind(lab, "")
    tls = f"{FAST} check-ssl verify none"
    for option, check, status, says in (
        ("option httpchk GET /healthz", FAST, "fail", "plain HTTP"),
        ("option httpchk HEAD /healthz", tls, "fail", "403"),
        ("option httpchk GET /healthz", f"{FAST} port 8080", "warn", "port 8080"),
    ):
        restart(lab, haproxy(API, option, check=check))
        run = lab.check("--only", "lb", "--rehearsal-timeout", "3")
        run.expect("lb", "lb.config", status, says)
        assert len(run.report["causes"]) == 1, option
