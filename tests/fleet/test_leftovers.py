"""install.leftovers."""

from lab import MASTER, Host
from recipes import file, pose_as, sudoers, touch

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
    assert {result["status"] for result in lab.check("--only", "install.leftovers").results.values()} == {"pass"}


def test_the_remedy_deletes_nothing_before_its_archive_is_verified(lab):
    data = INSTALLED + "head -c 2M /dev/urandom >/var/lib/etcd/member/snap/db; ip link add cni0 type bridge; "
    lab.boot(Host("roomy", data, MASTER), Host("full", data, MASTER), Host("torn", data, MASTER))
    run = lab.check("--only", "install")
    sums = "find /etc/kubernetes /etc/cni /var/lib/etcd /var/lib/kubelet -type f | sort | xargs -r md5sum"
    before = {name: node.sh(sums).stdout for name, node in lab.nodes.items()}
    remedies = {name: run.expect(name, "install.leftovers", "fail")["remedy"] for name in lab.nodes}

    faults = {
        "full": "mount -t tmpfs -o size=1M tmpfs /root",
        # tar succeeds, and what reaches the disk is cut short.
        "torn": 'sync() { truncate -s 1M "$1"; }',
    }
    for name, fault in faults.items():
        node = lab.nodes[name]
        assert "refused" in node.sh(f"{fault}\n{remedies[name]} || echo refused").stdout
        assert node.sh(sums).stdout == before[name]
        node.sh("ip link show cni0 && ! ls /root/leftovers-*")

    roomy = lab.nodes["roomy"]
    roomy.sh(remedies["roomy"])
    assert roomy.sh(sums).stdout == ""
    assert roomy.sh("stat -c %a /root/leftovers-*").stdout == "600\n"
    assert roomy.sh(f"tar -xzf /root/leftovers-* -C / 2>/dev/null; {sums}").stdout == before["roomy"]


def test_an_install_that_stopped_before_the_api_server(lab):
    cp, *_ = lab.boot(
        Host("cp", INSTALLED + pose_as("kubelet", "etcd"), MASTER),
        Host("cp2", INSTALLED + pose_as("kubelet"), MASTER),
        Host("worker", INSTALLED + pose_as("kubelet")),
        Host("external", INSTALLED + pose_as("etcd"), "etcd"),
    )
    run = lab.check("--only", "install")
    for name in ("cp", "cp2", "worker"):
        run.expect(name, "install.leftovers", "fail", "no API server", remedy="stop kubelet")
    run.expect("external", "install.leftovers", "pass", "live member")

    clear = run.expect("cp", "install.leftovers", "fail")["remedy"].splitlines()[-1]
    cp.sh(f"{clear} || true")
    assert cp.path("/var/lib/etcd/member/snap/db").exists(), "etcd still runs"
    cp.sh("pid=$(pgrep -x etcd); kill $pid; while [ -e /proc/$pid ]; do sleep .05; done")
    cp.sh(clear)
    assert not cp.path("/var/lib/etcd/member").exists()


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
        Host("live-etcd", INSTALLED + pose_as("kubelet", "etcd"), "etcd"),
        Host("joining", touch("/etc/kubernetes/bootstrap-kubelet.conf") + pose_as("kubelet")),
        Host("stalled", INSTALLED + pose_as("kubelet"), MASTER),
        Host("new-disk", "mkdir -p /var/lib/etcd/lost+found", MASTER),
        Host("new-disk-of-etcd", "mkdir -p /var/lib/etcd/lost+found", MASTER, etcd_deployment_type="host"),
        Host("own-ca", touch("/etc/kubernetes/pki/ca.crt", "/etc/kubernetes/pki/ca.key"), MASTER),
        Host("no-root", sudoers() + "mkdir -p -m 700 /etc/kubernetes/manifests"),
    )
    run = lab.check("--only", "sudo,install")
    for name in ("packaged", "not-etcd"):
        run.expect(name, "install.leftovers", "pass", "nothing")
    for name in ("live", "live-worker", "live-etcd"):
        run.expect(name, "install.leftovers", "pass", "live member")
    run.expect("joining", "install.leftovers", "fail", "never joined")
    run.expect("stalled", "install.leftovers", "warn", "no API server")
    run.expect("new-disk", "install.leftovers", "fail", r"lost\+found")
    run.expect("new-disk-of-etcd", "install.leftovers", "warn", r"lost\+found")
    run.expect("own-ca", "install.leftovers", "warn", "authority")
    run.expect("no-root", "install.leftovers", "skip", reason="blocked")


def test_what_a_new_kubelet_would_inherit(lab):
    def drop_in(*lines):
        return file("/etc/systemd/system/kubelet.service.d/10-kubeadm.conf", "[Service]", *lines)

    def cpu_policy(name):
        return file("/var/lib/kubelet/cpu_manager_state", f'{{"policyName": "{name}"}}')

    old_flag = file("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--network-plugin=cni")
    lab.vars["kube_version"] = "1.30.4"
    lab.boot(
        Host("gone", drop_in("ExecStart=", "ExecStart=/opt/kube/bin/kubelet")),
        Host("packaged", drop_in("ExecStart=", "ExecStart=/usr/bin/kubelet $ARGS") + touch("/usr/bin/kubelet")),
        Host("flag", drop_in('Environment="KUBELET_EXTRA_ARGS=--container-runtime=remote"')),
        Host("longer-flag", drop_in('Environment="KUBELET_EXTRA_ARGS=--container-runtime-endpoint=unix:///x"')),
        Host("defaults", old_flag),
        Host("old-release", old_flag, kube_version="1.23.17"),
        Host("static", cpu_policy("static")),
        Host("still-static", cpu_policy("static"), kubelet_cpu_manager_policy="static"),
        Host("k3s", touch("/etc/systemd/system/multi-user.target.wants/k3s-agent.service")),
    )
    run = lab.check("--only", "install")
    run.expect("gone", "install.leftovers", "fail", "/opt/kube/bin/kubelet, which does not exist")
    run.expect("flag", "install.leftovers", "fail", "10-kubeadm.conf gives the kubelet --container-runtime,")
    run.expect("defaults", "install.leftovers", "fail", "/etc/default/kubelet.*--network-plugin")
    run.expect("still-static", "install.leftovers", "warn", "kubelet")
    run.expect("k3s", "install.leftovers", "warn", "k3s-agent.service")
    run.expect("static", "install.leftovers", "fail", "CPU policy static", remedy="cpu_manager_state")
    for name in ("packaged", "longer-flag", "old-release"):
        run.expect(name, "install.leftovers", "pass")
    run = lab.check("--only", "install", "--profile", "kubespray")
    run.expect("packaged", "install.leftovers", "fail", "replace the installer's command")
    run.expect("defaults", "install.leftovers", "pass")
