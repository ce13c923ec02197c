"""download.files against real servers."""

import os
import re
import sys
from pathlib import Path

import pytest

from lab import GATEWAY, MASTER, MIRROR, Host, shell
from recipes import ONLY_PYTHON2, await_port, file, firewall
from registries import authority, certificate
from supply import PROGRAMS, TREE, VERSION, put_file, serve_files

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the lab's files are for amd64")
ONLY = (*TREE, "--only", "download")
CHECK = "download.files"
CUT_OFF = firewall("tcp dport 8180 reject with tcp reset", "output")


def serve_with_habits(lab, port, pem=""):
    program = f"{sys.executable} {Path(__file__).with_name('repo_server.py')}"
    shell(f"{program} {lab.mirror} {GATEWAY} {port} {pem} >/dev/null 2>&1 & {await_port(port)}")


def test_each_node_tries_its_way_and_each_file_is_read_once(lab, python2):
    serve_files(lab)
    held = "".join(file(f"/tmp/releases/{name}-{VERSION}", f"{name} {VERSION} amd64") for name in PROGRAMS)
    nodes = lab.boot(
        Host("cp", groups=MASTER),
        *(f"w{number}" for number in range(4)),
        Host("old", ONLY_PYTHON2),
        Host("cut-off", CUT_OFF),
        Host("holds", CUT_OFF + held),
    )
    picture = nodes[0].picture()
    run = lab.check(*ONLY)
    run.expect("cp", CHECK, "pass", says="3 files can be had; checksums compared: 3")
    for host in ("w0", "w3", "old", "holds"):
        run.expect(host, CHECK, "pass")
    run.expect("cut-off", CHECK, "fail", says="8180.*refuse")
    assert len(re.findall(r"GET \S+/kubelet ", lab.mirror_log.read_text())) == 1
    nodes[0].expect_unchanged(picture)


def test_a_file_that_is_missing_or_wrong(lab):
    serve_files(lab)
    put_file(lab, "kubectl").write_text("cut")
    lab.boot(
        Host("cp", groups=MASTER),
        "worker",
        Host("older", kube_version="1.34.5"),
        Host("unknown", kube_version="1.35.9"),
        Host("public", dl_k8s_io_url="{{ 'https://dl.k8s.io' }}"),
    )
    run = lab.check(*ONLY)
    run.expect("cp", CHECK, "fail", says="checksum of kubectl")
    run.expect("worker", CHECK, "pass")
    run.expect("older", CHECK, "fail", says="the server has 1.35.2; the inventory asks for 1.34.5")
    run.expect("unknown", CHECK, "fail", says="will stop at its list")
    run.expect("public", CHECK, "fail", says="dl.k8s.io")
    lab.check(*ONLY, "--no-checksums").expect("cp", CHECK, "warn", reason="unverified")
    del lab.vars["dl_k8s_io_url"]
    lab.check(*ONLY).expect("worker", CHECK, "fail", says="still come from dl.k8s.io", remedy="dl_k8s_io_url")


@pytest.mark.slow
def test_logins_certificates_and_proxies_as_ansible_meets_them(lab):
    serve_files(lab)
    authority(lab)
    pair = certificate(lab, "files")
    shell(f"cat {pair['key']} {pair['certificate']} >{lab.dir}/files.pem")
    serve_with_habits(lab, 8181)
    serve_with_habits(lab, 8443, f"{lab.dir}/files.pem")
    plain, tls = f"{GATEWAY}:8181", f"https://{GATEWAY}:8443/plain/files"
    trust = "cp /root/site.crt /usr/local/share/ca-certificates/; update-ca-certificates; "
    cases = {
        "login": ("", f"http://me:Hunter2-secret@{plain}/login/files", "pass", ""),
        "wrong-login": ("", f"http://me:Hunter3-secret@{plain}/login/files", "fail", "401"),
        "moved": ("", f"http://{plain}/moved/files", "pass", ""),
        "portal": ("", f"http://{plain}/portal/files", "fail", "web page"),
        "untrusted": ("", tls, "fail", "does not trust.*site-ca"),
        "trusted": (trust, tls, "pass", ""),
    }
    lab.boot(
        *(Host(name, setup, dl_k8s_io_url=url) for name, (setup, url, *_) in cases.items()),
        Host("unverified", dl_k8s_io_url=tls, download_validate_certs=False),
        Host("proxied", dl_k8s_io_url="http://files.site/files", http_proxy=f"http://{plain}"),
        Host("dead-proxy", http_proxy=f"http://{GATEWAY}:8999"),
        Host("exempt", http_proxy=f"http://{GATEWAY}:8999", no_proxy=GATEWAY),
    )
    run = lab.check(*ONLY, "--save-facts", "facts.json")
    for name, (_, url, status, says) in cases.items():
        run.expect(name, CHECK, status, says=says)
        if name != "portal":
            task = f"url={url}/release/v{VERSION}/bin/linux/amd64/kubelet dest=/root/kubelet"
            fetched = lab.ansible(name, "-m", "get_url", "-a", task)
            assert (fetched.returncode == 0) == (status == "pass"), fetched.stdout
    for name in ("unverified", "proxied", "exempt"):
        run.expect(name, CHECK, "pass")
    run.expect("dead-proxy", CHECK, "fail", says="proxy", remedy="no_proxy")
    for text in (run.output, run.json.read_text(), run.junit.read_text(), (lab.home / "facts.json").read_text()):
        assert "-secret" not in text


def test_the_host_that_fetches_for_all(lab):
    serve_files(lab)
    lab.vars["download_run_once"] = True
    lab.boot(Host("cp", groups=MASTER), Host("worker", CUT_OFF))
    run = lab.check(*ONLY)
    run.expect("cp", CHECK, "pass")
    run.expect("worker", CHECK, "skip", says="cp fetches")
    lab.check(*ONLY, "--limit", "worker").expect("worker", CHECK, "warn", says="no part of this run")
    lab.nodes["cp"].sh(CUT_OFF)
    lab.check(*ONLY).expect("cp", CHECK, "fail")
    lab.vars["download_localhost"] = True
    run = lab.check(*ONLY)
    run.expect("(control)", CHECK, "pass", says="3 files")
    run.expect("cp", CHECK, "skip", says="control machine")
    put_file(lab, "kubelet").unlink()
    lab.check(*ONLY, "--save-facts", "facts.json").expect("(control)", CHECK, "fail", says="lacks kubelet")
    assert "lacks kubelet" in lab.gapcheck("replay", "facts.json").stdout


def test_without_a_tree_the_best_is_a_warning_and_the_verdict_names_the_flags(lab):
    serve_files(lab)
    lab.vars |= {"kube_version": VERSION, "files_repo": f"{MIRROR}/files"}
    lab.boot(Host("cp", groups=MASTER), Host("older", kube_version="1.34.5"))
    run = lab.check("--profile", "kubespray", "--only", "download")
    run.expect("cp", CHECK, "warn", remedy="--installer-dir", reason="unverified")
    run.expect("older", CHECK, "fail", says="lacks kubeadm, kubelet")
    assert re.search(r"Not checked:.*--installer-dir\s+DIR.*--bundle\s+PATH", run.output, re.S)
    del lab.vars["dl_k8s_io_url"]
    lab.check("--profile", "kubespray", "--only", "download").expect("cp", CHECK, "fail", says="no download uses it")
