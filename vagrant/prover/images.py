"""Wraps conda-forge's programs into the images that kubeadm asks for, and pushes them to the site's registry."""

import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile
import urllib.request
from pathlib import Path

from places import HERE, PROGRAMS, SERVER, WORK

OCI = "application/vnd.oci.image"
TOOLS = ("busybox", "curl", "xtables-nft-multi", "nft")
APPLETS = ("cat", "seq", "sh", "sleep")
IPTABLES = [f"{family}tables{suffix}" for family in ("ip", "ip6") for suffix in ("", "-save", "-restore")]
# Under emulation, Go's collector and its idle threads cost more than the work itself.
ENVIRONMENT = ["PATH=/usr/local/sbin:/usr/local/bin:/bin", "GOGC=400", "GOMAXPROCS=1"]
EXTENSIONS = Path("/usr/lib/x86_64-linux-gnu/xtables")


def kubernetes_version() -> str:
    return subprocess.check_output([PROGRAMS / "kubeadm", "version", "-o", "short"], text=True).strip()


def catalogue() -> dict[str, list[str]]:
    """Each image, with its entry point."""
    version = kubernetes_version()
    return {
        **{f"kube-{it}:{version}": [f"kube-{it}"] for it in ("apiserver", "controller-manager", "scheduler", "proxy")},
        "etcd:3.4.16": ["etcd"],
        "coredns:v1.8.4": ["coredns"],
        "pause:3.10.1": ["sleep", "2147483647"],
        "probe:1": ["sh"],
    }


def _with_libraries(files: dict[str, Path]) -> dict[str, Path]:
    needed = subprocess.run(["ldd", *files.values()], capture_output=True, text=True).stdout
    return files | {path: Path(path) for path in re.findall(r"(/\S+) \(0x", needed)}


def _layer(files: dict[str, Path], links: dict[str, str]) -> bytes:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, source in sorted(files.items()):
            entry = tarfile.TarInfo(name.lstrip("/"))
            entry.mode, entry.size = 0o755, source.stat().st_size
            tar.addfile(entry, io.BytesIO(source.read_bytes()))
        for name, target in links.items():
            entry = tarfile.TarInfo(name.lstrip("/"))
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            tar.addfile(entry)
    return archive.getvalue()


def _base_layer() -> bytes:
    tools = {f"/bin/{name}": Path(shutil.which(name) or name) for name in TOOLS}
    files = _with_libraries(tools | {str(it): it for it in EXTENSIONS.iterdir()})
    links = {f"/bin/{it}": "busybox" for it in APPLETS} | {f"/bin/{it}": "xtables-nft-multi" for it in IPTABLES}
    files |= {"/etc/protocols": Path("/etc/protocols"), "/Corefile": HERE / "guest/Corefile"}
    files |= {f"/usr/local/sbin/kube-{it}": HERE / "guest/await-api.sh" for it in ("controller-manager", "scheduler")}
    return _layer(files, links | {"/var/run": "/run", "/tmp": "/dev/shm"})


def _send(method: str, address: str, data: bytes, kind: str = "application/octet-stream") -> str:
    request = urllib.request.Request(address, data, {"Content-Type": kind}, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
        return str(answer.headers["Location"])


def _push_blob(repository: str, kind: str, data: bytes) -> dict[str, object]:
    digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
    _send("PUT", f"{_send('POST', f'{repository}/blobs/uploads/', b'')}&digest={digest}", data)
    return {"mediaType": f"{OCI}.{kind}", "digest": digest, "size": len(data)}


def push_all() -> None:
    pushed, wanted = WORK / "registry/pushed", Path(__file__).read_text() + kubernetes_version()
    if pushed.exists() and pushed.read_text() == wanted:
        return
    base = _base_layer()
    for image, command in catalogue().items():
        name, tag = image.split(":")
        repository, contents = f"http://{SERVER}:5000/v2/{name}", [base]
        if command[0] not in APPLETS:
            contents.append(_layer({f"/usr/local/bin/{name}": PROGRAMS / name}, {}))
        layers = [_push_blob(repository, "layer.v1.tar", it) for it in contents]
        config = {
            "architecture": "amd64",
            "os": "linux",
            "config": {"Entrypoint": command, "Env": ENVIRONMENT, "User": _user(name)},
            "rootfs": {"type": "layers", "diff_ids": [it["digest"] for it in layers]},
        }
        kind = f"{OCI}.manifest.v1+json"
        described = _push_blob(repository, "config.v1+json", json.dumps(config).encode())
        manifest = {"schemaVersion": 2, "mediaType": kind, "config": described, "layers": layers}
        _send("PUT", f"{repository}/manifests/{tag}", json.dumps(manifest).encode(), kind)
    pushed.write_text(wanted)


def _user(name: str) -> str:
    """As upstream's, the sandbox does not run as root. Nor does the probe, which stands for a workload."""
    return "65535:65535" if name in ("pause", "probe") else "0"
