"""Levels, and a user's own profile with site checks."""

from lab import MASTER, Host
from recipes import SWAP_ON, file, sudoers

PROFILE = """
format: 1
extends: kubespray
roles:
  storage: [ceph]
levels:
  swap.active: default
  site.agent: warn
site_checks:
  ca:
    title: The site's CA is installed
    command: test -r /root/site-ca.crt
    remedy: "# Copy it from the bastion."
  agent:
    title: The agent is version 2
    command: cat /etc/agent
    expect_output: ^version 2\\.\\d+$
    remedy: yum update -y agent
  disk:
    title: The storage disk is blank
    roles: [storage]
    command: test -e /etc/slow && sleep 60; exit 3
    expect_exit: 3
    timeout: 1
    remedy: "# Wipe it."
"""


def test_site_checks(lab):
    ready = file("/root/site-ca.crt", "x") + file("/etc/agent", "name a", "version 2.1")
    lab.boot(
        Host("cp", ready, groups=MASTER),
        Host("bare", file("/etc/agent", "version 1.9") + SWAP_ON),
        Host("storage", ready, groups="ceph"),
        Host("hangs", ready + "touch /etc/slow", groups="ceph"),
        Host("waived", gapcheck_skip="site"),
        Host("no-sudo", ready + sudoers()),
    )
    (lab.home / "acme.yaml").write_text(PROFILE)
    run = lab.check("--profile", "acme.yaml", "--only", "site,sudo,swap.active", "--save-facts", "facts.json")
    assert run.report["profile"] == "acme"
    run.expect("cp", "site.ca", "pass")
    run.expect("cp", "site.agent", "pass")
    run.expect("cp", "site.disk", "skip", reason="not-applicable")
    run.expect("bare", "site.ca", "fail", says="exits with 1", remedy="bastion")
    run.expect("bare", "site.agent", "warn", says="version 1.9")
    run.expect("bare", "swap.active", "fail")
    run.expect("storage", "site.disk", "pass")
    run.expect("hangs", "site.disk", "error", says="timed out")
    run.expect("waived", "site.ca", "skip", reason="waived")
    run.expect("no-sudo", "site.ca", "skip", reason="blocked")
    assert not lab.nodes["hangs"].runs("sleep 60")
    assert "test -r /root/site-ca.crt" in lab.gapcheck("script", "--profile", "acme.yaml").stdout
    (lab.home / "acme.yaml").unlink()
    assert "site.ca" in lab.gapcheck("replay", "facts.json").stdout


def test_swap_fails_only_where_the_installer_leaves_it_on(lab):
    lab.boot(Host("cp", SWAP_ON, groups=MASTER))
    for profile in ("kubernetes", "tos"):
        lab.check("--profile", profile, "--only", "swap").expect("cp", "swap.active", "fail")
    for profile in ("kubespray", "kubesphere", "kubeasz", "choerodon"):
        run = lab.check("--profile", profile, "--only", "swap")
        run.expect("cp", "swap.active", "warn", reason="installer-repairs")
