"""A detector of bugs, which learns to mark the tokens where a function was mutated.

A mutant is read only to the end of its changed line. All before that is the sound function, so a
dozen mutants cost little more than it does.
"""

import bisect
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import torch
from torch import Tensor
from torch.nn.functional import softplus

from .. import caret, gate
from ..data.corpus import SourceFile, read_sources, split
from ..learner import Learner, start_torch
from ..models.language import LanguageModel, Sample
from ..models.marking import Marker
from ..models.packing import in_passes, shared_length
from ..options import Bugs
from ..progress import say
from ..run import Run

MOST_BYTES = 2000
MOST_TOKENS = 512  # Caret reads so many at a time.
MOST_MUTANTS = 12


@dataclass(frozen=True)
class Case:
    is_held_out: bool
    sound: str
    starts: list[str]  # Of its mutants.
    mutant: str  # The first of them, whole.


def cases_of(file: SourceFile) -> Iterator[Case]:
    chance = random.Random(file.path)
    for function in file.functions:
        first, last = (
            bisect.bisect_left(file.mutations, (at,)) for at in (function.begin, function.end)
        )
        own = [each for each in file.mutations[first:last] if each[1] <= function.end]
        if not own or function.end - function.begin > MOST_BYTES:
            continue
        starts, mutants = [], []
        for begin, end, text in chance.sample(own, min(len(own), MOST_MUTANTS)):
            head = file.data[function.begin : begin].decode() + text
            tail = file.data[end : function.end].decode() + "\n"
            if not text and not head[head.rfind("\n") + 1 :].strip() and tail.startswith("\n"):
                # A blank line in a lost statement's place would give it away.
                head, tail = head[: head.rfind("\n") + 1], tail[1:]
            starts.append(head + tail[: tail.find("\n") + 1])
            mutants.append(head + tail)
        sound = file.data[function.begin : function.end].decode() + "\n"
        yield Case(file.is_held_out, sound, starts, mutants[0])


def tokens_of(model: LanguageModel, texts: Sequence[str]) -> list[list[int]]:
    encoded = caret.encode(model.folder, [{"kind": "text", "text": text} for text in texts])
    return [each["tokens"] for each in encoded]


def encode_cases(model: LanguageModel, cases: Sequence[Case]) -> list[list[list[int]]]:
    """For each, the sound function and then the starts of its mutants."""
    tokens = iter(tokens_of(model, [text for case in cases for text in (case.sound, *case.starts)]))
    encoded = []
    for case in cases:
        sound, *starts = islice(tokens, 1 + len(case.starts))
        starts = [each for each in starts if shared_length(each, sound) < len(each)]
        if starts and len(sound) <= min(MOST_TOKENS, model.context):
            encoded.append([sound, *starts])
    return encoded


def detection_losses(
    marker: Marker, most_tokens: int, batch: list[list[list[int]]]
) -> Iterator[Tensor]:
    """Some token after a mutation is to be marked, none in sound code, and that above all these."""
    for some in in_passes(batch, lambda case: case, most_tokens):
        marks = iter(marker.marks([sequence for case in some for sequence in case]))
        terms = []
        for sound, *starts in some:
            alarm = next(marks).logsumexp(0)
            found = torch.stack(
                [next(marks)[shared_length(each, sound) :].logsumexp(0) for each in starts]
            )
            terms.append(softplus(alarm) + softplus(-found).mean() + softplus(alarm - found).mean())
        yield torch.stack(terms).sum() / len(batch)


def suspicions(marker: Marker, texts: Sequence[str]) -> list[float]:
    """The highest mark in each. A model that is not trained for it gives its mean surprise."""
    sequences = [each[: marker.model.context] for each in tokens_of(marker.model, texts)]
    if not marker.is_trained:
        scores = marker.model.score_all([Sample(each[:1], each[1:]) for each in sequences])
        return [-float(logprobs.mean()) for logprobs, _ in scores]
    highest: dict[int, Tensor] = {}
    with torch.no_grad():
        for some in in_passes(sequences, lambda each: [each], 2 * MOST_TOKENS):
            highest.update(zip(map(id, some), marker.marks(some), strict=True))
    return [float(highest[id(each)].max()) for each in sequences]


def measure(marker: Marker, cases: Sequence[Case]) -> gate.Measurement:
    found = suspicions(marker, [text for case in cases for text in (case.mutant, case.sound)])
    return gate.by_ranking(found[::2], found[1::2])


def train(options: Bugs, run: Run) -> gate.Result:
    base = run.base(options.model, "tab")
    files = [file for file in read_sources(run.root, "--mutations") if not file.is_test]
    training, held_out = split([case for file in files for case in cases_of(file)], options)
    device = start_torch(run, options.device)
    marker = Marker(LanguageModel(base, options, device), "bugs")
    encoded = encode_cases(marker.model, training)
    gate.need_both_splits(
        "functions", len(encoded), len(held_out), "It takes a dozen source files or so."
    )
    say(f"Training on {sum(map(len, encoded)) - len(encoded)} mutants of {len(encoded)} functions.")
    learner = Learner(run, marker.start_training())
    learner.fit_examples(
        encoded, options.batch, partial(detection_losses, marker, options.pass_tokens)
    )
    made = learner.new_model_folder(marker.save)
    del marker, learner
    is_default = options.name in ("", "bugs")
    return gate.decide(
        run,
        options.name or "bugs",
        base,
        made,
        lambda folder: measure(Marker(LanguageModel(folder, options, device), "bugs"), held_out),
        "caret review now ranks hunks with it."
        if is_default
        else "To use it: caret review --rank-with {}",
    )
