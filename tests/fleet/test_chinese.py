"""A whole run in Chinese."""

import re

from lab import MASTER, MIRROR, Host
from recipes import STOP_SSHD, SWAP_ON, daemon_json, firewall, haproxy, listen, repo, sudoers

HAN = re.compile("[\u4e00-\u9fff]")


def test_every_message_and_all_advice_is_translated(lab):
    lab.vars["loadbalancer_apiserver"] = {"address": "@lb@", "port": 6443}
    lab.boot(
        Host("cp", SWAP_ON + listen(10257), MASTER),
        Host("w1", repo("gone", f"baseurl={MIRROR}/gone") + daemon_json("{") + firewall("tcp dport 10250 reject")),
        Host("w2", sudoers("deploy ALL=(ALL) ALL")),
        Host("w3", STOP_SSHD),
        Host("lb", haproxy(["@cp@:6443"], mode="http"), "haproxy"),
    )
    run = lab.check("--lang", "zh", "--rehearsal-timeout", "2")
    assert [result["message"] for result in run.results.values() if not HAN.search(result["message"])] == []
    remedies = (line for cause in run.report["causes"] for line in (cause["remedy"] or "").splitlines())
    assert [line for line in remedies if re.match(r"# \S", line) and not HAN.search(line)] == []
