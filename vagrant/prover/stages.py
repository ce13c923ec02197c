"""The stages of one trial: the fault, gapcheck's verdict, the install."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from agent import GuestError
from inventory import inventory
from machine import Machine
from places import GAPCHECK, HERE, IMAGE, REGISTRY
from results import Install, Verdict
from trial import Trial

INSTALL_SECONDS = 1200
Result = TypeVar("Result")


class Doomed(Exception):
    """The install has failed, or surely will."""


def apply_fault(trial: Trial, machines: dict[str, Machine]) -> None:
    path = f"/opt/gapcheck-lab/faults/{trial.name}.sh"
    for name in trial.broken_nodes:
        machines[name].run(f"printf %s {shlex.quote(trial.script)} >{path}; fault on {trial.name}")
        if trial.options.get("reboot") == "yes":
            machines[name].reboot()


def prepare_control_machine(trial: Trial, control: Path) -> None:
    shutil.copy(IMAGE / "key", control)
    (control / "hosts.ini").write_text(inventory(trial))


def ask_gapcheck(control: Path, facts: Path) -> Verdict:
    """Its paths are relative, so that the saved facts hold none of this machine's."""
    flags = "-i hosts.ini -T 60 --json report.json --save-facts facts.json".split()
    environment = {"PATH": "/usr/bin:/bin", "HOME": "."}
    run = subprocess.run([GAPCHECK, "check", *flags], cwd=control, env=environment, capture_output=True, text=True)
    if run.returncode not in (0, 1):
        raise GuestError(f"gapcheck exited with {run.returncode}: {run.stderr.strip()}")
    saved = json.loads((control / "facts.json").read_text())
    facts.write_text(json.dumps(saved, separators=(",", ":"), ensure_ascii=False) + "\n")
    return Verdict.of_report(json.loads((control / "report.json").read_text()))


def install(control: Path, machines: dict[str, Machine], log: Path) -> Install:
    started = time.monotonic()
    watchers = {name: it.job((HERE / "guest/watch.sh").read_text()) for name, it in machines.items()}

    def until(poll: Callable[[], Result | None]) -> Result:
        while (result := poll()) is None:
            for name, watcher in watchers.items():
                if (sign := watcher.poll()) and sign[1]:
                    raise Doomed(f"{name}: {sign[1]}")
            if time.monotonic() - started > INSTALL_SECONDS:
                raise Doomed(f"not done after {INSTALL_SECONDS} s")
            time.sleep(1)
        return result

    try:
        _run_playbook(control, log, until)
        arguments = f'sh -c \'exec python3 "$0" {len(machines)} {REGISTRY}/probe:1\''
        code, said = until(machines["node1"].job((HERE / "guest/verify.py").read_text(), arguments).poll)
        if "Traceback" in said:
            raise GuestError(f"the cluster could not be examined: {said}")
        if code:
            raise Doomed(said)
        outcome = Install(True, "", json.loads(said.splitlines()[-1]), round(time.monotonic() - started))
    except Doomed as sign:
        outcome = Install(False, _shortened(str(sign)), [], round(time.monotonic() - started))
    if not outcome.works or outcome.flaws:
        with open(log, "a") as more:
            for name, machine in machines.items():
                print(f"\n== {name}", machine.run((HERE / "guest/logs.sh").read_text()), sep="\n", file=more)
    return outcome


def _run_playbook(control: Path, log: Path, until: Callable[[Callable[[], int | None]], int]) -> None:
    settings = {"TIMEOUT": "60", "CALLBACK_RESULT_FORMAT": "yaml", "PYTHON_INTERPRETER": "auto_silent", "NOCOLOR": "1"}
    environment = {"PATH": os.environ["PATH"], "HOME": str(control), "LANG": "C.UTF-8", "PYTHONWARNINGS": "ignore"}
    with open(log, "wb") as output:
        playbook = subprocess.Popen(
            ["ansible-playbook", "-v", "-i", "hosts.ini", "--ssh-extra-args=-F none", HERE / "install/site.yml"],
            cwd=control,
            env=environment | {f"ANSIBLE_{key}": value for key, value in settings.items()},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        if until(playbook.poll):
            raise Doomed(_playbook_failure(log.read_text(errors="replace")))
    finally:
        if playbook.poll() is None:
            os.killpg(playbook.pid, signal.SIGKILL)
            playbook.wait()
        # The next trial's guest has the same address, and none of this one's connections.
        for master in control.glob(".ansible/cp/*"):
            subprocess.run(["ssh", "-F", "none", "-S", master, "-O", "exit", "-"], capture_output=True)


def _playbook_failure(log: str) -> str:
    """The failed task, and the lines of its output that tell the most."""
    task, _, output = log.rpartition("\nTASK [")[2].partition("]")
    output = output.partition("\nfatal: ")[2].partition("\nPLAY RECAP")[0].partition("\nNO MORE HOSTS")[0]
    output = re.sub(r"\n    (stdout|stderr)_lines:.*|Shared connection to .*", "", output).replace("\\r", "")
    lines = [it.strip() for it in re.split(r"\n|\\n", output) if it.strip()]
    for telling in (r"\[ERROR ", r"^error[: ]|^E: ", r"(?i)denied|error|fail(ed to|ure)|sorry|required|cannot"):
        if found := [it for it in lines[1:] if re.search(telling, it)]:
            return f"{task}: {' '.join(found[:3])}"
    return f"{task}: {' '.join(lines[-3:])}"


def _shortened(sign: str) -> str:
    return re.sub(r'E\d{4} [\d:.]+ +\d+ \S+\] |\\+(?=")', "", " ".join(sign.split()))[:600]
