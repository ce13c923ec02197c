"""A remedy that is pasted as it stands clears its fault, and makes no other."""

from lab import MIRROR, Host
from recipes import file, repo, sudoers


def paste(lab, run, host, check):
    lab.nodes[host].sh(run.results[host, check]["remedy"])


def test_the_sudo_rule_beats_every_other(lab):
    asks = "deploy ALL=(ALL) ALL"
    faults = {
        "later-file": (file("/etc/sudoers.d/zzz", asks), "sudo.noprompt"),
        "appended": (f"echo '{asks}' >>/etc/sudoers", "sudo.noprompt"),
        "no-include": ("sed -i /includedir/d /etc/sudoers", "sudo.noprompt"),
        "tty-appended": ("echo 'Defaults requiretty' >>/etc/sudoers", "sudo.tty"),
        "plain": (sudoers(asks), "sudo.noprompt"),
    }
    lab.vars["ansible_pipelining"] = True
    lab.boot(*(Host(name, setup) for name, (setup, _) in faults.items()))
    run = lab.check("--only", "sudo")
    for name, (_, check) in faults.items():
        run.expect(name, check, "fail")
        paste(lab, run, name, check)
    assert lab.check("--only", "sudo", "--strict").code == 0


def test_the_hosts_line_is_the_one_that_counts(lab):
    faults = {
        "stale": ("sed -i '1i 10.77.9.9 stale.example.com STALE other' /etc/hosts", "10.77.9.9"),
        "on-loopback": ("sed -i '1s/$/ on-loopback/' /etc/hosts", "loopback"),
        "no-files": ("echo 'hosts: dns' >/etc/nsswitch.conf", "nsswitch.conf"),
    }
    lab.boot(*(Host(name, setup) for name, (setup, _) in faults.items()))
    run = lab.check("--only", "host.resolves")
    for name, (_, words) in faults.items():
        run.expect(name, "host.resolves", "warn", says=words)
        paste(lab, run, name, "host.resolves")
        assert lab.nodes[name].sh(f"getent ahostsv4 {name}").stdout.split()[0] == lab.nodes[name].address
    assert lab.check("--only", "host.resolves", "--strict").code == 0
    assert "10.77.9.9 stale.example.com other" in lab.nodes["stale"].path("/etc/hosts").read_text()


def test_the_last_repository_is_neither_disabled_nor_made_up(lab):
    alone = "rm /etc/yum.repos.d/*; "
    faults = {
        "dead": (alone + repo("site", f"baseurl={MIRROR}/gone"), "repo.reachable", "404"),
        "none": (alone, "repo.config", "no usable"),
        "misnamed": ("sed -i 's/^.local.$/[my repo]/' /etc/yum.repos.d/*", "repo.config", "no valid id"),
        "off-in-main": ("sed -i /enabled/d /etc/yum.repos.d/*; echo enabled=0 >>/etc/dnf/dnf.conf", "repo.config", "=0"),
    }
    lab.boot(*(Host(name, setup) for name, (setup, *_) in faults.items()))
    run = lab.check("--only", "repo")
    for name, (_, check, words) in faults.items():
        run.expect(name, check, "fail", says=words)
        paste(lab, run, name, check)
    again = lab.check("--only", "repo")
    for name, (_, check, words) in faults.items():
        again.expect(name, check, "fail", says=words)
        again.expect_healthy(name, but=check)
