"""A small repository with tests, and `caret gym` in it."""

import json
import subprocess

import pytest

COMMAND = "python3 -m unittest discover -s tests"
PRICES = '''def total(prices):
    """Adds up what all the things in a basket cost."""
    amount = 0
    for price in prices:
        amount += price
    return amount


def discounted(amount, percent):
    """Takes a share off a sum of money."""
    return amount - amount * percent // 100
'''
STOCK = '''def lacking(wanted, held):
    """Says how many more must be ordered from the maker."""
    return max(wanted - held, 0)
'''
TESTS = """import unittest

import prices
import stock


class Shop(unittest.TestCase):
    def test_total(self):
        self.assertEqual(prices.total([2, 3]), 5)

    def test_discounted(self):
        self.assertEqual(prices.discounted(2000, 10), 1800)

    def test_lacking(self):
        self.assertEqual([stock.lacking(5, 2), stock.lacking(1, 2)], [3, 0])
"""
SHOP = {
    "prices.py": PRICES,
    "stock.py": STOCK,
    "tests/test_shop.py": TESTS,
    ".gitignore": "__pycache__\n",
}


class Shop:
    def __init__(self, caret, root):
        self.caret, self.root = caret, root
        self.git("init", "-q")
        self.commit(SHOP, "Begin")

    def git(self, *words, input=None):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words]
        done = subprocess.run(command, cwd=self.root, input=input, capture_output=True, check=True)
        return done.stdout.decode()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files, message):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", message)

    def gym(self, *words, **options):
        done = self.caret("gym", *words, "--json", timeout=120, **options)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def make(self, *flags, count=4, test=COMMAND, **options):
        return self.gym("make", "--test", test, "--count", count, *flags, **options)

    def grade(self, task, text):
        return self.gym("grade", task["id"], input=text)[0]

    def known_bug(self, test=COMMAND):
        """The task in which `lacking` adds where it should subtract."""
        self.commit({"stock.py": STOCK.replace(" - ", " + ")}, "Tidy")
        self.commit({"stock.py": STOCK}, "Fix the orders")
        [task] = self.make("--from", "history", test=test)
        return task

    def diff(self, task, files):
        """From the task's tree to that tree with these files."""
        self.git("apply", "--index", input=task["bug_patch"].encode())
        self.write(files)
        self.git("add", "-N", ".")
        text = self.git("diff")
        self.git("add", "-A")
        self.git("reset", "-q", "--hard")
        return text


@pytest.fixture
def shop(caret, caret_env, tmp_path):
    caret_env["CARET_DAEMON"] = "off"
    return Shop(caret, tmp_path)
