"""What `caret serve` offers a trainer: tokens, log-probabilities and new weights."""

import json
import shutil
import struct
from contextlib import closing

import ml_dtypes
import numpy as np
import pytest
from test_serve import HELLO, KEY, MODELS, serving

BASE = MODELS / "qwen2"
ADMIN = "Bearer admin"
TYPES = {"F32": np.float32, "F16": np.float16, "BF16": ml_dtypes.bfloat16}
EXACT = ("--quant", "none", "--kv", "f32")


def load(file):
    data = file.read_bytes()
    [size] = struct.unpack("<Q", data[:8])
    header = json.loads(data[8 : 8 + size])
    header.pop("__metadata__", None)
    return {
        name: np.frombuffer(data[8 + size :][slice(*entry["data_offsets"])], TYPES[entry["dtype"]])
        .reshape(entry["shape"])
        .astype(np.float32)
        for name, entry in header.items()
    }


def save(file, tensors):
    header, data = {}, b""
    for name, tensor in tensors.items():
        start, data = len(data), data + tensor.astype(np.float32).tobytes()
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    file.write_bytes(struct.pack("<Q", len(text)) + text + data)


def write_adapter(folder, tensors, **settings):
    folder.mkdir(exist_ok=True)
    config = {"peft_type": "LORA", "r": 4, "lora_alpha": 8, "rank_pattern": {}, "use_dora": False}
    (folder / "adapter_config.json").write_text(json.dumps(config | settings))
    save(folder / "adapter_model.safetensors", tensors)
    return str(folder)


def adapt(folder, scale):
    """An adapter's tensors, and a copy of the model in `folder` to which they have been added."""
    random, weights, tensors = np.random.default_rng(1), load(BASE / "model.safetensors"), {}
    for name in [name for name in weights if name.endswith("_proj.weight")][1:]:
        rows, columns = weights[name].shape
        down, up = random.normal(0, 0.1, (4, columns)), random.normal(0, 0.1, (rows, 4))
        stem = "base_model.model." + name.removesuffix(".weight")
        tensors |= {f"{stem}.lora_A.weight": down, f"{stem}.lora_B.weight": up}
        weights[name] = weights[name] + scale * up @ down
    shutil.copytree(BASE, folder)
    save(folder / "model.safetensors", weights)
    return tensors


@pytest.fixture
def start(caret_binary, tmp_path):
    return lambda *flags: serving(caret_binary, tmp_path, BASE, "--admin-key", "admin", *flags)


def replace(server, key=ADMIN, **order):
    return server.ask("/v1/weights", order, Authorization=key)


def scores(server):
    reply = server.post("/v1/completions", prompt="def f(x):", echo=True, logprobs=0, max_tokens=0)
    return reply["system_fingerprint"], reply["choices"][0]["logprobs"]["token_logprobs"][1:]


@pytest.mark.parametrize(
    ("flags", "settings", "scale", "tolerance"),
    [(EXACT, {}, 2, 1e-4), (EXACT, {"use_rslora": True}, 4, 1e-4), ((), {}, 2, 0.05)],
)
def test_an_adapter_equals_the_weights_that_it_is_added_to(
    start, tmp_path, flags, settings, scale, tolerance
):
    adapter = write_adapter(tmp_path / "lora", adapt(tmp_path / "merged", scale), **settings)
    with start(*flags) as server:
        first = scores(server)
        assert replace(server, adapter=adapter, version="a") == (200, '{"version":"a"}')
        version, adapted = scores(server)
        assert version == "a" and adapted != pytest.approx(first[1], abs=0.2)
        replace(server, model=str(tmp_path / "merged"), version="b")
        assert scores(server) == ("b", pytest.approx(adapted, abs=tolerance))
        replace(server, version="caret")
        assert scores(server) == first


def test_what_cannot_be_loaded_leaves_the_old_weights(start, tmp_path):
    tensors = adapt(tmp_path / "merged", 2)
    name = next(iter(tensors))
    with start() as server:
        first = scores(server)
        for changed, settings, complaint in [
            ({name: tensors[name] * np.nan}, {}, "finite"),
            ({"base_model.model.lm_head.weight": tensors[name]}, {}, "no place"),
            ({}, {"r": 8}, "shape"),
            ({}, {"use_dora": True}, "use_dora"),
            ({}, {"alpha_pattern": {"q_proj": 1}}, "alpha_pattern"),
            ({}, {"init_lora_weights": "pissa"}, "alters the base"),
        ]:
            adapter = write_adapter(tmp_path / "lora", tensors | changed, **settings)
            status, text = replace(server, adapter=adapter, version="x")
            assert status == 400 and complaint in text, text
        adapter = write_adapter(tmp_path / "lora", tensors)
        for order, complaint in [
            ({"adapter": adapter, "model": str(MODELS / "qwen2.gguf")}, "GGUF"),
            ({"adapter": str(tmp_path / "nothing")}, "nothing"),
            ({"adaptor": adapter}, "not known"),
            ({"model": "hf:a/b"}, "absolute path"),
        ]:
            status, text = replace(server, **order, version="x")
            assert status == 400 and complaint in text, text
        assert replace(server, key=f"Bearer {KEY}", version="x")[0] == 401
        assert scores(server) == first


def test_with_no_admin_key_nobody_may(caret_binary, tmp_path):
    with serving(caret_binary, tmp_path, BASE) as server:
        assert [replace(server, key, version="x")[0] for key in ("", f"Bearer {KEY}")] == [403, 403]


def test_an_answer_ends_with_the_weights_that_it_began_with(start, tmp_path):
    adapter = write_adapter(tmp_path / "lora", adapt(tmp_path / "merged", 2))
    asking = {"prompt": "a", "max_tokens": 2000, "ignore_eos": True, "temperature": 0}
    with start() as server:
        whole = server.post("/v1/completions", **asking)["choices"][0]["text"]
        with closing(server.send("/v1/completions", asking | {"stream": True})) as connection:
            stream = connection.getresponse()
            assert replace(server, adapter=adapter, version="new")[0] == 200
            events = [json.loads(line[6:]) for line in stream if line.startswith(b"data: {")]
        assert {event["system_fingerprint"] for event in events} == {"caret"}
        assert "".join(event["choices"][0]["text"] for event in events) == whole


def test_a_groups_tokens_score_as_they_were_sampled(start):
    with start() as server:
        asking = {"n": 3, "temperature": 1, "max_tokens": 8, "logprobs": True, "seed": 1}
        group = server.post("/v1/chat/completions", messages=HELLO, return_token_ids=True, **asking)
        prompt = group["choices"][0]["prompt_token_ids"]
        assert len(prompt) == group["usage"]["prompt_tokens"]
        assert server.metric("computed_tokens_total") < 2 * len(prompt) + 3 * 8
        for choice in group["choices"]:
            tokens = prompt + choice["token_ids"]
            again = server.post(
                "/v1/completions", prompt=tokens, echo=True, logprobs=0, max_tokens=0
            )
            sampled = [each["logprob"] for each in choice["logprobs"]["content"]]
            assert again["choices"][0]["logprobs"]["token_logprobs"][len(prompt) :] == sampled


@pytest.mark.parametrize(("key", "complaint"), [("a\n", "line break"), ("same", "must differ")])
def test_an_admin_key_of_no_use_is_refused(caret, key, complaint):
    done = caret("serve", "--port", 0, "--api-key", "same", "--admin-key", key, timeout=30)
    assert done.returncode == 2 and complaint in done.stderr
