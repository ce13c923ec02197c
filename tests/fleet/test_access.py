"""Each way of logging in, and each stage at which a login fails."""

import os
import pty
import select
import signal
import subprocess

import pytest

from lab import BINARY, GATEWAY, PASSWORD, Host, shell, wait_until
from recipes import NO_KEY, STOP_SSHD, file, firewall, listen, sshd, sudoers
from shell import need

ONLY = ("--only", "ssh,sudo,swap.active")


def expect_root_shell(run, *hosts):
    """The login passed, and the shell behind it answered a probe."""
    __tracebackhide__ = True
    for host in hosts:
        run.expect(host, "ssh.connect", "pass")
        run.expect(host, "sudo.noprompt", "pass")
        run.expect(host, "swap.active", "pass")


def new_key(lab, name, flags="-t ed25519", passphrase=""):
    path = lab.home / name
    shell(f"ssh-keygen -q {flags} -N '{passphrase}' -f {path}")
    return str(path)


def authorize(lab, key):
    return file("/home/deploy/.ssh/authorized_keys", (lab.home / f"{key}.pub").read_text())


def start_agent(lab, *keys):
    socket = lab.env["SSH_AUTH_SOCK"] = str(lab.dir / "agent")
    shell(f"ssh-agent -a {socket}; SSH_AUTH_SOCK={socket} ssh-add -q {' '.join(map(str, keys))}")


def serve(script):
    """Replace sshd with a server that runs this Python statement on each connection `c`."""
    lines = ["import socket, time", "s = socket.create_server(('', 22))", "while True:", "  c, _ = s.accept()"]
    lines += ["  try:", f"    {script}", "  except OSError: pass"]
    listening = "until ss -Hltn sport = :22 | grep -q .; do sleep .05; done; "
    return STOP_SSHD + file("/run/server.py", *lines) + "(python3 /run/server.py >/dev/null 2>&1 &); " + listening


def converse(lab, args, *dialogue):
    """Run gapcheck on a terminal, and type each answer at its prompt. Returns the exit code and the screen."""
    master, slave = pty.openpty()
    command = ["setsid", "--ctty", "--wait", BINARY, "check", "-i", lab.write_inventory(), *ONLY, *args]
    process = subprocess.Popen(command, cwd=lab.home, env=lab.env, stdin=slave, stdout=slave, stderr=slave)
    screen, answered = b"", 0

    def shows(text):
        nonlocal screen
        while select.select([master], [], [], 0.05)[0]:
            screen += os.read(master, 4096)
        return text.encode() in screen[answered:]

    for prompt, answer in dialogue:
        wait_until(lambda: shows(prompt))  # noqa: B023
        answered = len(screen)
        os.write(master, f"{answer}\n".encode())
    wait_until(lambda: shows("") and process.poll() is not None, 60)
    shows("")
    return process.returncode, screen.decode()


def test_passwords(lab):
    interactive = sshd("PasswordAuthentication no", "KbdInteractiveAuthentication yes")
    lab.boot(
        Host("plain", NO_KEY, ansible_ssh_pass=PASSWORD),
        Host("interactive", NO_KEY + interactive, ansible_password=PASSWORD),
        Host("two-factors", sshd("AuthenticationMethods publickey,password"), ansible_password=PASSWORD),
        Host("wrong", NO_KEY, ansible_password="not-this-one"),
        Host("keys-only", NO_KEY + sshd("AuthenticationMethods publickey"), ansible_password=PASSWORD),
    )
    run = lab.check(*ONLY)
    expect_root_shell(run, "plain", "interactive", "two-factors")
    run.expect("wrong", "ssh.connect", "fail", "authentication.*password was refused")
    run.expect("keys-only", "ssh.connect", "fail", "password was not tried.*accepts: publickey")
    for text in (run.output, run.json.read_text(), run.junit.read_text()):
        assert "s3cret" not in text and "not-this-one" not in text


def test_key_files(lab):
    formats = {"rsa": "-t rsa", "pem": "-t rsa -m PEM", "pkcs8": "-t ecdsa -m PKCS8"}
    keys = {name: new_key(lab, name, flags) for name, flags in formats.items()}
    keys |= {"exposed": new_key(lab, "exposed"), "locked": new_key(lab, "locked", passphrase="open sesame")}
    os.chmod(keys["exposed"], 0o644)
    lab.boot(
        *(Host(name, authorize(lab, name), ansible_ssh_private_key_file=key) for name, key in keys.items()),
        Host("missing", ansible_ssh_private_key_file="/nowhere/key"),
        Host("inline", ansible_ssh_private_key_file="", ansible_private_key=lab.key.read_text()),
    )
    run = lab.check(*ONLY)
    expect_root_shell(run, *formats, "inline")
    run.expect("exposed", "ssh.connect", "fail", "read by other users", remedy="chmod 600")
    run.expect("locked", "ssh.connect", "fail", "needs a passphrase", remedy="ssh-add")
    run.expect("missing", "ssh.connect", "fail", "/nowhere/key cannot be read")


def test_every_identity_of_the_agent_is_tried_and_the_named_one_first(lab):
    strangers = [new_key(lab, f"stranger{n}") for n in range(7)]
    start_agent(lab, *strangers, lab.key)
    lab.key.unlink()
    lab.vars["ansible_ssh_private_key_file"] = None
    lab.boot(
        Host("fourth", authorize(lab, "stranger3")),
        Host("named", ansible_ssh_private_key_file=f"{lab.key}.pub"),
        Host("eighth"),
    )
    run = lab.check(*ONLY)
    expect_root_shell(run, "fourth", "named")
    run.expect("eighth", "ssh.connect", "fail", "too many keys")


def test_user_certificates_in_a_file_and_in_the_agent(lab):
    authority = new_key(lab, "authority")
    in_file, in_agent = new_key(lab, "in-file"), new_key(lab, "in-agent", "-t rsa")
    shell(f"ssh-keygen -q -s {authority} -I test -n deploy {in_file}.pub {in_agent}.pub")
    start_agent(lab, in_agent)
    trust = NO_KEY + file("/etc/ssh/authority", (lab.home / "authority.pub").read_text())
    trust += sshd("TrustedUserCAKeys /etc/ssh/authority")
    lab.vars["ansible_ssh_private_key_file"] = None
    lab.boot(Host("file", trust, ansible_ssh_private_key_file=in_file), Host("agent", trust))
    run = lab.check(*ONLY)
    expect_root_shell(run, "file", "agent")
    run.expect("file", "ssh.connect", "pass", "certificate")


def test_a_passphrase_is_asked_once_and_again_when_wrong(lab):
    lab.vars["ansible_ssh_private_key_file"] = new_key(lab, "locked", passphrase="open sesame")
    exotic = sshd("KexAlgorithms sntrup761x25519-sha512@openssh.com")
    lab.boot(*(Host(name, authorize(lab, "locked") + setup) for name, setup in (("a", ""), ("b", ""), ("c", exotic))))
    code, screen = converse(lab, [], ("Passphrase for", "close sesame"), ("That was wrong", "open sesame"))
    assert code == 0 and screen.count("Passphrase for") == 2 and "sesame" not in screen, screen
    assert shell("pgrep -x ssh-agent", check=False).stdout == ""


def test_k_and_capital_k_ask_once_for_the_whole_fleet(lab):
    lab.boot(*(Host(name, NO_KEY + sudoers("deploy ALL=(ALL) ALL")) for name in "ab"))
    code, screen = converse(lab, ["-k", "-K"], ("SSH password", PASSWORD), ("BECOME password", ""))
    assert code == 0 and "s3cret" not in screen, screen


def test_other_servers(lab):
    dropbear = f"{STOP_SSHD} mkdir -p /etc/dropbear; dropbearconvert openssh dropbear /etc/lab/host_key /run/key;"
    post_quantum = sshd("KexAlgorithms sntrup761x25519-sha512@openssh.com")
    lab.boot(
        Host("dropbear", f"{dropbear} {need('dropbear')} -r /run/key; sleep .5"),
        Host("sntrup", post_quantum),
        Host("sntrup-password", NO_KEY + post_quantum, ansible_password=PASSWORD),
        Host("sntrup-wrong", NO_KEY + post_quantum, ansible_password="not-this-one"),
        Host("sntrup-tty", post_quantum + sudoers("Defaults requiretty", "deploy ALL=(ALL) NOPASSWD: ALL")),
    )
    run = lab.check(*ONLY)
    expect_root_shell(run, "dropbear", "sntrup", "sntrup-password", "sntrup-tty")
    run.expect("sntrup", "ssh.connect", "pass", "OpenSSH's client")
    run.expect("sntrup-wrong", "ssh.connect", "fail", "authentication")
    assert lab.ssh("dropbear", "true").returncode == 0, "the end of the session must not end the server"


def test_openssh_is_needed_only_for_jump_hosts_and_exotic_servers(lab):
    exotic = sshd("KexAlgorithms sntrup761x25519-sha512@openssh.com")
    lab.boot("plain", Host("exotic", exotic), Host("behind", ansible_ssh_extra_args="-J @plain@"))
    lab.env["PATH"] = str(lab.home / "bin")
    run = lab.check(*ONLY)
    expect_root_shell(run, "plain")
    for host in ("exotic", "behind"):
        run.expect(host, "ssh.connect", "error", "ssh is not installed")


def test_an_interrupt_ends_every_kind_of_wait(lab):
    stuck = file("/usr/local/bin/sudo", "#!/bin/sh", "touch /tmp/asked; sleep 900") + "chmod +x /usr/local/bin/sudo"
    *_, last = lab.boot(
        Host("silent", firewall("tcp dport 22 drop")),
        Host("trickles", serve("while True: c.send(b'S'); time.sleep(.2)")),
        Host("behind", ansible_ssh_extra_args="-J @silent@"),
        Host("sudo-hangs", stuck),
    )
    running = lab.start_check(*ONLY, "-T", "900")
    wait_until(last.path("/tmp/asked").exists)
    running.signal(signal.SIGINT)
    run = running.wait(30)
    assert run.code == 130
    for host in lab.nodes:
        run.expect(host, "ssh.connect", "error", "interrupted")


def test_ipv6(lab):
    shell("ip addr add fd77::1/64 dev br0 nodad")
    lab.boot(Host("six", "ip addr add fd77::10/64 dev eth0 nodad", ansible_host="fd77::10"))
    lab.known_hosts.write_text(f"fd77::10 {lab.host_key}\n")
    expect_root_shell(lab.check(*ONLY), "six")


def test_the_control_machine_itself(lab):
    lab.boot(Host("here", ansible_connection="local"))
    run = lab.check("--only", "ssh,sudo")
    run.expect("here", "ssh.connect", "pass", "local")
    run.expect("here", "sudo.noprompt", "pass", "root")


@pytest.mark.parametrize("login_shell", ["tcsh", "fish", "busybox"])
def test_login_shells_that_are_not_bash(lab, login_shell):
    use = f"ln -s {need(login_shell)} /opt/{'ash' if login_shell == 'busybox' else login_shell};"
    use += " usermod -s $(find /opt -maxdepth 1 -name '*sh') deploy; "
    su = dict(ansible_become_method="su", ansible_become_pass="root's own")
    lab.boot(Host("sudo", use), Host("su", use + """echo "root:root's own" | chpasswd""", **su))
    run = lab.check(*ONLY)
    expect_root_shell(run, "sudo")
    run.expect("su", "sudo.noprompt", "warn")


def test_each_stage_before_the_login_is_named(lab):
    lab.boot(
        "healthy",
        Host("refused", STOP_SSHD),
        Host("silent", firewall("tcp dport 22 drop")),
        Host("rejected", firewall("tcp dport 22 reject with icmp type host-prohibited")),
        Host("web", STOP_SSHD + listen(22)),
        Host("trickles", serve("while True: c.send(b'S'); time.sleep(.2)")),
        Host("floods", serve("while True: c.sendall(b'hello\\r\\n' * 100)")),
        Host("hangs-up", serve("c.close()")),
        Host("greets-only", serve("c.send(b'SSH-2.0-x\\r\\n')")),
        Host("nameless", ansible_host="no..such..name"),
        Host("bad-port", ansible_port="ssh"),
        Host("bad-option", ansible_ssh_extra_args="-o StrictHostKeyCheking=no"),
    )
    run = lab.check(*ONLY, "-T", "5")
    expect_root_shell(run, "healthy")
    for host, says in {
        "refused": "was refused",
        "silent": "timed out",
        "rejected": "no route",
        "web": "not SSH",
        "trickles": "no SSH greeting",
        "floods": "not SSH.*hello",
        "hangs-up": "closed the connection",
        "greets-only": "did not finish",
        "nameless": "does not resolve",
        "bad-option": "stricthostkeycheking",
    }.items():
        run.expect(host, "ssh.connect", "fail", says)
        run.expect(host, "sudo.noprompt", "skip", reason="blocked")
    run.expect("bad-port", "ssh.connect", "error", "ansible_port")


def test_a_login_that_gives_no_shell(lab):
    def profile(line):
        return f"sed -i '1i {line}' /home/deploy/.bashrc; "

    interactive = NO_KEY + sshd("PasswordAuthentication no", "KbdInteractiveAuthentication yes")
    lab.boot(
        Host("chatty", profile("printf Welcome; echo Authorised use only >&2")),
        Host("expired", "chage -d 0 deploy"),
        Host("expired-interactive", interactive + "chage -d 0 deploy", ansible_password=PASSWORD),
        Host("closed-account", "chage -E 1 deploy"),
        Host("nologin", "usermod -s /usr/sbin/nologin deploy"),
        Host("sftp-only", sshd("ForceCommand internal-sftp")),
        Host("sleeps", profile("sleep 600")),
        Host("floods", profile("yes")),
    )
    run = lab.check(*ONLY)
    expect_root_shell(run, "chatty")
    run.expect("expired", "ssh.connect", "fail", "password of deploy has expired", remedy="chage|passwd")
    run.expect("expired-interactive", "ssh.connect", "fail", "password of deploy has expired")
    run.expect("closed-account", "ssh.connect", "fail", "account has expired")
    run.expect("nologin", "ssh.connect", "fail", "no shell.*not available", remedy="usermod")
    run.expect("sftp-only", "ssh.connect", "fail", "no shell.*sftp")
    run.expect("sleeps", "ssh.connect", "fail", "login shell of deploy timed out")
    run.expect("floods", "ssh.connect", "fail", "16 MiB|login shell of deploy timed out")


def test_ssh_config_is_read_as_openssh_reads_it(lab):
    lab.boot(Host("alias", sshd("Port 2222"), ansible_host="by-alias"), "matched")
    lab.vars |= {"ansible_user": None, "ansible_ssh_private_key_file": None, "ansible_ssh_common_args": "-F config"}
    config = f"""
        Host by-alias
            HostName @alias@
            Port 2222
        Match host {GATEWAY.rsplit(".", 2)[0]}.*
            User deploy
            IdentityFile {lab.key}
            UserKnownHostsFile {lab.known_hosts}
    """
    (lab.home / "config").write_text(lab.expand(config))
    expect_root_shell(lab.check(*ONLY), "alias", "matched")

    (lab.home / "config").write_text("Host elsewhere\n  UseKeychain yes\n")
    lab.check(*ONLY).expect("matched", "ssh.connect", "fail", "line 2.*usekeychain")
