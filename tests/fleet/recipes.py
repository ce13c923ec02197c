"""Bash snippets that prepare a node. Each ends in a separator, so that `+` joins them."""

from node import MIRROR

INSTALL = "dnf -y --refresh --downloadonly install socat conntrack-tools; "
DOCKER = "cp /opt/spare/{docker,dockerd,containerd} /usr/bin/; mkdir -p /etc/docker; "
# sshd writes its pid file once it listens, and removes it once it has stopped listening.
STOP_SSHD = "kill $(cat /run/sshd.pid); while [ -e /run/sshd.pid ]; do sleep .05; done; "
AWAIT_SSHD = "until [ -s /run/sshd.pid ]; do sleep .05; done; "
START_SSHD = "/usr/sbin/sshd; " + AWAIT_SSHD
CRI = 'plugins."io.containerd.grpc.v1.cri"'  # The table in containerd's config.toml.
NO_KEY = "rm /home/deploy/.ssh/authorized_keys; "
NFS_CLIENT = "cp /opt/spare/mount.nfs /usr/sbin/; "
SWAP_ON = "echo '/dev/dm-1 partition 2097148 0 -2' >>/proc/swaps; "  # On a node /proc/swaps is a plain file.
# Needs the `python2` fixture. dnf stops working, since it runs on Python 3.
ONLY_PYTHON2 = "rm -f /usr/bin/python /usr/bin/python3*; ln -s /opt/python2/bin/python2.7 /usr/bin/python; "
APT_NODE = f"""
cp /opt/spare/{{apt,apt-get,apt-cache,dpkg,dpkg-query}} /usr/bin/
rm -rf /usr/bin/{{dnf,dnf-3,yum,rpm}} /etc/{{yum.repos.d,dnf,rpm}} /var/lib/rpm
mkdir -p /etc/apt/{{apt.conf.d,preferences.d,sources.list.d,trusted.gpg.d}} /var/lib/dpkg/{{info,updates}} \\
    /var/lib/apt/lists/partial /var/cache/apt/archives/partial
touch /var/lib/dpkg/status
printf 'NAME="Debian GNU/Linux"\\nID=debian\\nVERSION_ID="12"\\nVERSION_CODENAME=bookworm\\n' >/etc/os-release
echo 12.5 >/etc/debian_version
curl -sf -o /etc/apt/trusted.gpg.d/lab.gpg {MIRROR}/debian/KEY.gpg
echo 'deb {MIRROR}/debian stable main' >/etc/apt/sources.list
"""


def file(path: str, *lines: str) -> str:
    """Write a file, and the folders above it."""
    return f"mkdir -p $(dirname {path}); cat >{path} <<'END'\n" + "\n".join(lines) + "\nEND\n"


def touch(*paths: str) -> str:
    return "".join(f"install -D /dev/null {path}; " for path in paths)


def clock(offset: str) -> str:
    preload = "echo /usr/lib/*/faketime/libfaketime.so.1 >/etc/ld.so.preload; "
    return f"{STOP_SSHD}{preload} echo {offset} >/etc/faketimerc; export FAKETIME_DISABLE_SHM=1; {START_SSHD}"


def sudoers(*lines: str) -> str:
    return file("/etc/sudoers.d/deploy", *lines)


def sshd(*lines: str) -> str:
    options = "\\n".join(lines)
    return f"sed -i '1i {options}' /etc/ssh/sshd_config; {STOP_SSHD}{START_SSHD}"


def firewall(rule: str, hook: str = "input") -> str:
    return (
        f"nft add table inet lab; nft 'add chain inet lab {hook} {{ type filter hook {hook} priority 0; }}';"
        f" nft add rule inet lab {hook} {rule}; "
    )


def dead_dns(seconds: int) -> str:
    """sudo looks up the node's own name, and the name server never answers."""
    return (
        f"sed -i \"/ $(hostname)$/d\" /etc/hosts; echo 'options timeout:{seconds} attempts:1' >>/etc/resolv.conf; "
        + firewall("icmp type destination-unreachable drop")
    )


def await_port(port: int) -> str:
    """Wait until something listens on it, over TCP or UDP."""
    return f"until ss -Hltun sport = :{port} | grep -q .; do sleep .05; done; "


def listen(port: int, address: str = "0.0.0.0") -> str:
    return f"(python3 -m http.server -b {address} {port} >/dev/null 2>&1 &); {await_port(port)}"


def pose_as(*names: str) -> str:
    """Start an idle process of each name."""
    start = "cp /bin/sleep /root/{0}; (/root/{0} 600 &); until pgrep -x {0}; do sleep .05; done; "
    return "".join(map(start.format, names))


def slowed(call: str, milliseconds: int) -> str:
    """Hold back each such system call of a login's, as a slow disk or a long line would."""
    strace = f"strace -f -qq -o /dev/null -e trace={call} -e inject={call}:delay_exit={milliseconds}ms"
    return STOP_SSHD + f"(setsid {strace} /usr/sbin/sshd >/dev/null 2>&1 &); " + AWAIT_SSHD


def hold_lock(path: str) -> str:
    """Have python3 hold the lock on this file, as rpm and dpkg do."""
    hold = f"import fcntl, time; f = open('{path}', 'w'); fcntl.lockf(f, fcntl.LOCK_EX); "
    hold += "open('/tmp/held', 'w'); time.sleep(600)"
    return f'(python3 -c "{hold}" &) >/dev/null; until [ -e /tmp/held ]; do sleep .1; done; '


def repo(name: str, *lines: str) -> str:
    return file(f"/etc/yum.repos.d/{name}.repo", f"[{name}]", f"name={name}", *lines)


def containerd_config(*lines: str) -> str:
    return DOCKER + file("/etc/containerd/config.toml", "version = 2", *lines)


def daemon_json(text: str) -> str:
    return DOCKER + file("/etc/docker/daemon.json", text)


def dockerd(flags: str = "") -> str:
    """Start the real daemon and print its storage driver; fails when it cannot start."""
    return (
        f"dockerd --bridge=none --iptables=false {flags} >/run/dockerd.log 2>&1 & pid=$!; "
        "until docker info >/dev/null 2>&1; do "
        "kill -0 $pid || { tail -1 /run/dockerd.log; exit 1; }; sleep .1; done; "
        "docker info -f '{{.Driver}}'; "
    )


def haproxy(
    servers: list[str],
    *backend: str,
    bind: str = "*:6443",
    mode: str = "tcp",
    check: str = "check",
    path: str = "/etc/haproxy/haproxy.cfg",
    start: bool = True,
) -> str:
    """Configure the real HAProxy. Its backends are down until something listens on them."""
    lines = [
        "global",
        "  daemon",
        "defaults",
        f"  mode {mode}",
        "  timeout connect 5s",
        "  timeout client 1m",
        "  timeout server 1m",
        "frontend api",
        f"  bind {bind}",
        "  default_backend masters",
        "backend masters",
        *(f"  {line}" for line in backend),
        *(f"  server s{n} {server} {check}" for n, server in enumerate(servers)),
    ]
    return file(path, *lines) + (f"haproxy -f {path}; " if start else "")
