"""When Tab is to stay silent: a logistic model of what the user accepts, and a threshold.

The oldest three fifths of the log fit the model, the next fifth sets the threshold, and the newest
is held out. src/tab/policy/silence.cpp reads the result.
"""

import math
from collections.abc import Sequence
from statistics import fmean

import torch

from .. import gate
from ..caret import Json
from ..data.tab_log import Suggestion, read_suggestions, tab_folder
from ..errors import TrainingError
from ..learner import Learner, start_torch
from ..options import TabPolicy
from ..run import Run
from ..storage import read_lines, write_lines

VERSION = 1
FEWEST_ACCEPTS = 10  # In each of the three parts.
PENALTY = 3.0  # On the square of each weight's distance from what the policy says already.
NO_SILENCE: Json = {"version": VERSION, "threshold": 0, "weights": {}}


def odds_of(silence: Json, suggestion: Suggestion) -> float:
    weights = silence["weights"].get(suggestion.shown["source"])
    if weights is None:
        return math.inf
    return float(sum(weights.get(name, 0) * x for name, x in suggestion.inputs().items()))


def fit(run: Run, suggestions: Sequence[Suggestion], old: Json) -> dict[str, dict[str, float]]:
    """Gives the weights, by source and feature. What the `old` ones hide has left the log, so they
    are where it starts."""
    known = {(source, name): x for source, own in old.items() for name, x in own.items()}
    columns = {key: column for column, key in enumerate(known)}
    cells = [
        (row, columns.setdefault((each.shown["source"], name), len(columns)), x)
        for row, each in enumerate(suggestions)
        for name, x in each.inputs().items()
    ]
    rows, places, values = (torch.tensor(part) for part in zip(*cells, strict=True))
    accepted = torch.tensor([float(each.outcome == "accepted") for each in suggestions])
    start = torch.tensor([float(known.get(key, key[1] == "log_odds")) for key in columns])
    weights = start.clone().requires_grad_()
    learner = Learner(run, {"weights": weights})

    def take_step() -> dict[str, float]:
        odds = torch.zeros_like(accepted).index_add(0, rows, weights[places] * values)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, accepted)
        return learner.update([loss + PENALTY * (weights - start).square().sum() / (2 * len(odds))])

    learner.fit(take_step)
    fitted: dict[str, dict[str, float]] = {}
    for (source, name), weight in zip(columns, weights.tolist(), strict=True):
        fitted.setdefault(source, {})[name] = round(weight, 4)
    return fitted


def threshold_for(silence: Json, suggestions: Sequence[Suggestion], keep: float) -> float:
    """It leaves room for later suggestions to differ: two standard errors, and a fifth at least."""
    odds = sorted(odds_of(silence, each) for each in suggestions if each.outcome == "accepted")
    room = max(2 * math.sqrt(keep * (1 - keep) / len(odds)), (1 - keep) / 5)
    lowest = odds[min(len(odds) - 1, int(max(0, 1 - keep - room) * len(odds)))]
    return min(lowest, 100) - 1e-4


def outcomes(
    silence: Json, suggestions: Sequence[Suggestion]
) -> tuple[list[bool], dict[str, float]]:
    """Which are shown, and the figures."""
    shown = [odds_of(silence, each) >= silence["threshold"] for each in suggestions]
    accepts = [
        is_shown
        for is_shown, each in zip(shown, suggestions, strict=True)
        if each.outcome == "accepted"
    ]
    rate = sum(accepts) / max(1, sum(shown))
    return shown, {"accept_rate": rate, "accepts_kept": fmean(accepts), "shown": fmean(shown)}


def silence_in_use() -> Json:
    path = tab_folder() / "silence.json"
    found = next(read_lines(path), NO_SILENCE)
    if found.get("version", VERSION) != VERSION:
        raise TrainingError(f"{path} is from a later release, and is left alone")
    return found if {"threshold", "weights"} <= found.keys() else NO_SILENCE


def train(options: TabPolicy, run: Run) -> gate.Result:
    old = silence_in_use()
    log = read_suggestions()
    fifth = len(log) // 5
    parts = log[: 3 * fifth], log[3 * fifth : 4 * fifth], log[4 * fifth :]
    if min(sum(each.outcome == "accepted" for each in part) for part in parts) < FEWEST_ACCEPTS:
        raise TrainingError(
            f"Tab's log has too few accepts among its {len(log)} suggestions: it takes "
            f"{FEWEST_ACCEPTS} in each fifth. Use Tab for longer"
        )
    training, tuning, held_out = parts
    start_torch(run, "cpu")
    new: Json = {"version": VERSION, "weights": fit(run, training, old["weights"])}
    new["threshold"] = threshold_for(new, tuning, options.keep)
    made = run.folder / "silence.json"
    write_lines(made, [new])

    (old_shown, before), (new_shown, after) = outcomes(old, held_out), outcomes(new, held_out)
    # The sum of these over what is shown is positive just if that beats the old accept rate.
    worth = [(each.outcome == "accepted") - before["accept_rate"] for each in held_out]
    old_scores, new_scores = (
        gate.Measurement([one * other for one, other in zip(worth, shown, strict=True)], {})
        for shown in (old_shown, new_shown)
    )
    if after["accepts_kept"] < options.keep or not gate.wins(old_scores, new_scores):
        return gate.Result(run.id, False, str(made), before, after)
    write_lines(tab_folder() / made.name, [new])
    use = "Tab uses it from its next start. 'caret stats --erase-learned' takes it back."
    return gate.Result(run.id, True, str(tab_folder() / made.name), before, after, use)
