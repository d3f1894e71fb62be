"""Group-relative policy gradients, on the tokens that the model itself wrote."""

import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

import torch
from torch import Tensor

from .. import gate
from ..caret import Json
from ..data.corpus import Visibility
from ..errors import TrainingError
from ..learner import Learner, start_torch
from ..models.language import LanguageModel, Sample, files_of
from ..options import Rl
from ..progress import say
from ..rollouts.episode import Episode, Order, Turn
from ..rollouts.fleet import Fleet, open_fleet, read_tasks
from ..rollouts.groups import Batch, Groups, reward_of
from ..run import Run
from ..storage import append_lines

MOST_RATIO = 2.0  # A token's importance ratio is cut here.
MOST_IDLE_STEPS = 20
IDLE_CAUSES = {
    "equal_groups": "every group had equal rewards. If none was solved, start from a model that "
    "solves some, which 'caret-train adapt --from teacher' makes; if all, make harder tasks",
    "stale_groups": "every group was too old when it ended. Raise --staleness",
    "groups_that_read_hidden_files": "every group read a file that is ignored or private",
}
HABITS = ("solved", "turns", "completion_tokens", "parallel_turns", "blind_edits", "needless_edits")


def advantages(
    groups: Sequence[list[Episode]], shuffler: random.Random | None
) -> list[tuple[Turn, float]]:
    """Each turn gets its episode's reward, less the group's mean.

    Dividing by their spread too would blow up the small differences where all succeed.
    """
    credited = []
    for group in groups:
        rewards = [reward_of(episode) for episode in group]
        if shuffler:
            shuffler.shuffle(rewards)
        for episode, reward in zip(group, rewards, strict=True):
            credited += [(turn, reward - fmean(rewards)) for turn in episode.turns if turn.answer]
    return credited


def policy_losses(
    model: LanguageModel, credited: Sequence[tuple[Turn, float]], gaps: dict[int, list[float]]
) -> Iterator[Tensor]:
    """`gaps` gets each token's distance from the sampler's log-probability, by its version."""
    samples = [Sample(turn.prompt, turn.answer, turn.experts) for turn, _ in credited]
    credit_of = dict(zip(map(id, samples), credited, strict=True))
    # Turns share a pass only if the same routing holds for the tokens that they share.
    alike = defaultdict(list)
    for sample, (turn, _) in zip(samples, credited, strict=True):
        alike[turn.version if turn.experts else 0].append(sample)
    for some in (each for like in alike.values() for each in model.passes(like)):
        terms = []
        for sample, (logprobs, _) in zip(some, model.score(some), strict=True):
            turn, advantage = credit_of[id(sample)]
            change = logprobs.detach() - logprobs.new_tensor(turn.logprobs)
            gaps[turn.version] += change.abs().tolist()
            terms.append(-advantage * (change.exp().clamp(max=MOST_RATIO) * logprobs).sum())
        yield torch.stack(terms).sum() / len(samples)


def mean_results(episodes: Sequence[Episode]) -> dict[str, float]:
    names = ("reward", *HABITS) if episodes else ()
    return {name: fmean(episode.result[name] for episode in episodes) for name in names}


class Training:
    def __init__(
        self, run: Run, options: Rl, model: LanguageModel, fleet: Fleet, tasks: list[str]
    ) -> None:
        self._run, self._options, self._model, self._fleet = run, options, model, fleet
        self.learner = Learner(run, model.start_training())
        self._version = fleet.publish(model.weight_files())
        self._groups = Groups(fleet, tasks, options, self.learner.step)
        self._idle_steps = 0

    def fit(self) -> None:
        self.learner.fit(self._take_step)
        self._groups.close()

    def _take_step(self) -> dict[str, float]:
        pool = self._fleet.pool
        began, busy, retries = time.monotonic(), pool.busy_seconds(), pool.retries
        batch = self._groups.take(self._version)
        hides = Visibility(self._run.root).hides
        groups = [
            group
            for group in batch.groups
            if not any(hides(path) for each in group for path in each.paths)
        ]
        batch.counts["groups_that_read_hidden_files"] = len(batch.groups) - len(groups)
        self._check_signal(groups, batch)
        chance = random.Random(f"{self._options.seed} {self.learner.step}")
        credited = advantages(groups, chance if self._options.shuffle_rewards else None)
        gaps: dict[int, list[float]] = defaultdict(list)
        figures = mean_results(batch.episodes)
        figures |= self.learner.update(policy_losses(self._model, credited, gaps))
        self._record(batch)
        if credited:
            figures["staleness"] = fmean(self._version - turn.version for turn, _ in credited)
            figures["gap"] = fmean(gap for some in gaps.values() for gap in some)
            if self._version in gaps:
                figures["fresh_gap"] = fmean(gaps[self._version])
            self._version = self._fleet.publish(self._model.weight_files())
        figures |= {name: batch.counts[name] for name in (*IDLE_CAUSES, "lost_episodes")}
        figures["retries"] = pool.retries - retries
        figures["workers_busy"] = (pool.busy_seconds() - busy) / (time.monotonic() - began)
        return figures

    def _check_signal(self, groups: list[list[Episode]], batch: Batch) -> None:
        self._idle_steps = 0 if groups else self._idle_steps + 1
        if self._idle_steps == 1:
            say("A step had no group to learn from, so it changed nothing.")
        if self._idle_steps < MOST_IDLE_STEPS:
            return
        cause = max(IDLE_CAUSES, key=batch.counts.__getitem__)
        problem = f"for {MOST_IDLE_STEPS} steps, {IDLE_CAUSES[cause]}"
        if self.learner.step < MOST_IDLE_STEPS:
            raise TrainingError(problem)
        say(f"Training ends early: {problem}.")
        self.learner.end_early()

    def _record(self, batch: Batch) -> None:
        records = [
            {"step": self.learner.step, "id": each.order.id, "task": each.order.task}
            | {"versions": [turn.version for turn in each.turns], **each.result}
            for each in batch.episodes
        ]
        append_lines(self._run.folder / "episodes.jsonl", records)


def measure(fleet: Fleet, tasks: list[Json], files: dict[str, bytes]) -> gate.Measurement:
    """One try at each task, always with the likeliest token. One that cannot be played fails."""
    fleet.publish(files)
    episodes = fleet.play_all([Order(task["id"], task["id"], temperature=0) for task in tasks])
    earned = {each.order.task: reward_of(each) for each in episodes}
    rewards = [earned.get(task["id"], 0.0) for task in tasks]
    solved = fmean(reward > 0 for reward in rewards)
    return gate.Measurement(rewards, {"solved": solved, "reward": fmean(rewards)})


def train(options: Rl, run: Run) -> gate.Result:
    training, held_out = read_tasks(run, options)
    gate.need_both_splits("tasks", len(training), len(held_out), "'caret gym make' makes more.")
    base = run.base(options.model)
    model = LanguageModel(base, options, start_torch(run, options.device))
    if model.routing.active and options.sampler_device == "cuda":
        say("A sampler on a GPU does not report its routing, so the trainer takes its own.")
    with open_fleet(run, options, options.model if options.ray else str(base)) as fleet:
        work = Training(run, options, model, fleet, [task["id"] for task in training])
        work.fit()
        return gate.decide(
            run,
            options.name or ("control" if options.shuffle_rewards else "agent"),
            base,
            work.learner.new_model_folder(model.save),
            lambda folder: measure(fleet, held_out, {} if folder == base else files_of(folder)),
            "To use it: caret agent --model {}",
        )
