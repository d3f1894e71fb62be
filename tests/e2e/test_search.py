"""`caret search`, by words alone."""

import json

import pytest

CART = '''\
import decimal


def total_price(items):
    """Adds up what the customer must pay."""
    return sum(item.price * item.count for item in items)


def empty_cart(cart):
    cart.items.clear()
    cart.listeners.notify("the cart is now empty")
'''


@pytest.fixture
def search(caret, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/main\n")
    for name, text in {"shop/cart.py": CART, "mail/send.py": "price_of_stamp = 3\n"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    return lambda *args, **options: caret("search", "--model", "none", *args, **options)


def hits(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_prints_json_best_first_with_paths_from_the_root(search, tmp_path):
    found = hits(search("--json", "sum", "of", "the prices", cwd=tmp_path / "mail"))
    best = {"path": "shop/cart.py", "start_line": 4, "end_line": 6, "name": "total_price"}
    assert found[0].items() > best.items()
    assert len(found) == 2
    assert found[0]["score"] > found[1]["score"]
    assert len(hits(search("--json", "-k", "1", "price"))) == 1


def test_shows_the_best_lines_with_paths_from_here(search, tmp_path):
    result = search("-k", "1", "cart is empty", cwd=tmp_path / "mail")
    assert result.stderr == ""
    assert result.stdout.splitlines() == [
        "../shop/cart.py:9-11  empty_cart",
        "     9  def empty_cart(cart):",
        "    10      cart.items.clear()",
        '    11      cart.listeners.notify("the cart is now empty")',
    ]


def test_searches_only_the_given_path(search):
    assert [hit["path"] for hit in hits(search("--json", "--path", "mail", "price"))] == [
        "mail/send.py"
    ]
    assert len(hits(search("--json", "--path", ".", "price"))) == 2
    missing = search("--path", "nowhere", "price")
    assert (missing.returncode, "nowhere" in missing.stderr) == (2, True)


def test_exits_with_1_for_no_hit_and_2_for_no_query(search):
    result = search("--json", "where is the zebra")
    assert (result.returncode, result.stdout) == (1, "")
    assert search(" ").returncode == 2


def test_keeps_a_file_from_driving_the_terminal(search, tmp_path):
    (tmp_path / "odd\nname.txt").write_text("zebra \x1b]0;title\x07\n")
    lines = search("zebra").stdout.splitlines()
    assert lines[0] == "odd?name.txt:1"
    assert "zebra" in lines[1]
    assert "\x1b" not in lines[1]


def test_a_binary_file_that_starts_with_a_newline_is_not_searched(search, tmp_path):
    (tmp_path / "tokens.model").write_bytes(b"\n\x0e\n\x05<unk>\0\0" + b"\n\x0bzebra\x15\0" * 300)
    (tmp_path / "wide.txt").write_text("a zebra\n", encoding="utf-16")
    assert [hit["path"] for hit in hits(search("--json", "zebra"))] == ["wide.txt"]


def test_an_unnamed_namespace_adds_nothing_to_a_name(search, tmp_path):
    (tmp_path / "a.cpp").write_text(
        "namespace zoo {\nnamespace {\n// A zebra.\n\nint Feed(int zebra) {\n"
        + "  zebra += 1;\n" * 30
        + "}\n}\n}\n"
    )
    assert {hit["name"] for hit in hits(search("--json", "zebra"))} == {"zoo", "zoo.Feed"}
