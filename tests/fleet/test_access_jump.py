"""Nodes that the control machine reaches only through a jump host."""

import signal

import pytest

from lab import GATEWAY, PASSWORD, Host, shell, wait_until
from recipes import NO_KEY, STOP_SSHD, firewall, sshd
from test_access import ONLY, expect_root_shell

HIDDEN = firewall(f"ip saddr {GATEWAY} tcp dport 22 reject")
WAYS = {
    "jump": "-J deploy@@gate@",
    "command": "-o ProxyCommand='ssh -F config -q -W %h:%p deploy@@gate@'",
    "netcat": "-o ProxyCommand='ssh -F config deploy@@gate@ busybox nc %h %p'",
}


def go_through(lab, way, *options):
    lab.vars["ansible_ssh_common_args"] = f"-F config {way}"
    config = [f"IdentityFile {lab.key}", f"UserKnownHostsFile {lab.known_hosts}", *options]
    (lab.home / "config").write_text("\n".join(config) + "\n")


def logins(node):
    return node.path("/run/sshd.log").read_text().count("Accepted ")


def leftovers(lab):
    return shell(f"pgrep -a -x ssh -r R,S,D; ls {lab.env['TMPDIR']}", check=False).stdout


def use_own_tmp(lab):
    lab.env["TMPDIR"] = shell("mount -t tmpfs tmpfs /mnt; printf /mnt").stdout


@pytest.mark.parametrize("way", WAYS)
def test_each_way_through_a_jump_host(lab, way):
    exotic = sshd("KexAlgorithms sntrup761x25519-sha512@openssh.com")
    gate, *_ = lab.boot("gate", Host("a", HIDDEN), Host("b", HIDDEN), Host("exotic", exotic + HIDDEN))
    go_through(lab, WAYS[way])
    use_own_tmp(lab)
    expect_root_shell(lab.check(*ONLY, "-l", "!gate"), "a", "b", "exotic")
    assert logins(gate) == (4 if way == "netcat" else 1)
    assert leftovers(lab) == ""


def test_a_dead_node_behind_the_jump_host_is_told_from_a_dead_jump_host(lab):
    def through(gate):
        return {"ansible_ssh_extra_args": f"-J deploy@@{gate}@"}

    lab.boot("gate", Host("down", STOP_SSHD), Host("strict", sshd("AllowTcpForwarding no")), Host("shut", NO_KEY))
    lab.boot(
        Host("fine", HIDDEN, "nodes", **through("gate")),
        Host("refused", STOP_SSHD, "nodes", **through("gate")),
        Host("silent", firewall("tcp dport 22 drop"), "nodes", **through("gate")),
        *(Host(f"behind-{gate}", "", "nodes", **through(gate)) for gate in ("down", "strict", "shut")),
    )
    go_through(lab, "")
    run = lab.check(*ONLY, "-l", "nodes")
    expect_root_shell(run, "fine")
    run.expect("refused", "ssh.connect", "fail", "through .* was refused")
    run.expect("silent", "ssh.connect", "fail", "through .* timed out")
    run.expect("behind-down", "ssh.connect", "fail", "cannot get through.*refused")
    run.expect("behind-strict", "ssh.connect", "fail", "cannot get through.*prohibited", remedy="AllowTcpForwarding")
    run.expect("behind-shut", "ssh.connect", "fail", "cannot get through.*permission denied")


def test_two_hops(lab):
    lab.boot("outer", Host("inner", HIDDEN), Host("node", HIDDEN))
    go_through(lab, "-J deploy@@outer@,deploy@@inner@:22")
    expect_root_shell(lab.check(*ONLY, "-l", "node"), "node")
    assert logins(lab.nodes["outer"]) == logins(lab.nodes["inner"]) == 1


def test_kubesprays_bastion_with_a_password_of_its_own(lab):
    bastion, _ = lab.boot(Host("bastion", NO_KEY, "bastion", ansible_password=PASSWORD), Host("node", HIDDEN))
    lab.vars["ansible_ssh_extra_args"] = lab.vars.pop("ansible_ssh_common_args")
    expect_root_shell(lab.check(*ONLY, "-l", "node"), "node")
    assert logins(bastion) == 1


def test_the_users_own_shared_connection_is_used(lab):
    gate, _ = lab.boot("gate", Host("node", HIDDEN))
    go_through(lab, WAYS["jump"], "ControlPath ./master-%h")
    shell(f"cd {lab.home}; ssh -F config -MNf deploy@{gate.address}")
    gate.sh(NO_KEY)
    expect_root_shell(lab.check(*ONLY, "-l", "node"), "node")


def test_nothing_stays_on_the_control_machine_after_sigkill(lab):
    gate, _ = lab.boot("gate", Host("node", firewall("tcp dport 22 drop")))
    go_through(lab, WAYS["jump"])
    use_own_tmp(lab)
    running = lab.start_check(*ONLY, "-l", "node", "-T", "300")
    wait_until(lambda: " -W " in leftovers(lab))
    assert "gapcheck-" in leftovers(lab)
    running.signal(signal.SIGKILL)
    running.wait()
    wait_until(lambda: leftovers(lab) == "")


@pytest.mark.slow
def test_100_nodes_behind_one_jump_host_with_default_settings(lab):
    names = [f"n{number}" for number in range(100)]
    gate, *_ = lab.boot("gate", *names)
    shell("ip route add unreachable 10.77.1.0/24; " + f"ip route add {gate.address} dev br0")
    go_through(lab, WAYS["jump"])
    expect_root_shell(lab.check(*ONLY, "-l", "!gate", "-T", "60"), *names)
    assert logins(gate) == 1
