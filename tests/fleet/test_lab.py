"""The lab itself: the other tests mean something only if real tools work and break in it as on real nodes."""

import json
import os

import pytest

from lab import MASTER, PASSWORD, Host, shell, wait_until
from outcome import Run
from recipes import APT_NODE, INSTALL, NO_KEY, ONLY_PYTHON2, firewall, listen, pose_as, repo, sudoers


def test_a_test_sees_only_the_labs_network_and_processes(lab):
    assert [link["ifname"] for link in json.loads(shell("ip -j link show up").stdout)] == ["lo", "br0"]
    assert shell("ip route show default").stdout == ""
    assert os.getppid() == 1


def test_nodes_have_their_own_names_files_and_firewalls(lab):
    lab.boot(Host("open", "touch /etc/mark; " + listen(80)), Host("shut", listen(80) + firewall("tcp dport 80 reject")))
    lab.boot("late")
    assert lab.ssh("open", "hostname; sudo -n id -u; ls /etc/mark").stdout.split() == ["open", "0", "/etc/mark"]
    assert lab.ssh("shut", "getent hosts late && test ! -e /etc/mark").returncode == 0
    assert lab.ssh("late", "curl -sf http://open/").returncode == 0
    assert lab.ssh("late", "curl -sf http://shut/").returncode == 7


def test_package_managers_install_from_the_mirror(lab):
    yum, apt, cut_off = lab.boot("yum", Host("apt", APT_NODE), Host("cut-off", repo("dvd", "baseurl=file:///mnt/dvd")))
    assert "socat" in yum.sh(INSTALL).stdout
    assert "Setting up socat" in apt.sh("apt-get update --error-on=any; apt-get install -y socat").stdout
    assert "repository 'dvd'" in cut_off.sh(INSTALL, check=False).stdout


def test_ansible_reads_the_inventory_and_becomes_root(lab):
    asks = NO_KEY + sudoers("deploy ALL=(ALL) ALL")
    lab.boot(Host("cp", asks, MASTER, ansible_password=PASSWORD, ansible_become_pass=PASSWORD, peers=["@cp@"]))
    done = lab.ansible("etcd", "-m", "shell", "-a", "echo $(id -u) {{ peers[0] }}")
    assert f"0 {lab.nodes['cp'].address}" in done.stdout


def test_a_node_can_have_only_python_2(lab, python2):
    lab.boot(Host("old", ONLY_PYTHON2))
    assert lab.ssh("old", "! command -v python3 && python -c 'import ssl; print 2'").stdout == "2\n"


def test_the_picture_shows_what_is_left_behind_but_not_a_login(lab):
    (node,) = lab.boot("node")
    before = node.picture()
    assert lab.ssh("node", "sudo -n true").returncode == 0
    node.expect_unchanged(before)
    node.sh("touch /tmp/left /etc/left; rm /etc/fstab; " + listen(81))
    left = "\n".join(node.picture() - before)
    for trace in ("file /tmp/left", "file /etc/left", "file /etc/fstab", "python3", "socket tcp 0.0.0.0:81"):
        assert trace in left
    assert node.runs("python3 -m http.server -b 0.0.0.0 81") and not node.runs("python3")
    with pytest.raises(AssertionError, match="/tmp/left"):
        node.expect_unchanged(before)


def test_one_snippet_does_not_wake_what_another_has_stopped(lab):
    os.setsid()  # As under a CI runner, where no shell with job control is above the tests.
    (node,) = lab.boot(Host("node", "trap '' HUP; " + pose_as("stopped") + "pkill -STOP -x stopped"))
    wait_until(lambda: node.sh("ps -C stopped -o state=").stdout == "T\n")
    node.sh("sleep 600 & exec timeout 60 true")
    assert node.sh("ps -C stopped -o state=").stdout == "T\n"


def test_expectations_fail_when_the_report_differs(tmp_path):
    result = {"host": "a", "check": "swap.active", "status": "fail", "message": "on", "evidence": ["/dev/dm-1"]}
    (tmp_path / "report.json").write_text(json.dumps({"results": [result]}))
    (tmp_path / "output").touch()
    run = Run(1, 0, tmp_path)
    run.expect("a", "swap.active", "warn|fail", says="DM-1")
    run.expect_healthy("a", but="swap")
    for wrong in (
        lambda: run.expect("a", "swap.active", "pass"),
        lambda: run.expect("a", "swap.active", "fail", says="zram"),
        lambda: run.expect("a", "swap.active", "fail", remedy="swapoff"),
        lambda: run.expect("b", "swap.active", "fail"),
        lambda: run.expect_healthy("b"),
        run.expect_healthy,
    ):
        with pytest.raises(AssertionError):
            wrong()


@pytest.mark.parametrize(
    ("status", "reason", "message"),
    [
        ("warn", "unverified", "not tried"),
        ("skip", "waived", "waived"),
        ("skip", "not-applicable", "there is no package manager"),
        ("skip", "blocked", "blocked by ssh.connect: no shell"),
    ],
)
def test_a_check_that_was_not_judged_is_not_healthy(tmp_path, status, reason, message):
    result = {"host": "a", "check": "repo.packages", "status": status, "reason": reason, "message": message}
    (tmp_path / "report.json").write_text(json.dumps({"results": [result]}))
    (tmp_path / "output").touch()
    with pytest.raises(AssertionError):
        Run(0, 0, tmp_path).expect_healthy("a")
