"""A process reward model. A step's label is the share of the tries from it that succeeded."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import torch
from torch import Tensor

from .. import caret, gate
from ..caret import Json
from ..data.corpus import Visibility
from ..errors import TrainingError
from ..learner import Learner, start_torch
from ..models.language import LanguageModel
from ..models.marking import Marker
from ..models.packing import in_passes
from ..options import Reward
from ..progress import say
from ..rollouts.episode import Episode, Order
from ..rollouts.fleet import open_fleet, read_tasks
from ..run import Run

MOST_BRANCHES = 6  # Steps of one episode that are played on from.


@dataclass(frozen=True)
class Step:
    tokens: list[int]
    success: float


def conversation_after(episode: Episode, index: int) -> list[Json] | None:
    """None for a summary, and for the step before one, whose results are not seen as they were."""
    turn, following = episode.turns[index], episode.turns[index + 1 : index + 2]
    if not turn.tools or (following and not following[0].tools):
        return None
    return following[0].messages if following else [*turn.messages, turn.action]


def label_steps(run: Run, options: Reward, policy: str) -> list[Json]:
    """For each task: `is_held_out`, `paths`, and `steps`, which have `messages` and `success`."""
    training, held_out = read_tasks(run, options)
    gate.need_both_splits("tasks", len(training), len(held_out), "'caret gym make' makes more.")
    splits = {task["id"]: task["split"] for task in training[: options.episodes] + held_out}
    chance = random.Random(options.seed)
    with open_fleet(run, options, policy) as fleet:
        orders = [Order(task, task, chance.getrandbits(40)) for task in splits]
        roots = sorted(fleet.play_all(orders), key=lambda each: each.order.task)
        orders = []
        for root in roots:
            inner = range(len(root.turns) - 1)
            for index in chance.sample(inner, min(len(inner), MOST_BRANCHES)):
                opening = [turn.action for turn in root.turns[: index + 1]]
                seeds = [chance.getrandbits(40) for _ in range(options.tries)]
                orders += [
                    Order(root.order.task, root.order.task, seed, opening=opening) for seed in seeds
                ]
        branches = sorted(fleet.play_all(orders), key=lambda each: each.order.seed)

    # Every episode is a try from each of its steps. Those with the same messages are one step.
    tries: dict[str, dict[str, tuple[list[Json], list[bool]]]] = defaultdict(dict)
    paths = {task["id"]: set(task["paths"]) for task in training + held_out}
    for episode in roots + branches:
        paths[episode.order.task].update(episode.paths)
        for index in range(len(episode.turns)):
            if messages := conversation_after(episode, index):
                _, outcomes = tries[episode.order.task].setdefault(str(messages), (messages, []))
                outcomes.append(episode.result["solved"])
    return [
        {
            "is_held_out": splits[task] != "train",
            "paths": sorted(paths[task]),
            "steps": [
                {"messages": messages, "success": fmean(outcomes)}
                for messages, outcomes in steps.values()
            ],
        }
        for task, steps in tries.items()
    ]


def encode_steps(model: LanguageModel, tasks: Sequence[Json]) -> list[list[Step]]:
    asked = [
        {"kind": "steps", "messages": step["messages"]} for task in tasks for step in task["steps"]
    ]
    encoded = iter(caret.encode(model.folder, asked, ["--context", str(model.context)]))
    return [
        [Step(next(encoded)["steps"][-1], step["success"]) for step in task["steps"]]
        for task in tasks
    ]


def odds_in_passes(
    marker: Marker, steps: list[Step], most_tokens: int
) -> Iterator[tuple[list[Step], Tensor]]:
    for some in in_passes(steps, lambda step: [step.tokens], most_tokens):
        yield (
            some,
            torch.stack([marks[-1] for marks in marker.marks([step.tokens for step in some])]),
        )


def value_losses(marker: Marker, most_tokens: int, tasks: list[list[Step]]) -> Iterator[Tensor]:
    steps = [step for task in tasks for step in task]
    for some, odds in odds_in_passes(marker, steps, most_tokens):
        labels = odds.new_tensor([step.success for step in some])
        loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, labels, reduction="sum")
        yield loss / len(steps)


def measure(
    marker: Marker, options: Reward, tasks: Sequence[Json], usual: float
) -> gate.Measurement:
    """By the squared error. A model that is not trained for it always says `usual`."""
    scores, good, bad = [], list[float](), list[float]()
    for steps in encode_steps(marker.model, tasks):
        guesses = [(step, usual) for step in steps]
        if marker.is_trained:
            with torch.no_grad():
                passes = odds_in_passes(marker, steps, options.pass_tokens)
                guesses = [
                    each
                    for some, odds in passes
                    for each in zip(some, odds.sigmoid().tolist(), strict=True)
                ]
        scores.append(-fmean((guess - step.success) ** 2 for step, guess in guesses))
        for step, guess in guesses:
            (good if step.success >= 0.5 else bad).append(guess)
    ranking = gate.by_ranking(good, bad).figures if good and bad else {}
    return gate.Measurement(scores, {"squared_error": -fmean(scores), **ranking})


def train(options: Reward, run: Run) -> gate.Result:
    base = run.base(options.model)
    tasks = run.kept("steps", partial(label_steps, run, options, options.policy or options.model))
    hides = Visibility(run.root).hides
    tasks = [task for task in tasks if not any(map(hides, task["paths"]))]
    training, held_out = (
        [task for task in tasks if task["is_held_out"] == each] for each in (False, True)
    )
    gate.need_both_splits(
        "episodes", len(training), len(held_out), "'caret gym make' makes more tasks."
    )
    labels = [step["success"] for task in training for step in task["steps"]]
    if min(labels) == max(labels):
        fate = "succeeded" if labels[0] else "failed"
        raise TrainingError(
            f"every try {fate}, so no step is better than another. Give another --policy"
        )
    say(f"Training on {len(labels)} steps of {len(training)} tasks.")
    device = start_torch(run, options.device)
    marker = Marker(LanguageModel(base, options, device), "reward")
    encoded = encode_steps(marker.model, training)
    learner = Learner(run, marker.start_training())
    learner.fit_examples(encoded, options.batch, partial(value_losses, marker, options.pass_tokens))
    made = learner.new_model_folder(marker.save)
    del marker, learner
    return gate.decide(
        run,
        options.name or "reward",
        base,
        made,
        lambda folder: measure(
            Marker(LanguageModel(folder, options, device), "reward"),
            options,
            held_out,
            fmean(labels),
        ),
        "To use it: caret agent --best-of 4 --rank-with {}",
    )
