"""repo.* beside the real apt."""

import pytest

from lab import GATEWAY, MIRROR, Host
from mirror import add_deb
from recipes import APT_NODE, file, hold_lock
from shell import shell

INSTALL = "apt-get update --error-on=any; apt-get -y --download-only install socat conntrack-tools"
KEY = "/etc/apt/trusted.gpg.d/lab.gpg"


def only(path, options=""):
    return file("/etc/apt/sources.list", f"deb {options} {MIRROR}/{path} stable main")


def also(line):
    return f"echo '{line}' >>/etc/apt/sources.list; "


def mirror_list(path):
    return file("/etc/apt/mirrors", f"{MIRROR}/{path}") + file(
        "/etc/apt/sources.list", "deb mirror+file:///etc/apt/mirrors stable main"
    )


def stanza(path, *more):
    fields = ["Types: deb", f"URIs: {MIRROR}/{path}", "Suites: stable", "Components: main", *more]
    return file("/etc/apt/sources.list.d/site.sources", *fields)


def installed(name, status="install ok installed"):
    fields = rf"Package: {name}\nStatus: {status}\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n\n"
    return f"printf '{fields}' >>/var/lib/dpkg/status; "


@pytest.mark.slow
def test_apt(lab):
    shell(f"""
        cd {lab.mirror}
        for copy in unsigned gutted expired hollow needy; do cp -r debian $copy; done
        rm unsigned/dists/stable/InRelease gutted/dists/stable/main/*/Packages hollow/pool/socat*
        mkdir flat; cp -r debian/pool debian/dists/stable/main/*/Packages flat
        export GNUPGHOME=$PWD/expired/.gnupg; cd expired/dists/stable
        sed -i '1i Valid-Until: Mon, 01 Jan 2024 00:00:00 UTC' Release; gpg -q --yes --clearsign -o InRelease Release
    """)
    add_deb(lab.mirror / "needy", "socat", depends="libgone")
    add_deb(lab.mirror / "partial", "socat")
    partial, no_list = only("partial", "[trusted=yes]"), "rm /etc/apt/sources.list; "
    hook = file("/etc/apt/apt.conf.d/15stamp", 'APT::Update::Post-Invoke-Success {"touch /var/lib/apt/stamp";};')
    proxy = file("/etc/apt/apt.conf.d/proxy", f'Acquire::http::Proxy "http://me:Hunter2-secret@{GATEWAY}:1";')
    cases = {
        "healthy": (hook + "rm /usr/bin/curl; touch /var/lib/dpkg/lock", "packages", "pass", "tried with apt"),
        "deb822": (no_list + stanza("debian", f"Signed-By: {KEY}"), "packages", "pass", ""),
        "flat": (no_list + also(f"deb [trusted=yes] {MIRROR}/flat ./"), "packages", "pass", ""),
        "listed": (mirror_list("debian"), "reachable", "pass", ""),
        "listed-dead": (mirror_list("nope"), "reachable", "fail", "Release file"),
        "listed-gutted": (mirror_list("gutted"), "reachable", "fail", "404.*Packages"),
        "disabled": (stanza("nope", "Enabled: no"), "reachable", "pass", ""),
        "none": (no_list, "config", "fail", "no repository"),
        "malformed": (also(f"deb {MIRROR}/debian"), "config", "fail", "Malformed entry 2"),
        "public": (also("deb http://deb.invalid/debian bookworm main"), "reachable", "fail", "resolving 'deb.invalid"),
        "dead-port": (also(f"deb http://{GATEWAY}:1/debian stable main"), "reachable", "fail", "^[^;]*refused[^;]*$"),
        "wrong-path": (stanza("nope"), "reachable", "fail", "404"),
        "no-flat": (also(f"deb [trusted=yes] {MIRROR}/nope ./"), "reachable", "fail", "404"),
        "gutted": (only("gutted"), "reachable", "fail", "404.*Packages"),
        "expired": (only("expired"), "reachable", "fail", "expired"),
        "proxy": (proxy, "reachable", "fail", "refused"),
        "disc": (also("deb cdrom:[Debian 12 DVD]/ bookworm main"), "reachable", "fail", "cdrom"),
        "no-key": (f"rm {KEY}", "gpg", "fail", "NO_PUBKEY"),
        "closed-key": (f"chmod 600 {KEY}", "gpg", "fail", "NO_PUBKEY"),
        "unsigned": (only("unsigned"), "gpg", "fail", "not signed"),
        "partial": (partial, "packages", "fail", "no repository offers conntrack-tools"),
        "installed": (partial + installed("conntrack-tools"), "packages", "pass", "installed: socat"),
        "removed": (partial + installed("conntrack-tools", "deinstall ok config-files"), "packages", "fail", ""),
        "needy": (only("needy"), "packages", "fail", "libgone"),
        "hollow": (only("hollow"), "packages", "fail", "socat_1_all.deb"),
        "interrupted": ("touch /var/lib/dpkg/updates/0000", "lock", "fail", "interrupted"),
        "half": (installed("other", "install ok half-configured"), "lock", "warn", "other"),
        "broken": ("echo junk >/var/lib/dpkg/status", "lock", "fail", "dpkg database is broken"),
        "held": (hold_lock("/var/lib/dpkg/lock-frontend"), "lock", "warn", ""),
    }
    lab.boot(*(Host(name, APT_NODE + setup) for name, (setup, *_) in cases.items()))
    before = lab.nodes["healthy"].picture()
    run = lab.check("--only", "repo")
    lab.nodes["healthy"].expect_unchanged(before)
    assert "Hunter2" not in run.output
    for name, (_, check, status, words) in cases.items():
        run.expect(name, f"repo.{check}", status, says=words)
        run.expect_healthy(name, but=f"repo.{check}" if status == "fail" else "")
    for name, (_, _, status, _) in cases.items():
        if name != "held":
            done = lab.nodes[name].sh("echo 'Acquire::Retries 0;' >/etc/apt/apt.conf;" + INSTALL, check=False)
            assert (done.returncode != 0) == (status == "fail"), f"{name}: {done.stdout}"
    for name in ("public", "wrong-path", "disc"):
        lab.nodes[name].sh(run.results[name, "repo.reachable"]["remedy"] + "\n" + INSTALL)
