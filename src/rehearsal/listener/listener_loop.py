# Runs the listener's jobs side by side in one thread. It is sent ahead of the listener's other files.
#
# A task is a generator, since Python 2.7 has nothing better. It yields a Wait to pause, another task to call it, and
# anything else to return that.
import select

MYPY = False
if MYPY:
    import os
    from typing import Any, Callable, Dict, Generator, List, Optional

    Task = Generator[Any, Any, None]
else:
    # Importing os, socket and threading would double the start-up time.
    import posix as os

FOREVER = 1e6
# The text of the files that most nodes never need. gapcheck sets it at the start.
ON_DEMAND = []  # type: List[str]


def on_demand(name):
    # type: (str) -> Any
    while name not in globals():
        exec(ON_DEMAND.pop(0), globals())
    return globals()[name]


def clock():
    # type: () -> float
    return os.times()[4]


class Wait(object):
    # The task goes on with True when the descriptor is ready or the condition holds, and with False when time is up.
    def __init__(self, seconds, descriptor=-1, events=select.POLLIN, until=bool):
        # type: (float, int, int, Callable[[], bool]) -> None
        self.deadline, self.descriptor, self.events, self.until = clock() + seconds, descriptor, events, until


class Loop(object):
    def __init__(self):
        # type: () -> None
        self.waiting = {}  # type: Dict[Wait, List[Task]]

    def start(self, task):
        # type: (Task) -> None
        self.resume([task], None)

    def resume(self, stack, value):
        # type: (List[Task], Any) -> None
        error = None  # type: Optional[Exception]
        while stack:
            try:
                value, error = stack[-1].throw(error) if error else stack[-1].send(value), None
            except StopIteration:
                value, error = None, None
            except Exception as raised:
                value, error = None, raised
            if isinstance(value, Wait):
                self.waiting[value] = stack
                return
            if hasattr(value, "throw"):
                stack.append(value)
                value = None
            else:
                stack.pop().close()
        if error:
            raise error

    def run(self):
        # type: () -> None
        while self.waiting:
            waits, poll, now = list(self.waiting), select.poll(), clock()
            for wait in waits:
                if wait.descriptor >= 0:
                    poll.register(wait.descriptor, wait.events)
            pause = min(0 if wait.until() else wait.deadline - now for wait in waits)
            ready, now = dict(poll.poll(max(0, pause * 1000))), clock()
            for wait in waits:
                is_ready = wait.descriptor in ready or wait.until()
                if is_ready or now >= wait.deadline:
                    self.resume(self.waiting.pop(wait), is_ready)
