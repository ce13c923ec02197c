# The rehearsal's listener: it takes jobs from gapcheck, on Python 2.7 or 3. It writes no file, and exits at end of
# input or after a long silence.
#
# A batch is lines of "#VERB ARGUMENT..." and then "#go". The "#" makes them comments, should a shell ever get them.
# Each job is answered by "POSITION RESULT", and the batch by "ready".
import sys

MYPY = False
if MYPY:
    import os
    from typing import Any, Dict, List

    from listener_answer import StandIn
    from listener_dial import Caller
    from listener_loop import Loop, Task, Wait, clock, on_demand


class Listener(object):
    def __init__(self, prefix, token, index):
        # type: (str, str, str) -> None
        self.prefix, self.token, self.index, self.loop = prefix, token, index, Loop()
        self.workers = [self, StandIn(self.loop, token, index, self.api), Caller(token, index)]  # type: List[Any]

    def api(self):
        # type: () -> Any
        if "Api" not in globals():
            self.workers.append(on_demand("Api")(self.token, self.index))
        return self.workers[-1]

    def perform(self, job, results, position):
        # type: (List[str], Dict[int, str], int) -> Task
        try:
            worker = next((worker for worker in self.workers if hasattr(worker, "do_" + job[0])), None) or self.api()
            result = getattr(worker, "do_" + job[0])(*job[1:])
            results[position] = (yield result) if hasattr(result, "throw") else result
        except Exception as error:
            results[position] = on_demand("outcome_of")(error)

    def do_quit(self):
        # type: () -> str
        return "ok"

    def run_batch(self, jobs, seconds):
        # type: (List[List[str]], float) -> Task
        results = {}  # type: Dict[int, str]
        deadline, started = clock() + seconds, 0

        def have_all_ended():
            # type: () -> bool
            return len(results) == started

        for job in jobs:
            # Datagrams wait for the connections, from which the kernel learns each path's MTU.
            if job[0] not in ("connect", "greet", "endpoint", "claimed") and not have_all_ended():
                yield Wait(deadline - clock(), until=have_all_ended)
            self.loop.start(self.perform(job, results, started))
            started += 1
        yield Wait(deadline - clock(), until=have_all_ended)
        self.say(["%d %s" % result for result in results.items()] + ["ready"])
        if ["quit"] in jobs:
            os._exit(0)

    def take_jobs(self, unread, patience):
        # type: (str, float) -> Task
        jobs = []  # type: List[List[str]]
        while True:
            lines = unread.split("\n")
            unread = lines.pop()
            for line in lines:
                words = line[1:].split()
                if words[0] == "go":
                    self.loop.start(self.run_batch(jobs, float(words[1])))
                    jobs = []
                else:
                    jobs.append(words)
            chunk = os.read(0, 65536) if (yield Wait(patience, 0)) else b""
            if not chunk:
                sys.stderr.write("the listener's deadline passed")
                sys.stderr.flush()
                os._exit(1)
            unread += str(chunk.decode())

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
    listener.loop.start(listener.take_jobs(first_batch, patience))
    listener.loop.run()
