"""Keeps groups of episodes under way, so that workers go on while the trainer takes its step."""

import queue
import random
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from ..errors import TrainingError
from ..options import Rl
from ..progress import say
from .episode import Episode, Order

LEAST_SPREAD = 1e-3  # Of a group's rewards. Ten tokens are worth that much.
SILENT_SECONDS = 600
MOST_TAKEN = 4  # Times a step's groups, in search of those that teach something.


class Player(Protocol):
    def play(self, order: Order) -> Future[Episode]: ...


@dataclass(frozen=True)
class Batch:
    groups: list[list[Episode]]  # Whose rewards differ.
    episodes: list[Episode]  # With those of the other groups that were in time.
    counts: Counter[str]


def reward_of(episode: Episode) -> float:
    return float(episode.result["reward"])


class Groups:
    def __init__(self, player: Player, tasks: Sequence[str], options: Rl, first_step: int) -> None:
        self._player = player
        self._options = options
        self._tasks = tasks
        self._unplayed: list[str] = []
        self._first_step = first_step
        self._chance = random.Random(f"{options.seed} {first_step}")
        self._ordered = 0
        # By its number, each group with the version at its start.
        self._under_way: dict[int, tuple[int, list[Future[Episode]]]] = {}
        self._ends: queue.SimpleQueue[int] = queue.SimpleQueue()  # A group for each episode.
        self._ended = Counter[int]()

    def take(self, version: int) -> Batch:
        """The first groups to end. The samplers have been sent `version`."""
        options = self._options
        batch = Batch([], [], Counter())
        error = None
        while (
            len(batch.groups) < options.batch and batch.counts["taken"] < MOST_TAKEN * options.batch
        ):
            self._top_up(version, options.batch - len(batch.groups))
            futures = self._next_to_end()
            batch.counts["taken"] += 1
            group = [each.result() for each in futures if not each.exception()]
            error = next((each.exception() for each in futures if each.exception()), error)
            batch.counts["lost_episodes"] += len(futures) - len(group)
            if not group:
                continue
            if (
                min(turn.version for each in group for turn in each.turns)
                < version - options.staleness
            ):
                batch.counts["stale_groups"] += 1
                continue
            batch.episodes.extend(group)
            if max(map(reward_of, group)) - min(map(reward_of, group)) < LEAST_SPREAD:
                batch.counts["equal_groups"] += 1
            else:
                batch.groups.append(group)
        if error and not batch.episodes and not batch.counts["stale_groups"]:
            raise TrainingError(f"no episode could be played: {error}")
        return batch

    def close(self) -> None:
        for future in (each for _, futures in self._under_way.values() for each in futures):
            future.cancel()

    def _top_up(self, version: int, wanted: int) -> None:
        """With as many more as later steps can use. One that is too old by now takes no place."""
        options = self._options
        fresh = sum(began >= version - options.staleness for began, _ in self._under_way.values())
        for _ in range(wanted + options.staleness * options.batch - fresh):
            self._unplayed = self._unplayed or self._chance.sample(self._tasks, len(self._tasks))
            task = self._unplayed.pop()
            self._ordered += 1
            name = f"{self._first_step}.{self._ordered}"
            orders = [
                Order(f"{name}.{each}", task, self._chance.getrandbits(40), wants_tokens=True)
                for each in range(options.group)
            ]
            futures = [self._player.play(order) for order in orders]
            self._under_way[self._ordered] = version, futures
            for future in futures:
                future.add_done_callback(partial(self._note_end, self._ordered))

    def _note_end(self, group: int, _: Future[Episode]) -> None:
        self._ends.put(group)

    def _next_to_end(self) -> list[Future[Episode]]:
        while True:
            try:
                group = self._ends.get(timeout=SILENT_SECONDS)
            except queue.Empty:
                say(f"No episode has ended for {SILENT_SECONDS} s. Has the cluster lost a node?")
                continue
            self._ended[group] += 1
            if self._ended[group] == self._options.group:
                del self._ended[group]
                return self._under_way.pop(group)[1]
