"""Real services on the lab's control machine: an image registry, an NFS server and a Kubernetes API server."""

import hashlib
import io
import json
import tarfile
import urllib.request
from pathlib import Path
from typing import Any

from lab import GATEWAY, Lab
from recipes import await_port
from shell import Done, need, shell, succeeds, wait_until

HTTP_REGISTRY = f"{GATEWAY}:5000"
WRITABLE = "Access_Type=RW; Squash=None;"
API_SERVER = f"https://{GATEWAY}:6443"
TOKEN = "Adm1n-t0ken-of-the-lab"
TRUSTING = {"server": API_SERVER, "certificate-authority": "pki/apiserver.crt"}


def serve_registry(lab: Lab, port: int, tls: dict[str, Any] | None = None, auth: dict[str, Any] | None = None) -> str:
    """Serve the lab's one image store on this port too, with a log in lab.dir/PORT.log, and give the address."""
    config = {
        "version": 0.1,
        "storage": {"filesystem": {"rootdirectory": str(lab.dir / "images")}},
        "http": {"addr": f"{GATEWAY}:{port}"} | ({"tls": tls} if tls else {}),
    } | ({"auth": auth} if auth else {})
    (lab.dir / f"{port}.json").write_text(json.dumps(config))
    shell(f"{need('docker-registry')} serve {lab.dir}/{port}.json >{lab.dir}/{port}.log 2>&1 & {await_port(port)}")
    return f"{GATEWAY}:{port}"


def push(name: str, tag: str, architecture: str = "amd64") -> None:
    def send(method: str, url: str, body: bytes = b"", kind: str = "application/octet-stream") -> str:
        request = urllib.request.Request(url, body, {"Content-Type": kind}, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return reply.headers["Location"]

    def blob(body: bytes, kind: str) -> dict:
        digest = f"sha256:{hashlib.sha256(body).hexdigest()}"
        send("PUT", send("POST", f"{base}/blobs/uploads/") + f"&digest={digest}", body)
        return {"mediaType": f"application/vnd.docker.{kind}", "size": len(body), "digest": digest}

    base, archive = f"http://{HTTP_REGISTRY}/v2/{name}", io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(tarfile.TarInfo("empty"))
    layer = blob(archive.getvalue(), "image.rootfs.diff.tar.gzip")
    config = {"architecture": architecture, "os": "linux", "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]}}
    kind = "application/vnd.docker.distribution.manifest.v2+json"
    manifest = {
        "schemaVersion": 2,
        "mediaType": kind,
        "layers": [layer],
        "config": blob(json.dumps(config).encode(), "container.image.v1+json"),
    }
    send("PUT", f"{base}/manifests/{tag}", json.dumps(manifest).encode(), kind)


def registry(lab: Lab) -> None:
    """Hold pause:3.9 at HTTP_REGISTRY."""
    serve_registry(lab, 5000)
    push("pause", "3.9")


def serve_nfs(lab: Lab, *exports: tuple[str, str], protocols: str = "3,4", minor_versions: str = "0,1,2") -> Path:
    """Each export is (folder, options). The folder is its NFSv4 path, and lab.dir/srv/folder its NFSv3 path."""
    need("ganesha.nfsd")
    blocks = [
        f"NFS_CORE_PARAM {{ Enable_NLM=false; Enable_RQUOTA=false; Protocols={protocols}; }}",
        f"NFSV4 {{ Graceless=true; Minor_Versions={minor_versions}; RecoveryRoot={lab.dir}/recovery; }}",
        "LOG { COMPONENTS { DISPATCH=DEBUG; } }",
    ]
    for number, (folder, options) in enumerate(exports, 1):
        (lab.dir / f"srv{folder}/sub").mkdir(parents=True)
        place = f"Path={lab.dir}/srv{folder}; Pseudo={folder};"
        blocks.append(f"EXPORT {{ Export_Id={number}; {place} {options} FSAL {{ Name=VFS; }} }}")
    (lab.dir / "ganesha.conf").write_text(lab.expand("\n".join(blocks)))
    log = lab.dir / "ganesha.log"
    shell(f"""
        mount -t tmpfs tmpfs /run; mkdir /run/rpcbind {lab.dir}/recovery
        {need("rpcbind") if "3" in protocols else ""}
        ganesha.nfsd -f {lab.dir}/ganesha.conf -L {log} -p /run/ganesha.pid
    """)
    wait_until(lambda: log.exists() and "NFS SERVER INITIALIZED" in log.read_text(), 90)
    return log


def kubectl(lab: Lab, arguments: str, *objects: dict) -> Done:
    """As the administrator, with the objects on standard input."""
    command = f"{need('kubectl')} --kubeconfig {lab.home}/admin.conf --cache-dir {lab.dir}/kube {arguments}"
    items = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    return shell(command + (f" <<'END'\n{items}\nEND" if objects else ""))


def write_kubeconfig(lab: Lab, cluster: dict, user: dict, name: str = "kubeconfig") -> None:
    config = {
        "current-context": "lab",
        "contexts": [{"name": name, "context": {"cluster": name, "user": "me"}} for name in ("other", "lab")],
        "clusters": [
            {"name": "other", "cluster": {"server": "https://127.0.0.1:1"}},
            {"name": "lab", "cluster": cluster},
        ],
        "users": [{"name": "me", "user": user}],
    }
    (lab.home / name).write_text(json.dumps(config))


def cluster(lab: Lab) -> None:
    """An API server that takes tokens and client certificates, and enforces RBAC. ./admin.conf leads to it."""
    shell(f"""
        cd {lab.home}
        openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.crt -subj /CN=ca
        openssl req -newkey rsa:2048 -nodes -keyout admin.key -out admin.csr -subj /O=system:masters/CN=admin
        openssl x509 -req -in admin.csr -CA ca.crt -CAkey ca.key -out admin.crt
        faketime -2years openssl x509 -req -in admin.csr -CA ca.crt -CAkey ca.key -out expired.crt
        printf '%s\\n' {TOKEN},admin,admin,system:masters guest-token,guest,guest >tokens.csv
        {need("etcd")} --data-dir etcd >etcd.log 2>&1 &
        {need("kube-apiserver")} --etcd-servers http://127.0.0.1:2379 --cert-dir pki --advertise-address {GATEWAY} \\
            --token-auth-file tokens.csv --client-ca-file ca.crt --authorization-mode RBAC \\
            --service-cluster-ip-range 10.96.0.0/24 --service-account-issuer lab \\
            --service-account-key-file ca.key --service-account-signing-key-file ca.key >apiserver.log 2>&1 &
    """)
    write_kubeconfig(lab, TRUSTING, {"token": TOKEN}, "admin.conf")
    wait_until(lambda: succeeds(f"sleep .5; curl -sfk -H 'Authorization: Bearer {TOKEN}' {API_SERVER}/readyz"), 240)
