"""One node: its own namespaces, a copy-on-write view of this machine's root, and a real sshd and sudo.

The kernel is shared: never run swapon, swapoff, modprobe, losetup or `date -s` on a node.
"""

import contextlib
import os
import re
import shlex
import subprocess
from pathlib import Path

from shell import ENV, Done, shell, wait_until

GATEWAY = "10.77.0.1"
MIRROR = f"http://{GATEWAY}:8180"
PASSWORD = "s3cret pa$$'word"  # Of the user `deploy`.

# /var/lib is a plain folder of the real disk, because overlayfs cannot stack on itself.
# sshd returns before it listens, and writes its pid file afterwards.
BOOT = """
set -e
mount -t overlay overlay -o "lowerdir=$BASE:/,upperdir=$COW/upper,workdir=$COW/work" "$COW/root"
cd "$COW/root"
mount --bind "$DISK" var/lib
if [ -n "$PYTHON2" ]; then mount --bind -o ro "$(dirname "$PYTHON2")/.." opt/python2; fi
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 -o ro none sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs dev
for device in null zero full random urandom tty; do touch dev/$device; mount --bind /dev/$device dev/$device; done
mkdir -m 1777 dev/shm dev/pts
mount -t devpts -o newinstance,ptmxmode=666,gid=5,mode=620 devpts dev/pts
ln -s pts/ptmx /proc/self/fd dev/
ln -s fd/0 dev/stdin; ln -s fd/1 dev/stdout; ln -s fd/2 dev/stderr
mount -t tmpfs -o mode=755 tmpfs run
mount -t tmpfs tmpfs tmp
mount -t tmpfs tmpfs var/tmp
mount -t tmpfs -o mode=700 tmpfs root
mount --bind etc/lab/swaps proc/swaps
cat /proc/sys/kernel/random/uuid >etc/lab/boot_id
mount --bind etc/lab/boot_id proc/sys/kernel/random/boot_id
if [ -d sys/devices/virtual/dmi ]; then mount -t tmpfs tmpfs sys/devices/virtual/dmi; fi
pivot_root . mnt
umount -l /mnt
hostname "$NAME"
tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
mkdir /run/sshd
echo up
read -r _
ip link set lo up
ip addr add "$ADDRESS/16" dev eth0
ip link set eth0 up
ip route add default via "$GATEWAY"
sysctl -qw net.ipv4.ip_forward=1
/usr/sbin/sshd -E /run/sshd.log
until [ -s /run/sshd.pid ]; do sleep .01; done
echo ready
exec sh -c 'while :; do sleep 3600; done'
"""

# Turns the copy of Debian into a yum node: the real dnf, one internal mirror, and no apt, Docker or NFS client.
# A test that wants one of those copies it back from /opt/spare.
AS_YUM_NODE = f"""
useradd -m -s /bin/bash deploy
echo "deploy:$LAB_PASSWORD" | chpasswd
install -d -o deploy -m 700 /home/deploy/.ssh
install -o deploy -m 600 /etc/lab/key.pub /home/deploy/.ssh/authorized_keys
rm -rf /etc/apt /etc/debian_version /etc/docker /etc/containerd /etc/haproxy/* /etc/profile.d/* /var/cache/apt \\
       /etc/sudoers.d/* /etc/ssh/sshd_config.d/* /etc/os-release /etc/resolv.conf /etc/hosts /usr/sbin/mount.nfs4
mkdir -p /opt/spare /opt/python2 /etc/yum.repos.d /etc/rpm /etc/dnf/vars
for tool in apt apt-get apt-cache dpkg dpkg-query docker dockerd containerd mount.nfs showmount; do
    for path in /usr/local/bin/$tool /usr/bin/$tool /usr/sbin/$tool; do
        if [ -e "$path" ]; then mv -f "$path" /opt/spare/; fi
    done
done
ln -sf dnf /usr/bin/yum
printf 'NAME="Rocky Linux"\\nID="rocky"\\nID_LIKE="rhel centos fedora"\\nVERSION_ID="9.4"\\n' >/etc/os-release
printf '[main]\\ngpgcheck=0\\nreposdir=/etc/yum.repos.d\\n' >/etc/dnf/dnf.conf
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
echo 9 >/etc/dnf/vars/releasever
printf '[local]\\nname=local\\nbaseurl={MIRROR}/el$releasever/$basearch/\\nenabled=1\\ngpgcheck=0\\n' \\
    >/etc/yum.repos.d/local.repo
echo 'deploy ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/deploy
echo '/dev/vda / ext4 defaults 0 1' >/etc/fstab
echo 'nameserver {GATEWAY}' >/etc/resolv.conf
echo '127.0.0.1 localhost' >/etc/hosts
: >/etc/environment
printf 'HostKey /etc/lab/host_key\\nUsePAM yes\\nUseDNS no\\nSubsystem sftp internal-sftp\\n' >/etc/ssh/sshd_config
"""

# What sshd, PAM and sudo write at any login, and the folders that overlayfs copies up for it.
LOGIN_TRACES = re.compile(
    r"file /(run/(sshd\.log|utmp|motd\S*|sudo\S*)|var/lib/sudo\S*|var|var/log(/(lastlog|wtmp|btmp))?)( |$)"
)


class Node:
    def __init__(self, name: str, address: str, base: Path, cow: Path, disk: Path) -> None:
        self.name, self.address = name, address
        self._upper = cow / "upper"
        for folder in (self._upper, cow / "work", cow / "root", disk / "haproxy", disk / "sudo", disk / "rpm"):
            folder.mkdir(parents=True)
        settings = {"BASE": base, "COW": cow, "DISK": disk, "NAME": name, "ADDRESS": address, "GATEWAY": GATEWAY}
        settings["PYTHON2"] = os.environ.get("GAPCHECK_TEST_PYTHON2", "")
        self._init = subprocess.Popen(
            ["unshare", "--net", "--mount", "--uts", "--ipc", "--cgroup", "--pid", "--fork", "sh", "-c", BOOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=ENV | {key: str(value) for key, value in settings.items()},
        )
        self._await("up")
        self.pid = Path(f"/proc/{self._init.pid}/task/{self._init.pid}/children").read_text().split()[0]
        self.link = f"v{self.pid}"  # The control machine's end of the node's eth0.
        shell(f"ip link add {self.link} type veth peer eth0 netns {self.pid}; ip link set {self.link} master br0 up")
        print(file=self._init.stdin, flush=True)
        self._await("ready")

    def _await(self, word: str) -> None:
        if self._init.stdout is None or self._init.stdout.readline().strip() != word:
            raise RuntimeError(f"node {self.name} did not boot")

    def sh(self, script: str, check: bool = True, timeout: float = 60) -> Done:
        """Run a bash script as root on this node."""
        return shell(script, ("nsenter", "-t", self.pid, "-a"), check, timeout)

    def path(self, path: str) -> Path:
        """A file of the node, as the test sees it."""
        return Path(f"/proc/{self.pid}/root{path}")

    def write(self, path: str, text: str) -> None:
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        self.path(path).write_text(text)

    def runs(self, command_line: str) -> bool:
        return self.sh(f"pgrep -fx {shlex.quote(command_line)}", check=False).returncode == 0

    def picture(self) -> set[str]:
        """The node's changed files, its processes and its listening sockets, one line each."""
        describe = r"-mindepth 1 \( -type d -printf 'file {0}\n' -o -printf 'file {0} %m %s %T@\n' \)"
        changed = shell(f"find {self._upper} {describe.format('/%P')}").stdout
        mounted_and_running = self.sh(f"""
            find /tmp /var/tmp /var/lib /run /root /dev/shm -xdev -ignore_readdir_race {describe.format("%p")}
            ss -Hlntux | awk '{{print "socket", $1, $5}}'
            exec ps -N -p $$ -o pid=,comm=
        """).stdout
        lines = (re.sub(r"^ *(?=\d)", "process ", line) for line in (changed + mounted_and_running).splitlines())
        return {line for line in lines if not LOGIN_TRACES.match(line)}

    def expect_unchanged(self, before: set[str]) -> None:
        """The processes of a login end, and its temporary folder goes, a moment after the connection has closed."""
        __tracebackhide__ = True
        with contextlib.suppress(TimeoutError):
            return wait_until(lambda: self.picture() == before, 10)
        changes = self.picture() ^ before
        assert not changes, f"{self.name} has changed: {sorted(changes)}"
