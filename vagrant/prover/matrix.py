"""The outcomes in words: a line for each trial, and the matrix of verdicts against installs."""

from results import Outcome


def line(name: str, outcome: Outcome) -> str:
    verdict, install = outcome.verdict, outcome.install
    mark = "right" if outcome.agrees else "known" if outcome.explanation else "WRONG"
    said = "READY" if verdict.ready else f"NOT READY ({', '.join(verdict.blocking)})"
    notes = [install.sign[:200], *install.flaws, "" if outcome.agrees else outcome.explanation]
    head = f"{mark}  {name}: {said}; the install {'works' if install.works else 'breaks'} ({install.seconds} s)"
    return "\n         ".join([head, *filter(None, notes)])


def matrix(outcomes: dict[str, Outcome]) -> str:
    def count(ready: bool, works: bool) -> int:
        return sum((it.verdict.ready, it.install.works) == (ready, works) for it in outcomes.values())

    rows = [f"{'':10}{'works':>8}{'breaks':>8}"]
    for label, ready in (("READY", True), ("NOT READY", False)):
        rows.append(f"{label:10}{count(ready, True):8}{count(ready, False):8}")
    right = sum(it.agrees for it in outcomes.values())
    wrong = unexplained(outcomes)
    total = f"{right} of {len(outcomes)} trials judged right, {len(outcomes) - right - len(wrong)} explained"
    return "\n".join([*rows, "", f"{total}, {len(wrong)} wrong{': ' if wrong else ''}{' '.join(wrong)}"])


def unexplained(outcomes: dict[str, Outcome]) -> list[str]:
    return [name for name, it in outcomes.items() if not it.agrees and not it.explanation]
