#!/usr/bin/env python3
"""Builds and runs the tests, and ends with one line that counts them all.

A suite is a folder of tests/, `neon` for the Arm kernels under emulation, or `vscode` for the
extension's own logic. With CI=true, a skipped test is a failure.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
# Each runs where its first path exists.
SCRIPTED: dict[str, tuple[Path, list[str | Path]]] = {
    "neon": (ROOT / "tests/kernels/emulated.sh", [ROOT / "tests/kernels/emulated.sh"]),
    "vscode": (ROOT / "editors/vscode/test", [ROOT / "scripts/vscode.sh", "test"]),
}


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if case.find("skipped") is not None or case.get("status") == "notrun":
        return "skipped"
    return "passed"


def run_suite(command: Sequence[str | Path]) -> Counter[str]:
    """Counts from the JUnit reports that GoogleTest, pytest and Node are told to write."""
    with tempfile.TemporaryDirectory() as reports:
        env = {
            **os.environ,
            "GTEST_BRIEF": "1",
            "NODE_TEST_REPORT": f"{reports}/node.xml",
            "GTEST_OUTPUT": f"xml:{reports}/",
            "PYTEST_ADDOPTS": f"{os.getenv('PYTEST_ADDOPTS', '')} --junitxml='{reports}/py.xml'",
        }
        status = subprocess.call(command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL)
        counts = Counter(
            outcome(case)
            for report in Path(reports).glob("*.xml")
            for case in ElementTree.parse(report).iter("testcase")
        )
    if not counts["failed"] and (status != 0 or not counts):
        print(f"{command[0]} reported {counts.total()} tests and ended with status {status}")
        counts["failed"] = 1
    return counts


def summarize(results: dict[str, Counter[str]]) -> int:
    """Prints the last line, and returns the exit status."""
    bad = ["failed", "skipped"] if os.getenv("CI") == "true" else ["failed"]
    total = sum(results.values(), Counter[str]())
    for suite, counts in results.items():
        for kind in bad:
            if counts[kind]:
                print(f"{suite}: {counts[kind]} {kind}")
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return 1 if any(total[kind] for kind in bad) else 0


def main() -> int:
    folders = sorted(folder for folder in (ROOT / "tests").iterdir() if folder.is_dir())
    cpp = [f.name for f in folders if (ROOT / "src" / f.name).is_dir() and any(f.rglob("*.cpp"))]
    python = [f.name for f in folders if any(f.rglob("test_*.py"))]
    scripted = {name: command for name, (path, command) in SCRIPTED.items() if path.exists()}
    known = list(dict.fromkeys([*cpp, *scripted, *python]))

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", choices=["release", "asan", "tsan"], default="release")
    parser.add_argument("suites", nargs="*", help=f"all by default: {' '.join(known)}")
    arguments = parser.parse_args()
    suites = arguments.suites or known
    if unknown := set(suites) - set(known):
        parser.error(f"no suite {', '.join(unknown)}; there are: {' '.join(known)}")

    binaries = ROOT / ("build" if arguments.preset == "release" else f"build-{arguments.preset}")
    binaries /= "bin"
    os.environ["CARET_BINARY"] = str(binaries / "caret")
    targets = [f"{suite}_test" for suite in suites if suite in cpp]
    targets += ["caret", "gpu_bench"] if "e2e" in suites else []
    targets += ["caret", "kernels_library"] if "trainer" in suites else []
    if {"kernels", "engine", "serve", "e2e"} & set(suites):
        subprocess.check_call([ROOT / "scripts/venv.sh", "cuda"], stdout=subprocess.DEVNULL)
        targets += ["cuda_emulator"]
    subprocess.check_call([ROOT / "scripts/build.sh", arguments.preset, *targets])

    results = {}
    for suite in suites:
        print(f"== {suite}", flush=True)
        results[suite] = run_suite(scripted[suite]) if suite in scripted else Counter[str]()
        if suite in cpp:
            results[suite] += run_suite([binaries / f"{suite}_test"])
        if suite in python:
            setup = ["scripts/trainer.sh"] if suite == "trainer" else ["scripts/venv.sh", "test"]
            tools = subprocess.check_output(setup, cwd=ROOT, text=True)
            pytest = [f"{tools.strip()}/python", "-m", "pytest", "-q", f"tests/{suite}"]
            if suite == "e2e":  # Much of it is waiting.
                pytest += [f"-n{min(len(os.sched_getaffinity(0)), 4)}", "--dist=loadgroup"]
                pytest += ["--no-loadscope-reorder"]  # Its conftest.py sets the order.
            results[suite] += run_suite(pytest)
    return summarize(results)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.cmd[0]} failed, so the tests could not run")
