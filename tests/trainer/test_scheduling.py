"""The pool and the groups, with stand-ins for the actors."""

from concurrent.futures import Future
from contextlib import closing
from queue import SimpleQueue
from types import SimpleNamespace

import pytest
from caret_train import Rl, TrainingError
from caret_train.rollouts import pool as pools
from caret_train.rollouts.episode import Episode, Turn
from caret_train.rollouts.groups import Groups
from caret_train.rollouts.pool import Pool
from caret_train.rollouts.server import Refusal


class Desk:
    def __init__(self):
        self.handed = SimpleQueue()

    def job(self, name):
        def start(worker):
            future = Future()
            self.handed.put((name, worker, future))
            return SimpleNamespace(future=lambda: future)

        return start

    def next(self):
        return self.handed.get(timeout=30)


def test_a_slow_order_holds_up_no_other():
    desk = Desk()
    with closing(Pool(["a", "b"])) as pool:
        futures = [pool.submit(desk.job(name)) for name in range(6)]
        assert futures.pop().cancel()
        _, slow_worker, slow = desk.next()
        for future in futures[1:]:
            name, worker, quick = desk.next()
            quick.set_result(name)
            assert future.result(30) == name and worker != slow_worker
        assert not futures[0].done()
        slow.set_result("late")
        assert futures[0].result(30) == "late" and desk.handed.empty()


def test_a_failed_order_is_tried_again_so_often_and_a_refused_one_is_not(monkeypatch):
    monkeypatch.setattr(pools, "FIRST_REST_SECONDS", 0)
    desk = Desk()
    with closing(Pool(["a"])) as pool:
        doomed = pool.submit(desk.job("doomed"))
        for _ in range(pools.MOST_ATTEMPTS):
            desk.next()[2].set_exception(ConnectionError("gone"))
        assert "failed 8 times: gone" in str(doomed.exception(30))
        refused = pool.submit(desk.job("refused"))
        desk.next()[2].set_exception(Refusal("too long"))
        assert str(refused.exception(30)) == "too long" and desk.handed.empty()


class Player:
    """Plays each task as its name says."""

    def __init__(self):
        self.version, self.orders = 1, []

    def play(self, order):
        self.orders.append(order)
        future = Future()
        reward = 1 if order.task == "equal" else int(order.id[-1])
        episode = Episode(order, [Turn({}, version=self.version)], {"result": {"reward": reward}})
        if order.task == "broken":
            future.set_exception(Refusal("no such task"))
        elif order.task != "endless":
            future.set_result(episode)
        return future


@pytest.mark.parametrize("staleness", [0, 1, 3])
def test_no_group_is_older_than_the_bound_or_taken_twice(staleness):
    player = Player()
    tasks = ["good", "good", "good", "equal"]
    groups = Groups(player, tasks, Rl(batch=2, group=2, staleness=staleness), 0)
    seen, ages = [], set()
    for player.version in range(1, 30):
        batch = groups.take(player.version)
        assert [{each.order.task for each in group} for group in batch.groups] == [{"good"}] * 2
        assert len(batch.episodes) == 4 + 2 * batch.counts["equal_groups"]
        seen += [each.order.id for each in batch.episodes]
        ages |= {player.version - each.turns[0].version for each in batch.episodes}
    assert max(ages) == staleness and len(set(seen)) == len(seen)
    player.version += 10
    assert groups.take(player.version).counts["stale_groups"] == 2 * staleness


def test_a_group_that_does_not_end_is_passed_by_and_all_lost_is_an_error():
    options = Rl(batch=1, group=2, staleness=2)
    player = Player()
    groups = Groups(player, ["endless", "good", "good", "good"], options, 0)
    for player.version in range(1, 20):
        assert len(groups.take(player.version).groups) == 1
    with pytest.raises(TrainingError, match="no episode could be played: no such task"):
        Groups(Player(), ["broken"], options, 0).take(1)
