"""A small repository to train on, with a home of its own."""

import json
import os
import subprocess
from pathlib import Path

import caret_train
from caret_train import Adapt
from caret_train.storage import read_lines
from mock_provider import Answer, Call

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "tests/fixtures/models"
TINY = str(MODELS / "qwen2")
THINGS = ["apples", "boats", "coins", "doors"]
# By the hash of their paths.
TRAINING, HELD_OUT = ["a.py", "b.py"], ["d.py", "e.py"]
EPISODES = {"tools": "grep", "max_turns": 2, "max_tokens": 8, "workers": 2, "sampler_threads": 1}


def source(path, step=1):
    return "\n\n".join(
        f"def count_{thing}(items):\n"
        f'    """Counts the {thing} that are kept in room {path[0]}."""\n'
        f"    total = 0\n    for item in items:\n        if item.size > {size}:\n"
        f"            total = total + {step}\n    return total\n"
        for size, thing in enumerate(THINGS)
    )


class Project:
    def __init__(self, folder, monkeypatch):
        self.root, self.home = folder / "my project", folder / "home"
        self.root.mkdir()
        self.home.mkdir()
        (self.home / "config.toml").write_text('[models]\nembed = "none"\n')
        monkeypatch.setenv("CARET_HOME", str(self.home))
        monkeypatch.setenv("CARET_DAEMON", "off")
        self.git("init", "-qb", "main")
        self.git("config", "user.name", "a")
        self.git("config", "user.email", "a@example.com")
        self.commit({path: source(path, 2) for path in TRAINING + HELD_OUT}, "Begin")
        self.commit({path: source(path) for path in TRAINING + HELD_OUT}, "Count each item once")

    def git(self, *words):
        return subprocess.check_output(["git", *words], cwd=self.root, text=True)

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )

    def commit(self, files, message):
        self.write(files)
        self.git("add", "-Af")
        self.git("commit", "-qm", message)

    def caret(self, *words, statuses=(0,)):
        command = [os.environ["CARET_BINARY"], *map(str, words), "--json"]
        done = subprocess.run(command, cwd=self.root, input="", capture_output=True, text=True)
        assert done.returncode in statuses, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def make_searches(self):
        return self.caret("gym", "make", "--from", "search", "--count", 16)

    def train(self, options, **more):
        return caret_train.train(options, self.root, **more)

    def records(self, result, name="curves"):
        return list(read_lines(self.home / f"state/training/runs/{result.run}/{name}.jsonl"))

    def log_suggestions(self, rows):
        """Each row has the fields of a `shown` record, and then its outcome."""
        lines = []
        for number, (fields, outcome) in enumerate(rows):
            head = {"version": 1, "time": number, "id": str(number)}
            shown = {"type": "shown", "source": "infill", "features": {}, "probability": 0.6}
            lines += [head | shown | fields, *([head | {"type": outcome}] if outcome else [])]
        (self.home / "state/tab").mkdir(parents=True, exist_ok=True)
        text = "".join(json.dumps(line) + "\n" for line in lines)
        (self.home / "state/tab/suggestions.jsonl").write_text(text + '{"cut": ')


def right_file(request):
    return request.text.split("kept in room ")[1][0] + ".py"


def search_first(request):
    """Right if it looks before it answers, which it does at every other try."""
    if request.results:
        return right_file(request)
    looks = request.body["seed"] // 1009 % 2
    return Answer(calls=[Call("grep", {"pattern": "count_apples"})]) if looks else "nowhere"


def make_guesser(project, provider, architecture):
    project.make_searches()
    provider.script(right_file)
    teaching = {"source": "teacher", "teacher": "openai:x", "rank": 0, "rate": 0.02, "batch": 2}
    model = str(MODELS / architecture)
    result = project.train(Adapt(**EPISODES, **teaching, model=model, name=architecture, steps=50))
    assert result.won and result.after["loss"] < result.before["loss"] / 2
    return result.path
