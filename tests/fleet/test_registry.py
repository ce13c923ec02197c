"""registry.reachable against docker-registry. Where a runtime is installed, its own pull must agree."""

import json

import pytest

from lab import GATEWAY, Host
from recipes import (
    CRI,
    DOCKER,
    ONLY_PYTHON2,
    await_port,
    containerd_config,
    daemon_json,
    dockerd,
    file,
    firewall,
    sudoers,
)
from registries import (
    BASIC,
    NAME,
    RESOLVES,
    SECRET,
    USER,
    authority,
    certificate,
    cri_pull,
    docker_pull,
    htpasswd,
    proxy,
    token_service,
)
from services import HTTP_REGISTRY as PLAIN
from services import push, registry
from services import serve_registry as serve

SYSTEM_TRUST = "cat /root/site.crt >>/etc/ssl/certs/ca-certificates.crt; "
CONFIG_PATH = (f"[{CRI}.registry]", 'config_path = "/etc/containerd/certs.d"')


@pytest.fixture
def secure(lab):
    """The address of a registry whose certificate is from the site's authority."""
    registry(lab)
    authority(lab)
    lab.vars["gapcheck_images"] = ["pause:3.9"]
    return serve(lab, 6000, certificate(lab, "good"))


def case(name, address, setup, status, says="", **variables):
    return Host(name, RESOLVES + setup, gapcheck_registry=address, **variables), status, says


def judge(lab, cases, pull=None):
    lab.boot(*(host for host, _, _ in cases))
    run = lab.check("--only", "registry.reachable,registry.images", "--save-facts", "facts.json")
    for host, status, says in cases:
        run.expect(host.name, "registry.reachable", status, says=says)
        if status == "pass":
            run.expect(host.name, "registry.images", "pass")
        if pull:
            address = host.vars["gapcheck_registry"].split("://")[-1]
            image = f"{address}/{host.vars.get('gapcheck_images', ['pause:3.9'])[0]}"
            done = lab.nodes[host.name].sh(pull(image), check=False, timeout=120)
            assert (done.returncode == 0) == (status == "pass"), f"{host.name}: {done.stdout}"
            lab.nodes[host.name].sh("kill $(pgrep -x 'dockerd|containerd')")
    kept = (lab.home / "facts.json").read_text() + run.json.read_text() + run.output
    assert not [line for line in kept.split(",") if SECRET in line or BASIC in line]
    return run


def trust(address, name="ca.crt"):
    return f"{DOCKER} install -D /root/site.crt /etc/docker/certs.d/{address}/{name}; "


def insecure(*entries):
    return daemon_json(json.dumps({"insecure-registries": entries}))


@pytest.mark.slow
def test_docker_and_certificates(lab, secure):
    lab.vars["container_manager"] = "docker"
    no_san = serve(lab, 6001, certificate(lab, "no-san", names="")).replace(GATEWAY, NAME)
    other = serve(lab, 6002, certificate(lab, "other", names="DNS:other.lab"))
    expired = serve(lab, 6003, certificate(lab, "expired", issued="-1year"))
    early = serve(lab, 6004, certificate(lab, "early", issued="+1year"))
    mutual = serve(lab, 6005, certificate(lab, "mutual") | {"clientcas": [f"{lab.dir}/site.crt"]})
    lab.give("/root/client.cert", (lab.dir / "good.crt").read_text())
    lab.give("/root/client.key", (lab.dir / "good.key").read_text())
    cases = [
        case("certs-d", secure, trust(secure), "pass", "trusted certificate"),
        case("system", f"{NAME}:6000", DOCKER + SYSTEM_TRUST, "pass"),
        case("leaf", secure, trust(secure) + f"cp /root/client.cert /etc/docker/certs.d/{secure}/ca.crt", "pass"),
        case("untrusted", secure, DOCKER, "fail", "site-ca.*does not trust"),
        case("no-port", secure, trust(GATEWAY), "fail", "does not trust"),
        case("pem", secure, trust(secure, "ca.pem"), "fail", "ca.pem does not count"),
        case("cert", secure, trust(secure, "ca.cert"), "fail", "ca.key"),
        case("no-san", no_san, trust(no_san), "fail", "subjectAltName"),
        case("other-name", other, trust(other), "fail", "another name: DNS:other.lab"),
        case("expired", expired, trust(expired), "fail", "expired on"),
        case("early", early, trust(early), "fail", "not yet valid"),
        case("unverified", expired, insecure(expired), "pass", "not verified"),
        case("mutual", mutual, trust(mutual) + f"cp /root/client.* /etc/docker/certs.d/{mutual}", "pass"),
        case("not-mutual", mutual, trust(mutual), "fail", "client certificate|closes"),
    ]
    run = judge(lab, cases, docker_pull)
    run.expect("untrusted", "registry.images", "skip", reason="blocked")
    remedy = run.results["untrusted", "registry.reachable"]["remedy"]
    lab.nodes["untrusted"].sh(f"cd /root; cp site.crt ca.crt\n{remedy}")
    lab.check("--only", "registry", "-l", "untrusted").expect("untrusted", "registry.reachable", "pass")


@pytest.mark.slow
def test_docker_plain_http_and_logins(lab, secure):
    lab.vars["container_manager"] = "docker"
    push("public/pause", "3.9")
    basic = serve(lab, 6001, certificate(lab, "basic"), htpasswd(lab))
    token = serve(lab, 6002, certificate(lab, "token"), token_service(lab, 6003))

    def login(address, auth=BASIC):
        return trust(address) + file("/root/.docker/config.json", json.dumps({"auths": {address: {"auth": auth}}}))

    loopback = f"(busybox nc -ll -p 5000 -e busybox nc {GATEWAY} 5000 >/dev/null 2>&1 &); {await_port(5000)}"
    cases = [
        case("plain", PLAIN, DOCKER, "fail", "plain HTTP"),
        case("says-http", f"http://{PLAIN}", DOCKER, "fail", "plain HTTP"),
        case("by-name", PLAIN, insecure(f"http://{PLAIN}"), "pass", "plain HTTP"),
        case("no-port", PLAIN, insecure(GATEWAY), "fail", "plain HTTP"),
        case("by-range", f"{NAME}:5000", insecure("10.77.0.0/24"), "pass"),
        case("other-range", PLAIN, insecure("10.78.0.0/16"), "fail", "plain HTTP"),
        case("loopback", "localhost:5000", DOCKER + loopback, "pass"),
        case("down", f"{GATEWAY}:5999", DOCKER, "fail", "refused"),
        case("web", f"{GATEWAY}:8180", insecure(f"{GATEWAY}:8180"), "fail", "HTTP 404"),
        case("basic", basic, login(basic), "pass", "login from /root/.docker/config.json"),
        case("no-login", basic, trust(basic), "fail", "no login"),
        case("bad-login", basic, login(basic, "YTpi"), "fail", "refuses the login"),
        case("token", token, login(token), "pass", "login from"),
        case("public", token, trust(token), "pass", "without a login", gapcheck_images=["public/pause:3.9"]),
        case("bad-token", token, login(token, "YTpi"), "fail", "refuses the login"),
        case("no-tokens", token, login(token) + firewall("tcp dport 6003 reject", "output"), "fail", "6003, to which"),
    ]
    judge(lab, cases, docker_pull)


def hosts(folder, *lines):
    return file(f"/etc/containerd/certs.d/{folder}/hosts.toml", *lines)


@pytest.mark.slow
def test_containerd(lab, secure):
    basic = serve(lab, 6001, certificate(lab, "basic"), htpasswd(lab))
    modern, over_http = containerd_config(*CONFIG_PATH), f'[host."http://{PLAIN}"]'
    crt = f"install -D /root/site.crt /etc/containerd/certs.d/{secure}/ca.crt; "
    login = (f'[{CRI}.registry.configs."{basic}".auth]', f'username = "{USER}"', f'password = "{SECRET}"')
    header = (f'[host."https://{basic}".header]', f'authorization = "Basic {BASIC}"', f'x-api-key = "{SECRET}"')
    dead = f'[host."http://{GATEWAY}:5999"]'
    cases = [
        case("crt", secure, modern + crt, "pass"),
        case("ca", secure, modern + crt + hosts(secure, f'[host."https://{secure}"]', 'ca = "ca.crt"'), "pass"),
        case("crt-unnamed", secure, modern + crt + hosts(secure, f'[host."https://{secure}"]'), "fail", "not trust"),
        case("ca-gone", secure, modern + hosts(secure, f'[host."{secure}"]', 'ca = "/gone"'), "fail", "/gone"),
        case("for-docker", secure, modern + trust(secure), "fail", "containerd does not trust"),
        case("skips", secure, modern + hosts(f"{GATEWAY}_6000_", f'[host."{secure}"]', "skip_verify = true"), "pass"),
        case("plain", PLAIN, modern, "fail", "plain HTTP"),
        case("http", PLAIN, modern + hosts(PLAIN, over_http), "pass"),
        case("server-only", PLAIN, modern + hosts(PLAIN, f'server = "http://{PLAIN}"'), "fail", r"\[host\] table"),
        case("not-toml", PLAIN, modern + hosts(PLAIN, over_http, "oops"), "fail", "not valid TOML"),
        case("push-only", PLAIN, modern + hosts(PLAIN, over_http, 'capabilities = ["push"]'), "fail", "plain HTTP"),
        case("no-path", PLAIN, containerd_config() + hosts(PLAIN, over_http), "fail", "config_path"),
        case("wrong-way", secure, modern + hosts(secure, f'server = "http://{secure}"', dead), "fail", "speaks HTTPS"),
        case("mirror", "k8s.lab", modern + hosts("_default", dead, over_http), "pass", f"mirror {PLAIN}"),
        case(
            "tables",
            PLAIN,
            containerd_config(f'[{CRI}.registry.mirrors."{PLAIN}"]', f'endpoint = ["http://{PLAIN}"]'),
            "pass",
        ),
        case(
            "tls",
            secure,
            containerd_config(f'[{CRI}.registry.configs."{secure}".tls]', 'ca_file = "/root/site.crt"'),
            "pass",
        ),
        case(
            "login", basic, SYSTEM_TRUST + containerd_config(*CONFIG_PATH, *login), "pass", "login from /etc/containerd"
        ),
        case("header", basic, SYSTEM_TRUST + modern + hosts(basic, *header), "pass"),
    ]
    run = judge(lab, cases, cri_pull)
    lab.nodes["plain"].sh(run.results["plain", "registry.reachable"]["remedy"])
    lab.nodes["plain"].sh("while pgrep -x containerd; do sleep .1; done; " + cri_pull(f"{PLAIN}/pause:3.9"))


def test_the_daemons_proxy(lab, secure):
    lab.vars["container_manager"] = "docker"
    address, blocked = proxy(3128), firewall("tcp dport 6000 reject", "output")
    working, dead = f"HTTPS_PROXY=http://{USER}:{SECRET}@{address}", f"https_proxy={GATEWAY}:3999"
    named = f"{NAME}:6000"

    def daemon(*variables):
        return SYSTEM_TRUST + DOCKER + f"export {' '.join(variables)}; " + dockerd()

    cases = [
        case("through", secure, daemon(working) + blocked, "pass", "through the proxy"),
        case("no-login", secure, daemon(f"HTTPS_PROXY=http://{address}"), "fail", "proxy.*407"),
        case("dead", secure, daemon(dead), "fail", "proxy refused"),
        case("by-range", secure, daemon(dead, "NO_PROXY=a.lab,10.77.0.0/16"), "pass"),
        case("by-domain", named, daemon(dead, "no_proxy=.lab"), "pass"),
        case("only-below", named, daemon(dead, f"no_proxy=.{NAME},ub.lab,{NAME}:1,10.77.0.0/16"), "fail", "proxy"),
    ]
    judge(lab, cases, docker_pull)


@pytest.mark.slow
def test_before_a_runtime_is_installed(lab, secure, python2):
    basic = serve(lab, 6001, certificate(lab, "basic"), htpasswd(lab))
    token = serve(lab, 6002, certificate(lab, "token"), token_service(lab, 6003))
    no_san = serve(lab, 6004, certificate(lab, "no-san", names="")).replace(GATEWAY, NAME)
    mirrors = [{"prefix": PLAIN, "mirrors": [{"host": f"http://{PLAIN}", "capabilities": ["pull", "resolve"]}]}]
    logins = [{"registry": address, "username": USER, "password": SECRET} for address in (basic, token)]
    docker, old = {"container_manager": "docker"}, ONLY_PYTHON2 + SYSTEM_TRUST
    helper = file("/root/.docker/config.json", json.dumps({"auths": {basic: {}}, "credsStore": "pass"}))
    crio = file("/etc/containers/registries.conf", "[[registry]]", f'location = "{PLAIN}"', "insecure = true")
    in_chinese = f"install -D /root/site.crt /etc/docker/certs.d/{secure}/证书.crt; "
    serve(lab, 80)
    through = f"http://{USER}:{SECRET}@{proxy(3128)}"
    cases = [
        case("undeclared", PLAIN, "", "fail", "plain HTTP"),
        case("says-http", f"http://{PLAIN}", "", "warn", "must declare it insecure"),
        case("mirrors", PLAIN, "", "pass", containerd_registries_mirrors=mirrors),
        case("older", PLAIN, "", "pass", containerd_insecure_registries={PLAIN: f"http://{PLAIN}"}),
        case("for-docker", PLAIN, "", "fail", "containerd refuses", docker_insecure_registries=[PLAIN]),
        case("docker", PLAIN, "", "pass", docker_insecure_registries=[PLAIN], **docker),
        case("crio", PLAIN, crio, "pass", container_manager="crio"),
        case("login", basic, SYSTEM_TRUST, "pass", containerd_registry_auth=logins),
        case("helper", basic, SYSTEM_TRUST + helper, "warn", "cannot try"),
        case("docker-19", no_san, SYSTEM_TRUST, "pass", docker_version="19.03", **docker),
        case("port-80", NAME, "", "fail", "plain HTTP"),
        case("port-80-declared", NAME, "", "pass", docker_insecure_registries=[NAME], **docker),
        case("in-address", f"{USER}:{SECRET}@{basic}", SYSTEM_TRUST, "pass", "login from the registry's address"),
        case("bare-proxy", secure, SYSTEM_TRUST, "pass", "through the proxy", https_proxy=through.split("://")[1]),
        case("unresolved", "gone.lab:5000", "", "fail", "does not resolve"),
        case("dropped", secure, firewall("tcp dport 6000 drop", "output"), "fail", "timed out"),
        case("no-python", secure, "rm /usr/bin/python3*", "error", "Python"),
        case("no-sudo", secure, SYSTEM_TRUST + sudoers(), "pass"),
        case("old", token, old, "pass", containerd_registry_auth=logins),
        case("old-proxy", f"{NAME}:6000", old, "pass", "through the proxy", https_proxy=through),
        case("old-plain", PLAIN, old, "fail", "plain HTTP"),
        case("old-no-san", no_san, old, "fail", "subjectAltName"),
        case("old-chinese", secure, ONLY_PYTHON2 + in_chinese, "pass", **docker),
        case("old-untrusted", secure, ONLY_PYTHON2, "fail", "does not trust"),
    ]
    judge(lab, cases)


def test_a_registry_that_the_installer_starts(lab, secure):
    lab.boot(Host("waiting", gapcheck_registry=f"{GATEWAY}:5999"), Host("started", gapcheck_registry=PLAIN))
    profile = "format: 1\nname: mine\nextends: kubernetes\nsettings: {deploys_registry: {default: true}}\n"
    (lab.home / "mine.yaml").write_text(profile)
    run = lab.check("--only", "registry", "--profile", "mine.yaml")
    for check in ("registry.reachable", "registry.images"):
        run.expect("waiting", check, "skip", says="does not answer yet", reason="not-applicable")
        run.expect("started", check, "pass")
