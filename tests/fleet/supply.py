"""The small installer in tests/data/tree, and the servers that hold what it fetches."""

from pathlib import Path

from lab import MIRROR, Lab
from services import HTTP_REGISTRY, push, serve_registry

TREE = ("--installer-dir", str(Path(__file__).parents[1] / "data/tree"))
VERSION = "1.35.2"
PROGRAMS = ("kubeadm", "kubelet", "kubectl")
IMAGES = {"pause": "3.10"} | {
    f"kube-{part}": f"v{VERSION}" for part in ("apiserver", "controller-manager", "scheduler", "proxy")
}


def put_file(lab: Lab, name: str, version: str = VERSION) -> Path:
    path = lab.mirror / f"files/release/v{version}/bin/linux/amd64/{name}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{name} {version} amd64\n")
    return path


def serve_files(lab: Lab) -> None:
    for name in PROGRAMS:
        put_file(lab, name)
    lab.vars["dl_k8s_io_url"] = f"{MIRROR}/files"


def mirror_of(prefix: str) -> list[dict]:
    """The value of containerd_registries_mirrors that leads from there to the lab's registry."""
    return [{"prefix": prefix, "mirrors": [{"host": f"http://{HTTP_REGISTRY}", "capabilities": ["pull", "resolve"]}]}]


def serve_images(lab: Lab) -> None:
    serve_registry(lab, 5000)
    for name, tag in IMAGES.items():
        push(name, tag)
    lab.vars |= {"kube_image_repo": HTTP_REGISTRY, "containerd_registries_mirrors": mirror_of(HTTP_REGISTRY)}
