"""A remedy that is pasted as it stands clears its fault, and makes no other."""

import pytest

from lab import MASTER, MIRROR, Host
from recipes import APT_NODE, file, firewall, repo, sshd, sudoers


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
        "no-line-end": ("printf '127.0.1.1 no-line-end\\n127.0.0.1 localhost' >/etc/hosts", "loopback"),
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
        "off-in-main": ("cd /etc; sed -i /enabled/d yum.repos.d/*; echo enabled=0 >>dnf/dnf.conf", "repo.config", "=0"),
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


@pytest.mark.slow
def test_a_home_in_which_ansible_cannot_work(lab):
    closed = "chown root /home/deploy; chmod 755 /home/deploy"
    homeless = "cp /etc/lab/key.pub /etc/keys; rm -r /home/deploy; " + sshd("AuthorizedKeysFile /etc/keys")
    lab.vars["ansible_pipelining"] = False
    lab.boot(
        Host("closed", closed),
        Host("roots", "mkdir -p /home/deploy/.ansible/tmp"),
        Host("piped", closed, ansible_pipelining=True),
        Host("no-home", homeless),
        Host("can-make-it", homeless + "chmod 777 /home"),
        Host("elsewhere", closed, ansible_remote_tmp="/tmp/deploy"),
    )
    run = lab.check("--only", "ssh")
    run.expect_healthy("elsewhere", "can-make-it")
    for name, status in {"closed": "fail", "roots": "fail", "no-home": "fail", "piped": "warn"}.items():
        run.expect(name, "ssh.connect", status, says=r"cannot write to ~/\.ansible/tmp")
        assert (lab.ansible(name, "-m", "ping").returncode != 0) == (status == "fail")
        assert lab.ansible(name, "-m", "copy", "-a", "content=x dest=/tmp/x").returncode != 0
        paste(lab, run, name, "ssh.connect")
    assert lab.check("--only", "ssh", "--strict").code == 0
    assert lab.ansible("all", "-m", "copy", "-a", "content=x dest=/tmp/x").returncode == 0


def test_advice_follows_what_the_server_or_sudo_said(lab):
    lab.boot(
        Host("two-factors", sshd("AuthenticationMethods publickey,password")),
        Host("maintenance", "echo later >/etc/nologin"),
        Host("no-path", sudoers("Defaults secure_path=/opt/none", "deploy ALL=(ALL) NOPASSWD: ALL")),
        Host("loose", "chmod 777 /etc/sudoers"),
    )
    run = lab.check("--only", "ssh,sudo")
    run.expect("two-factors", "ssh.connect", "fail", remedy="wants a password")
    run.expect("maintenance", "ssh.connect", "fail", remedy="/etc/nologin")
    run.expect("no-path", "sudo.noprompt", "fail", says="no root shell", remedy="secure_path")
    run.expect("loose", "sudo.noprompt", "fail", says="no root shell: .*world writable")


def test_a_second_paste_changes_nothing_more(lab):
    def mounted(path, option):
        line = f"tmpfs {path} tmpfs nosuid,{option} 0 0"
        return f"mkdir -p {path}; mount -t tmpfs -o {option} tmpfs {path}; echo '{line}' >/etc/fstab"

    faults = {
        "noexec": (mounted("/opt/cni", "noexec"), "disk.mounts"),
        "read-only": (mounted("/var/lib/kubelet", "ro"), "disk.mounts"),
        "swap": ("echo '/dev/a none swap sw 0 0' >/etc/fstab", "swap.persistent"),
        "stale": ("sed -i '1i 10.77.9.9 stale other' /etc/hosts", "host.resolves"),
        "no-files": ("echo 'hosts: dns' >/etc/nsswitch.conf", "host.resolves"),
        "no-key": (APT_NODE + "mv /etc/apt/trusted.gpg.d/lab.gpg /root/KEY", "repo.gpg"),
    }
    only = ("--only", ",".join({check for _, check in faults.values()}))
    state = "cat /etc/{fstab,hosts,nsswitch.conf}; ls /etc/apt/trusted.gpg.d"
    lab.boot(*(Host(name, setup) for name, (setup, _) in faults.items()))
    run = lab.check(*only)
    for name, (_, check) in faults.items():
        node, remedy = lab.nodes[name], "cd /root\n" + run.expect(name, check, "warn|fail")["remedy"]
        node.sh(remedy)
        once = node.sh(state, check=False).stdout
        node.sh(remedy)
        assert node.sh(state, check=False).stdout == once, name
    again = lab.check(*only)
    for name, (_, check) in faults.items():
        again.expect(name, check, "pass")
    lab.nodes["noexec"].sh("grep nosuid,exec /etc/fstab && grep nosuid,noexec /etc/fstab.*.bak")
    lab.nodes["read-only"].sh("grep nosuid,rw /etc/fstab")


def test_each_closed_node_is_one_cause_and_its_rule_opens_it(lab):
    closed = {"rejects": "tcp dport 10250 reject", "drops": "udp dport 4789 drop"}
    lab.boot(Host("cp", groups=MASTER), "open", *(Host(name, firewall(rule)) for name, rule in closed.items()))
    run = lab.check("--only", "port.reachable,net.firewall")
    assert [len({seen["host"] for seen in cause["results"]}) for cause in run.report["causes"]] == [1, 1]
    for name in closed:
        paste(lab, run, name, "port.reachable")
    assert lab.check("--only", "port.reachable", "--strict").code == 0
