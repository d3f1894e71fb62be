"""Hands each order to the first worker that is free, so a slow one holds up nothing.

An order has one future, and is with one worker at a time. If that fails, the whole order goes
back to the queue and what was done of it is dropped. So none counts twice.
"""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from ..errors import TrainingError
from .server import Refusal

T = TypeVar("T")
MOST_ATTEMPTS = 8
FIRST_REST_SECONDS, LONGEST_REST_SECONDS = 0.25, 10


@dataclass
class _Job(Generic[T]):
    start: Callable[[Any], Any]  # From a worker to a Ray reference.
    future: Future[T]
    attempts: int = 0


class Pool(Generic[T]):
    def __init__(self, workers: Sequence[Any]) -> None:
        self.retries = 0
        self._workers = workers
        self._idle = deque(range(len(workers)))
        self._failures = [0] * len(workers)  # In a row.
        self._waiting: deque[_Job[T]] = deque()
        self._clock = (time.monotonic(), 0.0, 0)  # When, the busy seconds by then, how many are.
        # Ray's own threads must not call Ray, so they post their news to a thread of ours.
        self._news: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def submit(self, start: Callable[[Any], Any]) -> Future[T]:
        """It can be cancelled until a worker has it."""
        job = _Job(start, Future[T]())
        self._news.put(partial(self._waiting.append, job))
        return job.future

    def busy_seconds(self) -> float:
        """Of the mean worker, so far."""
        then, seconds, busy = self._clock
        return (seconds + busy * (time.monotonic() - then)) / len(self._workers)

    def close(self) -> None:
        self._news.put(None)
        self._thread.join()

    def _serve(self) -> None:
        while news := self._news.get():
            news()
            while self._idle and self._waiting:
                job = self._waiting.popleft()
                if job.attempts or job.future.set_running_or_notify_cancel():
                    self._hand_out(job, self._idle.popleft())

    def _count_busy(self, change: int) -> None:
        then, seconds, busy = self._clock
        now = time.monotonic()
        self._clock = (now, seconds + busy * (now - then), busy + change)

    def _hand_out(self, job: _Job[T], worker: int) -> None:
        job.attempts += 1
        self._count_busy(1)
        try:
            done = job.start(self._workers[worker]).future()
        except Exception as error:
            done = Future()
            done.set_exception(error)
        done.add_done_callback(lambda _: self._news.put(partial(self._take_in, job, worker, done)))

    def _take_in(self, job: _Job[T], worker: int, done: Future[T]) -> None:
        self._count_busy(-1)
        error = done.exception()
        while cause := getattr(error, "cause", None):  # Ray wraps it at each actor.
            error = cause
        if error is None or isinstance(error, Refusal):
            self._failures[worker] = 0
            self._idle.append(worker)
            job.future.set_exception(error) if error else job.future.set_result(done.result())
            return
        # It rests, so that one whose node has gone does not use up every order's attempts.
        rest = min(FIRST_REST_SECONDS * 2 ** min(self._failures[worker], 10), LONGEST_REST_SECONDS)
        self._failures[worker] += 1
        timer = threading.Timer(rest, self._news.put, [partial(self._idle.append, worker)])
        timer.daemon = True
        timer.start()
        self.retries += 1
        if job.attempts < MOST_ATTEMPTS:
            self._waiting.appendleft(job)
        else:
            job.future.set_exception(TrainingError(f"it failed {job.attempts} times: {error}"))
