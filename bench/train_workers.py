"""How busy the pool keeps Ray's workers, beside lock-step batches, when durations have a long tail.

The rollouts only sleep, for log-normal times with a median of 0.1 s. Busy is the time slept over
the workers' time. Run it with the Python of scripts/trainer.sh.
"""

import random
import time
from concurrent.futures import Future, wait
from contextlib import closing
from typing import Any

from caret_train import Rl
from caret_train.rollouts.cluster import connected, keep_ray_local

WORKERS, STEPS, SIGMA = 16, 30, 1.0


def main() -> None:
    keep_ray_local()
    import ray
    from caret_train.rollouts.episode import Episode, Order, Turn
    from caret_train.rollouts.groups import Groups
    from caret_train.rollouts.pool import Pool

    class Sleeper:
        def rest(self) -> None:
            pass

        def play(self, order: Order, version: int) -> Episode:
            began = time.time()
            time.sleep(0.1 * random.Random(order.seed).lognormvariate(0, SIGMA))
            result = {"reward": order.seed % 1000, "span": (began, time.time())}
            return Episode(order, [Turn({}, version=version)], {"result": result})

    class Player:
        def __init__(self, pool: Pool[Episode]) -> None:
            self.pool, self.version, self.futures = pool, 0, list[Future[Episode]]()

        def play(self, order: Order) -> Future[Episode]:
            self.futures.append(
                self.pool.submit(lambda each: each.play.remote(order, self.version))
            )
            return self.futures[-1]

    with connected(""):
        actor_class: Any = ray.remote(Sleeper)
        workers = [actor_class.options(num_cpus=0).remote() for _ in range(WORKERS)]
        ray.get([each.play.remote(Order("", ""), 0) for each in workers])
        for name, staleness in [("lock-step batches", 0), ("the default", Rl().staleness)]:
            with closing(Pool[Episode](workers)) as pool:
                player = Player(pool)
                groups = Groups(player, ["task"], Rl(staleness=staleness), 0)
                began, stale, taken = time.time(), 0, 0
                for player.version in range(STEPS):
                    counts = groups.take(player.version).counts
                    stale, taken = stale + counts["stale_groups"], taken + counts["taken"]
                ended = time.time()
                spans = [future.result().result["span"] for future in player.futures]
            slept = sum(max(0, min(end, ended) - begin) for begin, end in spans)
            print(
                f"{name}: busy {slept / WORKERS / (ended - began):.0%}, {STEPS} steps in "
                f"{ended - began:.1f} s, {stale} of {taken} groups too stale"
            )
        with closing(Pool[Episode](workers)) as pool:
            began = time.time()
            wait([pool.submit(lambda each: each.rest.remote()) for _ in range(3000)])
            print(f"empty orders a second: {3000 / (time.time() - began):.0f}")


if __name__ == "__main__":
    main()
