"""registry.images and registry.sandbox against docker-registry."""

import json
import os
import re
import shutil

import pytest

from lab import Host
from recipes import CRI, DOCKER, ONLY_PYTHON2, containerd_config, dockerd, file, firewall
from registries import BASIC, START_CONTAINERD, authority, call_store, cri_pull, push_index, token_service
from services import HTTP_REGISTRY as PLAIN
from services import push, registry, serve_registry

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the lab's images are for amd64")


@pytest.fixture(autouse=True)
def plain_registry(lab):
    registry(lab)
    lab.vars |= {"gapcheck_registry": PLAIN}


def test_images_and_architectures(lab):
    lab.vars["containerd_insecure_registries"] = [f"http://{PLAIN}", f"http://{PLAIN[:-4]}6000"]
    for architecture in ("amd64", "arm64", "s390x"):
        push("app", architecture, architecture)
        push("torn", architecture, architecture)
    push("k8s/pause", "3.9")
    push("quay.io/etcd", "3")
    digest = push_index("app", "all", "arm64", "amd64")[1]
    push_index("app", "others", "arm64", "s390x")
    lost = push_index("torn", "all", "amd64", "arm64")[0].partition(":")[2]
    shutil.rmtree(lab.dir / f"images/docker/registry/v2/repositories/torn/_manifests/revisions/sha256/{lost}")
    authority(lab)
    token = serve_registry(lab, 6000, auth=token_service(lab, 6001))
    held = [
        "app:amd64",
        "app:all",
        f"app@{digest}",
        f"{PLAIN}/pause:3.9",
        "registry.k8s.io/pause:3.9",
        "quay.io/etcd:3",
    ]
    lab.boot(
        Host("held", gapcheck_images=held),
        Host("prefix", gapcheck_registry=f"{PLAIN}/k8s", gapcheck_images="pause:3.9"),
        Host("outside", gapcheck_registry=f"{PLAIN}/k8s", gapcheck_images=["app:all"]),
        Host("implied", gapcheck_registry="", gapcheck_images=[f"{PLAIN}/app:all"]),
        Host("nowhere", gapcheck_registry="", gapcheck_images=["app:all"]),
        Host("missing", gapcheck_images=["pause:3.9", "pause:3.10", "app", "gone:1"]),
        Host("single", gapcheck_images=["app:arm64"]),
        Host("index", gapcheck_images=["app:others"]),
        Host("torn", gapcheck_images=["torn:all"]),
        Host("private", gapcheck_registry=token, gapcheck_images=["app:all"]),
        "none",
    )
    run = lab.check("--only", "registry")
    run.expect("held", "registry.images", "pass", says="6 images for linux/amd64")
    run.expect("prefix", "registry.images", "pass")
    run.expect("implied", "registry.images", "pass")
    run.expect("outside", "registry.images", "fail", says="k8s/app:all is not there")
    run.expect("nowhere", "registry.images", "error", says="gapcheck_registry")
    run.expect("missing", "registry.images", "fail", says="lacks pause:3.10, app, gone:1 ")
    run.expect("single", "registry.images", "fail", says="only for linux/arm64")
    run.expect("index", "registry.images", "fail", says="only for linux/arm64, linux/s390x")
    run.expect("torn", "registry.images", "fail", says="a part that the registry lacks")
    run.expect("private", "registry.images", "fail", says="no login")
    run.expect("none", "registry.images", "skip")
    run.expect("none", "registry.reachable", "pass")


def test_hundreds_of_images_from_a_file(lab, python2):
    kind, manifest = "application/vnd.docker.distribution.manifest.v2+json", call_store("GET", "pause/manifests/3.9")
    for tag in range(299):
        call_store("PUT", f"pause/manifests/{tag}", manifest, kind)
    (lab.home / "images.list").write_text("# all\n" + "".join(f"pause:{tag}\n" for tag in range(300)))
    address = serve_registry(lab, 6000)
    lab.vars |= {"gapcheck_registry": f"http://{address}", "gapcheck_images": "images.list"}
    lab.boot("new", Host("old", ONLY_PYTHON2))
    run = lab.check("--only", "registry", "--save-facts", "facts.json")
    for host in lab.nodes:
        run.expect(host, "registry.images", "fail", says="lacks pause:299 ")
    log = (lab.dir / "6000.log").read_text()
    assert 0 < len(set(re.findall(r'remoteaddr="?([\d.:]+)', log))) <= 2 * 5, "connections are kept alive"
    assert len(set(re.findall(r'"GET \S+/blobs/(sha256:\w+)', log))) == 1, "no layer is downloaded"
    (lab.home / "images.list").unlink()
    assert "lacks pause:299" in lab.gapcheck("replay", "facts.json").stdout


def test_like_nodes_ask_for_the_images_once(lab):
    push("app", "1")
    address = serve_registry(lab, 6000)
    lab.vars |= {"gapcheck_registry": address, "gapcheck_images": ["app:1", "gone:1"]}
    lab.vars["containerd_insecure_registries"] = [f"http://{address}"]
    like = [f"like{number}" for number in range(7)]
    lab.boot(Host("cut-off", firewall("tcp dport 6000 reject", "output")), *like)
    run = lab.check("--only", "registry", "--save-facts", "facts.json")
    for host in like:
        run.expect(host, "registry.reachable", "pass")
        run.expect(host, "registry.images", "fail", says="lacks gone:1 ")
    run.expect("cut-off", "registry.reachable", "fail", remedy="Other nodes reach")
    run.expect("cut-off", "registry.images", "skip", reason="blocked")
    requests = re.findall(r'^([\d.]+) - - .*"GET (/v2/\S*) ', (lab.dir / "6000.log").read_text(), re.M)
    pings = [client for client, path in requests if path == "/v2/"]
    assert len(set(pings)) == len(like), "each node tries its own way"
    assert len({client for client in pings if pings.count(client) > 1}) == 1, "only the representative comes again"
    manifests = [path for _, path in requests if "/manifests/" in path]
    assert manifests.count("/v2/gone/manifests/1") == 1, "the list is asked for once"
    assert manifests.count("/v2/app/manifests/1") == len(like) + 1, "each node tries the way to its first image"
    assert "lacks gone:1" in lab.gapcheck("replay", "facts.json").stdout


def test_nodes_that_only_look_alike_ask_for_themselves(lab):
    push("app", "1")
    authority(lab)
    private = serve_registry(lab, 6000, auth=token_service(lab, 6001))
    lab.vars |= {"gapcheck_registry": private, "gapcheck_images": ["app:1"]}
    lab.vars["containerd_insecure_registries"] = [f"http://{private}"]
    login = file("/root/.docker/config.json", json.dumps({"auths": {private: {"auth": BASIC}}}))
    mirrors = [{"prefix": "k8s.lab", "mirrors": [{"host": f"http://{private}"}, {"host": f"http://{PLAIN}"}]}]
    mirrored = {"gapcheck_registry": "k8s.lab", "containerd_registries_mirrors": mirrors}
    lab.boot(
        Host("login", login),
        "anonymous",
        Host("both-mirrors", **mirrored),
        Host("first-mirror", firewall("tcp dport 5000 reject", "output"), **mirrored),
    )
    run = lab.check("--only", "registry")
    run.expect("login", "registry.images", "warn", says="do not use the one that docker login left")
    run.expect("both-mirrors", "registry.images", "pass")
    for host in ("anonymous", "first-mirror"):
        run.expect(host, "registry.reachable", "pass")
        run.expect(host, "registry.images", "fail", says="no login")


def containerd(sandbox=""):
    lines = [f"[{CRI}]", f'sandbox_image = "{sandbox}"'] if sandbox else []
    return containerd_config(*lines, f"[{CRI}.registry]", 'config_path = "/etc/containerd/certs.d"') + mirrored(PLAIN)


def mirrored(host):
    return file(f"/etc/containerd/certs.d/{host}/hosts.toml", f'[host."http://{PLAIN}"]')


def test_the_pause_image(lab):
    public, own = "registry.k8s.io/pause:3.9", f"{PLAIN}/pause:3.9"

    def loaded(namespace):
        ctr = f"ctr -n {namespace} images"
        pull = f"{ctr} pull --plain-http {own}; {ctr} tag {own} {public}; "
        return containerd(public) + START_CONTAINERD + pull

    cri_dockerd = DOCKER + file(
        "/etc/systemd/system/cri-docker.service",
        "[Service]",
        f"ExecStart=cri-dockerd --pod-infra-container-image={public}",
    )
    pulled = dockerd(f"--insecure-registry {PLAIN}") + f"docker pull {own}; docker tag {own} {public}; "
    other_context = "docker context create other --docker host=unix:///run/other.sock; docker context use other"
    lab.boot(
        Host("own", containerd(f"{PLAIN}/pause:3.9"), gapcheck_images=["gone:1"]),
        Host("wrong-tag", containerd(f"{PLAIN}/pause:3.6"), gapcheck_images=["pause:3.9"]),
        Host("default", containerd()),
        Host("mirrored", containerd(public) + mirrored("registry.k8s.io")),
        Host("loaded", loaded("k8s.io")),
        Host("other-namespace", loaded("default")),
        Host("stopped", loaded("k8s.io") + "kill $(pgrep -x containerd); while pgrep -x containerd; do sleep .1; done"),
        Host("docker", DOCKER, container_manager="docker"),
        Host("cri-dockerd", cri_dockerd, container_manager="docker"),
        Host("cri-dockerd-loaded", cri_dockerd + pulled, container_manager="docker"),
        Host("other-context", cri_dockerd + pulled + other_context, container_manager="docker"),
        "not-installed",
    )
    run = lab.check("--only", "registry")
    for host in ("own", "mirrored", "loaded", "cri-dockerd-loaded", "other-context"):
        run.expect(host, "registry.sandbox", "pass")
    run.expect("wrong-tag", "registry.sandbox", "fail", says="pause:3.6.*does not have it")
    run.expect("wrong-tag", "registry.images", "pass")
    run.expect("default", "registry.sandbox", "fail", says=r"k8s\S*/pause.*does not resolve", remedy=f"{PLAIN}/pause")
    run.expect("other-namespace", "registry.sandbox", "fail")
    run.expect("cri-dockerd", "registry.sandbox", "fail", remedy="pod-infra-container-image")
    run.expect("stopped", "registry.sandbox", "warn", reason="unverified")
    run.expect("docker", "registry.sandbox", "skip")
    run.expect("not-installed", "registry.sandbox", "skip")
    lab.nodes["mirrored"].sh(cri_pull(public))
    run = lab.check("--only", "registry", "--profile", "kubespray", "-l", "default")
    run.expect("default", "registry.sandbox", "warn", reason="installer-repairs")
