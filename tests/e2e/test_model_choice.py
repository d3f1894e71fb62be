"""Which model a command starts with, and what it asks of the hub on the way."""

import json
import re
import signal
import subprocess
from pathlib import Path

import huggingface_hub
import pytest
from hub_fixtures import failure, json_lines
from mock_hub import Reply

TINY = Path(__file__).resolve().parents[1] / "fixtures" / "models"
BEST = "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF"
BEST_FILE = "qwen2.5-coder-1.5b-instruct-q4_k_m.gguf"
SECOND = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
LAST = "HuggingFaceTB/SmolLM2-135M-Instruct"


def offer(hub, *repositories):
    """Serves a tiny model under each name."""
    for name in repositories:
        if name == BEST:
            hub.repositories[name] = {BEST_FILE: (TINY / "qwen2.gguf").read_bytes()}
        else:
            hub.repositories[name] = {f.name: f.read_bytes() for f in (TINY / "llama").iterdir()}


def asked_for(hub):
    repositories = [request.repository for request in hub.seen("list")]
    hub.requests.clear()
    return repositories


@pytest.fixture
def start(caret_binary, caret_env, tmp_path):
    """Starts a server and stops it. Returns the model that it loaded, and what it said before."""

    def run(*arguments, env=None):
        command = [caret_binary, "serve", "--port", "0", "--threads", "1", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(
            command, cwd=tmp_path, env=caret_env | (env or {}), **pipes
        ) as server:
            said = ""
            for line in server.stderr:
                if ready := re.match(r"(.+) is ready", line):
                    server.send_signal(signal.SIGINT)
                    return ready[1], said
                said += line
        raise AssertionError(said)

    return run


def test_a_cached_model_starts_without_a_request(start, hub):
    offer(hub, BEST)
    assert start()[0] == f"{BEST}/{BEST_FILE}"
    hub.requests.clear()
    assert start() == start("--model", f"hf:{BEST}") == (f"{BEST}/{BEST_FILE}", "")
    assert not hub.requests


def test_a_model_that_the_official_client_cached_starts_without_a_request(start, hub):
    offer(hub, "org/model")
    for name in hub.repositories["org/model"]:
        place = {"cache_dir": hub.cache, "endpoint": hub.front.url, "token": False}
        huggingface_hub.hf_hub_download("org/model", name, **place)
    hub.requests.clear()
    assert start("--model", "hf:org/model") == ("org/model", "")
    assert not hub.requests


def test_a_refused_default_gives_way_to_the_next_until_pull_asks_again(start, caret, hub):
    offer(hub, SECOND, LAST)
    hub.fault("list", lambda _: Reply(403, {}, b"Not here"))
    model, said = start()
    assert (model, asked_for(hub)) == (SECOND, [BEST, SECOND])
    assert f"refused {BEST} (HTTP 403: Not here)" in said

    offer(hub, BEST)
    model, said = start()
    assert (model, hub.requests) == (SECOND, [])
    assert f"Using {SECOND}" in said and "caret models pull edit" in said

    assert json_lines(caret("models", "pull", "--json"))[0]["model"] == f"hf:{BEST}/{BEST_FILE}"
    assert start() == (f"{BEST}/{BEST_FILE}", "")


def test_a_cached_fallback_does_not_keep_a_better_default_away(start, caret, hub):
    offer(hub, SECOND, LAST)
    caret("models", "pull", LAST)
    hub.requests.clear()
    assert start(env={"HF_HUB_OFFLINE": "1"})[0] == LAST
    assert caret("models", "pull", env={"HF_HUB_OFFLINE": "1"}).stdout.startswith(f"hf:{LAST}")
    assert not hub.requests
    assert start()[0] == SECOND


def test_a_hub_that_is_down_leaves_the_fallback_and_is_left_alone(start, caret, hub):
    offer(hub, BEST, SECOND, LAST)
    caret("models", "pull", LAST)
    hub.requests.clear()
    hub.fault("list", lambda _: Reply(503, {"Retry-After": 0}), times=5)
    model, said = start()
    assert (model, set(asked_for(hub))) == (LAST, {BEST})
    assert "Could not get a better model" in said
    assert (start()[0], hub.requests) == (LAST, [])


def test_with_nothing_cached_an_old_refusal_does_not_count(start, caret, hub):
    assert "refused every default model" in failure(caret("serve", "--port", "0"))
    assert asked_for(hub) == [BEST, SECOND, LAST]
    offer(hub, BEST)
    assert start()[0] == f"{BEST}/{BEST_FILE}"


def test_with_nothing_cached_and_no_network(caret, hub):
    result = caret("serve", "--port", "0", env={"HF_HUB_OFFLINE": "1"})
    assert "give its path to --model" in failure(result)


def test_the_flag_comes_before_the_setting_and_the_setting_before_the_defaults(
    start, caret, caret_env, hub
):
    offer(hub, BEST, "org/model")
    Path(caret_env["CARET_HOME"], "config.toml").write_text("[models]\nedit = 'hf:org/model'")
    assert start("--model", f"{TINY}/qwen3/")[0] == "qwen3"
    assert start("--model", f"{TINY}/qwen2.gguf")[0] == "qwen2.gguf"
    assert start()[0] == "org/model"
    assert asked_for(hub) == ["org/model"]
    assert json_lines(caret("models", "--json"))[0]["roles"] == ["edit"]


def test_a_damaged_download_says_how_to_repair_it(start, caret, hub):
    offer(hub, BEST)
    path = Path(json.loads(caret("models", "pull", "--json").stdout)["path"])
    path.write_bytes(path.read_bytes()[:100])
    advice = failure(caret("serve", "--port", "0")).split("run: caret ")[1]
    assert caret(*advice.split()).returncode == 0
    assert start()[1] == ""


def test_rm_drops_the_packed_copy_of_that_model_alone(start, caret, caret_env, hub, tmp_path):
    caret_env["CARET_HOME"] = str(tmp_path / "own")
    offer(hub, BEST)
    start("--model", f"{TINY}/qwen3")
    others = set(tmp_path.rglob("*.packed"))
    start()
    (packed,) = set(tmp_path.rglob("*.packed")) - others
    size = packed.stat().st_size + (TINY / "qwen2.gguf").stat().st_size
    assert json_lines(caret("models", "rm", BEST, "--json"))[0]["freed_bytes"] >= size
    assert set(tmp_path.rglob("*.packed")) == others != set()


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--quant", "q4"], "--quant takes q8_0|mxfp8|none, not 'q4'"),
        (["--threads", "2x"], "--threads takes a whole number"),
        (["--context", "-1"], "--context takes a whole number"),
        (["--model", "gone.gguf"], "there is no model at 'gone.gguf'"),
    ],
)
def test_a_bad_flag_is_refused_before_any_download(caret, hub, arguments, cause):
    assert cause in failure(caret("serve", "--port", "0", *arguments))
    assert not hub.requests
