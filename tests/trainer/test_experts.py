import base64
from contextlib import closing
from dataclasses import replace

import pytest
import torch
from caret_train import TrainingError
from caret_train.models.language import Sample
from caret_train.rollouts.sampler import Sampler, Weights
from test_packing import load
from training_fixtures import MODELS

PROMPT = list(range(5, 105))


def sampled(name, flags):
    body = {"prompt": PROMPT, "prediction": {"content": PROMPT}, "max_tokens": 30, "seed": 1}
    body |= {"ignore_eos": True, "logprobs": 0, "return_token_ids": True}
    with closing(Sampler(str(MODELS / name), flags)) as sampler:
        plain, recorded = (
            sampler.complete("/v1/completions", body | {"return_routed_experts": asks}, Weights(0))
            for asks in (False, True)
        )
        with pytest.raises(TrainingError, match="one prompt and one choice"):
            sampler.complete(
                "/v1/completions", body | {"return_routed_experts": True, "n": 2}, Weights(0)
            )
    [choice] = recorded["choices"]
    experts = base64.b64decode(choice.pop("routed_experts"))
    assert plain["choices"] == [choice]
    logprobs = torch.tensor(choice["logprobs"]["token_logprobs"])
    return Sample(PROMPT, choice["token_ids"], experts), logprobs


@pytest.mark.parametrize("name", ["qwen3moe", "qwen2moe", "granitemoe", "mixtral"])
def test_the_samplers_routing_is_replayed(project, name):
    sample, logprobs = sampled(name, ["--quant", "none", "--kv", "f32"])
    model = load(name)

    def gap(sample):
        return float((model.score_all([sample])[0][0] - logprobs).abs().mean())

    assert gap(sample) < 1e-4
    experts = torch.frombuffer(bytearray(sample.experts), dtype=torch.int16)
    others = torch.where(experts > 0, experts - 1, experts)
    assert gap(replace(sample, experts=others.numpy().tobytes())) > 1e-2


def test_experts_in_mxfp8_have_nearly_the_gradients_of_float32(project):
    gradients = []
    for mxfp8 in (False, True):
        sample, _ = sampled("mixtral", ["--quant", "none"])
        model = load("mixtral", rank=0, mxfp8=mxfp8)
        weights = model.start_training()
        model.score([sample])[0][0].sum().backward()
        gradients.append({key: each.grad.flatten() for key, each in weights.items()})
    for key in [key for key in gradients[0] if "experts" in key or "v_proj" in key]:
        exact, rounded = gradients[0][key], gradients[1][key]
        assert 1e-3 < (exact - rounded).norm() / exact.norm() < 0.5, key
    with pytest.raises(TrainingError, match="this model is dense"):
        load("qwen2", mxfp8=True)
