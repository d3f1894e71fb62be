"""An embedding model, which learns to tell a query's function from the others of its step."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

import torch
from torch import Tensor

from .. import gate
from ..data.corpus import read_sources, split
from ..data.pairs import Pair, read_pairs
from ..learner import Learner, start_torch
from ..models.embedding import Embedder, open_embedder
from ..options import Embed
from ..progress import say
from ..run import Run

SHARPNESS = 20.0
NEIGHBOURS = 8  # Pairs from one place go into a step together, as a search must tell those apart.
MOST_RIVALS = 2000


def contrastive_losses(embedder: Embedder, clusters: list[list[Pair]]) -> Iterator[Tensor]:
    pairs = [pair for cluster in clusters for pair in cluster]
    queries = embedder.queries([pair.query for pair in pairs])
    logits = SHARPNESS * queries @ embedder.passages([pair.passage for pair in pairs]).T
    # Another right answer is no rival.
    is_twin = [
        [a is not b and (a.query == b.query or a.passage == b.passage) for b in pairs]
        for a in pairs
    ]
    logits = logits.masked_fill(torch.tensor(is_twin, device=logits.device), -torch.inf)
    yield -(logits.log_softmax(1).diagonal().mean() + logits.log_softmax(0).diagonal().mean()) / 2


def measure(embedder: Embedder, pairs: Sequence[Pair], rivals: Sequence[str]) -> gate.Measurement:
    """The reciprocal rank of each query's function among held-out ones, by vectors alone."""
    passages = list(dict.fromkeys([*(pair.passage for pair in pairs), *rivals]))
    place = {passage: at for at, passage in enumerate(passages)}
    with torch.no_grad():
        nearness = embedder.queries([pair.query for pair in pairs]) @ embedder.passages(passages).T
    scores = [
        1 / int((row >= row[place[pair.passage]]).sum().clamp(min=1))
        for pair, row in zip(pairs, nearness, strict=True)
    ]
    return gate.Measurement(scores, {"mrr": fmean(scores) if nearness.isfinite().all() else 0})


def train(options: Embed, run: Run) -> gate.Result:
    base = run.base(options.model, "embed")
    files = read_sources(run.root)
    training, held_out = split(read_pairs(run.root, files), options)
    advice = "They come from functions' documentation, from commits and from the agent's searches."
    gate.need_both_splits("pairs", len(training) * (len(training) > 1), len(held_out), advice)
    sources = Counter(pair.source for pair in training)
    say("Training on pairs: " + ", ".join(f"{n} from {name}" for name, n in sources.items()) + ".")
    training.sort(key=lambda pair: pair.path)
    size = min(NEIGHBOURS, options.batch)
    clusters = [training[at : at + size] for at in range(0, len(training), size)]

    device = start_torch(run, options.device)
    embedder = open_embedder(base, device)
    learner = Learner(run, embedder.weights(), options.rate or embedder.rate)
    learner.fit_examples(clusters, options.batch // size, partial(contrastive_losses, embedder))
    rivals = [each.words for file in files if file.is_held_out for each in file.functions]
    rivals = random.Random(0).sample(rivals, min(len(rivals), MOST_RIVALS))
    return gate.decide(
        run,
        options.name or "embed",
        base,
        learner.new_model_folder(embedder.save),
        lambda folder: measure(open_embedder(folder, device), held_out, rivals),
        'To use it, set embed = "{}" under [models] in config.toml',
    )
