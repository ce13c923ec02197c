"""From finding to fixed, with real Ansible."""

import json
import re
from pathlib import Path

import pytest

from lab import MASTER, MIRROR, Host
from recipes import APT_NODE, STOP_SSHD, SWAP_ON, file, repo, sudoers

# The nodes share this machine's kernel, so the real programs are removed and these stand in.
STAND_INS = (
    "rm -f /usr/sbin/{swapoff,modprobe} /sbin/{swapoff,modprobe}; "
    + file("/usr/sbin/swapoff", "#!/bin/sh", 'heading=$(head -1 /proc/swaps); echo "$heading" >/proc/swaps')
    + file("/usr/sbin/modprobe", "#!/bin/sh", '[ $# = 1 ] && mkdir "/sys/module/$1"')
    + "chmod +x /usr/sbin/{swapoff,modprobe}; "
)
FSTAB = "/dev/vda / ext4 defaults 0 1\n/dev/swap /swap ext4 defaults\n{}/dev/dm-1\tnone swap sw 0 0\n"
SWAP_AT_BOOT = f"printf '{FSTAB.format('')}' >/etc/fstab; "
SWAP_UNIT = (
    file(r"'/etc/systemd/system/big\x2done.swap'", "[Swap]", "What=/big-one")
    + "mkdir -p /etc/systemd/system/swap.target.wants; "
    + r"ln -s '../big\x2done.swap' /etc/systemd/system/swap.target.wants/; "
)
REPOS = """[dead.1]
baseurl=file:///mnt/dvd
enabled = 1

[bare]
baseurl=file:///mnt/other

[dead-1]
baseurl={mirror}/el9/$basearch/
enabled=1
"""
TASKS = Path(__file__).parents[2] / "src/report/playbook/tasks"
# Not sudo.latency, whose warning on a busy machine would fail a strict run.
UNDER_REPAIR = "ssh,sudo.noprompt,swap,repo,host.resolves"


def changes(done) -> dict[str, int]:
    """The playbook's recap, which must show no failure."""
    assert done.returncode == 0, done.stdout
    return {host: int(count) for host, count in re.findall(r"^(\S+) +: ok=\d+ +changed=(\d+)", done.stdout, re.M)}


@pytest.mark.slow
def test_check_repair_and_check_again(lab):
    dead_source = "echo 'deb  [arch=amd64] http://10.77.0.1:9/debian stable main' >>/etc/apt/sources.list"
    _, swap, repos, apt, nameless = lab.boot(
        Host("cp", STAND_INS, MASTER),
        Host("swap", STAND_INS + SWAP_ON + SWAP_AT_BOOT + SWAP_UNIT),
        Host("repos", STAND_INS + file("/etc/yum.repos.d/several.repo", REPOS.format(mirror=MIRROR))),
        Host("apt", STAND_INS + APT_NODE + dead_source, gapcheck_packages=["socat"]),
        Host("nameless", STAND_INS + "sed -i '/ nameless$/d' /etc/hosts"),
    )
    before = lab.check("--only", UNDER_REPAIR, "--fix-playbook", "fix.yml", "--save-facts", "facts")
    assert before.code == 1 and "ansible-playbook -i" in before.output

    assert changes(lab.playbook("fix.yml", "--check")).keys() == {"swap", "repos", "apt", "nameless"}
    assert swap.path("/etc/fstab").read_text() == FSTAB.format("")
    assert all(changes(lab.playbook("fix.yml")).values())
    assert changes(lab.playbook("fix.yml")) == {"swap": 0, "repos": 0, "apt": 0, "nameless": 0}

    assert swap.path("/etc/fstab").read_text() == FSTAB.format("#")
    assert swap.sh("cat /etc/fstab.*~ /etc/systemd/system/big*~").stdout == FSTAB.format("") + "[Swap]\nWhat=/big-one\n"
    disabled = REPOS.replace("enabled = 1", "enabled=0").replace("[bare]", "[bare]\nenabled=0")
    assert repos.path("/etc/yum.repos.d/several.repo").read_text() == disabled.format(mirror=MIRROR) + "\n"
    assert apt.sh("grep -c ^deb /etc/apt/sources.list").stdout == "1\n"
    assert nameless.sh("getent hosts nameless").stdout.split()[0] == nameless.address

    after = lab.check("--only", UNDER_REPAIR, "--strict")
    assert after.code == 0

    diff = lab.gapcheck("diff", before.json, after.json)
    assert diff.returncode == 0 and "0 newly failing, 0 still failing, 0 no longer checked" in diff.stdout
    for fixed in ("swap.active on swap", "swap.persistent on swap", "repo.reachable on repos, apt", "on nameless"):
        assert fixed in diff.stdout.split("FIXED")[1]
    assert lab.gapcheck("diff", after.json, before.json).returncode == 1

    assert lab.gapcheck("replay", "facts", "--json", "replayed.json").returncode == 1
    assert json.loads((lab.home / "replayed.json").read_text()) == before.report


def test_the_playbook_keeps_to_hosts_that_it_can_repair_and_text_stays_text(lab):
    template = "/etc/yum.repos.d/{{lookup('pipe','touch rendered')}}.repo"
    odd, *_ = lab.boot(
        Host("odd", STAND_INS + SWAP_ON + repo("dvd", "baseurl=file:///mnt/dvd")),
        Host("healthy", STAND_INS),
        Host("dead", STOP_SSHD),
        Host("no-root", STAND_INS + SWAP_ON + sudoers("deploy ALL=(ALL) ALL")),
    )
    odd.path("/etc/yum.repos.d/dvd.repo").rename(odd.path(template))
    lab.hosts["odd"].name = "*"  # As a pattern, every host.
    lab.check("--only", "ssh,sudo,swap,repo.reachable", "--fix-playbook", "fix.yml")
    assert changes(lab.playbook("fix.yml")) == {"*": 2}
    assert "enabled=0" in odd.path(template).read_text() and not (lab.home / "rendered").exists()
    left = (lab.home / "fix.yml").read_text().split("Left to you")[1].split("\n---")[0]
    assert all(words in left for words in ("ssh.connect on dead", "sudo.noprompt on no-root", "swap.active on no-root"))

    lab.check("--only", "swap", "--limit", "healthy", "--fix-playbook", "fix.yml")
    assert changes(lab.playbook("fix.yml")) == {}


@pytest.mark.slow
def test_the_tasks_for_packages_modules_and_sysctls(lab):
    # ip_forward belongs to the node's own network namespace.
    setup = STAND_INS + "mount -t tmpfs tmpfs /sys/module; sysctl -w net.ipv4.ip_forward=0; "
    setup += file("/etc/sysctl.conf", "net.ipv4.ip_forward=0", "net.ipv4.ip_forward_use_pmtu=0")
    yum, apt = lab.boot(Host("yum", setup), Host("apt", setup + APT_NODE + "rm /etc/sysctl.conf"))
    repair = {
        "packages": [{"name": "socat"}],
        "modules": [{"name": "br_netfilter"}],
        "sysctls": [{"key": "net.ipv4.ip_forward", "value": "1"}],
    }
    tasks = [{"import_tasks": str(TASKS / f"{kind}.yml")} for kind in repair]
    play = {"hosts": "all", "gather_facts": False, "vars": {"repair": repair}, "tasks": tasks}
    (lab.home / "fix.yml").write_text(json.dumps([play]))
    assert changes(lab.playbook("fix.yml")) == {"yum": 6, "apt": 5}
    assert changes(lab.playbook("fix.yml")) == {"yum": 0, "apt": 0}
    state = "ls /sys/module; cat /proc/sys/net/ipv4/ip_forward /etc/{modules-load.d,sysctl.d}/*kubernetes.conf"
    for node, installed in ((yum, "rpm -q socat"), (apt, "dpkg -s socat")):
        assert node.sh(f"{installed} >/dev/null; {state}").stdout == (
            "br_netfilter\n1\nbr_netfilter\nnet.ipv4.ip_forward = 1\n"
        )
    assert yum.path("/etc/sysctl.conf").read_text() == "net.ipv4.ip_forward=1\nnet.ipv4.ip_forward_use_pmtu=0\n"
