"""RKE2 and k3s: their ports, the configuration and archives that lie on a node, and what their playbooks repair."""

from lab import Host
from recipes import SWAP_ON, file, firewall, listen, pose_as, sudoers
from services import HTTP_REGISTRY, registry

SERVER, AGENT = "rke2_servers", "rke2_agents"
CONFIG = "/etc/rancher/rke2/config.yaml"
IMAGES = "/var/lib/rancher/rke2/agent/images"
CLOUD_SETUP = file("/usr/lib/systemd/system/nm-cloud-setup.service", "[Service]") + (
    "mkdir -p /etc/systemd/system/NetworkManager.service.wants;"
    " ln -s /usr/lib/systemd/system/nm-cloud-setup.service /etc/systemd/system/NetworkManager.service.wants/; "
)


def archive(name: str, image: str) -> str:
    """What `docker save` writes, with one empty layer."""
    manifest = f'[{{"Config": "c.json", "RepoTags": ["{image}"], "Layers": ["l.tar"]}}]'
    return (
        file("/root/a/manifest.json", manifest)
        + file("/root/a/c.json", '{"architecture": "amd64", "os": "linux"}')
        + f"mkdir -p {IMAGES}; cd /root/a; tar cf l.tar -T /dev/null; tar czf {IMAGES}/{name} *; "
    )


def test_a_clean_fleet_is_ready_with_swap_on(lab):
    lab.boot(Host("s1", groups=SERVER), Host("a1", SWAP_ON, AGENT))
    run = lab.check()
    assert run.report["profile"] == "rke2"
    run.expect("a1", "swap.active", "warn|skip")
    for check in ("port.free", "port.reachable", "install.leftovers", "net.cidr"):
        run.expect("s1", check, "pass")


def test_a_refused_sudo_password_is_sent_once_although_the_login_after_it_fails(lab):
    note_login = 'echo "$BASH_EXECUTION_STRING" | grep -c "exec sudo" >>~/logins; [ $(wc -l <~/logins) != 2 ] || exit'
    setup = sudoers("deploy ALL=(ALL) ALL") + file("/home/deploy/.bashrc", note_login)
    (node,) = lab.boot(Host("s1", setup, SERVER, ansible_become_pass="not-this-one"))
    lab.check("--only", "ssh,sudo").expect("s1", "sudo.noprompt", "fail", "rejects")
    assert node.sh("cat /home/deploy/logins").stdout.split() == ["1", "0", "0"]


def test_the_ports_follow_the_plugin_that_the_first_servers_own_file_names(lab):
    closed = firewall("udp dport { 4789 } reject")
    lab.boot(Host("s1", file(CONFIG, "cni: calico") + closed, SERVER), Host("a1", groups=AGENT))
    lab.check("--only", "port").expect("s1", "port.reachable", "fail", "4789")
    lab.nodes["s1"].sh(f"rm {CONFIG}")
    lab.check("--only", "port").expect("s1", "port.reachable", "pass")


def test_the_cis_profile_needs_an_account_that_the_role_makes_only_when_it_knows(lab):
    cis = file(CONFIG, "profile: cis", "token: never-saved-t0ken")
    lab.boot(
        Host("bare", cis, SERVER),
        Host("prepared", cis + "useradd --system --user-group etcd", SERVER),
        Host("by-role", "", SERVER, host_rke2_config={"profile": "cis"}),
        Host("broken", file(CONFIG, "node-label:", "  - a=b", "\tdebug: true"), AGENT),
        Host("no-policy", file(CONFIG + ".d/10.yaml", "resolv-conf: /etc/k8s-resolv.conf"), AGENT),
    )
    run = lab.check("--only", "install.config", "--save-facts", "facts.json")
    run.expect("bare", "install.config", "fail", "no user etcd", remedy="useradd")
    # The kernel's parameters are this machine's, and may fail too.
    assert "etcd;" not in run.expect("prepared", "install.config", "pass|fail")["message"]
    run.expect("by-role", "install.config", "warn", "no user etcd", reason="installer-repairs")
    run.expect("broken", "install.config", "fail", "config.yaml, line 3")
    run.expect("no-policy", "install.config", "fail", "k8s-resolv.conf is missing")
    assert "never-saved" not in (lab.home / "facts.json").read_text()


def test_the_archives_on_a_node_must_hold_the_plugins_images(lab):
    core = archive("core.tar.gz", "rancher/rke2-runtime:v1.33.1-rke2r1")
    canal = archive("canal.tar.gz", "rancher/hardened-calico:v3.30.0")
    cilium = archive("b.tar.gz", "rancher/mirrored-cilium-cilium:v1.17.3")
    multus = archive("c.tar.gz", "rancher/hardened-multus-cni:v4.2.0")
    lab.vars |= {"rke2_install_version": "v1.33.1+rke2r1", "cluster_rke2_config": {"cni": ["multus", "cilium"]}}
    lab.boot(
        Host("whole", core + cilium + multus, SERVER),
        Host("only-canal", core + canal, AGENT),
        Host("cut", core + cilium + multus + f"truncate -s 100 {IMAGES}/b.tar.gz", AGENT),
        Host("none", groups=AGENT),
    )
    run = lab.check("--only", "bundle.images")
    run.expect("whole", "bundle.images", "pass")
    run.expect("only-canal", "bundle.images", "fail", "cilium", remedy="rke2-images-cilium")
    run.expect("cut", "bundle.images", "fail", "b.tar.gz")
    run.expect("none", "bundle.images", "warn", "internet")


def test_cloud_setup_fails_only_where_the_release_refuses_it_and_the_role_leaves_it(lab):
    lab.boot(Host("s1", CLOUD_SETUP, "masters k8s_cluster"))
    for version, status in (("v1.33.6+rke2r1", "fail"), ("v1.33.7+rke2r1", "warn")):
        run = lab.check("--only", "net.manager", "-e", f"rke2_version={version}")
        run.expect("s1", "net.manager", status, "nm-cloud-setup")


def test_a_mirror_in_the_nodes_registries_file_is_asked(lab):
    registry(lab)

    def mirror(address: str) -> str:
        return file("/etc/rancher/rke2/registries.yaml", f"mirrors: {{docker.io: {{endpoint: ['{address}']}}}}")

    lab.vars["rke2_install_version"] = "v1.33.1+rke2r1"
    lab.boot(
        Host("plain", mirror(f"http://{HTTP_REGISTRY}"), SERVER), Host("tls", mirror(f"https://{HTTP_REGISTRY}"), AGENT)
    )
    run = lab.check("--only", "registry")
    run.expect("plain", "registry.images", "fail", "rke2-runtime")
    run.expect("tls", "registry.reachable", "fail", HTTP_REGISTRY)


def test_k3s_needs_its_script_and_no_other_cluster(lab):
    lab.vars |= {"k3s_version": "v1.31.12+k3s1", "api_endpoint": "@s1@", "airgap_dir": "air"}
    lab.boot(
        Host("s1", groups="server"),
        Host("kubeadm", pose_as("kubelet") + file("/etc/kubernetes/kubelet.conf", "kind: Config"), "agent"),
        Host("taken", listen(6444, "127.0.0.1"), "agent"),
    )
    (lab.home / "air").mkdir()
    (lab.home / "air/k3s").write_bytes((lab.nodes["s1"].path("/usr/bin/sleep")).read_bytes())
    run = lab.check("--only", "bundle.files,install,port.free")
    run.expect("(control)", "bundle.files", "fail", "k3s-install.sh")
    run.expect("s1", "install.leftovers", "pass")
    run.expect("kubeadm", "install.leftovers", "fail", "another kind of cluster")
    run.expect("taken", "port.free", "fail", "6444")
    (lab.home / "air/k3s-install.sh").write_text("#!/bin/sh\n")
    lab.check("--only", "bundle.files").expect("(control)", "bundle.files", "pass")
