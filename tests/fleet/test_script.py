"""`gapcheck script`, held against what nodes really execute."""

import ast
import os
import re
import time

import services
from lab import MASTER, Host, wait_until
from recipes import APT_NODE
from shell import need

CALL = re.compile(r"^(\d+) +(?:<\.\.\. )?(execve|clone3?|v?fork)\b(.*)$")
ARGUMENTS = re.compile(r'\("([^"]*)", (\[.*\]), ')
# They run what they are given, so their children are gapcheck's too. What dnf or apt then starts is their own.
RUNNERS = {"sshd", "sh", "bash", "dash", "sudo", "env", "chroot", "setsid", "nsenter", "xargs"}


def trace(node):
    # The message of the day is the node's own doing.
    node.sh("sed -i /pam_motd/d /etc/pam.d/sshd")
    node.sh("setsid strace -f -qq -s 4096 -e trace=process -o /run/trace -p $(cat /run/sshd.pid) >/dev/null 2>&1 &")
    wait_until(lambda: "TracerPid:\t0" not in node.sh("cat /proc/$(cat /run/sshd.pid)/status").stdout)


def executed(node):
    """The argument lists of the programs that the login started, directly or through a runner."""
    lines = node.path("/run/trace").read_text().splitlines()
    events = [found.groups() for line in lines if (found := CALL.match(line))]
    # A child can speak before its parent's clone has returned.
    parents = {rest.split("= ")[-1]: pid for pid, call, rest in events if call != "execve"}
    programs, commands = {}, []

    def program_of(pid):
        return programs.get(pid) or (program_of(parents[pid]) if pid in parents else "sshd")

    for pid, call, rest in events:
        if call == "execve" and (found := ARGUMENTS.match(rest)) and "ENOENT" not in rest:
            is_ours, name = program_of(pid) in RUNNERS, os.path.basename(found[1])
            programs[pid] = name if is_ours else "foreign"
            if is_ours and name != "sshd":
                commands.append([name, *ast.literal_eval(found[2].replace('"...', '"'))[1:]])
    return commands


def unshown(commands, script):
    """Each program, subcommand and option that the script does not have. Paths, names and numbers are data."""
    code = "\n".join(line for line in script.splitlines() if not line.lstrip().startswith("#"))
    words = set(re.findall(r"[\w.-]+", code))
    missing = set()
    for name, *arguments in commands:
        if name in ("sh", "bash") and arguments[:1] == ["-c"]:
            arguments = []
        options = [word.split("=")[0] for word in arguments if re.match(r"--?[a-zA-Z][\w-]*(=|$)", word)]
        verbs = [word for word in arguments if word in ("install", "makecache", "update", "show", "plugins")]
        missing |= {f"{name} {word}" for word in (name, *options, *verbs) if word not in words}
    return sorted(missing)


def test_every_program_and_option_that_a_node_runs_is_in_the_script(lab):
    need("strace")
    services.registry(lab)
    lab.vars |= {"gapcheck_registry": services.HTTP_REGISTRY, "gapcheck_images": ["pause:3.9"]}
    systemd = """
        mkdir -p /run/systemd/system; cp /opt/spare/{dockerd,containerd} /usr/bin/
        printf '#!/bin/sh\\necho ActiveState=failed; echo Result=exit-code\\n' >/usr/local/bin/systemctl
        printf '#!/bin/sh\\necho it failed\\n' >/usr/local/bin/journalctl
        chmod +x /usr/local/bin/{systemctl,journalctl}
    """
    refused = "echo 'deploy ALL=(ALL) NOPASSWD: /bin/true' >/etc/sudoers.d/deploy"
    setups = {"apt": APT_NODE, "failed": systemd, "refused": refused}
    nodes = lab.boot(Host("yum", groups=MASTER), *(Host(name, setup) for name, setup in setups.items()))
    for node in nodes:
        trace(node)
    lab.check().expect("yum", "repo.packages", "pass")
    time.sleep(1)
    commands = [command for node in nodes for command in executed(node)]
    lines = [" ".join(command) for command in commands]
    for expected in ("systemctl show", "journalctl", "--downloadonly", "sudo .*-l", "apt-get", "curl", "python"):
        assert any(re.search(expected, line) for line in lines), f"{expected} was not traced"
    script = lab.gapcheck("script").stdout
    missing = unshown(commands, script)
    assert not missing, "\n".join(missing)
    assert unshown([["rm", "--no-preserve-root"]], script) == ["rm --no-preserve-root"]
