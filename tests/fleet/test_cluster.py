"""cluster.* against a real etcd and kube-apiserver."""

import base64
import json
import signal
import socket

import pytest

import services
from lab import GATEWAY
from services import API_SERVER as SERVER
from services import TOKEN, TRUSTING, kubectl, write_kubeconfig

CLUSTER = "(cluster)"
OTHERS = ("cluster.nodes", "cluster.apiservices", "cluster.helm", "cluster.storage")


def check(lab, cluster=TRUSTING, user=None, args=()):
    write_kubeconfig(lab, cluster, {"token": TOKEN} if user is None else user)
    return lab.check("--only", "cluster", "--kubeconfig", "kubeconfig", *args)


@pytest.fixture
def api(lab):
    lab.boot("n1")
    services.cluster(lab)


def test_ways_to_log_in(lab, api):
    def data(name):
        return base64.b64encode((lab.home / name).read_bytes()).decode()

    (lab.home / "token").write_text(TOKEN + "\n")
    elsewhere = TRUSTING | {"server": "https://127.0.0.2:6443"}
    for cluster, user in [
        (TRUSTING, {"tokenFile": "token"}),
        (TRUSTING, {"client-certificate": "admin.crt", "client-key": "admin.key"}),
        (
            {"server": SERVER, "certificate-authority-data": data("pki/apiserver.crt")},
            {"client-certificate-data": data("admin.crt"), "client-key-data": data("admin.key")},
        ),
        ({"server": SERVER, "insecure-skip-tls-verify": True}, None),
        (elsewhere | {"tls-server-name": "kubernetes.default"}, None),
    ]:
        check(lab, cluster, user).expect(CLUSTER, "cluster.api", "pass", says=r"Kubernetes v1\.")
    for cluster, user, cause in [
        (TRUSTING, {"token": "wrong-token"}, "401"),
        (TRUSTING, {"token": "guest-token"}, "not authorised.*guest"),
        (TRUSTING, {}, "system:anonymous"),
        (TRUSTING, {"client-certificate": "expired.crt", "client-key": "admin.key"}, "client certificate expired"),
        (TRUSTING | {"certificate-authority": "ca.crt"}, None, "certificate that the kubeconfig does not accept"),
        (elsewhere, None, "mismatch"),
        (TRUSTING | {"server": f"https://{GATEWAY}:6444"}, None, "refused"),
        (TRUSTING | {"server": f"https://{GATEWAY}:8180"}, None, "handshake"),
        ({"server": f"http://{GATEWAY}:8180"}, None, "404"),
    ]:
        run = check(lab, cluster, user)
        run.expect(CLUSTER, "cluster.api", "fail", says=cause)
        for other in OTHERS:
            run.expect(CLUSTER, other, "skip", reason="blocked")


def node(name, ready):
    condition = {"type": "Ready", "status": ready, "message": 'said "token=abc"'}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {"conditions": [condition]}}


def test_a_sick_cluster_and_its_cure(lab, api):
    objects = [
        *(node(f"n{number:03}", "True") for number in range(260)),  # More than one page.
        node("sick", "False"),
        {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "nfs"}, "provisioner": "a/b"},
    ]
    kubectl(lab, "create --validate=false -f -", *objects)

    run = check(lab, args=("--save-facts", "facts.json"))
    run.expect(CLUSTER, "cluster.api", "pass")
    run.expect(CLUSTER, "cluster.nodes", "fail", says="1 of 261 nodes not ready: sick")
    no_default = run.expect(CLUSTER, "cluster.storage", "fail", says="no StorageClass is the default")
    assert TOKEN not in (lab.home / "facts.json").read_text() + run.output
    assert "1 of 261" in lab.gapcheck("replay", "facts.json").stdout
    check(lab, args=("--profile", "kubesphere")).expect(CLUSTER, "cluster.api", "fail", says="supports")

    kubectl(lab, no_default["remedy"].partition("kubectl ")[2])
    kubectl(lab, "delete node/sick")
    run = check(lab)
    run.expect(CLUSTER, "cluster.nodes", "pass")
    run.expect(CLUSTER, "cluster.storage", "pass")


def test_a_silent_server_ends_by_itself_or_at_a_signal(lab):
    lab.boot("n1")
    with socket.create_server((GATEWAY, 6443)) as silent:
        write_kubeconfig(lab, {"server": SERVER}, {})
        running = lab.start_check("--only", "cluster", "--kubeconfig", "kubeconfig")
        with silent.accept()[0]:
            running.signal(signal.SIGINT)
            run = running.wait()
        assert run.code == 130
        run.expect(CLUSTER, "cluster.api", "error", says="interrupted")
        check(lab, {"server": SERVER}, {}).expect(CLUSTER, "cluster.api", "fail", says="timed out")


def test_a_login_plugin_is_run_as_kubectl_runs_it(lab, api):
    kind = {"apiVersion": "client.authentication.k8s.io/v1beta1"}
    credential = json.dumps(kind | {"kind": "ExecCredential", "status": {"token": TOKEN}})
    check(lab, user={"exec": kind | {"command": "echo", "args": [credential]}}).expect(CLUSTER, "cluster.api", "pass")
    run = check(lab, user={"exec": kind | {"command": "true"}})
    assert run.code == 2 and "printed no ExecCredential" in run.output
    lab.check("--only", "cluster").expect(CLUSTER, "cluster.api", "skip", says="--kubeconfig")
