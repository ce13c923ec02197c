"""What a trial came to, as it is saved beside gapcheck's facts: NAME.outcome.json, format 1."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any


@dataclass
class Verdict:
    ready: bool
    # Check ids.
    blocking: list[str]
    warnings: list[str]

    @staticmethod
    def of_report(report: dict[str, Any]) -> "Verdict":
        def checks(*statuses: str) -> list[str]:
            return sorted({it["check"] for it in report["results"] if it["status"] in statuses})

        return Verdict(not checks("fail", "error"), checks("fail", "error"), checks("warn"))


@dataclass
class Install:
    works: bool
    # The first sure sign of its failure.
    sign: str
    # What does not work in a cluster that came up.
    flaws: list[str]
    seconds: int


@dataclass
class Outcome:
    summary: str
    # Digests of the trial that was installed, and of the binary that judged it.
    trial: str
    gapcheck: str
    verdict: Verdict
    install: Install
    # From the trial's file: why a cluster that works is refused, or why the verdict is wrong.
    unfit: str = ""
    exception: str = ""

    @property
    def agrees(self) -> bool:
        return self.verdict.ready == self.install.works

    @property
    def explanation(self) -> str:
        return self.exception or (self.unfit if self.install.works else "")

    def save(self, path: Path) -> None:
        part = path.with_suffix(".part")
        part.write_text(json.dumps({"format": 1, **asdict(self)}, indent=1, ensure_ascii=False) + "\n")
        part.rename(path)

    @staticmethod
    def load(path: Path) -> "Outcome":
        fields = json.loads(path.read_text())
        del fields["format"]
        return Outcome(**fields | {"verdict": Verdict(**fields["verdict"]), "install": Install(**fields["install"])})
