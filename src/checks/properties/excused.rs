//! The readings that a check looks at without its pass resting on them, each with the reason.

use super::unearned::Damage::{self, *};
use super::unearned::Excuse;

const ANY: &[Damage] = &[Lost, TimedOut, ToolMissing, Empty];

const fn excuse(check: &'static str, key: &'static str, damages: &'static [Damage]) -> Excuse {
    Excuse { check, key, damages }
}

pub const EXCUSED: &[Excuse] = &[
    // "Nothing matches", "not installed" and an empty configuration file are answers that a healthy node gives too.
    excuse("*", "listing:*", &[Empty]),
    excuse("*", "tool:*", &[Empty]),
    excuse("*", "file:/etc/*", &[Empty]),
    // The kernel's arguments matter only to turn the zram generator off.
    excuse("swap.persistent", "file:/proc/cmdline", &[Empty]),
    // A node may have no rule, and one that is reached without SSH no listener.
    excuse("net.firewall", "firewall-rules", &[Empty]),
    excuse("port.free", "sockets", &[Empty]),
    // The host name counts, and is required, only where the endpoint is a name.
    excuse("lb.endpoint", "file:/proc/sys/kernel/hostname", ANY),
    // These pass on what the dials showed. The firewall and the node's aliases only say whom to blame, a balancer's
    // configuration that was not read is lb.config's error, and the routes are merely parsed along with the addresses.
    excuse("lb.backends", "*", ANY),
    excuse("port.reachable", "*processes", ANY),
    excuse("port.reachable", "firewall-rules", ANY),
    excuse("port.reachable", "file:/etc/ufw/ufw.conf", ANY),
    excuse("port.reachable", "file:/proc/net/*", &[Empty]),
    // An empty unit is a masked one, for which docker.daemon fails once its program is installed.
    excuse("docker.*", "file:/usr/lib/systemd/system/*.service", &[Empty]),
    // A fresh data root holds no driver's data. Either of the other two is enough to show that overlay is there.
    excuse("docker.driver", "driver-data:*", &[Empty]),
    excuse("docker.driver", "file:/proc/filesystems", &[Empty]),
    excuse("docker.driver", "storage-modules", &[Empty]),
    // Every version has the same default data root and snapshotter; docker.daemon says whether the program runs.
    excuse("docker.filesystem", "version:*", ANY),
    excuse("docker.driver", "version:*/containerd", &[Lost, TimedOut]),
    // A node may have no source, no variable and no lock file, and dnf 5 has no interpreter.
    excuse("*", "repo:apt-syntax", &[Empty]),
    excuse("*", "repo:variables:*", &[Empty]),
    excuse("repo.lock", "repo:lock-inodes", &[Empty]),
    excuse("repo.packages", "repo:interpreter", &[Empty]),
    // No recorded repository checks signatures, which its configuration alone shows.
    excuse("repo.gpg", "repo:apt-releases", ANY),
    excuse("repo.gpg", "tool:curl", ANY),
    // The manager has downloaded the packages by itself.
    excuse("repo.packages", "tool:curl", ANY),
    // yum's repositories have answered curl, and apt's indexes had come before the trial hung.
    excuse("repo.reachable", "repo:trial", ANY),
    // Nodes are compared in the versions of their runtimes, not in the units.
    excuse("fleet.drift", "file:*.service", &[Empty]),
    // The IPv6 tables are empty where every interface has it turned off.
    excuse("*", "file:/proc/net/if_inet6", &[Empty]),
    excuse("*", "file:/proc/net/ipv6_route", &[Empty]),
    // A tunnel has no MAC address, and not every firmware has a UUID.
    excuse("host.unique", "file:/sys/class/*", &[Empty]),
    // The servers' replies only save a lookup; a name is judged by the hosts file or by that lookup.
    excuse("host.resolves", "name-servers", ANY),
    // These are of a peer that is also the node's representative, and its loss is that peer's error. The check's own
    // tests show that the node cannot do without its own.
    excuse("host.resolves", "file:/proc/*", ANY),
    // A unit's variables do not depend on the version, and an empty unit is a masked one.
    excuse("net.proxy", "version:*", ANY),
    excuse("net.proxy", "file:/usr/lib/systemd/system/*.service", &[Empty]),
    // A search that ends well and prints nothing has found nothing, and no arguments bar no module.
    excuse("install.leftovers", "leftovers:*", &[Empty]),
    excuse("kernel.modules", "file:/proc/cmdline", &[Empty]),
    // As for docker.filesystem: neither a masked unit nor a runtime's version moves its data root.
    excuse("disk.*", "file:/usr/lib/systemd/system/*.service", &[Empty]),
    excuse("disk.*", "version:*", ANY),
    // A daemon that runs is judged by its own arguments, not by its unit.
    excuse("disk.*", "*/containerd.service*", ANY),
    excuse("docker.cgroup", "*/containerd.service*", ANY),
    excuse("registry.*", "*/containerd.service*", ANY),
    excuse("kernel.limits", "*/containerd.service*", ANY),
    excuse("kernel.limits", "version:*", ANY),
    // Older snapshots lack it. Without it every process counts as the node's own, which hides none.
    excuse("*", "contained-processes", &[Lost]),
    // Either of two modules will do.
    excuse("kernel.modules", "listing:/sys/module/ip*", ANY),
    excuse("kernel.modules", "listing:/sys/module/nft_compat", ANY),
    // An image that can be pulled need not be held.
    excuse("registry.sandbox", "sandbox-held", ANY),
    // A runtime may be absent, and of two nodes neither is the odd one.
    excuse("fleet.drift", "version:*", &[ToolMissing]),
    // HAProxy may have no arguments, and say nothing of a valid file. A node may have no lock.
    excuse("lb.config", "command-line:*", &[Empty]),
    excuse("lb.config", "haproxy-validation:*", &[Empty]),
    excuse("repo.lock", "file:/proc/locks", &[Empty]),
];
