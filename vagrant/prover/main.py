"""Applies each fault to a guest, asks gapcheck, runs a real install, and prints how often the two agree.

Exit 0: they always agree, or the trial says why not. 1: they do not. 2: bad input, or a trial could not be held.
"""

import argparse
import hashlib
import shutil
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import matrix
import servers
import stages
from agent import GuestError
from machine import Machine, counter_khz
from places import CHECKOUT, GAPCHECK, WORK
from results import Install, Outcome
from trial import BadTrial, Trial, read_trials

OWN_TRIALS = [CHECKOUT / "vagrant/guest/faults", CHECKOUT / "vagrant/trials"]
NEEDS_GUESTS = 10


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("vagrant/prove", description=__doc__, epilog="See docs/trials.md.")
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="only these trials; * and ? match as in a shell")
    add("--faults", type=Path, action="append", metavar="DIR", help="try the files in DIR, not the project's own")
    add("--results", type=Path, default=WORK / "results", metavar="DIR", help="where outcomes are kept")
    add("--again", action="store_true", help="install again, even where the outcome is known")
    add("--show", action="store_true", help="print the outcomes so far, and run nothing")
    add("--without-guests", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def chosen(trials: list[Trial], patterns: list[str]) -> list[Trial]:
    if not patterns:
        return trials
    found: dict[str, Trial] = {}
    for pattern in patterns:
        if not (matches := {it.name: it for it in trials if fnmatch(it.name, pattern)}):
            raise BadTrial(f"no trial is named {pattern}")
        found |= matches
    return list(found.values())


def saved(trial: Trial, results: Path) -> Outcome | None:
    """Its outcome, unless the trial has changed since."""
    path = results / f"{trial.name}.outcome.json"
    try:
        outcome = Outcome.load(path)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError) as error:
        raise BadTrial(f"{path}: this is no outcome of a trial ({error!r}); remove it") from error
    return with_remarks(outcome, trial) if outcome.trial == trial.digest else None


def with_remarks(outcome: Outcome, trial: Trial) -> Outcome:
    outcome.summary = trial.summary
    outcome.unfit, outcome.exception = trial.options.get("unfit", ""), trial.options.get("exception", "")
    return outcome


def hold(trial: Trial, known: Install | None, judge: str, results: Path, khz: int) -> Outcome:
    """With the install's outcome known, only gapcheck is asked again."""
    scratch = Path(tempfile.mkdtemp(prefix="trial-"))
    machines = {name: Machine(name, khz, scratch) for name in trial.nodes}
    try:
        for name, machine in machines.items():
            machine.start(trial.options if name in trial.broken_nodes else {})
        stages.apply_fault(trial, machines)
        stages.prepare_control_machine(trial, scratch)
        verdict = stages.ask_gapcheck(scratch, results / f"{trial.name}.facts.json")
        install = known or stages.install(scratch, machines, WORK / f"logs/{trial.name}.log")
    finally:
        for machine in machines.values():
            machine.stop()
        shutil.rmtree(scratch)
    return with_remarks(Outcome("", trial.digest, judge, verdict, install), trial)


def run(trials: list[Trial], options: argparse.Namespace) -> tuple[dict[str, Outcome], list[str]]:
    """The outcomes, and the trials that could not be held."""
    for folder in (options.results, WORK / "logs"):
        folder.mkdir(parents=True, exist_ok=True)
    judge, khz = hashlib.sha256(GAPCHECK.read_bytes()).hexdigest()[:16], counter_khz()
    servers.start()
    outcomes, unheld = {}, []
    for trial in trials:
        outcome = None if options.again else saved(trial, options.results)
        try:
            if not outcome or outcome.gapcheck != judge:
                outcome = hold(trial, outcome.install if outcome else None, judge, options.results, khz)
        except (GuestError, OSError) as error:
            print(f"ERROR  {trial.name}: not held: {error}", flush=True)
            unheld.append(trial.name)
            continue
        outcome.save(options.results / f"{trial.name}.outcome.json")
        outcomes[trial.name] = outcome
        print(matrix.line(trial.name, outcome), flush=True)
    return outcomes, unheld


def main() -> int:
    options = arguments()
    trials = chosen(read_trials(options.faults or OWN_TRIALS), options.names)
    skipped = [it for it in trials if "skip" in it.options]
    trials = [it for it in trials if it not in skipped]
    outcomes = {it.name: outcome for it in trials if (outcome := saved(it, options.results))}
    if options.show:
        unheld = [it.name for it in trials if it.name not in outcomes]
        for name, outcome in outcomes.items():
            print(matrix.line(name, outcome))
    elif options.without_guests:
        return NEEDS_GUESTS
    else:
        outcomes, unheld = run(trials, options)
    for trial in skipped:
        print(f"skip   {trial.name}: {trial.options['skip']}")
    if unheld:
        print(f"Without an outcome: {' '.join(unheld)}")
    print(f"\n{matrix.matrix(outcomes)}")
    return 2 if unheld else 1 if matrix.unexplained(outcomes) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BadTrial as mistake:
        print(f"vagrant/prove: {mistake}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
