"""Resources, the kernel and the system. The kernel is shared, so its files are covered with others."""

import os

import pytest

from lab import MASTER, Host
from recipes import ONLY_PYTHON2, START_SSHD, STOP_SSHD, file, pose_as

RELEASE = "5.14.0-427.el9.x86_64"
FOLDER = f"/lib/modules/{RELEASE}"
OPTIONS = """NAMESPACES NET_NS PID_NS IPC_NS UTS_NS INET EXT4_FS PROC_FS NETFILTER_XT_TARGET_REDIRECT
    NETFILTER_XT_MATCH_COMMENT FAIR_GROUP_SCHED CGROUPS CGROUP_SCHED CGROUP_BPF"""

ON_DEMAND = "veth nf_nat nft_compat ip_set xt_addrtype xt_comment xt_conntrack xt_mark xt_set xt_MASQUERADE"


def cover(path, *lines):
    copy = "/run/cover" + path.replace("/", "-")
    return file(copy, *lines) + f"mount --bind {copy} {path}; "


def kernel(loadable, built_in=""):
    """A distribution's kernel with no module loaded."""
    loadable += f" {ON_DEMAND}"
    return (
        "mount -t tmpfs tmpfs /sys/module; [ ! -d /proc/sys/net/bridge ] || mount -t tmpfs tmpfs /proc/sys/net/bridge; "
        + cover("/proc/sys/kernel/osrelease", RELEASE)
        + file(f"/boot/config-{RELEASE}", *(f"CONFIG_{option}=y" for option in OPTIONS.split()))
        + file(
            f"{FOLDER}/modules.dep", *(f"kernel/net/{name}.ko.xz: kernel/lib/crc.ko.xz" for name in loadable.split())
        )
        + file(f"{FOLDER}/modules.builtin", *(f"kernel/net/{name}.ko" for name in built_in.split()))
    )


def test_kernels(lab):
    stock = kernel("overlay nf_conntrack vxlan br_netfilter")
    lab.boot(
        Host("stock", stock + "sysctl -qw net.ipv4.ip_forward=0", groups=MASTER),
        Host("built-in", kernel("overlay nf_conntrack vxlan", built_in="br_netfilter")),
        Host("lacking", kernel("overlay nf_conntrack_ftp vxlan br_netfilter")),
        Host("barred", stock + file("/etc/modprobe.d/cis.conf", "install overlay /bin/false")),
        Host("no-veth", stock + f"sed -i /veth/d {FOLDER}/modules.dep"),
        Host("updated", stock + f"rm -r {FOLDER}"),
        Host("ipvs", stock, kube_proxy_mode="ipvs"),
        Host("refused", stock, kube_version="1.33.1"),
        Host("hardened", file("/etc/sysctl.d/99-zz.conf", "net.ipv4.ip_forward = 0") + "rm -f /etc/sysctl.conf"),
        Host("no-memory", cover("/sys/fs/cgroup/cgroup.controllers", "cpuset cpu io pids")),
        Host("controllers", cover("/sys/fs/cgroup/cgroup.controllers", "cpuset cpu io memory pids")),
    )
    run = lab.check("--only", "kernel")
    run.expect("stock", "kernel.version", "pass", says=RELEASE)
    run.expect("stock", "kernel.modules", "pass")
    run.expect("stock", "kernel.sysctl", "warn", says="ip_forward and", remedy="modprobe", reason="installer-repairs")
    run.expect("built-in", "kernel.modules", "pass")
    run.expect("lacking", "kernel.modules", "fail", says="lacks nf_conntrack$", remedy="kernel-modules")
    run.expect("barred", "kernel.modules", "fail", says="cis.conf bars the module overlay")
    run.expect("no-veth", "kernel.modules", "fail", says="lacks veth$")
    run.expect("updated", "kernel.modules", "fail", says="has no modules", remedy="reboot")
    run.expect("ipvs", "kernel.modules", "fail", says="ip_vs")
    run.expect("refused", "kernel.version", "fail", says="kubeadm 1.33.1")
    run.expect("no-memory", "kernel.cgroups", "fail", says="memory")
    run.expect("controllers", "kernel.cgroups", "pass")
    remedy = run.expect("hardened", "kernel.sysctl", "warn", says="99-zz.conf", reason="risk")["remedy"]
    lab.nodes["hardened"].sh(remedy.splitlines()[0])
    assert lab.nodes["hardened"].path("/etc/sysctl.d/99-zz.conf").read_text() == "net.ipv4.ip_forward = 1\n"


def test_resources_and_systems(lab):
    small = cover("/proc/meminfo", "MemTotal: 1400000 kB") + STOP_SSHD + "taskset -c 0 " + START_SSHD
    lab.boot(
        Host("small-cp", small, groups=MASTER),
        Host("small-worker", small),
        Host("systemd", "mkdir -p /run/systemd/system"),
        Host("arch", file("/etc/os-release", "ID=arch", 'NAME="Arch Linux"')),
        Host("no-losetup", "rm /usr/sbin/losetup"),
        Host("no-python", "rm /usr/bin/python3*"),
        Host("wrong-python", ansible_python_interpreter="/opt/bin/python"),
        Host("env-python", ansible_python_interpreter="/usr/bin/env python3"),
        Host("selinux", file("/etc/selinux/config", "SELINUX=enforcing") + cover("/proc/cmdline", "ro")),
    )
    run = lab.check("--only", "node,os")
    run.expect("small-cp", "node.resources", "fail", says="1 CPU.*1367 MiB")
    run.expect("small-worker", "node.resources", "pass")
    run.expect("systemd", "os.init", "pass")
    run.expect("arch", "os.init", "fail")
    run.expect("systemd", "os.supported", "pass", says="Rocky Linux 9.4")
    run.expect("arch", "os.supported", "warn", says="Arch Linux")
    run.expect("no-losetup", "os.supported", "fail", says="losetup", remedy="util-linux")
    run.expect("no-python", "os.python", "fail", remedy="yum install -y python3")
    run.expect("wrong-python", "os.python", "fail", says="/opt/bin/python", remedy="/usr/bin/python3")
    run.expect("env-python", "os.python", "pass")
    run.expect("selinux", "os.selinux", "warn", says="next boot", reason="risk")
    run = lab.check("--only", "os", "--profile", "kubespray", "-l", "arch,selinux")
    run.expect("arch", "os.supported", "fail")
    run.expect("selinux", "os.selinux", "warn", reason="installer-repairs")


def test_python_2_serves_only_old_kubespray(lab, python2):
    lab.boot(Host("cp", ONLY_PYTHON2, groups=MASTER))
    lab.check("--only", "os.python").expect("cp", "os.python", "pass", says="Python 2.7")
    lab.check("--only", "os.python", "--profile", "kubespray").expect("cp", "os.python", "warn", says="need 3.8")


def test_processors(lab):
    if os.uname().machine != "x86_64":
        pytest.skip("only x86-64 has levels")
    kvm64 = "sed -r 's/ (popcnt|ssse3|sse4_[12])\\b//g' /proc/cpuinfo >/run/cpu; mount --bind /run/cpu /proc/cpuinfo"
    lab.boot(
        Host("host", calico_version="3.31.2"),
        Host("kvm64", kvm64, calico_version="3.31.2"),
        Host("older-calico", kvm64, calico_version="3.30.6"),
    )
    run = lab.check("--only", "node.cpu")
    run.expect("host", "node.cpu", "pass")
    run.expect("kvm64", "node.cpu", "fail", says="Calico 3.31.2.*popcnt, ssse3")
    run.expect("older-calico", "node.cpu", "warn")


def test_limits(lab):
    def instances(count):
        return cover("/proc/sys/fs/inotify/max_user_instances", str(count))

    hold = "import ctypes, time; [ctypes.CDLL(None).inotify_init() for _ in range(20)]; open('/run/held', 'w')"
    holder = f'(python3 -c "{hold}; time.sleep(600)" &) >/dev/null; until [ -e /run/held ]; do sleep .05; done; '
    lab.boot(
        Host("stock", instances(128) + holder + cover("/proc/sys/user/max_user_namespaces", "0")),
        Host("used-up", instances(30) + holder),
        Host("many-pods", instances(128), kubelet_max_pods=250),
        Host("hardened", cover("/proc/sys/user/max_net_namespaces", "0")),
    )
    run = lab.check("--only", "kernel.limits")
    run.expect("stock", "kernel.limits", "pass")
    run.expect("used-up", "kernel.limits", "fail", says="holds 20 of its 30.*python3")
    run.expect("many-pods", "kernel.limits", "warn", says="250 pods")
    run.expect("hardened", "kernel.limits", "fail", says="max_net_namespaces is 0")


def test_security_agents(lab):
    def fapolicyd(permissive):
        rules = "allow perm=execute all : trust=1", "deny_audit perm=execute all : all"
        config = file("/etc/fapolicyd/fapolicyd.conf", f"permissive = {permissive}")
        return config + file("/etc/fapolicyd/compiled.rules", *rules)

    lab.boot(
        Host("enforcing", fapolicyd(0) + pose_as("fapolicyd")),
        Host("permissive", fapolicyd(1) + pose_as("fapolicyd")),
        Host("stopped", fapolicyd(0) + pose_as("redis-sentinel")),
        Host("vendor", pose_as("falcon-sensor")),
    )
    run = lab.check("--only", "os.agents")
    run.expect("enforcing", "os.agents", "fail", remedy="fapolicyd")
    run.expect("permissive", "os.agents", "pass")
    run.expect("stopped", "os.agents", "pass")
    run.expect("vendor", "os.agents", "warn", says="CrowdStrike")
    run = lab.check("--only", "os.agents", "--profile", "kubespray")
    run.expect("enforcing", "os.agents", "warn", reason="installer-repairs")
