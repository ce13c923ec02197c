"""Runs on the first node, after the install. Exits 0 once every node is Ready and a pod has reached the API service.

Its last line is the reason for a failure, or else the JSON list of what does not work in the cluster all the same.
"""

import base64
import json
import re
import socket
import ssl
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

NODES, IMAGE = int(sys.argv[1]), sys.argv[2]
PODS = "/api/v1/namespaces/default/pods"
CURL = "curl -sSf -m 5 -o /dev/null --cacert /run/secrets/kubernetes.io/serviceaccount/ca.crt"
# The service has no rules until kube-proxy has started, and the pod is made only after that.
PROBE = f"""
tries() {{ for try in $(seq $1); do {CURL} https://$2/version 2>/tmp/error && return; sleep 2; done; return 1; }}
tries 10 $KUBERNETES_SERVICE_HOST || {{ cat /tmp/error >/dev/termination-log; exit 1; }}
tries 10 kubernetes.default.svc || cat /tmp/error >/dev/termination-log
"""


class Api:
    def __init__(self) -> None:
        config = Path("/etc/kubernetes/admin.conf").read_text()
        values = dict(re.findall(r"^\s*([\w-]+): (\S+)$", config, re.MULTILINE))
        context = ssl.create_default_context(cadata=base64.b64decode(values["certificate-authority-data"]).decode())
        with tempfile.NamedTemporaryFile(dir="/run") as login:
            login.write(b"".join(base64.b64decode(values[f"client-{part}-data"]) for part in ("certificate", "key")))
            login.flush()
            context.load_cert_chain(login.name)
        self._server = values["server"]
        handlers = urllib.request.HTTPSHandler(context=context), urllib.request.ProxyHandler({})
        self._opener = urllib.request.build_opener(*handlers)

    def text(self, path: str, body: object = None) -> str:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self._server + path, data, {"Content-Type": "application/json"})
        with self._opener.open(request, timeout=40) as answer:
            return str(answer.read().decode())

    def get(self, path: str) -> Any:
        return json.loads(self.text(path))


def wait_for(what: str, lacks: Callable[[], str], seconds: int = 180) -> None:
    """`lacks` says what is still missing, if anything."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if not (lack := lacks()):
                return
        except OSError as error:
            lack = str(error)
        if time.monotonic() > deadline:
            sys.exit(f"{what} after {seconds} s: {lack}")
        time.sleep(2)


def unready_nodes() -> str:
    nodes = api.get("/api/v1/nodes")["items"]
    for node in nodes:
        for condition in node["status"].get("conditions", []):
            told = f"{node['metadata']['name']}: {condition['message']}"
            if condition["type"] == "DiskPressure" and condition["status"] == "True":
                sys.exit(told)
            if condition["type"] == "Ready" and condition["status"] != "True":
                return told
    return "" if len(nodes) == NODES else f"{len(nodes)} of {NODES} nodes are registered"


def unready_proxies() -> str:
    status = api.get("/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy")["status"]
    return "" if status["numberReady"] == NODES else f"{status['numberReady']} of {NODES} pods are ready"


def make_pod() -> str:
    nodes = api.get("/api/v1/nodes")["items"]
    newest = max(nodes, key=lambda node: node["metadata"]["creationTimestamp"])["metadata"]["labels"]
    spec = {
        "restartPolicy": "Never",
        "nodeSelector": {"kubernetes.io/hostname": newest["kubernetes.io/hostname"]},
        "containers": [{"name": "probe", "image": IMAGE, "command": ["sh", "-c", PROBE]}],
    }
    api.text(PODS, {"metadata": {"name": "probe"}, "spec": spec})
    return ""


def ending() -> dict[str, Any]:
    containers = api.get(f"{PODS}/probe")["status"].get("containerStatuses", [{}])
    return dict(containers[0].get("state", {}).get("terminated", {}))


def unfinished_pod() -> str:
    status = api.get(f"{PODS}/probe")["status"]
    if status["phase"] == "Failed":
        reason = status.get("message") or ending().get("message", "")
        sys.exit(f"the pod did not reach the API service: {reason.strip()}")
    states = [it["state"] for it in status.get("containerStatuses", [])]
    return "" if status["phase"] == "Succeeded" else json.dumps(states or status.get("conditions"))


def flaws() -> list[str]:
    found = []
    if error := ending().get("message", "").strip():
        found.append(f"a pod cannot reach the API service by name: {error}")
    service = api.get("/api/v1/namespaces/default/services/kubernetes")["spec"]["clusterIP"]
    try:
        socket.create_connection((service, 443), timeout=20).close()
    except OSError as refusal:
        found.append(f"the node itself cannot reach the API service: {refusal}")
    try:
        api.text(f"{PODS}/probe/log")
    except urllib.error.HTTPError as refusal:
        found.append(f"a pod's log cannot be read: {json.load(refusal).get('message')}")
    except OSError as silence:
        found.append(f"a pod's log cannot be read: {silence}")
    return found


api = Api()
wait_for("a node is not Ready", unready_nodes)
wait_for("kube-proxy does not run", unready_proxies)
wait_for("no pod can be made", make_pod)
wait_for("the pod has not run", unfinished_pod, 240)
print(json.dumps(flaws()))
