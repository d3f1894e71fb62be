"""Preference training. An answer's reward is how much likelier it is than it was at the start.

A pair's loss is logistic in the difference of its two rewards (DPO). The user accepts or rejects
one suggestion at a time, so such an answer is compared with no change at all, and the rarer
verdict weighs more.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import torch
from torch import Tensor

from .. import gate
from ..data.corpus import split
from ..data.examples import Example, to_samples
from ..data.preferences import Preference, from_judge, from_log
from ..errors import TrainingError
from ..learner import Learner, start_torch
from ..models.language import LanguageModel, Sample
from ..models.packing import in_passes
from ..options import Prefer
from ..progress import say
from ..run import Run


@dataclass(frozen=True)
class Verdict:
    samples: list[Sample]
    signs: tuple[int, ...]  # 1 for a liked answer, and -1 for a disliked one.


def encode_verdicts(
    model: LanguageModel, preferences: Sequence[Preference]
) -> list[Verdict | None]:
    signed = [
        {sign: text for sign, text in ((1, each.liked), (-1, each.disliked)) if text is not None}
        for each in preferences
    ]
    examples = [
        Example(each.is_held_out, each.gap | {"answer": text})
        for each, answers in zip(preferences, signed, strict=True)
        for text in answers.values()
    ]
    samples = iter(to_samples(model.folder, examples, model.context))
    verdicts: list[Verdict | None] = []
    for answers in signed:
        own = [sample for _ in answers if (sample := next(samples))]
        verdicts.append(Verdict(own, tuple(answers)) if len(own) == len(answers) else None)
    return verdicts


def margin(verdict: Verdict, scores: Iterator[tuple[Tensor, Tensor]]) -> Tensor:
    return torch.stack([sign * next(scores)[0].sum() for sign in verdict.signs]).sum()


def preference_losses(
    model: LanguageModel,
    options: Prefer,
    weights: dict[tuple[int, ...], float],
    batch: list[tuple[Verdict, float]],
) -> Iterator[Tensor]:
    """Each verdict comes with its margin at the start."""
    for some in in_passes(
        batch, lambda each: [one.inputs for one in each[0].samples], options.pass_tokens
    ):
        scores = iter(model.score([sample for verdict, _ in some for sample in verdict.samples]))
        terms = [
            weights[verdict.signs]
            * torch.nn.functional.softplus(options.beta * (start - margin(verdict, scores)))
            for verdict, start in some
        ]
        yield torch.stack(terms).sum() / len(batch)


def measure(model: LanguageModel, preferences: Sequence[Preference]) -> gate.Measurement:
    """By the mean log-probability of an answer's tokens, which needs no model to compare with."""
    liked, disliked = list[float](), list[float]()
    for preference, verdict in zip(preferences, encode_verdicts(model, preferences), strict=True):
        scores = model.score_all(verdict.samples) if verdict else []
        means = iter(float(logprobs.mean()) for logprobs, _ in scores)
        for text, values in ((preference.liked, liked), (preference.disliked, disliked)):
            values += [] if text is None else [next(means, -100.0)]
    if preferences[0].liked is None or preferences[0].disliked is None:
        return gate.by_ranking(liked, disliked)
    agreed = [float(one > other) for one, other in zip(liked, disliked, strict=True)]
    return gate.Measurement(agreed, {"agrees_with_model-labelled_pairs": fmean(agreed)})


def train(options: Prefer, run: Run) -> gate.Result:
    base = run.base(options.model, "tab")
    preferences = from_judge(run, options, base) if options.judge else from_log()
    training, held_out = split(preferences, options)
    advice = (
        "Try more --pairs, or a better judge."
        if options.judge
        else "Use Tab for longer, or give --judge."
    )
    gate.need_both_splits("verdicts", len(training), len(held_out), advice)
    for some in (training, held_out):
        if all(each.liked is None for each in some) or all(each.disliked is None for each in some):
            raise TrainingError(f"it takes both accepts and rejects, old and recent. {advice}")
    device = start_torch(run, options.device)
    model = LanguageModel(base, options, device)
    verdicts = [each for each in encode_verdicts(model, training) if each]
    verdicts = verdicts[: max(1, options.steps * options.batch)]
    gate.need_both_splits("verdicts that fit the model", len(verdicts), len(held_out), advice)
    say(f"Scoring {len(verdicts)} verdicts with the model as it is.")
    scores = iter(model.score_all([sample for each in verdicts for sample in each.samples]))
    examples = [(each, float(margin(each, scores))) for each in verdicts]
    counts = Counter(each.signs for each in verdicts)
    weights = {signs: len(verdicts) / (len(counts) * count) for signs, count in counts.items()}

    learner = Learner(run, model.start_training())
    learner.fit_examples(
        examples, options.batch, partial(preference_losses, model, options, weights)
    )
    made = learner.new_model_folder(model.save)
    del model, learner
    return gate.decide(
        run,
        options.name or "preferred",
        base,
        made,
        lambda folder: measure(LanguageModel(folder, options, device), held_out),
        'To use it, set tab = "{}" under [models] in config.toml',
    )
