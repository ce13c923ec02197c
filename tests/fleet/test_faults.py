"""Sick nodes and rough endings: the run ends by itself, the others are judged, and nothing is left behind."""

import signal

import pytest

from lab import BINARY, GATEWAY, MASTER, MIRROR, PASSWORD, Host, wait_until
from recipes import NO_KEY, SWAP_ON, daemon_json, file, haproxy, repo, sudoers
from shell import need

DROP_LINK = "ip link set eth0 down"
FREEZE = "pkill -STOP -x sshd"
IN_REHEARSAL = '[ "$4" != -c ] || '


def before(program, script):
    """Has `script` run each time that the program starts."""
    moved = f"real=$(readlink -f /usr/bin/{program}); cp $real /usr/bin/{program}.real; rm /usr/bin/{program}; "
    wrapper = file(f"/usr/bin/{program}", "#!/bin/sh", script, f'exec /usr/bin/{program}.real "$@"')
    return moved + wrapper + f"chmod +x /usr/bin/{program}; "


def stalled_rehearsal(lab, *others):
    """A balancer with no backend keeps the listeners up until the rehearsal's deadline."""
    lab.vars["loadbalancer_apiserver"] = {"address": "@lb@", "port": 6443}
    lab.boot(Host("cp", groups=MASTER), "w1", *others, Host("lb", haproxy([f"{GATEWAY}:1"]), "haproxy"))


def await_listener(lab, name="cp"):
    wait_until(lambda: ":6443 " in lab.nodes[name].sh("ss -Hltn").stdout, 60)


def test_a_run_leaves_every_node_as_it_was(lab):
    lab.boot(
        Host("cp", groups=MASTER),
        Host("docker", daemon_json("{}")),
        Host("no-root", sudoers()),
        Host("tty", sudoers("Defaults requiretty", "deploy ALL=(ALL) NOPASSWD: ALL")),
        Host("bash", "ln -sf bash /usr/bin/sh"),
    )
    pictures = {name: node.picture() for name, node in lab.nodes.items()}
    run = lab.check()
    run.expect_healthy("cp", "docker", "bash")
    for name, node in lab.nodes.items():
        run.expect(name, "port.reachable", "pass")
        node.expect_unchanged(pictures[name])


@pytest.mark.slow
def test_nodes_that_freeze_or_vanish_in_each_phase(lab):
    lab.boot(
        Host("cp", groups=MASTER),
        "w1",
        Host("drops-in-sudo", before("sudo", "/usr/bin/sudo.real -n " + DROP_LINK) + "chmod u+s /usr/bin/sudo.real"),
        Host("drops-in-probes", before("ss", DROP_LINK)),
        Host("freezes-in-probes", before("ss", FREEZE)),
        Host("drops-in-rehearsal", before("python3", IN_REHEARSAL + DROP_LINK)),
        Host("freezes-in-rehearsal", before("python3", IN_REHEARSAL + FREEZE), "kube_control_plane"),
        Host("python-dies", before("python3", IN_REHEARSAL + "kill -KILL $$")),
        Host("floods", before("ss", "yes $(printf %09999d 0)")),
    )
    run = lab.check("--only", "ssh,sudo,swap,port")
    run.expect_healthy("cp", "w1")
    run.expect("w1", "port.reachable", "pass")
    run.expect("drops-in-sudo", "swap.active", "error|skip")
    for host in ("drops-in-probes", "freezes-in-probes"):
        run.expect(host, "swap.active", "error", says="stopped answering")
    for host in ("drops-in-rehearsal", "freezes-in-rehearsal", "python-dies"):
        run.expect(host, "swap.active", "pass")
        run.expect(host, "port.reachable", "error")
    run.expect("floods", "swap.active", "error", says="16 MiB")
    assert run.report["complete"] is False


def test_a_hung_command_or_a_bad_tmp_costs_little(lab):
    no_room = "".join(
        f"mount -t tmpfs -o size=4k tmpfs {d}; head -c 4096 /dev/zero >{d}/x; " for d in ("/tmp", "/var/tmp")
    )
    lab.boot(
        Host("cp", groups=MASTER),
        Host("hung", before("date", "trap '' TERM; sleep 600")),
        Host("full", no_room),
        Host("read-only", "mount -o remount,ro /tmp; mount -t tmpfs -o ro tmpfs /var/tmp"),
    )
    run = lab.check("--skip", "disk")
    run.expect("hung", "time.skew", "error", says="timed out")
    run.expect_healthy(but="time.skew")
    assert not lab.nodes["hung"].runs("sleep 600")


def test_hostile_text_stays_text(lab):
    hostile = r"/dev/\033[2J<b>&]]>\377{{x}}"
    forged = r"\n0123456789abcdef end 0\n0123456789abcdef done\n"
    value = "a'b\"c$(touch /tmp/owned)`touch /tmp/owned`;\ntouch /tmp/owned #"
    names = ("docker_daemon_graph", "containerd_storage_dir", "etcd_data_dir", "gapcheck_api_endpoint", "gapcheck_nfs")
    lab.boot(
        Host("cp", groups=MASTER),
        Host("output", f"printf '{hostile} file 1024 0 -2{forged}' >>/proc/swaps"),
        Host(
            "values",
            gapcheck_packages=[value],
            gapcheck_registry=value,
            access_ip=value,
            **dict.fromkeys(names, "/" + value),
        ),
    )
    run = lab.check("--html", "report.html", "--fix-playbook", "fix.yml")
    run.expect("output", "swap.active", "fail", says="<b>&]]>")
    run.expect("output", "repo.packages", "pass")
    for text in (run.output, run.junit.read_text(), (lab.home / "report.html").read_text()):
        assert "\033" not in text
    assert "<b>&" not in (lab.home / "report.html").read_text()
    assert not any(node.path("/tmp/owned").exists() for node in lab.nodes.values())


def test_secrets_appear_nowhere(lab):
    secrets = [PASSWORD, "In-Repo-Url-1", "In-Repo-Key-2", "In-Proxy-3", "In-Stats-4", "In-Vault-5", "In-Docker-6"]
    (lab.home / "vault-pass").write_text("Vault-Pass-7\n")
    (lab.home / "group_vars").mkdir()
    (lab.home / "group_vars/all.yml").write_text(f"gapcheck_registry: http://me:In-Vault-5@{GATEWAY}:1\n")
    encrypt = [need("ansible-vault"), "encrypt", "--vault-password-file", "vault-pass", "group_vars/all.yml"]
    assert lab.control(encrypt).returncode == 0
    leaky = (
        repo("a", f"baseurl={MIRROR.replace('//', '//me:In-Repo-Url-1@')}/gone/")
        + repo("b", f"baseurl={MIRROR}/gone/", "username=me", "password=In-Repo-Key-2")
        + daemon_json(f'{{"proxies": {{"https-proxy": "http://me:In-Docker-6@{GATEWAY}:3128"}}}}')
        + f"echo https_proxy=http://me:In-Proxy-3@{GATEWAY}:3128 >/etc/environment; "
    )
    # Every program that the probes start records its arguments.
    spies = "".join(before(name, 'echo "$*" >>/dev/shm/arguments') for name in ("curl", "awk", "python3"))
    login = NO_KEY + sudoers("deploy ALL=(ALL) ALL")
    stalled_rehearsal(
        lab, Host("leaky", leaky + spies + login, ansible_password=PASSWORD, ansible_become_pass=PASSWORD)
    )
    lab.nodes["lb"].sh("echo '  stats auth admin:In-Stats-4' >>/etc/haproxy/haproxy.cfg")
    reports = ("--html", "report.html", "--save-facts", "facts.json", "--fix-playbook", "fix.yml")
    running = lab.start_check("--vault-password-file", "vault-pass", "--rehearsal-timeout", "3", *reports)
    await_listener(lab)
    processes = lab.control(["ps", "-eww", "-o", "args"]).stdout
    run = running.wait()
    run.expect("leaky", "repo.reachable", "fail")
    texts = {
        "terminal": run.output,
        "ps": processes,
        "arguments": lab.nodes["leaky"].path("/dev/shm/arguments").read_text(),
    }
    texts |= {
        path.name: path.read_text() for path in (run.json, run.junit, *(lab.home / name for name in reports[1::2]))
    }
    assert [
        (name, secret) for name, text in texts.items() for secret in [*secrets, "Vault-Pass-7"] if secret in text
    ] == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_mid_rehearsal_leaves_nothing(lab, number):
    slow_resolution = (
        SWAP_ON + repo("own", f"baseurl={MIRROR}/el9/$basearch/") + before("dnf", "trap '' TERM; sleep 600")
    )
    tty = sudoers("Defaults requiretty", "deploy ALL=(ALL) NOPASSWD: ALL")
    stalled_rehearsal(lab, Host("busy", slow_resolution), Host("tty", tty))
    pictures = {name: node.picture() for name, node in lab.nodes.items()}
    running = lab.start_check("--rehearsal-timeout", "100")
    await_listener(lab)
    wait_until(lambda: lab.nodes["busy"].runs("sleep 600"))
    running.signal(number)
    run = running.wait()
    for name, node in lab.nodes.items():
        node.expect_unchanged(pictures[name])
    if number != signal.SIGKILL:
        assert run.code == 130
        run.expect("busy", "swap.active", "fail")
        run.expect("busy", "repo.packages", "error", says="interrupted")
        run.expect("w1", "lb.reachable", "error", says="interrupted")


def test_a_second_run_is_an_error_not_a_busy_port(lab):
    stalled_rehearsal(lab)
    first = lab.start_check("--only", "port,lb", "--rehearsal-timeout", "100")
    await_listener(lab)
    second = lab.check("--only", "port")
    for check in ("port.free", "port.reachable"):
        second.expect("cp", check, "error", says="another gapcheck run")
    first.signal(signal.SIGINT)
    first.wait().expect("cp", "port.free", "pass")


def test_lost_output_does_not_turn_a_failure_into_success(lab):
    lab.boot(Host("cp", SWAP_ON, MASTER))
    lab.write_inventory()
    check = f"{BINARY} check -i hosts.ini --only swap"
    for command, code in (
        (f"{check} >&-", 1),
        (f"{check} | true; exit ${{PIPESTATUS[0]}}", 1),
        (f"{check} >/dev/full", 3),
        (f"mkdir d; mount -t tmpfs -o size=4k tmpfs d; head -c 4096 /dev/zero >d/x; {check} --junit d/out.xml", 3),
    ):
        assert lab.control(["bash", "-c", command]).returncode == code, command
