"""Fixtures for tests that drive the built binary as a user would."""

import os
import subprocess
from pathlib import Path

import pytest
from acp_fixtures import editor  # noqa: F401
from agent_fixtures import agent  # noqa: F401
from browser_fixtures import chromium  # noqa: F401
from daemon_fixtures import daemons  # noqa: F401
from dashboard_fixtures import bare_browser, dashboard, visit  # noqa: F401
from gym_fixtures import shop  # noqa: F401
from hub_fixtures import hub  # noqa: F401
from job_fixtures import jobs, server  # noqa: F401
from lsp_fixtures import lsp  # noqa: F401
from neovim_fixtures import neovim, nvim_binary  # noqa: F401
from remote_fixtures import app, configure, provider, remote_edit  # noqa: F401
from sandbox_fixtures import machine, serve  # noqa: F401
from team_fixtures import pem, team  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]

# What tests need of the developer's home: each variable, and its folder there if it is not set.
KEPT_FOLDERS = {
    "ASDF_DATA_DIR": ".asdf",
    "CARGO_HOME": ".cargo",
    "GOPATH": "go",
    "MISE_DATA_DIR": ".local/share/mise",
    "NVM_DIR": ".nvm",
    "PYENV_ROOT": ".pyenv",
    "RUSTUP_HOME": ".rustup",
    "VOLTA_HOME": ".volta",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Where workers share the tests, each takes whole files, and one takes all of VS Code's."""

    def group(item):
        return "vscode" if item.path.parent.name == "vscode" else item.path.stem

    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))
    # Playwright holds the thread's event loop, which other tests need, so those go first.
    last = {group(item) for item in items if "chromium" in item.fixturenames}
    items.sort(key=lambda item: (group(item) in last, group(item) != "vscode"))


def kept_folders():
    home = Path.home()
    folders = {name: home / path for name, path in KEPT_FOLDERS.items() if (home / path).is_dir()}
    folders["HF_HOME"] = Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache", "huggingface")
    return {
        name: os.path.expanduser(os.environ.get(name) or path) for name, path in folders.items()
    }


@pytest.fixture(scope="session")
def caret_binary():
    """build/bin/caret, or CARET_BINARY, which the sanitizer targets set."""
    binary = ROOT / os.environ.get("CARET_BINARY", "build/bin/caret")
    assert binary.is_file(), f"{binary} is missing: run `make build`"
    return binary


@pytest.fixture(scope="session")
def small_model():
    return "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """One cache for the whole run, so that a real model is quantized once."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def caret_env(tmp_path_factory, shared_cache, caret_binary):
    """An environment with a fresh home, settings and state, and no keys for remote models.

    Commands start daemons as they do for users, and those end with the test.
    """
    home = tmp_path_factory.mktemp("home")
    (home / "cache").symlink_to(shared_cache)
    private = ("CARET_", "OPENAI_", "ANTHROPIC_", "OLLAMA_", "LLAMA", "XDG_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(private)}
    env.update(kept_folders(), HOME=str(tmp_path_factory.mktemp("user")))
    # A test that moves CARET_HOME, or a run that is killed, leaves them for this long.
    env["CARET_DAEMON_IDLE"] = "10"
    yield {**env, "CARET_HOME": str(home)}
    if any(home.glob("run/*.sock")):
        stop = [caret_binary, "daemon", "stop"]
        subprocess.run(stop, env={**env, "CARET_HOME": str(home)}, capture_output=True, check=True)


@pytest.fixture
def caret(caret_binary, caret_env, tmp_path):
    """Runs the binary, by default in `tmp_path` with empty input. `env` adds to `caret_env`."""

    def run(*args, cwd=None, input="", env=None, timeout=600):
        return subprocess.run(
            [caret_binary, *map(str, args)],
            cwd=cwd or tmp_path,
            input=input or "",
            env={**caret_env, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout,
        )

    return run
