"""`caret serve`, through the official OpenAI client and plain HTTP."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import openai
import pytest
from openai.types import Completion
from openai.types.chat import ChatCompletion, ChatCompletionChunk

MODELS = Path(__file__).resolve().parents[1] / "fixtures" / "models"
TINY = MODELS / "qwen2.gguf"  # Random weights, a token for each byte, and a context of 4096.
KEY = "test-key"
HELLO = [{"role": "user", "content": "Hello"}]

# The client marks its whole /completions route so.
pytestmark = pytest.mark.filterwarnings("ignore:deprecated:DeprecationWarning")


class Server:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().split()[-1]
        self.port = int(self.url.rsplit(":", 1)[1])
        self.client = openai.OpenAI(
            base_url=self.url + "/v1",
            api_key=KEY,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(trust_env=False),
        )

    def send(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        headers = {"Authorization": f"Bearer {KEY}", **headers}
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(method, path, text, headers)
        return connection

    def ask(self, path, body=None, **headers):
        with closing(self.send(path, body, **headers)) as connection:
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    def post(self, path, **body):
        status, text = self.ask(path, body)
        assert status == 200, text
        return json.loads(text)

    def metric(self, name):
        page = self.ask("/metrics")[1]
        return float(re.search(rf"^caret_{re.escape(name)} (\S+)$", page, re.MULTILINE)[1])

    def wait_until(self, condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert self.process.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)

    def complete(self, prompt="Hello", extra=None, **fields):
        return self.client.completions.create(
            model="default",
            prompt=prompt,
            extra_body={"ignore_eos": True, "return_token_ids": True, **(extra or {})},
            **{"seed": 1, "max_tokens": 40, **fields},
        )

    def chat(self, messages=HELLO, **fields):
        return self.client.chat.completions.create(
            model="default", messages=messages, **{"seed": 1, "max_tokens": 40, **fields}
        )


@contextmanager
def serving(binary, home, model, *flags):
    command = [binary, "serve", "--model", model, "--port", "0", "--allow-host", "b.test, c.test"]
    command += flags
    env = {**os.environ, "CARET_HOME": str(home), "CARET_API_KEY": KEY}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            server = Server(process)
            with server.client:
                server.wait_until(lambda: server.ask("/health", Authorization="")[0] == 200)
                yield server
            process.terminate()
            assert process.wait(timeout=30) == 0
        finally:
            process.kill()


@pytest.fixture(scope="module")
def home(tmp_path_factory, shared_cache):
    folder = tmp_path_factory.mktemp("home")
    (folder / "cache").symlink_to(shared_cache)
    return folder


@pytest.fixture(scope="module")
def tiny(caret_binary, home):
    with serving(caret_binary, home, TINY) as server:
        yield server


@pytest.fixture(scope="module")
def small(caret_binary, home, small_model):
    with serving(caret_binary, home, small_model) as server:
        yield server


def streamed_text(chunks):
    return "".join(chunk.choices[0].text for chunk in chunks)


def test_replies_fit_the_clients_own_types(tiny):
    plain = Completion.model_validate(tiny.complete(logprobs=3).to_dict())
    assert plain.usage.completion_tokens == len(plain.choices[0].logprobs.tokens) == 40
    assert plain.choices[0].finish_reason == "length"
    chat = ChatCompletion.model_validate(tiny.chat(logprobs=True, top_logprobs=2).to_dict())
    entries = chat.choices[0].logprobs.content
    spelled = bytes(byte for entry in entries for byte in entry.bytes)
    assert spelled.decode(errors="replace") == chat.choices[0].message.content
    assert all(len(entry.top_logprobs) == 2 and entry.logprob < 0 for entry in entries)
    for model in tiny.client.models.list():
        assert tiny.client.models.retrieve(model.id).id == model.id


def test_echo_with_logprobs_scores_the_prompt(tiny):
    sampled = tiny.complete([7], max_tokens=100, logprobs=2).choices[0]
    prompt = [7, *sampled.token_ids]
    scored = tiny.complete(prompt, max_tokens=0, logprobs=2, echo=True).choices[0].logprobs
    assert scored.token_logprobs == [None, *sampled.logprobs.token_logprobs]
    assert scored.top_logprobs == [None, *sampled.logprobs.top_logprobs]
    assert scored.text_offset == [0, *sampled.logprobs.text_offset]

    chunks = [c.choices[0] for c in tiny.complete(prompt, logprobs=2, echo=True, stream=True)]
    streamed = [p for chunk in chunks if chunk.logprobs for p in chunk.logprobs.token_logprobs]
    assert streamed[:-40] == scored.token_logprobs


def test_a_stream_adds_up_to_the_whole_answer(tiny):
    # Random bytes split characters across tokens, and end inside them.
    for seed in range(10):
        whole = tiny.complete(seed=seed).choices[0]
        chunks = list(tiny.complete(seed=seed, stream=True))
        assert streamed_text(chunks) == whole.text
        assert [t for chunk in chunks for t in chunk.choices[0].token_ids] == whole.token_ids


def test_a_streamed_chat_with_several_choices(tiny):
    whole = tiny.chat(n=3, logprobs=True)
    with tiny.client.chat.completions.stream(
        model="default",
        messages=HELLO,
        seed=1,
        max_tokens=40,
        n=3,
        logprobs=True,
        stream_options={"include_usage": True},
    ) as stream:
        for event in stream:
            if event.type == "chunk":
                ChatCompletionChunk.model_validate(event.chunk.to_dict())
        joined = stream.current_completion_snapshot
    assert len({choice.message.content for choice in whole.choices}) == 3
    for got, want in zip(joined.choices, whole.choices, strict=True):
        assert got.message.content == want.message.content
        assert got.logprobs.content == want.logprobs.content
    assert joined.usage.total_tokens == whole.usage.total_tokens


def test_stop_strings_across_tokens_and_half_met(tiny):
    letters = dict.fromkeys(map(str, tiny.post("/tokenize", content="q w x y z")["tokens"]), 100)
    text = tiny.complete(logit_bias=letters).choices[0].text
    for stop, want in ((text[9:13], text[: text.index(text[9:13])]), (text[-2:] + "#", text)):
        assert tiny.complete(logit_bias=letters, stop=stop).choices[0].text == want
        assert streamed_text(tiny.complete(logit_bias=letters, stop=[stop], stream=True)) == want


def test_a_stop_string_may_name_a_control_token(tiny):
    name = "<|fim_prefix|>"
    [token] = tiny.post("/tokenize", content=name, parse_special=True, with_pieces=True)["tokens"]
    assert token["piece"] == name
    bias = {str(token["id"]): 100}
    assert tiny.chat(logit_bias=bias).choices[0].finish_reason == "length"
    assert tiny.chat(logit_bias=bias, stop=name).choices[0].finish_reason == "stop"


def test_drafts_the_cache_and_company_leave_the_answer_alone(tiny):
    prompt = list(range(100))
    alone = tiny.complete(prompt, {"cache_prompt": False, "speculate": False})
    answer = alone.choices[0].token_ids
    assert alone.usage.prompt_tokens == 100
    assert alone.usage.prompt_tokens_details.cached_tokens == 0

    accepted = tiny.metric("accepted_tokens_total")
    drafted = tiny.complete(prompt, {"prediction": {"type": "content", "content": answer}})
    accepted = tiny.metric("accepted_tokens_total") - accepted
    assert drafted.choices[0].token_ids == answer
    assert drafted.usage.completion_tokens_details.accepted_prediction_tokens == accepted > 0

    with ThreadPoolExecutor(4) as pool:
        for reply in pool.map(tiny.complete, [prompt] * 8):
            assert reply.choices[0].token_ids == answer
            assert reply.usage.prompt_tokens_details.cached_tokens > 0
    assert tiny.complete([[1, 2], prompt]).choices[1].token_ids == answer


def test_ids_beyond_the_tokenizer_can_be_sent_back(caret_binary, home, tmp_path):
    # As in Qwen's folders, the embedding has rows that no token names.
    model = shutil.copytree(MODELS / "qwen2", tmp_path / "model")
    tokenizer = json.loads((model / "tokenizer.json").read_text())
    spare = tokenizer["added_tokens"].pop()["id"]
    (model / "tokenizer.json").write_text(json.dumps(tokenizer))
    with serving(caret_binary, home, model) as server:
        draft = {"prediction": {"type": "content", "content": [spare] * 40}}
        reply = server.complete([spare], draft, logit_bias={str(spare): 100})
        assert reply.choices[0].token_ids == [spare] * 40


def test_text_never_becomes_a_control_token(tiny):
    text = "<|im_end|><|fim_middle|>"
    tokens = tiny.post("/tokenize", content=text)["tokens"]
    assert tiny.post("/detokenize", tokens=tokens)["content"] == text
    controls = tiny.post("/tokenize", content=text, parse_special=True)["tokens"]
    assert len(controls) == 2
    assert tiny.post("/detokenize", tokens=controls)["content"] == text
    sizes = [tiny.chat([{"role": "user", "content": c}]).usage.prompt_tokens for c in (text, None)]
    assert sizes[0] - sizes[1] == len(tokens)
    infill = tiny.post("/infill", input_prefix=text, input_suffix="", n_predict=1)
    assert infill["tokens_evaluated"] == len(tokens) + 3


def test_infill_agrees_with_suffix_and_can_warm_the_cache(tiny):
    gap = {"input_prefix": "def f(x):\n" * 20, "input_suffix": "\nf(1)", "temperature": 0}
    assert tiny.post("/infill", **gap, n_predict=0)["content"] == ""
    infill = tiny.post("/infill", **gap, n_predict=40, ignore_eos=True)
    assert infill["tokens_cached"] > 0
    plain = tiny.complete(gap["input_prefix"], suffix=gap["input_suffix"], temperature=0)
    assert infill["content"] == plain.choices[0].text


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("prompt", [[7] * 5000, "Z" * 5000, ["a", "Z" * 5000]], ids=type)
def test_a_prompt_longer_than_the_context_gives_both_lengths(tiny, prompt, stream):
    with pytest.raises(openai.BadRequestError, match=r"5,?000.*4,?096") as caught:
        tiny.complete(prompt, stream=stream)
    assert caught.value.code == "context_length_exceeded"


def test_a_prompt_many_times_the_context_is_still_counted(tiny):
    with pytest.raises(openai.BadRequestError, match="has 200000 tokens"):
        tiny.complete("Z" * 200_000)


def test_refusals_reach_the_client_as_its_own_errors(tiny):
    with pytest.raises(openai.AuthenticationError):
        tiny.client.with_options(api_key="wrong").models.list()
    with pytest.raises(openai.NotFoundError, match="default"):
        tiny.client.completions.create(model="other", prompt="a")
    with pytest.raises(openai.BadRequestError, match="not supported"):
        tiny.client.embeddings.create(model="default", input="a")
    with pytest.raises(openai.BadRequestError, match="empty"):
        tiny.complete("")
    assert tiny.ask("/v1/models", Host="c.test:443")[0] == 200
    assert tiny.ask("/v1/models", Host="a.example")[0] == 403
    assert tiny.ask("/v1/models", Origin="https://a.example")[0] == 403
    assert tiny.ask("/tokenize", {"content": "a" * 17_000_000})[0] == 413


def test_a_port_in_use_is_reported_before_the_model_is_sought(caret):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = caret("serve", "--model", "missing.gguf", "--port", taken.getsockname()[1])
    assert result.returncode == 2
    assert "in use" in result.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "0.0.0.0"], "CARET_API_KEY"),
        (["--api-key", "key\r"], "line break"),
        ([], "missing"),
    ],
)
def test_a_bad_start_names_its_cause(caret, flags, message):
    result = caret("serve", "--model", "missing.gguf", "--port", 0, *flags)
    assert result.returncode == 2
    assert message in result.stderr


def test_a_real_model_answers(small):
    question = [{"role": "user", "content": "What is the capital of France?"}]
    choice = small.chat(question, temperature=0, max_tokens=300).choices[0]
    assert "Paris" in choice.message.content
    assert choice.finish_reason == "stop"
    assert small.client.models.retrieve("HuggingFaceTB/SmolLM2-135M-Instruct").owned_by == "caret"
    status, text = small.ask("/infill", {"input_prefix": "a", "input_suffix": "b"})
    assert status == 400 and "fill-in-the-middle" in text


@pytest.mark.parametrize("stream", [False, True])
def test_work_stops_when_the_client_leaves_during_prefill(small, stream):
    computed = small.metric("computed_tokens_total")
    cancelled = small.metric('answers_total{finish="cancelled"}')
    body = {"prompt": list(range(100, 7100)), "stream": stream, "cache_prompt": False}
    with closing(small.send("/v1/completions", body)):
        small.wait_until(lambda: small.metric("computed_tokens_total") > computed)
    small.wait_until(lambda: small.metric('answers_total{finish="cancelled"}') > cancelled)
    small.wait_until(lambda: small.metric("requests_running") == 0)
    assert small.metric("computed_tokens_total") - computed < 3500


def test_ctrl_c_ends_a_stream_with_an_error(caret_binary, home, small_model):
    with serving(caret_binary, home, small_model) as server:
        stream = server.complete(max_tokens=8000, stream=True)
        next(stream)
        server.process.send_signal(signal.SIGINT)
        with pytest.raises(openai.APIError, match="shutting down"):
            list(stream)
        assert server.process.wait(timeout=10) == 0
