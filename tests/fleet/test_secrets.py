"""Saved facts and reports may leave the site."""

import json

from lab import GATEWAY, MASTER, Host
from recipes import daemon_json, file, haproxy, repo

SECRET = "Zq7plantedW"


def test_no_planted_secret_is_kept_and_the_replay_agrees(lab):
    planted = (
        file("/etc/fstab", f"//nas/share /mnt cifs user=a,pass={SECRET} 0 0", "/dev/sdb2 none swap sw 0 0")
        + file("/etc/rc.local", f"mysql -p{SECRET}", "swapon /swap")
        + file("/etc/hosts", "127.0.0.1 localhost", f"@cp@ cp # root: {SECRET}")
        + file("/etc/systemd/system/docker.service.d/site.conf", "[Service]", f"Environment=VAULT={SECRET}")
        + daemon_json(json.dumps({"log-driver": "splunk", "log-opts": {"splunk-token": SECRET}}))
        + repo("paid", f"baseurl=http://me:{SECRET}@{GATEWAY}:8180/gone?sig={SECRET}", f"password={SECRET}")
    )
    lab.vars |= {"loadbalancer_apiserver": {"address": "@lb@", "port": 6443}, "site_notes": SECRET}
    lab.boot(Host("cp", planted, MASTER), Host("lb", haproxy(["@cp@:6443"], f"# stats auth a:{SECRET}"), "haproxy"))
    files = {"--save-facts": "facts.json", "--html": "page.html", "--fix-playbook": "fix.yml", "--openings": "ask.csv"}
    run = lab.check("-vv", *(word for pair in files.items() for word in pair))
    run.expect("cp", "swap.persistent", "warn", says="/dev/sdb2")
    run.expect("cp", "repo.reachable", "fail|warn", says="8180/gone")
    for path in [run.json, run.junit, *(lab.home / name for name in files.values())]:
        assert SECRET not in path.read_text(), path.name
    assert SECRET not in run.output
    lab.gapcheck("replay", "facts.json", "--json", "again.json")
    assert json.loads((lab.home / "again.json").read_text())["results"] == run.report["results"]
