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
    starts: list[str]  # Of its mutants, to the end of the changed line.
    sequels: list[str]  # The next line of each.


def cases_of(file: SourceFile) -> Iterator[Case]:
    chance = random.Random(file.path)
    for function in file.functions:
        first, last = (
            bisect.bisect_left(file.mutations, (at,)) for at in (function.begin, function.end)
        )
        own = [each for each in file.mutations[first:last] if each[1] <= function.end]
        if not own or function.end - function.begin > MOST_BYTES:
            continue
        starts, sequels = [], []
        for begin, end, text in chance.sample(own, min(len(own), MOST_MUTANTS)):
            head = file.data[function.begin : begin].decode() + text
            tail = file.data[end : function.end].decode() + "\n"
            if not text and not head[head.rfind("\n") + 1 :].strip() and tail.startswith("\n"):
                # A blank line in a lost statement's place would give it away.
                head, tail = head[: head.rfind("\n") + 1], tail[1:]
            line, _, rest = tail.partition("\n")
            starts.append(head + line + "\n")
            sequels.append(rest[: rest.find("\n") + 1])
        sound = file.data[function.begin : function.end].decode() + "\n"
        yield Case(file.is_held_out, sound, starts, sequels)


def tokens_of(model: LanguageModel, texts: Sequence[str]) -> list[list[int]]:
    encoded = caret.encode(model.folder, [{"kind": "text", "text": text} for text in texts])
    return [each["tokens"] for each in encoded]


def encode_cases(model: LanguageModel, cases: Sequence[Case]) -> list[list[list[int]]]:
    """For each, the sound function and then the starts of its mutants."""
    texts = []
    for case in cases:
        texts.append(case.sound)
        for start, sequel in zip(case.starts, case.sequels, strict=True):
            texts += [start, start + sequel]
    tokens = iter(tokens_of(model, texts))
    encoded = []
    for case in cases:
        sound, *pairs = islice(tokens, 1 + 2 * len(case.starts))
        # A text's last token is not the one that it would be if it went on, and a model would
        # learn to know mutants by that.
        starts = [whole[: len(cut)] for cut, whole in zip(pairs[::2], pairs[1::2], strict=True)]
        starts = [each for each in starts if shared_length(each, sound) < len(each)]
        if starts and len(sound) <= min(MOST_TOKENS, model.context):
            encoded.append([sound, *starts])
    return encoded


def detection_losses(
    marker: Marker, most_tokens: int, batch: list[list[list[int]]]
) -> Iterator[Tensor]:
    """A mutant's tokens are to be marked from its change on, above those that they replace, and no
    token of sound code."""
    for some in in_passes(batch, lambda case: case, most_tokens):
        marks = iter(marker.marks([sequence for case in some for sequence in case]))
        terms = []
        for sound, *starts in some:
            calm = next(marks)
            terms.append(softplus(calm).mean())
            for start in starts:
                at = min(shared_length(start, sound), len(sound) - 1)
                alarm = next(marks)[at:]
                lead = alarm.logsumexp(0) - calm[at : len(start)].logsumexp(0)
                terms.append((softplus(-alarm).mean() + softplus(-lead)) / len(starts))
        yield torch.stack(terms).sum() / len(batch)


def suspicions(marker: Marker, texts: Sequence[str], known: Sequence[str] = ()) -> list[float]:
    """The highest mark in each, past its `known` start, or an untrained model's mean surprise."""
    model = marker.model
    sequences = [each[: model.context] for each in tokens_of(model, texts)]
    heads = tokens_of(model, known or [""] * len(texts))
    firsts = [
        min(shared_length(head, each), len(each) - 1)
        for head, each in zip(heads, sequences, strict=True)
    ]
    if not marker.is_trained:
        samples = [
            Sample(each[: at or 1], each[at or 1 :])
            for each, at in zip(sequences, firsts, strict=True)
        ]
        return [-float(logprobs.mean()) for logprobs, _ in model.score_all(samples)]
    marks: dict[int, Tensor] = {}
    with torch.no_grad():
        for some in in_passes(sequences, lambda each: [each], 2 * MOST_TOKENS):
            marks.update(zip(map(id, some), marker.marks(some), strict=True))
    return [float(marks[id(each)][at:].max()) for each, at in zip(sequences, firsts, strict=True)]


def measure(marker: Marker, cases: Sequence[Case]) -> gate.Measurement:
    """As a review does, it judges only the changed line: a mutant's, and the sound one."""
    texts, known = [], []
    for case in cases:
        start = case.starts[0]
        head = start[: start.rfind("\n", 0, -1) + 1]
        texts += [
            start,
            "".join(line + "\n" for line in case.sound.split("\n")[: start.count("\n")]),
        ]
        known += [head, head]
    found = suspicions(marker, texts, known)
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
