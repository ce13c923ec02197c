"""A run of `gapcheck check`, and what a test can expect of it."""

import json
import re
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from shell import shell

JUNIT_SCHEMA = Path(__file__).parents[1] / "data/junit-10.xsd"
# These read what the lab cannot make healthy: the shared kernel, disk and memory, and PID 1.
SHARED_WITH_HOST = ("kernel", "os.init", "time.sync", "disk.space", "disk.latency", "node", "control")
# These do not apply unless a test sets up what they judge, or enough like nodes to compare.
ONLY_IF_CONFIGURED = (
    *("lb", "registry", "nfs", "cluster", "download", "bundle"),
    *("docker.cgroup", "fleet.drift", "fleet.version", "install.config", "net.latency"),
)
OTHER_ROLES = re.compile("only for the roles|the node's roles have no ports|this host is no part of the cluster")
Result = dict[str, Any]


class Run:
    """A finished run. `output` is both terminal streams; `results` maps (host, check) to the JSON result."""

    def __init__(self, code: int, seconds: float, folder: Path) -> None:
        self.code, self.seconds = code, seconds
        self.output = (folder / "output").read_text(errors="replace")
        self.json, self.junit = folder / "report.json", folder / "junit.xml"
        self.report = json.loads(self.json.read_text()) if self.json.exists() else {"results": []}
        self.results: dict[tuple[str, str], Result] = {(r["host"], r["check"]): r for r in self.report["results"]}

    def expect(self, host: str, check: str, status: str, says: str = "", remedy: str = "", reason: str = "") -> Result:
        """`status` may be "warn|fail". `says` (message and evidence) and `remedy` are patterns that ignore case."""
        __tracebackhide__ = True
        result = self.results.get((host, check))
        assert result, f"no result for {check} on {host}; exit {self.code}"
        shown = json.dumps(result, indent=1, ensure_ascii=False)
        words = " ".join([result["message"], *(result.get("evidence") or [])])
        assert result["status"] in status.split("|"), shown
        assert re.search(says, words, re.I | re.S), shown
        assert re.search(remedy, result.get("remedy") or "", re.I | re.S), shown
        assert not reason or result["reason"] == reason, shown
        return result

    def expect_healthy(self, *hosts: str, but: str = "") -> None:
        """Each check passes on these hosts (by default all), except the ids and topics of `but`: "net port.free".

        A risk will do. A check that was not judged will not, unless it has nothing to judge or `but` blocks it.
        """
        __tracebackhide__ = True
        reported = {host for host, _ in self.results}
        assert reported and reported >= set(hosts), f"results only for {sorted(reported)}; exit {self.code}"
        excused = {*SHARED_WITH_HOST, *but.split()}

        def is_named(check: str, terms: Iterable[str]) -> bool:
            return any(term in (check, check.split(".")[0]) for term in terms)

        def is_healthy(check: str, result: Result) -> bool:
            if blocker := re.match(r"blocked by ([\w.-]+):", result["message"]):
                return is_named(blocker[1], excused)
            if result.get("reason") == "not-applicable":
                return is_named(check, ONLY_IF_CONFIGURED) or bool(OTHER_ROLES.match(result["message"]))
            return result["status"] == "pass" or result.get("reason") in ("risk", "installer-repairs")

        alarms = [
            f"{host} {check} {result['status']}: {result['message']}"
            for (host, check), result in self.results.items()
            if host in (hosts or reported) and not is_named(check, excused) and not is_healthy(check, result)
        ]
        assert not alarms, "\n".join(alarms)

    def verify_contract(self, strict: bool) -> None:
        """What holds of every run that writes reports."""
        shell(f"xmllint --noout --schema {JUNIT_SCHEMA} {self.junit}")
        assert len(self.results) == len(self.report["results"]), "a host has two results for one check"
        for result in self.results.values():
            assert result["status"] != "fail" or result["remedy"], f"no remedy: {result}"
        told = {(seen["host"], seen["check"]) for cause in self.report["causes"] for seen in cause["results"]}
        found = {key for key, result in self.results.items() if result["status"] in ("fail", "error", "warn")}
        assert found <= told, f"without a cause: {found - told}"
        blocking = {"fail", "error", "warn"} if strict else {"fail", "error"}
        assert self.code in (130, int(any(result["status"] in blocking for result in self.results.values())))


class Running:
    """A run in the background, in a process group of its own."""

    def __init__(self, process: subprocess.Popen[bytes], folder: Path, strict: bool) -> None:
        self.process, self._folder, self._strict = process, folder, strict
        self._start = time.monotonic()

    def signal(self, number: int) -> None:
        self.process.send_signal(number)

    def wait(self, limit: float = 180) -> Run:
        try:
            code = self.process.wait(limit)
        finally:
            print((self._folder / "output").read_text(errors="replace"))  # pytest shows it when the test fails.
        run = Run(code, time.monotonic() - self._start, self._folder)
        if code in (0, 1, 130):
            run.verify_contract(self._strict)
        return run
