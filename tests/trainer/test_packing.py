import random
from pathlib import Path

import pytest
import torch
import transformers
from caret_train import Adapt
from caret_train.models.language import LanguageModel, Sample
from caret_train.models.packing import Pack, in_passes
from training_fixtures import MODELS


def related_sequences(chance, count, longest):
    sequences = [[chance.randrange(200) for _ in range(longest)]]
    while len(sequences) < count:
        start = chance.choice(sequences)[: chance.randrange(longest)]
        sequences.append(start + [chance.randrange(3) for _ in range(chance.randint(2, 150))])
    return [*sequences, sequences[1], sequences[0][:5]]


def load(name, **options):
    return LanguageModel(Path(MODELS / name), Adapt(**options), torch.device("cpu"))


@pytest.mark.parametrize("name", ["llama", "qwen3", "qwen2moe", "granitemoe", "mixtral"])
def test_a_tree_gives_the_probabilities_and_gradients_of_each_sequence_alone(name, monkeypatch):
    monkeypatch.setattr("caret_train.models.packing.MOST_KEPT_KEYS", 300)
    sequences = related_sequences(random.Random(name), 8, 300)
    samples = [Sample(each[: len(each) // 2], each[len(each) // 2 :]) for each in sequences]
    model = load(name, rank=0, recompute=name == "mixtral")
    weights = model.start_training()
    found = torch.cat([logprobs for logprobs, _ in model.score(samples)])
    found.sum().backward()

    plain = transformers.AutoModelForCausalLM.from_pretrained(MODELS / name, dtype=torch.float32)
    expected = []
    for sample in samples:
        logits = plain(torch.tensor([sample.inputs])).logits[0, -len(sample.answer) :]
        expected.append(logits.log_softmax(1)[range(len(sample.answer)), sample.answer])
    torch.cat(expected).sum().backward()
    torch.testing.assert_close(found, torch.cat(expected), atol=1e-3, rtol=0)
    for key, weight in plain.named_parameters():
        assert (weights[key].grad - weight.grad).norm() <= 1e-3 * weight.grad.norm() + 1e-3, key


@pytest.mark.parametrize("seed", range(20))
def test_passes_hold_each_sequence_once_and_keep_to_their_size(seed):
    sequences = related_sequences(random.Random(seed), 30, 100)
    passes = list(in_passes(sequences, lambda each: [each], 400))
    assert sorted(each for some in passes for each in some) == sorted(sequences)
    for some in passes:
        pack = Pack(some, torch.device("cpu"), torch.float32)
        starts = {tuple(each[: end + 1]) for each in some for end in range(len(each))}
        assert pack.tokens.shape[1] == len(starts) <= 400
        assert [pack.tokens[0, rows].tolist() for rows in pack.rows] == some
