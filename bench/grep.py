"""Times caret grep against ripgrep on one tree, and checks that they print the same lines.

    bench/grep.py TREE --rg PATH

It also times the building of the index, `caret search` by words, and how soon a save is found.

Each time is of the whole process, with its output read from a pipe and the files in the page cache:
the median of runs that alternate between the two. Besides the chosen patterns, some are drawn from
the tree by a seed, so that nothing can have been tuned on them.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# These suit the Linux kernel.
SELECTIVE = [
    ["PM_RESUME"],
    ["-w", "tcp_v4_connect"],
    ["-i", "kasan_unpoison_task_stack"],
    ["-F", "mutex_lock(&inode->"],
    [r"ext4_\w+_journal_\w+\("],
    ["ERR_SYS|PME_TURN_OFF|LINK_REQ_RST|CFG_BME_EVT"],
    [r"[A-Z]+_SUSPEND_LATE"],
    ["-t", "c", "-C2", r"struct\s+bpf_verifier_log\b"],
    ["-g", "*.rst", "-l", "userfaultfd"],
    ["no_such_identifier_anywhere"],
]
UNSELECTIVE = [
    ["return"],
    ["-w", "int"],
    ["-i", "error"],
    ["-c", "e"],
    ["-l", "a"],
    ["-C2", "struct"],
    ["--json", "static"],
    ["-o", r"0x[0-9a-f]{8}"],
    ["-c", "-v", "define"],
    [r"^\s*$"],
    [r"\w{40}"],
    [r"\w{5}\s+\w{5}\s+\w{5}\s+\w{5}\s+\w{5}"],
    [r"\b[A-Z]{12}\b"],
    [r"\d{4}-\d{2}-\d{2}"],
    [r"\p{Greek}"],
    [r"^.{200,}$"],
    ["-i", "alpha|bravo|charlie|delta|echo|foxtrot|golf|hotel|india|juliet"],
    ["-o", "-g", "*.rst", r"\w+"],
    ["--hidden", "PM_RESUME"],
]
QUESTIONS = [
    "kmalloc",
    "struct inode",
    "tcp_v4_connect",
    "where is the next task to run picked",
    "how are dirty pages written back to disk",
    "Out of memory: Killed process",
    "usb device descriptor read error",
    "ext4 journal commit",
    "spin_lock_irqsave(&dev->lock, flags);",
    "return the error if the device is not set",
    "parse the kernel command line",
    "allocate a dma buffer for the receive ring of a network driver and map it for the device",
]


class Bench:
    def __init__(self, arguments: argparse.Namespace, home: str) -> None:
        self.tree: Path = arguments.tree
        self.caret = [str(arguments.caret.resolve())]
        self.grep = [*self.caret, "grep", *(["--no-index"] if arguments.no_index else [])]
        self.rg = [arguments.rg, "--no-config", "-n", "--no-heading"]
        self.env = {**os.environ, "CARET_HOME": home, "CARET_DAEMON_IDLE": "60"}
        self.model: str = arguments.model
        self.search = [*self.caret, "search", "--model", self.model]
        self.disagreements = 0
        self.peak_bytes = {"RssAnon": 0, "VmHWM": 0}

    def start(self, command: list[str]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            command, cwd=self.tree, env=self.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        )

    def output(self, command: list[str]) -> bytes:
        return self.start(command).communicate()[0]

    def seconds(self, command: list[str]) -> float:
        began = time.perf_counter()
        with self.start(command) as process:
            assert process.stdout
            while os.read(process.stdout.fileno(), 1 << 16):
                pass
        return time.perf_counter() - began

    def fingerprint(self, command: list[str]) -> tuple[int, int]:
        """The number of lines, and a sum that is the same in any order. Timings are left out."""
        with self.start(command) as process:
            assert process.stdout
            untimed = (line for line in process.stdout if b'"elapsed":' not in line)
            sums = list(map(zlib.crc32, untimed if "--json" in command else process.stdout))
        return len(sums), sum(sums)

    def private_globs(self) -> list[str]:
        """Flags that keep ripgrep from the files that caret takes for secrets."""
        theirs, ours = (
            set(self.output([*tool, "--files", "--hidden"]).splitlines())
            for tool in (self.rg, self.grep)
        )
        return [f"-g!/{os.fsdecode(path)}" for path in sorted(theirs - ours)]

    def compare(self, title: str, searches: list[list[str]], runs: int) -> None:
        private = self.private_globs()
        print(f"\nPrivate files, which caret leaves out: {len(private)}.")
        print(f"\n| {title} | lines | ripgrep | caret | times as fast |\n|---|--:|--:|--:|--:|")
        ratios = []
        for search in searches:
            ours, theirs = [*self.grep, *search], [*self.rg, *search]
            expected = self.fingerprint([*theirs, *private])
            agrees = self.fingerprint(ours) == expected
            self.disagreements += not agrees
            times = [(self.seconds(theirs), self.seconds(ours)) for _ in range(runs)]
            peer, own = (statistics.median(column) for column in zip(*times, strict=True))
            ratios.append(peer / own)
            shown = " ".join(search)[:60].replace("|", "\\|")
            print(
                f"| `{shown}` | {expected[0]:,}{'' if agrees else ' DIFFER'} | {peer * 1e3:.0f} ms "
                f"| {own * 1e3:.1f} ms | {ratios[-1]:.2f} |",
                flush=True,
            )
        print(f"\nMedian {statistics.median(ratios):.2f}, least {min(ratios):.2f}.")

    def draw_names(self, seed: int, count: int) -> list[str]:
        """One long identifier from each of `count` random files."""
        rng = random.Random(seed)
        files = sorted(self.output([*self.rg, "--files", "-0"]).split(b"\0")[:-1])
        names: list[str] = []
        for file in rng.sample(files, len(files)):
            text = (self.tree / os.fsdecode(file)).read_text("latin-1")
            if found := sorted(set(re.findall(r"\b[A-Za-z]\w{5,30}_\w{4,30}\b", text, re.ASCII))):
                names.append(rng.choice(found))
            if len(names) == count:
                break
        return names

    def status(self) -> dict[str, int]:
        status: dict[str, int] = json.loads(
            self.output([*self.caret, "index", "--status", "--json", "--model", "none"])
        )
        return status

    def watch_memory(self, done: threading.Event) -> None:
        """The kernel keeps no peak of anonymous memory, so it is sampled."""
        daemons = self.output([*self.caret, "daemon", "status", "--json"]).splitlines()
        states = [Path(f"/proc/{json.loads(line)['pid']}/status") for line in daemons]
        is_last = False
        while not is_last:
            is_last = done.wait(0.05)
            for state in map(Path.read_text, states):
                for key, peak in self.peak_bytes.items():
                    self.peak_bytes[key] = max(
                        peak, 1024 * int(state.split(f"{key}:")[1].split()[0])
                    )

    def build_index(self) -> None:
        began = time.perf_counter()
        done = threading.Event()
        watcher = threading.Thread(target=self.watch_memory, args=[done], daemon=True)
        with self.start([*self.caret, "index", "--model", "none"]) as process:
            status = self.status()
            watcher.start()
            while status["files"] == 0 or status["files_without_grams"] > 0:
                time.sleep(0.5)
                status = self.status()
            print(f"Grep is ready after {time.perf_counter() - began:.1f} s.", flush=True)
            process.communicate()
        print(f"Words are ready after {time.perf_counter() - began:.1f} s.")
        if self.model != "none":
            self.output([*self.caret, "index", "--model", self.model])
            print(f"Vectors are ready after {time.perf_counter() - began:.1f} s.")
        done.set()
        watcher.join()
        status = self.status()
        source = status["source_bytes"]
        print(f"{status['files']:,} files, {source / 1e6:.0f} MB, {status['chunks']:,} chunks.")
        for title, size in (("N-grams", status["gram_bytes"]), ("Words", status["word_bytes"])):
            print(f"{title} take {size / 1e6:.0f} MB, {size / source:.1%} of the source.")
        print(
            f"The daemon's peak memory is {self.peak_bytes['VmHWM'] / 1e6:.0f} MB, "
            f"and that without mapped files {self.peak_bytes['RssAnon'] / 1e6:.0f} MB.",
            flush=True,
        )

    def time_questions(self) -> None:
        print(f"\nThe first search takes {self.seconds([*self.search, 'first']) * 1e3:.0f} ms.")
        print("\n| search | caret |\n|---|--:|")
        times = []
        for question in QUESTIONS:
            command = [*self.search, question]
            self.disagreements += not self.output(command)
            times.append(statistics.median(self.seconds(command) for _ in range(5)) * 1e3)
            print(f"| `{question[:60]}` | {times[-1]:.1f} ms |")
        print(f"\nMedian {statistics.median(times):.1f} ms, most {max(times):.1f} ms.", flush=True)

    def time_saves(self, finder: list[str]) -> None:
        times = []
        with tempfile.NamedTemporaryFile("w", dir=self.tree, suffix=".c") as file:
            for number in range(20):
                name = f"freshly_saved_{number}_name"
                began = time.perf_counter()
                print(f"int {name};", file=file, flush=True)
                self.disagreements += name.encode() not in self.output([*finder, name])
                times.append((time.perf_counter() - began) * 1e3)
                time.sleep(0.1)
        print(
            f"\nSaved until {finder[1]} finds it: median {statistics.median(times):.1f} ms, "
            f"most {max(times):.1f} ms.",
            flush=True,
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--rg", default="rg")
    parser.add_argument("--caret", type=Path, default=ROOT / "build/bin/caret")
    parser.add_argument("--home", help="a CARET_HOME to keep the index in; by default a fresh one")
    parser.add_argument("--model", default="none", help="the embedding model of the searches")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--long-runs", type=int, default=1, help="of the unselective patterns")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-index", action="store_true", help="time the scan alone")
    parts = ["search", "saves", "selective", "drawn", "unselective"]
    parser.add_argument(
        "--only", nargs="*", choices=parts, default=parts, help="saves write to TREE"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        bench = Bench(arguments, arguments.home or home)
        try:
            if not arguments.no_index:
                bench.build_index()
            if "search" in arguments.only and not arguments.no_index:
                bench.time_questions()
            if "saves" in arguments.only and not arguments.no_index:
                bench.time_saves(bench.grep)
                bench.time_saves(bench.search)
            names = bench.draw_names(arguments.seed, 310)
            if "selective" in arguments.only:
                bench.compare("selective", SELECTIVE, arguments.runs)
            if "drawn" in arguments.only:
                forms = [["{}"], ["-w", "{}"], ["-i", "{}"], [r"{}\s*\("], [r"\b{}\w*"]] * 2
                drawn = zip(forms, names, strict=False)
                searches = [[w.format(name) for w in form] for form, name in drawn]
                bench.compare("drawn", searches, arguments.runs)
            if "unselective" in arguments.only:
                many = [["|".join(name[:6] for name in names[:size])] for size in (30, 300)]
                bench.compare("unselective", UNSELECTIVE + many, arguments.long_runs)
        finally:
            if not arguments.no_index:
                bench.output([*bench.caret, "daemon", "stop"])
    return 1 if bench.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
