"""The child's loop: answer each request on stdin until the parent closes it."""

import os
import signal
import sys
from functools import partial
from typing import BinaryIO

from keepwell.domain import ModelError
from keepwell.inference.errors import cause
from keepwell.inference.messages import REQUESTS, Failed, Progress, Reply, line


def main() -> None:
    # Ctrl-C reaches the whole process group, and the parent decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    send = partial(_send, _claim_stdout())
    jobs = None
    for text in sys.stdin.buffer:
        try:
            if jobs is None:
                # Not sooner: the guard is sure to be running only once a request has come.
                from keepwell.inference.worker.jobs import Jobs

                jobs = Jobs(lambda step: send(Progress(step=step)))
            send(jobs.answer(REQUESTS.validate_json(text)))
        except ModelError as error:
            send(Failed(reason=str(error)))
        except Exception as error:  # noqa: BLE001 - whatever it is, the parent has to hear of it
            remedy = (
                "unless they are still being fetched, reinstall torch and sentence-transformers"
            )
            if jobs:
                remedy = "check free memory and disk space, or choose another model"
            send(Failed(reason=f"{cause(error)}; {remedy}"))


def _claim_stdout() -> BinaryIO:
    """The pipe to the parent. From now on whatever a library prints goes to stderr."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return replies


def _send(replies: BinaryIO, reply: Reply) -> None:
    replies.write(line(reply))
    replies.flush()


if __name__ == "__main__":
    main()
