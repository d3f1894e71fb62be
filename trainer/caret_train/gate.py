"""A new model takes the old one's place only if it wins on held-out data."""

import bisect
import math
import secrets
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .errors import TrainingError
from .progress import say
from .run import Run, training_folder


@dataclass(frozen=True)
class Measurement:
    scores: Sequence[float | None]  # Of each example: higher is better, and None is unknown.
    figures: dict[str, float]  # For people.
    positives: int = 0  # In a ranking, so many come first, and each kind adds its own error.


@dataclass(frozen=True)
class Result:
    run: str
    won: bool
    path: str  # Of what was made. If it won, that goes on naming the best so far.
    before: dict[str, float] = field(default_factory=dict)
    after: dict[str, float] = field(default_factory=dict)
    use: str = ""  # For people.

    def comparison(self) -> str:
        return ", ".join(
            f"{name.replace('_', ' ')} {self.before[name]:.4g} -> {value:.4g}"
            for name, value in self.after.items()
            if name in self.before
        )

    def describe(self) -> str:
        if self.won:
            return f"On held-out data: {self.comparison()}.\nIt won: {self.path}\n{self.use}"
        return (
            f"On held-out data: {self.comparison()}.\nThat is no clear win, so nothing was "
            f"replaced. It is in {self.path}"
        )


def wins(old: Measurement, new: Measurement) -> bool:
    """Example by example, and by so much that chance would do it one time in twenty."""
    pairs = zip(old.scores, new.scores, strict=True)
    gains = [after - before for before, after in pairs if before is not None and after is not None]
    kinds = [gains[: new.positives], gains[new.positives :]] if new.positives else [gains]
    if min(map(len, kinds)) < 2 or not all(map(math.isfinite, gains)):
        return False
    error = math.sqrt(sum(statistics.variance(kind) / len(kind) for kind in kinds))
    return statistics.fmean(gains) > statistics.NormalDist().inv_cdf(0.95) * error


def by_ranking(positives: Sequence[float], negatives: Sequence[float]) -> Measurement:
    """The area under the ROC curve, as the share of the other kind that each example beats."""

    def share_below(value: float, others: list[float]) -> float:
        below = bisect.bisect_left(others, value) + bisect.bisect_right(others, value)
        return below / (2 * len(others))

    high, low = sorted(positives), sorted(negatives)
    of_positives = [share_below(value, low) for value in positives]
    of_negatives = [1 - share_below(value, high) for value in negatives]
    figures = {"auc": statistics.fmean(of_positives)}
    return Measurement(of_positives + of_negatives, figures, len(positives))


def need_both_splits(what: str, training: int, held_out: int, advice: str) -> None:
    if not training or held_out < 2:
        raise TrainingError(
            f"there are too few {what}: {training} to train on, and {held_out} held out. {advice}"
        )


def decide(
    run: Run, name: str, base: Path, made: Path, measure: Callable[[Path], Measurement], use: str
) -> Result:
    """`made` must beat the model of that name, or `base` if there is none. `use` has a {}."""
    place = training_folder() / "models" / name
    rival = place.resolve() if place.is_dir() else base
    say(f"Measuring {'the model in use' if place.is_dir() else 'the model that it began as'}.")
    old = measure(rival)
    say("Measuring the new model.")
    new = measure(made)
    if not wins(old, new):
        return Result(run.id, False, str(made), old.figures, new.figures)
    place.parent.mkdir(exist_ok=True)
    link = place.with_name(f".{secrets.token_hex(4)}")
    link.symlink_to(".." / made.relative_to(training_folder()))
    link.replace(place)
    return Result(run.id, True, str(place), old.figures, new.figures, use.format(place))
