"""`caret gym serve`, with OpenEnv's own client."""

import json
import subprocess
from pathlib import Path

import httpx
import pytest
from gym_fixtures import COMMAND

ROOT = Path(__file__).resolve().parents[2]
FIX = {"name": "search_replace", "arguments": {"path": "stock.py", "old": " + ", "new": " - "}}
OPENING = """
import json, sys
from openenv.core import GenericEnvClient
def connect(**options): return GenericEnvClient(base_url=sys.argv[1], **options).sync()
def call(name, **arguments): return {"tool_calls": [{"name": name, "arguments": arguments}]}
def said(step): return step.observation["messages"][-1]["content"]
TASK, FIX = json.loads(sys.argv[2])
"""


@pytest.fixture(scope="module")
def openenv_python():
    folder = subprocess.check_output([ROOT / "scripts/venv.sh", "openenv"], text=True)
    return Path(folder.strip(), "python")


@pytest.fixture
def serve_gym(shop, caret_binary, caret_env):
    started = []

    def start(*flags):
        command = [caret_binary, "gym", "serve", "--port", "0", "--json", *flags]
        server = subprocess.Popen(command, cwd=shop.root, env=caret_env, stdout=subprocess.PIPE)
        started.append(server)
        return json.loads(server.stdout.readline())["url"]

    yield start
    for server in started:
        server.terminate()
        server.communicate(timeout=30)


@pytest.fixture
def play(shop, serve_gym, openenv_python):
    """Runs a script that has the client, on the task of `Shop.known_bug`."""

    def run(script):
        given = json.dumps([shop.known_bug()["id"], {"tool_calls": [FIX]}])
        command = [openenv_python, "-c", OPENING + script, serve_gym(), given]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr

    return run


def test_episodes_are_apart_and_begin_afresh(play, shop):
    play("""
with connect() as one, connect() as other:
    first = one.reset(task_id=TASK, episode_id="mine")
    other.reset(task_id=TASK)
    assert "FAILED" in said(first) and not first.done
    assert "run_command" in [tool["function"]["name"] for tool in first.observation["tools"]]
    one.step(FIX)
    one.step(call("run_command", command="touch /tmp/mark ~/mark"))
    assert "wanted + held" in said(other.step(call("read_file", path="stock.py")))
    assert one.state() == {"episode_id": "mine", "step_count": 2, "task_id": TASK}
    won, lost = one.step({"content": "Done."}), other.step({"content": "Done."})
    assert won.done and 0.5 < won.reward < 1 and won.observation["result"]["solved"]
    assert lost.done and lost.reward == 0

    one.reset(task_id=TASK)
    seen = said(one.step(call("run_command", command="cat stock.py; ls /tmp/mark ~/mark")))
    assert "wanted + held" in seen and seen.count("No such file") == 2, seen
    one.reset(task_id=TASK)
    one.step(FIX)
    assert one.step({"content": "Done."}).reward > won.reward
""")
    assert shop.git("status", "--porcelain") == ""


def test_the_fix_cannot_be_read_from_history_or_a_cache(play, shop):
    subprocess.run(COMMAND.split(), cwd=shop.root, env={"PATH": "/usr/bin"}, check=True)
    assert list(shop.root.glob("__pycache__/stock.*")) and "wanted - held" in shop.git("show")
    play("""
with connect() as env:
    env.reset(task_id=TASK)
    look = "git diff; git show HEAD:stock.py; ls -R .git __pycache__"
    seen = said(env.step(call("run_command", command=look)))
    assert "prices.cpython" in seen, seen
    assert not any(sign in seen for sign in ("wanted - held", "stock.cpython", "objects")), seen
    assert "refs/heads" not in said(env.step(call("read_file", path=".git/HEAD")))
""")


def test_mistakes_are_answered_and_the_session_goes_on(play):
    play("""
def refusal(act):
    try:
        act()
    except RuntimeError as error:
        return str(error)

with connect(websocket_ping_interval_s=0.2, websocket_ping_timeout_s=2) as env:
    assert "reset first" in refusal(lambda: env.step(FIX))
    assert "no task" in refusal(lambda: env.reset(task_id="nothing"))
    assert "no tool 'x'" in refusal(lambda: env.reset(task_id=TASK, tools=["x"]))
    first = env.reset(task_id=TASK, tools=["run_command"], max_turns=2)
    assert len(first.observation["tools"]) == 1
    assert "VALIDATION_ERROR" in refusal(lambda: env.step({"tool_calls": 3}))
    assert "late" in said(env.step(call("run_command", command="sleep 3; echo late")))
    assert env.step(FIX).observation["result"]["ending"] == "out_of_turns"
""")


def test_a_search_over_plain_http_behind_a_key(shop, serve_gym):
    tasks = shop.make("--from", "search")
    [task] = [each for each in tasks if each["paths"] == ["stock.py"]]
    url = serve_gym("--api-key", "word")
    with httpx.Client(base_url=url, headers={"Authorization": "Bearer word"}, timeout=60) as web:
        assert httpx.get(url + "/health").json() == {"status": "healthy"}
        assert httpx.post(url + "/reset").status_code == 401
        assert web.get("/ws", headers={"Origin": "http://example.com"}).status_code == 403
        assert web.get("/ws").status_code == 400
        assert web.post("/reset", json={"task_id": "x"}).status_code == 404
        assert set(web.get("/schema").json()) == {"action", "observation", "state"}
        ids = web.get("/tasks").json()[task["split"]]
        choice = {"split": task["split"], "seed": ids.index(task["id"])}
        seen = web.post("/reset", json=choice).json()["observation"]
        assert task["question"] in seen["messages"][-1]["content"]

        def step(**action):
            return web.post("/step", json={"action": action}).json()

        grep = {"name": "grep", "arguments": '{"pattern": "ordered|def lacking"}'}
        found = step(tool_calls=[{"id": "a", "function": grep}])["observation"]["messages"][-1]
        assert found["tool_call_id"] == "a"
        assert "def lacking" in found["content"] and "maker" not in found["content"]
        assert step(content="stock.py")["reward"] > 0.9
        assert web.get("/state").json()["step_count"] == 2
