"""What `caret edit` shows a model beside the file."""

import json
import os
import subprocess

import pytest
from mock_provider import error

CHECKOUT = """\
from money import format_price


def receipt(cents):
    return format_price(cents, "EUR")
"""
MONEY = """\
def format_price(cents, currency):
    return f"{cents / 100:.2f} {currency}"


def unrelated():
    return "UNRELATED"
"""
ANSWER = "```python\n" + CHECKOUT.replace("EUR", "USD") + "```"


def git(folder, *args):
    who = ["-c", "user.name=t", "-c", "user.email=t@example.test"]
    return subprocess.run(["git", *who, *args], cwd=folder, check=True, capture_output=True)


def commit(folder):
    git(folder, "init")
    git(folder, "add", "--force", ".")
    git(folder, "commit", "-m", "all")


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "checkout.py").write_text(CHECKOUT)
    (tmp_path / "money.py").write_text(MONEY)
    return tmp_path


@pytest.fixture
def edit(caret, provider, shop):
    provider.script(ANSWER)

    def run(instruction, *args, file="checkout.py", model="openai:x", env=None):
        args = ("edit", file, instruction, "--stdout", "--model", model, *args)
        return caret(*args, env={**provider.env, **(env or {})}, timeout=120)

    return run


@pytest.fixture
def preview(edit):
    def run(*args, **options):
        result = edit(*args, "--show-prompt", "--json", **options)
        assert result.returncode == 0, result.stderr
        report = json.loads(result.stdout)
        return {**report, "text": "\n".join(each["content"] for each in report["messages"])}

    return run


@pytest.mark.parametrize("style", ["sketch", "rewrite"])
@pytest.mark.parametrize("model", ["openai:x", "ollama:x"])
def test_the_preview_is_what_is_sent(edit, preview, provider, style, model):
    shown = preview("Use USD", "--style", style, model=model)
    plain = edit("Use USD", "--style", style, "--show-prompt", model=model).stdout
    assert provider.requests == []
    assert edit("Use USD", "--style", style, model=model).returncode == 0
    assert provider.requests[0].body["messages"] == shown["messages"]
    assert all(message["content"] in plain for message in shown["messages"])
    assert "money.py, lines 1-2 (defines format_price)" in plain
    assert "def format_price" in shown["text"]
    assert "UNRELATED" not in shown["text"]


def test_with_nothing_to_find_the_prompt_has_only_the_file(preview, shop):
    bare = f"```python\n{CHECKOUT}```\n\nUse USD"
    without = preview("Use USD", "--context-tokens", 0, model="none")
    assert without["messages"][1]["content"] == bare
    (shop / "money.py").unlink()
    assert preview("Use USD", model="none")["messages"][1]["content"] == bare


def test_a_mention_is_shortened_or_left_out_with_a_note(edit, preview, shop):
    steps = "".join(f"def step_{n}(x):\n" + "    x += 1\n" * 30 for n in range(20))
    (shop / "long.py").write_text(steps)
    report = preview("Follow @long.py", "--context-tokens", 400)
    assert report["pieces"][0]["form"] == "outline"
    assert "def step_19(x):" in report["text"]
    assert 0 < report["context_tokens"] <= 400
    assert "@long.py is shortened" in edit("Follow @long.py", "--context-tokens", 400).stderr
    assert "@long.py is left out" in edit("Follow @long.py", "--context-tokens", 0).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_mentioned_file_is_read_as_it_was_saved(preview, shop, encoding):
    (shop / "notes.txt").write_bytes("café\r\nau lait".encode(encoding))
    assert "notes.txt:\n```\ncafé\nau lait\n```" in preview("See @notes.txt")["text"]


def test_a_bad_mention_or_budget_sends_nothing(edit, provider):
    for args, complaint in [
        (["See @gone.py"], "@gone.py: there is no such file"),
        (["See @diff"], "not a git repository"),
        (["See @docs"], "caret docs add"),
        (["Use USD", "--context-tokens=-1"], "--context-tokens takes a number"),
    ]:
        result = edit(*args)
        assert (result.returncode, complaint in result.stderr) == (2, True), result.stderr
    assert provider.requests == []


def test_a_private_file_is_not_edited_by_a_remote_model(edit, provider, shop):
    (shop / ".env").write_text("KEY=SECRET\n")
    (shop / "innocent.txt").symlink_to(".env")
    (shop / ".caretignore").write_text("checkout.py\n")
    for file in [".env", "innocent.txt", "checkout.py"]:
        result = edit("Sort it", file=file)
        assert (result.returncode, "is private" in result.stderr) == (2, True)
    assert provider.requests == []


def test_a_diff_leaves_out_private_files(edit, preview, shop):
    for name in [".env", "odd [name]\n.pem"]:
        (shop / name).write_text("OLD_SECRET\n")
    commit(shop)
    (shop / "money.py").write_text(MONEY + "FIRST = 1\n")
    commit(shop)
    (shop / "money.py").write_text(MONEY + "FIRST = 1\nSECOND = 2\n")
    (shop / ".env").write_text("NEW_SECRET\n")
    (shop / "odd [name]\n.pem").unlink()
    text = preview("Follow @diff")["text"]
    assert "\n FIRST = 1\n+SECOND = 2\n" in text
    assert "SECRET" not in text
    assert "\n+FIRST = 1\n" in preview("Follow @diff:HEAD~1")["text"]
    for revision in ["gone", "HEAD:.env", "--output=made"]:
        assert "git knows no commit" in edit(f"Follow @diff:{revision}").stderr
    assert not (shop / "made").exists()


@pytest.mark.parametrize("revision", ["HEAD", "HEAD~1"])
@pytest.mark.parametrize(
    "change",
    [
        "git mv keys.py priv/",
        "mv keys.py priv/",
        "cp keys.py priv/ && git add priv && echo 'import priv.keys' > keys.py",
        "rm -r hr",
        "rm hr/.caretignore && echo public > hr/pay.txt",
        "echo priv/ > .caretignore && echo public > old.txt",
    ],
)
def test_a_diff_leaves_out_the_old_text_of_private_files(preview, shop, change, revision):
    for folder in ["priv", "hr"]:
        (shop / folder).mkdir()
    (shop / ".caretignore").write_text("priv/\nold.txt\n")
    (shop / "hr/.caretignore").write_text("*\n")
    for name in ["keys.py", "hr/pay.txt", "old.txt"]:
        (shop / name).write_text(f"SECRET of {name}\n")
    commit(shop)
    subprocess.run(["sh", "-c", change], cwd=shop, check=True)
    if revision != "HEAD":
        commit(shop)
    (shop / "money.py").write_text(MONEY + "FIRST = 1\n")
    text = preview(f"Follow @diff:{revision}")["text"]
    assert "\n+FIRST = 1\n" in text
    assert "SECRET" not in text


@pytest.mark.parametrize(
    "key",
    ["core.fsmonitor", "diff.external", "diff.x.textconv", "diff.x.command", "filter.x.clean"],
)
def test_git_runs_nothing_that_the_repository_names(preview, shop, tmp_path_factory, key):
    mark = tmp_path_factory.mktemp("marks") / "ran"
    (shop / ".gitattributes").write_text("*.py diff=x filter=x\n")
    commit(shop)
    (shop / "money.py").write_text(MONEY.replace("UNRELATED", "DIFFERENT"))
    git(shop, "config", key, f"touch {mark}; true")
    assert '+    return "DIFFERENT"' in preview("Follow @diff")["text"]
    assert not mark.exists()
    git(shop, "diff", "HEAD")
    assert mark.exists()


def test_a_large_model_also_sees_similar_code_and_recent_files(preview, shop):
    (shop / "invoice.py").write_text('def invoice(cents):\n    return format_price(cents, "GBP")\n')
    commit(shop)
    (shop / "draft.py").write_text("def unfinished(): pass\n")
    reasons = {(piece["path"], piece["reason"]) for piece in preview("Use USD")["pieces"]}
    assert {("invoice.py", "similar code"), ("draft.py", "changed lately")} <= reasons
    small = preview("Use USD", model="openai:tiny-1b")["pieces"]
    assert [piece["reason"] for piece in small] == ["defines format_price"]


def test_the_index_finds_a_symbol_in_a_larger_tree(preview, shop):
    (shop / "app").mkdir()
    (shop / "app/main.py").write_text("print(1)\n")
    for n in range(320):
        (shop / f"m{n}.py").write_text(f"def helper_{n}():\n    return {n}\n")
    commit(shop)
    assert "return 319" in preview("Like @symbol:helper_319", file="app/main.py")["text"]
    assert "return 318" in preview("Call helper_318", file="app/main.py")["text"]


def test_in_the_home_folder_only_imports_are_followed(preview, shop):
    (shop / "diary.py").write_text("def add_tax(): pass\n")
    assert "def add_tax" in preview("Use add_tax")["text"]
    text = preview("Use add_tax", env={"HOME": str(shop)})["text"]
    assert "def format_price" in text
    assert "def add_tax" not in text


@pytest.mark.parametrize("style", ["sketch", "rewrite"])
def test_automatic_context_gives_way_when_the_server_has_no_room(edit, provider, style):
    too_long = error(400, "This model's maximum context length is 100 tokens")
    provider.script(lambda request: too_long if "money.py" in request.text else ANSWER)
    assert "USD" in edit("Use USD", "--style", style).stdout
    assert len(provider.requests) == 2


def test_the_next_edit_starts_with_the_same_context(preview, shop, small_model):
    (shop / "tax.py").write_text("def add_tax(cents):\n    return cents * 1.2\n")
    first = preview("Use USD", model=small_model)["text"]
    (shop / "checkout.py").write_text(CHECKOUT.replace("EUR", "USD"))
    (shop / "money.py").write_text("import os\n\n" + MONEY)
    second = preview("Now call add_tax", model=small_model)["text"]
    assert "def add_tax" in second
    assert "{currency}" in os.path.commonprefix([first, second])


def test_the_next_edit_takes_the_context_from_the_prefix_cache(edit, preview, shop, small_model):
    (shop / "notes.txt").write_text("".join(f"Rule {n}: keep it short.\n" for n in range(20)))
    options = {"file": "calc.py", "model": small_model}
    reports = []
    for old, new in [("add", "plus"), ("plus", "total")]:
        (shop / "calc.py").write_text(f"def {old}(a, b):\n    return a + b\n")
        instruction = f"Mind @notes.txt. Rename the function {old} to {new}."
        reports.append(json.loads(edit(instruction, "--json", **options).stdout))
    assert reports[1]["answers"] == 1  # A second answer would find the first one's prompt.
    assert reports[1]["cached_tokens"] > 0.9 * preview(instruction, **options)["context_tokens"]
