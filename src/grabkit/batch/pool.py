"""Worker processes on this machine.

Each is a fresh interpreter that reads calls from a pipe. Unlike those of `multiprocessing`, it
never imports the caller's script, its death names the one photo it held, and it ends with the pipe
if the parent is killed.
"""

import functools
import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from typing import Any

from grabkit.batch.jobs import DIED, Job, Result, Settings

THREAD_LIMITS = "GRABKIT_THREADS", "VIPS_CONCURRENCY", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"
_ATTEMPTS = 3
_START = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
from grabkit.batch.serve import serve
serve()
"""


def results(
    jobs: Iterable[tuple[int, Job]], settings: Settings, *, workers: int, threads: int
) -> Generator[tuple[int, Result]]:
    """Yield each job's number and result, as they come. Closing this ends the workers."""
    pool = _Pool(jobs, settings, workers, threads)
    try:
        yield from pool.run()
    finally:
        pool.stop()


class _Died(OSError):
    pass


class _Worker:
    def __init__(self, threads: int, log: Callable[[int, str], object]) -> None:
        self._log = log
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(THREAD_LIMITS, str(threads)),
            start_new_session=True,  # Ctrl-C is for the parent to deal with.
        )
        with suppress(OSError):  # The first call finds that it has died.
            self._send(sys.path)

    def call(self, function: str, *arguments: object) -> Any:
        """Call a function of `worker`, and pass on what it logs meanwhile."""
        assert self._process.stdout
        try:
            self._send((function, arguments))
            while (reply := pickle.load(self._process.stdout))[0] == "log":
                self._log(*reply[1])
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.kill()
            raise _Died(
                f"a worker ended with the code {self._process.wait()} as it started"
            ) from None
        if reply[0] == "raise":
            raise reply[1]
        return reply[1]

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._process:
            pass

    def _send(self, value: object) -> None:
        assert self._process.stdin
        pickle.dump(value, self._process.stdin)
        self._process.stdin.flush()


class _Pool:
    """A thread for each worker, which hands it one job at a time."""

    def __init__(
        self, jobs: Iterable[tuple[int, Job]], settings: Settings, workers: int, threads: int
    ) -> None:
        self._jobs, self._settings, self._threads = iter(jobs), settings, threads
        self._lock = threading.Lock()
        self._log = functools.cache(logging.getLogger("grabkit").log)  # Once, not once a worker.
        self._prepared, self._stopped = threading.Event(), False
        self._alive: set[_Worker] = set()
        self._replies: queue.SimpleQueue[tuple[int, Result] | Exception | None] = (
            queue.SimpleQueue()
        )
        self._room = threading.Semaphore(4 * workers + 8)  # Results wait for a slow disk.
        self._feeders = [
            threading.Thread(target=self._feed, args=[n == 0], daemon=True) for n in range(workers)
        ]

    def run(self) -> Generator[tuple[int, Result]]:
        for feeder in self._feeders:
            feeder.start()
        for _ in self._feeders:
            while (reply := self._replies.get()) is not None:
                if isinstance(reply, Exception):
                    raise reply
                self._room.release()
                yield reply

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for worker in self._alive:
                worker.kill()
        self._prepared.set()
        self._room.release(len(self._feeders))
        for feeder in self._feeders:
            if feeder.is_alive():
                feeder.join()

    def _feed(self, first: bool) -> None:
        seat: list[_Worker] = []  # Holds this thread's worker, while it has one.
        try:
            self._hire(seat)
            if first:  # One compiles and downloads for all, while the others import.
                if (refusal := self._try(seat, "prepare")) is not None:
                    raise refusal
                self._prepared.set()
            self._prepared.wait()
            while self._room.acquire() and (task := self._next()):
                result = self._try(seat, "cut_photo", task[1])
                self._replies.put((task[0], DIED if isinstance(result, _Died) else result))
        except Exception as error:
            self._replies.put(error)
        finally:
            self._dismiss(seat)
            self._replies.put(None)

    def _next(self) -> tuple[int, Job] | None:
        with self._lock:
            return None if self._stopped else next(self._jobs, None)

    def _try(self, seat: list[_Worker], function: str, *arguments: object) -> Any:
        """Call `function`, in a new worker if one dies. Return the last death if all do."""
        for _ in range(_ATTEMPTS):
            self._hire(seat)
            try:
                return seat[0].call(function, *arguments, self._settings)
            except _Died as error:
                death = error
                self._dismiss(seat)
        return death

    def _hire(self, seat: list[_Worker]) -> None:
        with self._lock:
            if self._stopped:
                raise _Died("the run was stopped")
            if not seat:
                seat.append(_Worker(self._threads, self._log))
                self._alive.add(seat[0])

    def _dismiss(self, seat: list[_Worker]) -> None:
        while seat:
            with self._lock:
                self._alive.remove(seat[0])
            seat.pop().close()
