"""install.leftovers."""

from lab import MASTER, Host
from recipes import pose_as, sudoers, touch

INSTALLED = touch(
    "/etc/kubernetes/manifests/etcd.yaml",
    "/etc/kubernetes/kubelet.conf",
    "/etc/kubernetes/pki/ca.crt",
    "/var/lib/etcd/member/snap/db",
    "/var/lib/kubelet/pki/kubelet.crt",
    "/etc/cni/net.d/10-calico.conflist",
)


def test_traces_fail_and_their_remedy_clears_them(lab):
    faults = {
        "everything": (INSTALLED, MASTER, "etcd data.*manifests.*kubeconfig.*CNI configuration"),
        "hidden": (touch("/var/lib/etcd/.keep"), MASTER, "etcd data"),
        "joined": (touch("/etc/kubernetes/pki/ca.crt"), "kube_node", "certificate authority"),
        "leases": (touch("/var/lib/cni/networks/cbr0/10.244.0.2"), "kube_node", "leases"),
        "bridge": ("ip link add cni0 type bridge", "kube_node", "cni0"),
        "spaced": (touch("'/etc/kubernetes/manifests/my pod.yaml'"), "kube_node", "my pod.yaml"),
    }
    lab.boot(*(Host(name, setup, groups) for name, (setup, groups, _) in faults.items()))
    run = lab.check("--only", "install")
    for name, (_, _, says) in faults.items():
        lab.nodes[name].sh(run.expect(name, "install.leftovers", "fail", says)["remedy"])
    assert "var/lib/etcd/member/snap/db" in lab.nodes["everything"].sh("tar -tf /root/leftovers-*").stdout
    assert {result["status"] for result in lab.check("--only", "install").results.values()} == {"pass"}


def test_look_alikes(lab):
    lab.boot(
        Host(
            "packaged",
            "mkdir -p /var/lib/{etcd,kubelet/pki,cni/networks/cbr0}; "
            + touch("/etc/kubernetes/manifests/.kubelet-keep", "/etc/cni/net.d/87-podman-bridge.conflist"),
            MASTER,
        ),
        Host("not-etcd", touch("/var/lib/etcd/member/db")),
        Host("live", INSTALLED + pose_as("kubelet", "kube-apiserver"), MASTER),
        Host("live-worker", INSTALLED + pose_as("kubelet")),
        Host("stalled", INSTALLED + pose_as("kubelet"), MASTER),
        Host("new-disk", "mkdir -p /var/lib/etcd/lost+found", MASTER),
        Host("own-ca", touch("/etc/kubernetes/pki/ca.crt", "/etc/kubernetes/pki/ca.key"), MASTER),
        Host("no-root", sudoers() + "mkdir -p -m 700 /etc/kubernetes/manifests"),
    )
    run = lab.check("--only", "sudo,install")
    for name in ("packaged", "not-etcd"):
        run.expect(name, "install.leftovers", "pass", "nothing")
    for name in ("live", "live-worker"):
        run.expect(name, "install.leftovers", "pass", "live member")
    run.expect("stalled", "install.leftovers", "warn", "no API server")
    run.expect("new-disk", "install.leftovers", "warn", r"lost\+found")
    run.expect("own-ca", "install.leftovers", "warn", "authority")
    run.expect("no-root", "install.leftovers", "skip", reason="blocked")
