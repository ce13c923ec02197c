"""The prelude by itself, in each shell that a node may have as /bin/sh."""

import re
import subprocess
from pathlib import Path

import pytest

import isolation
from shell import ENV, need, wait_until

PRELUDE = Path(__file__).parents[2] / "src/facts/prelude.sh"
READING = re.compile(r"\nN begin \d+ ([^\n]*)\n((?:(?!\nN ).)*)\nN end (\d+)\n", re.S)


class Dialogue:
    def __init__(self, program: Path) -> None:
        self.process = subprocess.Popen(
            [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=ENV, start_new_session=True
        )
        self.send(f"nonce=N scratch_name=test\n{PRELUDE.read_text()}")

    def send(self, text: str) -> None:
        print(text, file=self.process.stdin, flush=True)

    def ask(self, calls: str, asked: str = "") -> dict[str, tuple[int, str]]:
        """Each reading's code and text."""
        self.send(f"requested() {{\n{calls}\n}}\nrequest '{asked}'")
        reply = ""
        while (line := self.process.stdout.readline()) != "N done\n":
            assert line, f"the shell ended after: {reply}"
            reply += line
        return {key: (int(code), text) for key, text, code in READING.findall(reply)}

    def give_up(self) -> None:
        self.send("give_up")
        assert "N stopped\n" in self.process.stdout

    def hang_up(self) -> None:
        self.process.stdin.close()
        self.process.wait()


@pytest.fixture(params=["dash", "bash", "busybox"])
def sh(request, tmp_path):
    if not isolation.available():
        pytest.skip("needs root and namespaces")
    (tmp_path / "sh").symlink_to(need(request.param))
    return Dialogue(tmp_path / "sh")


def running(command: str) -> bool:
    return subprocess.call(["pgrep", "-fx", command], stdout=subprocess.DEVNULL) == 0


def test_a_reading_has_both_streams_and_the_code(sh):
    assert sh.ask("""
        run both sh -c 'echo out; echo err >&2; exit 3'
        run killed sh -c 'kill -s KILL $$'
        run descriptors sh -c 'ls /proc/$$/fd; :'
    """) == {"both": (3, "out\nerr\n"), "killed": (137, ""), "descriptors": (0, "0\n1\n2\n")}
    here = "run_here 5 here sh -c 'echo out; echo err >&2; ls /proc/$$/fd; exit 3'"
    assert sh.ask(here) == {"here": (3, "out\nerr\n0\n1\n2\n")}


def test_a_hang_up_at_the_start_of_the_exit_trap_leaves_no_folder(sh):
    folder = Path(f"/var/tmp/gapcheck.test{sh.process.pid}")
    sh.send("scratch_name=test$$; trap 'kill -s HUP $$; leave_nothing' EXIT")
    sh.ask("make_scratch")
    assert folder.is_dir()
    sh.hang_up()
    assert not folder.exists()


@pytest.mark.parametrize("run", ["run", "run_here 5"])
def test_a_hung_command_is_killed_with_its_children_and_is_left_out_of_the_next_try(sh, run):
    calls = f"{run} hung sh -c 'trap \"\" TERM; setsid sleep 601 & sleep 601'; {run} next echo fine"
    sh.send(f"requested() {{ {calls}; }}; request")
    wait_until(lambda: running("sleep 601"))
    sh.give_up()
    assert not running("sleep 601")
    assert sh.ask(calls, asked="\nhung\n") == {"next": (0, "fine\n")}


def test_a_hung_command_may_clean_up_after_itself(sh, tmp_path):
    # Longer pauses make the time for that ample on a busy machine too.
    sh.send("sleep() { env sleep 1; }")
    # Without the loop it could end with its child, before its own signal comes.
    tidy = f'trap "rm {tmp_path}/socket; exit" TERM; touch {tmp_path}/socket; while :; do sleep 600 & wait; done'
    sh.send(f"requested() {{ run hung sh -c '{tidy}'; }}; request")
    wait_until((tmp_path / "socket").exists)
    sh.give_up()
    assert not (tmp_path / "socket").exists()


def test_a_file_that_opens_and_cannot_be_read_costs_no_other(sh, tmp_path):
    sh.send(f'awk() {{ {need("mawk")} "$@"; }}')
    (tmp_path / "text").write_text("whole\n")
    readings = sh.ask(f"file /proc/self/mem {tmp_path}/text")
    assert readings == {"file:/proc/self/mem": (13, ""), f"file:{tmp_path}/text": (0, "whole\n")}


def test_a_file_that_hangs_costs_no_other(sh, tmp_path):
    (tmp_path / "text").write_text("whole\n")
    # It passes for a file when it is asked for, and is a pipe without a writer when it is read.
    calls = f"rm -f {tmp_path}/hung; : >{tmp_path}/hung; file {tmp_path}/hung {tmp_path}/text"
    calls += f"; rm {tmp_path}/hung; mkfifo {tmp_path}/hung"
    for asked, reader in (("", "awk .*"), ("\nfiles\n", "cat .*")):
        sh.send(f"requested() {{ {calls}; }}; request '{asked}'")
        wait_until(lambda: running(f"{reader}{tmp_path}/hung.*"))  # noqa: B023
        sh.give_up()
    assert sh.ask(calls, asked=f"\nfiles\nfile:{tmp_path}/hung\n") == {f"file:{tmp_path}/text": (0, "whole\n")}


def test_hanging_up_ends_a_request(sh):
    sh.send("requested() { run_for 600 long setsid sleep 602; }; request")
    wait_until(lambda: running("sleep 602"))
    sh.hang_up()
    wait_until(lambda: not running("sleep 602"))


def test_hanging_up_spares_a_process_that_has_inherited_the_id_of_a_finished_request(sh):
    sh.ask("emit key 0 text")
    sh.send("wait; echo $!")
    finished = int(sh.process.stdout.readline())
    # The test has a PID namespace of its own.
    Path("/proc/sys/kernel/ns_last_pid").write_text(str(finished - 1))
    bystander = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    assert bystander.pid == finished
    sh.hang_up()
    bystander.stdin.close()
    assert bystander.wait() == 0
