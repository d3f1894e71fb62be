#!/usr/bin/env python3
"""Times the resets of `caret gym serve`, and keeps many environments open at once.

Run it with the Python of `scripts/venv.sh openenv`.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from websockets.sync.client import ClientConnection, connect

CARET = Path(__file__).resolve().parents[1] / "build/bin/caret"
SOURCE = 'def f{0}(x):\n    """Adds the number {0} to a value."""\n    return x + {0}\n'


def ask(socket: ClientConnection, kind: str, **data: Any) -> Any:
    socket.send(json.dumps({"type": kind, "data": data}))
    reply = json.loads(socket.recv())
    if reply["type"] == "error":
        raise SystemExit(reply["data"]["message"])
    return reply["data"]["observation"]


def make_repository(root: Path, files: int) -> None:
    for number in range(files):
        path = root / f"p{number // 50}/m{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SOURCE.format(number) + "\n# A line of the file.\n" * 100)
    (root / "core.py").write_text(SOURCE.format(1))
    for words in (["init", "-q"], ["add", "-A"]):
        subprocess.run(["git", *words], cwd=root, check=True)
    test = "python3 -c 'import core; assert core.f1(1) == 2'"
    subprocess.run([CARET, "gym", "make", "--test", test, "--count", "1"], cwd=root, check=True)


def time_resets(url: str, task: str) -> None:
    write = {"name": "run_command", "arguments": {"command": "echo x >> p0/m0.txt"}}
    times = []
    with connect(url) as socket:
        for _ in range(41):
            start = time.perf_counter()
            ask(socket, "reset", task_id=task)
            times.append(1000 * (time.perf_counter() - start))
            ask(socket, "step", tool_calls=[write])
    print(
        f"reset: {statistics.median(times[1:]):.1f} ms at the median, "
        f"{max(times[1:]):.1f} at most; {times[0]:.0f} for the first"
    )


def available_megabytes() -> int:
    fields = Path("/proc/meminfo").read_text().split()
    return int(fields[fields.index("MemAvailable:") + 1]) // 1000


def hold_many(url: str, task: str, count: int) -> None:
    read = {"name": "run_command", "arguments": {"command": "cat p0/m0.txt"}}
    before, start = available_megabytes(), time.perf_counter()
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(connect(url, ping_interval=None)) for _ in range(count)]
        for socket in sockets:
            ask(socket, "reset", task_id=task)
        seen = [ask(socket, "step", tool_calls=[read])["messages"][-1] for socket in sockets]
        working = sum("def f0" in message["content"] for message in seen)
        print(
            f"{working} of {count} open environments ran a command, in "
            f"{time.perf_counter() - start:.1f} s and {before - available_megabytes()} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--open", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(CARET_HOME=f"{folder}/home", CARET_DAEMON="off")
        root = Path(folder, "repository")
        make_repository(root, options.files)
        listed = subprocess.check_output([CARET, "gym", "list"], cwd=root, text=True)
        command = [str(CARET), "gym", "serve", "--port", "0"]
        with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                url = server.stdout.readline().strip().replace("http", "ws") + "/ws"
                time_resets(url, listed.split()[0])
                hold_many(url, listed.split()[0], options.open)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
