"""Supervised training: on a repository's code and edits, or on demonstrations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from statistics import fmean

import torch
from tokenizers import Tokenizer
from torch import Tensor

from .. import gate
from ..data.corpus import read_sources, split
from ..data.examples import Example, chunks_of, edits_of, gaps_of, next_edit_format, to_samples
from ..data.history import read_commits
from ..errors import TrainingError
from ..learner import Learner, start_torch
from ..models.language import LanguageModel, Sample
from ..options import Adapt
from ..progress import say
from ..run import Run

FEWEST_LINE_TOKENS = 4  # Anybody gets a shorter line right.
TAB_MODELS = {"sweep": "sweep-next-edit", "zeta": "zeta"}  # Names that tell Caret the format.


@dataclass(frozen=True)
class Lesson:
    """Examples that go into a step together, as they share most of their tokens."""

    is_held_out: bool
    examples: list[Example]


def repository_lessons(run: Run, options: Adapt, tab_format: str) -> list[Lesson]:
    files = read_sources(run.root)
    examples: list[Example] = []
    if options.source != "edits":
        examples += [each for file in files for each in chunks_of(file)]
        examples += [each for file in files if tab_format for each in gaps_of(file)]
    if options.source != "code" and not tab_format:
        lack = "this model has no tokens for infill, which next edits need"
        if options.source == "edits":
            raise TrainingError(f"{lack}; take one such as hf:Qwen/Qwen2.5-Coder-0.5B")
        say(f"It learns only completion, as {lack}.")
    elif options.source != "code":
        held_out = {file.path: file.is_held_out for file in files}
        edits = (
            each
            for commit in read_commits(run.root, held_out)
            for each in edits_of(commit, held_out)
        )
        examples += islice(edits, len(examples) or None)
    return [Lesson(each.is_held_out, [each]) for each in examples]


def demonstrated_lessons(run: Run, options: Adapt) -> list[Lesson]:
    from ..data.demonstrations import play_demonstrations  # It loads Ray.

    return [
        Lesson(each["is_held_out"], [Example(each["is_held_out"], turn) for turn in each["turns"]])
        for each in play_demonstrations(run, options)
    ]


def encode_lessons(
    model: LanguageModel, lessons: Sequence[Lesson], tab_format: str
) -> list[list[Sample]]:
    examples = [each for lesson in lessons for each in lesson.examples]
    samples = iter(to_samples(model.folder, examples, model.context, tab_format))
    return [[each for each in islice(samples, len(lesson.examples)) if each] for lesson in lessons]


def imitation_losses(model: LanguageModel, lessons: list[list[Sample]]) -> Iterator[Tensor]:
    samples = [sample for lesson in lessons for sample in lesson]
    tokens = sum(len(sample.answer) for sample in samples)
    for some in model.passes(samples):
        yield -torch.cat([logprobs for logprobs, _ in model.score(some)]).sum() / tokens


def exact_lines(tokenizer: Tokenizer, sample: Sample, hits: Tensor) -> list[bool]:
    """Whether each line is what the model would have written, given those before it."""
    pieces = tokenizer.decode_batch([[token] for token in sample.answer])
    ends = [at + 1 for at, piece in enumerate(pieces) if "\n" in piece]
    lines = [hits[begin:end] for begin, end in pairwise(ends)]
    return [bool(line.all()) for line in lines if len(line) >= FEWEST_LINE_TOKENS]


def measure(model: LanguageModel, lessons: Sequence[Lesson], tab_format: str) -> gate.Measurement:
    """A lesson's score is its answers' log-probability, which holds across tokenizers."""
    encoded = encode_lessons(model, lessons, tab_format and next_edit_format(model.folder))
    samples = [sample for lesson in encoded for sample in lesson]
    if not samples:
        raise TrainingError(
            f"{model.folder} can take none of the held-out examples; give another --name"
        )
    scored = model.score_all(samples)
    sums = (float(logprobs.sum()) for logprobs, _ in scored)
    totals = [sum(islice(sums, len(lesson))) for lesson in encoded]
    figures = {"loss": -sum(totals) / sum(len(sample.answer) for sample in samples)}
    tokenizer = Tokenizer.from_file(str(model.folder / "tokenizer.json"))
    lines = []
    for sample, (_, hits) in zip(samples, scored, strict=True):
        if len(sample.prompt) == 1:
            lines += exact_lines(tokenizer, sample, hits)
    if lines:
        figures["exact_lines"] = fmean(lines)
    scores = [
        total if len(own) == len(lesson.examples) else None
        for total, own, lesson in zip(totals, encoded, lessons, strict=True)
    ]
    return gate.Measurement(scores, figures)


def train(options: Adapt, run: Run) -> gate.Result:
    is_for_tab = options.source not in ("teacher", "script")
    if options.teacher and options.source != "teacher":
        raise TrainingError("--teacher is for --from teacher")
    base = run.base(options.model, "tab" if is_for_tab else "")
    tab_format = next_edit_format(base) if is_for_tab else ""
    if is_for_tab:
        lessons, advice = (
            repository_lessons(run, options, tab_format),
            "It takes a dozen source files or so.",
        )
    else:
        lessons, advice = demonstrated_lessons(run, options), "Too few tasks were solved."
    training, held_out = split(lessons, options)
    device = start_torch(run, options.device)
    model = LanguageModel(base, options, device)
    encoded = [lesson for lesson in encode_lessons(model, training, tab_format) if lesson]
    gate.need_both_splits("examples that fit the model", len(encoded), len(held_out), advice)
    say(f"Training on {len(encoded)} examples.")

    learner = Learner(run, model.start_training())
    learner.fit_examples(encoded, options.batch, partial(imitation_losses, model))
    has_edits = any(each.examples[0].content["kind"] == "next_edit" for each in training)
    notes = {"tab_model": TAB_MODELS[tab_format]} if has_edits else {}
    made = learner.new_model_folder(partial(model.save, notes=notes))
    del model, learner
    return gate.decide(
        run,
        options.name or {"teacher": "distilled", "script": "warm"}.get(options.source, "tab"),
        base,
        made,
        lambda folder: measure(LanguageModel(folder, options, device), held_out, tab_format),
        'To use it, set tab = "{}" under [models] in config.toml'
        if is_for_tab
        else "To use it: caret agent --model {}",
    )
