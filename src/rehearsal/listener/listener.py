# The rehearsal's listener: it takes jobs from gapcheck, on Python 2.7 or 3. It writes no file, and exits at end of
# input or after a long silence.
#
# A batch is lines of "#VERB ARGUMENT..." and then "#go". The "#" makes them comments, should a shell ever get them.
# Each job is answered by "POSITION RESULT", and the batch by "ready".
import os
import select
import sys

MYPY = False
if MYPY:
    from typing import Dict, List

    from listener_answer import StandIn
    from listener_dial import Caller
    from listener_sockets import clock, outcome_of, spawn


class Listener(object):
    def __init__(self, prefix, token, index):
        # type: (str, str, str) -> None
        self.prefix = prefix
        self.workers = (self, StandIn(token, index), Caller(token, index))
        # Each job writes a byte when it ends. Python 2 cannot wait on a lock with a time limit, but can on a pipe.
        self.done_pipe = os.pipe()

    def perform(self, verb, *arguments):
        # type: (str, *str) -> str
        worker = next(worker for worker in self.workers if hasattr(worker, "do_" + verb))
        return getattr(worker, "do_" + verb)(*arguments)

    def do_quit(self):
        # type: () -> str
        return "ok"

    def run_batch(self, jobs, seconds):
        # type: (List[List[str]], float) -> None
        results = {}  # type: Dict[int, str]
        deadline = clock() + seconds
        done_read, done_write = self.done_pipe

        def work(position):
            # type: (int) -> None
            try:
                results[position] = self.perform(*jobs[position])
            except Exception as error:
                results[position] = outcome_of(error)
            os.write(done_write, b".")

        def await_results(count):
            # type: (int) -> None
            while len(results) < count and select.select([done_read], [], [], max(0, deadline - clock()))[0]:
                os.read(done_read, 4096)

        for position, job in enumerate(jobs):
            if job[0] in ("connect", "greet", "endpoint", "claimed"):
                spawn(work, position)
            else:
                # Datagrams wait for the connections, from which the kernel learns each path's MTU.
                await_results(position)
                work(position)
        await_results(len(jobs))
        self.say(["%d %s" % result for result in list(results.items())] + ["ready"])
        if ["quit"] in jobs:
            os._exit(0)

    def say(self, lines):
        # type: (List[str]) -> None
        # Writes stay under PIPE_BUF, because a probe may be writing to the same pipe.
        text = ""
        for line in lines:
            if len(text) + len(line) > 3900 and text:
                os.write(1, text.encode())
                text = ""
            text += "\n%s%s\n" % (self.prefix, line)
        os.write(1, text.encode())


def main(prefix, token, index, patience, first_batch):
    # type: (str, str, str, float, str) -> None
    listener = Listener(prefix, token, index)
    unread = first_batch
    jobs = []  # type: List[List[str]]
    while True:
        lines = unread.split("\n")
        unread = lines.pop()
        for line in lines:
            words = line[1:].split()
            if words[0] == "go":
                spawn(listener.run_batch, jobs, float(words[1]))
                jobs = []
            else:
                jobs.append(words)
        chunk = os.read(0, 65536) if select.select([0], [], [], patience)[0] else b""
        if not chunk:
            sys.stderr.write("the listener's deadline passed")
            os._exit(1)
        unread += str(chunk.decode())
