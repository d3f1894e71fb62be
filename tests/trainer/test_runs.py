"""What all commands share: checkpoints, the gate, and the command line."""

import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from caret_train import Adapt, TrainingError, cli, gate, resume
from caret_train.learner import Learner
from caret_train.run import Run, list_runs
from training_fixtures import MODELS, TINY


def test_a_stopped_run_goes_on_to_the_very_same_weights(project):
    def stop(point):
        if point["step"] == 2:
            raise KeyboardInterrupt

    whole = project.train(Adapt(model=TINY, steps=4, batch=3, rate=0.01, name="whole"))
    with pytest.raises(KeyboardInterrupt):
        project.train(Adapt(model=TINY, steps=4, batch=3, rate=0.01), on_step=stop)
    assert [(run["state"], run["step"]) for run in list_runs()] == [("won", 4), ("stopped", 2)]
    resumed = resume()
    assert [point["step"] for point in project.records(resumed)] == [1, 2, 3, 4]
    files = [Path(each.path, "model.safetensors").read_bytes() for each in (whole, resumed)]
    assert files[0] == files[1]


def test_only_a_better_model_replaces_the_one_in_use(project):
    good = project.train(Adapt(model=TINY, steps=10, rate=0.01))
    winner = Path(good.path).resolve()
    worse = project.train(Adapt(model=TINY, steps=2, rate=0.01))
    assert good.won and not worse.won and worse.before == good.after
    assert Path(good.path).resolve() == winner != Path(worse.path)
    better = resume(worse.run, steps=40)
    assert better.won and better.path == good.path
    assert Path(good.path).resolve() != winner and winner.is_dir()


def test_a_resumed_run_keeps_its_base_when_the_role_has_another(project):
    def configure(model):
        (project.home / "config.toml").write_text(f'[models]\ntab = "{model}"\n')

    configure(TINY)
    first = project.train(Adapt(steps=3, rate=0.01))
    configure(first.path)
    assert first.won and resume().after == first.after


def test_noise_seldom_wins():
    chance = random.Random(1)

    def ranking():
        return gate.by_ranking(*([chance.random() for _ in range(count)] for count in (20, 60)))

    def scoring():
        return gate.Measurement([chance.random() for _ in range(50)], {})

    for measure in (ranking, scoring):
        assert 10 < sum(gate.wins(measure(), measure()) for _ in range(600)) < 50
    old = gate.Measurement([0, 1, 0, 1, None], {})
    assert gate.wins(old, gate.Measurement([1, 1, 1, 1, 0], {}))
    assert not gate.wins(old, gate.Measurement([1, 1, 1, float("nan"), 0], {}))
    assert gate.by_ranking([3, 1], [1, 0]).figures == {"auc": 0.875}


def test_a_loss_that_is_not_a_number_is_skipped_and_three_end_the_run(project):
    run = Run.create(Adapt(), project.root)
    weight = torch.ones(1, requires_grad=True)
    learner = Learner(run, {"w": weight})
    assert learner.update([weight.sum() * torch.nan])["skipped"] and weight == 1
    assert not learner.update([weight.sum()])["skipped"] and weight < 1
    sound = weight.item()
    with pytest.raises(TrainingError, match="not a number in 3 steps"):
        for _ in range(3):
            learner.update([(weight - sound).sqrt().sum()])
    assert weight.item() == sound and learner.step == 4


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["adapt", "--rate", "nan"], "--rate must be from"),
        (["adapt", "--name", "../x"], "--name takes letters"),
        (["adapt", "--model", str(MODELS / "qwen2.gguf")], "cannot be trained"),
        (["adapt", "--model", str(MODELS)], "no tokenizer.json"),
        (["adapt", "--model", TINY, "--from", "teacher"], "needs --teacher"),
        (["rl", "--model", TINY], "caret gym make"),
        (["prefer", "--model", TINY], "Use Tab for longer"),
        (["tab-policy"], "too few accepts"),
        (["embed", "--model", TINY], "neither a BERT nor a static"),
        (["-C", "missing", "bugs"], "is not a folder"),
        (["resume"], "no run"),
    ],
)
def test_bad_input_is_named_and_leaves_no_run(project, monkeypatch, capsys, words, complaint):
    monkeypatch.chdir(project.root)
    assert cli.main(words) == 2
    assert complaint in capsys.readouterr().err and list_runs() == []


def test_a_run_of_a_later_release_or_a_damaged_checkpoint_is_left_alone(project):
    result = project.train(Adapt(model=TINY, steps=1))
    folder = project.home / "state/training/runs" / result.run
    (folder / "checkpoint.pt").write_bytes(b"PK")
    with pytest.raises(TrainingError, match="checkpoint.pt is damaged"):
        resume()
    assert (folder / "checkpoint.pt").read_bytes() == b"PK"
    (folder / "run.json").write_text('{"version": 2}')
    with pytest.raises(TrainingError, match="later release"):
        resume()


def test_the_command_keeps_its_checkpoint_when_it_is_ended(project):
    command = [sys.executable, "-m", "caret_train", "adapt", "--model", TINY, "--json"]
    with subprocess.Popen(
        [*command, "--steps=100000"], cwd=project.root, stdout=subprocess.PIPE
    ) as process:
        assert json.loads(process.stdout.readline())["step"] == 1
        with pytest.raises(TrainingError, match="going on elsewhere"):
            resume()
        os.kill(process.pid, signal.SIGTERM)
        process.communicate()
    [run] = list_runs()
    assert (process.returncode, run["state"]) == (130, "stopped")
    points = []
    resume(steps=run["step"] + 1, on_step=points.append)
    assert [point["step"] for point in points] == [run["step"] + 1]
