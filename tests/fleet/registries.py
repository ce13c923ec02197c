"""Registries of every kind on the lab's control machine, and real pulls to compare gapcheck's verdicts with."""

import base64
import hashlib
import json
import socket
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

from lab import GATEWAY, Lab
from recipes import dockerd
from services import HTTP_REGISTRY
from shell import shell

USER, SECRET = "robot", "Pull-0nly!"
BCRYPT_OF_SECRET = "$2b$04$abcdefghijklmnopqrstuuBrPbmo9OTRM9gHy6nYG4onMzQvQdjzi"
BASIC = base64.b64encode(f"{USER}:{SECRET}".encode()).decode()
NAME = "hub.lab"
RESOLVES = f"echo '{GATEWAY} {NAME}' >>/etc/hosts; "
OCI = "application/vnd.oci.image"


def authority(lab: Lab) -> None:
    """Make the site's authority. Each node gets it as /root/site.crt, untrusted."""
    shell(f"""cd {lab.dir}; faketime -3years openssl req -x509 -newkey rsa:2048 -nodes -days 9999 \\
              -keyout site.key -out site.crt -subj /CN=site-ca""")
    lab.give("/root/site.crt", (lab.dir / "site.crt").read_text())


def certificate(lab: Lab, stem: str, names: str = f"IP:{GATEWAY},DNS:{NAME}", issued: str = "-1day") -> dict[str, str]:
    extension = f"-addext subjectAltName={names}" if names else ""
    shell(f"""cd {lab.dir}
              openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {stem}.key \\
                  -subj /CN={NAME} {extension} |
              faketime {issued} openssl x509 -req -CA site.crt -CAkey site.key \\
                  -copy_extensions copy -out {stem}.crt""")
    return {"certificate": f"{lab.dir}/{stem}.crt", "key": f"{lab.dir}/{stem}.key"}


def htpasswd(lab: Lab) -> dict[str, Any]:
    (lab.dir / "htpasswd").write_text(f"{USER}:{BCRYPT_OF_SECRET}\n")
    return {"htpasswd": {"realm": "lab", "path": str(lab.dir / "htpasswd")}}


def start(port: int, handler: type[BaseHTTPRequestHandler]) -> None:
    threading.Thread(target=ThreadingHTTPServer((GATEWAY, port), handler).serve_forever, daemon=True).start()


def token_service(lab: Lab, port: int) -> dict[str, Any]:
    """Lets anyone pull below public/, and USER everything. It signs with the site's authority."""
    signer = "".join((lab.dir / "site.crt").read_text().splitlines()[1:-1])

    def encoded(data: bytes) -> str:
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.send_error(405)

        def do_GET(self) -> None:
            login = self.headers["Authorization"]
            if login not in (None, f"Basic {BASIC}"):
                return self.send_error(401)
            names = [scope.split(":")[1] for scope in parse_qs(urlsplit(self.path).query).get("scope", [])]
            allowed = [name for name in names if login or name.startswith("public/")]
            access = [{"type": "repository", "name": name, "actions": ["pull"]} for name in allowed]
            claims = {"iss": "lab", "aud": "lab", "exp": int(time.time()) + 900, "access": access}
            head = {"typ": "JWT", "alg": "RS256", "x5c": [signer]}
            text = ".".join(encoded(json.dumps(part).encode()) for part in (head, claims))
            sign = ["openssl", "dgst", "-sha256", "-sign", str(lab.dir / "site.key")]
            signature = subprocess.check_output(sign, input=text.encode())
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"token": f"{text}.{encoded(signature)}"}).encode())

    start(port, Handler)
    realm = f"http://{GATEWAY}:{port}/token"
    return {"token": {"realm": realm, "service": "lab", "issuer": "lab", "rootcertbundle": str(lab.dir / "site.crt")}}


def proxy(port: int) -> str:
    """Tunnels to this machine for USER, and for nobody else."""

    def copy(source: socket.socket, target: socket.socket) -> None:
        try:
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)
        except OSError:
            pass

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self) -> None:
            if self.headers["Proxy-Authorization"] != f"Basic {BASIC}":
                return self.send_error(407)
            with socket.create_connection((GATEWAY, int(self.path.rpartition(":")[2]))) as upstream:
                self.send_response(200)
                self.end_headers()
                threading.Thread(target=copy, args=(upstream, self.connection), daemon=True).start()
                copy(self.connection, upstream)

    start(port, Handler)
    return f"{GATEWAY}:{port}"


def call_store(method: str, path: str, body: bytes | None = None, kind: str = "") -> bytes:
    headers = {"Content-Type": kind, "Accept": "application/vnd.docker.distribution.manifest.v2+json"}
    request = urllib.request.Request(f"http://{HTTP_REGISTRY}/v2/{path}", body, headers, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return reply.read()


def push_index(name: str, tag: str, *architectures: str) -> list[str]:
    """Join the images NAME:ARCHITECTURE in an OCI index of OCI manifests, and give the manifests' digests."""
    entries: list[dict[str, Any]] = []
    for architecture in architectures:
        manifest = json.loads(call_store("GET", f"{name}/manifests/{architecture}"))
        manifest["mediaType"] = f"{OCI}.manifest.v1+json"
        manifest["config"]["mediaType"] = f"{OCI}.config.v1+json"
        manifest["layers"][0]["mediaType"] = f"{OCI}.layer.v1.tar"
        body = json.dumps(manifest).encode()
        digest = f"sha256:{hashlib.sha256(body).hexdigest()}"
        call_store("PUT", f"{name}/manifests/{digest}", body, manifest["mediaType"])
        platform = {"os": "linux", "architecture": architecture}
        entries.append({"mediaType": manifest["mediaType"], "digest": digest, "size": len(body), "platform": platform})
    index = {"schemaVersion": 2, "mediaType": f"{OCI}.index.v1+json", "manifests": entries}
    call_store("PUT", f"{name}/manifests/{tag}", json.dumps(index).encode(), f"{OCI}.index.v1+json")
    return [entry["digest"] for entry in entries]


def docker_pull(image: str) -> str:
    """A snippet that succeeds when the node's Docker, started if need be, can pull the image."""
    return f"pgrep -x dockerd || {{ {dockerd()} }}; timeout 40 docker pull {image}"


def cri_call(method: str, message: bytes) -> str:
    """A snippet that makes one call of the CRI's image service, as the kubelet does. `ctr` ignores config.toml."""
    frame = "".join(f"\\x{byte:02x}" for byte in b"\0" + len(message).to_bytes(4, "big") + message)
    return (
        f"printf '{frame}' | curl -si -m 40 --http2-prior-knowledge --unix-socket /run/containerd/containerd.sock"
        " -H 'content-type: application/grpc' -H 'te: trailers' --data-binary @-"
        f" http://localhost/runtime.v1.ImageService/{method} | tee /run/cri.log | grep -aq 'grpc-status: 0'"
    )


START_CONTAINERD = (
    "pgrep -x containerd || { containerd >/run/containerd.log 2>&1 & };"
    f" until {cri_call('ListImages', b'')}; do pgrep -x containerd; sleep .2; done; "
)


def cri_pull(image: str) -> str:
    name = b"\x0a" + bytes([len(image)]) + image.encode()
    pull = cri_call("PullImage", b"\x0a" + bytes([len(name)]) + name)
    return f"{START_CONTAINERD} {pull} || {{ cat /run/cri.log; exit 1; }}"
