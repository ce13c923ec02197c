"""Becoming root with the real sudo and su."""

import json
import shutil

import pytest

from lab import BINARY, MASTER, PASSWORD, Host, wait_until
from recipes import dead_dns, file, sshd, sudoers
from test_access import ONLY, expect_root_shell, start_agent

FREE = "deploy ALL=(ALL) NOPASSWD: ALL"
ASKS = "deploy ALL=(ALL) ALL"
ROOT_PASSWORD = "echo 'root:r00t secret' | chpasswd; "


def test_a_healthy_node_sees_one_login_and_one_sudo(lab):
    (node,) = lab.boot(Host("node", sudoers("Defaults logfile=/run/sudo.log, loglinelen=0", FREE)))
    run = lab.check(*ONLY)
    expect_root_shell(run, "node")
    run.expect("node", "sudo.tty", "pass")
    assert node.path("/run/sshd.log").read_text().count("Accepted ") == 1
    assert node.path("/run/sudo.log").read_text().count("COMMAND=") == 1


def test_each_refusal_is_named_and_the_rest_is_still_checked(lab):
    cached = sudoers("Defaults timestamp_type=global", ASKS) + "echo deploy:x | chpasswd; "
    cached += "su deploy -c 'echo x | sudo -S true && sudo -n true'"
    answer = {"ansible_become_pass": PASSWORD}
    cases = [
        (Host("asks", sudoers(ASKS)), "password"),
        (Host("cached", cached), "password"),
        (Host("wrong", sudoers(ASKS), ansible_become_pass="not-this-one"), "rejects the password"),
        (Host("one-try", sudoers("Defaults passwd_tries=1", ASKS), ansible_become_pass="not-this-one"), "rejects"),
        (Host("unlisted", sudoers(), **answer), "not in sudoers"),
        (Host("some", sudoers("deploy ALL=(ALL) NOPASSWD: /usr/bin/id")), "only some commands.*/usr/bin/id"),
        (Host("no-shells", sudoers(f"{FREE}, !/bin/sh")), "only some commands"),
        (Host("noexec", sudoers("Defaults noexec", FREE)), "no root shell.*permission denied"),
        (Host("missing", "rm /usr/bin/sudo"), "not installed"),
        (Host("not-setuid", "chmod u-s /usr/bin/sudo"), "setuid"),
        (Host("switched-off", ansible_become=False), "ansible_become"),
        (Host("other-user", ansible_become_user="nobody"), "nobody.*not root"),
    ]
    lab.boot(*(host for host, _ in cases))
    run = lab.check(*ONLY)
    for host, says in cases:
        run.expect(host.name, "sudo.noprompt", "fail", says)
        run.expect(host.name, "swap.active", "pass")
    run.expect_healthy(but="sudo.noprompt")


def test_the_remedy_for_a_prompt_works(lab):
    (node,) = lab.boot(Host("node", sudoers(ASKS)))
    node.sh(lab.check(*ONLY).expect("node", "sudo.noprompt", "fail")["remedy"])
    expect_root_shell(lab.check(*ONLY), "node")


def test_a_password_is_sent_only_to_a_prompt(lab):
    recorded = "Defaults log_input, iolog_dir=/run/sudo-io, !compress_io"
    lab.vars["ansible_become_pass"] = PASSWORD
    unasked, *_ = lab.boot(
        Host("unasked", sudoers(recorded, FREE)),
        Host("asked", sudoers(ASKS)),
        Host("login-shell", sudoers(ASKS), ansible_become_flags="-HSn -i"),
    )
    run = lab.check(*ONLY)
    expect_root_shell(run, "unasked")
    for host in ("asked", "login-shell"):
        run.expect(host, "sudo.noprompt", "warn", "password")
        run.expect(host, "swap.active", "pass")
    typed = unasked.sh("cat /run/sudo-io/*/*/*/stdin").stdout
    assert "/proc/swaps" in typed and "s3cret" not in typed


def test_the_words_of_sudo_rs(lab):
    """Scripts repeat what sudo-rs 0.2.15 was recorded to print."""

    def like_sudo_rs(*lines):
        prompt = 'for word; do [ "$last" != -p ] || prompt=$word; last=$word; done'
        return file("/usr/local/bin/sudo", "#!/bin/sh", prompt, *lines) + "chmod +x /usr/local/bin/sudo"

    asks = 'printf "[sudo: %s] Password: " "$prompt" >&2; read -r _; echo >&2'
    lab.vars["ansible_become_pass"] = PASSWORD
    lab.boot(
        Host("answered", like_sudo_rs(asks, 'exec /usr/bin/sudo "$@"')),
        Host("one-try", like_sudo_rs(asks, "echo 'sudo: maximum 1 incorrect authentication attempts'")),
        Host("some", like_sudo_rs("echo \"sudo: I'm sorry deploy. I'm afraid I can't do that\"")),
    )
    run = lab.check(*ONLY)
    run.expect("answered", "sudo.noprompt", "fail", "sudo-rs.*never answers", remedy="sudo.ws")
    run.expect("one-try", "sudo.noprompt", "fail", "rejects the password")
    run.expect("some", "sudo.noprompt", "fail", "no rule in sudoers")
    run.expect_healthy(but="sudo.noprompt")
    (lab.home / "ansible").write_text("#!/bin/sh\necho 'ansible [core 2.21.6]'\n")
    (lab.home / "ansible").chmod(0o755)
    lab.env["PATH"] = f"{lab.home}:{lab.env['PATH']}"
    lab.check(*ONLY).expect("answered", "sudo.noprompt", "warn", "accepts the given one")


def test_root_needs_no_sudo(lab):
    lab.boot(Host("node", "rm /usr/bin/sudo; cp -r /home/deploy/.ssh /root/", ansible_user="root"))
    expect_root_shell(lab.check(*ONLY), "node")


def test_requiretty(lab):
    tty = "Defaults requiretty"
    nodes = lab.boot(
        Host("pipelined", sudoers(tty, FREE)),
        Host("own-pty", sudoers(tty, "Defaults use_pty", FREE)),
        Host("no-pty", sudoers(tty, "Defaults !use_pty", FREE)),
        Host("password", sudoers(tty, ASKS), ansible_become_pass=PASSWORD),
        Host("not-pipelined", sudoers(tty, FREE), ansible_pipelining=False),
        Host("no-terminals", sudoers(tty, FREE) + sshd("PermitTTY no"), ansible_pipelining=False),
    )
    before = [node.picture() for node in nodes]
    run = lab.check(*ONLY)
    expect_root_shell(run, "pipelined", "own-pty", "no-pty", "not-pipelined")
    run.expect("password", "sudo.noprompt", "warn")
    run.expect("password", "swap.active", "pass")
    run.expect("not-pipelined", "sudo.tty", "warn", "requiretty")
    run.expect("no-terminals", "sudo.tty", "fail", "requiretty")
    wait_until(lambda: [node.picture() for node in nodes] == before)

    nodes[0].sh(run.expect("pipelined", "sudo.tty", "fail", "requiretty.*pipelining")["remedy"])
    lab.check(*ONLY, "-l", "pipelined").expect("pipelined", "sudo.tty", "pass")


def test_kubespray_pipelines_unless_told_not_to(lab):
    del lab.vars["ansible_pipelining"]
    setup = sudoers("Defaults requiretty", FREE)
    lab.boot(Host("silent", setup), Host("told", setup, ansible_pipelining=False))
    lab.check(*ONLY).expect("silent", "sudo.tty", "warn", "requiretty")
    run = lab.check(*ONLY, "--profile", "kubespray")
    run.expect("silent", "sudo.tty", "fail", "requiretty.*pipelining")
    run.expect("told", "sudo.tty", "warn", "requiretty")


@pytest.mark.slow
def test_a_hung_or_slow_sudo_is_traced_to_the_nodes_own_name(lab):
    stuck = file("/usr/local/bin/sudo", "#!/bin/sh", "cat >/tmp/stolen; sleep 600") + "chmod +x /usr/local/bin/sudo"
    hangs, _, other = lab.boot(Host("hangs", dead_dns(12)), Host("slow", dead_dns(2)), Host("other", stuck))
    run = lab.check(*ONLY)
    failure = run.expect("hangs", "sudo.noprompt", "fail", "own name.*/etc/hosts")
    run.expect("hangs", "swap.active", "pass")
    run.expect("slow", "sudo.latency", "warn", "own name")
    assert "own name does not resolve" not in run.expect("other", "sudo.noprompt", "fail", "no answer")["message"]
    assert other.path("/tmp/stolen").read_text() == ""
    assert other.sh("pgrep -a -u deploy -r R,S,D", check=False).stdout == ""

    # The real sudo is beyond the user's reach, and ends with its lookups.
    wait_until(lambda: hangs.sh("pgrep -x sudo -r R,S,D", check=False).stdout == "", 120)

    hangs.sh(failure["remedy"])
    expect_root_shell(lab.check(*ONLY, "-l", "hangs"), "hangs")


def test_a_forwarded_agent_is_lent_to_a_sudo_that_wants_it(lab):
    # Stands in for pam_ssh_agent_auth.
    wrapper = 'ssh-add -l >/dev/null 2>&1 && exec /usr/bin/sudo "$@"; echo "sudo: a password is required"; exit 1'
    setup = file("/usr/local/bin/sudo", "#!/bin/sh", wrapper) + "chmod +x /usr/local/bin/sudo"
    start_agent(lab, lab.key)
    lab.boot(Host("lent", setup, ansible_ssh_extra_args="-A"), Host("kept", setup))
    run = lab.check(*ONLY)
    expect_root_shell(run, "lent")
    run.expect("kept", "sudo.noprompt", "fail", "password")


@pytest.mark.parametrize(
    "rules, status", [([FREE], "pass"), ([ASKS], "warn"), (["Defaults requiretty", ASKS], "warn"), ([], "fail")]
)
def test_a_local_connection_of_an_ordinary_user(lab, rules, status):
    (node,) = lab.boot(Host("node", sudoers(*rules)))
    shutil.copy(BINARY, node.path("/tmp/gapcheck"))
    host = {"ansible_connection": "local", "ansible_become_pass": PASSWORD}
    node.write("/tmp/hosts.json", json.dumps({"kube_node": {"hosts": {"here": host}}}))
    check = f"./gapcheck check -i hosts.json {' '.join(ONLY)} --json report.json"
    node.sh(f"cd /tmp; runuser -u deploy -- {check}", check=False)
    results = json.loads(node.path("/tmp/report.json").read_text())["results"]
    statuses = {result["check"]: result["status"] for result in results}
    assert (statuses["sudo.noprompt"], statuses["swap.active"]) == (status, "pass"), results
    wait_until(lambda: node.sh("pgrep -x 'sudo|cat' -r R,S,D", check=False).stdout == "")


def test_su(lab):
    lab.vars["ansible_become_method"] = "su"
    nodes = lab.boot(
        Host("right", ROOT_PASSWORD + "rm /usr/bin/sudo", ansible_become_pass="r00t secret"),
        Host("login", ROOT_PASSWORD, ansible_su_pass="r00t secret", ansible_become_flags="-"),
        Host("wrong", ROOT_PASSWORD, ansible_become_pass="not-this-one"),
        Host("none", ROOT_PASSWORD),
        Host("sudo-su", ansible_become_exe="sudo su -"),
    )
    run = lab.check(*ONLY)
    expect_root_shell(run, "sudo-su")
    run.expect("right", "sudo.noprompt", "warn", "su .*password")
    run.expect("login", "sudo.noprompt", "warn")
    run.expect("wrong", "sudo.noprompt", "fail", "su rejects the password")
    run.expect("none", "sudo.noprompt", "fail", "su .*password", remedy="-K")
    for node in nodes:
        run.expect(node.name, "swap.active", "pass")
        wait_until(lambda: node.sh("pgrep -x 'su|cat' -r R,S,D", check=False).stdout == "")  # noqa: B023


def test_every_check_works_alike_over_a_terminal_and_over_openssh(lab):
    lab.boot(
        Host("cp", groups=MASTER),
        "plain",
        Host("tty", sudoers("Defaults requiretty, use_pty", FREE)),
        Host("su", ROOT_PASSWORD, ansible_become_method="su", ansible_become_pass="r00t secret"),
        Host("openssh", ansible_ssh_executable="/usr/bin/ssh"),
    )
    run = lab.check("--skip", "sudo")

    def statuses(name):
        return {check: result["status"] for (host, check), result in run.results.items() if host == name}

    assert statuses("plain")["swap.active"] == "pass"
    for host in ("tty", "su", "openssh"):
        assert statuses(host) == statuses("plain"), host
