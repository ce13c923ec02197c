"""repo.* beside the real dnf: where gapcheck fails a node, the install must break there, and nowhere else."""

import os
import sys
from pathlib import Path

import pytest

from lab import GATEWAY, MIRROR, Host
from mirror import add_rpm
from recipes import INSTALL, file, firewall, hold_lock, repo
from shell import shell, succeeds, wait_until

EL9 = f"el9/{os.uname().machine}"
ODD, TLS = f"http://{GATEWAY}:8181", f"https://{GATEWAY}:8443"
SECRET = "Hunter2-secret"
MODULE = """---
document: modulemd
version: 2
data:
  {name: tools, stream: old, version: 1, context: c0ffee42, arch: noarch, summary: x, description: x,
   license: {module: [MIT]}, artifacts: {rpms: ["socat-0:1-1.noarch"]}}
...
"""


def only(*lines):
    return "rm /etc/yum.repos.d/*; " + repo("site", *lines)


def main_option(line):
    return f"echo '{line}' >>/etc/dnf/dnf.conf; "


def install(name, *spec):
    """Build a package on the node and record it as installed."""
    head = [f"Name: {name}", "Version: 9.4", "Release: 1", "Summary: x", "License: MIT", "BuildArch: noarch"]
    build = "rpmbuild -bb -D '_topdir /tmp/b' /tmp/spec; rpm -i --justdb /tmp/b/RPMS/*/*; rm -r /tmp/b; "
    return file("/tmp/spec", *head, *spec, "%description", "x", "%files") + build


def judge(lab, cases, *args, after_boot=""):
    """Each case is (setup, check, status, words); dnf is not asked where the name starts with "alone-"."""
    lab.boot(*(Host(name, setup) for name, (setup, *_) in cases.items()))
    shell(after_boot)
    before = {name: node.picture() for name, node in lab.nodes.items()}
    run = lab.check("--only", "repo", *args)
    for name, (_, check, status, words) in cases.items():
        run.expect(name, check, status, says=words)
        run.expect_healthy(name, but=check if status == "fail" else "")
        lab.nodes[name].expect_unchanged(before[name])
    for name, (_, _, status, _) in cases.items():
        if not name.startswith("alone-"):
            done = lab.nodes[name].sh(INSTALL, check=False)
            assert (done.returncode != 0) == (status == "fail"), f"{name}: {done.stdout}"
    return run


def test_configuration_and_locks(lab):
    good, config, lock = f"baseurl={MIRROR}/{EL9}", "repo.config", "repo.lock"
    extra = "printf '{}' >/etc/yum.repos.d/extra.repo; ".format
    pid_file = "mkdir -p /var/lib/dnf; echo {} >/var/lib/dnf/rpmdb_lock.pid; ".format
    judge(lab, {
        "no-folder": ("rm -r /etc/yum.repos.d", config, "fail", "yum.repos.d does not exist"),
        "all-off": (only(good, "enabled=0"), config, "fail", "enabled=0"),
        "in-main": ("cat /etc/yum.repos.d/* >>/etc/dnf/dnf.conf; rm /etc/yum.repos.d/*", "repo.packages", "pass", ""),
        "reposdir": ("mv /etc/yum.repos.d /srv/r;" + main_option("reposdir=/srv/r"), "repo.packages", "pass", ""),
        "bad-main": (main_option("junk"), config, "fail", "dnf.conf, line 4"),
        "skipped": (extra("junk"), config, "warn", "skips /etc/yum.repos.d/extra.repo, line 1"),
        "windows": (extra(rf"\xef\xbb\xbf[x]\r\n#\xb1\xbe\r\n{good}\r\n"), config, "pass", "x, local"),
        "gbk": (extra(rf"[x]\nname=\xb1\xbe\xb5\xd8\n{good}\n"), config, "fail", "not UTF-8"),
        "no-url": (extra(r"[x]\nname=x\n baseurl=http://x/\n"), config, "fail", "no baseurl"),
        "twice": (file("/etc/yum.repos.d/z.repo", "[local]", "baseurl=file:///gone"), config, "warn", "again"),
        "release": ("rm /etc/dnf/vars/*;" + install("rocky-release", "Provides: system-release(releasever) = 9"),
                    "repo.packages", "pass", ""),
        "no-release": ("rm /etc/dnf/vars/*", "repo.reachable", "fail", r"\$releasever has no value"),
        "variable": (file("/etc/yum/vars/site", MIRROR) + only("baseurl=${site}/" + EL9), "repo.packages", "pass", ""),
        "stale-lock": (pid_file(99999), lock, "pass", ""),
        "alone-live-lock": (pid_file("$(cat /run/sshd.pid)"), lock, "warn", "sshd holds"),
        "alone-rpm-lock": (hold_lock("/var/lib/rpm/.rpm.lock"), lock, "warn", "python3 holds.*rpm.lock"),
        "alone-broken-db": ("yes | head -c 9000 >/var/lib/rpm/rpmdb.sqlite", lock, "fail", "rpm database is broken"),
    })  # fmt: skip


@pytest.mark.slow
def test_ways_to_the_mirror(lab):
    pem, server = lab.dir / "mirror.pem", Path(__file__).with_name("repo_server.py")
    shell(f"""
        openssl req -x509 -newkey rsa:2048 -nodes -keyout {pem} -out {pem} \
            -subj /CN=m -addext subjectAltName=IP:{GATEWAY}
        {sys.executable} -B {server} {lab.mirror} {GATEWAY} 8181 >/dev/null 2>&1 &
        {sys.executable} -B {server} {lab.mirror} {GATEWAY} 8443 {pem} >/dev/null 2>&1 &
        cd {lab.mirror}
        for copy in gutted cut flipped gone; do cp -r {EL9} $copy; done
        rm gutted/repodata/*primary*; truncate -s 99 cut/repodata/*primary.xml*
        printf xxxx | dd bs=1 seek=99 conv=notrunc of=$(echo flipped/repodata/*primary.xml*)
        cp -r {EL9} packed; createrepo_c -q --general-compress-type=xz packed
        cp -r {EL9} chunked; createrepo_c -q --zck chunked
        cp -r {EL9} split; mkdir elsewhere; cp -r split/repodata elsewhere; rm split/repodata/*primary*
        sed -i 's,<location ,&xml:base="{MIRROR}/elsewhere/" ,' split/repodata/repomd.xml
        printf '# mirrors\\n{MIRROR}/nope\\n{MIRROR}/el9/$basearch\\n' >list
        echo '<?xml version="1.0"?><metalink><files><file name="repomd.xml"><resources>
              <url protocol="http">{MIRROR}/{EL9}/repodata/repomd.xml</url>
              </resources></file></files></metalink>' >metalink
    """)
    wait_until(lambda: succeeds(f"curl -sf {ODD}/plain/list && curl -sfk {TLS}/plain/list"))
    lab.give("/etc/mirror.pem", pem.read_text())
    trust, login = "sslcacert=/etc/mirror.pem", (f"baseurl={ODD}/login/{EL9}", "username=me")
    dead_proxy, no_curl = main_option(f"proxy=http://{GATEWAY}:1"), "rm /usr/bin/curl; "
    reads_it = file("/etc/sudoers.d/environment", "Defaults env_file=/etc/environment")
    silent = firewall("tcp dport 9000-9004 drop", "output")
    dead = "".join(repo(f"r{n}", f"baseurl=http://{GATEWAY}:{9000 + n % 5}/{n}") for n in range(10))
    cases = {
        "second-url": (only(f"baseurl={MIRROR}/nope", f"  {MIRROR}/{EL9}"), "pass", "another address.*404"),
        "list": (only(f"mirrorlist={MIRROR}/list"), "pass", ""),
        "metalink": (only(f"metalink={MIRROR}/metalink"), "pass", ""),
        "moved": (only(f"baseurl={ODD}/moved/{EL9}"), "pass", ""),
        "xz": (only(f"baseurl={MIRROR}/packed"), "pass", ""),
        "zchunk": (only(f"baseurl={MIRROR}/chunked"), "pass", ""),
        "split": (only(f"baseurl={MIRROR}/split"), "pass", ""),
        "alone-first-silent": (silent + only(f"baseurl=http://{GATEWAY}:9000/ {MIRROR}/{EL9}"), "pass", "timed out"),
        "no-head": (only(f"baseurl={ODD}/no-head/{EL9}"), "pass", ""),
        "portal": (only(f"baseurl={ODD}/portal/{EL9}"), "fail", "HTML page"),
        "gutted": (repo("x", f"baseurl={MIRROR}/gutted"), "fail", "primary file.*404"),
        "cut": (only(f"baseurl={MIRROR}/cut"), "fail", "has 99 bytes"),
        "flipped": (only(f"baseurl={MIRROR}/flipped"), "fail", "site"),
        "cached": (only(f"baseurl={MIRROR}/gone") + "dnf -q makecache", "fail", "404"),
        "optional": (main_option("skip_if_unavailable=1") + repo("x", "baseurl=http://m.invalid/"), "warn", "resolve"),
        "folder": (f"wget -qrnH -P /srv {MIRROR}/{EL9}/;" + only(f"baseurl=file:///srv/{EL9}"), "pass", ""),
        "no-disc": (repo("dvd", "baseurl=file:///mnt/cdrom"), "fail", "/mnt/cdrom/repodata/repomd.xml does not exist"),
        "untrusted": (only(f"baseurl={TLS}/plain/{EL9}"), "fail", "certificate"),
        "unverified": (only(f"baseurl={TLS}/plain/{EL9}", "sslverify=0"), "pass", ""),
        "client": (only(f"baseurl={TLS}/client/{EL9}", trust, "sslclientcert=/etc/mirror.pem"), "pass", ""),
        "no-client": (only(f"baseurl={TLS}/client/{EL9}", trust), "fail", "403"),
        "login": (file("/etc/dnf/vars/pw", SECRET) + only(*login, "password=$pw"), "pass", ""),
        "login-url": (only(f"baseurl=http://me:{SECRET}@{GATEWAY}:8181/login/{EL9}"), "pass", ""),
        "wrong-login": (only(*login, f"password=not-{SECRET}"), "fail", "401"),
        "proxy": (main_option(f"proxy={ODD}") + only(f"baseurl=http://m.invalid/{EL9}"), "pass", ""),
        "dead-proxy": (dead_proxy, "fail", "through the proxy"),
        "no-proxy": (dead_proxy + only(f"baseurl={MIRROR}/{EL9}", "proxy=_none_"), "pass", ""),
        "alone-environment": (f"echo http_proxy=http://{GATEWAY}:1 >/etc/environment;" + reads_it, "fail", "port 1"),
        "no-curl": (no_curl, "pass", ""),
        "no-curl-dead": (no_curl + repo("x", f"baseurl={MIRROR}/nope"), "fail", "repository x"),
        "alone-ten-dead": (dead + silent, "fail", r"r0, r5 .*timed out.*r4, r9"),
    }
    cases = {name: (setup, "repo.reachable", status, words) for name, (setup, status, words) in cases.items()}
    run = judge(lab, cases, "--save-facts", "facts.json", after_boot=f"rm -r {lab.mirror}/gone")
    assert SECRET not in run.output + run.json.read_text() + (lab.home / "facts.json").read_text()
    run.expect("alone-first-silent", "repo.packages", "pass")
    run.expect("gutted", "repo.packages", "skip", reason="blocked")
    run.expect("optional", "repo.packages", "pass", says="without x")
    lab.nodes["no-disc"].sh(run.results["no-disc", "repo.reachable"]["remedy"] + "\n" + INSTALL)


def test_keys(lab):
    shell(f"""
        cd {lab.mirror}
        for name in lab other; do
            gpg -q --batch --passphrase '' --quick-generate-key $name rsa2048 sign; gpg -a --export $name >$name.asc
        done
        cp -r {EL9} signed
        rpmsign -D '_gpg_name lab' -D '__gpg /usr/bin/gpg' --addsign signed/*/*.rpm
        createrepo_c -q signed; gpg -u lab -ab signed/repodata/repomd.xml
    """, env={"HOME": str(lab.home)})  # fmt: skip
    for name in ("lab", "other"):
        lab.give(f"/etc/{name}.asc", (lab.mirror / f"{name}.asc").read_text())

    def signed(key, *more):
        return only(f"baseurl={MIRROR}/signed", "gpgcheck=1", f"gpgkey={key}", *more)

    public, imported = "https://keys.invalid/KEY", "rpm --import /etc/{}.asc; ".format
    cases = {
        "file": (signed("file:///etc/lab.asc"), "pass", "can be imported"),
        "remote": (signed(f"{MIRROR}/lab.asc"), "pass", "can be imported"),
        "imported": (signed(public) + imported("lab"), "pass", "is imported"),
        "absent": (signed("file:///etc/gone"), "fail", "/etc/gone does not exist"),
        "public": (signed(public) + imported("other"), "fail", "keys.invalid"),
        "wrong": (signed("file:///etc/other.asc"), "fail", "holds another"),
        "no-key": (signed("file:///etc/hosts"), "fail", "holds no public key"),
        "unsigned": (only(f"baseurl={MIRROR}/{EL9}", "gpgcheck=1", "gpgkey=file:///etc/lab.asc"), "fail", "not signed"),
        "metadata": (signed("file:///etc/lab.asc", "repo_gpgcheck=1"), "pass", "metadata"),
        "metadata-wrong": (signed("file:///etc/other.asc", "repo_gpgcheck=1") + imported("lab"), "fail", "repomd"),
        "metadata-unsigned": (only(f"baseurl={MIRROR}/{EL9}", "repo_gpgcheck=1"), "fail", "not signed"),
    }
    judge(lab, {name: (setup, "repo.gpg", status, words) for name, (setup, status, words) in cases.items()})


@pytest.mark.slow
def test_packages(lab):
    for name in ("partial", "needy", "hollow"):
        add_rpm(lab.mirror / name, "socat", requires="libgone" * (name == "needy"))
    for name in ("needy", "hollow"):
        add_rpm(lab.mirror / name, "conntrack-tools")
    shell(f"rm {lab.mirror}/hollow/noarch/socat*")
    (lab.dir / "modules.yaml").write_text(MODULE)
    shell(f"cd {lab.mirror}; cp -r {EL9} modular; modifyrepo_c {lab.dir}/modules.yaml modular/repodata")
    partial = only(f"baseurl={MIRROR}/partial")
    python = "rm /usr/bin/python3; ln -s /bin/false /usr/bin/python3"
    cases = {
        "wrong-python": (python, "fail", "dnf fails"),
        "healthy": ("", "pass", "tried with dnf"),
        "no-python": ("rm /usr/bin/python3*", "fail", "Python.*is missing"),
        "partial": (partial, "fail", "no repository offers conntrack-tools"),
        "installed": (partial + install("conntrack-tools"), "pass", "can be installed: socat"),
        "provided": (partial + install("other", "Provides: conntrack-tools"), "pass", ""),
        "needy": (only(f"baseurl={MIRROR}/needy"), "fail", "nothing provides libgone"),
        "hollow": (only(f"baseurl={MIRROR}/hollow"), "fail", "file is missing.*socat"),
        "excluded": (main_option("exclude=soc*"), "fail", "socat is hidden by exclude="),
        "modular": (only(f"baseurl={MIRROR}/modular"), "fail", "socat is hidden by modular filtering"),
        "conflict": (install("rival", "Conflicts: socat"), "fail", "rival.*conflicts"),
    }
    judge(lab, {name: (setup, "repo.packages", status, words) for name, (setup, status, words) in cases.items()})


def test_like_nodes_cost_the_mirror_one_download(lab):
    lab.boot(*(f"n{n}" for n in range(6)))
    lab.check("--only", "repo").expect_healthy()
    requests = [line.split('"')[1] for line in lab.mirror_log.read_text().splitlines() if '"' in line]

    def count(method, part):
        return sum(request.startswith(method) and part in request for request in requests)

    assert (count("GET", "repomd.xml"), count("HEAD", "primary"), count("GET", "primary")) == (7, 6, 1)
    assert count("GET", ".rpm") == 2
