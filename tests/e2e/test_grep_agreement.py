"""caret grep against ripgrep, over seeded random patterns, flags and awkward files.

RIPGREP names another ripgrep than the one on the PATH, and GREP_ROUNDS asks for more cases.
Where versions differ Caret follows 15, so those cases are drawn only when that is the peer.
"""

import json
import os
import random
import subprocess

import pytest

RIPGREP = os.environ.get("RIPGREP", "rg")
ROUNDS = int(os.environ.get("GREP_ROUNDS", "150"))
WORDS = """
    foo Foo FOO bar foobar foo_bar baz mask Kiss a b ab x1 42 2024 if int
    é café CAFÉ naïve дом Дом λ 中文 😀 ٣ \u212a \u017f ( ) . - , ; = -> [x] $ \\ "
"""
ATOMS = r"""
    . \w \W \d \D \s \S [a-f] [^a-z] [A-Zé] [\w.] [^\W\d] [[:alpha:]] [[:^digit:]]
    \pL \p{Lu} \P{L} \p{Greek} \p{Cyrillic} \p{Lowercase_Letter} \p{Script=Han}
    [a-z&&[^aeiou]] [\w--\d] [a-f~~c-k] \x61 \x{e9} \u4e2d (?-u:\w) (?-u:\xE9) (?i:k)
"""
WORDS, ATOMS = [*WORDS.split(), "\u00a0"], ATOMS.split()
QUANTIFIERS = ["*", "+", "?", "{2}", "{1,3}", "{2,}", "+?", "*?"]


@pytest.fixture(scope="module")
def is_current():
    version = subprocess.run([RIPGREP, "--version"], capture_output=True, text=True, check=True)
    return int(version.stdout.split()[1].split(".")[0]) >= 15


def random_text(rng, lines):
    def line():
        words = WORDS if rng.random() < 0.4 else WORDS[:16]
        return "".join(
            rng.choice(words) + rng.choice(["", " ", " ", "\t"]) for _ in range(rng.randrange(7))
        )

    return "".join(line() + "\n" for _ in range(lines))


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    rng = random.Random(1)
    filler = b"." * 99 + b"\n"
    files = {f"src/{n}.{ext}": random_text(rng, 12).encode() for n in "abc" for ext in ("c", "py")}
    files |= {
        "empty": b"",
        "no newline.txt": random_text(rng, 5).encode() + b"foo bar",
        "crlf.txt": random_text(rng, 9).replace("\n", "\r\n").encode(),
        "bom.txt": random_text(rng, 9).encode("utf-8-sig"),
        "le.txt": b"\xff\xfe" + random_text(rng, 9).encode("utf-16-le"),
        "be.txt": b"\xfe\xff" + random_text(rng, 9).encode("utf-16-be") + b"\xd8\x00\x00a\x00",
        "latin1.txt": random_text(rng, 9).encode("latin-1", "replace"),
        "binary": b"foo bar\n\0" + random_text(rng, 3).encode(),
        "deep/er/blocks.txt": filler * 650 + random_text(rng, 90).encode(),
        "deep/ignored.log": b"foo\n",
        ".hidden/h.c": random_text(rng, 5).encode(),
        ".ignore": b"*.log\n",
    }
    root = tmp_path_factory.mktemp("tree")
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def literal(rng):
    return "".join("\\" + c if c in "\\.$()[]" else c for c in rng.choice(WORDS))


def random_pattern(rng, assertions, depth=2):
    def piece():
        kind = rng.random()
        if kind < 0.45:
            return literal(rng)
        if kind < 0.57:
            return rng.choice(assertions)
        if kind < 0.85 or depth == 0:
            return rng.choice(ATOMS) + rng.choice(["", *QUANTIFIERS])
        if kind < 0.93:
            return f"({random_pattern(rng, assertions, depth - 1)})"
        return f"(?:{literal(rng)}|{literal(rng)}{rng.choice(ATOMS)}){rng.choice(QUANTIFIERS)}"

    branches = rng.choice([1, 1, 1, 2, 3])
    return "|".join("".join(piece() for _ in range(rng.randint(1, 3))) for _ in range(branches))


def random_arguments(rng, is_current):
    choices = [["-i"], ["-S"], ["-v"], ["-x"], ["--hidden"], ["-g", "*.c"], ["-g", "!src"]]
    choices += [["-t", "py"], ["-T", "c"], ["-g", "*.log", "-g", "*.txt"], ["-N"], ["-H"]]
    modes = [[], [], ["-l"], ["-c"], ["-A1"], ["-B", "2"], ["-C1"], ["-m2"], ["-q"]]
    assertions = [" ", r"\s"]
    if is_current:
        choices += [["-w"], ["-w"], ["-m1"], ["-C2"], ["--column"]]
        modes += [["--json"], ["--json"], ["-o"], ["--count-matches"], ["--vimgrep"]]
        assertions = ["^", "$", r"\b", r"\b", r"\B", r"\<", r"\>", r"\b{end-half}", r"(?-u:\b)"]
    arguments = [word for flags in rng.sample(choices, rng.randrange(3)) for word in flags]
    arguments += rng.choice(modes)
    if rng.random() < 0.15:
        arguments += ["-F", "-e", rng.choice(WORDS), "-e", rng.choice(WORDS)]
    else:
        arguments += ["-e", random_pattern(rng, assertions)]
    return arguments + rng.choice([[], [], [], ["."], ["src/", "deep"], ["crlf.txt"], ["src/a.c"]])


def comparable(output, arguments):
    lines = output.split(b"\n")
    if "--json" not in arguments:
        return sorted(lines)
    messages = [json.loads(line) for line in lines[:-1]]
    for message in messages:
        message["data"].pop("elapsed_total", None)
        for key in ("elapsed", "bytes_searched", "searches"):
            message["data"].get("stats", {}).pop(key, None)
    return sorted(map(json.dumps, messages))


@pytest.fixture
def agree(caret_binary, caret_env):
    def check(folder, *arguments):
        ours, theirs = (
            subprocess.run(
                [*program, *arguments],
                cwd=folder,
                env=caret_env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=60,
            )
            for program in (
                [caret_binary, "grep", "--no-index"],
                [RIPGREP, "--no-config", "-n", "--no-heading"],
            )
        )
        assert ours.returncode == theirs.returncode, (arguments, ours.stderr, theirs.stderr)
        assert comparable(ours.stdout, arguments) == comparable(theirs.stdout, arguments), arguments
        return ours.returncode

    return check


def test_random_searches(tree, agree, is_current):
    statuses = [
        agree(tree, *random_arguments(random.Random(seed), is_current)) for seed in range(ROUNDS)
    ]
    assert statuses.count(0) > ROUNDS / 3


@pytest.mark.parametrize(
    "arguments",
    [
        ["-w", "foo"],
        ["-w", "caf"],
        ["-wi", "дом|kiss"],
        ["-w", "-e", "->"],
        [r"\bcaf\b"],
        [r"\bé|λ\b"],
        [r"^foo|bar$"],
        ["^$"],
        [""],
        ["-o", r"\w+"],
        ["-oi", "ſ"],
        ["--json", "-C1", "foo|é"],
        ["--json", r"(?-u:\xE9)"],
        ["(?x) foo \\s bar  # a comment\n"],
        ["--sort", "path", "--heading", "-A1", "mask"],
        ["-0", "-l", "mask", "src/a.c"],
        ["--files"],
        ["--files-without-match", "mask", "src"],
        ["-uu", "foo"],
        ["-a", "foo"],
        ["foo", "binary"],
        ["-c", "foo", "binary", "src/a.c"],
        ["foo", "missing", "src"],
        ["foo", "../", "-g", "nothing"],
    ],
    ids=" ".join,
)
def test_chosen_searches(tree, agree, arguments):
    agree(tree, *arguments)


def test_from_a_folder_beneath(tree, agree):
    assert agree(tree / "deep", "foo") == 0
    assert agree(tree / "deep", "foo", "../src", "./er") == 0
    assert agree(tree / "deep", "foo", str(tree / "src")) == 0


def test_lines_and_context_longer_than_a_block(tmp_path, agree):
    long_line = b"ab " * 100_000
    (tmp_path / "f").write_bytes(b"one\n" + long_line + b"\ntwo\n" + long_line + b"three")
    (tmp_path / "wide").write_bytes(
        "\ufeff".encode("utf-16-le") + "é😀 two\n".encode("utf-16-le") * 9999
    )
    assert agree(tmp_path, "-C1", "two|three") == 0


def test_a_late_nul_cuts_a_file_off_at_the_same_line(tmp_path, agree, is_current):
    lines = b"".join(b"foo %d\n" % n for n in range(20_000))
    (tmp_path / "late").write_bytes(lines + b"\0" + lines)
    for flags in (["-l"], ["-c"], ["--json"], *([[], ["-B3"], ["-A2"]] if is_current else [])):
        agree(tmp_path, *flags, "foo .*7$")
