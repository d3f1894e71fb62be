"""The actors of a run: samplers, environments and workers. Ray starts each again if it dies."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import ray

from .. import caret
from ..caret import Json
from ..errors import TrainingError
from ..options import RolloutOptions
from ..progress import say
from ..run import Run
from .cluster import connected
from .environments import MOST_OPEN, Environments
from .episode import Episode, Order, Post, Worker
from .pool import Pool
from .sampler import Sampler, Weights

NAMESPACE = "caret-train"
PASSED_ON = ("CARET_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HF_HOME")
PLACING_SECONDS = 600


def read_tasks(run: Run, options: RolloutOptions) -> tuple[list[Json], list[Json]]:
    """Those to train on, and those held out."""
    source = [] if options.tasks == "all" else ["--from", options.tasks]
    tasks = caret.objects("gym", "list", "--json", *source, folder=run.root)
    tasks.sort(key=lambda task: task["id"])
    held_out = [task for task in tasks if task["split"] != "train"]
    return [task for task in tasks if task["split"] == "train"], held_out[: options.held_out]


class Fleet:
    def __init__(self, run: Run, options: RolloutOptions) -> None:
        self._run = run
        self._options = options
        self._weights = Weights(0)
        self._actors: list[Any] = []
        self._samplers: list[Any] = []
        self._servers: list[Any] = []
        self.pool = Pool[Episode]([])

    def start(self, model: str) -> None:
        """With no model, episodes can only be replayed."""
        options = self._options
        if options.workers > MOST_OPEN * options.environments:
            raise TrainingError(f"each of --environments serves {MOST_OPEN} workers at most")
        gpus = int(options.sampler_device == "cuda")
        if gpus * options.samplers > ray.cluster_resources().get("GPU", 0) and not options.ray:
            raise TrainingError(f"{options.samplers} samplers need as many GPUs")
        sampling = [
            "--quant",
            options.quant,
            "--kv",
            options.kv,
            "--device",
            options.sampler_device,
        ]
        sampling += [
            "--threads",
            str(options.sampler_threads),
            "--kv-budget",
            str(options.kv_budget),
        ]
        playing = ["--context", str(options.context), "--max-turns", str(options.max_turns)]
        playing += ["--tools", options.tools] if options.tools else []
        threads = {"max_concurrency": options.workers + 4}
        self._samplers = [
            self._actor(
                Sampler, number, model, sampling, num_gpus=gpus, max_task_retries=-1, **threads
            )
            for number in range(options.samplers if model else 0)
        ]
        gyms = [
            self._actor(Environments, number, self._run.root, playing, **threads)
            for number in range(options.environments)
        ]
        self._servers = [*self._samplers, *gyms]
        workers = []
        for number in range(options.workers):
            sampler = self._samplers[number % options.samplers] if model else None
            post = Post(str(number), sampler, gyms[number % len(gyms)], options.max_tokens)
            workers.append(partial(self._actor(Worker, number).play.remote, post))
        self.pool.close()
        self.pool = Pool(workers)
        loading = [sampler.load.remote(self._weights) for sampler in self._samplers]
        try:
            ray.get([*loading, *(gym.start.remote() for gym in gyms)], timeout=PLACING_SECONDS)
        except ray.exceptions.RayTaskError as error:
            raise TrainingError(str(error.cause)) from error
        except ray.exceptions.RayError as error:
            raise TrainingError(f"the servers did not start on the cluster: {error}") from error

    def publish(self, files: dict[str, bytes]) -> int:
        """Later answers are by these weights, or by the first if there are no files."""
        fetch = partial(ray.get, ray.put(files))
        self._weights = Weights(self._weights.version + 1, fetch)
        for sampler in self._samplers:
            sampler.load.remote(self._weights)
        return self._weights.version

    def play(self, order: Order) -> Future[Episode]:
        return self.pool.submit(lambda play: play(order, self._weights))

    def play_all(self, orders: Sequence[Order]) -> Iterator[Episode]:
        """As they end, less those that could not be played. Throws if that is all of them."""
        futures = [self.play(order) for order in orders]
        for count, future in enumerate(as_completed(futures), 1):
            self._run.status.show(f"Played {count} of {len(orders)} episodes")
            if not future.exception():
                yield future.result()
        if errors := [error for each in futures if (error := each.exception())]:
            if len(errors) == len(orders):
                raise TrainingError(f"no episode could be played: {errors[0]}")
            say(f"{len(errors)} of {len(orders)} episodes could not be played: {errors[0]}")

    def close(self) -> None:
        self.pool.close()
        with suppress(ray.exceptions.RayError):
            ray.get([server.close.remote() for server in self._servers], timeout=10)
        for actor in self._actors:
            ray.kill(actor)

    def _actor(self, kind: type, number: int, *given: Any, **settings: Any) -> Any:
        variables = {name: os.environ[name] for name in PASSED_ON if os.environ.get(name)}
        variables["CARET_BINARY"] = str(caret.binary())
        actor_class: Any = ray.remote(kind)
        actor = actor_class.options(
            name=f"{self._run.id}/{kind.__name__.lower()}-{number}",
            namespace=NAMESPACE,
            num_cpus=0,
            max_restarts=-1,
            scheduling_strategy="SPREAD",
            runtime_env={"env_vars": variables},
            **settings,
        ).remote(*given)
        self._actors.append(actor)
        return actor


@contextmanager
def open_fleet(run: Run, options: RolloutOptions, model: str) -> Iterator[Fleet]:
    say("Starting the servers and the workers.")
    with connected(options.ray):
        fleet = Fleet(run, options)
        try:
            fleet.start(model)
            yield fleet
        finally:
            fleet.close()
