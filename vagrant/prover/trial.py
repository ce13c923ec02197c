"""A trial's file: a shell script that breaks a node, below comments that say how it is tried."""

import hashlib
import re
import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from places import NODES

# Each option, with the pattern of its value and the words for it.
OPTIONS = {
    "nodes": ("[12]", "1 or 2"),
    "on": ("(node[12] *)+", "node1, node2 or both"),
    "vars": (r"\w+=.*", "NAME=VALUE, as in an inventory"),
    "reboot": ("yes|no", "yes or no"),
    "kernel": (".+", "arguments for the kernel"),
    "cpu": (r"[\w,=+.-]+", "one of QEMU's processor models"),
    "memory": ("[1-9][0-9]{2,4}", "a number of MiB"),
    "skip": (".+", "the reason"),
    "unfit": (".+", "the reason"),
    "exception": (".+", "the reason"),
}
# These explain a trial, and do not change what happens in it.
REMARKS = ("skip", "unfit", "exception")


class BadTrial(Exception):
    pass


@dataclass(frozen=True)
class Trial:
    name: str
    summary: str
    script: str
    options: dict[str, str] = field(default_factory=dict)

    @property
    def nodes(self) -> list[str]:
        joins = self.options.get("nodes") == "2" or "node2" in self.broken_nodes
        return list(NODES) if joins else ["node1"]

    @property
    def broken_nodes(self) -> list[str]:
        return re.findall("node[12]", self.options.get("on", "node1"))

    @property
    def variables(self) -> dict[str, str]:
        return dict(word.split("=", 1) for word in shlex.split(self.options.get("vars", "")))

    @property
    def digest(self) -> str:
        """Changes with whatever could change the install's outcome."""
        commands = [line for line in self.script.splitlines() if line.strip() and not line.lstrip().startswith("#")]
        options = sorted(item for item in self.options.items() if item[0] not in REMARKS)
        return hashlib.sha256(repr((commands, options)).encode()).hexdigest()[:16]


def read_trial(path: Path) -> Trial:
    if not re.fullmatch(r"\w[\w.-]*", path.stem, re.ASCII):
        raise BadTrial(f"{path}: a trial's name may hold only letters, digits, '_', '.' and '-'")
    try:
        script = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise BadTrial(f"{path}: {error}") from error
    syntax = subprocess.run(["sh", "-n"], input=script, capture_output=True, text=True)
    if syntax.returncode:
        raise BadTrial(f"{path}:{syntax.stderr.removeprefix('sh: ').strip()}")
    summary, options = "", {}
    for number, line in enumerate(script.splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            break
        comment = line.removeprefix("#").strip()
        key, colon, value = (part.strip() for part in comment.partition(":"))
        if colon and key in OPTIONS:
            _check_option(f"{path}:{number}", key, value, key in options)
            options[key] = value
        elif not summary and not comment.startswith(("!", "shellcheck")):
            summary = comment
        elif colon and re.fullmatch("[a-z]+", key) and not value.startswith("//"):
            raise BadTrial(f"{path}:{number}: '{key}' is not an option; these are: {', '.join(OPTIONS)}")
    return Trial(path.stem, summary, script, options)


def _check_option(place: str, key: str, value: str, repeated: bool) -> None:
    pattern, words = OPTIONS[key]
    if repeated:
        raise BadTrial(f"{place}: '{key}' is given twice")
    try:
        fits = re.fullmatch(pattern, value) and (key != "vars" or all("=" in word for word in shlex.split(value)))
    except ValueError as error:
        raise BadTrial(f"{place}: {error}") from error
    if not fits:
        raise BadTrial(f"{place}: '{key}' takes {words}, not '{value}'")


def read_trials(folders: list[Path]) -> list[Trial]:
    """Files that end in .sh, or have no ending."""
    trials: dict[str, Trial] = {}
    for folder in folders:
        if not folder.is_dir():
            raise BadTrial(f"{folder}: there is no such folder")
        files = [it for it in sorted(folder.iterdir()) if it.is_file() and it.suffix in (".sh", "")]
        files = [it for it in files if not it.name.startswith((".", "README"))]
        if not files:
            raise BadTrial(f"{folder}: holds no file named NAME.sh")
        for path in files:
            if path.stem in trials:
                raise BadTrial(f"{path}: another trial is named {path.stem} too")
            trials[path.stem] = read_trial(path)
    return list(trials.values())
