"""The model daemon, as `caret edit` uses it."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

CODE = "def add(a, b):\n    return a + b\n"
TINY = Path(__file__).resolve().parents[1] / "fixtures/models/qwen2.gguf"


@pytest.fixture
def command(tmp_path, small_model):
    (tmp_path / "calc.py").write_text(CODE)
    task = ["edit", "calc.py", "Rename the function add to plus."]
    return [*task, "--stdout", "--json", "--model", small_model]


def substance(output):
    report = json.loads(output)
    return report["text"], report["prompt_tokens"], report["completion_tokens"]


def test_commands_share_a_model_and_get_what_they_would_alone(caret, daemons, command):
    alone = caret(*command, env={"CARET_DAEMON": "off"})
    assert "def plus" in alone.stdout and not daemons("models")
    for _ in range(2):
        assert substance(caret(*command).stdout) == substance(alone.stdout)
    (daemon,) = daemons("models")
    assert len(daemon.holds) == 1 and "SmolLM2" in daemon.holds[0]


def test_other_flags_or_kernels_are_another_model(caret, daemons, command):
    tiny = [*command, "--model", TINY]
    caret(*tiny)
    caret(*tiny, "--kv", "f32")
    caret(*tiny, "--kv", "f32")
    assert len(daemons("models")[0].holds) == 2
    checks = map(json.loads, caret("doctor", "--json").stdout.splitlines())
    for isa in (supported := next(c for c in checks if c["check"] == "kernels")["supported"]):
        caret(*tiny, env={"CARET_ISA": isa})
    assert len(daemons("models")[0].holds) == 1 + len(supported)


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGTERM])
def test_an_edit_outlives_its_daemon(
    caret, caret_binary, caret_env, daemons, command, tmp_path, end
):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([caret_binary, *command], cwd=tmp_path, env=caret_env, **pipes) as edit:
        assert any("Rewriting" in line for line in edit.stderr)
        (daemon,) = daemons("models")
        daemon.send(end)
        output, _ = edit.communicate()
    daemon.await_end()
    assert edit.returncode == 0 and substance(output) == substance(caret(*command).stdout)


def test_a_confined_command_has_a_daemon_of_its_own(
    caret, caret_binary, caret_env, daemons, command, tmp_path
):
    tiny = [*command, "--model", TINY]
    subprocess.run(["nice", caret_binary, *tiny], cwd=tmp_path, env=caret_env, capture_output=True)
    caret(*tiny)
    assert os.nice(0) in [os.getpriority(os.PRIO_PROCESS, each.pid) for each in daemons("models")]
