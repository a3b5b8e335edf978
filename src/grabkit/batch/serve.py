"""The loop of a worker process that `pool` starts."""

import gc
import logging
import os
import pickle
import sys
import traceback
from contextlib import suppress
from typing import NoReturn


def serve() -> NoReturn:
    """Answer calls of the functions in `worker` until the parent hangs up."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not land among the replies.

    def send(kind: str, value: object) -> None:
        replies.write(pickle.dumps((kind, value)))
        replies.flush()

    class Forwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send("log", (record.levelno, record.getMessage()))

    logger = logging.getLogger("grabkit")
    logger.setLevel(logging.INFO)
    logger.addHandler(Forwarder())

    gc.disable()  # Imports make many objects and little garbage.
    from grabkit.batch import worker

    gc.freeze()
    gc.enable()
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                answer = getattr(worker, function)(*arguments)
            except Exception as error:
                error.add_note("In the worker:\n" + traceback.format_exc())
                send("raise", error)
            else:
                send("return", answer)
    os._exit(0)  # Taking Numba apart takes longer than many cuts.
