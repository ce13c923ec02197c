"""New nodes for a running cluster."""

from lab import MASTER, Host
from recipes import SWAP_ON, clock, firewall, listen, pose_as, touch

MEMBER = touch("/etc/kubernetes/kubelet.conf") + pose_as("kubelet")
CONTROL_PLANE = MEMBER + pose_as("kube-apiserver") + listen(6443) + listen(10250)


def test_new_nodes_must_be_clean_and_reach_the_real_api_server(lab):
    lab.boot(
        "fine",
        "shut-out",
        Host("used", MEMBER),
        Host("old", MEMBER + SWAP_ON + listen(10250)),
        Host(
            "cp",
            CONTROL_PLANE + firewall("ip saddr @shut-out@ tcp dport 6443 reject with icmp type host-prohibited"),
            MASTER,
        ),
    )
    run = lab.check("--adding", "fine,shut-out,used", "--only", "port,install,swap")
    run.expect("fine", "port.free", "pass")
    run.expect("fine", "install.leftovers", "pass")
    # A member's tunnel answers no probe.
    assert "6443" not in str(run.expect("fine", "port.reachable", "warn", "4789/udp", reason="unverified"))
    run.expect("shut-out", "port.reachable", "fail", "6443")
    run.expect("used", "install.leftovers", "fail", "--adding")
    assert all(result["status"] != "fail" for (host, _), result in run.results.items() if host in ("cp", "old"))

    run = lab.check("--limit", "fine,shut-out", "--only", "port")
    run.expect("shut-out", "port.reachable", "fail", "6443")
    run.expect("fine", "port.reachable", "pass|warn")


def test_the_members_clocks_are_right_however_many_new_ones_differ(lab):
    lab.boot(Host("cp", MEMBER, MASTER), Host("new1", clock("-600")), Host("new2", clock("-600")), "new3")
    run = lab.check("--adding", "new*", "--only", "time.skew")
    run.expect("new1", "time.skew", "fail")
    run.expect("new3", "time.skew", "pass")


def test_a_pattern_that_names_nobody_is_bad_input(lab):
    lab.boot(Host("cp", groups=MASTER))
    assert lab.gapcheck("check", "-i", lab.write_inventory(), "--adding", "nobody").returncode == 2
