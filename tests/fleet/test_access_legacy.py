"""Servers that need an old algorithm get the verdict of the ssh that Ansible runs."""

import os
import re

from lab import PASSWORD, Host
from recipes import STOP_SSHD, sshd
from shell import need
from test_access import ONLY, authorize, expect_root_shell, new_key
from test_access_host_keys import own_key, public
from test_access_jump import logins

SHA1_USER_KEYS = "PubkeyAcceptedAlgorithms ssh-rsa"


def use_rsa_key(lab):
    """Also gives ssh a configuration file of the test's own. Returns the snippet that authorises the key."""
    lab.vars["ansible_ssh_private_key_file"] = new_key(lab, "rsa", "-t rsa")
    (lab.home / ".ssh/config").write_text("KexAlgorithms -diffie-hellman-*\n")
    lab.vars["ansible_ssh_extra_args"] = "-F .ssh/config"
    return authorize(lab, "rsa")


def reached_by_ansible(lab):
    lines = lab.ansible("all", "-m", "raw", "-a", "true").stdout.splitlines()
    return {line.split()[0] for line in lines if " | CHANGED" in line}


def test_what_ansibles_ssh_refuses_fails_until_the_remedy_is_applied(lab):
    rsa = use_rsa_key(lab)
    bare = new_key(lab, "bare", "-t rsa -m PEM")
    old = [
        Host("user-key", rsa + sshd(SHA1_USER_KEYS)),
        Host("bare-key", authorize(lab, "bare") + sshd(SHA1_USER_KEYS), ansible_ssh_private_key_file=bare),
        Host("host-key", rsa + own_key(lab, "rsa", "HostKeyAlgorithms ssh-rsa")),
        Host("both", rsa + own_key(lab, "rsa", "HostKeyAlgorithms ssh-rsa", SHA1_USER_KEYS)),
        Host("cipher", rsa + sshd("Ciphers aes128-cbc")),
        Host("exchange", rsa + sshd("KexAlgorithms diffie-hellman-group14-sha256")),
    ]
    os.unlink(f"{bare}.pub")
    modern, *_ = lab.boot(Host("modern", rsa), *old)
    with lab.known_hosts.open("a") as known_hosts:
        known_hosts.write(lab.expand(f"@host-key@,@both@ {public(lab, 'rsa')}\n"))
    run = lab.check(*ONLY)
    expect_root_shell(run, "modern")
    assert logins(modern) == 1
    assert reached_by_ansible(lab) == {"modern"}
    run.expect("user-key", "ssh.connect", "fail", "SHA-1 signature")

    for host in old:
        remedy = run.expect(host.name, "ssh.connect", "fail", "algorithm.*Ansible")["remedy"]
        assert lab.control(["sh", "-ec", remedy]).returncode == 0
    expect_root_shell(lab.check(*ONLY), *lab.nodes)
    assert reached_by_ansible(lab) == set(lab.nodes)


def test_an_old_algorithm_is_no_fault_where_ansible_gets_in(lab):
    rsa = use_rsa_key(lab)
    dropbear = f"{STOP_SSHD} mkdir -p /etc/dropbear; dropbearconvert openssh dropbear /etc/lab/host_key /run/key;"
    allowed = {"ansible_ssh_args": "-o PubkeyAcceptedKeyTypes=ssh-rsa -o Ciphers=+aes128-cbc"}
    logged = f"{STOP_SSHD} /usr/sbin/sshd -E /run/sshd.log"
    *_, wrong = lab.boot(
        Host("dropbear", f"{rsa}{dropbear} {need('dropbear')} -r /run/key; sleep .5"),
        Host("paramiko", rsa + sshd(SHA1_USER_KEYS), ansible_connection="paramiko"),
        Host("password", sshd("Ciphers aes128-cbc"), ansible_password=PASSWORD, **allowed),
        Host("wrong-password", rsa + sshd(SHA1_USER_KEYS) + logged, ansible_password="not-this-one", **allowed),
    )
    run = lab.check(*ONLY)
    expect_root_shell(run, *lab.nodes)
    run.expect("paramiko", "ssh.connect", "pass", "SHA-1")
    assert len(re.findall("Failed password|PAM: Authentication failure", wrong.path("/run/sshd.log").read_text())) <= 1


def test_without_openssh_the_own_clients_login_stands(lab):
    lab.boot(Host("node", use_rsa_key(lab) + sshd(SHA1_USER_KEYS)))
    lab.env["PATH"] = str(lab.home / "bin")
    lab.check(*ONLY).expect("node", "ssh.connect", "pass", "SHA-1")
