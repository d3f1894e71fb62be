"""Mixtures of experts, MXFP8 and the GPU, from the command line. The GPU is the emulator."""

import json
import subprocess
from pathlib import Path

import pytest
from test_serve import MODELS, serving

pytestmark = pytest.mark.filterwarnings("ignore:deprecated:DeprecationWarning")


@pytest.fixture
def emulator(caret_binary, caret_env, monkeypatch):
    path = Path(caret_binary).parents[1] / "lib/libcaret_cuda_emulator.so"
    monkeypatch.setenv("CARET_CUDA_DRIVER", str(path))
    caret_env["CARET_CUDA_DRIVER"] = str(path)


def answer(binary, home, model, *flags):
    with serving(binary, home, model, *flags) as server:
        return server.complete(max_tokens=12, temperature=0).choices[0].token_ids


def test_a_gpu_gives_the_cpus_answer(caret_binary, tmp_path, emulator):
    flags = [caret_binary, tmp_path, MODELS / "qwen3moe.gguf", "--kv", "f32"]
    on_cpu = answer(*flags)
    assert len(on_cpu) == 12
    assert answer(*flags, "--device", "cuda") == on_cpu


@pytest.mark.parametrize("command", [["serve", "--port", "0"], ["edit", "a.py", "fix", "--stdout"]])
def test_without_a_driver_the_gpu_is_refused(caret, caret_env, tmp_path, command):
    (tmp_path / "a.py").write_text("x = 1\n")
    caret_env["CARET_CUDA_DRIVER"] = str(tmp_path / "libcuda.so.1")
    result = caret(*command, "--model", str(MODELS / "mixtral"), "--device", "cuda")
    assert result.returncode == 2
    assert "no NVIDIA driver" in result.stderr and "leave out --device cuda" in result.stderr


def test_doctor_names_the_gpu_and_minds_its_absence_only_if_it_is_wanted(
    caret, caret_env, emulator
):
    def finding():
        checks = map(json.loads, caret("doctor", "--json").stdout.splitlines())
        return next((c["ok"], c["detail"]) for c in checks if c["check"] == "gpu")

    assert finding()[0] and "Emulated GPU" in finding()[1]
    caret_env["CARET_EMULATED_GPU"] = "gpus=0"
    assert finding()[0] and "finds no GPU" in finding()[1]
    caret_env["CARET_DEVICE"] = "cuda"
    assert not finding()[0]


def test_the_daemon_gets_the_variables_that_choose_the_gpu(caret, caret_env, tmp_path, emulator):
    (tmp_path / "a.py").write_text("x = 1\n")
    caret_env |= {"CARET_DEVICE": "cuda", "CARET_DAEMON_IDLE": "5"}
    flags = ["--stdout", "--model", str(MODELS / "mixtral"), "--context", "64"]
    result = caret("edit", "a.py", "fix", *flags)
    assert "Running on Emulated GPU, with a context of 64 tokens" in result.stderr
    assert "mixtral" in caret("daemon", "status").stdout


def test_the_gpus_benchmark_runs(caret_binary, caret_env, emulator):
    command = [Path(caret_binary).with_name("gpu_bench"), "--tiny"]
    report = subprocess.check_output(command, env=caret_env, text=True)
    assert "goal 1.84x" in report and report.count("differs from the CPU by 0.") == 2


def test_a_quantized_copy_answers_as_the_flag_does(caret, caret_binary, tmp_path):
    result = caret("models", "quantize", str(MODELS / "granitemoe"), "small copy/", "--json")
    report = json.loads(result.stdout)
    assert report["bytes"] < 0.7 * report["original_bytes"]
    by_flag = answer(caret_binary, tmp_path, MODELS / "granitemoe", "--quant", "mxfp8")
    assert answer(caret_binary, tmp_path, tmp_path / "small copy") == by_flag

    again = caret("models", "quantize", str(MODELS / "granitemoe"), "small copy")
    assert again.returncode == 2 and "is there already" in again.stderr


def test_yarn_lengthens_the_context(caret_binary, tmp_path):
    flags = ["--yarn", "2", "--kv", "q8_0"]
    with serving(caret_binary, tmp_path, MODELS / "mixtral.gguf", *flags) as server:
        status, text = server.ask("/v1/completions", {"prompt": [5] * 9000})
        assert status == 400 and "8192" in text
        assert server.complete([5] * 4200, max_tokens=1).usage.prompt_tokens == 4200
