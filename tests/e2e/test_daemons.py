"""The repository daemon's life, and that answers stay right whatever becomes of it."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
from pathlib import Path

import pytest

INDEX = ["index", "--model", "none"]
SEARCH = ["search", "--model", "none", "--json"]


def git(folder, *args):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *identity, *args], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def repo(tmp_path):
    root = tmp_path / "repo"
    root.mkdir()
    (root / "cart.py").write_text("def subtotal(items):\n    return sum(items)\n")
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "Start")
    return root


@pytest.fixture
def daemon(caret, daemons, repo):
    assert caret(*INDEX, cwd=repo).returncode == 0
    (only,) = daemons()
    return only


@pytest.fixture
def start(caret_binary, caret_env, repo):
    def run(*args, binary=caret_binary, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([binary, *args], cwd=repo, env=caret_env, **pipes, **options)

    return run


@pytest.fixture
def finds(caret, repo):
    """Saves a file, and checks that grep and search both find it at once."""

    def check(name="new.py", word="walrus", root=repo, **options):
        (root / name).write_text(f"def {word}():\n    pass\n")
        assert caret("grep", word, cwd=root, **options).stdout == f"{name}:1:def {word}():\n"
        search = caret(*SEARCH, word, cwd=root, **options)
        assert paths(search.stdout) == [name], search.stderr

    return check


def paths(output):
    return [json.loads(line)["path"] for line in output.splitlines()]


def starts(caret_env):
    return Path(caret_env["CARET_HOME"], "run/daemons.log").read_text().count("started")


def test_one_daemon_serves_every_command_and_worktree(daemon, daemons, finds, repo, tmp_path):
    git(repo, "worktree", "add", tmp_path / "other")
    finds("here.py")
    finds("there.py", root=tmp_path / "other")
    (same,) = daemons()
    assert same.pid == daemon.pid
    assert same.holds == [str(tmp_path / "other"), str(repo)]


def test_commands_that_race_start_one(caret_env, daemons, start):
    racers = [start(*SEARCH, "subtotal") for _ in range(12)]
    assert [paths(racer.communicate()[0]) for racer in racers] == [["cart.py"]] * 12
    assert len(daemons()) == 1 and starts(caret_env) == 1


def test_grep_starts_one_only_in_a_repository(caret, daemons, repo, tmp_path):
    assert caret("grep", "subtotal", cwd=tmp_path).returncode == 0
    assert not daemons()
    assert caret("grep", "subtotal", cwd=repo).returncode == 0
    assert len(daemons()) == 1


def test_it_keeps_nothing_of_the_command_that_started_it(caret_env, daemons, start):
    caret_env.update(OPENAI_API_KEY="hush", https_proxy="http://me:hush@127.0.0.1:1")
    reader, writer = os.pipe()
    start(*INDEX, pass_fds=[writer]).communicate()
    os.close(writer)
    with open(reader) as pipe:
        assert pipe.read() == ""
    (daemon,) = daemons()
    process = Path(f"/proc/{daemon.pid}")
    assert b"hush" not in (process / "environ").read_bytes()
    assert (process / "cwd").readlink() == Path("/") and os.getsid(daemon.pid) == daemon.pid
    assert stat.S_IMODE(daemon.socket.parent.stat().st_mode) == 0o700


def test_a_killed_daemon_and_its_stale_socket_are_replaced(daemon, daemons, finds):
    daemon.kill()
    assert daemon.socket.is_socket() and not daemons()
    finds()
    assert len(daemons()) == 1


def test_a_file_in_the_place_of_the_socket_is_replaced(daemon, daemons, finds):
    daemon.kill()
    daemon.socket.unlink()
    daemon.socket.write_text("junk")
    daemon.socket.with_suffix(".lock").write_text("1\n")
    finds()
    assert len(daemons()) == 1


def test_a_command_outlives_a_kill_in_the_middle_of_its_request(caret, daemons, repo, start):
    for number in range(1500):
        lines = (f"def step_{number}_{line}(x):\n    return x + {line}\n" for line in range(20))
        (repo / f"{number}.py").write_text("".join(lines))
    (repo / "last.py").write_text("def walrus():\n    pass\n")
    index = start(*INDEX)
    while index.poll() is None:
        if '"running_requests":1' in caret("daemon", "--json").stdout:
            daemons()[0].kill()
            break
    _, errors = index.communicate()
    assert index.returncode == 0, errors
    assert paths(caret(*SEARCH, "walrus", cwd=repo).stdout) == ["last.py"]


def test_a_frozen_daemon_is_done_without_and_can_be_stopped(caret, daemon, finds):
    daemon.freeze()
    finds()
    assert json.loads(caret("daemon", "stop", "--json").stdout)["pid"] == daemon.pid
    daemon.await_end()


def test_an_overflow_of_the_watcher_loses_nothing(caret, daemon, daemons, finds, repo):
    queued = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    daemon.freeze()
    for number in range(queued + 100):
        (repo / f"noise{number % 2}").touch()  # Events in turn cannot be merged.
    (repo / "late").mkdir()
    (repo / "late/unheard.py").write_text("def narwhal():\n    pass\n")
    (repo / "cart.py").unlink()
    daemon.send(signal.SIGCONT)
    assert caret("grep", "-l", "narwhal|subtotal", cwd=repo).stdout == "late/unheard.py\n"
    assert paths(caret(*SEARCH, "narwhal subtotal", cwd=repo).stdout) == ["late/unheard.py"]
    finds("late/next.py")
    assert [each.pid for each in daemons()] == [daemon.pid]


@pytest.mark.parametrize("limit", [0, 6])
def test_too_few_watches_lose_nothing(caret_binary, daemons, finds, repo, start, limit):
    for number in range(20):
        (repo / f"part{number}").mkdir()
    # The limit is that of a new user namespace, and binds only what starts in it.
    script = f'echo {limit} >/proc/sys/user/max_inotify_watches && exec "$@"'
    index = start("-Ur", "sh", "-c", script, "sh", caret_binary, *INDEX, binary="unshare")
    _, errors = index.communicate()
    assert index.returncode == 0, errors
    (daemon,) = daemons()
    for number, word in [(0, "walrus"), (9, "pelican"), (19, "ocelot")]:
        finds(f"part{number}/new.py", word)
    assert [each.pid for each in daemons()] == [daemon.pid]


def test_an_upgrade_in_place_ends_the_old_one(caret_binary, daemons, start, tmp_path):
    installed = shutil.copy(caret_binary, tmp_path / "caret")
    start(*INDEX, binary=installed).communicate()
    (old,) = daemons()
    # An older date, as when a release is rolled back.
    os.utime(shutil.copy(caret_binary, tmp_path / "next"), (1, 1))
    os.rename(tmp_path / "next", installed)
    assert paths(start(*SEARCH, "subtotal", binary=installed).communicate()[0]) == ["cart.py"]
    old.await_end()
    assert len(daemons()) == 1


def test_two_installed_versions_do_not_take_turns(caret_binary, caret_env, daemon, start, tmp_path):
    newer = shutil.copy(caret_binary, tmp_path / "caret")
    os.utime(newer, (0, caret_binary.stat().st_mtime + 1))
    for binary in [newer, caret_binary] * 3:
        assert paths(start(*SEARCH, "subtotal", binary=binary).communicate()[0]) == ["cart.py"]
    daemon.await_end()
    assert starts(caret_env) == 2


def test_it_leaves_when_idle(caret, daemon, repo):
    caret(*INDEX, cwd=repo, env={"CARET_DAEMON_IDLE": "0.2"})
    daemon.await_end()
    assert [path.name for path in daemon.socket.parent.iterdir()] == ["daemons.log"]


@pytest.mark.parametrize("deleted", ["workspace", "socket", "home"])
def test_it_leaves_when_its_place_is_deleted(caret_env, daemon, repo, deleted):
    path = {"workspace": repo, "socket": daemon.socket, "home": caret_env["CARET_HOME"]}[deleted]
    subprocess.run(["rm", "-r", "-f", path], check=True)
    daemon.await_end()
    assert not os.path.exists(path)


def test_a_workspace_that_is_made_again_is_read_again(caret, daemon, finds, repo):
    shutil.rmtree(repo)
    repo.mkdir()
    git(repo, "init")
    finds()
    assert caret(*SEARCH, "subtotal", cwd=repo).stdout == ""


def test_a_home_may_be_deeper_than_a_socket_address(daemons, finds, tmp_path):
    env = {"CARET_HOME": str(tmp_path / ("deep" * 50))}
    finds(env=env)
    assert len(daemons(env=env)) == 1


def test_a_home_that_cannot_be_written_means_no_daemon(caret, repo, tmp_path):
    (tmp_path / "file").touch()
    env = {"CARET_HOME": str(tmp_path / "file/home")}
    assert caret("grep", "-l", "subtotal", cwd=repo, env=env).stdout == "cart.py\n"
    assert "cannot be used, so each command works alone" in caret("doctor", env=env).stdout


def test_without_a_folder_for_sockets_commands_work_alone(caret_env, daemons, finds):
    Path(caret_env["CARET_HOME"], "run").touch()
    finds()
    assert not daemons()


@pytest.mark.parametrize("env", [{"CARET_DAEMON": "off"}, {"CARET_DAEMON_IDLE": "0"}])
def test_daemons_can_be_turned_off(daemons, finds, env):
    finds(env=env)
    assert not daemons()


@pytest.mark.parametrize("name", ["CARET_DAEMON", "CARET_DAEMON_IDLE"])
def test_a_bad_setting_is_named(caret, repo, name):
    result = caret(*INDEX, cwd=repo, env={name: "-5m"})
    assert result.returncode == 2 and f"{name} takes" in result.stderr


def test_names_need_not_be_utf8(caret, daemons, repo):
    root = repo.rename(repo.with_name("caf\udce9"))
    (root / "th\udce9.py").write_text("walrus = 1\n")
    assert caret(*INDEX, cwd=root).returncode == 0
    assert caret("grep", "-l", "walrus", cwd=root).stdout == "th\udce9.py\n"
    assert len(daemons()) == 1


def test_any_client_of_json_rpc_gets_an_answer(daemon, finds):
    with socket.socket(socket.AF_UNIX) as client:
        folder = os.open(daemon.socket.parent, os.O_RDONLY)
        client.connect(f"/proc/self/fd/{folder}/{daemon.socket.name}")
        os.close(folder)
        client.sendall(b"Content-Length: 5000\r\n\r\n" + b"[" * 5000)
        reply = json.loads(client.recv(4096).split(b"\r\n\r\n")[1])
        assert reply["error"]["code"] == -32700 and "nested" in reply["error"]["message"]
        client.sendall(b"Content-Length: 50\r\n\r\n{")
        finds()


def test_status_and_stop(caret, daemon, repo):
    assert f"process {daemon.pid}: running" in caret("daemon").stdout
    assert "1 running" in caret("doctor").stdout
    assert str(repo) in caret("daemon", "stop").stdout
    assert not daemon.socket.exists()
    daemon.await_end()
    again = caret("daemon", "stop")
    assert (again.returncode, again.stderr) == (0, "No daemon is running.\n")
