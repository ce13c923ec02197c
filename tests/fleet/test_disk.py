"""disk.*, on file systems that are really small, full, restricted or hung."""

from pathlib import Path

import pytest

from lab import MASTER, Host
from recipes import ONLY_PYTHON2, file, pose_as, slowed, sudoers

ROOMY = "size=500G,nr_inodes=5M"


def tmpfs(path, options=ROOMY):
    return f"mkdir -p {path}; mount -t tmpfs -o {options} tmpfs {path}; "


# The disk that the nodes share with this machine may be of any size.
HEALTHY = tmpfs("/var/lib/containerd") + tmpfs("/var/lib/kubelet") + tmpfs("/var/lib/etcd") + tmpfs("/tmp/releases")


def test_space_and_inodes(lab):
    both = {"etcd_data_dir": "/data/etcd", "kubelet_root_dir": "/data/kubelet"}
    lab.boot(
        Host("roomy", HEALTHY, MASTER),
        Host("small", HEALTHY + tmpfs("/var/lib/kubelet", "size=64M")),
        Host("full-logs", HEALTHY + tmpfs("/var/log", "size=1M")),
        Host("small-logs", HEALTHY + tmpfs("/var/log", "size=200M")),
        Host("no-inodes", HEALTHY + tmpfs("/var/lib/containerd", "size=500G,nr_inodes=900")),
        Host("shared", HEALTHY + tmpfs("/data", "size=3G"), MASTER, **both),
        Host("alone", HEALTHY + tmpfs("/data", "size=3G"), **both),
        Host("linked", HEALTHY + tmpfs("/small", "size=1G") + "ln -s small /data", containerd_storage_dir="/data/a/b"),
    )
    run = lab.check("--only", "disk")
    run.expect("roomy", "disk.space", "pass")
    run.expect("small", "disk.space", "fail", "/var/lib/kubelet.*64 MiB")
    run.expect("full-logs", "disk.space", "fail", "^/var/log")
    run.expect("small-logs", "disk.space", "pass")
    run.expect("no-inodes", "disk.space", "fail", "inodes")
    run.expect("shared", "disk.space", "fail", "4.0 GiB")
    run.expect("alone", "disk.space", "pass")
    run.expect("linked", "disk.space", "fail", "^/small")


def test_restricted_mounts_and_blocked_paths(lab):
    lab.boot(
        Host("hardened", "mount -o remount,noexec /tmp", MASTER),
        Host("in-memory", tmpfs("/var/lib/etcd", "noexec"), MASTER),
        Host("noexec", tmpfs("/opt/cni", "noexec")),
        Host("noexec-data", tmpfs("/var/lib/kubelet", "noexec")),
        Host("read-only", "mount --bind -o ro /usr/local /usr/local"),
        Host("dangling", "ln -s /data/kubelet /var/lib/kubelet"),
        Host("a-file", "touch /tmp/releases"),
        Host("no-root", sudoers() + tmpfs("/opt/cni/bin", "noexec,mode=700")),
    )
    run = lab.check("--only", "sudo,disk.mounts")
    run.expect("hardened", "disk.mounts", "pass")
    run.expect("in-memory", "disk.mounts", "warn", "^etcd's folder /var/lib/etcd is in memory [^;]*$")
    run.expect("noexec", "disk.mounts", "fail", "noexec", remedy="remount,exec /opt/cni")
    run.expect("noexec-data", "disk.mounts", "warn", "noexec", remedy="remount,exec /var/lib/kubelet")
    run.expect("read-only", "disk.mounts", "fail", "read-only.*/usr/local/bin")
    run.expect("no-root", "disk.mounts", "fail", "noexec")
    repaired = ("noexec", "read-only", "dangling", "a-file")
    for name in repaired:
        lab.nodes[name].sh(run.expect(name, "disk.mounts", "fail")["remedy"])
    lab.check("--only", "disk.mounts").expect_healthy(*repaired)


@pytest.mark.slow
def test_a_hung_mount_costs_one_fact(lab):
    if not Path("/dev/fuse").exists():
        pytest.skip("needs FUSE")
    hang = file(
        "/root/hang",
        "mknod /dev/fuse c 10 229; exec 3<>/dev/fuse; mkdir /var/lib/etcd",
        "mount -i --no-canonicalize -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 nas /var/lib/etcd",
        "sleep 600 &",
    )
    lab.boot(Host("hung", tmpfs("/var/lib/kubelet", "size=64M") + hang + "bash -e /root/hang", MASTER))
    run = lab.check("--only", "disk,docker,install")
    run.expect("hung", "disk.mounts", "fail", "/var/lib/etcd does not answer")
    run.expect("hung", "install.leftovers", "skip", reason="blocked")
    run.expect("hung", "docker.filesystem", "pass")

    # A level lowers the full disk, and not the folder that could not be read.
    (lab.home / "mine.yaml").write_text("format: 1\nname: mine\nextends: kubernetes\nlevels: {disk.space: warn}\n")
    run = lab.check("--only", "disk.space", "--profile", "mine.yaml")
    run.expect("hung", "disk.space", "error", "/var/lib/etcd timed out.*/var/lib/kubelet")
    assert run.code == 1


def test_etcds_disk_is_timed_and_left_as_it_was(lab):
    quick, *_ = lab.boot(
        Host("quick", "mkdir /var/lib/etcd", MASTER, etcd_heartbeat_interval=5000),
        Host("slow", slowed("fdatasync", 30), MASTER, etcd_heartbeat_interval=5000),
        Host("too-slow", slowed("fdatasync", 150), MASTER),
        Host("in-memory", tmpfs("/var/lib/etcd"), MASTER),
        Host("live", pose_as("etcd"), MASTER),
    )
    before = quick.picture()
    run = lab.check("--only", "disk.latency")
    # The disk is this machine's, however quick that is.
    run.expect("quick", "disk.latency", "pass|warn", r"\d+ syncs: median")
    run.expect("slow", "disk.latency", "warn", "over 10 ms")
    run.expect("too-slow", "disk.latency", "fail", "heartbeat of 100 ms")
    run.expect("in-memory", "disk.latency", "warn", "in memory")
    run.expect("live", "disk.latency", "skip", "left alone")
    quick.expect_unchanged(before)


def test_a_slow_disk_is_timed_while_the_same_node_listens_and_dials(lab):
    lab.boot(Host("cp", slowed("fdatasync", 150), MASTER), Host("worker"))
    run = lab.check("--only", "disk.latency,port.reachable")
    run.expect("cp", "disk.latency", "fail", "heartbeat of 100 ms")
    run.expect("cp", "port.reachable", "pass")
    run.expect("worker", "port.reachable", "pass")


def test_python_2_times_a_disk_too(lab, python2):
    lab.boot(Host("cp", ONLY_PYTHON2, MASTER, etcd_heartbeat_interval=5000))
    lab.check("--only", "disk.latency").expect("cp", "disk.latency", "pass|warn", r"\d+ syncs: median")
