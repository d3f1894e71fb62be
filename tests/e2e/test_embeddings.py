"""Embedding models: /v1/embeddings through the official OpenAI client, and their downloads."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import openai
import pytest
from hub_fixtures import failure, json_lines
from openai.types import CreateEmbeddingResponse
from test_serve import TINY, home, pytestmark, serving  # noqa: F401

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "embedders"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())
TEXTS = EXPECTED["texts"][1:5]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def bert(caret_binary, home):  # noqa: F811
    with serving(caret_binary, home, FIXTURES / "bert-mean", "--quant", "none") as server:
        yield server


@pytest.fixture(scope="module")
def minilm(caret_binary, home):  # noqa: F811
    with serving(caret_binary, home, TINY, "--embed-model", f"hf:{MINILM}") as server:
        yield server


def embed(server, texts, model="default", **fields):
    reply = server.client.embeddings.create(model=model, input=texts, **fields)
    assert [item.index for item in reply.data] == list(range(len(reply.data)))
    return [item.embedding for item in reply.data]


def cosine(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True)) / math.hypot(*a) / math.hypot(*b)


def files_of(name):
    folder = FIXTURES / name
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def test_every_form_of_input_and_output_gives_the_same_vectors(bert):
    vectors = embed(bert, TEXTS)  # The client asks for base64.
    for vector, wanted in zip(vectors, EXPECTED["bert-mean"]["vectors"][1:5], strict=True):
        assert vector == pytest.approx(wanted, abs=1e-4)
    tokens = EXPECTED["bert-mean"]["tokens"][1:5]
    assert embed(bert, tokens) == vectors
    assert (
        embed(bert, TEXTS[0])
        == embed(bert, tokens[0])
        == embed(bert, tokens[0][1:-1])
        == vectors[:1]
    )

    reply = CreateEmbeddingResponse.model_validate(
        bert.post("/v1/embeddings", input=TEXTS), strict=True
    )
    assert reply.data[3].embedding == pytest.approx(vectors[3])
    assert reply.usage.prompt_tokens == reply.usage.total_tokens == sum(map(len, tokens))


@pytest.mark.parametrize("size", [1, 2, 3, 24])
def test_dimensions_keeps_the_first_and_scales_them(bert, size):
    start = embed(bert, "the")[0][:size]
    wanted = [value / math.hypot(*start) for value in start]
    assert embed(bert, "the", dimensions=size)[0] == pytest.approx(wanted, abs=1e-6)


def test_requests_at_once_do_not_change_each_other(bert):
    batches = [[f"retry {i} " * (i % 40 + 1) for i in range(first, 90)] for first in range(8)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda batch: embed(bert, batch), batches))
    assert all(answer == answers[0][first:] for first, answer in enumerate(answers))


@pytest.mark.parametrize(
    ("fields", "param", "words"),
    [
        ({}, "input", "a string or an array"),
        ({"input": 5}, "input", "a string or an array"),
        ({"input": ""}, "input", "empty"),
        ({"input": []}, "input", "empty"),
        ({"input": ["a", None]}, "input[1]", "a string or an array"),
        ({"input": [[5], []]}, "input[1]", "empty"),
        ({"input": [5, 9999]}, "input[1]", "token id"),
        ({"input": ["a"] * 2049}, "input", "2048"),
        ({"input": ["a " * 298] * 1001}, "input", "300000"),
        (
            {"input": ["a", "a " * 299]},
            "input[1]",
            "301 tokens, and the model's context length is 300",
        ),
        ({"input": "a", "dimensions": 25}, "dimensions", "24"),
        ({"input": "a", "dimensions": 0}, "dimensions", "24"),
        ({"input": "a", "encoding_format": "int8"}, "encoding_format", "base64"),
    ],
)
def test_a_bad_request_names_its_field(bert, fields, param, words):
    status, text = bert.ask("/v1/embeddings", fields)
    error = json.loads(text)["error"]
    assert (status, error["param"]) == (400, param)
    assert words in error["message"]


def test_an_embedding_model_alone_serves_no_other_route(bert):
    listed = {model.id: model.max_model_len for model in bert.client.models.list()}
    assert listed == {"bert-mean": 300, "default": 300}
    with pytest.raises(openai.BadRequestError, match="is an embedding model"):
        bert.chat()
    with pytest.raises(openai.NotFoundError, match="bert-mean"):
        embed(bert, "a", model="text-embedding-3-small")
    assert bert.ask("/tokenize", {"content": "a"})[0] == 400


def test_the_real_minilm_agrees_with_sentence_transformers(minilm):
    wanted = json.loads((FIXTURES / "minilm.json").read_text())
    before = minilm.metric("embedded_inputs_total")
    for vector, reference in zip(embed(minilm, list(wanted)), wanted.values(), strict=True):
        assert cosine(vector, reference) > 0.999
    assert minilm.metric("embedded_inputs_total") == before + len(wanted)


def test_each_of_two_models_keeps_to_its_routes(minilm):
    assert [model.id for model in minilm.client.models.list()] == [TINY.name, "default", MINILM]
    assert minilm.complete().usage.completion_tokens == 40
    assert embed(minilm, "a", model=MINILM) == embed(minilm, "a")
    with pytest.raises(openai.BadRequestError, match=MINILM):
        embed(minilm, "a", model=TINY.name)
    with pytest.raises(openai.BadRequestError, match="is an embedding model"):
        minilm.client.completions.create(model=MINILM, prompt="a")


def test_the_work_stops_when_the_client_leaves(minilm):
    with closing(minilm.send("/v1/embeddings", {"input": ["word " * 250] * 1000})):
        minilm.wait_until(lambda: minilm.metric("embedding_requests_running") == 1)
    minilm.wait_until(lambda: minilm.metric("embedding_requests_running") == 0)
    assert minilm.metric('embedding_requests_total{finish="cancelled"}') == 1


def test_the_role_falls_back_and_fetches_only_what_it_needs(caret, hub):
    extras = ["onnx/model.onnx", "openvino/model.bin", "pytorch_model.bin", "vocab.txt"]
    hub.repositories[MINILM] = files_of("bert-mean") | dict.fromkeys(extras, b"x")
    assert json_lines(caret("models", "pull", "embed", "--json"))[0]["model"] == f"hf:{MINILM}"
    assert {request.file for request in hub.seen("head")} == set(files_of("bert-mean"))

    hub.repositories["minishlab/potion-code-16M-v2"] = files_of("static")
    json_lines(caret("models", "pull", "embed", "--json"))
    roles = {entry["model"]: entry["roles"] for entry in json_lines(caret("models", "--json"))}
    assert roles == {"hf:minishlab/potion-code-16M-v2": ["embed"], f"hf:{MINILM}": []}


def test_a_static_model_in_a_folder_of_its_own_is_fetched(caret, hub):
    hub.repositories["org/model"] = files_of("static-nested")
    json_lines(caret("models", "pull", "org/model", "--json"))
    assert {request.file for request in hub.seen("head")} == set(files_of("static-nested"))


def test_a_copy_that_lacks_its_pooling_is_not_used(caret, hub):
    hub.repositories[MINILM] = files_of("bert-cls")
    snapshot = Path(json_lines(caret("models", "pull", "embed", "--json"))[0]["path"])
    assert json_lines(caret("models", "--json"))[0]["roles"] == ["embed"]
    (snapshot / "1_Pooling/config.json").unlink()
    assert not any(entry["roles"] for entry in json_lines(caret("models", "--json")))


def test_the_wrong_kind_of_model_is_refused_before_its_weights_come(caret, hub, tmp_path):
    config = b'{"model_type": "llama", "architectures": ["LlamaForCausalLM"]}'
    hub.repositories["org/model"]["config.json"] = config
    hub.repositories["org/bert"] = files_of("bert-mean")
    (tmp_path / "a.py").write_text("a = 1\n")
    served = caret("serve", "--port", "0", "--model", TINY, "--embed-model", "hf:org/model")
    assert "is a language model" in failure(served)
    edited = caret("edit", "a.py", "rename a", "--stdout", "--model", "hf:org/bert")
    assert "is an embedding model" in failure(edited)
    assert not hub.seen("storage")
