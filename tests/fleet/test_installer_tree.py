"""The images, packages and assertions that the installer's tree gives, and a bundle, against real nodes."""

import os
import shutil

import pytest

from lab import GATEWAY, MASTER, MIRROR, Host
from mirror import add_deb, add_rpm
from recipes import APT_NODE, file, firewall, sudoers
from services import HTTP_REGISTRY, push
from supply import TREE, mirror_of, serve_files, serve_images

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the lab's images are for amd64")
ROCKY_8 = "sed -i 's/^VERSION_ID=.*/VERSION_ID=\"8.10\"/' /etc/os-release; "


@pytest.fixture(autouse=True)
def the_trees_packages(lab):
    lab.vars |= {"gapcheck_packages": None, "kube_proxy_mode": "iptables"}


def test_a_whole_site_is_healthy_and_stays_unchanged(lab):
    serve_files(lab)
    serve_images(lab)
    nodes = lab.boot(Host("cp", groups=MASTER), "worker")
    picture = nodes[1].picture()
    run = lab.check(*TREE)
    run.expect_healthy("cp", "worker")
    run.expect("worker", "registry.images", "pass", says="holds 5 images")
    run.expect("worker", "download.files", "pass")
    run.expect("worker", "os.files", "pass")
    assert "--installer-dir DIR" not in run.output
    nodes[1].expect_unchanged(picture)


def test_images_come_from_the_installers_repositories_through_the_mirrors_that_it_writes(lab):
    serve_images(lab)
    push("pause", "3.9")
    lab.boot(
        Host("cp", groups=MASTER),
        Host("older", kube_version="1.34.5"),
        Host("folder", kube_image_repo=f"{HTTP_REGISTRY}/k8s"),
        Host("mirrored", kube_image_repo="registry.k8s.io", containerd_registries_mirrors=mirror_of("registry.k8s.io")),
        Host("undeclared", containerd_registries_mirrors=[]),
    )
    only = (*TREE, "--only", "registry")
    run = lab.check(*only)
    run.expect("cp", "registry.images", "pass")
    run.expect("mirrored", "registry.images", "pass")
    run.expect("older", "registry.images", "fail", says="the registry has v1.35.2; the inventory asks for v1.34.5")
    run.expect("folder", "registry.images", "fail", says="in another folder", remedy="kube_image_repo")
    run.expect("undeclared", "registry.reachable", "fail|warn", remedy="containerd_registries_mirrors")
    del lab.vars["kube_image_repo"]
    lab.check(*only).expect("cp", "registry.reachable", "fail", says="kube_image_repo still leads to the public")


def test_one_host_pulls_for_all(lab):
    serve_images(lab)
    lab.vars["download_run_once"] = True
    lab.boot(Host("cp", groups=MASTER), Host("worker", firewall("tcp dport 5000 reject", "output")))
    run = lab.check(*TREE, "--only", "registry")
    run.expect("cp", "registry.images", "pass")
    run.expect("worker", "registry.reachable", "skip", says="cp pulls")
    lab.vars |= {"download_localhost": True, "kube_image_repo": f"{GATEWAY}:5999"}
    run = lab.check(*TREE, "--only", "registry")
    run.expect("(control)", "registry.reachable", "fail", says="5999")
    run.expect("cp", "registry.reachable", "skip", says="control machine")


def test_packages_at_their_pins_from_the_repositories_that_it_adds(lab):
    add_rpm(lab.mirror / "docker", "docker-ce", version="28.0.4")
    add_deb(lab.mirror / "docker-deb", "docker-ce", version="28.0.4")
    docker = {"container_manager": "docker", "docker_rh_repo_base_url": f"{MIRROR}/docker"}
    deb = {
        "container_manager": "docker",
        "docker_suite": "stable",
        "docker_debian_repo_base_url": f"{MIRROR}/docker-deb",
        "docker_debian_repo_gpgkey": f"{MIRROR}/docker-deb/KEY.gpg",
    }
    nodes = lab.boot(
        Host("cp", groups=MASTER, **docker),
        Host("ipvs", kube_proxy_mode="ipvs"),
        Host("older", docker_version="27.5", **docker),
        Host("public", container_manager="docker"),
        Host("dead-proxy", http_proxy=f"http://{GATEWAY}:8999"),
        Host("own-proxy-removed", f"echo proxy=http://{GATEWAY}:8999 >>/etc/dnf/dnf.conf"),
        Host("apt", APT_NODE, **deb),
        Host("apt-older", APT_NODE, docker_version="27.5", **deb),
        Host("apt-keyless", APT_NODE, **deb | {"docker_debian_repo_gpgkey": f"{MIRROR}/absent"}),
    )
    pictures = [(node, node.picture()) for node in (nodes[0], lab.nodes["apt"])]
    run = lab.check(*TREE, "--only", "repo")
    run.expect_healthy("cp", "apt", "own-proxy-removed")
    run.expect("ipvs", "repo.packages", "fail", says="no repository offers ipvsadm")
    for host in ("older", "apt-older"):
        run.expect(host, "repo.packages", "fail", says="has docker-ce 28.0.4.*asks for 27.5.1", remedy="docker_version")
    run.expect("public", "repo.reachable", "fail", says="which the installer adds", remedy="docker_rh_repo_base_url")
    run.expect("dead-proxy", "repo.reachable", "fail", says="proxy")
    run.expect("apt-keyless", "repo.gpg", "fail", says="cannot fetch the key", remedy="docker_debian_repo_gpgkey")
    for node, picture in pictures:
        node.expect_unchanged(picture)


def test_what_breaks_the_installers_own_tasks(lab):
    read_only = "mount --bind /etc/resolv.conf /etc/resolv.conf; mount -o remount,ro,bind /etc/resolv.conf"
    unknown_key = file("/etc/sysctl.d/99-sysctl.conf", "net.ipv4.tcp_tw_recycle = 0")
    lab.boot(
        Host("cp", groups=MASTER),
        Host("alma", "sed -i 's/^ID=.*/ID=\"almalinux\"/' /etc/os-release"),
        Host("no-sbin", sudoers("Defaults secure_path=/usr/bin:/bin", "deploy ALL=(ALL) NOPASSWD: ALL")),
        Host("locked", read_only),
        Host("needless", read_only, resolvconf_mode="none"),
        Host("sysctl", "rm -f /etc/sysctl.d/99-sysctl.conf; " + unknown_key),
        Host("masked", "ln -s /dev/null /etc/systemd/system/kubelet.service"),
        Host("deaf", "sysctl -w net.ipv4.icmp_echo_ignore_all=1", access_ip="@deaf@"),
        Host("no-interface", kube_network_plugin="flannel", flannel_interface="bond7"),
    )
    run = lab.check(*TREE, "--only", "os,kernel.sysctl,net.address")
    run.expect_healthy("cp", "needless")
    run.expect("alma", "os.supported", "fail", says="AlmaLinux is not among the known systems")
    run.expect("no-sbin", "os.supported", "fail", says="sysctl", remedy="secure_path")
    assert lab.ansible("no-sbin", "-m", "command", "-a", "sysctl -n kernel.ostype").returncode
    run.expect("locked", "os.files", "fail", says="/etc/resolv.conf is mounted read-only")
    run.expect("sysctl", "kernel.sysctl", "fail", says="tcp_tw_recycle")
    assert "tcp_tw_recycle" in lab.nodes["sysctl"].sh("! sysctl -p /etc/sysctl.d/99-sysctl.conf 2>&1").stdout
    run.expect("masked", "os.init", "fail", says="kubelet.service is masked")
    run.expect("deaf", "net.address", "fail", says="icmp_echo_ignore_all")
    run.expect("no-interface", "net.address", "fail", says="bond7")


def test_a_bundle_of_real_packages(lab):
    bundle = lab.home / "bundle"
    serve_files(lab)
    shutil.copytree(lab.mirror / "files", bundle)
    for name, version in (("socat", "1"), ("conntrack-tools", "1"), ("docker-ce", "28.0.4")):
        add_rpm(bundle / "rpms", name, version=version, release="1.el9")
    lab.boot(
        Host("cp", groups=MASTER, container_manager="docker"),
        Host("older", container_manager="docker", docker_version="27.5"),
        Host("ipvs", kube_proxy_mode="ipvs"),
        Host("el8", ROCKY_8),
        Host("apt", APT_NODE),
    )
    only = (*TREE, "--only", "bundle", "--bundle", "bundle")
    run = lab.check(*only, "--save-facts", "facts.json")
    run.expect("(control)", "bundle.files", "pass", says="3 of them proved")
    run.expect("(control)", "bundle.images", "warn", says="no image archive")
    run.expect("cp", "bundle.os", "pass", says="3 needed packages")
    run.expect("older", "bundle.os", "fail", says="has 28.0.4-1.el9 of docker-ce")
    run.expect("ipvs", "bundle.os", "warn", says="lacks ipvsadm")
    run.expect("el8", "bundle.os", "fail", says="no packages for .* 8.10 amd64; it has those for el9")
    run.expect("apt", "bundle.os", "fail", says="no packages for Debian")
    add_deb(bundle / "debs", "socat")
    lab.check(*only).expect("apt", "bundle.os", "pass")
    shutil.rmtree(bundle)
    assert "28.0.4-1.el9" in lab.gapcheck("replay", "facts.json").stdout
