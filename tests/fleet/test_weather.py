"""What the installer would get past is no failure."""

import sys
from pathlib import Path

import pytest

from lab import GATEWAY, MASTER, Host, shell, wait_until
from recipes import APT_NODE, file, firewall, repo, sshd, sudoers
from shell import succeeds


@pytest.fixture
def habit(lab):
    """The snippet that gives a node the lab's mirror with one of the habits of repo_server.py."""
    server = Path(__file__).with_name("repo_server.py")
    shell(f"{sys.executable} {server} {lab.mirror} {GATEWAY} 8181 >/dev/null 2>&1 &")
    wait_until(lambda: succeeds(f"curl -sf http://{GATEWAY}:8181/plain/"))
    return lambda name: repo("local", f"baseurl=http://{GATEWAY}:8181/{name}/el9/$basearch", "gpgcheck=0")


def test_a_mirror_that_is_busy_once_is_asked_again(lab, habit):
    lab.boot(Host("busy", habit("busy")))
    lab.check("--only", "repo.reachable").expect("busy", "repo.reachable", "pass")


@pytest.mark.slow
def test_a_slow_mirror_holds_up_one_node_and_costs_no_other_its_login(lab, habit):
    strict = sshd("ClientAliveInterval 1", "ClientAliveCountMax 2")
    lab.boot(Host("cp", strict, MASTER), Host("slow", habit("slow")))
    run = lab.check("--only", "repo.reachable,port")
    run.expect("slow", "repo.reachable", "pass")
    run.expect("cp", "port.reachable", "pass")


def test_many_nodes_get_the_same_answer_with_and_without_curl(lab):
    closed = firewall("tcp dport 8180 drop", "output") + "echo timeout=2 >>/etc/dnf/dnf.conf"
    lab.boot("n1", "n2", Host("closed", closed), "n3")
    run = lab.check("--only", "repo.reachable", "-f", "1", "-v")
    for name in ("n1", "n2", "n3"):
        run.expect(name, "repo.reachable", "pass")
    run.expect("closed", "repo.reachable", "fail", says="timed out")


def test_two_lost_packets_are_no_firewall(lab):
    loses_two = firewall("tcp dport 10250 tcp flags == syn quota until 125 bytes drop")
    lab.boot(Host("cp", groups=MASTER), Host("lossy", loses_two))
    run = lab.check("--only", "port.reachable,net.mtu")
    assert "used" in lab.nodes["lossy"].sh("nft list ruleset").stdout
    assert run.code == 0


def test_sudo_that_logs_every_command(lab):
    lab.boot(Host("cp", sudoers("Defaults log_subcmds", "deploy ALL=(ALL) NOPASSWD: ALL"), MASTER), "w1")
    lab.check("--only", "sudo,port,repo").expect_healthy()


def test_a_broken_apt_hook_stops_apt_and_a_sound_one_does_not(lab):
    def hook(command):
        return APT_NODE + file("/etc/apt/apt.conf.d/99site", f'APT::Update::Pre-Invoke {{"{command}";}};')

    lab.boot(Host("gone", hook("/opt/agent/bin/notify")), Host("sound", hook("/bin/true")))
    run = lab.check("--only", "repo")
    run.expect_healthy("sound")
    (cause,) = [cause for cause in run.report["causes"] if cause["status"] == "fail"]
    assert "/opt/agent/bin/notify" in cause["message"]
    assert lab.nodes["gone"].sh("apt-get update", check=False).returncode
