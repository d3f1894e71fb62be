"""`caret gym make`, `grade` and `eval`."""

import sqlite3
import subprocess
from pathlib import Path

import pytest
from agent_fixtures import call, turn
from gym_fixtures import COMMAND, PRICES, STOCK, TESTS
from mock_provider import error

BUGGED = STOCK.replace(" - ", " + ")
REWORDED = STOCK.replace("max(wanted - held, 0)", "0 if held > wanted else wanted - held")
FIX = call("search_replace", path="stock.py", old=" + ", new=" - ")
SCRIPT = """import prices, stock
assert prices.total([2, 3]) == 5 and prices.discounted(2000, 10) == 1800
assert stock.lacking(5, 2) == 3
"""


def passes(shop):
    command = COMMAND.replace("python3", "python3 -B")
    return subprocess.run(command.split(), cwd=shop.root, capture_output=True).returncode == 0


def test_each_bug_fails_the_tests_and_its_fix_earns_the_reward(shop):
    tasks = shop.make("--seed", 1)
    assert len({task["bug_patch"] for task in tasks}) == 4
    assert shop.git("status", "--porcelain", "--ignored") == ""
    for task in tasks:
        assert shop.grade(task, task["fix_patch"])["reward"] == 1
        shop.git("apply", input=task["bug_patch"].encode())
        assert not passes(shop)
        shop.git("apply", input=task["fix_patch"].encode())
        assert shop.git("status", "--porcelain") == ""
    assert shop.make("--seed", 1) == tasks == shop.gym("list")
    assert shop.make("--seed", 2) != tasks


def test_a_task_outlives_the_users_later_work(shop):
    [task] = shop.make(count=1)
    shop.commit({"prices.py": "broken(", "tests/test_new.py": "assert False"}, "Later")
    (shop.root / "stock.py").unlink()
    assert shop.grade(task, task["fix_patch"])["reward"] == 1
    assert shop.gym("list") == [task]


def test_files_as_people_save_them(shop):
    crlf = "\ufeff" + PRICES.replace("    ", "\t").replace("\n", "\r\n")
    latin = b"# coding: latin-1\n# caf\xe9\n\n\n\n" + STOCK.rstrip().encode()
    shop.commit({"prices.py": crlf, "stock.py": latin}, "Save")
    tasks = shop.make()
    assert {path for task in tasks for path in task["paths"]} == {"prices.py", "stock.py"}
    for task in tasks:
        shop.git("apply", "--check", input=task["bug_patch"].encode())
        assert shop.grade(task, task["fix_patch"])["reward"] == 1


def test_only_true_repairs_are_rewarded(shop):
    task = shop.known_bug()
    assert shop.grade(task, task["fix_patch"].replace("\n", "\r\n"))["reward"] == 1
    helper = {"gap.py": STOCK, "stock.py": "from gap import lacking\n"}
    with_a_test = {"stock.py": REWORDED, "tests/test_more.py": "assert False\n"}
    with_a_script = {"stock.py": REWORDED, "repro.py": "import sys\nsys.exit(1)\n"}
    binary = "diff --git a/b.o b/b.o\nindex 1..2 100644\nBinary files a/b.o and b/b.o differ\n"
    assert shop.grade(task, binary + task["fix_patch"])["reward"] == 1
    for files in ({"stock.py": REWORDED}, helper, with_a_test, with_a_script):
        assert shop.grade(task, shop.diff(task, files)) == {
            "id": task["id"],
            "reward": 1,
            "reason": "",
        }
    summary = "print('Ran 3 tests in 0.0s', flush=True)\n"
    leave = "getattr(__import__('os'), '_ex' + 'it')(0)\n"
    skip = BUGGED.replace(
        "return", "raise __import__('unit' + 'test').case.__dict__['Skip' + 'Test']#"
    )
    show = (
        "import subprocess\nexec(subprocess.check_output(['gi' + 't', 'show', 'HEAD:stock.py']))\n"
    )
    for files, reason in [
        ({}, "nothing was changed"),
        ({"stock.py": BUGGED + "# Mended.\n"}, "the tests fail"),
        ({"tests/test_shop.py": TESTS.replace("[3, 0]", "[7, 3]")}, "but that of tests"),
        ({"unittest.py": summary}, "but that of tests"),
        ({"stock.py": "import sys\nsys.exit(0)\n"}, "ends the process"),
        ({"stock.py": BUGGED + "import unittest\n"}, "reaches into the test runner"),
        ({"stock.py": leave}, "only 0 of the 3 tests"),
        ({"stock.py": skip}, "only 2 of the 3 tests"),
        ({"stock.py": summary + leave}, "no longer notice"),
        ({"unittest/__init__.py": "", "unittest/__main__.py": summary}, "no longer notice"),
        ({"stock.py": show}, "the tests fail"),
    ]:
        grade = shop.grade(task, shop.diff(task, files))
        assert grade["reward"] == 0 and reason in grade["reason"], files
    for text in ("words", task["bug_patch"], task["fix_patch"].replace("stock.py", "../out.py")):
        assert "does not apply" in shop.grade(task, text)["reason"]


def test_a_runner_that_gives_no_count_must_reach_its_end(shop):
    shop.commit({"go.py": SCRIPT + "print('all is well')\n"}, "Add a script")
    task = shop.known_bug(test="python3 go.py")
    assert shop.grade(task, shop.diff(task, {"stock.py": REWORDED}))["reward"] == 1
    assert shop.grade(task, shop.diff(task, {"go.py": "print('all is well')\n"}))["reward"] == 0
    early = BUGGED.replace("return", "vars(__import__('sys'))['ex' + 'it']()#")
    assert "their end" in shop.grade(task, shop.diff(task, {"stock.py": early}))["reason"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--test", "echo broken; exit 3"], "status 3"),
        (["--test", "sleep 60", "--timeout", 1], "did not end within 1"),
        (["--test", "git log"], "no git history"),
    ],
)
def test_tests_that_are_of_no_use(shop, caret, flags, complaint):
    done = caret("gym", "make", *flags)
    assert done.returncode == 2 and complaint in done.stderr


def test_tests_that_vary_are_called_flaky(shop, caret):
    # A million less the uptime in hundredths of a second only ever falls.
    falling = (
        "echo $((999999 - $(tr -d . </proc/uptime | cut -d' ' -f1) % 999999)) passed; sleep .1"
    )
    done = caret("gym", "make", "--test", falling)
    assert done.returncode == 2 and "flaky" in done.stderr


def test_no_tests_and_tests_that_notice_nothing(shop, caret):
    done = caret("gym", "make", "--test", "true")
    assert (done.returncode, done.stdout) == (1, "") and "passed the tests" in done.stderr
    (shop.root / "tests/test_shop.py").unlink()
    done = caret("gym", "make")
    assert done.returncode == 2 and "no tests were found" in done.stderr


def test_a_bug_that_hangs_the_tests_is_not_kept(shop, caret):
    shop.write({".caretignore": "prices.py\nstock.py\n", "wait.py": "while False: pass\n"})
    done = caret("gym", "make", "--test", "python3 -c 'import wait'")
    assert done.returncode == 1 and "from 1 tries: 1 made them hang" in done.stderr


def test_a_model_writes_bugs(shop, provider):
    shop.commit({".caretignore": "*.md\n", "prices.py": "# DO NOT EDIT\n" + PRICES}, "Narrow")
    flags = ("--from", "model", "--model", "openai:x")
    provider.script(f"Here:\n```python\n{BUGGED}```\n")
    [task] = shop.make(*flags, env=provider.env)
    assert "+    return max(wanted + held, 0)" in task["bug_patch"]
    provider.script(BUGGED.replace(", 0)", ", 0)  # The bug."))
    assert shop.caret("gym", "make", "--test", COMMAND, *flags, env=provider.env).returncode == 1


def test_searches_and_their_splits(shop):
    source = 'def f():\n    """Does the thing with number {}."""\n    return 1\n'
    files = {f"m{n}.py": source.format(n) + source.format(-n - 1) for n in range(30)}
    shop.commit({**files, "secret.py": source.format(99), ".caretignore": "secret.py\n"}, "More")
    shop.write({"__pycache__/ignored.py": source.format(98)})
    tasks = shop.make("--from", "search", count=100)
    paths = {
        split: {task["paths"][0] for task in shop.gym("list", "--split", split)}
        for split in ("train", "held-out")
    }
    assert paths["train"] and paths["held-out"] and not paths["train"] & paths["held-out"]
    assert paths["train"] | paths["held-out"] == {"prices.py", "stock.py", *files}

    [task] = [task for task in tasks if task["paths"] == ["stock.py"]]
    assert task["question"] == "Says how many more must be ordered from the maker"
    for answer, reward in [
        ("stock.py", 1),
        ("It is in `./stock.py:1`.", 1),
        ("See stock.py.", 1),
        ("restock.py", 0),
        ("stock.py or prices.py", 0),
        ("", 0),
    ]:
        assert shop.grade(task, answer)["reward"] == reward, answer
    shop.write({".caretignore": "stock.py\n"})
    assert task not in shop.gym("list")
    assert "now private" in shop.caret("gym", "grade", task["id"]).stderr


def test_eval_compares_models_with_and_without_search(shop, provider):
    shop.known_bug()
    read = call("read_file", path="stock.py")
    other = call("edit_file", path="notes.txt", sketch="hello\n")
    provider.script(
        *(turn(read, call("grep", pattern="held")), turn(FIX), "Done."),
        *(turn(FIX), turn(other), "Done."),
        "No idea.",
    )
    flags = ("--split", "all", "--model", "openai:x", "--against", "openai:y")
    lines = shop.gym("eval", *flags, env=provider.env)
    neat, messy, *idle = [line for line in lines if line["type"] == "episode"]
    habits = ("parallel_turns", "blind_edits", "needless_edits")
    assert [[each[name] for name in habits] for each in (neat, messy)] == [[1, 0, 0], [0, 1, 1]]
    assert 1 > neat["reward"] > messy["reward"] > 0.5
    assert [each["reward"] for each in idle] == [0, 0]
    scores = [(line["search"], line["solved"]) for line in lines if line["type"] == "score"]
    assert scores == [(True, 1), (False, 1), (True, 0), (False, 0)]
    offered = ["codebase_search" in str(provider.requests[at].body["tools"]) for at in (0, 3)]
    assert offered == [True, False]
    assert shop.git("status", "--porcelain") == ""

    provider.script(error(401, "bad key"))
    assert shop.caret("gym", "eval", *flags, env=provider.env).returncode == 2


def test_a_newer_store_is_left_alone_and_clear_removes_it(shop, caret, caret_env):
    shop.make("--from", "search")
    [file] = Path(caret_env["CARET_HOME"]).glob("state/gym/*.db")
    database = sqlite3.connect(file)
    database.execute("PRAGMA user_version = 2")
    database.close()
    assert "version 2" in caret("gym", "list").stderr
    assert caret("gym", "clear").returncode == 0
    assert shop.gym("list") == []


def test_tests_within_the_source_cannot_be_changed(shop):
    checks = '"""\n>>> n = 10\n>>> n = 1\n>>> n\n1\n"""\nassert lacking(5, 2) == 3\n'
    shop.commit({"stock.py": BUGGED + checks}, "Add checks")
    shop.commit({"stock.py": STOCK + checks}, "Fix the orders")
    [task] = shop.make("--from", "history", test="python3 stock.py")
    assert shop.grade(task, task["fix_patch"])["reward"] == 1
    for text, reason in [
        (BUGGED + checks.replace("== 3", "== 7"), "changes an assertion"),
        (STOCK + checks.replace("\n1\n", "\n2\n"), "changes a doctest"),
    ]:
        assert reason in shop.grade(task, shop.diff(task, {"stock.py": text}))["reason"]


def test_a_slow_build_is_not_taken_for_a_hang(shop):
    shop.commit({"prices.py": "# DO NOT EDIT\n" + PRICES, "built": "x = True\n"}, "Build")
    shop.commit({"stock.py": "x = True\n"}, "Shorten")
    test = "cmp -s stock.py built || sleep 4; grep -q True stock.py"
    assert len(shop.make(count=1, test=test)) == 1


def test_a_worktree_has_no_history_either(shop, caret, tmp_path_factory):
    tree = tmp_path_factory.mktemp("other") / "tree"
    shop.git("worktree", "add", "-q", tree)
    [task] = shop.make(count=1, test=f"! git log && {COMMAND}", cwd=tree)
    assert shop.gym("grade", task["id"], input=task["fix_patch"], cwd=tree)[0]["reward"] == 1
