"""The commands that play episodes, on a Ray cluster of two nodes."""

import json
import os
import signal
import subprocess
import sys
from collections import defaultdict

import psutil
import pytest
import ray
import torch
from caret_train import Adapt, Reward, Rl, TrainingError, resume
from caret_train.commands import rl
from caret_train.data.demonstrations import play_demonstrations
from caret_train.models.language import Sample
from caret_train.rollouts.episode import Order, Turn
from caret_train.rollouts.fleet import NAMESPACE, open_fleet
from caret_train.rollouts.sampler import Weights
from caret_train.run import Run, list_runs
from mock_provider import Answer, Call
from test_packing import load
from training_fixtures import EPISODES, TINY, TRAINING, right_file, search_first

SMALL = {**EPISODES, "batch": 2, "group": 4, "held_out": 2, "rate": 0.003}
EXACT = {"quant": "none", "kv": "f32"}


def actor(name):
    return ray.get_actor(f"{list_runs()[-1]['id']}/{name}", NAMESPACE)


def inside(name, function):
    return ray.get(actor(name).__ray_call__.remote(lambda _: function()))


@pytest.mark.parametrize(("base", "rank"), [("qwen2", 4), ("qwen3moe", 4), ("qwen3moe", 0)])
def test_the_sampler_follows_the_trainer(project, guessers, base, rank):
    project.make_searches()
    options = Rl(**SMALL, **EXACT, model=guessers[base], rank=rank, steps=3, staleness=0)
    result = project.train(options)
    points = project.records(result)
    assert len(points) == 3 and all(point["gradient"] > 0 for point in points)
    assert all(point["staleness"] == 0 and point["fresh_gap"] < 1e-3 for point in points)
    versions = {(each["step"], *each["versions"]) for each in project.records(result, "episodes")}
    assert versions == {(1, 1), (2, 2), (3, 3)}


def test_the_gradient_favours_the_better_answer_by_its_importance_ratio():
    model = load("qwen2", rank=0)
    weights = model.start_training()
    samples = [Sample([5, 6, 7], [8, 9]), Sample([5, 6, 7], [10])]

    def gradient(losses):
        model.network.zero_grad()
        sum(losses).backward()
        return torch.cat([each.grad.flatten() for each in weights.values()])

    (good, _), (bad, _) = model.score(samples)
    plain = gradient([(bad.sum() - good.sum()) / 2])
    for ratio, weight in [(1, 1), (0.25, 0.25), (100, rl.MOST_RATIO)]:
        then = [(each.detach() - torch.tensor(ratio).log()).tolist() for each in (good, bad)]
        turns = [
            Turn({}, prompt=each.prompt, answer=each.answer, logprobs=old)
            for each, old in zip(samples, then, strict=True)
        ]
        losses = rl.policy_losses(model, list(zip(turns, [1, -1], strict=True)), defaultdict(list))
        torch.testing.assert_close(gradient(losses), weight * plain, atol=1e-4, rtol=1e-3)


def test_training_goes_on_when_actors_and_servers_are_killed(project, guessers, cluster):
    nodes = set()

    def kill(point):
        if point["step"] == 1:
            node = lambda: ray.get_runtime_context().get_node_id()  # noqa: E731
            nodes.update(
                inside(name, node)
                for name in ("worker-0", "worker-1", "sampler-0", "environments-0")
            )
        victim = {
            1: lambda: inside("worker-0", os.getpid),
            2: lambda: ray.get(actor("environments-0").start.remote()),
            3: lambda: ray.get(actor("sampler-0").load.remote(Weights(0))),
            4: lambda: inside("sampler-0", os.getpid),
            5: lambda: inside("environments-0", os.getpid),
        }.get(point["step"])
        if victim:
            os.kill(victim(), signal.SIGKILL)

    project.make_searches()
    options = Rl(**SMALL, **EXACT, model=guessers["qwen2"], ray=cluster, steps=8, staleness=1)
    result = project.train(options, on_step=kill)
    points, episodes = project.records(result), project.records(result, "episodes")
    assert len(nodes) == 2 and [point["step"] for point in points] == list(range(1, 9))
    assert sum(point["retries"] for point in points) >= 2
    assert sum(point["lost_episodes"] for point in points) == 0
    assert len({each["id"] for each in episodes}) == len(episodes) >= 8 * 8
    assert all(each["step"] - min(each["versions"]) <= 1 for each in episodes)
    assert max(point.get("fresh_gap", 0) for point in points) < 1e-3
    ours = [
        each
        for each in psutil.process_iter(["cmdline"])
        if guessers["qwen2"].split("/state/")[0] in " ".join(each.info["cmdline"] or [])
    ]
    assert psutil.wait_procs(ours, 30)[1] == []

    episodes = project.records(resume(steps=10), "episodes")
    assert len({each["id"] for each in episodes}) == len(episodes) and episodes[-1]["step"] == 10


def test_groups_with_equal_rewards_change_nothing_and_end_the_run(project, cluster, monkeypatch):
    monkeypatch.setattr(rl, "MOST_IDLE_STEPS", 2)
    project.make_searches()
    points = []
    with pytest.raises(TrainingError, match="every group had equal rewards"):
        project.train(Rl(**SMALL, model=TINY), on_step=points.append)
    assert [(point["equal_groups"], point["gradient"]) for point in points] == [(8, 0)]


def test_a_summarised_episode_has_the_turns_as_they_were_seen(project, cluster, provider):
    task = project.make_searches()[0]["id"]

    def answer(request):
        if not request.tools:
            return "THE SUMMARY"
        pattern = f"total|{len(provider.requests)}x"
        return (
            "Done"
            if "THE SUMMARY" in request.text
            else Answer(calls=[Call("grep", {"pattern": pattern})])
        )

    provider.script(answer)
    options = Rl(**EPISODES | {"max_turns": 20, "workers": 1}, context=2048)
    with open_fleet(Run.create(options, project.root), options, "openai:x") as fleet:
        [episode] = fleet.play_all([Order("a", task)])
    assert [bool(turn.tools) for turn in episode.turns[-3:]] == [True, False, True]
    for turn, request in zip(episode.turns, provider.requests, strict=True):
        assert [each["content"] for each in turn.messages if each["content"]] == [
            text for _, text in request.turns
        ]
    assert "THE SUMMARY" in str(episode.turns[-1].messages)


def test_an_episode_that_read_an_ignored_file_is_not_imitated(project, cluster, provider):
    calls = {
        "apples": Call("read_file", {"path": "notes.log"}),
        "boats": Call("run_command", {"command": "cd . && cat 'notes.log'"}),
        "coins": Call("grep", {"pattern": "hu.h", "glob": "*.log"}),
        "doors": Call("read_file", {"path": TRAINING[0]}),
    }

    def teach(request):
        thing = request.text.split("Counts the ")[1].split()[0]
        return right_file(request) if request.results else Answer(calls=[calls[thing]])

    project.write({"notes.log": "hush\n", ".gitignore": "*.log\n"})
    project.make_searches()
    provider.script(teach)
    options = Adapt(
        **EPISODES | {"tools": "read_file,run_command,grep"}, source="teacher", teacher="openai:x"
    )
    kept = play_demonstrations(Run.create(options, project.root), options)
    assert len(kept) >= 4 and "hush" not in str(kept) and "hush" in str(provider.requests)


def test_the_script_shows_the_form_and_no_answer(project, cluster):
    project.make_searches()
    options = EPISODES | {"tools": "codebase_search", "source": "script", "steps": 2, "batch": 1}
    result = project.train(Adapt(**options, model=TINY, episodes=2, held_out=2))
    for episode in project.records(result, "demonstrations"):
        search, *answers = (turn["messages"][-1] for turn in episode["turns"])
        assert "kept in room" in search["tool_calls"][0]["function"]["arguments"]
        assert len({each["content"] for each in answers}) == len(answers) > 1


def test_best_of_ranks_with_a_model_of_which_steps_succeed(project, cluster, provider):
    project.make_searches()
    provider.script(search_first)
    options = Reward(
        **EPISODES, model=TINY, policy="openai:x", tries=2, steps=25, rate=0.01, batch=4
    )
    result = project.train(options)
    steps = [step for task in project.records(result, "steps") for step in task["steps"]]
    assert all(step["success"] == ("nowhere" not in str(step["messages"])) for step in steps)
    assert result.won and result.after["auc"] == 1

    def winner(*answers):
        def attempt(request):
            making = Answer(calls=[Call("edit_file", {"path": "new", "sketch": "x\n"})])
            return answers["seed" in request.body] if request.results else making

        provider.script(attempt)
        flags = ["--best-of=2", "--model=openai:x", "--test=true", "--rank-with=reward"]
        events = project.caret("agent", "Make a file", *flags)
        first, second = (event for event in events if event["type"] == "attempt")
        assert first["promise"] > second["promise"]
        return first["number"], events[-1]["answer"]

    (one, said), (other, said_again) = winner("nowhere", "a.py"), winner("a.py", "nowhere")
    assert one != other and said == said_again


def test_a_job_runs_its_tools_on_the_cluster(project, cluster, provider, monkeypatch):
    monkeypatch.setenv("HOME", str(project.home))  # A job keeps no secret variable.
    (project.home / ".ray").mkdir()
    (project.home / ".ray/auth_token").write_text(os.environ["RAY_AUTH_TOKEN"])
    wrap = [sys.executable, "-m", "caret_train", "relay", "--ray", cluster]
    with (project.home / "config.toml").open("a") as config:
        config.write(f"[jobs]\nwrap = {json.dumps(wrap)}\n")
    hosts = []

    def look(_):
        parents = [
            each.parent()
            for each in psutil.process_iter(["cmdline"])
            if each.info["cmdline"] and "job-host" in each.info["cmdline"][-1]
        ]
        hosts.extend(" ".join(each.cmdline()) for each in parents if each)
        return "Done."

    provider.script(Answer(calls=[Call("run_command", {"command": "echo made > made.txt"})]), look)
    [job] = project.caret("jobs", "start", "Make a file", "--model=openai:x")
    [job] = project.caret("jobs", "wait", job["id"])
    assert project.git("show", job["branch"] + ":made.txt") == "made\n"
    assert any(host.startswith("ray::Command") for host in hosts)


def test_its_own_cluster_listens_only_on_loopback_and_has_nothing_that_reports(project, guessers):
    project.make_searches()
    env = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items()]
    command = [sys.executable, "-m", "caret_train", "rl", "--model", guessers["qwen2"], "--json"]
    with subprocess.Popen(
        [*command, *flags], cwd=project.root, env=env, stdout=subprocess.PIPE
    ) as process:
        try:
            assert json.loads(process.stdout.readline())["step"] == 1
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]
            hosts = {link.laddr.ip for each in family for link in each.net_connections()}
            commands = [" ".join(each.cmdline()) for each in family]
            variables = [each.environ() for each in family if each.name() == "raylet"]
        finally:
            process.terminate()
            process.communicate()
    assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"} and hosts
    assert not any("dashboard.py" in each for each in commands)
    assert [(each["RAY_USAGE_STATS_ENABLED"], each["RAY_AUTH_MODE"]) for each in variables] == [
        ("0", "token")
    ]
    assert process.returncode == 130 and psutil.wait_procs(family, 30)[1] == []
